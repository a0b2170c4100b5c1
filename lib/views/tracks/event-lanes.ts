// The lanes in which a slice is one system call, sample, interrupt or block request.
import { CallFlag, DiskOperation, InterruptKind, Seen } from '@/lib/profile/event-kinds';
import { measuresCpuTime } from '@/lib/profile/event-names';
import { NONE, STATE_NAMES, type SampledEvent } from '@/lib/profile/profile';
import type { Filter } from '@/lib/query/filter';
import { markStates } from '@/lib/query/filter-marks';
import type { IndexedReport } from '@/lib/query/indexed-report';
import { markBinsIn } from '@/lib/query/objects';
import { samplesOf } from '@/lib/query/sample-index';
import { eventOf } from '@/lib/query/selection';
import { lastOpenCalls } from '../syscalls/single-calls';
import { endOfTrace } from '../waiting/stretches';
import { Tone } from './describe';
import { eventRows, sampleRowsInOrder } from './event-rows';
import { LaneBuilder, type Lane } from './lane';

/** The period of a thread's only sample, where the input gives no rate. */
const LONE_SAMPLE_NS = 1e6;

/** A call that was under way when the trace ended lasts until then. Any other with only one record is a moment. */
export function callLane(report: IndexedReport, thread: number): Lane {
  const lane = new LaneBuilder();
  const rows = eventRows(report, 'callsByThread', thread);
  if (rows.length === 0) return lane.finish();
  const { timeNs, durationNs, seen, flags, error } = report.profile.tables.syscalls!.columns;
  const underWay = seen[rows.at(-1)!] === Seen.ENTRY ? report.remember(lastOpenCalls)[thread] : NONE;
  for (const row of rows) {
    const endNs = timeNs[row] + (seen[row] === Seen.BOTH ? durationNs[row] : 0);
    const tone = flags[row] & CallFlag.SPANS_LOSS ? Tone.lost : error[row] ? Tone.failed : Tone.call;
    lane.add(timeNs[row], row === underWay ? endOfTrace(report.profile) : endNs, tone, row);
  }
  return lane.finish();
}

/** The time between two samples of a thread that runs all along. */
function periodNs({ profile }: IndexedReport, event: SampledEvent, rows: Int32Array): number {
  const { frequencyHz } = profile.recording;
  if (frequencyHz && (measuresCpuTime(event.name) || profile.events.length === 1)) return 1e9 / frequencyHz;
  const timeNs = event.samples.timeNs!;
  const gaps = Float64Array.from(rows.subarray(1), (row, at) => timeNs[row] - timeNs[rows[at]]).filter(
    (gap) => gap > 0,
  );
  return gaps.sort()[gaps.length >> 1] ?? LONE_SAMPLE_NS;
}

/** Idle samples are left out: an idle CPU is a blank one. */
export function sampleLane(report: IndexedReport, filter: Filter, by: 'thread' | 'cpu', key: number): Lane {
  const lane = new LaneBuilder();
  const event = eventOf(report.profile, filter);
  const rows = sampleRowsInOrder(report, event, by, key);
  if (rows.length === 0) return lane.finish();
  const { timeNs, state } = event.samples;
  const wanted = markStates(filter) ?? STATE_NAMES.map((name) => name !== 'IDLE');
  const index = samplesOf(report, event);
  const wantedBins = filter.objects && markBinsIn(index, filter.objects);
  for (const row of rows) {
    if (!wanted[state[row]] || (wantedBins && !wantedBins[index.bins.ofRow[row]])) continue;
    lane.add(timeNs![row], timeNs![row], Tone.USER + state[row], row);
  }
  return lane.finish(periodNs(report, event, rows));
}

/** Calls from other CPUs are among the hard ones. */
export function interruptLane(report: IndexedReport, cpu: number, which: 'hard' | 'soft'): Lane {
  const lane = new LaneBuilder();
  const columns = report.profile.tables.interrupts?.columns;
  for (const row of eventRows(report, 'interruptsByCpu', cpu)) {
    const { timeNs, durationNs, kind } = columns!;
    if ((kind[row] === InterruptKind.SOFT) !== (which === 'soft')) continue;
    lane.add(timeNs[row], timeNs[row] + durationNs[row], Tone[which], row);
  }
  return lane.finish();
}

const TONE_OF_OPERATION: Record<number, number> = {
  [DiskOperation.READ]: Tone.read,
  [DiskOperation.WRITE]: Tone.write,
};

/** From issue to completion, in as many lanes as it takes. A request with one record is a moment. */
export function requestLanes(report: IndexedReport, device: number, mostLanes: number): Lane[] {
  const lanes: LaneBuilder[] = [];
  const freeFromNs: number[] = [];
  const columns = report.profile.tables.requests?.columns;
  for (const row of eventRows(report, 'requestsByDevice', device)) {
    const { timeNs, durationNs, seen, operation } = columns!;
    let depth = 0;
    while (freeFromNs[depth] > timeNs[row] && depth < mostLanes - 1) depth++;
    const endNs = timeNs[row] + (seen[row] === Seen.BOTH ? durationNs[row] : 0);
    freeFromNs[depth] = endNs;
    lanes[depth] ??= new LaneBuilder();
    lanes[depth].add(timeNs[row], endNs, TONE_OF_OPERATION[operation[row]] ?? Tone.otherRequest, row);
  }
  return lanes.map((lane) => lane.finish());
}
