const SLOT_WORDS = 4;
const FIRST_SLOTS = 2 ** 10;
const MOST_SLOTS = 2 ** 19;

/**
 * Remembers what a run of bytes meant, without making a string of it: nearly every line of a profile has been seen
 * before. A text is known by its length and 64 bits of hash, which saves keeping and comparing it. The cache
 * forgets everything when it is full, so that its memory does not grow with the input.
 */
export class TextCache<T> {
  /** Open addressing. A slot has both hashes, the length, and its value's index plus one, all in one cache line. */
  private slots = new Int32Array(FIRST_SLOTS * SLOT_WORDS);
  private values: (T | undefined)[] = [];
  private lastAsked = 0;

  /** The same bytes with another `context` are another text. */
  get(view: DataView, start: number, end: number, context = 0): T | undefined {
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
    if (this.values.length * 2 * SLOT_WORDS === this.slots.length) this.makeRoom();
    const { slots, values } = this;
    const slot = this.find(first, second, end - start);
    if (slots[slot + 3] === 0) {
      slots[slot] = first;
      slots[slot + 1] = second;
      slots[slot + 2] = end - start;
      slots[slot + 3] = values.push(undefined);
    }
    return values[(this.lastAsked = slots[slot + 3] - 1)];
  }

  /** Gives a meaning to the text that was asked for last. */
  set(value: T): T {
    return (this.values[this.lastAsked] = value);
  }

  /** The slot that holds this text, or the free one where it belongs. */
  private find(first: number, second: number, length: number): number {
    const { slots } = this;
    const mask = slots.length - SLOT_WORDS;
    let slot = ((first ^ (first >>> 15)) << 2) & mask;
    while (
      slots[slot + 3] !== 0 &&
      (slots[slot] !== first || slots[slot + 1] !== second || slots[slot + 2] !== length)
    ) {
      slot = (slot + SLOT_WORDS) & mask;
    }
    return slot;
  }

  private makeRoom(): void {
    const old = this.slots;
    if (old.length === MOST_SLOTS * SLOT_WORDS) {
      old.fill(0);
      this.values = [];
      return;
    }
    this.slots = new Int32Array(old.length * 2);
    for (let from = 0; from < old.length; from += SLOT_WORDS) {
      if (old[from + 3] === 0) continue;
      const to = this.find(old[from], old[from + 1], old[from + 2]);
      for (let word = 0; word < SLOT_WORDS; word++) this.slots[to + word] = old[from + word];
    }
  }
}
