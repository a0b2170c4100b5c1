// The loops over rows, which are most of a query's time on a large report.
import type { Lane } from './lanes';

/** What each row is worth: its entry in `values`, or 1 without them. A `sign` of -1 takes it off the sums. */
export interface Worth {
  values: Float64Array | null;
  sign: number;
}

export interface Buckets {
  fromNs: number;
  bucketNs: number;
  count: number;
}

/** With this many rows to a bucket, finding where each bucket ends is faster than looking at every row. */
const STRIDE = 8;

export function worthOf({ rows }: Lane, { values, sign }: Worth): number {
  if (!values) return sign * rows.length;
  let sum = 0;
  for (let at = 0; at < rows.length; at++) sum += values[rows[at]];
  return sign * sum;
}

/** Adds each row to the sum that its entry in `keys` points at. */
export function addByKey(sums: Float64Array, lanes: Lane[], { values, sign }: Worth, keys: Int32Array): void {
  if (values) {
    for (const { rows } of lanes) {
      for (let at = 0; at < rows.length; at++) sums[keys[rows[at]]] += sign * values[rows[at]];
    }
    return;
  }
  // A million counts of one byte fit in the processor's cache, and the sums do not. This is three times as fast.
  const counts = new Uint8Array(sums.length);
  for (const { rows } of lanes) countByKey(counts, sums, sign * 256, rows, keys);
  addCounts(sums, counts, sign);
}

/** A count that runs over adds `carry` to its sum. Four rows a turn, so that four cache misses are waited for at once. */
function countByKey(counts: Uint8Array, sums: Float64Array, carry: number, rows: Int32Array, keys: Int32Array): void {
  let at = 0;
  for (; at + 3 < rows.length; at += 4) {
    const a = keys[rows[at]];
    const b = keys[rows[at + 1]];
    const c = keys[rows[at + 2]];
    const d = keys[rows[at + 3]];
    if (++counts[a] === 256) sums[a] += carry;
    if (++counts[b] === 256) sums[b] += carry;
    if (++counts[c] === 256) sums[c] += carry;
    if (++counts[d] === 256) sums[d] += carry;
  }
  for (; at < rows.length; at++) if (++counts[keys[rows[at]]] === 256) sums[keys[rows[at]]] += carry;
}

function addCounts(sums: Float64Array, counts: Uint8Array, sign: number): void {
  for (let key = 0; key < counts.length; key++) sums[key] += sign * counts[key];
}

/** Adds each row to its bucket, of those that start at entry `first`. A row past either end counts for the nearest. */
export function addByTime(
  sums: Float64Array,
  { rows }: Lane,
  { values, sign }: Worth,
  timeNs: Float64Array,
  { fromNs, bucketNs, count }: Buckets,
  first: number,
): void {
  const { length } = rows;
  if (values || length < count * STRIDE) {
    for (let at = 0; at < length; at++) {
      const row = rows[at];
      sums[first + bucketOf(timeNs[row] - fromNs, bucketNs, count)] += values ? sign * values[row] : sign;
    }
    return;
  }
  for (let start = 0, end = 0; start < length; start = end) {
    const bucket = bucketOf(timeNs[rows[end++]] - fromNs, bucketNs, count);
    const edgeNs = bucket === count - 1 ? Infinity : fromNs + (bucket + 1) * bucketNs;
    while (end + STRIDE <= length && timeNs[rows[end + STRIDE - 1]] < edgeNs) end += STRIDE;
    while (end < length && timeNs[rows[end]] < edgeNs) end++;
    sums[first + bucket] += sign * (end - start);
  }
}

function bucketOf(timeNs: number, bucketNs: number, count: number): number {
  const bucket = (timeNs / bucketNs) | 0;
  return bucket < 0 ? 0 : bucket < count ? bucket : count - 1;
}
