import { grown, markedRows, roomAbove, rowsWhere } from '@/lib/base/columns';
import { firstNotBefore, lastAtOrBelow } from '@/lib/base/sorted';
import type { EventTable } from '@/lib/profile/event-table';
import { NONE, type Profile } from '@/lib/profile/profile';
import type { Filter } from './filter';
import { markCpus, markThreads, rangeNs } from './filter-marks';

type Events = Pick<EventTable, 'length'> & { columns: EventTable['columns'] & { durationNs?: Float64Array } };

export interface SelectedEvents {
  rows: Int32Array;
  /** By row of the table: how much of a selected event lies within the filter's time. */
  durationsNs: Float64Array;
}

/**
 * The events of any kind that pass a filter's threads, CPUs and time, and `test`. One that lasts passes if any part of
 * it lies within the time.
 */
export function selectEvents(
  profile: Profile,
  events: Events,
  filter: Filter,
  test: (row: number) => boolean,
): SelectedEvents {
  const { timeNs, durationNs, cpu, thread } = events.columns;
  const { fromNs, toNs } = rangeNs(filter);
  const [threads, cpus] = [markThreads(profile, filter), markCpus(filter)];
  const rows = new Int32Array(events.length);
  const durationsNs = new Float64Array(events.length);
  let count = 0;
  for (let row = 0; row < events.length && timeNs[row] < toNs; row++) {
    if (threads && (thread[row] === NONE || !threads[thread[row]])) continue;
    if ((cpus && !cpus[cpu[row]]) || !test(row)) continue;
    if (durationNs) durationsNs[row] = Math.min(timeNs[row] + durationNs[row], toNs) - Math.max(timeNs[row], fromNs);
    if (durationNs ? durationsNs[row] > 0 : timeNs[row] >= fromNs) rows[count++] = row;
  }
  return { rows: rows.subarray(0, count), durationsNs };
}

/** Keeps the rows that pass a filter's threads and CPUs, and spoils those that it is given. */
function sieveOf(profile: Profile, { columns }: Events, filter: Filter): (rows: Int32Array) => Int32Array {
  const [threads, cpus] = [markThreads(profile, filter), markCpus(filter)];
  return (rows) => {
    const ofThreads = threads ? markedRows(rows, columns.thread, threads) : rows;
    return cpus ? markedRows(ofThreads, columns.cpu, cpus) : ofThreads;
  };
}

const BATCH_ROWS = 4096;

/**
 * The rows of the events that pass a filter's threads and CPUs, and that began within its time. Each counts whole, so that
 * a latency is never cut short and the counts of two ranges add up. They come in batches, which stay in the processor's
 * cache while one loop after another goes over them. A batch is valid, and may be changed, until the next is asked for.
 * The rows in `leftOut`, which is ascending, are in none.
 */
export function* batchesBegunIn(
  profile: Profile,
  events: Events,
  filter: Filter,
  leftOut: number[] = [],
): Generator<Int32Array> {
  const { timeNs } = events.columns;
  const { fromNs, toNs } = rangeNs(filter);
  const sieve = sieveOf(profile, events, filter);
  const [first, end] = [fromNs, toNs].map((limit) => firstNotBefore(events.length, (row) => timeNs[row] < limit));
  const rows = new Int32Array(BATCH_ROWS);
  for (let row = first; row < end; row += BATCH_ROWS) {
    yield sieve(listRows(row, Math.min(end, row + BATCH_ROWS), leftOut, rows));
  }
}

function listRows(first: number, end: number, leftOut: number[], room: Int32Array): Int32Array {
  let count = 0;
  for (let row = first, gap = lastAtOrBelow(leftOut, first - 1) + 1; row < end; row++, gap++) {
    const runEnd = gap < leftOut.length ? Math.min(leftOut[gap], end) : end;
    while (row < runEnd) room[count++] = row++;
  }
  return room.subarray(0, count);
}

/** The rows of all batches in one list. */
export function joinBatches(batches: Iterable<Int32Array>): Int32Array {
  let rows = new Int32Array(BATCH_ROWS);
  let count = 0;
  for (const batch of batches) {
    if (count + batch.length > rows.length) rows = grown(rows, roomAbove(rows.length));
    rows.set(batch, count);
    count += batch.length;
  }
  return rows.subarray(0, count);
}

/** Those of `batchesBegunIn` that pass `test`, in one list. */
export function eventsBegunIn(
  profile: Profile,
  events: Events,
  filter: Filter,
  test: (row: number) => boolean,
): Int32Array {
  function* passing(): Generator<Int32Array> {
    for (const batch of batchesBegunIn(profile, events, filter)) yield rowsWhere(batch, test);
  }
  return joinBatches(passing());
}

/** Those of `rows` that `batchesBegunIn` would give. Spoils `rows`. */
export function keepBegunIn(profile: Profile, events: Events, filter: Filter, rows: Int32Array): Int32Array {
  const { timeNs } = events.columns;
  const { fromNs, toNs } = rangeNs(filter);
  const sieve = sieveOf(profile, events, filter);
  return sieve(rowsWhere(rows, (row) => timeNs[row] >= fromNs && timeNs[row] < toNs));
}

/** The part of the trace that a filter leaves, in nanoseconds. */
export function tracedRange({ recording }: Profile, filter: Filter): { fromNs: number; toNs: number } {
  const { fromNs, toNs } = rangeNs(filter);
  const endNs = recording.durationNs ?? 0;
  return { fromNs: Math.min(Math.max(fromNs, 0), endNs), toNs: Math.min(toNs, endNs) };
}
