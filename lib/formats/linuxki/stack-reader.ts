import { FrameFlag, NONE, Space } from '@/lib/profile/profile';
import { StackBuilder } from '@/lib/profile/stack-builder';
import { ListMemo } from './list-memo';

/** The low words of the markers in a stack. Their high word is all ones. */
const Marker = { KERNEL: -128, USER: -512, LOWEST: -4095 } as const;

/** As many addresses as fit in a chunk. */
const DEEPEST = 2 ** 15;

/** Turns the address lists of records into interned stacks. */
export class StackReader {
  readonly builder = new StackBuilder();
  private readonly known = new ListMemo();
  private readonly frames = new Int32Array(DEEPEST);

  /** `firstSpace` holds until a marker says otherwise. */
  read(words: Int32Array, start: number, depth: number, addressSpace: number, firstSpace: number): number {
    if (depth === 0) return NONE;
    const { known } = this;
    const key = addressSpace * 2 + firstSpace;
    return (
      known.get(key, words, start, depth * 2) ??
      known.set(key, words, start, depth * 2, this.intern(words, start, depth, addressSpace, firstSpace))
    );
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
