// A stretch is a span of one thread's life in which it did one thing. Every figure about waiting is a sum of stretches.
import { GrowingTable, inSlices } from '@/lib/base/columns';
import { lastAtOrBelow } from '@/lib/base/sorted';
import { SchedulerKind, type SchedulerEvents } from '@/lib/profile/event-kinds';
import { Losses } from '@/lib/profile/losses';
import { NONE, type Profile } from '@/lib/profile/profile';
import { CPU_NUMBERS } from '@/lib/query/filter-marks';
import type { IndexedReport } from '@/lib/query/indexed-report';

/** Values of `Stretches.status`. After a switch, the outgoing thread's status is the switch's kind. */
export const Status = {
  RUNNING: 0,
  QUEUED: SchedulerKind.PREEMPTED,
  ASLEEP: SchedulerKind.SLEEP,
  UNINTERRUPTIBLE: SchedulerKind.UNINTERRUPTIBLE,
  /** Before its first record, or after its exit. This time is in no figure of its own. */
  ABSENT: SchedulerKind.EXIT,
  /** Records that would tell are missing. */
  UNKNOWN: 5,
} as const;
export const STATUS_COUNT = 6;

/** Columns in which each thread has a range of rows, in order of time. A stretch lasts until the next row starts. */
export interface Stretches {
  /** By thread: its first row, and the row after its last, which only holds the end of the trace. */
  first: Int32Array;
  end: Int32Array;
  startNs: Float64Array;
  status: Uint8Array;
  /** Where it ran, or ran next after the queue, or ran last before the sleep. */
  cpu: Uint16Array;
  /** The row of the scheduler's events at which it took this status, or NONE. */
  event: Int32Array;
  /** 1 where it began as the thread left a CPU. */
  followsSwitch: Uint8Array;
  /** Its number as a wait, or NONE. The waits are all sleeps, and the absences that a wakeup ended. */
  wait: Int32Array;
  /** By wait: the row of the wakeup that ended it, or NONE. */
  wakeupOfWait: Int32Array;
  /** The rows of the waits, in the order in which they ended. */
  waitsByEnd: Int32Array;
}

/** The row of the scheduler's wakeup that ended a stretch, or NONE. */
export function wakeupOf({ wait, wakeupOfWait }: Stretches, row: number): number {
  return wait[row] === NONE ? NONE : wakeupOfWait[wait[row]];
}

export function isAsleep(status: number): boolean {
  return status === Status.ASLEEP || status === Status.UNINTERRUPTIBLE;
}

export function endOfTrace({ recording, tables }: Profile): number {
  return Math.max(recording.durationNs ?? 0, tables.scheduler?.columns.timeNs.at(-1) ?? 0);
}

/** The report must have the scheduler's events. */
export function stretchesOf(report: IndexedReport): Stretches {
  return report.remember(replayScheduler);
}

/** The thread's stretch that holds this moment, or its first. */
export function stretchAt({ first, end, startNs }: Stretches, thread: number, timeNs: number): number {
  return lastStartedBy(startNs, first[thread], end[thread], timeNs);
}

/**
 * The last row of a range that starts at or before this time, or else its first.
 * It runs for every step of every chain, where the closure that `firstNotBefore` takes would be the larger cost.
 */
export function lastStartedBy(startNs: Float64Array, first: number, end: number, timeNs: number): number {
  while (end - first > 1) {
    const middle = (first + end) >>> 1;
    if (startNs[middle] <= timeNs) first = middle;
    else end = middle;
  }
  return first;
}

function replayScheduler({ profile }: IndexedReport): Stretches {
  const { length, columns } = profile.tables.scheduler!;
  const replay = new Replay(profile);
  inSlices(length, (firstRow, endRow) => replay.play(columns, firstRow, endRow));
  return replay.finish(endOfTrace(profile));
}

/** What the record that ends a stretch says of the status that the thread was thought to have. */
const Next = { CONFIRMS: 0, SILENT: 1, CONTRADICTS: 2 } as const;
/** Lost records cut a stretch into the parts before, during and after them. */
const PARTS_AROUND_A_LOSS = 3;

class Replay {
  /** The rest is known only at the end. */
  private readonly stretches: Omit<Stretches, 'end' | 'wakeupOfWait' | 'waitsByEnd'>;
  /** By thread: the stretch that has not ended yet. */
  private readonly latest: Int32Array;
  private readonly isFollowed: Uint8Array;
  private readonly losses: Losses;
  private readonly hasLosses: boolean;
  /** By CPU: whether it has switched yet, and until then a thread that was seen on it. */
  private readonly hasSwitched = new Uint8Array(CPU_NUMBERS);
  private readonly earlyWakers = new Map<number, number>();
  /** In the order in which they ended, and numbered so until `finish`. */
  private readonly waits = new GrowingTable({ row: new Int32Array(), wakeup: new Int32Array() });

