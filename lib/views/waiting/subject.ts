// Whose time to split. Most of all threads' time is idleness, so a filter that names no thread stands for fewer.
import { parseFilter, type Filter } from '@/lib/query/filter';
import { tracedRange } from '@/lib/query/events';
import { markThreads } from '@/lib/query/filter-marks';
import type { IndexedReport } from '@/lib/query/indexed-report';
import { bottleneckOf } from './bottleneck';
import { isCollectorThread } from './like-threads';
import { timedThreads } from './waiting';

export interface Subject {
  filter: Filter;
  /** `bottleneck`: the threads that feel it. `work`: where there is none, those that were at work. */
  chosenBy: 'filter' | 'bottleneck' | 'work' | 'all';
}

/** A thread is at work if it runs, queues or sleeps uninterruptibly for this share of the chosen time. */
const LEAST_WORK = 0.05;

export function subjectOf(report: IndexedReport, filter: Filter, wantsAll: boolean | null): Subject {
  if (markThreads(report.profile, filter)) return { filter, chosenBy: 'filter' };
  if (wantsAll) return { filter, chosenBy: 'all' };
  const bottleneck = bottleneckOf(report);
  if (bottleneck) {
    const { tids, comms } = parseFilter(new URLSearchParams(bottleneck.waiters));
    return { filter: { ...filter, tids, comms }, chosenBy: 'bottleneck' };
  }
  const { fromNs, toNs } = tracedRange(report.profile, filter);
  const leastSeconds = ((toNs - fromNs) / 1e9) * LEAST_WORK;
  const tids = timedThreads(report, filter)
    .filter((row) => row.runSeconds + row.runQueueSeconds + row.uninterruptibleSeconds >= leastSeconds)
    .filter(({ thread }) => !isCollectorThread(report.profile, thread))
    .flatMap(({ tid }) => tid ?? []);
  return tids.length > 0 ? { filter: { ...filter, tids }, chosenBy: 'work' } : { filter, chosenBy: 'all' };
}
