import { BytesNumbers } from '@/lib/base/bytes-cache';
import { FrameFlag, NONE, Space } from '@/lib/profile/profile';
import { StackBuilder } from '@/lib/profile/stack-builder';

/** The low words of the markers in a stack. Their high word is all ones. */
const Marker = { KERNEL: -128, USER: -512, LOWEST: -4095 } as const;

/** As many addresses as fit in a chunk. */
const DEEPEST = 2 ** 15;
const CACHED_STACKS = 2 ** 21;

/** Turns the address lists of records into interned stacks. */
export class StackReader {
  readonly builder = new StackBuilder();
  hasKernelFrames = false;
  private readonly known = new BytesNumbers(CACHED_STACKS);
  /** The chunk of records that is being read, as words and as bytes. */
  private words: Int32Array = new Int32Array();
  private view: DataView = new DataView(this.words.buffer);
  /** For each frame of the stack that is being interned, leaf first. */
  private readonly positions = new Int32Array(DEEPEST);
  private readonly contexts = new Int32Array(DEEPEST);

  /** `firstSpace` holds until a marker says otherwise. */
  read(words: Int32Array, start: number, depth: number, addressSpace: number, firstSpace: number): number {
    if (depth === 0) return NONE;
    if (words !== this.words) {
      this.words = words;
      this.view = new DataView(words.buffer, words.byteOffset, words.byteLength);
    }
    return (
      this.known.get(this.view, start * 4, (start + depth * 2) * 4, addressSpace * 2 + firstSpace) ??
      this.known.set(this.intern(words, start, depth, addressSpace, firstSpace))
    );
  }

  private intern(words: Int32Array, start: number, depth: number, addressSpace: number, firstSpace: number): number {
    const { builder, positions, contexts } = this;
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
        if (space === Space.KERNEL) this.hasKernelFrames = true;
        context = builder.context(space, flags, space === Space.USER ? addressSpace : NONE);
      }
      positions[count] = at;
      contexts[count++] = context;
    }
    let stack = NONE;
    while (count-- > 0) {
      const at = positions[count];
      stack = builder.stackAt(stack, words[at], words[at + 1], contexts[count]);
    }
    return stack;
  }
}