  constructor(private readonly profile: Profile) {
    const { recording, threads, tables } = profile;
    const untracedCpu = { cpu: NONE, fromNs: 0, toNs: endOfTrace(profile) };
    this.losses = new Losses(recording.losses ?? (recording.limitedTo === 'cpus' ? [untracedCpu] : []));
    this.hasLosses = !this.losses.isEmpty;
    this.isFollowed = markFollowed(profile);

    const mentions = countMentions(tables.scheduler!, threads.length);
    const first = new Int32Array(threads.length);
    let room = 0;
    for (let thread = 0; thread < threads.length; thread++) {
      first[thread] = room;
      const most = threads[thread].tid === 0 ? 1 : mentions[thread] + 1;
      room += most * (this.hasLosses ? PARTS_AROUND_A_LOSS : 1) + 1;
    }
    this.latest = first.slice();
    this.stretches = {
      first,
      startNs: new Float64Array(room),
      status: new Uint8Array(room),
      cpu: new Uint16Array(room),
      event: new Int32Array(room),
      followsSwitch: new Uint8Array(room),
      wait: new Int32Array(room),
    };
    for (let thread = 0; thread < threads.length; thread++) {
      this.latest[thread]--;
      this.begin(thread, 0, Status.ABSENT, 0, NONE);
      // Every CPU's idle task has id 0, so it has no life of its own.
      if (threads[thread].tid === 0) this.latest[thread] = NONE;
    }
  }

  play({ timeNs, kind, cpu, thread, target }: SchedulerEvents['columns'], firstRow: number, endRow: number): void {
    for (let row = firstRow; row < endRow; row++) {
      if (kind[row] === SchedulerKind.WAKEUP) {
        if (!this.hasSwitched[cpu[row]] && this.isTask(thread[row])) this.earlyWakers.set(cpu[row], thread[row]);
        if (this.isTask(target[row])) this.wake(target[row], timeNs[row], cpu[row], row);
      } else {
        if (this.isTask(thread[row])) this.switchOut(thread[row], timeNs[row], cpu[row], kind[row], row);
        if (this.isTask(target[row])) this.switchIn(target[row], timeNs[row], cpu[row], row);
        this.hasSwitched[cpu[row]] = 1;
      }
    }
  }

  finish(endNs: number): Stretches {
    const { stretches, latest } = this;
    for (const [cpu, thread] of this.earlyWakers) this.noteRunningFromStart(thread, cpu);
    for (let thread = 0; thread < latest.length; thread++) {
      if (this.isTask(thread)) this.close(thread, endNs, Next.SILENT, NONE);
      else latest[thread] = stretches.first[thread];
      this.begin(thread, endNs, Status.ABSENT, 0, NONE);
    }
    const { row, wakeup } = this.waits.finish();
    return { ...stretches, end: latest, wakeupOfWait: this.renumberWaits(wakeup), waitsByEnd: row };
  }

  /** In the order of their rows, so that a walk through one thread's time reads neighbours. Returns their wakeups. */
  private renumberWaits(wakeupsByEnd: Int32Array): Int32Array {
    const { first, wait } = this.stretches;
    const wakeups = new Int32Array(wakeupsByEnd.length);
    let count = 0;
    this.latest.forEach((last, thread) => {
      for (let row = first[thread]; row < last; row++) {
        if (wait[row] === NONE) continue;
        wakeups[count] = wakeupsByEnd[wait[row]];
        wait[row] = count++;
      }
    });
    return wakeups;
  }

  private isTask(thread: number): boolean {
    return thread !== NONE && this.latest[thread] !== NONE;
  }

  /** A thread that is seen on a CPU before that CPU's first switch has been there all along. */
  private noteRunningFromStart(thread: number, cpu: number): void {
    const row = this.latest[thread];
    if (this.hasSwitched[cpu] || row !== this.stretches.first[thread]) return;
    this.stretches.status[row] = Status.RUNNING;
    this.stretches.cpu[row] = cpu;
  }

  private switchOut(thread: number, now: number, cpu: number, kind: number, event: number): void {
    this.noteRunningFromStart(thread, cpu);
    const wasRunning = this.stretches.status[this.latest[thread]] === Status.RUNNING;
    this.close(thread, now, wasRunning ? Next.CONFIRMS : Next.CONTRADICTS, NONE);
    this.begin(thread, now, kind, cpu, event);
    this.stretches.followsSwitch[this.latest[thread]] = 1;
  }

