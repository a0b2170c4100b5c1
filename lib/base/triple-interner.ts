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
  /** Open addressing; a slot holds a triple's number plus one, and at most half are in use. */
  private slots = new Int32Array(2048);

  intern(a: number, b: number, c: number): number {
    const { slots, first, second, third } = this;
    const mask = slots.length - 1;
    let slot = hashTriple(a, b, c) & mask;
    for (let found = slots[slot] - 1; found >= 0; found = slots[slot] - 1) {
      if (first[found] === (a | 0) && second[found] === (b | 0) && third[found] === (c | 0)) return found;
      slot = (slot + 1) & mask;
    }
    const index = this.count++;
    first[index] = a;
    second[index] = b;
    third[index] = c;
    slots[slot] = index + 1;
    if (this.count === first.length) this.grow();
    return index;
  }

  private grow(): void {
    const capacity = this.count * 2;
    const first = (this.first = grown(this.first, capacity));
    const second = (this.second = grown(this.second, capacity));
    const third = (this.third = grown(this.third, capacity));
    const slots = (this.slots = new Int32Array(capacity * 2));
    const mask = slots.length - 1;
    for (let index = 0; index < this.count; index++) {
      let slot = hashTriple(first[index], second[index], third[index]) & mask;
      while (slots[slot] !== 0) slot = (slot + 1) & mask;
      slots[slot] = index + 1;
    }
  }
}

function hashTriple(a: number, b: number, c: number): number {
  const mixed = Math.imul(Math.imul(Math.imul(a, 0x9e3779b1) ^ b, 0x85ebca6b) ^ c, 0xc2b2ae35);
  return mixed ^ (mixed >>> 15);
}
