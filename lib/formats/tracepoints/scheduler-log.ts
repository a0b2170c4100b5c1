// Recordings differ in which of the scheduler's records they have, and for whom. This makes one kind of table of them.
import { allRows, GrowingTable } from '@/lib/base/columns';
import { sortRows } from '@/lib/base/sorted';
import { SchedulerKind } from '@/lib/profile/event-kinds';
import { Losses } from '@/lib/profile/losses';
import { NONE, type Loss, type Thread } from '@/lib/profile/profile';
import type { TraceEvents } from '../trace/trace-events';

/** Beside the kinds of switch in SchedulerKind. */
export const SchedulerRecord = {
  /** Logged by the waker, maybe before the sleeper has left its CPU. */
  WAKING: 5,
  /** Logged later, and maybe on the sleeper's CPU. */
  WOKEN: 6,
  BORN: 7,
  /** `target` got the CPU, by a record of `--switch-events`. */
  SWITCH_IN: 8,
} as const;

const { PREEMPTED, EXIT } = SchedulerKind;
const { WAKING, WOKEN, SWITCH_IN } = SchedulerRecord;
const isSwitch = (kind: number): boolean => kind <= EXIT;

export interface SchedulerScope {
  threads: Thread[];
  /** Only records of some threads were kept, and so none of the switches to them. */
  isPerTask: boolean;
  /** In the log's own times. */
  losses: Loss[];
}

export interface SchedulerGaps {
  /** Where a CPU's switches do not follow from each other, and no loss was known. */
  losses: Loss[];
  switches: number;
  /** How often a thread left a CPU that it was not seen to get. */
  unseenArrivals: number;
  hasWakeups: boolean;
}

export class SchedulerLog {
  private readonly log = new GrowingTable({
    timeNs: new Float64Array(),
    cpu: new Int32Array(),
    thread: new Int32Array(),
    stack: new Int32Array(),
    kind: new Uint8Array(),
    target: new Int32Array(),
  });
  private order: Int32Array = new Int32Array();
  /** No record says on which CPU it was made, so all stand on CPU 0. */
  lacksCpus = false;
  private hasGuessedCpus = false;

  /** `kind` is a SchedulerKind of a switch, or a SchedulerRecord. `cpu` is NONE where the record does not say. */
  add(timeNs: number, cpu: number, thread: number, stack: number, kind: number, target: number): void {
    const row = this.log.addRow();
    const { columns } = this.log;
    columns.timeNs[row] = timeNs;
    columns.cpu[row] = cpu;
    columns.thread[row] = thread;
    columns.stack[row] = stack;
    columns.kind[row] = kind;
    columns.target[row] = target;
  }

  /** Call after the last `add`, and before the methods below. */
  close(threadAt: (id: number, timeNs: number) => number): void {
    const { timeNs, thread, target } = this.log.columns;
    this.order = sortRows(allRows(this.log.length), timeNs);
    for (const row of this.order) {
      thread[row] = threadAt(thread[row], timeNs[row]);
      target[row] = threadAt(target[row], timeNs[row]);
    }
    this.fillInCpus();
  }

  /** perf's own records can lack the CPU that tracepoints have. A thread leaves the CPU at which it arrived. */
  private fillInCpus(): void {
    const { cpu, thread, kind, target } = this.log.columns;
    this.hasGuessedCpus = this.order.some((row) => cpu[row] === NONE);
    if (!this.hasGuessedCpus) return;
    this.lacksCpus = this.order.every((row) => cpu[row] === NONE || !isSwitch(kind[row]));
    const fill = (rows: Int32Array, otherwise: number): void => {
      const cpuOfThread = new Map<number, number>();
      for (const row of rows) {
        const own = kind[row] === SWITCH_IN ? target[row] : thread[row];
        if (cpu[row] === NONE) cpu[row] = cpuOfThread.get(own) ?? otherwise;
        else cpuOfThread.set(own, cpu[row]);
      }
    };
    if (!this.lacksCpus) fill(this.order.toReversed(), NONE);
    if (!this.lacksCpus) fill(this.order, 0);
    else for (const row of this.order) cpu[row] = 0;
  }

