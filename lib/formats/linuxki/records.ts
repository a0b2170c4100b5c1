import { NONE, SchedulerKind, Space, State } from '@/lib/profile/profile';
import { SampleBuilder } from '@/lib/profile/sample-builder';
import { FIXED_STACK_DEPTH, MOST_CPUS, RecordField, RecordKind, SwitchField, type Layout } from './layout';
import { SchedulerLog } from './scheduler-log';
import { Sequences } from './sequences';
import { StackReader } from './stack-reader';
import { INTERRUPT_TID, Tasks, UNKNOWN_PID } from './tasks';

const WORD = 2 ** 32;
/** In units of 2³² ns, about a week. A record further than this from the first is damage, and not a long trace. */
const FARTHEST_TIME = 2 ** 17;
const HIGHEST_KIND = 255;

const TaskState = { RUNNING: 0, UNINTERRUPTIBLE: 2, DEAD_OR_PARKED: 64, DEAD: 128, NO_LOAD: 1024 } as const;
/** State 64 is an exit before Linux 4.14, and a parked thread since. It waits under this kind for `uname`. */
export const EXIT_ON_OLD_KERNELS = 5;

function sampleState(preemptCount: number, tid: number): number {
  if (preemptCount === -1) return State.USER;
  if ((preemptCount & 0x03ff0000) >> 16 > 1 || (preemptCount & 0xff00) !== 0) return State.INTR;
  return tid === 0 ? State.IDLE : State.SYS;
}

function switchKind(state: number): number {
  if (state === TaskState.RUNNING) return SchedulerKind.PREEMPTED;
  if (state === TaskState.DEAD) return SchedulerKind.EXIT;
  if (state === TaskState.DEAD_OR_PARKED) return EXIT_ON_OLD_KERNELS;
  // Idle kernel workers set the uninterruptible bit too, but wait for nothing.
  const isBlocked = (state & (TaskState.UNINTERRUPTIBLE | TaskState.NO_LOAD)) === TaskState.UNINTERRUPTIBLE;
  return isBlocked ? SchedulerKind.UNINTERRUPTIBLE : SchedulerKind.SLEEP;
}

/** Everything that the records of one capture add up to. Times count from a base near the first record's. */
export class Records {
  readonly samples = new SampleBuilder({ time: true, cpu: true });
  readonly scheduler = new SchedulerLog();
  readonly stacks = new StackReader();
  readonly tasks = new Tasks();
  readonly sequences = new Sequences();
  count = 0;
  firstNs = Infinity;
  lastNs = -Infinity;
  /** The wall clock, in milliseconds, at time 0. */
  wallClockMs: number | undefined;
  /** Taken off every time, so that doubles keep nanoseconds on a host that has been up for years. */
  private baseTimeHigh: number | undefined;

  /** Reads the records from word `start` to `end`. Returns false if it had to stop at one that is damaged or cut. */
  read(words: Int32Array, start: number, end: number, layout: Layout): boolean {
    const { sequences } = this;
    const { commonWords } = layout;
    let { count, firstNs, lastNs } = this;
    const baseTimeHigh = this.baseTimeHigh ?? words[start + RecordField.TIME + 1];
    let at = start;
    while (at + commonWords <= end) {
      const bytes = words[at + RecordField.SIZE];
      const next = at + (bytes >>> 2);
      const kind = words[at + RecordField.KIND];
      const cpu = words[at + RecordField.CPU];
      const timeHigh = words[at + RecordField.TIME + 1] - baseTimeHigh;
      const fits = (bytes & 3) === 0 && next >= at + commonWords && next <= end;
      if (!fits || kind >>> 0 > HIGHEST_KIND || cpu >>> 0 >= MOST_CPUS || Math.abs(timeHigh) > FARTHEST_TIME) break;

      const sequence = (words[at + RecordField.SEQUENCE + 1] >>> 0) * WORD + (words[at + RecordField.SEQUENCE] >>> 0);
      if (!sequences.isRepeat(cpu, sequence)) {
        const timeNs = timeHigh * WORD + (words[at + RecordField.TIME] >>> 0);
        if (timeNs < firstNs) firstNs = timeNs;
        if (timeNs > lastNs) lastNs = timeNs;
        count++;
        if (kind === RecordKind.SWITCH) {
          if (!this.readSwitch(words, at, next, timeNs, layout)) break;
        } else if (kind === RecordKind.WAKEUP) {
          if (!this.readWakeup(words, at, next, timeNs, layout)) break;
        } else if (kind === RecordKind.HARDCLOCK) {
          if (!this.readHardclock(words, at, next, timeNs, layout)) break;
        } else if (kind === RecordKind.START_UP && at + commonWords + 4 <= next) {
          const wall = at + commonWords;
          this.wallClockMs ??= (words[wall] >>> 0) * 1e3 + ((words[wall + 2] >>> 0) - timeNs) / 1e6;
        }
      }
      at = next;
    }
    if (count > 0) this.baseTimeHigh = baseTimeHigh;
    this.count = count;
    this.firstNs = firstNs;
    this.lastNs = lastNs;
    // A size of 0 also ends a chunk.
    return at === end || (at + RecordField.SIZE < end && words[at + RecordField.SIZE] === 0);
  }

