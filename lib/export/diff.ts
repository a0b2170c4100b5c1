import { plural } from '@/lib/base/format';
import { markedName } from '@/lib/profile/marks';
import type { Report } from '@/lib/profile/report';
import { displayName } from '@/lib/query/function-index';
import { arrange } from '@/lib/query/paging';
import { readParameters, SWITCH } from '@/lib/query/parameters';
import {
  CHANGE_TABLE,
  compareSides,
  LEAST_CHANGE,
  selectSides,
  type ChangeRow,
  type Changes,
} from '@/lib/views/compare/compare';
import { eventChangesText } from './events-text';
import type { ExportedDiff } from './formats';
import { exportKernelDiff } from './gpu-diff';
import { boundsJson } from './json';
import { toJson } from './json-text';
import { alignColumns, printable, signed, wrap } from './plain-text';
import { EXPORT_PARAMETERS } from './query';

const ROWS_EACH_WAY = 15;

export function exportDiff(
  before: Report,
  after: Report,
  format: 'text' | 'json',
  query: URLSearchParams,
): ExportedDiff {
  const byKernel = exportKernelDiff(before, after, format, query);
  if (byKernel) return byKernel;
  const { inlined } = readParameters({ inlined: SWITCH }, query);
  const comparison = compareSides(...selectSides(before, after, query), { inlined: inlined ?? false, byState: true });
  if (comparison.inliningWarning) comparison.warnings.push(comparison.inliningWarning);
  const leaves = comparison.changes.filter((row) => row.before > 0 || row.after > 0);
  const options = readParameters(EXPORT_PARAMETERS, query);
  const rows = arrange(leaves, options, CHANGE_TABLE);
  const limit = options.limit ?? ROWS_EACH_WAY;
  return {
    body: format === 'json' ? diffJson(comparison, rows) : diffText(comparison, rows, limit),
    largestIncrease: rows.reduce((most, { delta }) => Math.max(most, delta), 0),
    warnings: comparison.warnings,
  };
}

function diffJson({ states, events, warnings }: Changes, rows: ChangeRow[]): string {
  return toJson({
    schemaVersion: 1,
    functions: rows.map(
      ({ state, space, object, name, before, after, delta, withinNoise, unverified, otherNames }) => ({
        state,
        space,
        object,
        name,
        before,
        after,
        delta,
        withinNoise,
        unverified: unverified || undefined,
        otherNames,
      }),
    ),
    unnamedCode: rows
      .flatMap((row) => row.unnamedCode ?? [])
      .map(({ state, object, code, before, after, delta, withinNoise }) => {
        return { state, object, ...boundsJson(code!), before, after, delta, withinNoise };
      }),
    states,
    ...events,
    warnings,
  });
}

function withoutSelfChange(caller: ChangeRow | null): string {
  if (!caller) return 'No change.';
  const shares = `${caller.totalBefore.toFixed(2)}% to ${caller.totalAfter.toFixed(2)}%`;
  return printable(
    `The same self shares, but other callers: with its callees, ${markedName(caller.name, caller)} went from ${shares}.`,
  );
}

function diffText(
  { before, after, states, events, warnings, largestTotalChange }: Changes,
  rows: ChangeRow[],
  limit: number,
): string {
  const cells = (row: Pick<ChangeRow, 'before' | 'after' | 'delta' | 'withinNoise' | 'state'>): string[] => [
    `${row.before.toFixed(2)}%`,
    `${row.after.toFixed(2)}%`,
    signed(row.delta) + (row.withinNoise && Math.abs(row.delta) >= LEAST_CHANGE ? ' ~' : '  '),
    row.state,
  ];
  const heading = ['Before', 'After', 'Change  ', 'State'];
  const rises = rows.filter(({ delta }) => delta >= LEAST_CHANGE).slice(0, limit);
  const falls = rows.filter(({ delta }) => delta <= -LEAST_CHANGE).slice(-limit);
  const changedParts = (row: ChangeRow): ChangeRow[] =>
    (row.unnamedCode ?? []).filter(({ delta }) => Math.abs(delta) >= LEAST_CHANGE);
  // Time can move between a stripped file's functions, and leave its UNKNOWN as it was.
  const level = rows.filter((row) => Math.abs(row.delta) < LEAST_CHANGE && changedParts(row).length > 0);
  const changes = [...rises, ...level, ...falls].flatMap((row) => [
    [...cells(row), markedName(row.name, row) + (row.object ? `  [${row.object}]` : '')],
    ...changedParts(row).map((part) => [...cells(part), `  of which ${markedName(displayName(part), part)}`]),
  ]);
  const sides = Object.entries({ Before: before, After: after }).map(([label, side]) => [
    label,
    `${side.name}: ${plural(side.samples, 'busy sample')}, ${side.namedShare.toFixed(1)}% named`,
  ]);
  const lines = [
    ...alignColumns('ll', sides),
    '',
    'STATES, in shares of all samples',
    ...alignColumns('rrrl', [heading, ...states.map(cells)]),
    '',
    'FUNCTIONS, in self shares of busy samples (~ is within sampling noise)',
    ...(changes.length > 0
      ? alignColumns('rrrll', [[...heading, 'Function'], ...changes])
      : [`  ${withoutSelfChange(largestTotalChange)}`]),
    ...eventChangesText(events, limit),
    ...warnings.flatMap((warning) => ['', ...wrap(`Warning: ${warning}`, '')]),
  ];
  return `${lines.join('\n')}\n`;
}
