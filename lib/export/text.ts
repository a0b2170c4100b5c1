import { formatCount, formatPercent, plural } from '@/lib/base/format';
import type { Finding } from '@/lib/profile/finding';
import { markedName } from '@/lib/profile/marks';
import { STATE_NAMES } from '@/lib/profile/profile';
import { REASON_MEANINGS } from '@/lib/profile/reasons';
import { describeFilter } from '@/lib/query/filter';
import { displayName } from '@/lib/query/function-index';
import { largest } from '@/lib/query/paging';
import { counted, unitOf, type Selection } from '@/lib/query/selection';
import { sumOf } from '@/lib/query/state-sums';
import { functionRows, unknownLeaves, unnamedCodeRows, type FunctionRow } from '@/lib/views/cpu/functions';
import { commandRows, processRows, topCommands } from '@/lib/views/cpu/groups';
import { areSnapshots } from '@/lib/views/debugger/backtraces';
import { findingsOf } from '@/lib/views/findings/findings';
import { aboutOf } from '@/lib/views/overview/about';
import { namingOf } from '@/lib/views/overview/overview';
import { debuggerText } from './debugger';
import { eventsText, threadTimesText } from './events-text';
import { gpuText } from './gpu';
import { alignColumns, factsOf, printable, wrap, wholeOf } from './plain-text';
import type { ExportQuery } from './query';
import { condensed } from './warnings';

const FUNCTION_ROWS = 50;
const PROCESS_ROWS = 10;
const OBJECTS_FOR_A_REASON = 5;

/** The state split and function table of `kiinfo -kiprof`, whose percentages are of all samples, and then what it lacks. */
export function textReport(selection: Selection, query: ExportQuery): string {
  const { report, event, filter } = selection;
  const about = aboutOf(report, event);
  const filterText = describeFilter(filter);
  const sections = [alignColumns('ll', [...factsOf(about), ...(filterText ? [['Filter', filterText]] : [])])];
  if (about.has.gpu || about.has.debugger) {
    const log = report.profile.debugger;
    if (log && areSnapshots(log) && !selection.isEmpty) {
      sections.push(functionTable(selection, functionRows(selection), query.limit ?? FUNCTION_ROWS));
    }
    sections.push(...gpuText(report, query), ...debuggerText(report, query));
  } else if (!selection.isEmpty) {
    const rows = functionRows(selection, { byState: true });
    const limit = query.limit ?? FUNCTION_ROWS;
    sections.push(stateSplit(selection, about.has.states), functionTable(selection, rows, limit), reasons(selection));
    if (about.has.threads) sections.push(commandTable(selection), processTable(selection));
  } else {
    sections.push([about.has.samples ? 'No sample passes the filter.' : 'The capture has no samples.']);
  }
  sections.push(threadTimesText(report, query), ...eventsText(report, query), findingList(findingsOf(report)));
  if (about.warnings.length > 0) {
    sections.push([
      'WARNINGS',
      ...condensed(about.warnings).flatMap((warning) =>
        wrap(warning, '    ').map((line, at) => (at ? line : `  - ${line.trimStart()}`)),
      ),
    ]);
  }
  return `${sections
    .filter((lines) => lines.length > 0)
    .map((lines) => lines.join('\n'))
    .join('\n\n')}\n`;
}

function percentOfAll(selection: Selection, value: number): string {
  return formatPercent(value, sumOf(selection.states), 2);
}

function pctNote({ event }: Selection): string {
  return `(Pct is of all ${unitOf(event)}, idle included)`;
}

function stateSplit(selection: Selection, hasStates: boolean): string[] {
  if (!hasStates) return [];
  const shares = STATE_NAMES.map((state) => percentOfAll(selection, selection.states[state]));
  const table = [
    ['Count', ...STATE_NAMES.map((state) => `${state}%`)],
    [formatCount(sumOf(counted(selection).states)), ...shares],
  ];
  return ['STATES', ...alignColumns('rrrrr', table)];
}

