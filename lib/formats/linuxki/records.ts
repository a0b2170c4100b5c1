import { InterruptKind, SchedulerKind } from '@/lib/profile/event-kinds';
import { NONE, Space, type Loss } from '@/lib/profile/profile';
import { TraceEvents } from '../trace/trace-events';
import { DeviceReader } from './device-reader';
import {
  MOST_CPUS,
  RecordField,
  RecordKind,
  signed64,
  StartUpField,
  SwitchField,
  WakeupField,
  SyscallField,
  syscallOrNone,
  type Layout,
} from './layout';
import { Sequences } from './sequences';
import { depthOfStack, firstAddress, StackReader } from './stack-reader';
import { StealTimes } from './steal-times';
import { SyscallReader } from './syscall-reader';
import { TickReader } from './tick-reader';
import { TicksInCalls } from './ticks-in-calls';
import { INTERRUPT_TID, pidOf, TracedThreads, UNKNOWN_PID } from './traced-threads';

const WORD = 2 ** 32;
/** In units of 2³² ns, about a week. A record further than this from the first is damage, and not a long trace. */
const FARTHEST_TIME = 2 ** 17;
const HIGHEST_KIND = 255;

const TaskState = { RUNNING: 0, UNINTERRUPTIBLE: 2, DEAD_OR_PARKED: 64, DEAD: 128, NO_LOAD: 1024 } as const;
/** State 64 is an exit before Linux 4.14, and a parked thread since. It waits under this kind for `uname`. */
export const EXIT_ON_OLD_KERNELS = 5;

/** NONE where the record's size cannot be right. */
function endOfRecord(words: Int32Array, at: number, end: number, commonWords: number): number {
  const bytes = words[at + RecordField.SIZE];
  const next = at + (bytes >> 2);
  return (bytes & 3) === 0 && next >= at + commonWords && next <= end ? next : NONE;
}

function switchKind(state: number): number {
  if (state === TaskState.RUNNING) return SchedulerKind.PREEMPTED;
  if (state === TaskState.DEAD) return SchedulerKind.EXIT;
  if (state === TaskState.DEAD_OR_PARKED) return EXIT_ON_OLD_KERNELS;
  // Idle kernel workers set the uninterruptible bit too, but wait for nothing.
  const isBlocked = (state & (TaskState.UNINTERRUPTIBLE | TaskState.NO_LOAD)) === TaskState.UNINTERRUPTIBLE;
  return isBlocked ? SchedulerKind.UNINTERRUPTIBLE : SchedulerKind.SLEEP;
}

function interruptKind(recordKind: number): number {
  if (recordKind <= RecordKind.HARD_EXIT) return InterruptKind.HARD;
  return recordKind <= RecordKind.SOFT_EXIT ? InterruptKind.SOFT : InterruptKind.CROSS_CPU;
}

/** Everything that the records of one capture add up to. Times count from a base near the first record's. */
export class Records {
  readonly events = new TraceEvents();
  readonly stacks = new StackReader();
  readonly tasks = new TracedThreads();
  readonly ticks = new TickReader(this.tasks, this.stacks);
  readonly sequences = new Sequences();
  readonly syscalls = new SyscallReader(this.events.calls);
  readonly devices = new DeviceReader(this.events);
  readonly ticksInCalls = new TicksInCalls();
  readonly steal = new StealTimes();
  /** The processes that made 32-bit calls, whose numbers are others and whose paths are not logged. */
  readonly narrowPids = new Set<number>();
  /** A flag for each CPU that a thread was woken onto. The host has it, whether or not its records came. */
  readonly wokenOnto = new Uint8Array(MOST_CPUS);
  hasCalls = false;
  /** The start-up record's. */
  features = 0;
  /** Where files break off. */
  readonly breaks: Omit<Loss, 'toNs'>[] = [];
  count = 0;
  firstNs = Infinity;
  lastNs = -Infinity;
  /** The wall clock, in milliseconds, at time 0. */
  wallClockMs: number | undefined;
  /** Taken off every time, so that doubles keep nanoseconds on a host that has been up for years. */
  private baseTimeHigh = 0;
  private lastReadNs = -Infinity;
  private lastReadCpu = 0;

