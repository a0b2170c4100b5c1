// A herd is many threads that one event wakes, of which few find work.
import { callsAtEvents } from '@/lib/profile/calls-at-events';
import { CallFlag, InterruptKind, SchedulerKind, Seen, SOFT_INTERRUPTS } from '@/lib/profile/event-kinds';
import { Losses } from '@/lib/profile/losses';
import { NONE } from '@/lib/profile/profile';
import { CPU_NUMBERS } from '@/lib/query/filter-marks';
import type { IndexedReport } from '@/lib/query/indexed-report';
import { processName } from '@/lib/query/thread-groups';
import { callNames } from '../syscalls/select-calls';

export interface Herd {
  /** The command of the threads that were woken. */
  name: string;
  bursts: number;
  woken: number;
  inVain: number;
}

const LEAST_WOKEN = 8;
/** A thread that ran for longer than this did some work. */
const FRUITLESS_NS = 200_000;
const NET_RX = SOFT_INTERRUPTS.indexOf('NET_RX');

/** Tells in which one system call or round of received packets a wakeup was made. Ask in order of time. */
function causeFinder({ profile }: IndexedReport): (wakeup: number) => number {
  const { tables } = profile;
  const [events, calls, interrupts] = [tables.scheduler!.columns, tables.syscalls!.columns, tables.interrupts?.columns];
  const latestCalls = callsAtEvents(profile);
  const latestRound = new Int32Array(CPU_NUMBERS).fill(NONE);
  let nextInterrupt = 0;
  return (wakeup) => {
    const nowNs = events.timeNs[wakeup];
    for (; interrupts && interrupts.timeNs[nextInterrupt] <= nowNs; nextInterrupt++) {
      const isRound =
        interrupts.kind[nextInterrupt] === InterruptKind.SOFT && interrupts.number[nextInterrupt] === NET_RX;
      if (isRound) latestRound[interrupts.cpu[nextInterrupt]] = nextInterrupt;
    }
    const round = latestRound[events.cpu[wakeup]];
    if (round !== NONE && nowNs <= interrupts!.timeNs[round] + interrupts!.durationNs[round])
      return calls.timeNs.length + round;
    const call = latestCalls[wakeup];
    return call !== NONE && nowNs <= calls.timeNs[call] + calls.durationNs[call] ? call : NONE;
  };
}

/** The wakeups that came in bursts, each burst as a list of rows. */
function burstsOf(report: IndexedReport): number[][] {
  const { cpu, kind } = report.profile.tables.scheduler!.columns;
  const causeOf = causeFinder(report);
  const bursts: number[][] = [];
  // By CPU: its latest wakeups that had one cause, and that cause.
  const latest: number[][] = [];
  const latestCause = new Int32Array(CPU_NUMBERS).fill(NONE);
  for (let event = 0; event < kind.length; event++) {
    const cause = kind[event] === SchedulerKind.WAKEUP ? causeOf(event) : NONE;
    if (cause === NONE) continue;
    if (cause !== latestCause[cpu[event]]) {
      latestCause[cpu[event]] = cause;
      latest[cpu[event]] = [event];
    } else if (latest[cpu[event]].push(event) === LEAST_WOKEN) bursts.push(latest[cpu[event]]);
  }
  return bursts;
}

/** Of the given wakeups, those after which the thread slept again at once, with nothing moved or accepted. */
function wakeupsInVain(report: IndexedReport, wakeups: Set<number>): Set<number> {
  const { tables, threads, recording } = report.profile;
  const [events, calls] = [tables.scheduler!.columns, tables.syscalls!.columns];
  const losses = new Losses(recording.losses).onAnyCpu;
  const accepts = report.remember(callNames).map((name) => name.startsWith('accept'));
  const isWork = (call: number): boolean =>
    calls.seen[call] === Seen.BOTH &&
    calls.error[call] === 0 &&
    (accepts[calls.number[call]] || (calls.flags[call] & (CallFlag.READS | CallFlag.WRITES)) !== 0);
  const watched = new Int32Array(threads.length).fill(NONE);
  const [ranNs, sinceNs, workEndsNs, workEndedNs] = [0, 0, 0, 0].map(() => new Float64Array(threads.length));
  const inVain = new Set<number>();
  let nextCall = 0;
  for (let event = 0; event < events.kind.length; event++) {
    const [nowNs, kind, thread, target] = [
      events.timeNs[event],
      events.kind[event],
      events.thread[event],
      events.target[event],
    ];
    for (; calls.timeNs[nextCall] <= nowNs; nextCall++) {
      if (!isWork(nextCall)) continue;
      workEndedNs[calls.thread[nextCall]] = workEndsNs[calls.thread[nextCall]];
      workEndsNs[calls.thread[nextCall]] = calls.timeNs[nextCall] + calls.durationNs[nextCall];
    }
    if (kind === SchedulerKind.WAKEUP) {
      if (wakeups.has(event)) [watched[target], ranNs[target]] = [event, 0];
      continue;
    }
    sinceNs[target] = nowNs;
    if (!(watched[thread] >= 0)) continue;
    ranNs[thread] += nowNs - sinceNs[thread];
    if (kind === SchedulerKind.PREEMPTED) continue;
    // The call that it now sleeps in has not ended yet.
    const lastWorkNs = workEndsNs[thread] <= nowNs ? workEndsNs[thread] : workEndedNs[thread];
    const wokenNs = events.timeNs[watched[thread]];
    if (ranNs[thread] < FRUITLESS_NS && lastWorkNs < wokenNs && !losses.overlaps(wokenNs, nowNs))
      inVain.add(watched[thread]);
    watched[thread] = NONE;
  }
  return inVain;
}

export function findHerds(report: IndexedReport): Herd[] {
  const bursts = burstsOf(report);
  if (bursts.length === 0) return [];
  const { tables, threads, processes } = report.profile;
  const { target } = tables.scheduler!.columns;
  const inVain = wakeupsInVain(report, new Set(bursts.flat()));
  const herds = new Map<string, Herd>();
  for (const burst of bursts) {
    const name = processName(processes[threads[target[burst[0]]].process]);
    const herd = herds.get(name) ?? { name, bursts: 0, woken: 0, inVain: 0 };
    herds.set(name, herd);
    herd.bursts++;
    herd.woken += burst.length;
    herd.inVain += burst.filter((wakeup) => inVain.has(wakeup)).length;
  }
  return [...herds.values()];
}
