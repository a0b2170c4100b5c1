import { STATE_NAMES, type Profile, type StateName } from '@/lib/profile/profile';
import type { Filter } from '@/lib/query/filter';
import { markCpus, rangeNs } from '@/lib/query/filter-marks';
import type { IndexedReport } from '@/lib/query/indexed-report';
import { integerParameter } from '@/lib/query/parameters';
import type { SampleIndex } from '@/lib/query/sample-index';
import { select, unitOf, type Selection } from '@/lib/query/selection';
import { byTime, byTimeAnd, type Buckets } from '@/lib/query/tallies';
import { isProfile } from '../capabilities';
import { declareView } from '../view';

/** Always of the whole recording, so `from` and `to` are ignored. */
export interface Timeline {
  unit: string;
  durationSeconds: number;
  /** The last bucket ends at `durationSeconds`, and may be shorter. */
  bucketSeconds: number;
  states: Record<StateName, number[]>;
  /** The times of the first and the last sample, whatever the filter. A trace can have other records beyond them. */
  sampled: { fromSeconds: number; toSeconds: number };
}

/** Of the selected time. */
export interface CpuHeatmap {
  unit: string;
  fromSeconds: number;
  bucketSeconds: number;
  /** By NUMA node, then CPU. A value for each bucket. */
  rows: { cpu: number; node: number | null; values: number[] }[];
  largest: number;
  /** The value of a CPU that is busy for a whole bucket, where the rate is known. */
  full: number | null;
}

/** Of the whole recording, so `from` and `to` are ignored. */
export interface SubsecondHeatmap {
  unit: string;
  /** 1, unless the recording is too long for that. */
  columnSeconds: number;
  rowSeconds: number;
  /** `columns[c][r]` starts at `c * columnSeconds + r * rowSeconds`. */
  columns: number[][];
  largest: number;
}

const MOST_BUCKETS = 2000;
/** A timeline's buckets are whole numbers of these, so that timelines of different widths share their edges. */
const FINEST_BUCKETS = 4000;
const MOST_HEATMAP_CELLS = 500_000;
const MOST_COLUMNS = 600;

/** At most so many. */
export const BUCKETS = integerParameter(1, MOST_BUCKETS);

export const timelineView = declareView(
  { parameters: { buckets: BUCKETS }, needs: ['samples', 'times'] },
  (report, query) =>
    // Brushing changes only the time range, which this ignores, so it is kept for longer than its selection.
    report.remember(wholeTimeline, wholeRecording(query.filter), timelineBuckets(report.profile, query.buckets)),
);

function wholeTimeline(report: IndexedReport, filter: Filter, buckets: Buckets): Timeline {
  const selection = select(report, filter);
  return timelineOf(selection, selection.sums(byTime, buckets), buckets);
}

function tickNs({ recording }: Profile): number {
  return recording.frequencyHz ? 1e9 / recording.frequencyHz : 1;
}

/** Buckets of whole steps, such as ticks: otherwise some would hold one more, and a steady load would show stripes. */
function bucketsOver(fromNs: number, toNs: number, stepNs: number, mostBuckets: number): Buckets {
  const spanNs = toNs - fromNs;
  const bucketNs = Math.max(1, Math.ceil(spanNs / mostBuckets / stepNs)) * stepNs;
  return { fromNs, bucketNs, count: Math.max(1, Math.ceil(spanNs / bucketNs)) };
}

export function timelineBuckets(profile: Profile, mostBuckets: number | null): Buckets {
  const durationNs = profile.recording.durationNs ?? 0;
  const finest = bucketsOver(0, durationNs, tickNs(profile), FINEST_BUCKETS);
  return bucketsOver(0, durationNs, finest.bucketNs, mostBuckets ?? 240);
}

export function wholeRecording(filter: Filter): Filter {
  return { ...filter, from: null, to: null };
}

/** `sums` are those of the `byTime` tally. */
export function timelineOf(selection: Selection, sums: Float64Array, { bucketNs, count }: Buckets): Timeline {
  const series = STATE_NAMES.map((name, state) => [name, rowOf(sums, state, count)]);
  return {
    unit: unitOf(selection.event),
    durationSeconds: selection.report.profile.recording.durationNs! / 1e9,
    bucketSeconds: bucketNs / 1e9,
    states: Object.fromEntries(series),
    sampled: selection.index.remember(sampledRange),
  };
}

