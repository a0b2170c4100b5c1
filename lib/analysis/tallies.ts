import { NONE, type Profile, type SampleTable } from '@/lib/profile/profile';
import type { Report } from '@/lib/profile/report';
import { cpusOf } from './cpus';
import { createCache } from './cache';
import { cellsOf, type Cells } from './cells';
import type { Filter } from './filter';
import { functionIndexOf } from './function-index';
import { scanRows } from './rows';
import { STATE_COUNT } from './state-sums';

/** All that most views need of the samples, gathered in one pass. All but `byCell` are by state as well. */
export interface Tallies {
  byState: Float64Array;
  byCell: Float64Array;
  byThread: Float64Array;
  /** The part of `byThread` whose leaf has a name. */
  namedByThread: Float64Array;
  byCpu: Float64Array;
  /** By the buckets of `finestBuckets`. */
  byTime: Float64Array;
}

export interface Buckets {
  bucketNs: number;
  count: number;
}

const FINEST_BUCKETS = 4000;

export function tickNs({ recording }: Profile): number {
  return recording.frequencyHz ? 1e9 / recording.frequencyHz : 1;
}

/** Buckets of whole steps, such as ticks: otherwise some would hold one more, and a steady load would show stripes. */
export function bucketsOver(spanNs: number, stepNs: number, mostBuckets: number): Buckets {
  const bucketNs = Math.max(1, Math.ceil(spanNs / mostBuckets / stepNs)) * stepNs;
  return { bucketNs, count: Math.max(1, Math.ceil(spanNs / bucketNs)) };
}

export function finestBuckets(profile: Profile): Buckets {
  return bucketsOver(profile.recording.durationNs ?? 0, tickNs(profile), FINEST_BUCKETS);
}

/** A sample at the very end belongs to the last bucket. */
export function bucketOf(timeNs: number, bucketNs: number, count: number): number {
  const bucket = (timeNs / bucketNs) | 0;
  return bucket < 0 ? 0 : bucket < count ? bucket : count - 1;
}

/** By cell: the function of its leaf, or NONE, and whether that has a name. */
export interface Leaves {
  func: Int32Array;
  isNamed: Uint8Array;
}

const leavesOfCells = createCache<WeakMap<Cells, Leaves>>();

export function leavesOf(report: Report, cells: Cells): Leaves {
  const known = leavesOfCells(report, '', () => new WeakMap());
  if (!known.has(cells)) {
    const { first, infos } = functionIndexOf(report.names);
    const named = Uint8Array.from(infos, ({ unknown }) => (unknown ? 0 : 1));
    const [frameOf, funcOf] = [report.profile.stacks.frame, report.names.frames.func];
    const [func, isNamed] = [new Int32Array(cells.length).fill(NONE), new Uint8Array(cells.length)];
    for (let cell = 0; cell < cells.length; cell++) {
      if (cells.stack[cell] !== NONE) isNamed[cell] = named[(func[cell] = first[funcOf[frameOf[cells.stack[cell]]]])];
    }
    known.set(cells, { func, isNamed });
  }
  return known.get(cells)!;
}

export function tallySamples(
  report: Report,
  samples: SampleTable,
  values: Float64Array | null,
  filter: Filter,
): Tallies {
  const { profile } = report;
  const cells = cellsOf(profile, samples);
  const { isNamed } = leavesOf(report, cells);
  const buckets = finestBuckets(profile);
  const byStateOf = (size: number): Float64Array => new Float64Array(size * STATE_COUNT);
  const threads = profile.threads.length;
  const byCell = new Float64Array(cells.length);
  const byNaming = byStateOf(threads * 2);
  const byCpu = byStateOf((cpusOf(profile, samples).at(-1)?.cpu ?? NONE) + 1);
  const byTime = byStateOf(buckets.count);
  scanRows(profile, samples, filter, (rows, count) => {
    addByCell(byCell, byNaming, samples, values, rows, count, cells.ofRow, isNamed);
    if (samples.cpu) addByCpu(byCpu, samples, values, rows, count);
    if (samples.timeNs) addByTime(byTime, samples, values, rows, count, buckets);
  });

  const [byState, byThread, namedByThread] = [byStateOf(1), byStateOf(threads), byStateOf(threads)];
  for (let at = 0; at < byThread.length; at++) {
    namedByThread[at] = byNaming[at * 2 + 1];
    byThread[at] = byNaming[at * 2] + byNaming[at * 2 + 1];
    byState[at % STATE_COUNT] += byThread[at];
  }
  return { byState, byCell, byThread, namedByThread, byCpu, byTime };
}

// The loops below write STATE_COUNT as a shift: an imported constant is loaded anew for every row.

function addByCell(
  byCell: Float64Array,
  byNaming: Float64Array,
  { state, thread }: SampleTable,
  values: Float64Array | null,
  rows: Int32Array,
  count: number,
  cellOfRow: Int32Array,
  isNamed: Uint8Array,
): void {
  for (let at = 0; at < count; at++) {
    const row = rows[at];
    const cell = cellOfRow[row];
    const value = values === null ? 1 : values[row];
    byCell[cell] += value;
    byNaming[(((thread[row] << 2) | state[row]) << 1) | isNamed[cell]] += value;
  }
}

function addByCpu(
  sums: Float64Array,
  samples: SampleTable,
  values: Float64Array | null,
  rows: Int32Array,
  count: number,
): void {
  const [state, cpu] = [samples.state, samples.cpu!];
  for (let at = 0; at < count; at++) {
    const row = rows[at];
    sums[(cpu[row] << 2) | state[row]] += values === null ? 1 : values[row];
  }
}

export function addByTime(
  sums: Float64Array,
  samples: SampleTable,
  values: Float64Array | null,
  rows: Int32Array,
  count: number,
  { bucketNs, count: buckets }: Buckets,
): void {
  const [state, timeNs] = [samples.state, samples.timeNs!];
  for (let at = 0; at < count; at++) {
    const row = rows[at];
    sums[(bucketOf(timeNs[row], bucketNs, buckets) << 2) | state[row]] += values === null ? 1 : values[row];
  }
}

/** A copy in which the states without a flag have nothing. */
export function keepStates(tallies: Tallies, cells: Cells, states: Uint8Array): Tallies {
  const kept = (sums: Float64Array): Float64Array => sums.map((sum, at) => sum * states[at % STATE_COUNT]);
  const byCell = new Float64Array(cells.length);
  for (let cell = 0; cell < byCell.length; cell++) byCell[cell] = tallies.byCell[cell] * states[cells.state[cell]];
  const { byState, byThread, namedByThread, byCpu, byTime } = tallies;
  return {
    byCell,
    byState: kept(byState),
    byThread: kept(byThread),
    namedByThread: kept(namedByThread),
    byCpu: kept(byCpu),
    byTime: kept(byTime),
  };
}
