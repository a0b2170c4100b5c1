import type { Filter, Query } from '@/lib/query/filter';
import { markCpus, markThreads } from '@/lib/query/filter-marks';
import type { IndexedReport } from '@/lib/query/indexed-report';
import { searchOf } from '@/lib/query/search';
import { counted, eventOf, select } from '@/lib/query/selection';
import { byKey } from '@/lib/query/tallies';
import { processName } from '@/lib/query/thread-groups';
import { declareView, type Unavailable } from '../view';
import { capabilitiesOf, whenMissing } from '../capabilities';
import { threadClocks, totalSeconds } from '../waiting/thread-times';
import { hasTimeline, type LaneName, type Span } from './describe';
import { eventRows } from './event-rows';
import { laneNamesOf } from './lanes';
import { boundsOf, LIST_PARAMETERS, PAGE_ONLY_PARAMETERS } from './parameters';
import { allTracks, type Track } from './track-ids';

export interface ListedTrack extends Omit<Track, 'index'> {
  /** A thread's. */
  tid?: number | null;
  lanes: LaneName[];
}

export interface TrackGroup {
  /** `cpus`, `disks`, or such as `process7`. */
  id: string;
  name: string;
  pid?: number | null;
  tracks: ListedTrack[];
}

export interface TrackList extends Span {
  /** CPUs, disks, and then the processes, busiest first. */
  groups: TrackGroup[];
  /** Those that `keep` names, whatever the filter and the search. */
  kept: ListedTrack[];
  /** Threads that are not listed, because there are too many. */
  omitted: number;
}

const MOST_THREADS = 3000;

/** Null where there is something to draw. */
export function whyNoTimeline(report: IndexedReport, filter: Filter): Unavailable | null {
  const has = capabilitiesOf(report, eventOf(report.profile, filter));
  return hasTimeline(has) ? null : { unavailable: whenMissing('times') };
}

/** By thread: how much it has to show within the filter's time and CPUs. 0 is nothing. */
function activityOfThreads(report: IndexedReport, filter: Filter): Float64Array {
  const { threads, tables } = report.profile;
  const selection = counted(select(report, filter));
  const samples = byKey(selection, selection.samples.thread, threads.length);
  const clocks = tables.scheduler && threadClocks(report, filter);
  return samples.map((sampleCount, thread) => {
    const callCount = eventRows(report, 'callsByThread', thread).length;
    if (!clocks) return sampleCount + callCount;
    const times = clocks.timesOf(thread);
    const busySeconds = times.runSeconds + times.runQueueSeconds + times.uninterruptibleSeconds;
    if (totalSeconds(times) > 0) return busySeconds || Number.MIN_VALUE;
    // A thread that was never switched may have run all along.
    return sampleCount / (report.profile.recording.frequencyHz ?? 1) + callCount * Number.MIN_VALUE;
  });
}

/** All the tracks that pass a filter, in the order of the page. */
export function filteredTracks(report: IndexedReport, filter: Filter): Track[] {
  const { profile } = report;
  const { threads, cpus, disks } = allTracks(report);
  const [wantedThreads, wantedCpus] = [markThreads(profile, filter), markCpus(filter)];
  const activity = activityOfThreads(report, filter);
  const ofProcess = new Float64Array(profile.processes.length);
  const processOf = ({ index }: Track): number => profile.threads[index].process;
  const shown = threads.filter(
    ({ index }) => profile.threads[index].tid !== 0 && activity[index] > 0 && (!wantedThreads || wantedThreads[index]),
  );
  for (const track of shown) ofProcess[processOf(track)] += activity[track.index];
  shown.sort(
    (a, b) =>
      ofProcess[processOf(b)] - ofProcess[processOf(a)] ||
      processOf(a) - processOf(b) ||
      (profile.threads[a.index].tid ?? 0) - (profile.threads[b.index].tid ?? 0),
  );
  const tracks = [...cpus.filter(({ index }) => !wantedCpus || wantedCpus[index]), ...disks, ...shown];
  return tracks.filter((track) => laneNamesOf(report, filter, track).length > 0);
}

export function groupOf({ profile }: IndexedReport, { kind, index }: Track): Omit<TrackGroup, 'tracks'> {
  if (kind !== 'thread') return kind === 'cpu' ? { id: 'cpus', name: 'CPUs' } : { id: 'disks', name: 'Disks' };
  const { process } = profile.threads[index];
  return {
    id: `process${process}`,
    name: processName(profile.processes[process]),
    pid: profile.processes[process].pid,
  };
}

export function listed(report: IndexedReport, filter: Filter, track: Track): ListedTrack {
  const { index, ...shown } = track;
  const ofThread = track.kind === 'thread' && { tid: report.profile.threads[index].tid };
  return { ...shown, ...ofThread, lanes: laneNamesOf(report, filter, track) };
}

function trackList(report: IndexedReport, query: Query<typeof LIST_PARAMETERS>): TrackList | Unavailable {
  const { filter } = query;
  const unavailable = whyNoTimeline(report, filter);
  if (unavailable) return unavailable;
  const matches = searchOf(query);
  const groups = new Map<string, TrackGroup>();
  let threadCount = 0;
  for (const track of report.remember(filteredTracks, filter)) {
    const group = groupOf(report, track);
    if (matches && ![track.name, track.id, group.name, `${group.pid ?? ''}`].some(matches)) continue;
    if (track.kind === 'thread' && ++threadCount > MOST_THREADS) continue;
    if (!groups.has(group.id)) groups.set(group.id, { ...group, tracks: [] });
    groups.get(group.id)!.tracks.push(listed(report, filter, track));
  }
  const kept = [...new Set(query.keep)].flatMap((id) => allTracks(report).byId.get(id) ?? []);
  return {
    ...boundsOf(report.profile, filter),
    groups: [...groups.values()],
    kept: kept.map((track) => listed(report, filter, track)),
    omitted: Math.max(0, threadCount - MOST_THREADS),
  };
}

export const tracksView = declareView(
  {
    parameters: LIST_PARAMETERS,
    tab: {
      id: 'tracks',
      label: 'Timeline',
      shownWhen: hasTimeline,
      alwaysFiltered: true,
      parameters: PAGE_ONLY_PARAMETERS,
    },
  },
  trackList,
);
