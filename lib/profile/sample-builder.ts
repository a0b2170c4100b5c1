import { grown } from '@/lib/base/columns';
import type { SampleTable } from './profile';

/** Which of a sample table's optional columns the format has. */
export interface SampleColumns {
  time?: boolean;
  cpu?: boolean;
  count?: boolean;
  weight?: boolean;
}

const FIRST_CAPACITY = 1024;

/** Collects the rows of one sample table. */
export class SampleBuilder {
  private readonly table: SampleTable;

  constructor(columns: SampleColumns) {
    this.table = {
      length: 0,
      state: new Uint8Array(FIRST_CAPACITY),
      stack: new Int32Array(FIRST_CAPACITY),
      thread: new Int32Array(FIRST_CAPACITY),
      timeNs: columns.time ? new Float64Array(FIRST_CAPACITY) : null,
      cpu: columns.cpu ? new Uint16Array(FIRST_CAPACITY) : null,
      count: columns.count ? new Float64Array(FIRST_CAPACITY) : null,
      weight: columns.weight ? new Float64Array(FIRST_CAPACITY) : null,
    };
  }

  get length(): number {
    return this.table.length;
  }

  /** Values for columns that the table lacks are ignored. Returns the row. */
  add(state: number, stack: number, thread: number, timeNs = 0, cpu = 0, weight = 0, count = 1): number {
    const { table } = this;
    if (table.length === table.state.length) this.grow();
    const row = table.length++;
    table.state[row] = state;
    table.stack[row] = stack;
    table.thread[row] = thread;
    if (table.timeNs) table.timeNs[row] = timeNs;
    if (table.cpu) table.cpu[row] = cpu;
    if (table.weight) table.weight[row] = weight;
    if (table.count) table.count[row] = count;
    return row;
  }

  /** `startNs` is subtracted from every time, so that the recording starts at 0. */
  finish(startNs = 0): SampleTable {
    const { length, state, stack, thread, timeNs, cpu, count, weight } = this.table;
    if (timeNs && startNs !== 0) for (let row = 0; row < length; row++) timeNs[row] -= startNs;
    // Views, not copies: the unused tails were never touched, so they take no memory.
    return {
      length,
      state: state.subarray(0, length),
      stack: stack.subarray(0, length),
      thread: thread.subarray(0, length),
      timeNs: timeNs && timeNs.subarray(0, length),
      cpu: cpu && cpu.subarray(0, length),
      count: count && count.subarray(0, length),
      weight: weight && weight.subarray(0, length),
    };
  }

  private grow(): void {
    const { table } = this;
    const capacity = table.length * 2;
    table.state = grown(table.state, capacity);
    table.stack = grown(table.stack, capacity);
    table.thread = grown(table.thread, capacity);
    table.timeNs &&= grown(table.timeNs, capacity);
    table.cpu &&= grown(table.cpu, capacity);
    table.count &&= grown(table.count, capacity);
    table.weight &&= grown(table.weight, capacity);
  }
}
