import { UsageError } from '@/lib/base/errors';
import { formatList } from '@/lib/base/format';
import { defaultEvent, State, STATE_NAMES } from '@/lib/profile/profile';
import type { Profile, SampledEvent, SampleTable } from '@/lib/profile/profile';
import type { Report } from '@/lib/profile/report';
import { createCache } from './cache';
import { NO_CONTAINER, showsIdle, type Filter } from './filter';
import type { Measure, StateValues } from './results';

export const STATE_COUNT = STATE_NAMES.length;

/** Rows of a table, each with a value: what call trees and tallies are made from. */
export interface WeighedRows {
  samples: Pick<SampleTable, 'length' | 'state' | 'stack' | 'thread'>;
  /** The selected rows, ascending. */
  rows: Int32Array;
  /** A column of `samples`. Null means one each. */
  values: Float64Array | null;
  /** The states below this count in shares. IDLE is the last state, so this is how it is left out. */
  shownStates: number;
}

/** The samples that pass a filter. `rows` includes idle ones even when they are not shown. */
export interface Selection extends WeighedRows {
  report: Report;
  filter: Filter;
  event: SampledEvent;
  samples: SampleTable;
  /** Idle included. */
  states: StateValues;
  /** The whole of every share. */
  total: number;
}

const selectedRows = createCache<Int32Array>(3);
const tallies = createCache<Float64Array>(16);

export function select(report: Report, filter: Filter): Selection {
  const event = eventOf(report.profile, filter);
  const { samples } = event;
  const key = JSON.stringify({ ...filter, event: null, idle: null });
  const rows = selectedRows(report, `${event.name} ${key}`, () => selectRows(report.profile, samples, filter));
  const shownStates = showsIdle(filter) ? STATE_COUNT : State.IDLE;
  return measured({ report, filter, event, samples, rows, values: samples.weight ?? samples.count, shownStates });
}

/** The same samples, measured by their number in place of their weight. */
export function counted(selection: Selection): Selection {
  return selection.samples.weight ? measured({ ...selection, values: selection.samples.count }) : selection;
}

function measured(selection: Omit<Selection, 'states' | 'total'>): Selection {
  const byThread = tallyThreads(selection);
  const byState = new Float64Array(STATE_COUNT);
  for (let at = 0; at < byThread.length; at++) byState[at % STATE_COUNT] += byThread[at];
  return { ...selection, states: stateValues(byState, 0), total: sumStates(byState, 0, selection.shownStates) };
}

export function unitOf(event: SampledEvent): string {
  return event.samples.weight ? (event.weightUnit ?? 'weight') : 'samples';
}

export function measureOf(selection: Selection): Measure {
  const { report, filter, event, total } = selection;
  const everyState = filter.states ? select(report, { ...filter, states: null }) : selection;
  return { unit: unitOf(event), total, all: sumOf(everyState.states) };
}

export function eventOf(profile: Profile, filter: Filter): SampledEvent {
  if (filter.event === null) return defaultEvent(profile);
  const event = profile.events.find(({ name }) => name === filter.event);
  if (event) return event;
  const names = formatList(
    profile.events.map(({ name }) => name),
    20,
  );
  throw new UsageError(`The recording has no event "${filter.event}". It has ${names}.`);
}

export function tallyThreads(selection: Omit<Selection, 'states' | 'total'>): Float64Array {
  return tally(selection, 'thread', selection.samples.thread, selection.report.profile.threads.length);
}

/** Sums the values by `column` and state, into entry `column[row] * STATE_COUNT + state`. Remembered under `name`. */
export function tally(
  { samples, rows, values }: WeighedRows,
  name: string,
  column: Int32Array | Uint16Array,
  size: number,
): Float64Array {
  return tallies(rows, `${name} ${valuesKey({ samples, values })}`, () => {
    const { state } = samples;
    const sums = new Float64Array(size * STATE_COUNT);
    for (let at = 0; at < rows.length; at++) {
      const row = rows[at];
      sums[column[row] * STATE_COUNT + state[row]] += values ? values[row] : 1;
    }
    return sums;
  });
}

/** Tells a selection from its `counted` twin, in the key of what is remembered about their rows. */
export function valuesKey({ samples, values }: Pick<WeighedRows, 'samples' | 'values'>): string {
  return values === (samples as SampleTable).count ? 'count' : 'weight';
}

export function stateValues(sums: ArrayLike<number>, index: number): StateValues {
  const at = index * STATE_COUNT;
  return { USER: sums[at], SYS: sums[at + 1], INTR: sums[at + 2], IDLE: sums[at + 3] };
}

export function sumStates(sums: ArrayLike<number>, index: number, states: number = STATE_COUNT): number {
  let sum = 0;
  for (let state = 0; state < states; state++) sum += sums[index * STATE_COUNT + state];
  return sum;
}