  /** Reads the records from word `start` to `end`. Returns false if it had to stop at one that is damaged or cut. */
  read(words: Int32Array, start: number, end: number, layout: Layout): boolean {
    const { commonWords } = layout;
    if (this.count === 0) this.baseTimeHigh = words[start + RecordField.TIME + 1] | 0;
    this.events.calls.noteBreak();
    let at = start;
    while (at + commonWords <= end) {
      const next = endOfRecord(words, at, end, commonWords);
      const kind = words[at + RecordField.KIND];
      const cpu = words[at + RecordField.CPU];
      const timeHigh = words[at + RecordField.TIME + 1] - this.baseTimeHigh;
      if (next === NONE || kind >>> 0 > HIGHEST_KIND || cpu >>> 0 >= MOST_CPUS || Math.abs(timeHigh) > FARTHEST_TIME)
        break;

      const timeNs = timeHigh * WORD + (words[at + RecordField.TIME] >>> 0);
      const sequence = (words[at + RecordField.SEQUENCE + 1] >>> 0) * WORD + (words[at + RecordField.SEQUENCE] >>> 0);
      if (!this.sequences.isRepeat(cpu, sequence, timeNs)) {
        this.noteRecord(cpu, timeNs);
        // Most records are of system calls, and V8 inlines their way only if it is short.
        if (kind === RecordKind.CALL_ENTRY || kind === RecordKind.CALL_EXIT) {
          this.readCall(kind === RecordKind.CALL_ENTRY, words, at, next, timeNs, cpu, layout);
        } else if (!this.readOther(kind, words, at, next, timeNs, cpu, layout)) break;
      }
      at = next;
    }
    this.ticks.flush(words);
    // A size of 0 also ends a chunk.
    return at === end || (at + RecordField.SIZE < end && words[at + RecordField.SIZE] === 0);
  }

  /** Call after a file whose end is cut off or damaged. */
  noteBreak(): void {
    this.breaks.push({ cpu: this.lastReadCpu, fromNs: this.lastReadNs });
  }

  private noteRecord(cpu: number, timeNs: number): void {
    if (timeNs < this.firstNs) this.firstNs = timeNs;
    if (timeNs > this.lastNs) this.lastNs = timeNs;
    this.lastReadNs = timeNs;
    this.lastReadCpu = cpu;
    this.count++;
  }

  private readOther(
    kind: number,
    words: Int32Array,
    at: number,
    end: number,
    timeNs: number,
    cpu: number,
    layout: Layout,
  ): boolean {
    const body = at + layout.commonWords;
    switch (kind) {
      case RecordKind.SWITCH:
        return this.readSwitch(words, at, end, timeNs, layout);
      case RecordKind.WAKEUP:
        return this.readWakeup(words, at, end, timeNs, layout);
      case RecordKind.HARDCLOCK:
        this.ticksInCalls.noteTickOrSwitch();
        return this.ticks.read(words, at, end, timeNs, layout);
      case RecordKind.BLOCK_INSERT:
      case RecordKind.BLOCK_ISSUE:
      case RecordKind.BLOCK_COMPLETE:
      case RecordKind.BLOCK_REQUEUE:
        this.devices.readRequest(kind, words, body, end, timeNs, cpu, this.taskOf(words, at, layout));
        break;
      case RecordKind.HARD_ENTRY:
      case RecordKind.SOFT_ENTRY:
      case RecordKind.SINGLE_CALL_ENTRY:
      case RecordKind.CROSS_CALL_ENTRY:
        this.devices.readInterruptEntry(
          interruptKind(kind),
          words,
          body,
          end,
          timeNs,
          cpu,
          this.taskOf(words, at, layout),
        );
        break;
      case RecordKind.HARD_EXIT:
      case RecordKind.SOFT_EXIT:
      case RecordKind.SINGLE_CALL_EXIT:
      case RecordKind.CROSS_CALL_EXIT:
        if (body < end) this.events.interrupts.exit(timeNs, cpu, interruptKind(kind), words[body]);
        break;
      case RecordKind.START_UP:
        this.readStartUp(words, body, end, timeNs);
    }
    return true;
  }

