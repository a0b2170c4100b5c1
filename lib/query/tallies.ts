// The ways to sum samples. These loops over rows are most of a query's time on a large report.
import { inSlices, SLICE_ROWS } from '@/lib/base/columns';
import { NONE, type Amounts } from '@/lib/profile/profile';
import { pairOf, type Bins } from './bins';
import { SampleIndex } from './sample-index';
import { STATE_COUNT } from './state-sums';
import { rowCountOf, TRACK_KEYS, trackKey, type Track } from './tracks';

/** Some samples, and what each counts for: its entry in `values`, or 1 without them. */
export interface TalliedRows {
  index: SampleIndex;
  tracks: Track[];
  values: Amounts | null;
}

export type Tally<Args extends unknown[]> = (rows: TalliedRows, ...args: Args) => Float64Array;

export interface Buckets {
  fromNs: number;
  bucketNs: number;
  count: number;
}

function sumOfRows(rows: Int32Array, values: Amounts | null, start = 0, end = rows.length): number {
  if (!values) return end - start;
  let sum = 0;
  for (let at = start; at < end; at++) sum += values[rows[at]];
  return sum;
}

/** Calls `visit` with each track and its sum. */
function sumTracks({ index, tracks, values }: TalliedRows, visit: (track: Track, sum: number) => void): void {
  const { length, state, cpu } = index.table;
  if (!values || rowCountOf(tracks) < length) {
    for (const track of tracks) visit(track, values ? sumOfRows(track.rows, values) : track.length);
    return;
  }
  const sums = new Float64Array(TRACK_KEYS);
  for (let row = 0; row < length; row++) sums[trackKey(state[row], cpu ? cpu[row] : 0)] += values[row];
  for (const track of tracks) visit(track, sums[trackKey(track.state, track.cpu)]);
}

export function byState(tallied: TalliedRows): Float64Array {
  const sums = new Float64Array(STATE_COUNT);
  sumTracks(tallied, ({ state }, sum) => (sums[state] += sum));
  return sums;
}

/** By CPU number and state. */
export function byCpu(tallied: TalliedRows): Float64Array {
  const sums = new Float64Array(((tallied.index.cpus.at(-1)?.cpu ?? 0) + 1) * STATE_COUNT);
  sumTracks(tallied, ({ state, cpu }, sum) => (sums[cpu * STATE_COUNT + state] += sum));
  return sums;
}

/** All the buckets of one state, then those of the next. */
export function byTime(tallied: TalliedRows, buckets: Buckets): Float64Array {
  return byTimeAnd(tallied, buckets, STATE_COUNT, ({ state }) => state);
}

/** All the buckets of one group of tracks, then those of the next. A row past either end counts for the nearest bucket. */
export function byTimeAnd(
  { index, tracks, values }: TalliedRows,
  { fromNs, bucketNs, count }: Buckets,
  groupCount: number,
  groupOf: (track: Track) => number,
): Float64Array {
  const sums = new Float64Array(groupCount * count);
  const timeNs = index.table.timeNs!;
  for (const track of tracks) {
    const { rows } = track;
    const firstBucket = groupOf(track) * count;
    // The rows are in order of time, so a bucket is a range of them, whose end is near.
    for (let start = 0, end = 0; start < rows.length; start = end) {
      const bucket = Math.max(0, Math.min(count - 1, Math.trunc((timeNs[rows[start]] - fromNs) / bucketNs)));
      const edgeNs = bucket === count - 1 ? Infinity : fromNs + (bucket + 1) * bucketNs;
      end = firstAtOrAfter(edgeNs, rows, timeNs, start + 1);
      sums[firstBucket + bucket] += sumOfRows(rows, values, start, end);
    }
  }
  return sums;
}

/** Takes long steps and then short ones, which for a place near `start` beats a binary search. */
function firstAtOrAfter(limitNs: number, rows: Int32Array, timeNs: Float64Array, start: number): number {
  const step = 8;
  while (start + step <= rows.length && timeNs[rows[start + step - 1]] < limitNs) start += step;
  while (start < rows.length && timeNs[rows[start]] < limitNs) start++;
  return start;
}

export function byThread(tallied: TalliedRows): Float64Array {
  const { table, report } = tallied.index;
  return byKey(tallied, table.thread, report.profile.threads.length);
}

