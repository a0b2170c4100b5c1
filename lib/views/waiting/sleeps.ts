import { picked } from '@/lib/base/columns';
import { sortRows } from '@/lib/base/sorted';
import { NONE } from '@/lib/profile/profile';
import type { Bins, StackRows } from '@/lib/query/bins';
import { selectEvents, type SelectedEvents } from '@/lib/query/events';
import type { Filter } from '@/lib/query/filter';
import { IndexedReport } from '@/lib/query/indexed-report';
import { StackIndex } from '@/lib/query/stack-index';
import { STATE_COUNT } from '@/lib/query/state-sums';
import type { WeighedRows } from '@/lib/query/weighed-tree';
import { endingsOf } from './endings';
import { isAsleep, Status, stretchesOf } from './stretches';

/** Values of `Sleeps.state`. They take the place of a sample's state, so that call trees split sleep in the same way. */
export const SleepKind = { ordinary: 0, uninterruptible: 1 } as const;

/** A row for each time that a thread went to sleep, with the columns of an event that lasts. */
export interface Sleeps extends StackRows {
  timeNs: Float64Array;
  durationNs: Float64Array;
  cpu: Uint16Array;
  /** The number of the system call that it was in, or NONE. */
  syscall: Int16Array;
  /** As in `Stretches.wait`. */
  wait: Int32Array;
}

export interface SelectedSleeps extends WeighedRows, SelectedEvents {
  index: StackIndex<Sleeps>;
}

export function indexSleeps(report: IndexedReport): StackIndex<Sleeps> {
  const events = report.profile.tables.scheduler!.columns;
  const { wait, waitsByEnd, startNs, status, cpu, event } = stretchesOf(report);
  // Sleeps are listed by their ends. In the order of the switches that began them, few are left for the sort to move.
  const ofSwitch = new Int32Array(events.timeNs.length).fill(NONE);
  const afterLosses: number[] = [];
  for (const row of waitsByEnd) {
    if (!isAsleep(status[row])) continue;
    if (events.timeNs[event[row]] === startNs[row]) ofSwitch[event[row]] = row;
    else afterLosses.push(row);
  }
  const whole = ofSwitch.filter((row) => row !== NONE);
  const stretch = new Int32Array(whole.length + afterLosses.length);
  stretch.set(whole);
  stretch.set(afterLosses, whole.length);
  sortRows(stretch, startNs);

  const switches = picked(event, stretch);
  const waits = picked(wait, stretch);
  const timeNs = picked(startNs, stretch);
  return new StackIndex(report, {
    length: stretch.length,
    timeNs,
    durationNs: timeNs.map((sleptNs, row) => startNs[stretch[row] + 1] - sleptNs),
    cpu: picked(cpu, stretch),
    thread: picked(events.thread, switches),
    stack: picked(events.stack, switches),
    state: picked(status, stretch).map((each) =>
      each === Status.ASLEEP ? SleepKind.ordinary : SleepKind.uninterruptible,
    ),
    syscall: picked(endingsOf(report).syscall, waits),
    wait: waits,
  });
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
  const { timeNs, durationNs, cpu, thread } = sleeps;
  const isWanted = (row: number): boolean =>
    (kind === null || sleeps.state[row] === kind) && (!syscalls || syscalls.includes(sleeps.syscall[row]));
  const events = { length: sleeps.length, columns: { timeNs, durationNs, cpu, thread } };
  const { rows, durationsNs } = selectEvents(report.profile, events, filter, isWanted);
  const weigh = ({ length, ofRow }: Bins): Float64Array => {
    const sums = new Float64Array(length);
    for (const row of rows) sums[ofRow[row]] += durationsNs[row];
    return sums;
  };
  return { index, rows, durationsNs, shownStates: STATE_COUNT, weigh };
}
