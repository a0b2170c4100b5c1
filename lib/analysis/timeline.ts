import { STATE_NAMES, type SampleTable } from '@/lib/profile/profile';
import type { Report } from '@/lib/profile/report';
import { capabilitiesOf, lacking } from './about';
import { cpusOf } from './cpus';
import { createCache } from './cache';
import { parseFilter, parseInteger, type Filter } from './filter';
import type { CpuHeatmap, SubsecondHeatmap, Timeline, Unavailable } from './results';
import { markCpus, rangeNs } from './rows';
import { eventOf, select, unitOf, type Selection } from './selection';
import { STATE_COUNT } from './state-sums';
import { bucketOf, bucketsOver, finestBuckets, tickNs, type Buckets } from './tallies';

const MOST_BUCKETS = 2000;
const MOST_HEATMAP_CELLS = 500_000;
const MOST_COLUMNS = 600;

// Brushing changes only the time range, which these ignore, so they are kept for longer than their selections.
const timelines = createCache<Timeline>(8);
const subsecondHeatmaps = createCache<SubsecondHeatmap>(4);

export function timelineView(report: Report, query: URLSearchParams): Timeline | Unavailable {
  const filter = wholeRecording(parseFilter(query));
  const buckets = parseBuckets(query);
  return (
    lacking(capabilitiesOf(report, eventOf(report.profile, filter)), 'samples', 'times') ??
    timelines(report, JSON.stringify([filter, buckets]), () => {
      const selection = select(report, filter);
      return timelineOf(selection, selection.tallies.byTime, buckets);
    })
  );
}

export function parseBuckets(query: URLSearchParams, usual = 240): number {
  return parseInteger(query, 'buckets', 1, MOST_BUCKETS) ?? usual;
}

export function wholeRecording(filter: Filter): Filter {
  return { ...filter, from: null, to: null };
}

/** `byTime` is by the buckets of `finestBuckets`, and by state. */
export function timelineOf(selection: Selection, byTime: Float64Array, mostBuckets: number): Timeline {
  const { profile } = selection.report;
  const durationNs = profile.recording.durationNs!;
  const finestNs = finestBuckets(profile).bucketNs;
  const { bucketNs, count } = bucketsOver(durationNs, finestNs, mostBuckets);
  const sums = new Float64Array(count * STATE_COUNT);
  byTime.forEach((value, at) => {
    const bucket = bucketOf((Math.floor(at / STATE_COUNT) + 0.5) * finestNs, bucketNs, count);
    sums[bucket * STATE_COUNT + (at % STATE_COUNT)] += value;
  });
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
  const { samples, filter, event } = selection;
  const unavailable = lacking(capabilitiesOf(report, event), 'samples', 'times', 'cpus');
  if (unavailable) return unavailable;
  const { recording } = report.profile;
  const wanted = markCpus(filter);
  const cpus = cpusOf(report.profile, samples).filter(({ cpu }) => !wanted || wanted[cpu]);
  const range = rangeNs(filter);
  const fromNs = Math.max(0, range.fromNs);
  const mostBuckets = Math.min(parseBuckets(query, 120), Math.ceil(MOST_HEATMAP_CELLS / cpus.length));
  const { bucketNs, count } = bucketsOver(
    Math.min(recording.durationNs!, range.toNs) - fromNs,
    tickNs(report.profile),
    mostBuckets,
  );

  const firstCell = new Int32Array(0x10000);
  cpus.forEach(({ cpu }, index) => (firstCell[cpu] = index * count));
  const sums = new Float64Array(cpus.length * count);
  fillHeatmap(sums, selection, { fromNs, bucketNs, count, firstCell });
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
  const sums = new Float64Array(columnCount * rowCount);
  fillHeatmap(sums, selection, { fromNs: 0, bucketNs: columnNs / rowCount, count: sums.length, firstCell: null });
  return {
    unit: unitOf(event),
    columnSeconds: columnNs / 1e9,
    rowSeconds: columnNs / rowCount / 1e9,
    columns: Array.from({ length: columnCount }, (_, at) => [...sums.subarray(at * rowCount, (at + 1) * rowCount)]),
    largest: largestOf(sums),
  };
}

interface Grid extends Buckets {
  fromNs: number;
  /** Where each CPU's buckets start, if CPUs have their own. */
  firstCell: Int32Array | null;
}

function fillHeatmap(sums: Float64Array, selection: Selection, grid: Grid): void {
  const { samples, shownStates } = selection;
  const shown = Uint8Array.from(STATE_NAMES, (_, state) => Number(state < shownStates));
  selection.scan((block) => {
    if (shownStates < STATE_COUNT && !block.keep(samples.state, shown)) return;
    block.addBy(sums, (keys, first, length) => findCells(keys, first, length, samples, grid));
  });
}

function findCells(keys: Int32Array, first: number, length: number, samples: SampleTable, grid: Grid): void {
  const { fromNs, bucketNs, count, firstCell } = grid;
  const [cpu, timeNs] = [samples.cpu!, samples.timeNs!];
  for (let row = first; row < first + length; row++) {
    keys[row - first] = bucketOf(timeNs[row] - fromNs, bucketNs, count) + (firstCell ? firstCell[cpu[row]] : 0);
  }
}

function largestOf(values: Float64Array): number {
  return values.reduce((a, b) => Math.max(a, b), 0);
}
