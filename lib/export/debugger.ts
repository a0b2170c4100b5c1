import { formatList, plural } from '@/lib/base/format';
import type { DebuggerTool } from '@/lib/profile/debugger';
import { markedName } from '@/lib/profile/marks';
import { IndexedReport } from '@/lib/query/indexed-report';
import { backtraceGroups, faultsOf, type BacktraceGroup } from '@/lib/views/debugger/backtraces';
import { countThreads, describeLanes, describeThread, ENDINGS, formatPosition } from '@/lib/views/debugger/describe';
import type { FrameDescription } from '@/lib/views/debugger/frames';
import { code, escapeMarkdown, markdownTable } from './markdown-text';
import { alignColumns, wrap } from './plain-text';
import type { ExportQuery } from './query';

const TEXT_GROUPS = 50;
const MARKDOWN_GROUPS = 5;
const MOST_FRAMES = 100;
const NAMED_THREADS = 3;

/** The report's `debugger` field, or undefined. Its fields are listed in docs/gpu-and-debuggers.md. */
export function debuggerJson(report: IndexedReport, query: ExportQuery): object | undefined {
  const log = report.profile.debugger;
  if (!log) return undefined;
  // A frame's index means nothing outside the stored report.
  const exported = <Frame extends FrameDescription>(frame: Frame | null): object | null =>
    frame && { ...frame, frame: undefined };
  return {
    tool: log.tool,
    faults: faultsOf(report, log).map((fault) => ({
      ...fault,
      at: exported(fault.at),
      stoppedAt: exported(fault.stoppedAt),
    })),
    backtraces: backtraceGroups(report, log, query.filter).map((group) => ({
      ...group,
      frames: group.frames.map(exported),
      faultElsewhere: exported(group.faultElsewhere),
    })),
  };
}

function titleOf(group: BacktraceGroup, tool: DebuggerTool): string {
  return countThreads(group, tool) + (group.kernel ? ` in kernel ${group.kernel}` : '');
}

function membersOf({ threads, distinctThreads }: BacktraceGroup, tool: DebuggerTool): string[] {
  const described = threads.map((thread) => {
    const lanes = thread.gpu?.lanes;
    return describeThread(thread, tool) + (lanes ? `; ${describeLanes(lanes)} (0x${lanes.active})` : '');
  });
  const lines = [...new Set(described)].slice(0, NAMED_THREADS);
  const more = distinctThreads - lines.length;
  return more > 0 ? [...lines, `and ${plural(more, 'more', 'more')}`] : lines;
}

/** Level, address, function and place. */
function frameRows({ frames, faultElsewhere }: BacktraceGroup): string[][] {
  const rowsOf = (frame: FrameDescription, level: string, faulting: boolean): string[][] => {
    const { address, relativeAddress, unknown, unverified, lineUnverified, inlined, object } = frame;
    const place = formatPosition(frame) ?? object ?? '';
    const marks = [
      lineUnverified && 'line unverified',
      inlined && 'inlined',
      unknown && !frame.file && unknown.reason,
      faulting && 'FAULT',
    ];
    return [
      ...frame.inlinedCalls.map((call) => [
        '',
        '',
        markedName(call.name, { unverified }),
        `${formatPosition(call) ?? ''} [inlined]`,
      ]),
      [
        level,
        (address ?? '') + (relativeAddress ? ` (+${relativeAddress})` : ''),
        markedName(frame.name, frame),
        [place, ...marks.flatMap((mark) => (mark ? `[${mark}]` : []))].join(' ').trim(),
      ],
    ];
  };
  return [
    ...(faultElsewhere ? rowsOf(faultElsewhere, '', true) : []),
    ...frames
      .slice(0, MOST_FRAMES)
      .flatMap((frame) =>
        frame.level === null
          ? [['', '', '…', 'left out of the log']]
          : rowsOf(frame, `#${frame.level}`, frame.faulting),
      ),
    ...(frames.length > MOST_FRAMES ? [['', '', '…', plural(frames.length - MOST_FRAMES, 'more frame')]] : []),
  ];
}

/** Each remedy once, with the objects that it is for. */
function remediesOf(groups: BacktraceGroup[]): string[] {
  const remedies = new Map<string, Set<string>>();
  for (const { unknown, object, level } of groups.flatMap((group) => group.frames)) {
    if (!unknown || level === null) continue;
    const key = `${unknown.reason}\n${unknown.remedy}`;
    remedies.set(key, object ? (remedies.get(key) ?? new Set<string>()).add(object) : (remedies.get(key) ?? new Set()));
  }
  return [...remedies].map(([key, objects]) =>
    key.replace('\n', () => `${objects.size > 0 ? ` in ${formatList([...objects], 3)}` : ''}: `),
  );
}

function selected(
  report: IndexedReport,
  query: ExportQuery,
  usualGroups: number,
): { groups: BacktraceGroup[]; rest: string[] } {
  const all = report.profile.debugger ? backtraceGroups(report, report.profile.debugger, query.filter) : [];
  const groups = all.slice(0, query.limit ?? usualGroups);
  return {
    groups,
    rest: all.length > groups.length ? [`And ${plural(all.length - groups.length, 'more stack')}.`] : [],
  };
}

/** The lines of each section. None unless the report is of a debugger's log. */
export function debuggerText(report: IndexedReport, query: ExportQuery): string[][] {
  const { groups, rest } = selected(report, query, TEXT_GROUPS);
  if (groups.length === 0) return [];
  const { tool } = report.profile.debugger!;
  const stacks = groups.map((group) => [
    ...wrap(titleOf(group, tool), '  '),
    ...membersOf(group, tool).flatMap((member) => wrap(member, '    ')),
    ...alignColumns(
      'lll',
      frameRows(group).map(([level, address, name, place]) => [level, address, `${name}  ${place}`]),
    ).map((line) => `  ${line}`),
    ...(group.ending ? [`    ${ENDINGS[group.ending]}`] : []),
  ]);
  const remedies = remediesOf(groups).flatMap((remedy) => wrap(remedy, '  '));
  return [['BACKTRACES', ...stacks[0]], ...stacks.slice(1), rest, remedies.length > 0 ? ['REASONS', ...remedies] : []];
}

/** Blocks of Markdown. None unless the report is of a debugger's log. */
export function debuggerMarkdown(report: IndexedReport, query: ExportQuery): string[] {
  const { groups, rest } = selected(report, query, MARKDOWN_GROUPS);
  const list = (items: string[]): string => items.map((item) => `- ${escapeMarkdown(item)}`).join('\n');
  const remedies = remediesOf(groups);
  const stacks = groups.flatMap((group) => [
    `### ${escapeMarkdown(titleOf(group, report.profile.debugger!.tool))}`,
    list(membersOf(group, report.profile.debugger!.tool)),
    markdownTable(
      'llll',
      ['Frame', 'Address', 'Function', 'Place'],
      frameRows(group).map(([level, address, name, place]) => [
        escapeMarkdown(level),
        code(address),
        code(name),
        escapeMarkdown(place),
      ]),
    ),
  ]);
  return [...stacks, ...rest, ...(remedies.length > 0 ? ['### Without a name', list(remedies)] : [])];
}
