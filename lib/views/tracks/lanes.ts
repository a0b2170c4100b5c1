import { LRUCache } from 'lru-cache';
import type { Filter } from '@/lib/query/filter';
import type { IndexedReport } from '@/lib/query/indexed-report';
import { eventOf } from '@/lib/query/selection';
import { REQUEST_LANES, type LaneName } from './describe';
import { callLane, interruptLane, requestLanes, sampleLane } from './event-lanes';
import { eventRows, sampleRows } from './event-rows';
import { BYTES_OF_A_SLICE, LaneBuilder, type Lane } from './lane';
import { cpuStates, hasStates, threadStates } from './scheduler-lanes';
import { stackLane } from './stack-lane';
import type { Track } from './track-ids';

/** Lanes are made when they come into sight. This holds several screens of the busiest. */
const KEPT_BYTES = 128 * 2 ** 20;
const BYTES_OF_A_LANE = 1024 * BYTES_OF_A_SLICE;
const EMPTY_LANE = new LaneBuilder().finish();

function newCache(): LRUCache<string, Lane[]> {
  const bytesOf = (lanes: Lane[]): number =>
    lanes.reduce((sum, { length }) => sum + length * BYTES_OF_A_SLICE, BYTES_OF_A_LANE);
  return new LRUCache({ maxSize: KEPT_BYTES, sizeCalculation: bytesOf });
}

function kept(report: IndexedReport, key: unknown[], make: () => Lane[]): Lane[] {
  const [cache, text] = [report.remember(newCache), JSON.stringify(key)];
  const lanes = cache.get(text) ?? make();
  cache.set(text, lanes);
  return lanes;
}

function lanesOfDisk(report: IndexedReport, { id, index }: Track): Lane[] {
  return kept(report, [id], () => requestLanes(report, index, REQUEST_LANES.length));
}

function makeLane(report: IndexedReport, filter: Filter, track: Track, name: LaneName): Lane {
  const { kind, index } = track;
  if (name === 'samples') return sampleLane(report, filter, kind === 'cpu' ? 'cpu' : 'thread', index);
  if (kind === 'cpu') {
    if (name === 'hard' || name === 'soft') return interruptLane(report, index, name);
    return name === 'state' ? cpuStates(report, index) : EMPTY_LANE;
  }
  if (name === 'state') return threadStates(report, index);
  if (name === 'calls') return callLane(report, index);
  if (name !== 'chart') return EMPTY_LANE;
  const [samples, states] = [laneOf(report, filter, track, 'samples'), laneOf(report, filter, track, 'state')];
  return stackLane(report, eventOf(report.profile, filter).samples, samples, states);
}

/** Empty where the track has no such lane. The filter's event, states and objects choose among samples. */
export function laneOf(report: IndexedReport, filter: Filter, track: Track, name: LaneName): Lane {
  if (track.kind === 'disk')
    return lanesOfDisk(report, track)[REQUEST_LANES.findIndex((each) => each === name)] ?? EMPTY_LANE;
  const ofSamples = name === 'samples' || name === 'chart' ? [filter.event, filter.states, filter.objects] : [];
  return kept(report, [track.id, name, ...ofSamples], () => [makeLane(report, filter, track, name)])[0];
}

/** Those that the track has records for, from the top. A flame chart is shown only on request, and is not among them. */
export function laneNamesOf(report: IndexedReport, filter: Filter, track: Track): LaneName[] {
  const { kind, index } = track;
  if (kind === 'disk') return REQUEST_LANES.slice(0, lanesOfDisk(report, track).length);
  const isThread = kind === 'thread';
  const hasInterrupts = !isThread && eventRows(report, 'interruptsByCpu', index).length > 0;
  const lanes: [LaneName, boolean][] = [
    ['state', isThread ? hasStates(report, index) : !!report.profile.tables.scheduler],
    ['calls', isThread && eventRows(report, 'callsByThread', index).length > 0],
    ['hard', hasInterrupts],
    ['soft', hasInterrupts],
    ['samples', sampleRows(report, eventOf(report.profile, filter), kind, index).length > 0],
  ];
  return lanes.flatMap(([name, isPresent]) => (isPresent ? name : []));
}
