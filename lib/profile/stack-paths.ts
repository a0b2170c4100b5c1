import { grown } from '@/lib/base/columns';
import { PairMap } from '@/lib/base/pair-map';
import { TripleInterner } from '@/lib/base/triple-interner';
import { FrameFlag, NONE, Space, type FrameTable, type Profile } from './profile';
import { StackHash } from './stack-hash';

/**
 * The words of a stack, which lie together so that comparing one waits for memory once. A frame of the current path has the
 * same, without a parent. `CONTEXT` is twice the address space, plus one for a return address.
 */
const Field = { LOW: 0, HIGH: 1, CONTEXT: 2, PARENT: 3, COUNT: 4 } as const;

/** Most paths meet a known branch within this many frames of the leaf. */
const USUAL_SEARCH = 10;
const FRAMES_AT_ONCE = 256;

/**
 * Gives the same tables as `StackBuilder` for whole paths of bare addresses, with fewer waits for memory.
 * A new path adds a branch: stacks in a row, each the parent of the next. A branch is known by the hash of the path to its
 * first stack, so the search starts at the leaf, and most callers that a path shares with others cost no look-up.
 */
export class PathBuilder {
  private count = 0;
  private stacks = new Int32Array(1024 * Field.COUNT);
  private readonly branches = new PairMap();
  private readonly hash = new StackHash();
  /** By level, where the leaf's is 0. */
  private readonly path: Int32Array;
  private depth = 0;
  /** By level: the halves of the hash of that frame and its callers. */
  private readonly firstHalves: Int32Array;
  private readonly secondHalves: Int32Array;

  constructor(deepest: number) {
    this.path = new Int32Array(deepest * Field.COUNT);
    this.firstHalves = new Int32Array(deepest);
    this.secondHalves = new Int32Array(deepest);
  }

  /** The leaf first, and then its return addresses. The kernel's have NONE for an address space. */
  addFrame(addressLow: number, addressHigh: number, addressSpace: number): void {
    const at = this.depth++ * Field.COUNT;
    this.path[at + Field.LOW] = addressLow;
    this.path[at + Field.HIGH] = addressHigh;
    this.path[at + Field.CONTEXT] = addressSpace * 2 + (at > 0 ? 1 : 0);
  }

  /** The stack of the frames that were added since the last call; NONE without any. */
  endPath(): number {
    const { branches, firstHalves, secondHalves, depth } = this;
    this.hashLevels();
    branches.prefetch(firstHalves, secondHalves, Math.min(depth, USUAL_SEARCH));
    let stack: number = NONE;
    let level = 0;
    for (; level < depth; level++) {
      stack = branches.get(firstHalves[level], secondHalves[level]) ?? NONE;
      if (stack !== NONE) break;
    }
    // Back towards the leaf: along that branch for as long as it is the path, and then along a new one.
    for (level--; level >= 0 && this.isFollowedBy(stack, level); level--) stack++;
    if (level >= 0) branches.add(firstHalves[level], secondHalves[level], this.count);
    for (; level >= 0; level--) stack = this.addStack(stack, level);
    this.depth = 0;
    return stack;
  }

  /** Frames are numbered only now, when many can be looked up at once, in a table that need not grow. */
  finish(): Pick<Profile, 'stacks' | 'frames' | 'labels'> {
    const { count: length, stacks } = this;
    const frames = new TripleInterner(length);
    const [parent, frame] = [new Int32Array(length), new Int32Array(length)];
    for (let stack = 0, at = 0; stack < length; stack++, at += Field.COUNT) {
      if (stack % FRAMES_AT_ONCE === 0) {
        frames.prefetch(stacks.subarray(at, at + FRAMES_AT_ONCE * Field.COUNT), Field.COUNT);
      }
      parent[stack] = stacks[at + Field.PARENT];
      frame[stack] = frames.intern(stacks[at + Field.LOW], stacks[at + Field.HIGH], stacks[at + Field.CONTEXT]);
    }
    return { stacks: { length, parent, frame }, frames: frameTable(frames), labels: [] };
  }

  private hashLevels(): void {
    const { hash, path, firstHalves, secondHalves } = this;
    hash.start();
    for (let level = this.depth - 1; level >= 0; level--) {
      hash.add(path, level * Field.COUNT, (level + 1) * Field.COUNT);
      firstHalves[level] = hash.first;
      secondHalves[level] = hash.second;
    }
  }

  /** Whether the stack after `parent` is the one in which it calls the frame at this level. */
  private isFollowedBy(parent: number, level: number): boolean {
    const { stacks, path } = this;
    const next = (parent + 1) * Field.COUNT;
    const frame = level * Field.COUNT;
    return (
      parent + 1 < this.count &&
      stacks[next + Field.PARENT] === parent &&
      stacks[next + Field.LOW] === path[frame + Field.LOW] &&
      stacks[next + Field.HIGH] === path[frame + Field.HIGH] &&
      stacks[next + Field.CONTEXT] === path[frame + Field.CONTEXT]
    );
  }

  private addStack(parent: number, level: number): number {
    const at = this.count * Field.COUNT;
    // Fourfold: room that is never touched takes no memory, and each copy does.
    if (at === this.stacks.length) this.stacks = grown(this.stacks, at * 4);
    const { stacks, path } = this;
    for (let field = 0; field < Field.PARENT; field++) stacks[at + field] = path[level * Field.COUNT + field];
    stacks[at + Field.PARENT] = parent;
    return this.count++;
  }
}

function frameTable({ count, first, second, third: contexts }: TripleInterner): FrameTable {
  const [space, flags, addressSpace] = [new Uint8Array(count), new Uint8Array(count), new Int32Array(count)];
  for (let frame = 0; frame < count; frame++) {
    addressSpace[frame] = contexts[frame] >> 1;
    space[frame] = addressSpace[frame] === NONE ? Space.KERNEL : Space.USER;
    flags[frame] = contexts[frame] & 1 ? FrameFlag.RETURN_ADDRESS : 0;
  }
  return {
    length: count,
    addressLow: new Uint32Array(first.buffer, 0, count),
    addressHigh: new Uint32Array(second.buffer, 0, count),
    space,
    flags,
    addressSpace,
    label: new Int32Array(count).fill(NONE),
  };
}
