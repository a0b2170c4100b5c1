import type { Profile, SampleTable } from '@/lib/profile/profile';
import { createCache } from './cache';
import type { Filter } from './filter';
import { markCpus, markStates, markThreads, rangeNs } from './rows';
import { STATE_COUNT } from './state-sums';

/**
 * Rows of one state and one CPU, by time. A filter by state, CPU or time only picks lanes and cuts their ends, and so
 * costs nothing for each row.
 */
export interface Lane {
  state: number;
  /** 0 where the format has no CPUs. */
  cpu: number;
  rows: Int32Array;
}

const CPU_BITS = 16;

const lanesOfTable = createCache<Lane[]>();
const lanesOfThreads = createCache<Lane[]>(4);

/** Every row of a table. The lanes lie end to end in one array. */
export function lanesOf(samples: SampleTable): Lane[] {
  return lanesOfTable(samples, '', () => {
    const { length, state, timeNs } = samples;
    const cpu = samples.cpu ?? new Uint16Array(length);
    const next = new Int32Array(STATE_COUNT << CPU_BITS);
    for (let row = 0; row < length; row++) next[(state[row] << CPU_BITS) | cpu[row]]++;
    const rows = new Int32Array(length);
    const lanes: Lane[] = [];
    for (let key = 0, start = 0; start < length; key++) {
      if (next[key] === 0) continue;
      const end = start + next[key];
      lanes.push({ state: key >> CPU_BITS, cpu: key % 2 ** CPU_BITS, rows: rows.subarray(start, end) });
      [next[key], start] = [start, end];
    }
    for (let row = 0; row < length; row++) rows[next[(state[row] << CPU_BITS) | cpu[row]]++] = row;
    if (timeNs) for (const lane of lanes) sortByTime(lane.rows, timeNs);
    return lanes;
  });
}

function sortByTime(rows: Int32Array, timeNs: Float64Array): void {
  let at = 1;
  while (at < rows.length && timeNs[rows[at - 1]] <= timeNs[rows[at]]) at++;
  // A plain array's sort makes use of the runs that are in order already, and a typed array's does not.
  if (at < rows.length) rows.set(Array.from(rows).sort((a, b) => timeNs[a] - timeNs[b]));
}

export function rowCountOf(lanes: Lane[]): number {
  return lanes.reduce((count, { rows }) => count + rows.length, 0);
}

/** The rows whose entry in `column` has a flag in `marks`. */
export function keepRows(lanes: Lane[], column: Int32Array, marks: Uint8Array): Lane[] {
  const kept = new Int32Array(lanes.reduce((most, { rows }) => Math.max(most, rows.length), 0));
  return lanes.flatMap((lane) => {
    const count = copyMarked(lane.rows, column, marks, kept);
    return count === 0 ? [] : count === lane.rows.length ? lane : { ...lane, rows: kept.slice(0, count) };
  });
}

/** Without a branch to guess wrong, and four rows a turn, because V8 looks each array's memory up on every turn. */
function copyMarked(rows: Int32Array, column: Int32Array, marks: Uint8Array, kept: Int32Array): number {
  let count = 0;
  let at = 0;
  for (; at + 3 < rows.length; at += 4) {
    const a = rows[at];
    const b = rows[at + 1];
    const c = rows[at + 2];
    const d = rows[at + 3];
    kept[count] = a;
    kept[(count += marks[column[a]])] = b;
    kept[(count += marks[column[b]])] = c;
    kept[(count += marks[column[c]])] = d;
    count += marks[column[d]];
  }
  for (; at < rows.length; at++) count += marks[column[(kept[count] = rows[at])]];
  return count;
}

/** The rows that pass a filter, and a way to get all the others. */
export interface Division {
  kept: Lane[];
  dropped(): Lane[];
}

export function divideLanes(profile: Profile, samples: SampleTable, lanes: Lane[], filter: Filter): Division {
  // The one step that looks at each row is remembered, so that a change of state, time or CPU does not repeat it.
  const threads = [filter.pids, filter.tids, filter.comms, filter.containers];
  const byThread = threads.some(Boolean);
  const ofThreads = (passing: number): Lane[] =>
    lanesOfThreads(lanes, JSON.stringify([threads, passing]), () => {
      const marks = markThreads(profile, filter)!.map((mark) => Number(mark === passing));
      return keepRows(lanes, samples.thread, marks);
    });
  const [cpus, states] = [markCpus(filter), markStates(filter)];
  const { fromNs, toNs } = rangeNs(filter);
  const isTimed = (filter.from ?? filter.to) !== null;
  const [kept, cut]: Lane[][] = [[], []];
  for (const lane of byThread && lanes.length > 0 ? ofThreads(1) : lanes) {
    const { rows } = lane;
    if ((cpus && !cpus[lane.cpu]) || (states && !states[lane.state])) cut.push(lane);
    else if (!isTimed) kept.push(lane);
    else {
      const [first, end] = [fromNs, toNs].map((limitNs) => rowsBefore(rows, samples.timeNs!, limitNs));
      if (first < end) kept.push({ ...lane, rows: rows.subarray(first, end) });
      if (first > 0) cut.push({ ...lane, rows: rows.subarray(0, first) });
      if (end < rows.length) cut.push({ ...lane, rows: rows.subarray(end) });
    }
  }
  return { kept, dropped: () => (byThread ? cut.concat(ofThreads(0)) : cut) };
}

function rowsBefore(rows: Int32Array, timeNs: Float64Array, limitNs: number): number {
  let low = 0;
  let high = rows.length;
  while (low < high) {
    const middle = (low + high) >>> 1;
    if (timeNs[rows[middle]] < limitNs) low = middle + 1;
    else high = middle;
  }
  return low;
}
