import { TripleInterner } from '@/lib/base/triple-interner';
import { FrameFlag, NONE, type FrameLabel, type FrameTable, type Profile } from './profile';
import { StackInterner } from './stack-interner';

type StackTables = Pick<Profile, 'stacks' | 'frames' | 'labels'>;

/** Interns frames and stacks. Nothing is allocated for one that was seen before. */
export class StackBuilder {
  private readonly labels: FrameLabel[] = [];
  private readonly labelIndexes = new Map<string, number>();
  /** (space and flags, address space, label): all that a frame has besides its address. */
  private readonly contexts = new TripleInterner();
  private readonly frames = new TripleInterner();
  private readonly stacks = new StackInterner();

  /** Starts from a profile's tables, whose indexes stay valid. */
  static extending({ stacks, frames, labels }: StackTables): StackBuilder {
    const builder = new StackBuilder();
    for (const label of labels) builder.label(label);
    for (let at = 0; at < frames.length; at++) {
      const context = builder.context(frames.space[at], frames.flags[at], frames.addressSpace[at], frames.label[at]);
      builder.frame(frames.addressLow[at], frames.addressHigh[at], context);
    }
    for (let at = 0; at < stacks.length; at++) builder.stack(stacks.parent[at], stacks.frame[at]);
    if (builder.frames.count !== frames.length || builder.stacks.count !== stacks.length) {
      throw new Error('A profile with repeated frames or stacks cannot be extended.');
    }
    return builder;
  }

  /** Builds a key each time: readers of large inputs remember the result. */
  label(label: FrameLabel): number {
    const key = JSON.stringify(label);
    let index = this.labelIndexes.get(key);
    if (index === undefined) this.labelIndexes.set(key, (index = this.labels.push(label) - 1));
    return index;
  }

  /** The part that many frames share, to pass to `frame`. */
  context(space: number, flags: number, addressSpace: number, label: number = NONE): number {
    return this.contexts.intern((space << 8) | flags, addressSpace, label);
  }

  frame(addressLow: number, addressHigh: number, context: number): number {
    return this.frames.intern(addressLow, addressHigh, context);
  }

  frameAt(address: bigint, context: number): number {
    return this.frame(Number(address & 0xffffffffn), Number((address >> 32n) & 0xffffffffn), context);
  }

  /** A frame that has a label and no address. */
  labelledFrame(space: number, label: FrameLabel): number {
    return this.frame(0, 0, this.context(space, FrameFlag.NO_ADDRESS, NONE, this.label(label)));
  }

  /** The stack in which `parent` (NONE for the root) calls `frame`. */
  stack(parent: number, frame: number): number {
    return this.stacks.intern(parent, frame);
  }

  finish(): StackTables {
    return { stacks: this.stacks.table(), frames: this.frameTable(), labels: this.labels };
  }

  private frameTable(): FrameTable {
    const { count, first, second, third } = this.frames;
    const table: FrameTable = {
      length: count,
      addressLow: new Uint32Array(first.buffer.slice(0, count * 4)),
      addressHigh: new Uint32Array(second.buffer.slice(0, count * 4)),
      space: new Uint8Array(count),
      flags: new Uint8Array(count),
      addressSpace: new Int32Array(count),
      label: new Int32Array(count),
    };
    for (let frame = 0; frame < count; frame++) {
      const context = third[frame];
      table.space[frame] = this.contexts.first[context] >> 8;
      table.flags[frame] = this.contexts.first[context] & 0xff;
      table.addressSpace[frame] = this.contexts.second[context];
      table.label[frame] = this.contexts.third[context];
    }
    return table;
  }
}
