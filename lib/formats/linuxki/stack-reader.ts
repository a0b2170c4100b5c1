import { FrameFlag, NONE, Space } from '@/lib/profile/profile';
import { StackBuilder } from '@/lib/profile/stack-builder';

/** The low words of the markers in a stack. Their high word is all ones. */
const Marker = { KERNEL: -128, USER: -512, LOWEST: -4095 } as const;

const CACHE_SLOTS = 2 ** 16;
const CACHE_WORDS = 2 ** 20;
const ENTRY_HEADER_WORDS = 3;
/** As many addresses as fit in a chunk. */
const DEEPEST = 2 ** 15;

/** Turns the address lists of records into interned stacks. */
export class StackReader {
  readonly builder = new StackBuilder();
  /**
   * Recent lists, whole: most records repeat one, and comparing it is far cheaper than interning each frame.
   * An entry is its key, depth and stack, then the list. A slot holds an entry's offset.
   */
  private readonly cache = new Int32Array(CACHE_WORDS);
  private readonly slots = new Int32Array(CACHE_SLOTS);
  private cacheEnd = 1;
  private readonly frames = new Int32Array(DEEPEST);

  /** `firstSpace` holds until a marker says otherwise. */
  read(words: Int32Array, start: number, depth: number, addressSpace: number, firstSpace: number): number {
    if (depth === 0) return NONE;
    const { cache } = this;
    const key = addressSpace * 2 + firstSpace;
    const length = depth * 2;
    let hash = key;
    for (let at = 0; at < length; at += 2) hash = Math.imul(hash ^ words[start + at], 0x9e3779b1) ^ (hash >>> 13);
    const slot = (hash ^ (hash >>> 16)) & (CACHE_SLOTS - 1);

    const entry = this.slots[slot];
    if (entry !== 0 && cache[entry] === key && cache[entry + 1] === depth) {
      const list = entry + ENTRY_HEADER_WORDS;
      let same = 0;
      while (same < length && cache[list + same] === words[start + same]) same++;
      if (same === length) return cache[entry + 2];
    }

    const stack = this.intern(words, start, depth, addressSpace, firstSpace);
    if (this.cacheEnd + ENTRY_HEADER_WORDS + length > CACHE_WORDS) {
      this.slots.fill(0);
      this.cacheEnd = 1;
    }
    let end = (this.slots[slot] = this.cacheEnd);
    cache[end++] = key;
    cache[end++] = depth;
    cache[end++] = stack;
    for (let at = 0; at < length; at++) cache[end++] = words[start + at];
    this.cacheEnd = end;
    return stack;
  }

  private intern(words: Int32Array, start: number, depth: number, addressSpace: number, firstSpace: number): number {
    const { builder, frames } = this;
    let space = firstSpace;
    let context = NONE;
    let count = 0;
    for (let at = start; at < start + depth * 2; at += 2) {
      const low = words[at];
      const high = words[at + 1];
      if (high === -1 && low < 0 && low >= Marker.LOWEST) {
        // The other markers end the stack, or start a hypervisor's or guest's frames, which no resolver here could name.
        if (low !== Marker.KERNEL && low !== Marker.USER) break;
        space = low === Marker.USER ? Space.USER : Space.KERNEL;
        context = NONE;
        continue;
      }
      if (context === NONE || count === 1) {
        const flags = count === 0 ? 0 : FrameFlag.RETURN_ADDRESS;
        context = builder.context(space, flags, space === Space.USER ? addressSpace : NONE);
      }
      frames[count++] = builder.frame(low, high, context);
    }
    let stack = NONE;
    while (count > 0) stack = builder.stack(stack, frames[--count]);
    return stack;
  }
}
