import { allRows, rowsWhere } from '@/lib/base/columns';
import { NONE, type Profile } from '@/lib/profile/profile';
import { syscallNamer } from '@/lib/profile/syscall-names';
import type { Filter, Query } from '@/lib/query/filter';
import { markThreads, rangeNs } from '@/lib/query/filter-marks';
import type { IndexedReport } from '@/lib/query/indexed-report';
import { arrange, PAGE_PARAMETERS, pageOf, type Page, type SortedTable } from '@/lib/query/paging';
import { choiceParameter, textsParameter } from '@/lib/query/parameters';
import { processName, threadName } from '@/lib/query/thread-groups';
import { isProfile } from '../capabilities';
import { FLAME_PARAMETERS, flameOfRows, type FlameGraph } from '../flame/flame';
import { declareView } from '../view';
import { selectSleeps, SleepKind, type SelectedSleeps } from './sleeps';
import { shownTimes, sumTimes, threadClocks, totalSeconds, type MeasuredTimes, type ThreadTimes } from './thread-times';
import { Wakers, type Waker } from './wakers';

export interface WaitingRow extends ThreadTimes {
  pid: number | null;
  tid: number | null;
  name: string;
  process: string;
  switches: number;
  wakeups: number;
  wakers: Waker[];
}

export interface SleepRow {
  /** Null for sleep outside a system call, as in kernel threads and page faults. */
  syscall: number | null;
  name: string;
  sleeps: number;
  sleepSeconds: number;
  uninterruptibleSeconds: number;
}

export interface Waiting extends Page<WaitingRow> {
  /** Both are of the threads that the search finds, on all pages. */
  totals: ThreadTimes;
  syscalls: SleepRow[];
}

/** For sleeps without a call's number. LinuxKI's switches carry one; other recorders' need the calls themselves. */
function noSyscallName({ collector, tables }: Profile): string {
  const isKnown =
    tables.syscalls || collector === 'linuxki' || tables.scheduler!.columns.syscall.some((number) => number !== NONE);
  return isKnown ? 'no system call' : 'not recorded';
}

/** How many values a sleep's `syscall` can have. */
const NUMBERS_AND_NONE = 0x8001;
const TIMES = ['runSeconds', 'runQueueSeconds', 'sleepSeconds', 'uninterruptibleSeconds', 'unknownSeconds'] as const;

interface TimedThread extends Omit<WaitingRow, 'wakers' | 'wakeups' | keyof ThreadTimes>, MeasuredTimes {
  /** Index into `profile.threads`. */
  thread: number;
}

type Row = TimedThread & { wakeups: number };

const WAITING_TABLE: SortedTable<Row> = {
  sorts: {
    ...Object.fromEntries(
      [...TIMES, 'switches', 'wakeups'].map((name) => [name, (row: Row) => row[name as 'switches']]),
    ),
    name: (row) => row.name.toLowerCase(),
    pid: (row) => row.pid ?? -1,
    tid: (row) => row.tid ?? -1,
  },
  texts: (row) => [row.name, row.process, `${row.pid}`, `${row.tid}`],
};

/** The selected threads that the scheduler's records speak of, apart from the idle task. */
export function timedThreads(report: IndexedReport, filter: Filter): TimedThread[] {
  const { profile } = report;
  if (!profile.tables.scheduler) return [];
  const clocks = threadClocks(report, filter);
  const wanted = markThreads(profile, filter);
  return profile.threads.flatMap((thread, index) => {
    const times = clocks.timesOf(index);
    if (thread.tid === 0 || (wanted && !wanted[index]) || totalSeconds(times) === 0) return [];
    const process = profile.processes[thread.process];
    const who = { pid: process.pid, tid: thread.tid, name: threadName(profile, thread), process: processName(process) };
    return { thread: index, ...who, ...times, switches: clocks.switches[index] };
  });
}

/** `state` and `event` describe samples, and are ignored; `cpu` is the CPU that the thread ran on last. */
export const waitingView = declareView(
  {
    parameters: PAGE_PARAMETERS,
    needs: ['scheduler'],
    // A CPU profile has the tab too, which says what to record for it.
    tab: {
      id: 'waiting',
      label: 'Waiting',
      shownWhen: (has) => isProfile(has) || has.scheduler,
      alwaysFiltered: true,
      parameters: { graph: choiceParameter(['sleeps']) },
    },
  },
  waitingOf,
);

