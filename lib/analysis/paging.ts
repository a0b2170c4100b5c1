import { parseChoice, parseInteger } from './filter';
import type { Page } from './results';
import { parseSearch } from './search';

const PAGE_ROWS = 200;
const MOST_PAGE_ROWS = 100_000;

export interface Table<Row> {
  /** What each `sort` orders by. The first is the default, and the first other one breaks ties. Text sorts up and numbers down. */
  sorts: Record<string, (row: Row) => number | string>;
  /** What `search` looks in. */
  texts(row: Row): (string | null)[];
}

/** The rows that the query's `search` finds, in the order of its `sort` and `order`. */
export function arrange<Row>(rows: Row[], query: URLSearchParams, table: Table<Row>): Row[] {
  return firstInOrder(found(rows, query, table), Infinity, query, table);
}

export function pageOf<Row>(rows: Row[], query: URLSearchParams, table: Table<Row>): Page<Row> {
  const offset = parseInteger(query, 'offset', 0, 2 ** 31) ?? 0;
  const limit = parseInteger(query, 'limit', 0, MOST_PAGE_ROWS) ?? PAGE_ROWS;
  const matches = found(rows, query, table);
  return { rows: firstInOrder(matches, offset + limit, query, table).slice(offset), offset, rowCount: matches.length };
}

function found<Row>(rows: Row[], query: URLSearchParams, table: Table<Row>): Row[] {
  const search = parseSearch(query);
  return search ? rows.filter((row) => table.texts(row).some((text) => text && search(text))) : rows;
}

function firstInOrder<Row>(rows: Row[], count: number, query: URLSearchParams, { sorts }: Table<Row>): Row[] {
  const names = Object.keys(sorts);
  const name = parseChoice(query, 'sort', names) ?? names[0];
  const [keys, tieBreak] = [rows.map(sorts[name]), sorts[names.find((other) => other !== name) ?? name]];
  const order = parseChoice(query, 'order', ['asc', 'desc']) ?? (typeof keys[0] === 'string' ? 'asc' : 'desc');
  const sign = order === 'asc' ? 1 : -1;
  const compare = (a: number, b: number): number => {
    if (keys[a] !== keys[b]) return keys[a] < keys[b] ? -sign : sign;
    const [first, second] = [tieBreak(rows[a]), tieBreak(rows[b])];
    return first === second ? 0 : first > second === (typeof first === 'number') ? -1 : 1;
  };
  return firstBy(rows.keys(), count, compare).map((index) => rows[index]);
}

/** The start of a stable sort, without the cost of sorting the rest. */
function firstBy<Item>(items: Iterable<Item>, count: number, compare: (a: Item, b: Item) => number): Item[] {
  const kept: Item[] = [];
  let last: Item | undefined;
  for (const item of items) {
    if ((last !== undefined && compare(item, last) >= 0) || kept.push(item) <= count * 2) continue;
    kept.sort(compare).length = count;
    last = kept.at(-1);
  }
  return kept.sort(compare).slice(0, count);
}

/** The `count` rows with the largest positive values, largest first. */
export function largest<Row>(rows: Iterable<Row>, count: number, valueOf: (row: Row) => number): Row[] {
  return firstBy(rows, count, (a, b) => valueOf(b) - valueOf(a)).filter((row) => valueOf(row) > 0);
}
