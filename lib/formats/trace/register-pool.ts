import { grown } from '@/lib/base/columns';
import { ARGUMENT_COUNT, REGISTER_COUNT } from '@/lib/profile/calls';
import { NONE } from '@/lib/profile/profile';

const SLOT_BITS = 17;
const SLOTS = 2 ** SLOT_BITS;
/** The hash takes only the low half of each argument, so sets that differ in the other would all queue at one slot. */
const MOST_TRIES = 8;

// These two run for every call, and are written out because V8 does not unroll loops.

function hashOf(given: Float64Array): number {
  return (
    Math.imul(given[0], 0x9e3779b1) +
    Math.imul(given[1], 0x85ebca6b) +
    Math.imul(given[2], 0xc2b2ae35) +
    Math.imul(given[3], 0x27d4eb2f) +
    Math.imul(given[4], 0x165667b1) +
    Math.imul(given[5], 0xcc9e2d51)
  );
}

function holds(values: Float64Array, start: number, given: Float64Array): boolean {
  return (
    values[start] === given[0] &&
    values[start + 1] === given[1] &&
    values[start + 2] === given[2] &&
    values[start + 3] === given[3] &&
    values[start + 4] === given[4] &&
    values[start + 5] === given[5]
  );
}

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
    let slot = hashOf(given) >>> (32 - SLOT_BITS);
    for (let tries = 0; tries < MOST_TRIES && slots[slot] !== NONE; tries++, slot = (slot + 1) & (SLOTS - 1)) {
      if (holds(values, slots[slot], given)) return slots[slot];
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
