import { grown, TripleInterner, type Column } from '@/lib/base/columns';
import {
  FrameFlag,
  NONE,
  type FrameLabel,
  type FrameTable,
  type Profile,
  type StackTable,
} from '@/lib/profile/profile';

/** A table's columns with room for more rows. The table itself is left as it is. */
function withRoom<Table extends StackTable | FrameTable>(table: Table): Table {
  const capacity = table.length + 1024 + (table.length >>> 3);
  return mapColumns(table, (column) => grown(column.subarray(0, table.length), capacity));
}

function mapColumns<Table extends StackTable | FrameTable>(table: Table, change: (column: Column) => Column): Table {
  const entries = Object.entries(table).map(([key, value]) => [
    key,
    key === 'length' ? value : change(value as Column),
  ]);
  return Object.fromEntries(entries) as Table;
}

/** Adds frames and stacks after a profile's own, whose indexes stay valid. Its tables are copied on the first addition. */
export class StackEditor {
  stacks: StackTable;
  frames: FrameTable;
  labels: FrameLabel[];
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
    const { addressLow, addressHigh, space, flags, addressSpace, label } = this.frames;
    return this.addFrame(
      addressLow[from],
      addressHigh[from],
      space[from],
      flags[from],
      addressSpace[from],
      label[from],
    );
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

  /** The stack with a leaf that stands for the frames that were not recorded. */
  withMissingLeaf(stack: number, space: number): number {
    let frame = this.missingFrames.get(space);
    if (frame === undefined) {
      this.labels = [...this.labels, { name: null, object: null, reason: 'no-stack' }];
      frame = this.addFrame(0, 0, space, FrameFlag.NO_ADDRESS, NONE, this.labels.length - 1);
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

  private addFrame(
    low: number,
    high: number,
    space: number,
    flags: number,
    addressSpace: number,
    label: number,
  ): number {
    const frame = this.frames.length;
    if (this.frames === this.original.frames || frame === this.frames.space.length) this.frames = withRoom(this.frames);
    const { frames } = this;
    frames.addressLow[frame] = low;
    frames.addressHigh[frame] = high;
    frames.space[frame] = space;
    frames.flags[frame] = flags;
    frames.addressSpace[frame] = addressSpace;
    frames.label[frame] = label;
    return frames.length++;
  }
}
