// Finds the events of one thread, CPU or disk without a pass over all of them.
import { sortRows } from '@/lib/base/sorted';
import { SchedulerKind } from '@/lib/profile/event-kinds';
import { NONE, type SampledEvent } from '@/lib/profile/profile';
import { CPU_NUMBERS } from '@/lib/query/filter-marks';
import type { IndexedReport } from '@/lib/query/indexed-report';
import { samplesOf } from '@/lib/query/sample-index';

const NO_ROWS = new Int32Array();

/** The rows of a table, grouped by a column and ascending within it. */
class RowsByKey {
  private readonly starts: Int32Array;
  private readonly rows: Int32Array;

  constructor(keyCount: number, keys: ArrayLike<number>) {
    const starts = (this.starts = new Int32Array(keyCount + 1));
    for (let row = 0; row < keys.length; row++) if (keys[row] !== NONE) starts[keys[row] + 1]++;
    for (let key = 0; key < keyCount; key++) starts[key + 1] += starts[key];
    const rows = (this.rows = new Int32Array(starts[keyCount]));
    const next = starts.slice();
    for (let row = 0; row < keys.length; row++) if (keys[row] !== NONE) rows[next[keys[row]]++] = row;
  }

  of(key: number): Int32Array {
    return this.rows.subarray(this.starts[key], this.starts[key + 1]);
  }
}

const KEYED_BY = {
  schedulerByCpu: ({ profile: { tables } }: IndexedReport) =>
    tables.scheduler && new RowsByKey(CPU_NUMBERS, tables.scheduler.columns.cpu),
  callsByThread: ({ profile: { tables, threads } }: IndexedReport) =>
    tables.syscalls && new RowsByKey(threads.length, tables.syscalls.columns.thread),
  interruptsByCpu: ({ profile: { tables } }: IndexedReport) =>
    tables.interrupts && new RowsByKey(CPU_NUMBERS, tables.interrupts.columns.cpu),
  requestsByDevice: ({ profile: { tables, devices } }: IndexedReport) =>
    tables.requests && new RowsByKey(devices.length, tables.requests.columns.device),
};

/** In order of time. Empty where the report lacks the table. */
export function eventRows(report: IndexedReport, list: keyof typeof KEYED_BY, key: number): Int32Array {
  return report.remember(KEYED_BY[list])?.of(key) ?? NO_ROWS;
}

export function switchesOn(report: IndexedReport, cpu: number): Int32Array {
  const kind = report.profile.tables.scheduler?.columns.kind;
  return eventRows(report, 'schedulerByCpu', cpu).filter((row) => kind![row] !== SchedulerKind.WAKEUP);
}

/** In no particular order. Empty where the samples have no times, or no such column. */
export function sampleRows(
  report: IndexedReport,
  { samples }: SampledEvent,
  by: 'thread' | 'cpu',
  key: number,
): Int32Array {
  const keys = samples[by];
  if (!samples.timeNs || !keys) return NO_ROWS;
  const keyCount = by === 'cpu' ? CPU_NUMBERS : report.profile.threads.length;
  return report.rememberFor(samples, by, () => new RowsByKey(keyCount, keys)).of(key);
}

export function sampleRowsInOrder(
  report: IndexedReport,
  event: SampledEvent,
  by: 'thread' | 'cpu',
  key: number,
): Int32Array {
  return sortRows(sampleRows(report, event, by, key).slice(), event.samples.timeNs!);
}

/** The CPUs that the host is known to have or that any record mentions, ascending. */
export function cpusOf(report: IndexedReport): number[] {
  const { events, recording, tables } = report.profile;
  const sampled = events.flatMap((event) => (event.samples.cpu ? samplesOf(report, event).cpus : []));
  const cpus = new Set([...sampled, ...(recording.losses ?? [])].map(({ cpu }) => cpu));
  for (let cpu = 0; cpu < CPU_NUMBERS && (tables.scheduler || tables.interrupts); cpu++) {
    if (eventRows(report, 'schedulerByCpu', cpu).length + eventRows(report, 'interruptsByCpu', cpu).length > 0)
      cpus.add(cpu);
  }
  return [...cpus].sort((a, b) => a - b);
}