export function sumOf({ USER, SYS, INTR, IDLE }: StateValues): number {
  return USER + SYS + INTR + IDLE;
}

/** The filter's time range in nanoseconds. Rounded, so that 0.3 s is the same instant as a bucket's edge. */
export function rangeNs({ from, to }: Filter): { fromNs: number; toNs: number } {
  return { fromNs: from === null ? -Infinity : Math.round(from * 1e9), toNs: Math.round((to ?? Infinity) * 1e9) };
}

/** A flag for each CPU number. */
export function markCpus({ cpus }: Filter): Uint8Array | null {
  if (!cpus) return null;
  const marks = new Uint8Array(0x10000);
  for (const cpu of cpus) marks[cpu] = 1;
  return marks;
}

/** A flag for each thread that passes the filter; null when all do. */
export function markThreads(profile: Profile, { pids, tids, comms, containers }: Filter): Uint8Array | null {
  if (!pids && !tids && !comms && !containers) return null;
  const { threads, processes } = profile;
  if (pids && processes.every(({ pid }) => pid === null)) throw lacking('process ids', 'pid');
  if (tids && threads.every(({ tid }) => tid === null)) throw lacking('thread ids', 'tid');
  if (comms && [...threads, ...processes].every(({ name }) => !name)) throw lacking('process names', 'comm');
  if (containers && processes.every(({ container }) => !container)) throw lacking('containers', 'container');

  const pidSet = pids && new Set<number | null>(pids);
  const tidSet = tids && new Set<number | null>(tids);
  const names =
    comms &&
    namesIn(
      comms,
      [...threads, ...processes].map(({ name }) => name),
    );
  const places =
    containers &&
    namesIn(
      containers,
      processes.map(({ container }) => container?.name ?? ''),
    );
  return Uint8Array.from(threads, (thread) => {
    const { pid, name, container } = processes[thread.process];
    const place = container ? [container.name, container.id, container.id.slice(0, 12)] : [NO_CONTAINER];
    const passes =
      (!pidSet || pidSet.has(pid)) &&
      (!tidSet || tidSet.has(thread.tid)) &&
      (!names || names.has(thread.name) || names.has(name)) &&
      (!places || place.some((text) => places.has(text)));
    return passes ? 1 : 0;
  });
}

/** A value is a list with commas, unless it is itself a name in the report. */
function namesIn(values: string[], known: string[]): Set<string> {
  return new Set(values.flatMap((value) => (known.includes(value) ? value : value.split(',').filter(Boolean))));
}

function lacking(what: string, parameter: string): UsageError {
  return new UsageError(`This input has no ${what}, so it cannot be filtered by ${parameter}.`);
}

function selectRows(profile: Profile, samples: SampleTable, filter: Filter): Int32Array {
  const { length, state, thread, cpu, timeNs } = samples;
  const timed = filter.from !== null || filter.to !== null;
  // A report without samples may have other data, such as GPU dispatches, that the filter is meant for.
  if (length === 0) return new Int32Array(0);
  if (timed && !timeNs) throw lacking('times', 'from and to');
  if (filter.cpus && !cpu) throw lacking('CPU numbers', 'cpu');
  if (filter.states?.includes('USER') === false && profile.stateRule === 'unknown') throw lacking('states', 'state');

  const rows = new Int32Array(length);
  let count = length;
  if (timed) count = rowsInRange(rows, timeNs!, rangeNs(filter));
  else for (let row = 0; row < length; row++) rows[row] = row;
  const threads = markThreads(profile, filter);
  if (threads) count = keepMarked(rows, count, thread, threads);
  if (filter.cpus) count = keepMarked(rows, count, cpu!, markCpus(filter)!);
  if (filter.states) {
    count = keepMarked(
      rows,
      count,
      state,
      Uint8Array.from(STATE_NAMES, (name) => +filter.states!.includes(name)),
    );
  }
  return count < length / 2 ? rows.slice(0, count) : rows.subarray(0, count);
}

function rowsInRange(rows: Int32Array, timeNs: Float64Array, { fromNs, toNs }: ReturnType<typeof rangeNs>): number {
  let count = 0;
  for (let row = 0; row < rows.length; row++) if (timeNs[row] >= fromNs && timeNs[row] < toNs) rows[count++] = row;
  return count;
}

/** Moves the marked rows to the front and counts them. Without a branch, which the processor would guess wrong for every other row. */
export function keepMarked(rows: Int32Array, count: number, column: ArrayLike<number>, marks: Uint8Array): number {
  let kept = 0;
  for (let at = 0; at < count; at++) {
    const row = rows[at];
    rows[kept] = row;
    kept += marks[column[row]];
  }
  return kept;
}
