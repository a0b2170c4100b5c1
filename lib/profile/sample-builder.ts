import { GrowingTable } from '@/lib/base/columns';
import type { SampleTable } from './profile';

/** Which of a sample table's optional columns the format has. */
export interface SampleColumns {
  time?: boolean;
  cpu?: boolean;
  count?: boolean;
  weight?: boolean;
}

/** Collects the rows of one sample table. */
export class SampleBuilder {
  private readonly table: GrowingTable<Omit<SampleTable, 'length'>>;

  constructor(has: SampleColumns) {
    this.table = new GrowingTable<Omit<SampleTable, 'length'>>({
      state: new Uint8Array(),
      stack: new Int32Array(),
      thread: new Int32Array(),
      timeNs: has.time ? new Float64Array() : null,
      cpu: has.cpu ? new Uint16Array() : null,
      count: has.count ? new Float64Array() : null,
      weight: has.weight ? new Uint32Array() : null,
    });
  }

  get length(): number {
    return this.table.length;
  }

  /** Values for columns that the table lacks are ignored. Returns the row. */
  add(state: number, stack: number, thread: number, timeNs = 0, cpu = 0, weight = 0, count = 1): number {
    const row = this.table.addRow();
    const { columns } = this.table;
    columns.state[row] = state;
    columns.stack[row] = stack;
    columns.thread[row] = thread;
    if (columns.timeNs) columns.timeNs[row] = timeNs;
    if (columns.cpu) columns.cpu[row] = cpu;
    if (weight !== weight >>> 0 && columns.weight instanceof Uint32Array) {
      const wider = new Float64Array(columns.weight.length);
      wider.set(columns.weight.subarray(0, row));
      columns.weight = wider;
    }
    if (columns.weight) columns.weight[row] = weight;
    if (columns.count) columns.count[row] = count;
    return row;
  }

  /** `startNs` is subtracted from every time, so that the recording starts at 0. */
  finish(startNs = 0): SampleTable {
    const { length, columns } = this.table;
    if (columns.timeNs) for (let row = 0; row < length; row++) columns.timeNs[row] -= startNs;
    return { length, ...this.table.finish() };
  }
}