/** By thread and state, in pairs: the rows whose leaf has no name, and those whose leaf has one. */
export function byNaming(tallied: TalliedRows): Float64Array {
  const { index, tracks, values } = tallied;
  const { length } = index.table;
  const size = index.report.profile.threads.length * STATE_COUNT * 2;
  if (rowCountOf(tracks) < length) return byKey(tallied, index.remember(namingKeys), size);
  // A report that is never filtered is spared a column of keys.
  const [sums, keys, keyOf] = [new Float64Array(size), new Int32Array(SLICE_ROWS), namingKeyOf(index)];
  inSlices(length, (first, end) => {
    // In a loop of its own, which is short enough for the processor to wait for many rows' stacks at once.
    for (let row = first; row < end; row++) keys[row - first] = keyOf(row);
    for (let row = first; row < end; row++) sums[keys[row - first]] += values ? values[row] : 1;
  });
  return sums;
}

function namingKeys(index: SampleIndex): Int32Array {
  const [keys, keyOf] = [new Int32Array(index.table.length), namingKeyOf(index)];
  for (let row = 0; row < keys.length; row++) keys[row] = keyOf(row);
  return keys;
}

function namingKeyOf({ report, table: { thread, state, stack }, bins, leaves }: SampleIndex): (row: number) => number {
  const isNamed = report.functions.mark(({ unknown }) => !unknown);
  // After an entry for NONE.
  const isStackNamed = new Uint8Array(report.profile.stacks.length + 1);
  const { stack: stackOfBin } = bins;
  for (let bin = 0; bin < leaves.length; bin++) {
    if (leaves[bin] !== NONE) isStackNamed[stackOfBin[bin] - NONE] = isNamed[leaves[bin]];
  }
  return (row) => (thread[row] * STATE_COUNT + state[row]) * 2 + isStackNamed[stack[row] - NONE];
}

export function byBin(tallied: TalliedRows, bins: Bins): Float64Array {
  const { index, tracks, values } = tallied;
  const { length, stack, state } = index.table;
  const pairCount = pairOf(index.report.profile.stacks.length, 0);
  const isWhole = bins === index.bins && rowCountOf(tracks) === length;
  if (!isWhole || pairCount * 2 > length) return byKey(tallied, bins.ofRow, bins.length);
  // With few stacks, a sum for each of them in each state takes less room than the bin of each row.
  const sums = new Float64Array(pairCount);
  for (let row = 0; row < length; row++) sums[pairOf(stack[row], state[row])] += values ? values[row] : 1;
  return new Float64Array(bins.length).map((_, bin) => sums[pairOf(bins.stack[bin], bins.state[bin])]);
}

/** `keys` has an entry for each row, below `size`. */
export function byKey({ tracks, values }: TalliedRows, keys: Int32Array, size: number): Float64Array {
  const sums = new Float64Array(size);
  // All the rows are quicker to read front to back, since tracks interleave.
  const isWhole = rowCountOf(tracks) === keys.length;
  if (values) {
    if (isWhole) for (let row = 0; row < keys.length; row++) sums[keys[row]] += values[row];
    else {
      for (const { rows } of tracks) for (let at = 0; at < rows.length; at++) sums[keys[rows[at]]] += values[rows[at]];
    }
    return sums;
  }
  // A million counts of one byte fit in the processor's cache, and a million sums do not.
  const counts = new Uint8Array(size);
  if (isWhole) countKeys(keys, counts, sums);
  else {
    for (const { rows, isConsecutive } of tracks) {
      if (isConsecutive) countKeys(keys.subarray(rows[0], rows[0] + rows.length), counts, sums);
      else countKeysOfRows(rows, keys, counts, sums);
    }
  }
  for (let key = 0; key < size; key++) sums[key] += counts[key];
  return sums;
}

/** A count that reaches this is stored in its byte as 0. */
const BYTE_VALUES = 256;

function countKeys(keys: Int32Array, counts: Uint8Array, overflow: Float64Array): void {
  for (let at = 0; at < keys.length; at++) if (++counts[keys[at]] === BYTE_VALUES) overflow[keys[at]] += BYTE_VALUES;
}

function countKeysOfRows(rows: Int32Array, keys: Int32Array, counts: Uint8Array, overflow: Float64Array): void {
  for (let at = 0; at < rows.length; at++) {
    const key = keys[rows[at]];
    if (++counts[key] === BYTE_VALUES) overflow[key] += BYTE_VALUES;
  }
}
