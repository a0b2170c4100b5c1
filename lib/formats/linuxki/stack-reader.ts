import { PairMap } from '@/lib/base/pair-map';
import { NONE, Space } from '@/lib/profile/profile';
import { StackHash } from '@/lib/profile/stack-hash';
import { PathBuilder } from '@/lib/profile/stack-paths';

/** The low words of the markers in a stack. Their high word is all ones. */
const Marker = { KERNEL: -128, USER: -512, LOWEST: -4095 } as const;

/** As many addresses as fit in a chunk. */
const DEEPEST = 2 ** 15;

/** Turns the address lists of records into interned stacks. */
export class StackReader {
  readonly builder = new PathBuilder(DEEPEST);
  hasKernelFrames = false;
  private readonly hash = new StackHash();
  /** Stacks by the hash of their lists as those were recorded, with their markers. */
  private readonly known = new PairMap();

  /** `firstSpace` holds until a marker says otherwise. */
  read(words: Int32Array, start: number, depth: number, addressSpace: number, firstSpace: number): number {
    if (depth === 0) return NONE;
    const { hash, known } = this;
    const end = start + depth * 2;
    hash.start(addressSpace, firstSpace);
    hash.add(words, start, end);
    const { first, second } = hash;
    return (
      known.get(first, second) ?? known.add(first, second, this.intern(words, start, end, addressSpace, firstSpace))
    );
  }

  private intern(words: Int32Array, start: number, end: number, addressSpace: number, firstSpace: number): number {
    let isUser = firstSpace === Space.USER;
    for (let at = start; at < end; at += 2) {
      const low = words[at];
      const high = words[at + 1];
      if (high === -1 && low < 0 && low >= Marker.LOWEST) {
        // The other markers end the stack, or start a hypervisor's or guest's frames, which no resolver here could name.
        if (low !== Marker.KERNEL && low !== Marker.USER) break;
        isUser = low === Marker.USER;
        continue;
      }
      if (!isUser) this.hasKernelFrames = true;
      this.builder.addFrame(low, high, isUser ? addressSpace : NONE);
    }
    return this.builder.endPath();
  }
}
