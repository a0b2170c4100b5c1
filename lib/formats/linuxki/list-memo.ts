import { grown } from '@/lib/base/columns';

/** An entry's words, before those of its list. */
const Field = { HASH: 0, KEY: 1, LENGTH: 2, VALUE: 3, LIST: 4 } as const;
const FIRST_WORDS = 2 ** 18;
/** 256 MiB: room for a million lists of thirty addresses. */
const MOST_WORDS = 2 ** 26;
/** No entry is shorter than six words, so at most two slots in three are ever in use. */
const WORDS_FOR_A_SLOT = 4;

/**
 * Remembers what whole lists of addresses stood for. Most records repeat one, and comparing it is far cheaper than
 * interning each frame. It grows with the distinct lists, and at its limit forgets them all.
 */
export class ListMemo {
  private entries = new Int32Array(FIRST_WORDS);
  /** Open addressing. A slot holds an entry's offset, or 0. */
  private slots = new Int32Array(FIRST_WORDS / WORDS_FOR_A_SLOT);
  private end = 1;
  private lastHash = 0;

  constructor(private readonly mostWords = MOST_WORDS) {}

  /** The list is `length` words from `start`, two for each address. The same list with another `key` is another. */
  get(key: number, words: Int32Array, start: number, length: number): number | undefined {
    const { entries, slots } = this;
    let hash = Math.imul(key, 0x85ebca6b);
    for (let at = start; at < start + length; at += 2) {
      hash = (Math.imul(hash ^ words[at], 0x9e3779b1) + words[at + 1]) ^ (hash >>> 13);
    }
    this.lastHash = hash ^= hash >>> 16;
    const mask = slots.length - 1;
    for (let slot = hash & mask; slots[slot] !== 0; slot = (slot + 1) & mask) {
      const entry = slots[slot];
      if (entries[entry + Field.KEY] !== key || entries[entry + Field.LENGTH] !== length) continue;
      const list = entry + Field.LIST;
      let same = 0;
      while (same < length && entries[list + same] === words[start + same]) same++;
      if (same === length) return entries[entry + Field.VALUE];
    }
    return undefined;
  }

  /** Only for the list that `get` has just missed. */
  set(key: number, words: Int32Array, start: number, length: number, value: number): number {
    if (this.end + Field.LIST + length > this.entries.length) this.makeRoom();
    const { entries, end: entry } = this;
    entries[entry + Field.HASH] = this.lastHash;
    entries[entry + Field.KEY] = key;
    entries[entry + Field.LENGTH] = length;
    entries[entry + Field.VALUE] = value;
    for (let at = 0; at < length; at++) entries[entry + Field.LIST + at] = words[start + at];
    this.end += Field.LIST + length;
    this.place(entry);
    return value;
  }

  private place(entry: number): void {
    const { slots } = this;
    const mask = slots.length - 1;
    let slot = this.entries[entry + Field.HASH] & mask;
    while (slots[slot] !== 0) slot = (slot + 1) & mask;
    slots[slot] = entry;
  }

  private makeRoom(): void {
    if (this.entries.length >= this.mostWords) {
      this.slots.fill(0);
      this.end = 1;
      return;
    }
    const entries = (this.entries = grown(this.entries, this.entries.length * 2));
    this.slots = new Int32Array(entries.length / WORDS_FOR_A_SLOT);
    for (let entry = 1; entry < this.end; entry += Field.LIST + entries[entry + Field.LENGTH]) this.place(entry);
  }
}
