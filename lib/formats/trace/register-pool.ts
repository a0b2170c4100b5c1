import { grown } from '@/lib/base/columns';
import { ARGUMENT_COUNT, REGISTER_COUNT } from '@/lib/profile/calls';
import { NONE } from '@/lib/profile/profile';

const SLOT_BITS = 17;
const SLOTS = 2 ** SLOT_BITS;
/** The hash takes only the low half of each argument, so sets that differ in the other would all queue at one slot. */
const MOST_TRIES = 8;

/** The registers of system calls. Most calls repeat the arguments of an earlier one, and share its set. */
export class RegisterPool {
  /** One set after another. It is replaced as it grows. */
  values = new Float64Array(1024 * REGISTER_COUNT);
  private used = 0;
  /** Where the sets that may be shared start, by their hash. It is emptied when half of it is in use. */
  private readonly slots = new Int32Array(SLOTS).fill(NONE);
  private usedSlots = 0;

  /** Where a set with these arguments starts. */
  share(given: Float64Array): number {
    const { slots, values } = this;
    let hash = 0;
    for (let at = 0; at < ARGUMENT_COUNT; at++) hash = Math.imul(hash ^ given[at] ^ (hash >>> 15), 0x9e3779b1);
    let slot = hash >>> (32 - SLOT_BITS);
    for (let tries = 0; tries < MOST_TRIES && slots[slot] !== NONE; tries++, slot = (slot + 1) % SLOTS) {
      const start = slots[slot];
      let same = 0;
      while (same < ARGUMENT_COUNT && values[start + same] === given[same]) same++;
      if (same === ARGUMENT_COUNT) return start;
    }
    if (++this.usedSlots === SLOTS / 2) {
      slots.fill(NONE);
      this.usedSlots = 0;
    }
    return (slots[slot] = this.add(given, 0));
  }

  /** A new set with the arguments of the one at `start`, or none for NONE, and a result. */
  withResult(start: number, result: number): number {
    const own = this.add(this.values, start);
    this.values[own + ARGUMENT_COUNT] = result;
    return own;
  }

  finish(): Float64Array {
    return this.values.subarray(0, this.used);
  }

  private add(source: Float64Array, sourceStart: number): number {
    const start = this.used;
    if (start === this.values.length) this.values = grown(this.values, start * 2);
    if (sourceStart !== NONE) {
      for (let at = 0; at < ARGUMENT_COUNT; at++) this.values[start + at] = source[sourceStart + at];
    }
    this.used += REGISTER_COUNT;
    return start;
  }
}
