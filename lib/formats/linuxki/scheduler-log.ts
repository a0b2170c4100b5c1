import { NONE, type SchedulerEvents } from '@/lib/profile/profile';
import { RadixSorter } from './radix-sorter';

const BLOCK_SHIFT = 16;
const BLOCK_EVENTS = 1 << BLOCK_SHIFT;
const EVENT_WORDS = 6;
const WINDOW_EVENTS = 8192;
const HIGHEST_SYSCALL = 2 ** 14 - 2;

/**
 * Collects switches and wakeups CPU by CPU, and merges them by time at the end. Events wait as 24-byte rows in blocks,
 * so that nothing is copied as the log grows and the merge touches one cache line for each.
 */
export class SchedulerLog {
  private length = 0;
  private readonly wordBlocks: Int32Array[] = [];
  private readonly timeBlocks: Float64Array[] = [];
  private words = new Int32Array(0);
  private times = new Float64Array(0);
  /** Where each run of events in time order starts. */
  private readonly runStarts: number[] = [];
  private lastTime = Infinity;

  add(timeNs: number, kind: number, cpu: number, thread: number, target: number, stack: number, syscall: number): void {
    const row = this.length % BLOCK_EVENTS;
    if (row === 0) {
      this.wordBlocks.push((this.words = new Int32Array(BLOCK_EVENTS * EVENT_WORDS)));
      this.timeBlocks.push((this.times = new Float64Array(this.words.buffer)));
    }
    if (timeNs < this.lastTime) this.runStarts.push(this.length);
    this.lastTime = timeNs;
    this.length++;
    const { words } = this;
    const at = row * EVENT_WORDS;
    this.times[at >> 1] = timeNs;
    words[at + 2] = thread;
    words[at + 3] = target;
    words[at + 4] = stack;
    words[at + 5] = kind | (cpu << 3) | ((syscall >= 0 && syscall <= HIGHEST_SYSCALL ? syscall + 1 : 0) << 18);
  }

  /** No event may be earlier than `startNs`. Null if there were no events. The log is empty afterwards. */
  merge(startNs: number): SchedulerEvents | null {
    const { length } = this;
    if (length === 0) return null;
    const events: SchedulerEvents = {
      length,
      timeNs: new Float64Array(length),
      kind: new Uint8Array(length),
      cpu: new Uint16Array(length),
      thread: new Int32Array(length),
      target: new Int32Array(length),
      stack: new Int32Array(length),
      syscall: new Int16Array(length),
    };
    this.mergeInto(events, startNs);
    this.wordBlocks.length = this.timeBlocks.length = this.length = 0;
    return events;
  }

  private timeAt(event: number): number {
    return this.timeBlocks[event >>> BLOCK_SHIFT][(event & (BLOCK_EVENTS - 1)) * (EVENT_WORDS / 2)];
  }

  /** One window of time after another, each small enough to be sorted within the processor's cache. */
  private mergeInto(events: SchedulerEvents, startNs: number): void {
    const next = Int32Array.from(this.runStarts);
    const ends = Int32Array.from([...this.runStarts.slice(1), events.length]);
    const idealSize = Math.max(WINDOW_EVENTS, 4 * next.length);
    const window = new RadixSorter();
    let fromNs = startNs;
    let widthNs = 2 ** 20;
    for (let merged = 0; merged < events.length; merged += window.length) {
      const toNs = fromNs + widthNs;
      let earliestLeft = Infinity;
      window.length = 0;
      for (let run = 0; run < next.length; run++) {
        next[run] = this.gather(window, next[run], ends[run], fromNs, toNs);
        if (next[run] < ends[run]) earliestLeft = Math.min(earliestLeft, this.timeAt(next[run]));
      }
      this.copyOut(window.sortedValues(), events, merged, startNs);
      fromNs = earliestLeft;
      widthNs = Math.ceil(Math.min(2 ** 31, widthNs * Math.min(4, idealSize / (window.length + 1))));
    }
  }

  /** Returns the first of a run's events that lies past the window. */
  private gather(window: RadixSorter, first: number, end: number, fromNs: number, toNs: number): number {
    for (let event = first; event < end; event++) {
      const timeNs = this.timeAt(event);
      if (timeNs >= toNs) return event;
      window.add((timeNs - fromNs) | 0, event);
    }
    return end;
  }

  private copyOut(order: Int32Array, events: SchedulerEvents, first: number, startNs: number): void {
    const { timeNs, kind, cpu, thread, target, stack, syscall } = events;
    for (let index = 0; index < order.length; index++) {
      const event = order[index];
      const words = this.wordBlocks[event >>> BLOCK_SHIFT];
      const at = (event & (BLOCK_EVENTS - 1)) * EVENT_WORDS;
      const packed = words[at + 5];
      const out = first + index;
      timeNs[out] = this.timeAt(event) - startNs;
      thread[out] = words[at + 2];
      target[out] = words[at + 3];
      stack[out] = words[at + 4];
      kind[out] = packed & 7;
      cpu[out] = (packed >>> 3) & 0x7fff;
      syscall[out] = (packed >>> 18) + NONE;
    }
  }
}
