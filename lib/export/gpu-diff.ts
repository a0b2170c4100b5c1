import { formatCount, formatDuration, plural } from '@/lib/base/format';
import type { Report } from '@/lib/profile/report';
import { readParameters } from '@/lib/query/parameters';
import { kernelChanges, type KernelChange, type KernelComparison } from '@/lib/views/compare/kernels';
import { formatChange } from '@/lib/views/gpu/describe';
import type { ExportedDiff } from './formats';
import { clipName } from './gpu';
import { toJson } from './json-text';
import { alignColumns, signed, wrap } from './plain-text';
import { EXPORT_PARAMETERS } from './query';

const ROWS_EACH_WAY = 15;

function cellsOf({ name, before, after, deltaNs, delta, meanChange, withinNoise }: KernelChange): string[] {
  const perCall =
    meanChange === null ? '?' : formatChange(meanChange, (size) => `${size.toFixed(1)}%`) + (withinNoise ? ' ~' : '');
  return [
    [...new Set([before?.calls ?? 0, after?.calls ?? 0])].map(formatCount).join(' > '),
    ...[before, after].map((side) => (!side ? '-' : side.totalNs === null ? '?' : formatDuration(side.totalNs))),
    deltaNs === null ? '?' : formatChange(deltaNs, formatDuration),
    delta === null ? '?' : signed(delta),
    !before ? 'new' : !after ? 'gone' : perCall,
    clipName(name),
  ];
}

function diffText({ before, after, rows, warnings }: KernelComparison, limit: number): string {
  const changed = rows.filter((row) => row.deltaNs || row.before?.calls !== row.after?.calls);
  const shown = changed.length > 2 * limit ? [...changed.slice(0, limit), ...changed.slice(-limit)] : changed;
  const sides = Object.entries({ Before: before, After: after }).map(([label, { name, dispatches, totalNs }]) => [
    label,
    `${name}: ${plural(dispatches, 'dispatch', 'dispatches')}${totalNs === null ? '' : `, ${formatDuration(totalNs)} of kernel time`}`,
  ]);
  const heading = ['Calls', 'Before', 'After', 'Change', 'Share', 'Per call', 'Kernel'];
  const lines = [
    ...alignColumns('ll', sides),
    '',
    'KERNELS, by the change in total time (Share is in points; ~ is within the spread of the calls)',
    ...(shown.length > 0 ? alignColumns('rrrrrrl', [heading, ...shown.map(cellsOf)]) : ['  No change.']),
    ...(changed.length > shown.length ? [`  and ${plural(changed.length - shown.length, 'smaller change')}`] : []),
    ...warnings.flatMap((warning) => ['', ...wrap(`Warning: ${warning}`, '')]),
  ];
  return `${lines.join('\n')}\n`;
}

/** The comparison by kernel. Null unless a side is a GPU run. */
export function exportKernelDiff(
  before: Report,
  after: Report,
  format: 'text' | 'json',
  query: URLSearchParams,
): ExportedDiff | null {
  const comparison = kernelChanges(before, after, query);
  if (!comparison) return null;
  const { rows, warnings } = comparison;
  const kernels = rows.map((row) => ({ ...row, id: undefined }));
  return {
    body:
      format === 'json'
        ? toJson({ schemaVersion: 1, functions: [], kernels, warnings })
        : diffText(comparison, readParameters(EXPORT_PARAMETERS, query).limit ?? ROWS_EACH_WAY),
    largestIncrease: rows.reduce((most, { delta }) => Math.max(most, delta ?? 0), 0),
    warnings,
  };
}
