/**
 * A binary search. `isBefore` must hold for the indexes at the start of the range, and for no others: this returns the
 * first for which it does not, or `end`.
 */
export function firstNotBefore(end: number, isBefore: (index: number) => boolean, start = 0): number {
  while (start < end) {
    const middle = (start + end) >>> 1;
    if (isBefore(middle)) start = middle + 1;
    else end = middle;
  }
  return start;
}

/** The last position of an ascending list whose value is at most `value`, or -1. */
export function lastAtOrBelow(sorted: ArrayLike<number>, value: number): number {
  return firstNotBefore(sorted.length, (at) => sorted[at] <= value) - 1;
}

/**
 * Sorts `rows` in place by their entries in `keys`. Equal ones keep their order. A trace comes as runs that are in order
 * already, such as one for each CPU, so it merges those in pairs, which the built-in sorts do more slowly or not at all.
 */
export function sortRows(rows: Int32Array, keys: Float64Array): Int32Array {
  let starts = [0];
  for (let at = 1; at < rows.length; at++) if (keys[rows[at]] < keys[rows[at - 1]]) starts.push(at);
  if (starts.length === 1) return rows;
  let [from, to]: Int32Array[] = [rows, new Int32Array(rows.length)];
  while (starts.length > 1) {
    for (let run = 0; run < starts.length; run += 2) {
      merge(from, to, keys, starts[run], starts[run + 1] ?? rows.length, starts[run + 2] ?? rows.length);
    }
    starts = starts.filter((_, run) => run % 2 === 0);
    [from, to] = [to, from];
  }
  rows.set(from);
  return rows;
}

function merge(from: Int32Array, to: Int32Array, keys: Float64Array, start: number, middle: number, end: number): void {
  let left = start;
  let right = middle;
  for (let at = start; at < end; at++) {
    // Which run comes next cannot be predicted, so arithmetic chooses, and not a branch.
    const hasBoth = left < middle && right < end;
    const takesRight = hasBoth ? Number(keys[from[right]] < keys[from[left]]) : Number(left === middle);
    to[at] = from[left + takesRight * (right - left)];
    left += 1 - takesRight;
    right += takesRight;
  }
}