  /** For a source that does not say: on a whole CPU, the thread that one switch brings is the one that the next takes. */
  looksPerTask(threads: Thread[]): boolean {
    const { cpu, thread, kind, target } = this.log.columns;
    const running = new Map<number, number>();
    let [follows, breaks] = [0, 0];
    for (const row of this.order) {
      if (!isSwitch(kind[row])) continue;
      if (threads[thread[row]]?.tid === 0) return false;
      if (running.get(cpu[row]) === thread[row]) follows++;
      else if (running.has(cpu[row])) breaks++;
      running.set(cpu[row], target[row]);
    }
    // A CPU that is never idle shows no idle task, but has no breaks either.
    return breaks > follows / 100;
  }

  writeTo(events: TraceEvents, scope: SchedulerScope): SchedulerGaps {
    const { columns } = this.log;
    const replay = new Replay(columns, this.order, events, scope, this.hasGuessedCpus);
    // Wakeups alone would leave every thread waiting for a CPU for ever.
    if (this.order.some((row) => isSwitch(columns.kind[row]))) for (const row of this.order) replay.read(row);
    return replay.gaps;
  }
}

type LogColumns = SchedulerLog['log']['columns'];

const Status = { UNSEEN: 0, RUNNING: 1, READY: 2, ASLEEP: 3 } as const;

class Replay {
  readonly gaps: SchedulerGaps = { losses: [], switches: 0, unseenArrivals: 0, hasWakeups: false };
  private readonly losses: Losses;
  private readonly hasWaking: boolean;
  private readonly isIdle: Uint8Array;
  /** By thread: whether its switches are logged. Any other would seem to run, or wait, to the end. */
  private readonly isRecorded: Uint8Array;
  private readonly status: Uint8Array;
  private readonly sinceNs: Float64Array;
  /** By thread: the table's row of a wakeup that came while it was still running. */
  private readonly earlyWakeup: Int32Array;
  private lastWakeup = NONE;
  private readonly cpus = new Map<number, { running: number; sinceNs: number }>();

  constructor(
    private readonly log: LogColumns,
    order: Int32Array,
    private readonly events: TraceEvents,
    private readonly scope: SchedulerScope,
    private readonly hasGuessedCpus: boolean,
  ) {
    const { threads, isPerTask } = scope;
    this.losses = new Losses(scope.losses);
    this.hasWaking = log.kind.includes(WAKING);
    this.isIdle = Uint8Array.from(threads, ({ tid }) => Number(tid === 0));
    this.isRecorded = new Uint8Array(threads.length).fill(Number(!isPerTask));
    for (const row of order) if (isSwitch(log.kind[row])) this.isRecorded[log.thread[row]] = 1;
    this.status = new Uint8Array(threads.length);
    this.sinceNs = new Float64Array(threads.length);
    this.earlyWakeup = new Int32Array(threads.length).fill(NONE);
  }

  read(row: number): void {
    const { timeNs, cpu, thread, kind, target } = this.log;
    if (isSwitch(kind[row])) this.readSwitch(row);
    else if (!this.isRecorded[target[row]]) return;
    else if (kind[row] === SWITCH_IN) this.arrive(timeNs[row], cpu[row], target[row]);
    else if ((kind[row] !== WOKEN || !this.hasWaking) && !this.isRepeat(row)) {
      this.gaps.hasWakeups ||= kind[row] === WAKING || kind[row] === WOKEN;
      // What the idle task seems to do, an interrupt does.
      const waker = this.isIdle[thread[row]] ? NONE : thread[row];
      const woken = target[row];
      const added = this.events.addWakeup(timeNs[row], cpu[row], waker, woken);
      if (this.status[woken] === Status.RUNNING) this.earlyWakeup[woken] = added;
      else if (this.status[woken] !== Status.READY) this.setStatus(woken, Status.READY, timeNs[row]);
    }
  }

