import { quickselect } from 'd3-array';
import { grown } from '@/lib/base/columns';

/** Each is the duration of a real event: the shortest that at least this share of the group does not exceed. */
export interface Percentiles {
  medianSeconds: number;
  p99Seconds: number;
}

/** Room for the 240 bands of `bandOf`. A power of two, so that a shift turns a cell into its group. */
const BAND_BITS = 8;
const BANDS = 2 ** BAND_BITS;

/** Longer durations never have a lower band. There are eight for each doubling, up to four seconds. */
function bandOf(durationNs: number): number {
  const whole = durationNs < 0xffffffff ? durationNs >>> 0 : 0xffffffff;
  const droppedBits = Math.max(0, 28 - Math.clz32(whole));
  return droppedBits * 8 + (whole >>> droppedBits);
}

/**
 * Finds percentiles without sorting. It counts each group's events by band of duration, and then looks only at those in
 * the bands that hold a percentile. A cell is one band of one group.
 */
export class PercentileFinder {
  /** By row of the table: its cell plus one, or 0 if it was not added. */
  private readonly cells: Int32Array;
  /** By cell. */
  private counts = new Int32Array(BANDS);

  constructor(private readonly durationNs: Float64Array) {
    this.cells = new Int32Array(durationNs.length);
  }

  /** `groups` has the group of each of `rows`, and all are below `groupCount`. */
  add(rows: Int32Array, groups: Int32Array, groupCount: number): void {
    if (groupCount * BANDS > this.counts.length) this.counts = grown(this.counts, 2 * groupCount * BANDS);
    const { cells, counts, durationNs } = this;
    for (let at = 0; at < rows.length; at++) {
      const cell = groups[at] * BANDS + bandOf(durationNs[rows[at]]);
      cells[rows[at]] = cell + 1;
      counts[cell]++;
    }
  }

  /** NONE for a row that was not added. */
  groupOf(row: number): number {
    return (this.cells[row] - 1) >> BAND_BITS;
  }

  /** `sizes` are by group, and so is the result. */
  finish(sizes: number[]): Percentiles[] {
    const { counts } = this;
    const wanted = sizes.map((size, group) =>
      [0.5, 0.99].map((share) => this.find(group, Math.ceil(share * size) - 1)),
    );
    const isWanted = new Uint8Array(sizes.length * BANDS);
    // From here on, the count of a wanted cell is the place for its next duration.
    const starts = new Map<number, number>();
    let room = 0;
    for (const { cell } of wanted.flat()) {
      if (isWanted[cell]) continue;
      isWanted[cell] = 1;
      starts.set(cell, room);
      [counts[cell], room] = [room, room + counts[cell]];
    }
    const candidates = this.gather(isWanted, room);
    return wanted.map((places) => {
      const [medianSeconds, p99Seconds] = places.map(({ cell, rank }) => {
        return quickselect(candidates.subarray(starts.get(cell), counts[cell]), rank)[rank] / 1e9;
      });
      return { medianSeconds, p99Seconds };
    });
  }

  /** The cell that holds the event of this rank in a group, and its rank in that cell. */
  private find(group: number, rank: number): { cell: number; rank: number } {
    let cell = group * BANDS;
    while (rank >= this.counts[cell]) rank -= this.counts[cell++];
    return { cell, rank };
  }

  /** The durations in the wanted cells. Each one's place moves on to the end of its durations. */
  private gather(isWanted: Uint8Array, room: number): Float64Array {
    const { cells, counts: places, durationNs } = this;
    const gathered = new Float64Array(room);
    for (let row = 0; row < cells.length; row++) {
      const cell = cells[row] - 1;
      if (cell >= 0 && isWanted[cell] === 1) gathered[places[cell]++] = durationNs[row];
    }
    return gathered;
  }
}
