import { grown } from './columns';

const LEAST_CAPACITY = 1024;

/**
 * A hash table that numbers distinct triples of 32-bit integers 0, 1, 2… without allocating for a look-up.
 * Its `first`, `second` and `third` columns hold the triples by number, and are replaced as it grows.
 */
export class TripleInterner {
  count = 0;
  /** What `prefetch` read. It is kept only so that the compiler cannot drop the reads. */
  prefetched = 0;
  first: Int32Array<ArrayBuffer>;
  second: Int32Array<ArrayBuffer>;
  third: Int32Array<ArrayBuffer>;
  /**
   * Open addressing, with at most half of the slots in use. A slot holds a triple's number plus one, and above that
   * the top bits of its hash, which tell most other triples from it without a look at the columns.
   */
  private slots: Int32Array;

  /** It need not grow until it holds `expected` triples. */
  constructor(expected = 0) {
    let capacity = LEAST_CAPACITY;
    while (capacity < expected) capacity *= 2;
    this.first = new Int32Array(capacity);
    this.second = new Int32Array(capacity);
    this.third = new Int32Array(capacity);
    this.slots = new Int32Array(capacity * 2);
  }

  intern(a: number, b: number, c: number): number {
    const { slots, first, second, third } = this;
    const mask = slots.length - 1;
    const hash = hashTriple(a, b, c);
    let slot = hash & mask;
    for (; slots[slot] !== 0; slot = (slot + 1) & mask) {
      if (((slots[slot] ^ hash) & ~mask) !== 0) continue;
      const found = (slots[slot] & mask) - 1;
      if (first[found] === (a | 0) && second[found] === (b | 0) && third[found] === (c | 0)) return found;
    }
    const index = this.count++;
    first[index] = a;
    second[index] = b;
    third[index] = c;
    slots[slot] = (hash & ~mask) | (index + 1);
    if (this.count === first.length) this.grow();
    return index;
  }

  /**
   * Brings the slots of some triples, which start every `stride` words, into the processor's cache. So short a loop waits
   * for many at once.
   */
  prefetch(words: Int32Array, stride: number): void {
    const { slots } = this;
    const mask = slots.length - 1;
    let read = 0;
    for (let at = 0; at < words.length; at += stride) {
      read ^= slots[hashTriple(words[at], words[at + 1], words[at + 2]) & mask];
    }
    this.prefetched = read;
  }

  private grow(): void {
    const capacity = this.count * 2;
    const first = (this.first = grown(this.first, capacity));
    const second = (this.second = grown(this.second, capacity));
    const third = (this.third = grown(this.third, capacity));
    const slots = (this.slots = new Int32Array(capacity * 2));
    const mask = slots.length - 1;
    for (let index = 0; index < this.count; index++) {
      const hash = hashTriple(first[index], second[index], third[index]);
      let slot = hash & mask;
      while (slots[slot] !== 0) slot = (slot + 1) & mask;
      slots[slot] = (hash & ~mask) | (index + 1);
    }
  }
}

function hashTriple(a: number, b: number, c: number): number {
  const mixed = Math.imul(Math.imul(Math.imul(a, 0x9e3779b1) ^ b, 0x85ebca6b) ^ c, 0xc2b2ae35);
  return mixed ^ (mixed >>> 15);
}
