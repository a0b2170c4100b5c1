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
  rows: Int32Array;
  /** Each row follows the one before it in the table, as in a report that was stored in query order. */
  isConsecutive: boolean;
}

/** Every row of a table, by a counting sort on its state and CPU. */
export function findTracks({ table }: { table: SampleTable }): Track[] {
  const { length, state, cpu, timeNs } = table;
  const keyOf = (row: number): number => state[row] * CPU_NUMBERS + (cpu ? cpu[row] : 0);
  const counts = new Int32Array(STATE_COUNT * CPU_NUMBERS);
  for (let row = 0; row < length; row++) counts[keyOf(row)]++;
  const rows = new Int32Array(length);
  const nextFree = new Int32Array(counts.length);
  const tracks: Track[] = [];
  for (let key = 0, start = 0; start < length; start += counts[key], key++) {
    if (counts[key] === 0) continue;
    nextFree[key] = start;
    tracks.push({
      state: Math.floor(key / CPU_NUMBERS),
      cpu: key % CPU_NUMBERS,
      rows: rows.subarray(start, start + counts[key]),
      isConsecutive: false,
    });
  }
  for (let row = 0; row < length; row++) rows[nextFree[keyOf(row)]++] = row;
  if (timeNs) for (const track of tracks) sortRows(track.rows, timeNs);
  for (const track of tracks) track.isConsecutive = areConsecutive(track.rows);
  return tracks;
}

function areConsecutive(rows: Int32Array): boolean {
  for (let at = 1; at < rows.length; at++) if (rows[at] !== rows[at - 1] + 1) return false;
  return true;
}

export function rowCountOf(tracks: Track[]): number {
  return tracks.reduce((count, { rows }) => count + rows.length, 0);
}

/** The rows whose entry in `column` has a flag in `marks`. */
export function keepRows(tracks: Track[], column: Int32Array, marks: Uint8Array): Track[] {
  const room = new Int32Array(tracks.reduce((most, { rows }) => Math.max(most, rows.length), 0));
  return tracks.flatMap((track) => {
    const kept = markedRows(track.rows, column, marks, room);
    if (kept.length === 0) return [];
    return kept.length === track.rows.length ? track : { ...track, rows: kept.slice(), isConsecutive: false };
  });
}

function partOf({ state, cpu, rows, isConsecutive }: Track, start: number, end: number): Track {
  return { state, cpu, rows: rows.subarray(start, end), isConsecutive };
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
    const { rows } = track;
    if ((cpus && !cpus[track.cpu]) || (states && !states[track.state])) dropped.push(track);
    else if (!isTimed) kept.push(track);
    else {
      const first = firstNotBefore(rows.length, (at) => timeNs![rows[at]] < fromNs);
      const end = firstNotBefore(rows.length, (at) => timeNs![rows[at]] < toNs);
      if (first < end) kept.push(partOf(track, first, end));
      if (first > 0) dropped.push(partOf(track, 0, first));
      if (end < rows.length) dropped.push(partOf(track, end, rows.length));
    }
  }
  return { kept, dropped };
}
