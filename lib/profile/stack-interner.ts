import { grown } from '@/lib/base/columns';
import { PairMap } from '@/lib/base/pair-map';
import type { StackTable } from './profile';

/**
 * Numbers distinct stacks 0, 1, 2… A new path adds several in a row, each the parent of the next. Those are found
 * beside their parents, so only the first of a path needs a hash table, and the wait for memory that comes with one.
 */
export class StackInterner {
  count = 0;
  private parents = new Int32Array(1024);
  private frames = new Int32Array(1024);
  /** The stacks that do not follow their parents, by parent and frame. */
  private readonly branches = new PairMap();

  intern(parent: number, frame: number): number {
    if (parent + 1 === this.count) return this.add(parent, frame);
    if (this.parents[parent + 1] === parent && this.frames[parent + 1] === frame) return parent + 1;
    return this.branches.get(parent, frame) ?? this.branches.add(parent, frame, this.add(parent, frame));
  }

  table(): StackTable {
    const { count, parents, frames } = this;
    return { length: count, parent: parents.slice(0, count), frame: frames.slice(0, count) };
  }

  private add(parent: number, frame: number): number {
    if (this.count === this.parents.length) {
      this.parents = grown(this.parents, this.count * 2);
      this.frames = grown(this.frames, this.count * 2);
    }
    this.parents[this.count] = parent;
    this.frames[this.count] = frame;
    return this.count++;
  }
}
