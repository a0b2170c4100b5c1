import { grown } from '@/lib/base/columns';

const DIGIT_BITS = 11;
const DIGIT_MASK = (1 << DIGIT_BITS) - 1;

/** Sorts values by keys of 31 bits, keeping the order of equal ones, in time that grows only with their number. */
export class RadixSorter {
  /** Set it to 0 to start again. */
  length = 0;
  /** Key and value in turn. */
  private pairs = new Int32Array(1024);
  private spare = new Int32Array(1024);
  private readonly starts = new Int32Array(DIGIT_MASK + 2);

  add(key: number, value: number): void {
    if (this.length * 2 === this.pairs.length) {
      this.pairs = grown(this.pairs, this.length * 4);
      this.spare = new Int32Array(this.length * 4);
    }
    this.pairs[this.length * 2] = key;
    this.pairs[this.length++ * 2 + 1] = value;
  }

  /** Valid until the next `add`. */
  sortedValues(): Int32Array {
    for (let shift = 0; shift < 31; shift += DIGIT_BITS) this.sortByDigit(shift);
    const { pairs, spare, length } = this;
    for (let at = 0; at < length; at++) spare[at] = pairs[at * 2 + 1];
    return spare.subarray(0, length);
  }

  private sortByDigit(shift: number): void {
    const { pairs, spare, starts } = this;
    const end = this.length * 2;
    starts.fill(0);
    for (let at = 0; at < end; at += 2) starts[((pairs[at] >> shift) & DIGIT_MASK) + 1] += 2;
    for (let digit = 1; digit <= DIGIT_MASK; digit++) starts[digit] += starts[digit - 1];
    for (let at = 0; at < end; at += 2) {
      const digit = (pairs[at] >> shift) & DIGIT_MASK;
      const to = starts[digit];
      starts[digit] = to + 2;
      spare[to] = pairs[at];
      spare[to + 1] = pairs[at + 1];
    }
    this.pairs = spare;
    this.spare = pairs;
  }
}
