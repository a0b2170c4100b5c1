import { PairMap } from '@/lib/base/pair-map';
import { NONE, Space } from '@/lib/profile/profile';
import { StackHash } from '@/lib/profile/stack-hash';
import { PathBuilder } from '@/lib/profile/stack-paths';
import { FIXED_STACK_DEPTH, type Layout } from './layout';

/** The low words of the markers in a stack. Their high word is all ones. */
const Marker = { KERNEL: -128, USER: -512, LOWEST: -4095 } as const;

/** As many addresses as fit in a chunk. */
const DEEPEST = 2 ** 15;

/** Of the stack whose depth, or in old versions whose first address, is at word `at`. NONE if the record is too short. */
export function depthOfStack(words: Int32Array, at: number, end: number, { isLegacy }: Layout): number {
  if (at + (isLegacy ? FIXED_STACK_DEPTH * 2 : 2) > end) return NONE;
  // The size is what counts: a depth that overstates it must not reach into the next record.
  if (!isLegacy) return Math.min(words[at] >>> 0, (end - at - 2) >> 1) | 0;
  let depth = 0;
  while (depth < FIXED_STACK_DEPTH && (words[at + depth * 2] | words[at + depth * 2 + 1]) !== 0) depth++;
  return depth;
}

/** Where the addresses of that stack start. */
export function firstAddress(at: number, { isLegacy }: Layout): number {
  return isLegacy ? at : at + 2;
}

/** Columns with what `read` takes, the halves of each list's hash, and the stack that it gives. */
type StackLists = Record<'start' | 'depth' | 'addressSpace' | 'firstSpace' | 'first' | 'second' | 'stack', Int32Array>;

export function newStackLists(length: number): StackLists {
  const column = (): Int32Array => new Int32Array(length);
  const given = { start: column(), depth: column(), addressSpace: column(), firstSpace: column() };
  return { ...given, first: column(), second: column(), stack: column() };
}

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

  /** The same for the first `count` of `lists`. */
  readAll(words: Int32Array, lists: StackLists, count: number): void {
    const { hash, known } = this;
    const { start, depth, addressSpace, firstSpace, first, second, stack } = lists;
    for (let at = 0; at < count; at++) {
      hash.start(addressSpace[at], firstSpace[at]);
      hash.add(words, start[at], start[at] + depth[at] * 2);
      first[at] = hash.first;
      second[at] = hash.second;
    }
    known.prefetch(first, second, count);
    for (let at = 0; at < count; at++) {
      const end = start[at] + depth[at] * 2;
      stack[at] =
        known.get(first[at], second[at]) ??
        known.add(first[at], second[at], this.intern(words, start[at], end, addressSpace[at], firstSpace[at]));
    }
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
