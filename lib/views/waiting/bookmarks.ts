import { lastStartedBy } from './stretches';

const NEARBY_ROWS = 16;

/**
 * Finds the row that holds a moment, in a column of start times with a range for each thread or CPU. A walk mostly asks
 * for a little later than it did before, and a search of the whole range would miss the cache at nearly every step.
 */
export class Bookmarks {
  private readonly latest: Int32Array;

  constructor(
    private readonly startNs: Float64Array,
    ranges: number,
  ) {
    this.latest = new Int32Array(ranges);
  }

  /** As `lastStartedBy`. */
  find(range: number, first: number, end: number, timeNs: number): number {
    const { startNs } = this;
    const latest = this.latest[range];
    if (latest >= first && startNs[latest] <= timeNs) {
      first = latest;
      if (latest + NEARBY_ROWS < end && startNs[latest + NEARBY_ROWS] > timeNs) end = latest + NEARBY_ROWS;
    }
    return (this.latest[range] = lastStartedBy(startNs, first, end, timeNs));
  }
}
