import { InputError } from '@/lib/base/errors';
import type { Header } from './header';
import { isMissing, scaleOf, type NumberReader } from './numbers';

/** Takes the rows of one table. */
export interface RowSink {
  /** False for a row that makes no sense. */
  add(cells: string[]): boolean;
}

/** What a table's reader needs to make sense of its rows. */
export interface TableContext {
  file: string;
  header: Header;
  numbers: NumberReader;
}

/** Reads one column's quantity in nanoseconds, bytes or as a count: NaN where it or the column is missing. */
export function quantityReader({ file, header, numbers }: TableContext, column: number): (cells: string[]) => number {
  if (column < 0) return () => NaN;
  const scale = scaleOf(header.unit(column));
  if (scale === undefined) {
    throw new InputError(`${file}: the unit of the column "${header.titles[column]}" is not known. Export it in ns.`);
  }
  return (cells) => {
    const value = numbers.read(cells[column], scale === 1);
    return scale === 1 ? value : Math.round(value * scale);
  };
}

export function textAt(cells: string[], column: number): string | null {
  return column < 0 || isMissing(cells[column]) ? null : cells[column].trim();
}

export function orNull(value: number): number | null {
  return Number.isNaN(value) ? null : value;
}

/** A kernel's name without the suffix of its descriptor, which each rocprof spells its own way. */
export function kernelName(cell: string): string {
  return cell.trim().replace(/(?: ?\[clone \.kd\]| ?\(\.kd\)|\.kd)$/, '');
}

export function isCutName(name: string): boolean {
  return name.trimEnd().endsWith('...');
}

/** A row of sums that someone added under the table. */
export function isTotalRow(name: string): boolean {
  return /^(?:(?:Grand |Sub)[Tt]otal|Totals?|TOTALS?|Summe|Gesamt)[:.]?$/.test(name);
}

/** Numbers distinct keys 0, 1, 2… and keeps a value for each. */
export class Interned<Value> {
  readonly values: Value[] = [];
  private readonly indexes = new Map<string, number>();

  index(key: string, create: () => Value): number {
    let index = this.indexes.get(key);
    if (index === undefined) this.indexes.set(key, (index = this.values.push(create()) - 1));
    return index;
  }
}