  private threadOf(words: Int32Array, at: number, layout: Layout): number {
    return this.tasks.thread(words[at + RecordField.TID], layout.isLegacy ? UNKNOWN_PID : words[at + RecordField.PID]);
  }

  /** The stack whose depth, or in old versions whose first address, is at word `at`. Null if the record is too short. */
  private stackAt(
    words: Int32Array,
    at: number,
    end: number,
    thread: number,
    space: number,
    layout: Layout,
  ): number | null {
    const addressSpace = this.tasks.addressSpaceOf(thread);
    if (layout.isLegacy) {
      if (at + FIXED_STACK_DEPTH * 2 > end) return null;
      let depth = 0;
      while (depth < FIXED_STACK_DEPTH && (words[at + depth * 2] | words[at + depth * 2 + 1]) !== 0) depth++;
      return this.stacks.read(words, at, depth, addressSpace, space);
    }
    if (at + 2 > end) return null;
    // The size is what counts: a depth that overstates it must not reach into the next record.
    const depth = Math.min(words[at] >>> 0, (end - at - 2) >> 1);
    return this.stacks.read(words, at + 2, depth, addressSpace, space);
  }

  private readHardclock(words: Int32Array, at: number, end: number, timeNs: number, layout: Layout): boolean {
    const body = at + layout.commonWords;
    if (body + 2 > end) return false;
    const state = sampleState(words[body], words[at + RecordField.TID]);
    const thread = this.threadOf(words, at, layout);
    const stack = this.stackAt(words, body + 2, end, thread, state === State.USER ? Space.USER : Space.KERNEL, layout);
    if (stack !== null) this.samples.add(state, stack, thread, timeNs, words[at + RecordField.CPU]);
    return stack !== null;
  }

  private readSwitch(words: Int32Array, at: number, end: number, timeNs: number, layout: Layout): boolean {
    const body = at + layout.commonWords;
    if (body + layout.switchStack > end) return false;
    const thread = this.threadOf(words, at, layout);
    const stack = this.stackAt(words, body + layout.switchStack, end, thread, Space.KERNEL, layout);
    if (stack === null) return false;
    const nextAt = body + layout.switchNext;
    const next = this.tasks.thread(words[nextAt], layout.isLegacy ? UNKNOWN_PID : words[nextAt + 1]);
    const kind = switchKind(words[body + SwitchField.STATE]);
    this.tasks.noteName(thread, timeNs, words, body + SwitchField.NAME);
    this.scheduler.add(
      timeNs,
      kind,
      words[at + RecordField.CPU],
      thread,
      next,
      stack,
      words[body + SwitchField.SYSCALL],
    );
    return true;
  }

  private readWakeup(words: Int32Array, at: number, end: number, timeNs: number, layout: Layout): boolean {
    const body = at + layout.commonWords;
    if (body >= end) return false;
    const waker = words[at + RecordField.TID] === INTERRUPT_TID ? NONE : this.threadOf(words, at, layout);
    const woken = this.tasks.wokenThread(words[body]);
    this.scheduler.add(timeNs, SchedulerKind.WAKEUP, words[at + RecordField.CPU], waker, woken, NONE, NONE);
    return true;
  }
}