  private switchIn(thread: number, now: number, cpu: number, event: number): void {
    const row = this.latest[thread];
    const was = this.stretches.status[row];
    if (was === Status.QUEUED) this.stretches.cpu[row] = cpu;
    const next = was === Status.QUEUED ? Next.CONFIRMS : was === Status.RUNNING ? Next.CONTRADICTS : Next.SILENT;
    this.close(thread, now, next, NONE);
    this.begin(thread, now, Status.RUNNING, cpu, event);
  }

  private wake(thread: number, now: number, wakerCpu: number, event: number): void {
    const row = this.latest[thread];
    const was = this.stretches.status[row];
    const isAwake = was === Status.RUNNING || was === Status.QUEUED;
    // A wakeup can come just before its thread would have slept.
    if (isAwake && !this.spansLoss(row, now)) return;
    this.close(thread, now, isAwake ? Next.CONTRADICTS : Next.CONFIRMS, event);
    this.begin(thread, now, Status.QUEUED, was === Status.ABSENT ? wakerCpu : this.stretches.cpu[row], event);
  }

  private begin(thread: number, now: number, status: number, cpu: number, event: number): void {
    const { stretches } = this;
    const row = ++this.latest[thread];
    stretches.startNs[row] = now;
    stretches.status[row] = status;
    stretches.cpu[row] = cpu;
    stretches.event[row] = event;
    stretches.wait[row] = NONE;
  }

  /** Ends the thread's latest stretch. What the records cannot vouch for becomes UNKNOWN. */
  private close(thread: number, now: number, next: number, wakeup: number): void {
    const { status } = this.stretches;
    const row = this.latest[thread];
    if (status[row] === Status.ABSENT) {
      if (wakeup !== NONE && !this.spansLoss(row, now)) this.noteWait(row, wakeup);
    } else if (!this.isFollowed[thread]) status[row] = Status.UNKNOWN;
    else if (this.spansLoss(row, now)) this.cutAroundLosses(thread, now, next, wakeup);
    else if (next === Next.CONTRADICTS) status[row] = Status.UNKNOWN;
    else if (isAsleep(status[row])) this.noteWait(row, wakeup);
  }

  private noteWait(row: number, wakeup: number): void {
    const wait = (this.stretches.wait[row] = this.waits.addRow());
    const { columns } = this.waits;
    columns.row[wait] = row;
    columns.wakeup[wait] = wakeup;
  }

  /** A thread that has no CPU can be woken and run, unseen, on any. */
  private spansLoss(row: number, now: number): boolean {
    if (!this.hasLosses) return false;
    const { startNs, status, cpu } = this.stretches;
    return status[row] === Status.RUNNING
      ? this.losses.overlapsOn(cpu[row], startNs[row], now)
      : this.losses.onAnyCpu.overlaps(startNs[row], now);
  }

  /** The status holds until the first loss, and again after the last if the next record confirms it. */
  private cutAroundLosses(thread: number, now: number, next: number, wakeup: number): void {
    const { startNs, status, cpu, event } = this.stretches;
    const { starts, ends } = this.losses.onAnyCpu;
    const row = this.latest[thread];
    const was = status[row];
    const lossStartNs = starts[lastAtOrBelow(ends, startNs[row]) + 1];
    const lossEndNs = ends[lastAtOrBelow(starts, now)];
    if (lossStartNs <= startNs[row]) status[row] = Status.UNKNOWN;
    else {
      if (isAsleep(was)) this.noteWait(row, NONE);
      this.begin(thread, lossStartNs, Status.UNKNOWN, cpu[row], NONE);
    }
    if (next !== Next.CONFIRMS || lossEndNs >= now) return;
    this.begin(thread, lossEndNs, was, cpu[row], event[row]);
    if (isAsleep(was)) this.noteWait(this.latest[thread], wakeup);
  }
}

function countMentions({ length, columns: { kind, thread, target } }: SchedulerEvents, threads: number): Int32Array {
  const mentions = new Int32Array(threads);
  for (let row = 0; row < length; row++) {
    if (target[row] !== NONE) mentions[target[row]]++;
    if (kind[row] !== SchedulerKind.WAKEUP && thread[row] !== NONE) mentions[thread[row]]++;
  }
  return mentions;
}

/**
 * LinuxKI's trace of some threads also names the others, but only where they meet one of those. The ones that it followed are
 * known by their calls and samples. Where it has neither, only contradictions give the others away.
 */
function markFollowed({ collector, recording, threads, tables, events }: Profile): Uint8Array {
  const marks = new Uint8Array(threads.length);
  if (recording.limitedTo !== 'threads' || collector !== 'linuxki') return marks.fill(1);
  for (const column of [tables.syscalls?.columns.thread ?? [], ...events.map(({ samples }) => samples.thread)]) {
    for (const thread of column) marks[thread] = 1;
  }
  return marks.includes(1) ? marks : marks.fill(1);
}
