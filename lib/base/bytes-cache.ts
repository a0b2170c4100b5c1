/** A slot holds the two halves of a hash, and a number plus `BIAS`. That makes it 0 only where the slot is empty. */
const SLOT_WORDS = 3;
const BIAS = 2;
const FIRST_SLOTS = 256;

/**
 * Remembers a number from -1 up for a run of bytes, without making a string of it: nearly every line or stack of a trace
 * repeats an earlier one. A run is known by 64 bits of hash, which saves keeping and comparing it, so a look-up waits
 * for memory only once. When the cache is full it forgets everything, so that its memory does not grow with the input.
 */
export class BytesNumbers {
  count = 0;
  /** Open addressing. At most half of the slots are in use. */
  private slots = new Int32Array(FIRST_SLOTS * SLOT_WORDS);
  private mask = FIRST_SLOTS - 1;
  /** The hash of the bytes that were asked for last. */
  private readonly asked = new Int32Array(2);

  constructor(private readonly mostEntries: number) {}

  /** The same bytes with another `context` are another entry. */
  get(view: DataView, start: number, end: number, context = 0): number | undefined {
    let first = context;
    let second = Math.imul(end - start, 0xc2b2ae35) ^ context;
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
      first ^= first >>> 15;
      second = Math.imul((second + view.getUint8(at)) | 0, 0x85ebca6b);
    }
    this.asked[0] = first;
    this.asked[1] = second;
    const stored = this.slots[this.find(first, second) + 2];
    return stored === 0 ? undefined : stored - BIAS;
  }

  /** Gives a number to the bytes that were asked for last, which had none. */
  set(number: number): number {
    if (this.count === this.mostEntries) {
      this.slots.fill(0);
      this.count = 0;
    }
    if (++this.count * 2 > this.mask + 1) this.grow();
    this.put(this.asked[0], this.asked[1], number + BIAS);
    return number;
  }

  /** Where the slot with this hash starts, or the empty one that it would take. */
  private find(first: number, second: number): number {
    const { slots, mask } = this;
    for (let slot = first & mask; ; slot = (slot + 1) & mask) {
      const at = slot * SLOT_WORDS;
      if (slots[at + 2] === 0 || (slots[at] === first && slots[at + 1] === second)) return at;
    }
  }

  private put(first: number, second: number, stored: number): void {
    const at = this.find(first, second);
    this.slots[at] = first;
    this.slots[at + 1] = second;
    this.slots[at + 2] = stored;
  }

  private grow(): void {
    const old = this.slots;
    this.slots = new Int32Array(old.length * 2);
    this.mask = this.mask * 2 + 1;
    for (let at = 0; at < old.length; at += SLOT_WORDS)
      if (old[at + 2] !== 0) this.put(old[at], old[at + 1], old[at + 2]);
  }
}

/** The same for any value. */
export class BytesCache<Value> {
  private readonly indexes: BytesNumbers;
  private readonly values: Value[] = [];
  private lastIndex: number | undefined;

  constructor(private readonly mostEntries: number) {
    this.indexes = new BytesNumbers(mostEntries);
  }

  get(view: DataView, start: number, end: number, context = 0): Value | undefined {
    this.lastIndex = this.indexes.get(view, start, end, context);
    return this.lastIndex === undefined ? undefined : this.values[this.lastIndex];
  }

  /** Gives a meaning to the bytes that were asked for last. */
  set(value: Value): Value {
    this.lastIndex ??= this.indexes.set(this.indexes.count % this.mostEntries);
    return (this.values[this.lastIndex] = value);
  }
}
