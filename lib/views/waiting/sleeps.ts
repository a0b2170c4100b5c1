import { GrowingTable, mapColumns, picked } from '@/lib/base/columns';
import { SchedulerKind } from '@/lib/profile/event-kinds';
import { NONE, Space, type Profile } from '@/lib/profile/profile';
import type { Bins, StackRows } from '@/lib/query/bins';
import { selectEvents, type SelectedEvents } from '@/lib/query/events';
import type { Filter } from '@/lib/query/filter';
import { IndexedReport } from '@/lib/query/indexed-report';
import { StackIndex } from '@/lib/query/stack-index';
import { STATE_COUNT } from '@/lib/query/state-sums';
import type { WeighedRows } from '@/lib/query/weighed-tree';
import { endOfTrace } from './thread-times';

/** Values of `Sleeps.state`. They take the place of a sample's state, so that call trees split sleep in the same way. */
export const SleepKind = { ordinary: 0, uninterruptible: 1 } as const;

/** A row for each time that a thread went to sleep, with the columns of an event that lasts. */
export interface Sleeps extends StackRows {
  timeNs: Float64Array;
  durationNs: Float64Array;
  cpu: Uint16Array;
  /** The number of the system call that it was in, or NONE. */
  syscall: Int16Array;
  /** The wakeup or switch that ended it, as a row of the scheduler's events. NONE if it lasted to the end of the trace. */
  end: Int32Array;
}

export interface SelectedSleeps extends WeighedRows, SelectedEvents {
  index: StackIndex<Sleeps>;
}

function indexSleeps(report: IndexedReport): StackIndex<Sleeps> {
  const { profile } = report;
  const events = profile.tables.scheduler!.columns;
  const { start, end } = pairSleeps(profile);
  const { timeNs, cpu, thread, stack, kind, syscall } = mapColumns(events, (column) => picked(column, start));
  const lastNs = endOfTrace(profile);
  const hasUserSide = markUserStacks(profile);
  return new StackIndex(report, {
    length: start.length,
    timeNs,
    durationNs: timeNs.map((startNs, row) => (end[row] === NONE ? lastNs : events.timeNs[end[row]]) - startNs),
    cpu,
    thread,
    stack,
    state: kind.map((each) => (each === SchedulerKind.SLEEP ? SleepKind.ordinary : SleepKind.uninterruptible)),
    // A kernel thread's saved registers are blank, which reads as system call 0.
    syscall: syscall.map((number, row) => (number === 0 && !hasUserSide[stack[row]] ? NONE : number)),
    end,
  });
}

/** The rows of the scheduler's events at which each sleep starts and ends. */
function pairSleeps({ tables, threads }: Profile): Record<'start' | 'end', Int32Array> {
  const { kind, thread, target } = tables.scheduler!.columns;
  const isIdle = Uint8Array.from(threads, ({ tid }) => Number(tid === 0));
  const sleeps = new GrowingTable({ start: new Int32Array(), end: new Int32Array() });
  const openSleep = new Int32Array(threads.length).fill(NONE);
  const wake = (sleeper: number, at: number): void => {
    if (sleeper === NONE || openSleep[sleeper] === NONE) return;
    sleeps.columns.end[openSleep[sleeper]] = at;
    openSleep[sleeper] = NONE;
  };
  for (let at = 0; at < kind.length; at++) {
    // A thread that leaves a CPU while it seems asleep was woken in records that were lost.
    if (kind[at] !== SchedulerKind.WAKEUP) wake(thread[at], at);
    const isSleep = kind[at] === SchedulerKind.SLEEP || kind[at] === SchedulerKind.UNINTERRUPTIBLE;
    if (isSleep && thread[at] !== NONE && !isIdle[thread[at]]) {
      const sleep = sleeps.addRow();
      sleeps.columns.start[sleep] = at;
      sleeps.columns.end[sleep] = NONE;
      openSleep[thread[at]] = sleep;
    }
    wake(target[at], at);
  }
  return sleeps.finish();
}

function markUserStacks({ stacks: { length, parent, frame }, frames }: Profile): Uint8Array {
  const marks = new Uint8Array(length);
  for (let stack = 0; stack < length; stack++) {
    marks[stack] = parent[stack] === NONE ? Number(frames.space[frame[stack]] === Space.USER) : marks[parent[stack]];
  }
  return marks;
}

/** `kind` is a SleepKind, and `syscalls` are numbers or NONE; null selects all. */
export function selectSleeps(
  report: IndexedReport,
  filter: Filter,
  kind: number | null,
  syscalls: number[] | null,
): SelectedSleeps {
  const index = report.remember(indexSleeps);
  const sleeps = index.table;
  const { timeNs, durationNs, cpu, thread, stack } = sleeps;
  const isWanted = (row: number): boolean =>
    (kind === null || sleeps.state[row] === kind) && (!syscalls || syscalls.includes(sleeps.syscall[row]));
  const events = { length: sleeps.length, columns: { timeNs, durationNs, cpu, thread, stack } };
  const { rows, durationsNs } = selectEvents(report.profile, events, filter, isWanted);
  const weigh = (bins: Bins): Float64Array => {
    const sums = new Float64Array(bins.length);
    for (const row of rows) sums[bins.ofRow[row]] += durationsNs[row];
    return sums;
  };
  return { index, rows, durationsNs, shownStates: STATE_COUNT, weigh };
}
