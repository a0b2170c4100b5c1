import { group } from 'd3-array';
import { NONE } from '@/lib/profile/profile';
import type { IndexedReport } from '@/lib/query/indexed-report';
import { endingsOf } from './endings';
import { likeThreadsOf } from './like-threads';
import { stretchesOf } from './stretches';

/** Fewer like threads than this may each happen to be the only one that waits for some lock. */
const LEAST_THREADS = 8;

/**
 * Java and Go put each thread to sleep on a futex of its own, whatever lock it waits for. These are such futexes, as
 * indexes into `resources`: they have no name, and many like threads each have one that no other thread waits on.
 */
export function findOwnFutexes(report: IndexedReport): Set<number> {
  const { ofThread } = likeThreadsOf(report);
  const named = new Set(report.names.locks?.map(({ resource }) => resource));
  const unshared = [...findOnlyWaiters(report)].filter(([lock, thread]) => thread !== NONE && !named.has(lock));
  const pools = [...group(unshared, ([, thread]) => ofThread[thread]).values()];
  const large = pools.filter((pairs) => new Set(pairs.map(([, thread]) => thread)).size >= LEAST_THREADS);
  return new Set(large.flat().map(([lock]) => lock));
}

/** For each lock that was waited for, the thread that did, or NONE if several did. */
function findOnlyWaiters(report: IndexedReport): Map<number, number> {
  const { first, end, wait } = stretchesOf(report);
  const { resource } = endingsOf(report);
  const isLock = Uint8Array.from(report.profile.resources, ({ kind }) => Number(kind === 'lock'));
  const waiters = new Map<number, number>();
  for (let thread = 0; thread < first.length; thread++) {
    for (let row = first[thread]; row < end[thread]; row++) {
      const awaited = wait[row] === NONE ? NONE : resource[wait[row]];
      if (awaited === NONE || !isLock[awaited]) continue;
      waiters.set(awaited, (waiters.get(awaited) ?? thread) === thread ? thread : NONE);
    }
  }
  return waiters;
}
