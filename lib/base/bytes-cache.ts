import { TripleInterner } from './triple-interner';

/**
 * Remembers what a run of bytes meant, without making a string of it: nearly every line or stack of a trace repeats an
 * earlier one. A run is known by its length and 64 bits of hash, which saves keeping and comparing it. When the cache is
 * full it forgets everything, so that its memory does not grow with the input.
 */
export class BytesCache<Value> {
  private entries = new TripleInterner();
  private values: (Value | undefined)[] = [];
  private lastAsked = 0;

  constructor(private readonly mostEntries: number) {}

  /** The same bytes with another `context` are another entry. */
  get(view: DataView, start: number, end: number, context = 0): Value | undefined {
    let first = context;
    let second = ~context;
    let at = start;
    for (; at + 4 <= end; at += 4) {
      // Spread first, so that a change in the top byte cannot be undone by the next word.
      const spread = Math.imul(view.getInt32(at, true), 0xcc9e2d51);
      const word = spread ^ (spread >>> 16);
      first = Math.imul(first ^ word, 0x9e3779b1);
      first ^= first >>> 15;
      second = Math.imul((second + word) | 0, 0x85ebca6b);
      second ^= second >>> 17;
    }
    for (; at < end; at++) {
      first = Math.imul(first ^ view.getUint8(at), 0x9e3779b1);
      second = Math.imul((second + view.getUint8(at)) | 0, 0x85ebca6b);
    }
    if (this.values.length === this.mostEntries) {
      this.entries = new TripleInterner();
      this.values = [];
    }
    this.lastAsked = this.entries.intern(first, second, end - start);
    if (this.lastAsked === this.values.length) this.values.push(undefined);
    return this.values[this.lastAsked];
  }

  /** Gives a meaning to the bytes that were asked for last. */
  set(value: Value): Value {
    return (this.values[this.lastAsked] = value);
  }
}
