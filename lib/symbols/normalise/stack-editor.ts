import { grown, mapColumns } from '@/lib/base/columns';
import { TripleInterner } from '@/lib/base/triple-interner';
import type { Doubt } from '@/lib/profile/doubts';
import {
  FrameFlag,
  NONE,
  type FrameLabel,
  type FrameTable,
  type Profile,
  type StackTable,
} from '@/lib/profile/profile';

const FRAME_COLUMNS = ['addressLow', 'addressHigh', 'space', 'flags', 'addressSpace', 'label'] as const;

/** A table's columns with room for more rows. The table itself is left as it is. */
function withRoom<Table extends StackTable | FrameTable>(table: Table): Table {
  const capacity = table.length + 1024 + (table.length >>> 3);
  return mapColumns(table, (column) => grown(column.subarray(0, table.length), capacity));
}

/** Adds frames and stacks after a profile's own, whose indexes stay valid. Its tables are copied on the first addition. */
export class StackEditor {
  stacks: StackTable;
  frames: FrameTable;
  labels: FrameLabel[];
  /** The added frames whose place in their stack is in doubt. */
  readonly doubts = new Map<number, Doubt>();
  private readonly doubtedFrames = new Map<string, number>();
  private readonly addedStacks = new TripleInterner();
  private readonly exactFrames = new Map<number, number>();
  private readonly missingFrames = new Map<number, number>();

  constructor(private readonly original: Profile) {
    this.stacks = original.stacks;
    this.frames = original.frames;
    this.labels = original.labels;
  }

  /** It may repeat one of the profile's own stacks: looking through millions of those would cost more than it saves. */
  stack(parent: number, frame: number): number {
    const stack = this.original.stacks.length + this.addedStacks.intern(parent, frame, 0);
    if (stack < this.stacks.length) return stack;
    if (this.stacks === this.original.stacks || stack === this.stacks.frame.length) this.stacks = withRoom(this.stacks);
    this.stacks.parent[stack] = parent;
    this.stacks.frame[stack] = frame;
    return this.stacks.length++;
  }

  copyFrame(from: number): number {
    const frame = this.addFrame();
    for (const column of FRAME_COLUMNS) this.frames[column][frame] = this.frames[column][from];
    return frame;
  }

  /** The same stack, with its leaf taken as the very instruction that ran, and not as a return address. */
  withExactLeaf(stack: number): number {
    const frame = stack === NONE ? NONE : this.stacks.frame[stack];
    if (frame === NONE || !(this.frames.flags[frame] & FrameFlag.RETURN_ADDRESS)) return stack;
    // Another tool's name stands, whichever way it looked the address up.
    if (this.labels[this.frames.label[frame]]?.name) return stack;
    let exact = this.exactFrames.get(frame);
    if (exact === undefined) {
      this.exactFrames.set(frame, (exact = this.copyFrame(frame)));
      this.frames.flags[exact] &= ~FrameFlag.RETURN_ADDRESS;
    }
    return this.stack(this.stacks.parent[stack], exact);
  }

  /** A frame like this one, taken as a return address, whose name is to be marked. */
  doubted(frame: number, doubt: Doubt): number {
    const key = `${frame} ${doubt}`;
    let copy = this.doubtedFrames.get(key);
    if (copy === undefined) {
      this.doubtedFrames.set(key, (copy = this.copyFrame(frame)));
      if (!(this.frames.flags[copy] & FrameFlag.NO_ADDRESS)) this.frames.flags[copy] |= FrameFlag.RETURN_ADDRESS;
      this.doubts.set(copy, doubt);
    }
    return copy;
  }

  /** The stack with its leaf, and the callers after that, each under one of the doubts. */
  withDoubts(stack: number, [doubt, ...ofCallers]: Doubt[]): number {
    if (stack === NONE || !doubt) return stack;
    const callers = this.withDoubts(this.stacks.parent[stack], ofCallers);
    return this.stack(callers, this.doubted(this.stacks.frame[stack], doubt));
  }

  /** The stack with a leaf that stands for the frames that were not recorded. */
  withMissingLeaf(stack: number, space: number): number {
    let frame = this.missingFrames.get(space);
    if (frame === undefined) {
      this.labels = [...this.labels, { name: null, object: null, reason: 'no-stack' }];
      frame = this.addFrame();
      this.frames.space[frame] = space;
      this.frames.flags[frame] = FrameFlag.NO_ADDRESS;
      this.frames.addressSpace[frame] = NONE;
      this.frames.label[frame] = this.labels.length - 1;
      this.missingFrames.set(space, frame);
    }
    return this.stack(stack, frame);
  }

  finish(): Pick<Profile, 'stacks' | 'frames' | 'labels'> {
    const trimmed = <Table extends StackTable | FrameTable>(table: Table, original: Table): Table => {
      return table === original ? table : mapColumns(table, (column) => column.subarray(0, table.length));
    };
    const { stacks, frames } = this.original;
    return { stacks: trimmed(this.stacks, stacks), frames: trimmed(this.frames, frames), labels: this.labels };
  }

  /** All zeros. */
  private addFrame(): number {
    const { frames } = this;
    if (frames === this.original.frames || frames.length === frames.space.length) this.frames = withRoom(frames);
    return this.frames.length++;
  }
}
