import { grown } from '@/lib/base/columns';

const SLOTS = 2 ** 19;
const POOL_WORDS = 2 ** 22;
const MOST_PROBES = 8;
/** Longer texts are parsed each time. */
const LONGEST_BYTES = 2 ** 16;

/**
 * Remembers what a run of bytes meant, without making a string of it. Nearly every line of a profile has been seen
 * before. It forgets everything when it is full, so that its memory does not grow with the input.
 */
export class TextCache<T> {
  /** Pairs: a text's hash, and where it is in the pool. */
  private readonly slots = new Int32Array(SLOTS * 2);
  /** For each text: its length, its value's index, and its bytes in words. Nothing is at 0, which marks a free slot. */
  private pool = new Int32Array(LONGEST_BYTES);
  private poolEnd = 1;
  private values: T[] = [];

  get(view: DataView, start: number, end: number): T | undefined {
    const { slots, pool } = this;
    const hash = hashOf(view, start, end);
    for (let probe = 0; probe < MOST_PROBES; probe++) {
      const slot = ((hash + probe) & (SLOTS - 1)) * 2;
      const held = slots[slot + 1];
      if (held === 0) break;
      if (slots[slot] !== hash || pool[held] !== end - start) continue;
      let word = held + 2;
      let at = start;
      for (; at + 4 <= end && pool[word] === view.getInt32(at, true); at += 4) word++;
      if (at + 4 > end && pool[word] === tailOf(view, at, end)) return this.values[pool[held + 1]];
    }
    return undefined;
  }

  set(view: DataView, start: number, end: number, value: T): T {
    const { slots } = this;
    if (end - start > LONGEST_BYTES) return value;
    const neededWords = this.poolEnd + ((end - start) >> 2) + 3;
    if (neededWords > POOL_WORDS || this.values.length >= SLOTS / 2) {
      slots.fill(0);
      this.poolEnd = 1;
      this.values = [];
    } else if (neededWords > this.pool.length) {
      this.pool = grown(this.pool, this.pool.length * 2);
    }
    const { pool } = this;
    const hash = hashOf(view, start, end);
    let slot = (hash & (SLOTS - 1)) * 2;
    for (let probe = 1; probe < MOST_PROBES && slots[slot + 1] !== 0; probe++) slot = (slot + 2) % slots.length;
    slots[slot] = hash;
    let word = (slots[slot + 1] = this.poolEnd);
    pool[word++] = end - start;
    pool[word++] = this.values.push(value) - 1;
    let at = start;
    for (; at + 4 <= end; at += 4) pool[word++] = view.getInt32(at, true);
    pool[word++] = tailOf(view, at, end);
    this.poolEnd = word;
    return value;
  }
}

/** The last bytes, fewer than four, as a word. */
function tailOf(view: DataView, start: number, end: number): number {
  let word = 0;
  for (let at = start; at < end; at++) word = (word << 8) | view.getUint8(at);
  return word;
}

function hashOf(view: DataView, start: number, end: number): number {
  let hash = end - start;
  let at = start;
  for (; at + 4 <= end; at += 4) {
    hash = Math.imul(hash ^ view.getInt32(at, true), 0x9e3779b1);
    hash ^= hash >>> 15;
  }
  hash = Math.imul(hash ^ tailOf(view, at, end), 0x85ebca6b);
  return hash ^ (hash >>> 13);
}
