import { GrowingTable } from '@/lib/base/columns';
import { firstNotBefore, lastAtOrBelow } from '@/lib/base/sorted';
import { NONE } from '@/lib/profile/profile';

/** One row of a track: slices in order of their start. Only a disk's last lane has slices that overlap. */
export interface Lane {
  length: number;
  startNs: Float64Array;
  endNs: Float64Array;
  /** Values of `Tone`. */
  tone: Uint8Array;
  /** What the slice stands for: the row of its event or sample, unless the lane's maker says otherwise. */
  source: Int32Array;
  longestNs: number;
  /** For samples, which have no length: the time that one stands for. */
  instantNs: number;
}

export const BYTES_OF_A_SLICE = 21;

export class LaneBuilder {
  private readonly table = new GrowingTable({
    startNs: new Float64Array(),
    endNs: new Float64Array(),
    tone: new Uint8Array(),
    source: new Int32Array(),
  });
  private longestNs = 0;

  add(startNs: number, endNs: number, tone: number, source: number): void {
    const slice = this.table.addRow();
    const { columns } = this.table;
    columns.startNs[slice] = startNs;
    columns.endNs[slice] = endNs;
    columns.tone[slice] = tone;
    columns.source[slice] = source;
    this.longestNs = Math.max(this.longestNs, endNs - startNs);
  }

  finish(instantNs = 0): Lane {
    return { length: this.table.length, ...this.table.finish(), longestNs: this.longestNs, instantNs };
  }
}

/** A range that holds every slice that touches the span. Some of the first may end before it. */
export function slicesAround(lane: Lane, fromNs: number, toNs: number): [first: number, end: number] {
  const first = firstNotBefore(lane.length, (slice) => lane.startNs[slice] < fromNs - lane.longestNs);
  return [first, lastAtOrBelow(lane.startNs, toNs) + 1];
}

/** The latest slice to start that covers the moment, or NONE. */
export function sliceAt(lane: Lane, atNs: number): number {
  const [first, end] = slicesAround(lane, atNs, atNs);
  for (let slice = end - 1; slice >= first; slice--) {
    if (lane.endNs[slice] > atNs || lane.startNs[slice] === atNs) return slice;
  }
  return NONE;
}

/** The slice that starts nearest to the moment, or NONE in an empty lane. */
export function nearestSlice({ length, startNs }: Lane, atNs: number): number {
  const before = lastAtOrBelow(startNs, atNs);
  if (before + 1 === length) return before;
  return before !== NONE && atNs - startNs[before] <= startNs[before + 1] - atNs ? before : before + 1;
}