  private readStartUp(words: Int32Array, body: number, end: number, timeNs: number): void {
    if (body + 4 > end) return;
    const [seconds, nanoseconds] = [words[body + StartUpField.SECONDS], words[body + StartUpField.NANOSECONDS]];
    this.wallClockMs ??= (seconds >>> 0) * 1e3 + ((nanoseconds >>> 0) - timeNs) / 1e6;
    if (body + StartUpField.FEATURES < end) this.features |= words[body + StartUpField.FEATURES];
  }

  private readCall(
    isEntry: boolean,
    words: Int32Array,
    at: number,
    end: number,
    timeNs: number,
    cpu: number,
    layout: Layout,
  ): void {
    const body = at + layout.commonWords;
    // Without process ids, nothing says whose memory a call changes.
    if (layout.isLegacy || body + (isEntry ? SyscallField.TAIL : SyscallField.EXIT_END) > end) return;
    this.hasCalls = true;
    const thread = this.threadOf(words, at, layout);
    if (!this.stacks.hasKernelFrames) this.ticksInCalls.noteCall(timeNs, thread, isEntry);
    if (words[body + SyscallField.IS_32_BIT] !== 0) this.narrowPids.add(words[at + RecordField.PID]);
    if (isEntry) this.syscalls.readEntry(words, body, end, timeNs, cpu, thread);
    else this.syscalls.readExit(words, body, end, timeNs, cpu, thread);
  }

  /** NONE in interrupt context. */
  private taskOf(words: Int32Array, at: number, layout: Layout): number {
    return words[at + RecordField.TID] === INTERRUPT_TID ? NONE : this.threadOf(words, at, layout);
  }

  private threadOf(words: Int32Array, at: number, layout: Layout): number {
    return this.tasks.runningThread(words[at + RecordField.TID], pidOf(words, at, layout));
  }

  private readSwitch(words: Int32Array, at: number, end: number, timeNs: number, layout: Layout): boolean {
    const body = at + layout.commonWords;
    const depth = depthOfStack(words, body + layout.switchStack, end, layout);
    if (depth === NONE) return false;
    this.ticksInCalls.noteTickOrSwitch();
    const thread = this.threadOf(words, at, layout);
    const addresses = firstAddress(body + layout.switchStack, layout);
    const stack = this.stacks.read(words, addresses, depth, this.tasks.addressSpaceOf(thread), Space.KERNEL);
    if (layout.switchSteal) this.steal.add(words[at + RecordField.CPU], signed64(words, body + layout.switchSteal));
    const nextAt = body + layout.switchNext;
    const next = this.tasks.thread(words[nextAt], layout.isLegacy ? UNKNOWN_PID : words[nextAt + 1]);
    this.tasks.noteName(thread, timeNs, words, body + SwitchField.NAME);
    const kind = switchKind(words[body + SwitchField.STATE]);
    const syscall = syscallOrNone(words[body + SwitchField.SYSCALL]);
    this.events.addSwitch(timeNs, words[at + RecordField.CPU], thread, stack, kind, next, syscall);
    return true;
  }

  private readWakeup(words: Int32Array, at: number, end: number, timeNs: number, layout: Layout): boolean {
    const body = at + layout.commonWords;
    if (body >= end) return false;
    const waker = this.taskOf(words, at, layout);
    const woken = this.tasks.wokenThread(words[body]);
    if (body + WakeupField.CPU < end) this.wokenOnto[words[body + WakeupField.CPU]] = 1;
    this.events.addWakeup(timeNs, words[at + RecordField.CPU], waker, woken);
    return true;
  }
}
