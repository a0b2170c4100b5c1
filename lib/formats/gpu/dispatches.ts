import { InputError } from '@/lib/base/errors';
import { formatDuration, plural } from '@/lib/base/format';
import type { GpuDurations, GpuLaunch, GpuQueue, GpuTool } from '@/lib/profile/gpu';
import { Interned, isTotalRow, kernelName, orNull, quantityReader, textAt } from './cells';
import type { RowSink, TableContext } from './cells';
import type { Field } from './header';
import { Clock, isMissing, scaleOf } from './numbers';

/** One file's dispatches. The arrays have an entry for each, and NaN is "not collected". */
export interface DispatchFile {
  kind: 'dispatches';
  tool: GpuTool;
  /** One row for each dispatch and counter. */
  longForm: boolean;
  names: string[];
  ids: number[];
  launches: GpuLaunch[];
  queues: GpuQueue[];
  startNs: number[];
  durationNs: number[];
  durations: GpuDurations;
  /** Sparse where the file is in long form. */
  counters: Map<string, number[]>;
  /** Said only if the run takes its times from this file. */
  timeWarnings: string[];
}

const LAUNCH_FIELDS = [
  ...['grid', 'gridX', 'gridY', 'gridZ', 'group', 'groupX', 'groupY', 'groupZ', 'shared', 'dynamicShared'],
  ...['scratch', 'vectorRegisters', 'accumulationRegisters', 'scalarRegisters', 'waveSize'],
] as const satisfies Field[];
const ROW_FIELDS = ['name', 'dispatch', 'correlation', 'process', 'device', 'queue', 'start', 'end'] as const;
const FIELDS = [...LAUNCH_FIELDS, ...ROW_FIELDS, 'duration', 'counterName', 'counterValue'] as const;

/** Kernels run for microseconds, so a coarser clock says nothing of them. */
const COARSEST_USEFUL_NS = 100;

/** Hardware counters count events; the others are derived, and may be fractions. */
const RAW_COUNTER = /^[A-Z]{2,4}_[A-Z\d_]+(?:_sum)?$/;

export class DispatchReader implements RowSink {
  private readonly at: Record<(typeof FIELDS)[number], number>;
  private readonly file: DispatchFile;
  private readonly clock = new Clock();
  private readonly names = new Interned<string>();
  private readonly launches = new Interned<GpuLaunch>();
  private readonly queues = new Interned<GpuQueue>();
  private readonly rowsByDispatch = new Map<string, number>();
  private readonly launchColumns: number[];
  private readonly wideCounters: { column: number; whole: boolean; values: number[] }[];
  private readonly readDuration: (cells: string[]) => number;
  private readonly readTime: (cells: string[], column: number) => number;

  constructor(private readonly context: TableContext) {
    const { header, numbers } = context;
    const at = (this.at = Object.fromEntries(FIELDS.map((field) => [field, header.column(field)])) as typeof this.at);
    if (at.name < 0) throw new InputError(`${context.file} lists GPU dispatches, but has no Kernel_Name column.`);
    const longForm = at.counterName >= 0 && at.counterValue >= 0;
    this.launchColumns = LAUNCH_FIELDS.map((field) => at[field]).filter((column) => column >= 0);
    this.wideCounters = header
      .counterColumns()
      .map((column) => ({ column, whole: RAW_COUNTER.test(header.titles[column]), values: [] }));
    this.readDuration = quantityReader(context, at.duration);
    const readScaledStart = quantityReader(context, at.start);
    this.readTime = (cells, column) => {
      if (column < 0) return NaN;
      if (column === at.start && scaleOf(header.unit(column)) !== 1) return readScaledStart(cells);
      const text = numbers.plain(cells[column], true);
      return text === null ? NaN : this.clock.offsetOf(text);
    };
    this.file = {
      kind: 'dispatches',
      tool: header.tool,
      longForm,
      names: [],
      ids: [],
      launches: [],
      queues: [],
      startNs: [],
      durationNs: [],
      durations: 'not-collected',
      counters: new Map(),
      timeWarnings: [],
    };
  }

  add(cells: string[]): boolean {
    const { at, file, context } = this;
    const name = this.names.values[this.names.index(cells[at.name], () => kernelName(cells[at.name]))];
    const id = at.dispatch < 0 ? NaN : context.numbers.read(cells[at.dispatch], true);
    if (name === '' || isTotalRow(name) || (at.dispatch >= 0 && Number.isNaN(id))) return false;
    if (!file.longForm) return this.addDispatch(cells, name, id);

    const counter = cells[at.counterName].trim();
    const value = context.numbers.read(cells[at.counterValue], RAW_COUNTER.test(counter));
    if (Number.isNaN(value) && !isMissing(cells[at.counterValue])) return false;
    const key = [cells[at.process], cells[at.device], Number.isNaN(id) ? cells[at.correlation] : id, name].join();
    let row = this.rowsByDispatch.get(key);
    if (row === undefined) {
      row = file.names.length;
      if (!this.addDispatch(cells, name, id)) return false;
      this.rowsByDispatch.set(key, row);
    }
    let values = file.counters.get(counter);
    if (!values) file.counters.set(counter, (values = []));
    // A counter with several instances, such as one for each shader engine, has a row for each.
    values[row] = (values[row] ?? 0) + value;
    return true;
  }

