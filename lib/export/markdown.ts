import { formatPercent, plural } from '@/lib/base/format';
import { markWords } from '@/lib/profile/marks';
import { STATE_NAMES } from '@/lib/profile/profile';
import { describeFilter } from '@/lib/query/filter';
import type { Selection } from '@/lib/query/selection';
import { sumOf } from '@/lib/query/state-sums';
import { topFunctions, unknownLeaves } from '@/lib/views/cpu/functions';
import { topCommands } from '@/lib/views/cpu/groups';
import { findingsOf } from '@/lib/views/findings/findings';
import { aboutOf } from '@/lib/views/overview/about';
import { namingOf } from '@/lib/views/overview/overview';
import { debuggerMarkdown } from './debugger';
import { gpuMarkdown } from './gpu';
import { code, escapeMarkdown, markdownTable } from './markdown-text';
import { factsOf, wholeOf } from './plain-text';
import type { ExportQuery } from './query';
import { condensed } from './warnings';

const FUNCTION_ROWS = 15;
const OTHER_ROWS = 5;

/** A page to paste into a ticket. */
export function markdownSummary(selection: Selection, query: ExportQuery): string {
  const { report, event, filter } = selection;
  const about = aboutOf(report, event);
  const facts = [...factsOf(about), ['Filter', describeFilter(filter)]].filter(([, value]) => value);
  const findings = findingsOf(report).map(({ severity, title, evidence, remedy }) => {
    const [heading, ...rest] = [title, evidence, remedy].map(escapeMarkdown);
    return `- **${heading}** (${severity}). ${rest.join(' Remedy: ')}`;
  });
  const [first] = findingsOf(report);
  const headline = first?.id === 'bottleneck' ? `**${escapeMarkdown(first.title)}.**` : '';
  const blocks = [
    `## Tickscope report: ${escapeMarkdown(about.host.hostname ?? about.name)}`,
    headline,
    facts.map(([label, value]) => `- ${label}: ${escapeMarkdown(value)}`).join('\n'),
    about.has.states && !selection.isEmpty ? stateTable(selection) : '',
    section('Findings', findings.join('\n')),
    ...gpuMarkdown(report, query),
    ...debuggerMarkdown(report, query),
    ...(selection.total > 0 && !about.has.debugger ? tables(selection, about.has.threads) : []),
    section(
      'Warnings',
      condensed(about.warnings)
        .map((warning) => `- ${escapeMarkdown(warning)}`)
        .join('\n'),
    ),
  ];
  return `${blocks.filter(Boolean).join('\n\n')}\n`;
}

function section(title: string, body: string): string {
  return body && `### ${title}\n\n${body}`;
}

function stateTable({ states }: Selection): string {
  return markdownTable(
    'rrrr',
    [...STATE_NAMES],
    [STATE_NAMES.map((state) => formatPercent(states[state], sumOf(states)))],
  );
}

function tables(selection: Selection, hasThreads: boolean): string[] {
  const share = (value: number): string => formatPercent(value, selection.total);
  const whole = wholeOf(selection);
  const functions = topFunctions(selection, FUNCTION_ROWS).map((row) => [
    share(row.self),
    share(row.total),
    row.split?.map(({ state, total }) => `${state} ${share(total)}`).join(', ') ?? row.state,
    [code(row.name), ...markWords(row).map((words) => `(${escapeMarkdown(words)})`)].join(' '),
    code(row.object),
  ]);
  const unknown = unknownLeaves(selection)
    .slice(0, OTHER_ROWS)
    .map((row) => [share(row.value), row.state, row.reason, code(row.object), escapeMarkdown(row.remedy.summary)]);
  const processes = (hasThreads ? topCommands(selection, OTHER_ROWS) : []).map((row) => [
    share(row.value),
    row.processes > 1 ? plural(row.processes, 'process', 'processes') : String(row.pid ?? ''),
    code(row.name),
  ]);
  return [
    section(
      `Top functions, in shares of ${whole}`,
      markdownTable('rrlll', ['Self', 'Total', 'State', 'Function', 'Object'], functions),
    ),
    section(
      `Without a name: ${share(selection.total - namingOf(selection).named)}`,
      markdownTable('rllll', ['Share', 'State', 'Reason', 'Object', 'Remedy'], unknown),
    ),
    section('Top processes', markdownTable('rrl', ['Share', 'PID', 'Process'], processes)),
  ];
}
