import { NONE, SchedulerKind, type Profile, type SchedulerEvents } from '@/lib/profile/profile';
import type { Report } from '@/lib/profile/report';
import { capabilitiesOf, lacking } from './about';
import { parseChoice, parseFilter, type Filter } from './filter';
import { flameOfRows } from './flame';
import { largest, pageOf, type Table } from './paging';
import type { FlameGraph, SleepRow, ThreadTimes, Unavailable, Waiting, WaitingRow } from './results';
import { markThreads, rangeNs } from './rows';
import { selectSleeps, SleepKind, type SelectedSleeps } from './sleeps';
import { syscallNamer } from './syscalls';
import { processName, threadName } from './thread-groups';
import { threadClocks, totalSeconds } from './thread-times';

const MOST_WAKERS = 5;
const NO_SYSCALL = 'no system call';
const TIMES = ['runSeconds', 'runQueueSeconds', 'sleepSeconds', 'uninterruptibleSeconds'] as const;

interface TimedThread extends Omit<WaitingRow, 'wakers' | 'wakeups'> {
  /** Index into `profile.threads`. */
  thread: number;
}

type Row = TimedThread & { wakeups: number };

const WAITING_TABLE: Table<Row> = {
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
export function timedThreads(profile: Profile, filter: Filter): TimedThread[] {
  if (!profile.scheduler) return [];
  const clocks = threadClocks(profile, profile.scheduler, filter);
  const wanted = markThreads(profile, filter);
  return profile.threads.flatMap((thread, index) => {
    const times = clocks.timesOf(index);
    if (thread.tid === 0 || (wanted && !wanted[index]) || totalSeconds(times) === 0) return [];
    const process = profile.processes[thread.process];
    const who = { pid: process.pid, tid: thread.tid, name: threadName(profile, thread), process: processName(process) };
    return { thread: index, ...who, ...times, switches: clocks.switches[index] };
  });
}

export function waitingView(report: Report, query: URLSearchParams): Waiting | Unavailable {
  const { profile } = report;
  const filter = parseFilter(query);
  const unavailable = lacking(capabilitiesOf(report, profile.events[0]), 'scheduler');
  if (unavailable) return unavailable;
  const events = profile.scheduler!;
  const sleeps = selectSleeps(profile, events, filter);
  const wakers = countWakers(profile, events, sleeps, rangeNs(filter).toNs);
  const threads = timedThreads(profile, filter).map((row) => ({
    ...row,
    wakeups: [...(wakers[row.thread]?.values() ?? [])].reduce((a, b) => a + b, 0),
  }));
  const page = pageOf(threads, query, WAITING_TABLE);
  const totals = TIMES.map((name) => [name, threads.reduce((sum, row) => sum + row[name], 0)]);
  return {
    ...page,
    rows: page.rows.map(({ thread, ...row }) => ({ ...row, wakers: topWakers(profile, wakers[thread]) })),
    totals: Object.fromEntries(totals) as ThreadTimes,
    syscalls: sleepBySyscall(profile, sleeps),
  };
}

/** For each thread, how many of its sleeps each waker ended. NONE is an interrupt. */
function countWakers(
  { threads }: Profile,
  { kind, thread, timeNs }: SchedulerEvents,
  { samples, rows }: SelectedSleeps,
  toNs: number,
): (Map<number, number> | undefined)[] {
  const wakers = new Array<Map<number, number> | undefined>(threads.length);
  for (let at = 0; at < rows.length; at++) {
    const end = samples.end[rows[at]];
    if (end === NONE || kind[end] !== SchedulerKind.WAKEUP || timeNs[end] >= toNs) continue;
    // The idle task wakes nobody itself: it was only on the CPU when the interrupt came.
    const waker = thread[end] === NONE || threads[thread[end]].tid === 0 ? NONE : thread[end];
    const counts = (wakers[samples.thread[rows[at]]] ??= new Map());
    counts.set(waker, (counts.get(waker) ?? 0) + 1);
  }
  return wakers;
}

function topWakers(profile: Profile, counts: Map<number, number> | undefined): WaitingRow['wakers'] {
  return largest(counts ?? [], MOST_WAKERS, ([, wakeups]) => wakeups).map(([waker, wakeups]) => {
    if (waker === NONE) return { pid: null, tid: null, name: 'interrupt', wakeups };
    const thread = profile.threads[waker];
    return { pid: profile.processes[thread.process].pid, tid: thread.tid, name: threadName(profile, thread), wakeups };
  });
}

function sleepBySyscall(profile: Profile, { samples, rows, values }: SelectedSleeps): SleepRow[] {
  const nameOf = syscallNamer(profile.host.architecture);
  const bySyscall = new Map<number, SleepRow>();
  for (let at = 0; at < rows.length; at++) {
    const row = rows[at];
    const number = samples.syscall[row];
    let sums = bySyscall.get(number);
    if (!sums) {
      const call = number === NONE ? { syscall: null, name: NO_SYSCALL } : { syscall: number, name: nameOf(number) };
      bySyscall.set(number, (sums = { ...call, sleeps: 0, sleepSeconds: 0, uninterruptibleSeconds: 0 }));
    }
    sums.sleeps++;
    sums.sleepSeconds += values[row] / 1e9;
    if (samples.state[row] === SleepKind.uninterruptible) sums.uninterruptibleSeconds += values[row] / 1e9;
  }
  return [...bySyscall.values()].sort((a, b) => b.sleepSeconds - a.sleepSeconds);
}

export function offCpuFlameView(report: Report, query: URLSearchParams): FlameGraph | Unavailable {
  const { profile } = report;
  const filter = parseFilter(query);
  const unavailable = lacking(capabilitiesOf(report, profile.events[0]), 'scheduler');
  if (unavailable) return unavailable;
  const events = profile.scheduler!;
  const kind = parseChoice(query, 'sleep', ['ordinary', 'uninterruptible']);
  const syscalls = syscallsNamed(profile, query.getAll('syscall').filter(Boolean));
  const sleeps = selectSleeps(profile, events, filter, kind && SleepKind[kind], syscalls);
  const total = sleeps.rows.reduce((sum, row) => sum + sleeps.values[row], 0);
  const graph = flameOfRows(report, sleeps, { unit: 'nanoseconds', total, all: total }, query);
  // The tree took each SleepKind for the state that has its number.
  const uninterruptible = graph.nodes.states.SYS ?? graph.nodes.total.map(() => 0);
  return { ...graph, nodes: { ...graph.nodes, states: {}, uninterruptible } };
}

function syscallsNamed(profile: Profile, names: string[]): number[] | null {
  if (names.length === 0) return null;
  const nameOf = syscallNamer(profile.host.architecture);
  const numbers = Array.from({ length: 0x8001 }, (_, index) => index + NONE);
  return numbers.filter((number) => names.includes(number === NONE ? NO_SYSCALL : nameOf(number)));
}