function sampledRange({ tracks, table: { timeNs } }: SampleIndex): Timeline['sampled'] {
  let [fromNs, toNs] = [Infinity, 0];
  for (const { rows } of tracks) {
    fromNs = Math.min(fromNs, timeNs![rows[0]]);
    toNs = Math.max(toNs, timeNs![rows[rows.length - 1]]);
  }
  return { fromSeconds: Math.min(fromNs, toNs) / 1e9, toSeconds: toNs / 1e9 };
}

export const cpuHeatmapView = declareView(
  {
    parameters: { buckets: BUCKETS },
    needs: ['samples', 'times', 'cpus'],
    tab: { id: 'heatmap', label: 'Heat maps', shownWhen: isProfile },
  },
  (report, { filter, buckets }) => cpuHeatmapOf(select(report, filter), buckets ?? 120),
);

function cpuHeatmapOf(selection: Selection, wantedBuckets: number): CpuHeatmap {
  const { report, index, filter, event, values } = selection;
  const { recording } = report.profile;
  const wanted = markCpus(filter);
  const cpus = index.cpus.filter(({ cpu }) => !wanted || wanted[cpu]);
  const range = rangeNs(filter);
  const fromNs = Math.max(0, range.fromNs);
  const mostBuckets = Math.min(wantedBuckets, Math.ceil(MOST_HEATMAP_CELLS / cpus.length));
  const toNs = Math.min(recording.durationNs!, range.toNs);
  const buckets = bucketsOver(fromNs, toNs, tickNs(report.profile), mostBuckets);
  const { bucketNs, count } = buckets;

  const rowOfCpu = new Map(cpus.map(({ cpu }, row) => [cpu, row]));
  const tracks = selection.tracks.filter(({ state }) => state < selection.shownStates);
  const sums = byTimeAnd({ index, tracks, values }, buckets, cpus.length, ({ cpu }) => rowOfCpu.get(cpu)!);
  return {
    unit: unitOf(event),
    fromSeconds: fromNs / 1e9,
    bucketSeconds: bucketNs / 1e9,
    rows: cpus
      .map((row, at) => ({ ...row, values: rowOf(sums, at, count) }))
      .sort((a, b) => (a.node ?? Number.MAX_VALUE) - (b.node ?? Number.MAX_VALUE)),
    largest: largestOf(sums),
    full: fullCpu(selection, bucketNs),
  };
}

function fullCpu({ report, event }: Selection, bucketNs: number): number | null {
  const { frequencyHz } = report.profile.recording;
  if (unitOf(event) === 'nanoseconds') return bucketNs;
  return frequencyHz && unitOf(event) === 'samples' ? (bucketNs / 1e9) * frequencyHz : null;
}

export const subsecondHeatmapView = declareView(
  { parameters: { rows: integerParameter(1, 1000) }, needs: ['samples', 'times'] },
  (report, { filter, rows }) => report.remember(subsecondHeatmapOf, wholeRecording(filter), rows ?? 50),
);

function subsecondHeatmapOf(report: IndexedReport, filter: Filter, mostRows: number): SubsecondHeatmap {
  const selection = select(report, filter);
  const { event } = selection;
  const durationNs = report.profile.recording.durationNs!;
  const columnNs = Math.ceil(durationNs / 1e9 / MOST_COLUMNS) * 1e9;
  const ticks = Math.floor(columnNs / tickNs(report.profile));
  const rowCount = Math.max(1, Math.min(mostRows, ticks));
  const columnCount = Math.ceil(durationNs / columnNs);
  const count = columnCount * rowCount;
  const byState = selection.sums(byTime, { fromNs: 0, bucketNs: columnNs / rowCount, count });
  const sums = new Float64Array(count);
  for (let at = 0; at < selection.shownStates * count; at++) sums[at % count] += byState[at];
  return {
    unit: unitOf(event),
    columnSeconds: columnNs / 1e9,
    rowSeconds: columnNs / rowCount / 1e9,
    columns: Array.from({ length: columnCount }, (_, at) => rowOf(sums, at, rowCount)),
    largest: largestOf(sums),
  };
}

/** Entry by entry, since spreading a typed array is ten times slower. */
function rowOf(sums: Float64Array, index: number, width: number): number[] {
  const row: number[] = [];
  for (let at = index * width; row.length < width; at++) row.push(sums[at]);
  return row;
}

function largestOf(values: Float64Array): number {
  return values.reduce((a, b) => Math.max(a, b), 0);
}
