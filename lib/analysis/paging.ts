import { parseChoice, parseInteger } from './filter';
import type { Page } from './results';
import { parseSearch } from './search';

const PAGE_ROWS = 200;
const MOST_PAGE_ROWS = 100_000;

export interface Table<Row> {
  /** What each `sort` orders by. The first is the default, and breaks ties. Text sorts up and numbers down. */
  sorts: Record<string, (row: Row) => number | string>;
  /** What `search` looks in. */
  texts(row: Row): (string | null)[];
}

/** The rows that the query's `search` finds, in the order of its `sort` and `order`. */
export function arrange<Row>(rows: Row[], query: URLSearchParams, table: Table<Row>): Row[] {
  const search = parseSearch(query);
  const names = Object.keys(table.sorts);
  const [by, tieBreak] = [table.sorts[parseChoice(query, 'sort', names) ?? names[0]], table.sorts[names[0]]];
  const found = search ? rows.filter((row) => table.texts(row).some((text) => text && search(text))) : rows;
  const keyed = found.map((row) => ({ row, key: by(row), tie: tieBreak(row) as number }));
  const order = parseChoice(query, 'order', ['asc', 'desc']) ?? (typeof keyed[0]?.key === 'string' ? 'asc' : 'desc');
  const sign = order === 'asc' ? 1 : -1;
  return keyed.sort((a, b) => (a.key === b.key ? b.tie - a.tie : a.key < b.key ? -sign : sign)).map(({ row }) => row);
}

export function pageOf<Row>(rows: Row[], query: URLSearchParams, table: Table<Row>): Page<Row> {
  const offset = parseInteger(query, 'offset', 0, 2 ** 31) ?? 0;
  const limit = parseInteger(query, 'limit', 0, MOST_PAGE_ROWS) ?? PAGE_ROWS;
  const arranged = arrange(rows, query, table);
  return { rows: arranged.slice(offset, offset + limit), offset, rowCount: arranged.length };
}

/** The `count` rows with the largest positive values, largest first, without sorting them all. */
export function largest<Row>(rows: Iterable<Row>, count: number, valueOf: (row: Row) => number): Row[] {
  const order = (a: Row, b: Row): number => valueOf(b) - valueOf(a);
  const kept: Row[] = [];
  let floor = 0;
  for (const row of rows) {
    if (valueOf(row) <= floor || kept.push(row) < count * 2) continue;
    kept.sort(order).length = count;
    floor = valueOf(kept[count - 1]);
  }
  return kept.sort(order).slice(0, count);
}
