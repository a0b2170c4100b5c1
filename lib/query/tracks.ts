// A track is the samples of one state on one CPU, in order of time. A filter by state or CPU picks whole tracks, and a
// filter by time cuts their ends, so neither has to look at each row.
import { markedRows } from '@/lib/base/columns';
import { firstNotBefore, sortRows } from '@/lib/base/sorted';
import type { SampleTable } from '@/lib/profile/profile';
import type { Filter } from './filter';
import { CPU_NUMBERS, markCpus, markStates, rangeNs } from './filter-marks';
import { STATE_COUNT } from './state-sums';

export interface Track {
  state: number;
  /** 0 where the format has no CPUs. */
  cpu: number;
  /** How many rows it has, which is known before they are. */
  length: number;
  rows: Int32Array;
  /** Each row follows the one before it in the table, as in a report that was stored in query order. */
  isConsecutive: boolean;
}

/** Numbers the pairs of a state and a CPU, from 0 to below TRACK_KEYS. */
export function trackKey(state: number, cpu: number): number {
  return state * CPU_NUMBERS + cpu;
}

export const TRACK_KEYS = trackKey(STATE_COUNT, 0);

/** Every row of a table. They are listed only when first asked for, which a report that is never filtered is spared. */
export function findTracks({ table }: { table: SampleTable }): Track[] {
  const sizes = countRows(table);
  let listed: Listed[] | undefined;
  const listOf = (at: number): Listed => (listed ??= listRows(table, sizes))[at];
  return sizes.map(({ key, length }, at) => ({
    state: Math.floor(key / CPU_NUMBERS),
    cpu: key % CPU_NUMBERS,
    length,
    get rows() {
      return listOf(at).rows;
    },
    get isConsecutive() {
      return listOf(at).isConsecutive;
    },
  }));
}

interface TrackSize {
  key: number;
  length: number;
}

/** Ascending by key. A recording can have thousands of events, so this never goes through all possible keys. */
function countRows({ length, state, cpu }: SampleTable): TrackSize[] {
  const counts = new Int32Array(TRACK_KEYS);
  const keys: number[] = [];
  for (let row = 0; row < length; row++) {
    const key = trackKey(state[row], cpu ? cpu[row] : 0);
    if (counts[key]++ === 0) keys.push(key);
  }
  return keys.sort((a, b) => a - b).map((key) => ({ key, length: counts[key] }));
}

type Listed = Pick<Track, 'rows' | 'isConsecutive'>;

/** For each of `sizes`, by a counting sort. */
function listRows({ length, state, cpu, timeNs }: SampleTable, sizes: TrackSize[]): Listed[] {
  const all = new Int32Array(length);
  const nextFree = new Int32Array(TRACK_KEYS);
  let end = 0;
  const lists = sizes.map((size) => {
    nextFree[size.key] = end;
    return all.subarray(end, (end += size.length));
  });
  for (let row = 0; row < length; row++) all[nextFree[trackKey(state[row], cpu ? cpu[row] : 0)]++] = row;
  if (timeNs) for (const rows of lists) sortRows(rows, timeNs);
  return lists.map((rows) => ({ rows, isConsecutive: areConsecutive(rows) }));
}

function areConsecutive(rows: Int32Array): boolean {
  for (let at = 1; at < rows.length; at++) if (rows[at] !== rows[at - 1] + 1) return false;
  return true;
}

export function rowCountOf(tracks: Track[]): number {
  return tracks.reduce((count, { length }) => count + length, 0);
}

/** The rows whose entry in `column` has a flag in `marks`. */
export function keepRows(tracks: Track[], column: Int32Array, marks: Uint8Array): Track[] {
  const room = new Int32Array(tracks.reduce((most, { length }) => Math.max(most, length), 0));
  return tracks.flatMap((track) => {
    const kept = markedRows(track.rows, column, marks, room);
    if (kept.length === 0) return [];
    if (kept.length === track.length) return track;
    return { state: track.state, cpu: track.cpu, length: kept.length, rows: kept.slice(), isConsecutive: false };
  });
}

function partOf({ state, cpu, rows, isConsecutive }: Track, start: number, end: number): Track {
  return { state, cpu, length: end - start, rows: rows.subarray(start, end), isConsecutive };
}

/** Splits tracks into what passes the filter's states, CPUs and time, and the rest. */
export function cutTracks(
  tracks: Track[],
  { timeNs }: SampleTable,
  filter: Filter,
): Record<'kept' | 'dropped', Track[]> {
  const [cpus, states] = [markCpus(filter), markStates(filter)];
  const { fromNs, toNs } = rangeNs(filter);
  const isTimed = (filter.from ?? filter.to) !== null;
  const [kept, dropped]: Track[][] = [[], []];
  for (const track of tracks) {
    if ((cpus && !cpus[track.cpu]) || (states && !states[track.state])) dropped.push(track);
    else if (!isTimed) kept.push(track);
    else {
      const { rows } = track;
      const first = firstNotBefore(rows.length, (at) => timeNs![rows[at]] < fromNs);
      const end = firstNotBefore(rows.length, (at) => timeNs![rows[at]] < toNs);
      if (first < end) kept.push(partOf(track, first, end));
      if (first > 0) dropped.push(partOf(track, 0, first));
      if (end < rows.length) dropped.push(partOf(track, end, rows.length));
    }
  }
  return { kept, dropped };
}
