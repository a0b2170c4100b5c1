// Everything that waits in user space waits in `futex`: a mutex, but also a pool of idle workers. Only some are trouble.
import { formatAddress } from '@/lib/base/format';
import { CallFlag } from '@/lib/profile/event-kinds';
import type { NameMarks } from '@/lib/profile/marks';
import { NONE } from '@/lib/profile/profile';
import type { Lock } from '@/lib/profile/resources';
import { tracedRange } from '@/lib/query/events';
import { NO_FILTER, type Filter } from '@/lib/query/filter';
import type { FunctionInfo } from '@/lib/query/function-index';
import type { IndexedReport } from '@/lib/query/indexed-report';
import { groupRows, sumDurations } from '@/lib/query/latencies';
import { functionsOfStack } from '@/lib/query/named-stack';
import { largest, PAGE_PARAMETERS, pageOf, sortsBy, type SortedTable } from '@/lib/query/paging';
import { integerParameter } from '@/lib/query/parameters';
import { processTask, threadTask, type Task } from '@/lib/query/tasks';
import { declareView } from '../view';
import { findCallWaits } from './call-waits';
import { wholeCalls } from './select-calls';

/**
 * - `contended`: threads wait for one another to let go of it.
 * - `idle`: its waiters spend most of their time there, until work arrives or a timer ends.
 * - `signalled`: short waits for another thread's word, as on a condition variable or a semaphore.
 */
export type LockUse = 'contended' | 'idle' | 'signalled';

export interface LockRow extends NameMarks {
  /** Index into the profile's resources. */
  id: number;
  task: Task;
  /** Null where a share link hides it. */
  address: string | null;
  name: string | null;
  use: LockUse;
  waits: number;
  seconds: number;
  maxSeconds: number;
  waiters: number;
}

export interface LockDetail {
  waiters: (Task & { waits: number; seconds: number })[];
  /** A waker without ids is an interrupt, such as the timer's. */
  wakers: (Task & { waits: number; seconds: number })[];
  /** Only those with the most time are listed. */
  waiterCount: number;
  wakerCount: number;
  stacks: { stack: FunctionInfo[]; waits: number; seconds: number }[];
}

export const LOCK_TABLE: SortedTable<LockRow> = {
  sorts: {
    // Trouble first: an idle pool waits longest of all.
    use: ({ use }) => ['idle', 'signalled', 'contended'].indexOf(use),
    ...sortsBy<LockRow>('seconds', 'waits', 'maxSeconds', 'waiters'),
    name: ({ name, address }) => (name ?? address ?? '').toLowerCase(),
    task: ({ task }) => task.name.toLowerCase(),
  },
  texts: ({ name, address, task, use }) => [name, address, task.name, `${task.pid}`, use],
};

const MOST_DETAILS = 20;

/** `waker` is NONE for an interrupt, and undefined where no wakeup was logged. `stack` is where it slept, or NONE. */
function forEachWait(
  report: IndexedReport,
  filter: Filter,
  visit: (row: number, waker: number | undefined, stack: number) => void,
): void {
  const events = report.profile.tables.scheduler?.columns;
  const waits = report.remember(findCallWaits, CallFlag.WAITS);
  let wait = 0;
  for (const row of report.remember(lockWaits, filter)) {
    while (waits.call[wait] < row) wait++;
    if (waits.call[wait] === row)
      visit(row, events!.thread[waits.wakeup[wait]], events!.stack[waits.sleep[wait]] ?? NONE);
    else visit(row, undefined, NONE);
  }
}

function lockWaits(report: IndexedReport, filter: Filter): Int32Array {
  return wholeCalls(report, filter, { flags: CallFlag.WAITS });
}

