// The chain of wakeups behind a slice, as places on the timeline.
import { NONE } from '@/lib/profile/profile';
import type { Filter } from '@/lib/query/filter';
import type { IndexedReport } from '@/lib/query/indexed-report';
import { causeLabel, type CauseKind } from '../waiting/describe';
import { wakeupChain, type WakeupLink } from '../waiting/wakeup-chain';
import { findOnTrack, type FoundSlice } from './find-slice';
import { slicesAround } from './lane';
import { laneNamesOf, laneOf } from './lanes';
import { allTracks, type Track } from './track-ids';

export interface FoundWakeup {
  sleeper: Track;
  sleptNs: number;
  wokenNs: number;
  /** The waking thread, or the disk, peer or timer. */
  by: string;
  /** The waker's run, the request that completed, or else the CPU's turn in which the interrupt came. */
  source: FoundSlice | null;
  /** The system call that the sleeper was in. */
  call: FoundSlice | null;
}

/** A wakeup follows the completion that caused it well within this time. */
const LONGEST_COMPLETION_NS = 1e8;

/** The last of a disk's requests to complete by then. */
function completedBy(report: IndexedReport, filter: Filter, track: Track, timeNs: number): FoundSlice | null {
  let latest: FoundSlice | null = null;
  for (const laneName of laneNamesOf(report, filter, track)) {
    const lane = laneOf(report, filter, track, laneName);
    const [first, end] = slicesAround(lane, timeNs - LONGEST_COMPLETION_NS, timeNs);
    for (let slice = first; slice < end; slice++) {
      const isLater = !latest || lane.endNs[slice] > latest.lane.endNs[latest.slice];
      if (isLater && lane.endNs[slice] <= timeNs) latest = { track, laneName, lane, slice };
    }
  }
  return latest;
}

/** What ended a sleep, where that was no thread. */
export function causeName(kind: CauseKind, detail: string | null): string {
  return kind === 'timer' ? 'a timer' : causeLabel({ kind, detail, thread: '' });
}

/** From the sleep that the thread was in at that moment, or had last been in, back to the first cause. */
export function wakeupsBehind(report: IndexedReport, filter: Filter, thread: number, timeNs: number): FoundWakeup[] {
  const { threads, disks, byId } = allTracks(report);
  const { cpu } = report.profile.tables.scheduler!.columns;
  const find = (track: Track, laneName: 'state' | 'calls', atNs: number): FoundSlice | null =>
    findOnTrack(report, filter, track, { atNs, laneName, withinNs: null });

  function sourceOf({ waker, cause, wakeup, wokenNs }: WakeupLink): FoundSlice | null {
    if (waker !== NONE) return find(threads[waker], 'state', wokenNs);
    const disk = cause?.kind === 'disk' && disks.find(({ name }) => name === cause.detail);
    if (disk) return completedBy(report, filter, disk, wokenNs);
    return wakeup === NONE ? null : find(byId.get(`cpu${cpu[wakeup]}`)!, 'state', wokenNs);
  }

  return wakeupChain(report, thread, timeNs).map((link) => ({
    sleeper: threads[link.sleeper],
    sleptNs: link.sleptNs,
    wokenNs: link.wokenNs,
    by: link.cause ? causeName(link.cause.kind, link.cause.detail) : threads[link.waker].name,
    source: sourceOf(link),
    call: find(threads[link.sleeper], 'calls', (link.sleptNs + link.wokenNs) / 2),
  }));
}
