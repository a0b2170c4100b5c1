// What a thread did while it was in a system call. Most calls never leave the CPU, so only the others have a row here.
import { allRows, GrowingTable, mapColumns, picked } from '@/lib/base/columns';
import { firstNotBefore, sortRows } from '@/lib/base/sorted';
import { callsAtEvents } from '@/lib/profile/calls-at-events';
import { SchedulerKind, Seen } from '@/lib/profile/event-kinds';
import { NONE } from '@/lib/profile/profile';
import type { IndexedReport } from '@/lib/query/indexed-report';

/** In the order of their calls. */
export interface CallWaits {
  /** A row of the table of system calls. */
  call: Float64Array;
  asleepNs: Float64Array;
  queuedNs: Float64Array;
  /** The switch that began its longest sleep, and the wakeup that ended that: rows of the scheduler's events, or NONE. */
  sleep: Int32Array;
  wakeup: Int32Array;
}

/** Null for each without the scheduler's records. */
export interface TimeSplit {
  runningSeconds: number | null;
  queuedSeconds: number | null;
  asleepSeconds: number | null;
}

export function splitOf({ profile }: IndexedReport, seconds: number, asleepNs: number, queuedNs: number): TimeSplit {
  if (!profile.tables.scheduler) return { runningSeconds: null, queuedSeconds: null, asleepSeconds: null };
  const [asleepSeconds, queuedSeconds] = [asleepNs / 1e9, queuedNs / 1e9];
  return { runningSeconds: Math.max(0, seconds - asleepSeconds - queuedSeconds), queuedSeconds, asleepSeconds };
}

/** The call's row in `waits`, or NONE. */
export function waitOfCall({ call }: CallWaits, row: number): number {
  const at = firstNotBefore(call.length, (each) => call[each] < row);
  return call[at] === row ? at : NONE;
}

/** `withFlags` are CallFlag bits: only the calls that have them all get a row. */
export function findCallWaits({ profile }: IndexedReport, withFlags: number = 0): CallWaits {
  const waits = new GrowingTable({
    call: new Float64Array(),
    asleepNs: new Float64Array(),
    queuedNs: new Float64Array(),
    sleep: new Int32Array(),
    wakeup: new Int32Array(),
    longestNs: new Float64Array(),
  });
  const { scheduler, syscalls } = profile.tables;
  if (!scheduler) return waits.finish();
  const [calls, events] = [syscalls!.columns, scheduler.columns];
  const endOf = (call: number): number =>
    calls.seen[call] === Seen.ENTRY ? Infinity : calls.timeNs[call] + calls.durationNs[call];

  const perThread = (): Int32Array => new Int32Array(profile.threads.length).fill(NONE);
  // For each thread: its latest row of `waits`; and while it is off its CPU, the event that began this state.
  const [latestWait, offSince] = [perThread(), perThread()];

  /** Ends the thread's time asleep or in a run queue. `wakeup` is the event that does so, if it is one. */
  const settle = (thread: number, nowNs: number, wakeup: number): void => {
    const since = offSince[thread];
    if (since === NONE) return;
    const wait = latestWait[thread];
    offSince[thread] = wakeup;
    const { columns } = waits;
    const lasted = Math.max(0, Math.min(nowNs, endOf(columns.call[wait])) - events.timeNs[since]);
    if (!isSleep(events.kind[since])) return void (columns.queuedNs[wait] += lasted);
    columns.asleepNs[wait] += lasted;
    if (lasted < columns.longestNs[wait]) return;
    columns.longestNs[wait] = lasted;
    columns.sleep[wait] = since;
    columns.wakeup[wait] = wakeup;
  };

  const latestCalls = callsAtEvents(profile);
  for (let event = 0; event < scheduler.length; event++) {
    const nowNs = events.timeNs[event];
    const thread = events.thread[event];
    const target = events.target[event];
    if (events.kind[event] === SchedulerKind.WAKEUP) {
      const since = target === NONE ? NONE : offSince[target];
      if (since !== NONE && isSleep(events.kind[since])) settle(target, nowNs, event);
      continue;
    }
    if (target !== NONE) settle(target, nowNs, NONE);
    if (thread === NONE) continue;
    settle(thread, nowNs, NONE);
    const call = latestCalls[event];
    if (call === NONE || (calls.flags[call] & withFlags) !== withFlags) continue;
    if (nowNs >= endOf(call) || events.kind[event] === SchedulerKind.EXIT) continue;
    if (latestWait[thread] === NONE || waits.columns.call[latestWait[thread]] !== call) {
      const wait = (latestWait[thread] = waits.addRow());
      waits.columns.call[wait] = call;
      waits.columns.sleep[wait] = waits.columns.wakeup[wait] = NONE;
    }
    offSince[thread] = event;
  }
  for (let thread = 0; thread < offSince.length; thread++) settle(thread, profile.recording.durationNs ?? 0, NONE);

  const found = waits.finish();
  const order = sortRows(allRows(waits.length), found.call);
  return mapColumns(found, (column) => picked(column, order));
}

function isSleep(kind: number): boolean {
  return kind === SchedulerKind.SLEEP || kind === SchedulerKind.UNINTERRUPTIBLE;
}
