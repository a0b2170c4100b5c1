import { mergeRuns, startsOfRuns } from './merge-runs';
import { sortByWindows, WINDOW_ROWS } from './window-sort';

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

/** Fewer runs are merged as quickly. With more, looking at each for every window costs more than it saves. */
const RUNS_FOR_WINDOWS = { least: 5, most: WINDOW_ROWS / 8 };

/**
 * Sorts `rows` in place by their entries in `keys`. Equal ones keep their order. It is quickest for what a trace comes as:
 * runs that are in order already, such as one for each CPU.
 */
export function sortRows(rows: Int32Array, keys: Float64Array): Int32Array {
  const starts = startsOfRuns(rows, keys);
  const suitsWindows = starts.length >= RUNS_FOR_WINDOWS.least && starts.length <= RUNS_FOR_WINDOWS.most;
  if (suitsWindows && rows.length > WINDOW_ROWS) sortByWindows(rows, keys, starts);
  else mergeRuns(rows, keys, starts);
  return rows;
}
