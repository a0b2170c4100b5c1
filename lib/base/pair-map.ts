/** A slot holds a pair, and its number plus `BIAS`. That makes it 0 only where the slot is empty. */
const SLOT_WORDS = 3;
const BIAS = 2;
const FIRST_SLOTS = 256;

/**
 * A hash table from pairs of signed 32-bit integers to numbers from -1 up. A pair lies beside its number, so a look-up in
 * a table too large for the processor's cache waits for memory once.
 */
export class PairMap {
  /** What `prefetch` read. It is kept only so that the compiler cannot drop the reads. */
  prefetched = 0;
  count = 0;
  /** Open addressing. At most half of the slots are in use. */
  private slots = new Int32Array(FIRST_SLOTS * SLOT_WORDS);
  private mask = FIRST_SLOTS - 1;

  get(first: number, second: number): number | undefined {
    const stored = this.slots[this.find(first, second) + 2];
    return stored === 0 ? undefined : stored - BIAS;
  }

  /** For a pair that has no number yet. Returns the number. */
  add(first: number, second: number, number: number): number {
    if (++this.count * 2 > this.mask + 1) this.grow();
    this.put(first, second, number + BIAS);
    return number;
  }

  clear(): void {
    this.slots.fill(0);
    this.count = 0;
  }

  /** Brings the slots of the first `count` pairs into the processor's cache. So short a loop waits for all at once. */
  prefetch(firsts: Int32Array, seconds: Int32Array, count: number): void {
    const { slots, mask } = this;
    let read = 0;
    for (let at = 0; at < count; at++) read ^= slots[(hashPair(firsts[at], seconds[at]) & mask) * SLOT_WORDS + 2];
    this.prefetched = read;
  }

  /** Where the slot with this pair starts, or the empty one that it would take. */
  private find(first: number, second: number): number {
    const { slots, mask } = this;
    for (let slot = hashPair(first, second) & mask; ; slot = (slot + 1) & mask) {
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
    for (let at = 0; at < old.length; at += SLOT_WORDS) {
      if (old[at + 2] !== 0) this.put(old[at], old[at + 1], old[at + 2]);
    }
  }
}

function hashPair(first: number, second: number): number {
  const mixed = Math.imul(Math.imul(first, 0x9e3779b1) ^ second, 0x85ebca6b);
  return mixed ^ (mixed >>> 15);
}
