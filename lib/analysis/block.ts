/** Small enough to stay in the processor's first cache. */
const BLOCK_ROWS = 2048;

/**
 * The values of some consecutive rows, which filters turn to zero and tallies add up. These few loops are nearly all of
 * a query's time on a large report. They have no branch for the processor to guess wrong, and take four rows a turn,
 * because V8 looks a typed array's memory up again on every turn: that alone doubles their speed.
 */
export class Block {
  first = 0;
  length = 0;
  readonly values = new Float64Array(BLOCK_ROWS);
  private readonly keys = new Int32Array(BLOCK_ROWS);

  /** The rows from `first`, of a table with `rowCount`. Without values, each is worth 1. */
  load(first: number, rowCount: number, values: Float64Array | null): void {
    this.first = first;
    this.length = Math.min(BLOCK_ROWS, rowCount - first);
    if (values) this.values.set(values.subarray(first, first + this.length));
    else this.values.fill(1);
  }

  /** Keeps the rows whose entry in `column` has a flag in `marks`, and says whether there were any. */
  keep(column: Int32Array | Uint16Array | Uint8Array, marks: Uint8Array): boolean {
    const { values, keys, length } = this;
    keys.set(column.subarray(this.first, this.first + length));
    let any = 0;
    let at = 0;
    for (; at + 3 < length; at += 4) {
      const a = marks[keys[at]];
      const b = marks[keys[at + 1]];
      const c = marks[keys[at + 2]];
      const d = marks[keys[at + 3]];
      any |= a | b | c | d;
      values[at] *= a;
      values[at + 1] *= b;
      values[at + 2] *= c;
      values[at + 3] *= d;
    }
    for (; at < length; at++) {
      any |= marks[keys[at]];
      values[at] *= marks[keys[at]];
    }
    return any !== 0;
  }

  /** Keeps the rows whose entry in `column` is at least `from` and less than `to`, and says whether there were any. */
  keepBetween(column: Float64Array, from: number, to: number): boolean {
    const { values, first, length } = this;
    let any = 0;
    for (let at = 0; at < length; at++) {
      const entry = column[first + at];
      const isKept = +(entry >= from) & +(entry < to);
      any |= isKept;
      values[at] *= isKept;
    }
    return any !== 0;
  }

  /** Adds each row's value to the sum that its entry in `keys` points at. The block's first row has entry `first`. */
  addTo(sums: Float64Array, keys: Int32Array, first: number = this.first): void {
    const { values, length } = this;
    let at = 0;
    for (; at + 3 < length; at += 4) {
      const row = first + at;
      const a = keys[row];
      const b = keys[row + 1];
      const c = keys[row + 2];
      const d = keys[row + 3];
      sums[a] += values[at];
      sums[b] += values[at + 1];
      sums[c] += values[at + 2];
      sums[d] += values[at + 3];
    }
    for (; at < length; at++) sums[keys[first + at]] += values[at];
  }

  /** As `addTo`, with keys that `fill` works out for this block's rows alone. */
  addBy(sums: Float64Array, fill: (keys: Int32Array, first: number, length: number) => void): void {
    fill(this.keys, this.first, this.length);
    this.addTo(sums, this.keys, 0);
  }
}
