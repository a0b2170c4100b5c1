// A table is an object of typed arrays, its columns, and a row is one index into all of them.
import { isAllocationFailure } from './errors';

export const COLUMN_TYPES = { Uint8Array, Int16Array, Uint16Array, Int32Array, Uint32Array, Float64Array };
export type Column = Uint8Array | Int16Array | Uint16Array | Int32Array | Uint32Array | Float64Array;

function emptyLike<T extends Column>(column: T, length: number): T {
  return new (column.constructor as new (length: number) => T)(length);
}

/** A copy of `column` with room for `length` entries. */
export function grown<T extends Column>(column: T, length: number): T {
  const larger = emptyLike(column, length);
  larger.set(column);
  return larger;
}

/** A copy of `table` with each column changed. Whatever is no column stays as it is. */
export function mapColumns<Table extends object>(
  table: Table,
  change: (column: Column, name: string) => Column,
): Table {
  const entries = Object.entries(table).map(([name, value]) => [
    name,
    ArrayBuffer.isView(value) ? change(value as Column, name) : value,
  ]);
  return Object.fromEntries(entries);
}

type ColumnView = new (buffer: ArrayBufferLike, offset: number, length: number) => Column;
const KIND_OF_WIDTH: Record<number, ColumnView> = { 1: Uint8Array, 2: Uint16Array, 4: Int32Array, 8: Float64Array };

/** The entries of `column` that `rows` lists, in that order. */
export function picked<T extends Column>(column: T, rows: Int32Array): T {
  const result = emptyLike(column, rows.length);
  // V8 makes fast code for up to four kinds of array in one place, so columns of one width pass as one kind.
  const Kind = KIND_OF_WIDTH[column.BYTES_PER_ELEMENT];
  const [from, to] = [column, result].map(({ buffer, byteOffset, length }) => new Kind(buffer, byteOffset, length));
  for (let at = 0; at < rows.length; at++) to[at] = from[rows[at]];
  return result;
}

const LARGE_COLUMN_BYTES = 2 ** 23;

/**
 * The same for every column of a table, with room for one more column in place of a copy of all. That takes a process
 * with BATCH_V8_FLAGS: left to itself, V8 lets 64 MB of old columns pile up.
 */
export function pickInPlace(table: Record<string, Column>, rows: Int32Array): void {
  for (const name in table) {
    if (rows.length * table[name].BYTES_PER_ELEMENT > LARGE_COLUMN_BYTES) globalThis.gc?.();
    table[name] = picked(table[name], rows);
  }
}

/** 0, 1, 2… */
export function allRows(length: number): Int32Array {
  const rows = new Int32Array(length);
  for (let row = 0; row < length; row++) rows[row] = row;
  return rows;
}

/** As `rows.filter(test)`, which is several times slower because it collects on the heap. Spoils `rows`. */
export function rowsWhere(rows: Int32Array, test: (row: number) => boolean): Int32Array {
  let count = 0;
  for (let at = 0; at < rows.length; at++) if (test(rows[at])) rows[count++] = rows[at];
  return rows.subarray(0, count);
}

/** The rows whose entry in `column` is not negative, and has a 1 in `marks`. They are written over `room`, or else over `rows`. */
export function markedRows(
  rows: Int32Array,
  column: Int32Array | Int16Array | Uint16Array | Uint8Array,
  marks: Uint8Array,
  room = rows,
): Int32Array {
  let count = 0;
  for (let at = 0; at < rows.length; at++) {
    const row = rows[at];
    // Every row is written, and only a marked one is counted. An `if` would be guessed wrong half the time.
    room[count] = row;
    count += column[row] < 0 ? 0 : marks[column[row]];
  }
  return room.subarray(0, count);
}

export const SLICE_ROWS = 1024;

/** Visits rows in ranges. V8 makes far better code for a function that is called often than for one long loop. */
export function inSlices(length: number, visit: (firstRow: number, endRow: number) => void): void {
  for (let row = 0; row < length; row += SLICE_ROWS) visit(row, Math.min(length, row + SLICE_ROWS));
}

/** Room that is never touched takes no memory, and each copy does. So a table grows in few, large steps. */
const CAPACITIES = [2 ** 10, 2 ** 13, 2 ** 17, 2 ** 24, 2 ** 26];

export function roomAbove(length: number): number {
  return CAPACITIES.find((capacity) => capacity > length) ?? length * 2;
}

/** Columns that grow as rows are added. Each is replaced when it grows, so take it from `columns` after `addRow`. */
export class GrowingTable<Columns extends object> {
  length = 0;
  private capacity = 0;

  /** Give each column as an empty array of its type. */
  constructor(readonly columns: Columns) {}

  /** Returns the new row, which is all zeros. */
  addRow(): number {
    if (this.length === this.capacity) this.grow();
    return this.length++;
  }

  /** Views, not copies: the unused tails were never touched, so they take no memory. */
  finish(): Columns {
    return mapColumns(this.columns, (column) => column.subarray(0, this.length));
  }

  private grow(): void {
    try {
      this.growTo(roomAbove(this.length));
    } catch (error) {
      // Under `ulimit -v` or strict overcommit, untouched room counts too.
      if (!isAllocationFailure(error)) throw error;
      this.growTo(this.length * 2);
    }
  }

  private growTo(capacity: number): void {
    Object.assign(
      this.columns,
      mapColumns(this.columns, (column) => grown(column, capacity)),
    );
    this.capacity = capacity;
  }
}
