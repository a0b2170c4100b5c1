import { STATE_NAMES } from '@/lib/profile/profile';
import type { Report } from '@/lib/profile/report';
import { capabilitiesOf, cpusOf, lacking } from './about';
import { createCache } from './cache';
import { parseFilter, parseInteger, type Filter } from './filter';
import type { CpuHeatmap, SubsecondHeatmap, Timeline, Unavailable } from './results';
import { eventOf, markCpus, rangeNs, select, STATE_COUNT, unitOf, type Selection } from './selection';

const MOST_BUCKETS = 2000;
const MOST_HEATMAP_CELLS = 500_000;
const MOST_COLUMNS = 600;

const timelines = createCache<Timeline>(8);

export function timelineView(report: Report, query: URLSearchParams): Timeline | Unavailable {
  const filter = wholeRecording(parseFilter(query));
  const buckets = parseBuckets(query);
  const selection = (): Selection => select(report, filter);
  // Brushing changes only the time range, and so finds this here even when the rows have been forgotten.
  return (
    lacking(capabilitiesOf(report, eventOf(report.profile, filter)), 'samples', 'times') ??
    timelines(report, JSON.stringify([filter, buckets]), () => timelineOf(selection(), buckets))
  );
}

export function parseBuckets(query: URLSearchParams, usual = 240): number {
  return parseInteger(query, 'buckets', 1, MOST_BUCKETS) ?? usual;
}

export function wholeRecording(filter: Filter): Filter {
  return { ...filter, from: null, to: null };
}

export function timelineOf(selection: Selection, mostBuckets: number): Timeline {
  const { rows, values, samples, report } = selection;
  const durationNs = report.profile.recording.durationNs!;
  const { bucketNs, count } = bucketsOver(report, durationNs, mostBuckets);
  const { state } = samples;
  const timeNs = samples.timeNs!;
  const sums = new Float64Array(count * STATE_COUNT);
  for (let at = 0; at < rows.length; at++) {
    const row = rows[at];
    sums[bucketOf(timeNs[row], bucketNs, count) * STATE_COUNT + state[row]] += values ? values[row] : 1;
  }
  const series = STATE_NAMES.map((name, state) => [
    name,
    Array.from({ length: count }, (_, bucket) => sums[bucket * STATE_COUNT + state]),
  ]);
  return {
    unit: unitOf(selection.event),
    durationSeconds: durationNs / 1e9,
    bucketSeconds: bucketNs / 1e9,
    states: Object.fromEntries(series),
  };
}

export function cpuHeatmapView(report: Report, query: URLSearchParams): CpuHeatmap | Unavailable {
  const selection = select(report, parseFilter(query));
  const { rows, values, samples, filter, event, shownStates } = selection;
  const unavailable = lacking(capabilitiesOf(report, event), 'samples', 'times', 'cpus');
  if (unavailable) return unavailable;
  const { recording } = report.profile;
  const wanted = markCpus(filter);
  const cpus = cpusOf(report.profile, samples).filter(({ cpu }) => !wanted || wanted[cpu]);
  const range = rangeNs(filter);
  const fromNs = Math.max(0, range.fromNs);
  const mostBuckets = Math.min(parseBuckets(query, 120), Math.ceil(MOST_HEATMAP_CELLS / cpus.length));
  const { bucketNs, count } = bucketsOver(report, Math.min(recording.durationNs!, range.toNs) - fromNs, mostBuckets);

  const firstCell = new Int32Array(0x10000);
  cpus.forEach(({ cpu }, index) => (firstCell[cpu] = index * count));
  const sums = new Float64Array(cpus.length * count);
  const [state, cpu, timeNs] = [samples.state, samples.cpu!, samples.timeNs!];
  for (let at = 0; at < rows.length; at++) {
    const row = rows[at];
    if (state[row] >= shownStates) continue;
    sums[firstCell[cpu[row]] + bucketOf(timeNs[row] - fromNs, bucketNs, count)] += values ? values[row] : 1;
  }
  return {
    unit: unitOf(event),
    fromSeconds: fromNs / 1e9,
    bucketSeconds: bucketNs / 1e9,
    rows: cpus
      .map((row, index) => ({ ...row, values: [...sums.subarray(index * count, (index + 1) * count)] }))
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
  const { rows, values, samples, event, shownStates } = select(report, wholeRecording(parseFilter(query)));
  const unavailable = lacking(capabilitiesOf(report, event), 'samples', 'times');
  if (unavailable) return unavailable;
  const durationNs = report.profile.recording.durationNs!;
  const columnNs = Math.ceil(durationNs / 1e9 / MOST_COLUMNS) * 1e9;
  const ticks = Math.floor(columnNs / tickNs(report));
  const rowCount = Math.max(1, Math.min(parseInteger(query, 'rows', 1, 1000) ?? 50, ticks));
  const columnCount = Math.ceil(durationNs / columnNs);
  const sums = new Float64Array(columnCount * rowCount);
  const [state, timeNs] = [samples.state, samples.timeNs!];
  for (let at = 0; at < rows.length; at++) {
    const row = rows[at];
    if (state[row] < shownStates)
      sums[bucketOf(timeNs[row], columnNs / rowCount, sums.length)] += values ? values[row] : 1;
  }
  return {
    unit: unitOf(event),
    columnSeconds: columnNs / 1e9,
    rowSeconds: columnNs / rowCount / 1e9,
    columns: Array.from({ length: columnCount }, (_, at) => [...sums.subarray(at * rowCount, (at + 1) * rowCount)]),
    largest: largestOf(sums),
  };
}

function tickNs({ profile: { recording } }: Report): number {
  return recording.frequencyHz ? 1e9 / recording.frequencyHz : 1;
}

/** Buckets are a whole number of ticks long: otherwise some would hold one more, and a steady load would show stripes. */
function bucketsOver(report: Report, spanNs: number, mostBuckets: number): { bucketNs: number; count: number } {
  const tick = tickNs(report);
  const bucketNs = Math.max(1, Math.ceil(spanNs / mostBuckets / tick)) * tick;
  return { bucketNs, count: Math.max(1, Math.ceil(spanNs / bucketNs)) };
}

/** A sample at the very end belongs to the last bucket. */
function bucketOf(timeNs: number, bucketNs: number, count: number): number {
  const bucket = (timeNs / bucketNs) | 0;
  return bucket < 0 ? 0 : bucket < count ? bucket : count - 1;
}

function largestOf(values: Float64Array): number {
  return values.reduce((a, b) => Math.max(a, b), 0);
}
