// How long events took, summed up by group.
import { firstNotBefore } from '@/lib/base/sorted';
import { TripleInterner } from '@/lib/base/triple-interner';

/** Some rows of an event table, each in one group. */
export interface Grouped {
  rows: Int32Array;
  /** For each of `rows`. */
  groups: Int32Array;
  /** The two numbers that make each group, as `first` and `second`. */
  keys: TripleInterner;
}

export function groupRows(rows: Int32Array, first: (row: number) => number, second: (row: number) => number): Grouped {
  const keys = new TripleInterner();
  const groups = new Int32Array(rows.length);
  for (let at = 0; at < rows.length; at++) groups[at] = keys.intern(first(rows[at]), second(rows[at]), 0);
  return { rows, groups, keys };
}

export interface Durations {
  count: number;
  seconds: number;
  maxSeconds: number;
}

export function sumDurations({ rows, groups, keys }: Grouped, durationNs: Float64Array): Durations[] {
  const [counts, sums, longest] = [0, 0, 0].map(() => new Float64Array(keys.count));
  for (let at = 0; at < rows.length; at++) {
    const group = groups[at];
    const lasted = durationNs[rows[at]];
    counts[group]++;
    sums[group] += lasted;
    if (lasted > longest[group]) longest[group] = lasted;
  }
  return Array.from(counts, (count, group) => ({
    count,
    seconds: sums[group] / 1e9,
    maxSeconds: longest[group] / 1e9,
  }));
}

/** How many events took how long, and when they began. */
export interface LatencySpread {
  /** Band 0 is below the first edge; each edge is twice the last. The bands that no event reaches are cut off at both ends. */
  bands: { fromSeconds: number; toSeconds: number; count: number; seconds: number; overTime: number[] }[];
  fromSeconds: number;
  columnSeconds: number;
}

const FIRST_EDGE_NS = 1000;
/** `Math.clz32` counts 32 bits, and the last band starts at 36 minutes. */
const BANDS = 33;
const TIME_COLUMNS = 120;

function countBands(rows: Int32Array, durationNs: Float64Array, counts: Int32Array, sumsNs: Float64Array): void {
  for (let at = 0; at < rows.length; at++) {
    const lasted = durationNs[rows[at]];
    const band = 32 - Math.clz32(Math.min(lasted / FIRST_EDGE_NS, 2 ** 31));
    counts[band]++;
    sumsNs[band] += lasted;
  }
}

/** The rows of each batch are in order of time. */
export function spreadOf(
  batches: Iterable<Int32Array>,
  { timeNs, durationNs }: Record<'timeNs' | 'durationNs', Float64Array>,
  { fromNs, toNs }: Record<'fromNs' | 'toNs', number>,
): LatencySpread {
  const columnNs = Math.max(1, (toNs - fromNs) / TIME_COLUMNS);
  const columnOf = (row: number): number => Math.min(TIME_COLUMNS - 1, ((timeNs[row] - fromNs) / columnNs) | 0);
  const columns = Array.from({ length: TIME_COLUMNS }, () => new Int32Array(BANDS));
  const sums = new Float64Array(BANDS);
  for (const rows of batches) {
    for (let first = 0, end = 0; first < rows.length; first = end) {
      const column = columnOf(rows[first]);
      end = firstNotBefore(rows.length, (at) => columnOf(rows[at]) === column, first);
      countBands(rows.subarray(first, end), durationNs, columns[column], sums);
    }
  }
  const edge = (band: number): number => (band === 0 ? 0 : (FIRST_EDGE_NS * 2 ** (band - 1)) / 1e9);
  const bands = Array.from(sums, (sum, band) => {
    const overTime = columns.map((counts) => counts[band]);
    const count = overTime.reduce((total, each) => total + each, 0);
    return { fromSeconds: edge(band), toSeconds: edge(band + 1), count, seconds: sum / 1e9, overTime };
  });
  const isUsed = ({ count }: { count: number }): boolean => count > 0;
  return {
    bands: bands.slice(Math.max(0, bands.findIndex(isUsed)), bands.findLastIndex(isUsed) + 1),
    fromSeconds: fromNs / 1e9,
    columnSeconds: columnNs / 1e9,
  };
}
