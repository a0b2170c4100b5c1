import { allRows } from '@/lib/base/columns';
import { lastAtOrBelow, sortRows } from '@/lib/base/sorted';
import { NONE } from '@/lib/profile/profile';

/** Half-open ranges, which may nest and overlap. Each is known by its index in the lists given. */
export class Intervals {
  private readonly order: Int32Array;
  private readonly starts: Float64Array;
  private readonly ends: Float64Array;
  /** The nearest earlier range that ends later: those between cannot hold what this one does not reach. */
  private readonly longer: Int32Array;

  constructor(starts: number[] | Float64Array, ends: number[] | Float64Array) {
    const { length } = starts;
    this.order = sortRows(allRows(length), new Float64Array(starts));
    this.starts = new Float64Array(length);
    this.ends = new Float64Array(length);
    this.longer = new Int32Array(length);
    for (let at = 0; at < length; at++) {
      this.starts[at] = starts[this.order[at]];
      this.ends[at] = ends[this.order[at]];
      let earlier = at - 1;
      while (earlier !== NONE && this.ends[earlier] <= this.ends[at]) earlier = this.longer[earlier];
      this.longer[at] = earlier;
    }
  }

  /** The ranges that hold `value`, the one that starts last first. */
  covering(value: number): number[] {
    const found: number[] = [];
    for (let at = lastAtOrBelow(this.starts, value); at !== NONE;) {
      if (this.ends[at] > value) found.push(this.order[at--]);
      else at = this.longer[at];
    }
    return found;
  }
}
