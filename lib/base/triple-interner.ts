import { grown } from './columns';

/**
 * A hash table that numbers distinct triples of 32-bit integers 0, 1, 2… without allocating for a look-up.
 * Its `first`, `second` and `third` columns hold the triples by number, and are replaced as it grows.
 */
export class TripleInterner {
  count = 0;
  first = new Int32Array(1024);
  second = new Int32Array(1024);
  third = new Int32Array(1024);
  /**
   * Open addressing, with at most half of the slots in use. A slot holds a triple's number plus one, and above that
   * the top bits of its hash, which tell most other triples from it without a look at the columns.
   */
  private slots = new Int32Array(2048);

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

  /** Whether the triple has this number. */
  isAt(index: number, a: number, b: number, c: number): boolean {
    return this.first[index] === (a | 0) && this.second[index] === (b | 0) && this.third[index] === (c | 0);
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