function functionTable(selection: Selection, rows: FunctionRow[], limit: number): string[] {
  const leaves = rows.filter(({ selfSamples }) => selfSamples > 0);
  if (leaves.length === 0) return ['Every sample is idle.'];
  // However small, an UNKNOWN row is never cut off.
  const shown = leaves.filter((row, rank) => rank < limit || row.unknown);
  const unnamedCode = unnamedCodeRows(selection)
    .filter(({ selfSamples }) => selfSamples > 0)
    .slice(0, limit);
  const partsOf = (row: FunctionRow): FunctionRow[] =>
    row.unknown ? unnamedCode.filter(({ state, space }) => state === row.state && space === row.space) : [];
  const table = shown
    .flatMap((row) => [row, ...partsOf(row)])
    .map((row) => [
      formatCount(row.selfSamples),
      percentOfAll(selection, row.self),
      row.state,
      row.code
        ? `  of which ${markedName(displayName(row), row)}`
        : markedName(row.name, row) + (row.object && row.object !== 'vmlinux' ? `  [${row.object}]` : ''),
    ]);
  return [
    `FUNCTIONS, by leaf ${pctNote(selection)}`,
    ...alignColumns('rrll', [['Count', 'Pct', 'State', 'Function'], ...table]),
    ...(leaves.length > shown.length ? [`  and ${plural(leaves.length - shown.length, 'more function')}`] : []),
  ];
}

function reasons(selection: Selection): string[] {
  const { named, reasons } = namingOf(selection);
  if (reasons.length === 0) return [];
  const leaves = unknownLeaves(selection);
  const whole = wholeOf(selection);
  return [
    `REASONS (${formatPercent(selection.total - named, selection.total)} of ${whole} has no name)`,
    ...reasons.flatMap(({ state, reason, value, remedy }) => {
      const own = leaves.filter((row) => row.state === state && row.reason === reason);
      const samples = own.reduce((sum, row) => sum + row.samples, 0);
      const objects = own.filter(({ object }) => object).map((row) => [formatCount(row.samples), row.object!]);
      const more = objects.length - OBJECTS_FOR_A_REASON;
      return [
        `  ${state} ${reason}: ${plural(samples, 'sample')} (${formatPercent(value, selection.total)} of ${whole}). ${REASON_MEANINGS[reason]}.`,
        ...alignColumns('rl', objects.slice(0, OBJECTS_FOR_A_REASON)).map((line) => `    ${line}`),
        ...(more > 0 ? [`      and ${plural(more, 'more object')}`] : []),
        ...wrap(`Remedy: ${remedy.summary}`, '    '),
        ...remedy.commands.map((command) => `      $ ${printable(command)}`),
      ];
    }),
  ];
}

/** Left out where it would only repeat the processes. */
function commandTable(selection: Selection): string[] {
  const commands = topCommands(selection, PROCESS_ROWS);
  if (commands.every(({ processes }) => processes === 1)) return [];
  const counts = new Map(commandRows(counted(selection)).map(({ key, value }) => [key, value]));
  const table = commands.map(({ key, value, processes, name }) => [
    formatCount(counts.get(key) ?? 0),
    percentOfAll(selection, value),
    formatCount(processes),
    name,
  ]);
  return [
    `COMMANDS ${pctNote(selection)}`,
    ...alignColumns('rrrl', [['Count', 'Pct', 'Processes', 'Command'], ...table]),
  ];
}

function processTable(selection: Selection): string[] {
  const counts = new Map(processRows(counted(selection)).map(({ key, value }) => [key, value]));
  const table = largest(processRows(selection), PROCESS_ROWS, ({ value }) => value).map((row) => [
    formatCount(counts.get(row.key) ?? 0),
    percentOfAll(selection, row.value),
    ...[row.states.USER, row.states.SYS, row.states.INTR, row.named].map((part) => formatPercent(part, row.value, 0)),
    String(row.pid ?? '-'),
    row.name,
  ]);
  if (table.length === 0) return [];
  const heading = ['Count', 'Pct', 'USER%', 'SYS%', 'INTR%', 'Named', 'PID', 'Process'];
  return [`PROCESSES ${pctNote(selection)}`, ...alignColumns('rrrrrrrl', [heading, ...table])];
}

function findingList(findings: Finding[]): string[] {
  if (findings.length === 0) return [];
  return [
    'FINDINGS',
    ...findings.flatMap(({ id, severity, title, evidence, remedy }) => [
      printable(`  ${severity}: ${title} (${id})`),
      ...wrap(evidence, '    '),
      ...wrap(`Remedy: ${remedy}`, '    '),
    ]),
  ];
}
