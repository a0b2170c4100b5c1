// From the address's `track`, `at`, `lane` and `within` to one slice.
import { NONE } from '@/lib/profile/profile';
import type { Filter } from '@/lib/query/filter';
import type { IndexedReport } from '@/lib/query/indexed-report';
import type { LaneName } from './describe';
import { nearestSlice, sliceAt, slicesAround, type Lane } from './lane';
import { laneNamesOf, laneOf } from './lanes';
import { prominence } from './slices';
import { allTracks, trackWithId, type Track } from './track-ids';

export interface FoundSlice {
  track: Track;
  laneName: LaneName;
  lane: Lane;
  slice: number;
}

/** What the address says to select a slice. */
export interface SlicePlace {
  track: string;
  lane: LaneName;
  atNs: number;
}

interface Aim {
  atNs: number;
  laneName: LaneName | null;
  withinNs: number | null;
}

function mostProminentNear(lane: Lane, atNs: number, withinNs: number): number {
  const [first, end] = slicesAround(lane, atNs - withinNs, atNs + withinNs);
  let best = NONE;
  for (let slice = first; slice < end; slice++) {
    if (lane.endNs[slice] < atNs - withinNs || lane.endNs[slice] - lane.startNs[slice] > 2 * withinNs) continue;
    if (best === NONE || prominence(lane, slice) > prominence(lane, best)) best = slice;
  }
  return best;
}

function sliceOfLane(lane: Lane, { atNs, withinNs }: Aim): number {
  const near = withinNs ? mostProminentNear(lane, atNs, withinNs) : NONE;
  const slice = near === NONE ? sliceAt(lane, atNs) : near;
  if (slice !== NONE) return slice;
  // A sample speaks for the time around it, and an address rounds times to the nanosecond.
  const nearest = nearestSlice(lane, atNs);
  return Math.abs(lane.startNs[nearest] - atNs) <= Math.max(1, lane.instantNs) ? nearest : NONE;
}

/** Without a lane, the first from the top that has something at that moment. */
export function findOnTrack(report: IndexedReport, filter: Filter, track: Track, aim: Aim): FoundSlice | null {
  for (const laneName of aim.laneName ? [aim.laneName] : laneNamesOf(report, filter, track)) {
    const lane = laneOf(report, filter, track, laneName);
    const slice = sliceOfLane(lane, aim);
    if (slice !== NONE) return { track, laneName, lane, slice };
  }
  return null;
}

/** A thread's id may have been used again, and then means the thread that had it at the moment. */
export function findSlice(report: IndexedReport, filter: Filter, id: string, aim: Aim): FoundSlice | null {
  const later = allTracks(report).threads.filter((track) => track.id.startsWith(`${id}.`));
  for (const track of [trackWithId(report, id), ...later]) {
    const found = findOnTrack(report, filter, track, aim);
    if (found) return found;
  }
  return null;
}

export function placeOf({ track, laneName, lane, slice }: FoundSlice): SlicePlace {
  return { track: track.id, lane: laneName, atNs: (lane.startNs[slice] + lane.endNs[slice]) / 2 };
}

/** The next slice in a direction that an address can select: a state of no length cannot be. */
export function neighbourOf(found: FoundSlice, step: -1 | 1): SlicePlace | null {
  const { lane } = found;
  for (let slice = found.slice + step; slice >= 0 && slice < lane.length; slice += step) {
    const place = placeOf({ ...found, slice });
    if (sliceOfLane(lane, { atNs: Math.round(place.atNs), laneName: null, withinNs: null }) === slice) return place;
  }
  return null;
}
