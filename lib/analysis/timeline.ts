import { STATE_NAMES, type Profile } from '@/lib/profile/profile';
import type { Report } from '@/lib/profile/report';
import { capabilitiesOf, lacking } from './about';
import { cpusOf } from './cpus';
import { createCache } from './cache';
import { parseFilter, parseInteger, type Filter } from './filter';
import { addByTime, type Buckets } from './lane-sums';
import type { CpuHeatmap, SubsecondHeatmap, Timeline, Unavailable } from './results';
import { markCpus, rangeNs } from './rows';
import { eventOf, select, unitOf, type Selection } from './selection';
import { byTime } from './tallies';

const MOST_BUCKETS = 2000;
/** A timeline's buckets are whole numbers of these, so that timelines of different widths share their edges. */
const FINEST_BUCKETS = 4000;
const MOST_HEATMAP_CELLS = 500_000;
const MOST_COLUMNS = 600;

// Brushing changes only the time range, which these ignore, so they are kept for longer than their selections.
const timelines = createCache<Timeline>(8);
const subsecondHeatmaps = createCache<SubsecondHeatmap>(4);

export function timelineView(report: Report, query: URLSearchParams): Timeline | Unavailable {
  const filter = wholeRecording(parseFilter(query));
  const buckets = timelineBuckets(report.profile, query);
  return (
    lacking(capabilitiesOf(report, eventOf(report.profile, filter)), 'samples', 'times') ??
    timelines(report, JSON.stringify([filter, buckets]), () => {
      const selection = select(report, filter);
      return timelineOf(selection, selection.sums(byTime(selection.samples, buckets)), buckets);
    })
  );
}

function parseBuckets(query: URLSearchParams, usual: number): number {
  return parseInteger(query, 'buckets', 1, MOST_BUCKETS) ?? usual;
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

export function timelineBuckets(profile: Profile, query: URLSearchParams): Buckets {
  const durationNs = profile.recording.durationNs ?? 0;
  const finest = bucketsOver(0, durationNs, tickNs(profile), FINEST_BUCKETS);
  return bucketsOver(0, durationNs, finest.bucketNs, parseBuckets(query, 240));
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
  };
}

export function cpuHeatmapView(report: Report, query: URLSearchParams): CpuHeatmap | Unavailable {
  const selection = select(report, parseFilter(query));
  const { samples, filter, event } = selection;
  const unavailable = lacking(capabilitiesOf(report, event), 'samples', 'times', 'cpus');
  if (unavailable) return unavailable;
  const { recording } = report.profile;
  const wanted = markCpus(filter);
  const cpus = cpusOf(report.profile, samples).filter(({ cpu }) => !wanted || wanted[cpu]);
  const range = rangeNs(filter);
  const fromNs = Math.max(0, range.fromNs);
  const mostBuckets = Math.min(parseBuckets(query, 120), Math.ceil(MOST_HEATMAP_CELLS / cpus.length));
  const toNs = Math.min(recording.durationNs!, range.toNs);
  const buckets = bucketsOver(fromNs, toNs, tickNs(report.profile), mostBuckets);
  const { bucketNs, count } = buckets;

  const firstCell = new Map(cpus.map(({ cpu }, index) => [cpu, index * count]));
  const sums = new Float64Array(cpus.length * count);
  const worth = { values: selection.values, sign: 1 };
  for (const lane of selection.lanes) {
    if (lane.state < selection.shownStates)
      addByTime(sums, lane, worth, samples.timeNs!, buckets, firstCell.get(lane.cpu)!);
  }
  return {
    unit: unitOf(event),
    fromSeconds: fromNs / 1e9,
    bucketSeconds: bucketNs / 1e9,
    rows: cpus
      .map((row, index) => ({ ...row, values: rowOf(sums, index, count) }))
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

export function subsecondHeatmapView(report: Report, query: URLSearchParams): SubsecondHeatmap | Unavailable {
  const selection = select(report, wholeRecording(parseFilter(query)));
  const mostRows = parseInteger(query, 'rows', 1, 1000) ?? 50;
  return (
    lacking(capabilitiesOf(report, selection.event), 'samples', 'times') ??
    subsecondHeatmaps(report, JSON.stringify([selection.filter, mostRows]), () =>
      subsecondHeatmapOf(selection, mostRows),
    )
  );
}

function subsecondHeatmapOf(selection: Selection, mostRows: number): SubsecondHeatmap {
  const { report, event } = selection;
  const durationNs = report.profile.recording.durationNs!;
  const columnNs = Math.ceil(durationNs / 1e9 / MOST_COLUMNS) * 1e9;
  const ticks = Math.floor(columnNs / tickNs(report.profile));
  const rowCount = Math.max(1, Math.min(mostRows, ticks));
  const columnCount = Math.ceil(durationNs / columnNs);
  const count = columnCount * rowCount;
  const byState = selection.sums(byTime(selection.samples, { fromNs: 0, bucketNs: columnNs / rowCount, count }));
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