/** Of the whole trace, so that a filter does not change what a lock is. */
function usesOfLocks(report: IndexedReport): Map<number, LockUse> {
  const { durationNs, thread, flags, resource } = report.profile.tables.syscalls!.columns;
  const locks = new Map<
    number,
    { waitedNs: number; asMutexNs: number; waiters: Set<number>; byWaker: Map<number, number> }
  >();
  forEachWait(report, NO_FILTER, (row, waker) => {
    const lock = locks.get(resource[row]) ?? {
      waitedNs: 0,
      asMutexNs: 0,
      waiters: new Set<number>(),
      byWaker: new Map<number, number>(),
    };
    locks.set(resource[row], lock);
    lock.waitedNs += durationNs[row];
    if (flags[row] & CallFlag.MUTEX) lock.asMutexNs += durationNs[row];
    lock.waiters.add(thread[row]);
    if (waker !== undefined && waker !== thread[row])
      lock.byWaker.set(waker, (lock.byWaker.get(waker) ?? 0) + durationNs[row]);
  });
  const { fromNs, toNs } = tracedRange(report.profile, NO_FILTER);
  const uses = Array.from(locks, ([id, { waitedNs, asMutexNs, waiters, byWaker }]): [number, LockUse] => {
    // A lock goes round among those who wait for it. Work comes from someone else.
    const passedOnNs = [...waiters].reduce((sum, waiter) => sum + (byWaker.get(waiter) ?? 0), 0);
    if (Math.max(asMutexNs, passedOnNs) > waitedNs / 2) return [id, 'contended'];
    return [id, waitedNs > (waiters.size * (toNs - fromNs)) / 2 ? 'idle' : 'signalled'];
  });
  return new Map(uses);
}

/** The longest in all comes first. */
export function lockRows(report: IndexedReport, filter: Filter): LockRow[] {
  const { profile, names } = report;
  const { durationNs, thread, resource } = profile.tables.syscalls!.columns;
  const waits = report.remember(lockWaits, filter);
  if (waits.length === 0) return [];
  const byLock = groupRows(
    waits,
    (row) => resource[row],
    () => 0,
  );
  const waiters = new Map<number, number>();
  const { keys } = groupRows(
    waits,
    (row) => resource[row],
    (row) => thread[row],
  );
  for (const id of keys.first.subarray(0, keys.count)) waiters.set(id, (waiters.get(id) ?? 0) + 1);
  const [uses, named] = [report.remember(usesOfLocks), new Map(names.locks?.map((lock) => [lock.resource, lock]))];

  const rows = sumDurations(byLock, durationNs).map(({ count, ...times }, group): LockRow => {
    const id = byLock.keys.first[group];
    const { process, address } = profile.resources[id] as Lock;
    const { name = null, unverified, doubt } = named.get(id) ?? {};
    const identity = {
      id,
      task: processTask(profile, process),
      address: address === null ? null : formatAddress(address),
    };
    return {
      ...identity,
      name,
      unverified,
      doubt,
      use: uses.get(id)!,
      waits: count,
      ...times,
      waiters: waiters.get(id)!,
    };
  });
  return rows.sort((a, b) => b.seconds - a.seconds);
}

export function lockDetail(report: IndexedReport, filter: Filter, id: number | null): LockDetail {
  const { profile } = report;
  const { durationNs, thread, resource } = profile.tables.syscalls!.columns;
  type Sums = Map<number, { waits: number; seconds: number }>;
  const [waiters, wakers, stacks]: Sums[] = [new Map(), new Map(), new Map()];
  forEachWait(report, filter, (row, waker, stack) => {
    if (resource[row] !== id) return;
    const add = (sums: Sums, key: number): void => {
      const { waits = 0, seconds = 0 } = sums.get(key) ?? {};
      sums.set(key, { waits: waits + 1, seconds: seconds + durationNs[row] / 1e9 });
    };
    add(waiters, thread[row]);
    if (waker !== undefined) add(wakers, profile.threads[waker]?.tid === 0 ? NONE : waker);
    if (stack !== NONE) add(stacks, stack);
  });
  const top = (sums: Sums): [number, { waits: number; seconds: number }][] =>
    largest(sums, MOST_DETAILS, ([, { seconds }]) => seconds);
  const tasks = (sums: Sums): LockDetail['waiters'] =>
    top(sums).map(([index, sum]) => ({ ...threadTask(profile, index), ...sum }));
  return {
    waiters: tasks(waiters),
    wakers: tasks(wakers),
    waiterCount: waiters.size,
    wakerCount: wakers.size,
    stacks: top(stacks).map(([stack, sum]) => ({ stack: functionsOfStack(report, stack), ...sum })),
  };
}

export const locksView = declareView({ parameters: PAGE_PARAMETERS, needs: ['syscalls'] }, (report, query) =>
  pageOf(report.remember(lockRows, query.filter), query, LOCK_TABLE),
);

export const lockView = declareView(
  { parameters: { lock: integerParameter(0, 2 ** 31) }, needs: ['syscalls'] },
  (report, { filter, lock }) => lockDetail(report, filter, lock),
);