  private addDispatch(cells: string[], name: string, id: number): boolean {
    const { at, file, context } = this;
    const start = this.readTime(cells, at.start);
    const end = this.readTime(cells, at.end);
    const stated = this.readDuration(cells);
    const unreadable = (value: number, column: number): boolean =>
      Number.isNaN(value) && column >= 0 && !isMissing(cells[column]);
    if (unreadable(start, at.start) || unreadable(end, at.end) || unreadable(stated, at.duration)) return false;

    const launchKey = this.launchColumns.map((column) => cells[column]).join('|');
    const queueKey = `${cells[at.device]}|${cells[at.queue]}`;
    file.launches.push(this.launches.values[this.launches.index(launchKey, () => this.launchOf(cells))]);
    file.queues.push(this.queues.values[this.queues.index(queueKey, () => this.queueOf(cells))]);
    file.names.push(name);
    file.ids.push(id);
    file.startNs.push(start);
    file.durationNs.push(Number.isNaN(stated) ? end - start : stated);
    for (const { column, whole, values } of this.wideCounters) values.push(context.numbers.read(cells[column], whole));
    return true;
  }

  private queueOf(cells: string[]): GpuQueue {
    const id = (column: number): string | null => {
      const text = textAt(cells, column)?.replace(/^Agent /i, '') ?? null;
      return text === null ? null : (this.context.numbers.plain(text, true)?.replace(/\.0*$/, '') ?? text);
    };
    return { device: id(this.at.device), queue: id(this.at.queue) };
  }

  private launchOf(cells: string[]): GpuLaunch {
    const read = (field: (typeof LAUNCH_FIELDS)[number]): number => quantityReader(this.context, this.at[field])(cells);
    const size = (total: number, axes: number[]): number[] | null =>
      !axes.some(Number.isNaN) ? axes : Number.isNaN(total) ? null : [total];
    return {
      grid: size(read('grid'), [read('gridX'), read('gridY'), read('gridZ')]),
      group: size(read('group'), [read('groupX'), read('groupY'), read('groupZ')]),
      vectorRegisters: orNull(read('vectorRegisters')),
      accumulationRegisters: orNull(read('accumulationRegisters')),
      scalarRegisters: orNull(read('scalarRegisters')),
      sharedBytes: orNull(read('shared') + (read('dynamicShared') || 0)),
      scratchBytes: orNull(read('scratch')),
      waveSize: orNull(read('waveSize')),
    };
  }

  finish(): DispatchFile {
    const { file, context } = this;
    for (const { column, values } of this.wideCounters) {
      if (!values.every(Number.isNaN)) file.counters.set(context.header.titles[column], values);
    }
    this.judgeTimes();
    return file;
  }

  private judgeTimes(): void {
    const { file, clock } = this;
    const warn = (text: string): number => file.timeWarnings.push(`${this.context.file}: ${text}`);
    if (file.durationNs.every(Number.isNaN)) return;
    const tooCoarse = clock.resolutionNs > COARSEST_USEFUL_NS;
    const subtracted = this.at.duration < 0;
    const cause = tooCoarse
      ? `the timestamps were rounded to ${formatDuration(clock.resolutionNs)}, as a spreadsheet does to long numbers`
      : 'every dispatch ends when it starts';
    if ((tooCoarse && subtracted) || !file.durationNs.some((duration) => duration > 0)) {
      file.durations = 'lost';
      file.startNs.fill(NaN);
      file.durationNs.fill(NaN);
      warn(`durations lost: ${cause}. Upload the file as the profiler wrote it.`);
      return;
    }
    file.durations = 'measured';
    if (tooCoarse) {
      file.startNs.fill(NaN);
      warn(`there is no timeline, because ${cause}. The durations are intact.`);
    } else if (clock.wasRounded && subtracted) {
      warn('the timestamps were rounded to 15 digits, as a spreadsheet does, so each duration is off by a few ns.');
    }
    const untimed = file.durationNs.flatMap((duration, row) => (duration >= 0 ? [] : [row]));
    for (const row of untimed) file.startNs[row] = file.durationNs[row] = NaN;
    if (untimed.length > 0) {
      const dispatches = plural(untimed.length, 'dispatch has', 'dispatches have');
      warn(`${dispatches} a timestamp missing or an end before the start. Times are of the other dispatches.`);
    }
  }
}
