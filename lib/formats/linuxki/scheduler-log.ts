import { NONE, type SchedulerEvents } from '@/lib/profile/profile';

const BLOCK_SHIFT = 16;
const BLOCK_EVENTS = 1 << BLOCK_SHIFT;
const EVENT_WORDS = 6;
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

  /** Null if there were no events. The log is empty afterwards. */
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

  /** A heap of runs, keyed by the time of each one's next event. */
  private mergeInto(
    { length, timeNs, kind, cpu, thread, target, stack, syscall }: SchedulerEvents,
    startNs: number,
  ): void {
    const next = Int32Array.from(this.runStarts);
    const ends = Int32Array.from([...this.runStarts.slice(1), length]);
    const heapRuns = Int32Array.from(next.keys()).sort((a, b) => this.timeAt(next[a]) - this.timeAt(next[b]) || a - b);
    // One more key, never the smallest, so that a node with one child needs no test of its own.
    const heapTimes = new Float64Array(heapRuns.length + 1).fill(Infinity);
    heapRuns.forEach((run, at) => (heapTimes[at] = this.timeAt(next[run])));

    for (let out = 0; out < length; out++) {
      const run = heapRuns[0];
      const event = next[run]++;
      const words = this.wordBlocks[event >>> BLOCK_SHIFT];
      const at = (event & (BLOCK_EVENTS - 1)) * EVENT_WORDS;
      const packed = words[at + 5];
      timeNs[out] = heapTimes[0] - startNs;
      thread[out] = words[at + 2];
      target[out] = words[at + 3];
      stack[out] = words[at + 4];
      kind[out] = packed & 7;
      cpu[out] = (packed >>> 3) & 0x7fff;
      syscall[out] = (packed >>> 18) + NONE;

      const time = event + 1 < ends[run] ? this.timeAt(event + 1) : Infinity;
      let hole = 0;
      for (let child = 1; child < heapRuns.length; child = hole * 2 + 1) {
        child += +(heapTimes[child + 1] < heapTimes[child]);
        if (heapTimes[child] >= time) break;
        heapTimes[hole] = heapTimes[child];
        heapRuns[hole] = heapRuns[child];
        hole = child;
      }
      heapTimes[hole] = time;
      heapRuns[hole] = run;
    }
  }
}