  /** Where perf follows both the waker and the woken, it can log a wakeup for each. */
  private isRepeat(row: number): boolean {
    const { cpu, thread, target } = this.log;
    const last = this.lastWakeup;
    this.lastWakeup = row;
    const isAlike = cpu[last] === cpu[row] && thread[last] === thread[row] && target[last] === target[row];
    return this.scope.isPerTask && isAlike && this.status[target[row]] === Status.READY;
  }

  private readSwitch(row: number): void {
    const { log, gaps } = this;
    const [nowNs, cpu, thread, kind] = [log.timeNs[row], log.cpu[row], log.thread[row], log.kind[row]];
    const next = this.isRecorded[log.target[row]] ? log.target[row] : NONE;
    gaps.switches++;
    const before = this.cpus.get(cpu);
    if (before?.running !== thread && !this.losses.overlapsOn(cpu, before?.sinceNs ?? -Infinity, nowNs)) {
      // Some kernels log no switch away from the idle task.
      const isExplained = this.scope.isPerTask || this.isIdle[before?.running ?? NONE];
      if (isExplained) this.assumeArrival(cpu, thread, before?.sinceNs ?? -Infinity, nowNs);
      else if (before && before.running !== NONE) gaps.losses.push({ cpu, fromNs: before.sinceNs, toNs: nowNs });
    }
    this.events.addSwitch(nowNs, cpu, thread, log.stack[row], kind, next);
    if (kind === PREEMPTED || kind === EXIT) this.earlyWakeup[thread] = NONE;
    this.setStatus(thread, kind === PREEMPTED ? Status.READY : kind === EXIT ? Status.UNSEEN : Status.ASLEEP, nowNs);
    this.run(nowNs, cpu, next);
  }

  /** The thread is taken to have got the CPU as soon as it could. */
  private assumeArrival(cpu: number, thread: number, freeSinceNs: number, nowNs: number): void {
    const status = this.status[thread];
    if (status !== Status.READY && status !== Status.ASLEEP) return;
    this.gaps.unseenArrivals++;
    const wasWoken = status === Status.READY || this.earlyWakeup[thread] !== NONE;
    if (wasWoken) this.arrive(Math.min(nowNs, Math.max(this.sinceNs[thread] + 1, freeSinceNs)), cpu, thread);
  }

  private arrive(timeNs: number, cpu: number, thread: number): void {
    const running = this.cpus.get(cpu)?.running ?? NONE;
    if (running === thread) return;
    // perf stops following a thread as it exits, before its last switch.
    const isSure = this.losses.isEmpty && !this.hasGuessedCpus;
    const hasExited = this.scope.isPerTask && isSure && this.status[running] === Status.RUNNING;
    const outgoing = hasExited || this.isIdle[running] ? running : NONE;
    this.events.addSwitch(timeNs, cpu, outgoing, NONE, hasExited ? EXIT : PREEMPTED, thread);
    if (hasExited) this.setStatus(running, Status.UNSEEN, timeNs);
    this.run(timeNs, cpu, thread);
  }

  private run(timeNs: number, cpu: number, thread: number): void {
    this.cpus.set(cpu, { running: thread, sinceNs: timeNs });
    if (thread === NONE) return;
    const [early, sleptNs] = [this.earlyWakeup[thread], this.sinceNs[thread]];
    if (early !== NONE && this.status[thread] === Status.ASLEEP && !this.losses.onAnyCpu.overlaps(sleptNs, timeNs)) {
      // No other wakeup followed, so that one ended the sleep that was about to begin.
      this.events.scheduler.columns.timeNs[early] = sleptNs + 1;
    }
    this.earlyWakeup[thread] = NONE;
    this.setStatus(thread, Status.RUNNING, timeNs);
  }

  private setStatus(thread: number, status: number, timeNs: number): void {
    this.status[thread] = status;
    this.sinceNs[thread] = timeNs;
  }
}
