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

/** Sorts `rows` in place by their entries in `keys`. Equal ones keep their order. */
export function sortRows(rows: Int32Array, keys: ArrayLike<number>): Int32Array {
  const isSorted = rows.every((row, at) => at === 0 || keys[rows[at - 1]] <= keys[row]);
  // A plain array's sort makes use of the runs that are in order already, and a typed array's does not.
  if (!isSorted) rows.set(Array.from(rows).sort((a, b) => keys[a] - keys[b]));
  return rows;
}