/** Those that the query's `search` finds, in the order of its `sort`. */
export function foundThreads(report: IndexedReport, query: Query<typeof PAGE_PARAMETERS>): Row[] {
  const wakers = report.remember(countWakers, query.filter);
  const threads = timedThreads(report, query.filter).map((row) => ({ ...row, wakeups: wakers.count(row.thread) }));
  return arrange(threads, query, WAITING_TABLE);
}

function waitingOf(report: IndexedReport, query: Query<typeof PAGE_PARAMETERS>): Waiting {
  const { profile } = report;
  const { filter } = query;
  const sleeps = report.remember(selectSleeps, filter, null, null);
  const wakers = report.remember(countWakers, filter);
  const found = foundThreads(report, query);
  const page = pageOf(found, query, WAITING_TABLE);
  return {
    ...page,
    rows: page.rows.map(({ thread, ...row }) => ({ ...row, ...shownTimes(row), wakers: wakers.of(thread) })),
    totals: shownTimes(sumTimes(found)),
    syscalls: sleepBySyscall(
      profile,
      sleeps,
      found.map(({ thread }) => thread),
    ),
  };
}

function countWakers(report: IndexedReport, filter: Filter): Wakers {
  return new Wakers(report, report.remember(selectSleeps, filter, null, null), rangeNs(filter).toNs);
}

function sleepBySyscall(
  profile: Profile,
  { index: { table: sleeps }, rows, durationsNs }: SelectedSleeps,
  threads: number[],
): SleepRow[] {
  const isFound = new Uint8Array(profile.threads.length);
  for (const thread of threads) isFound[thread] = 1;
  const { thread, syscall, state } = sleeps;
  // By the call's number, after an entry for NONE.
  const [counts, sleptNs, uninterruptibleNs] = [0, 0, 0].map(() => new Float64Array(NUMBERS_AND_NONE));
  for (let at = 0; at < rows.length; at++) {
    const row = rows[at];
    if (isFound[thread[row]] === 0) continue;
    const slot = syscall[row] - NONE;
    counts[slot]++;
    sleptNs[slot] += durationsNs[row];
    if (state[row] === SleepKind.uninterruptible) uninterruptibleNs[slot] += durationsNs[row];
  }
  const nameOf = syscallNamer(profile.host.architecture);
  const slots = rowsWhere(allRows(NUMBERS_AND_NONE), (slot) => counts[slot] > 0);
  return Array.from(slots, (slot) => ({
    ...(slot === 0
      ? { syscall: null, name: noSyscallName(profile) }
      : { syscall: slot + NONE, name: nameOf(slot + NONE) }),
    sleeps: counts[slot],
    sleepSeconds: sleptNs[slot] / 1e9,
    uninterruptibleSeconds: uninterruptibleNs[slot] / 1e9,
  })).sort((a, b) => b.sleepSeconds - a.sleepSeconds);
}

export const OFF_CPU_PARAMETERS = {
  ...FLAME_PARAMETERS,
  sleep: choiceParameter(['ordinary', 'uninterruptible']),
  /** By name. */
  syscall: textsParameter('plain'),
};

export const offCpuFlameView = declareView({ parameters: OFF_CPU_PARAMETERS, needs: ['scheduler'] }, offCpuFlame);

export function sleepsOf(report: IndexedReport, query: Query<typeof OFF_CPU_PARAMETERS>): SelectedSleeps {
  const syscalls = syscallsNamed(report.profile, query.syscall);
  return report.remember(selectSleeps, query.filter, query.sleep && SleepKind[query.sleep], syscalls);
}

function offCpuFlame(report: IndexedReport, query: Query<typeof OFF_CPU_PARAMETERS>): FlameGraph {
  const sleeps = sleepsOf(report, query);
  const total = sleeps.rows.reduce((sum, row) => sum + sleeps.durationsNs[row], 0);
  const graph = flameOfRows(sleeps, { unit: 'nanoseconds', total, all: total }, query);
  // The tree took each SleepKind for the state that has its number.
  const uninterruptible = graph.nodes.states.SYS ?? graph.nodes.total.map(() => 0);
  return { ...graph, nodes: { ...graph.nodes, states: {}, uninterruptible } };
}

function syscallsNamed(profile: Profile, names: string[]): number[] | null {
  if (names.length === 0) return null;
  const nameOf = syscallNamer(profile.host.architecture);
  const numbers = Array.from({ length: NUMBERS_AND_NONE }, (_, index) => index + NONE);
  const none = noSyscallName(profile);
  return numbers.filter((number) => names.includes(number === NONE ? none : nameOf(number)));
}
