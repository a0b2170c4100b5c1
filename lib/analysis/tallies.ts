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
  /** By the buckets of `finestBuckets`. Empty under a time range, since timelines are of the whole recording. */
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

/** For each row, the entry of each tally that it adds to. Null where the format lacks the column. */
interface RowKeys {
  /** Its thread and state, times two, plus one if its leaf has a name. */
  threadAndNaming: Int32Array;
  cpu: Int32Array | null;
  time: Int32Array | null;
}

const keysOfCells = createCache<RowKeys>();

export function rowKeysOf(report: Report, samples: SampleTable): RowKeys {
  const cells = cellsOf(report.profile, samples);
  const leaves = leavesOf(report, cells);
  return keysOfCells(leaves, '', () => ({
    threadAndNaming: threadKeys(samples, cells, leaves),
    cpu: samples.cpu && cpuKeys(samples.state, samples.cpu),
    time: samples.timeNs && timeKeys(samples.state, samples.timeNs, finestBuckets(report.profile)),
  }));
}

function threadKeys({ thread, state }: SampleTable, { ofRow }: Cells, { isNamed }: Leaves): Int32Array {
  const keys = new Int32Array(ofRow.length);
  for (let row = 0; row < keys.length; row++)
    keys[row] = (thread[row] * STATE_COUNT + state[row]) * 2 + isNamed[ofRow[row]];
  return keys;
}

function cpuKeys(state: Uint8Array, cpu: Uint16Array): Int32Array {
  const keys = new Int32Array(state.length);
  for (let row = 0; row < keys.length; row++) keys[row] = cpu[row] * STATE_COUNT + state[row];
  return keys;
}

function timeKeys(state: Uint8Array, timeNs: Float64Array, { bucketNs, count }: Buckets): Int32Array {
  const keys = new Int32Array(state.length);
  for (let row = 0; row < keys.length; row++)
    keys[row] = bucketOf(timeNs[row], bucketNs, count) * STATE_COUNT + state[row];
  return keys;
}

export function tallySamples(
  report: Report,
  samples: SampleTable,
  values: Float64Array | null,
  filter: Filter,
): Tallies {
  const { profile } = report;
  const cells = cellsOf(profile, samples);
  const keys = rowKeysOf(report, samples);
  const byStateOf = (size: number): Float64Array => new Float64Array(size * STATE_COUNT);
  const threads = profile.threads.length;
  const byCell = new Float64Array(cells.length);
  const byNaming = byStateOf(threads * 2);
  const byCpu = byStateOf((cpusOf(profile, samples).at(-1)?.cpu ?? NONE) + 1);
  const bucketKeys = filter.from === null && filter.to === null ? keys.time : null;
  const byTime = byStateOf(bucketKeys ? finestBuckets(profile).count : 0);
  scanRows(profile, samples, values, filter, (block) => {
    block.addTo(byCell, cells.ofRow);
    block.addTo(byNaming, keys.threadAndNaming);
    if (keys.cpu) block.addTo(byCpu, keys.cpu);
    if (bucketKeys) block.addTo(byTime, bucketKeys);
  });

  const [byState, byThread, namedByThread] = [byStateOf(1), byStateOf(threads), byStateOf(threads)];
  for (let at = 0; at < byThread.length; at++) {
    namedByThread[at] = byNaming[at * 2 + 1];
    byThread[at] = byNaming[at * 2] + byNaming[at * 2 + 1];
    byState[at % STATE_COUNT] += byThread[at];
  }
  return { byState, byCell, byThread, namedByThread, byCpu, byTime };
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
