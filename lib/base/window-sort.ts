// Merging 32 runs in pairs moves each row five times. Within a short window of time, a row's key tells nearly where it
// belongs, so it moves about once, and in the processor's cache.
import { grown } from './columns';
import { mergeRuns } from './merge-runs';

/** About so many rows make a window. */
export const WINDOW_ROWS = 8192;
/** The keys of one row in so many say where the windows end. */
const SAMPLE_ROWS = 256;
/** Where keys bunch so that their rows take more moves than this each, merging is quicker. */
const MOST_MOVES_A_ROW = 8;

/** Sorts `rows`, whose runs begin at `starts`, in place. Equal ones keep their order. */
export function sortByWindows(rows: Int32Array, keys: Float64Array, starts: number[]): void {
  const [runs, ends] = [rows.slice(), [...starts.slice(1), rows.length]];
  const next = [...starts];
  const window = new SortWindow(keys);
  let sorted = 0;
  for (const lastKey of lastKeysOfWindows(runs, keys)) {
    for (let run = 0; run < next.length; run++) next[run] = window.take(runs, next[run], ends[run], lastKey);
    const target = rows.subarray(sorted, (sorted += window.length));
    window.emptyInto(target);
  }
}

function lastKeysOfWindows(rows: Int32Array, keys: Float64Array): number[] {
  const sample = Float64Array.from({ length: rows.length / SAMPLE_ROWS }, (_, at) => keys[rows[at * SAMPLE_ROWS]]);
  return [...sample.sort().filter((_, at) => at % (WINDOW_ROWS / SAMPLE_ROWS) === 0), Infinity];
}

class SortWindow {
  length = 0;
  private rows = new Int32Array(WINDOW_ROWS);
  /** By row that was taken: one of `length` equal parts of the range of keys. */
  private buckets = new Int32Array(WINDOW_ROWS);
  /** By bucket: where its next row goes. */
  private places = new Int32Array(WINDOW_ROWS);

  constructor(private readonly keys: Float64Array) {}

  /** Takes a run's rows from `start`, as far as `lastKey`. Returns where it stopped. */
  take(runs: Int32Array, start: number, end: number, lastKey: number): number {
    const { keys } = this;
    let stop = start;
    while (stop < end && !(keys[runs[stop]] > lastKey)) stop++;
    if (stop === start) return stop;
    const length = this.length + stop - start;
    if (length >= this.rows.length) {
      this.rows = grown(this.rows, length * 2);
      [this.buckets, this.places] = [new Int32Array(length * 2), new Int32Array(length * 2)];
    }
    this.rows.set(runs.subarray(start, stop), this.length);
    this.length = length;
    return stop;
  }

  emptyInto(target: Int32Array): void {
    this.spreadOver(target);
    if (!finishByInsertion(target, this.keys)) mergeRuns(target, this.keys);
    this.length = 0;
  }

  /** A counting sort by bucket. `orderByKey` would make new arrays for each window, and the whole sort a tenth slower. */
  private spreadOver(target: Int32Array): void {
    const { length, rows, keys, buckets, places } = this;
    let [lowest, highest] = [Infinity, -Infinity];
    for (let at = 0; at < length; at++) {
      if (keys[rows[at]] < lowest) lowest = keys[rows[at]];
      if (keys[rows[at]] > highest) highest = keys[rows[at]];
    }
    const bucketsPerUnit = (length - 1) / (highest - lowest);
    places.fill(0, 0, length + 1);
    for (let at = 0; at < length; at++) {
      buckets[at] = (keys[rows[at]] - lowest) * bucketsPerUnit;
      places[buckets[at] + 1]++;
    }
    for (let bucket = 1; bucket < length; bucket++) places[bucket] += places[bucket - 1];
    for (let at = 0; at < length; at++) target[places[buckets[at]]++] = rows[at];
  }
}

/** False if it gave up, which leaves equal keys in their order all the same. */
function finishByInsertion(rows: Int32Array, keys: Float64Array): boolean {
  let movesLeft = rows.length * MOST_MOVES_A_ROW;
  for (let at = 1; at < rows.length && movesLeft > 0; at++) {
    const row = rows[at];
    let place = at;
    for (; place > 0 && keys[rows[place - 1]] > keys[row]; place--) rows[place] = rows[place - 1];
    rows[place] = row;
    movesLeft -= at - place;
  }
  return movesLeft > 0;
}
