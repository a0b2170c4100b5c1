import { choiceParameter, integerParameter, oneOf, readParameters, textParameter, type ValuesOf } from './parameters';
import { SEARCH_PARAMETERS, searchOf } from './search';

const PAGE_ROWS = 200;
const MOST_PAGE_ROWS = 100_000;

export const PAGE_PARAMETERS = {
  ...SEARCH_PARAMETERS,
  /** One of the table's `sorts`. */
  sort: textParameter('plain'),
  order: choiceParameter(['asc', 'desc']),
  offset: integerParameter(0, 2 ** 31),
  limit: integerParameter(0, MOST_PAGE_ROWS),
};

export type PageQuery = ValuesOf<typeof PAGE_PARAMETERS>;

/** No search, and the table's usual order. */
export const USUAL_PAGE: PageQuery = readParameters(PAGE_PARAMETERS, new URLSearchParams());

export interface Page<Row> {
  rows: Row[];
  offset: number;
  /** Rows on all pages. */
  rowCount: number;
}

export interface SortedTable<Row> {
  /** What each `sort` orders by. The first is the default, and the first other one breaks ties. Text sorts up and numbers down. */
  sorts: Record<string, (row: Row) => number | string>;
  /** What `search` looks in. */
  texts(row: Row): (string | null)[];
}

/** The rows that the query's `search` finds, in the order of its `sort` and `order`. */
export function arrange<Row>(rows: Row[], query: PageQuery, table: SortedTable<Row>): Row[] {
  return firstInOrder(found(rows, query, table), Infinity, query, table);
}

export function pageOf<Row>(rows: Row[], query: PageQuery, table: SortedTable<Row>): Page<Row> {
  const offset = query.offset ?? 0;
  const limit = query.limit ?? PAGE_ROWS;
  const matches = found(rows, query, table);
  return { rows: firstInOrder(matches, offset + limit, query, table).slice(offset), offset, rowCount: matches.length };
}

function found<Row>(rows: Row[], query: PageQuery, table: SortedTable<Row>): Row[] {
  const search = searchOf(query);
  return search ? rows.filter((row) => table.texts(row).some((text) => text && search(text))) : rows;
}

function firstInOrder<Row>(rows: Row[], count: number, query: PageQuery, { sorts }: SortedTable<Row>): Row[] {
  const names = Object.keys(sorts);
  const name = oneOf(names, query.sort, 'sort') ?? names[0];
  const [keys, tieBreak] = [rows.map(sorts[name]), sorts[names.find((other) => other !== name) ?? name]];
  const order = query.order ?? (typeof keys[0] === 'string' ? 'asc' : 'desc');
  const sign = order === 'asc' ? 1 : -1;
  const compare = (a: number, b: number): number => {
    if (keys[a] !== keys[b]) return keys[a] < keys[b] ? -sign : sign;
    const [first, second] = [tieBreak(rows[a]), tieBreak(rows[b])];
    if (first === second) return 0;
    const comesFirst = typeof first === 'number' ? first > Number(second) : first < second;
    return comesFirst ? -1 : 1;
  };
  return firstBy(rows.keys(), count, compare).map((index) => rows[index]);
}

/** The start of a stable sort, without the cost of sorting the rest. */
function firstBy<Item>(items: Iterable<Item>, count: number, compare: (a: Item, b: Item) => number): Item[] {
  const kept: Item[] = [];
  let last: Item | undefined;
  for (const item of items) {
    if (last !== undefined && compare(item, last) >= 0) continue;
    kept.push(item);
    if (kept.length <= count * 2) continue;
    kept.sort(compare).splice(count);
    last = kept.at(-1);
  }
  return kept.sort(compare).slice(0, count);
}

/** The `count` rows with the largest positive values, largest first. */
export function largest<Row>(rows: Iterable<Row>, count: number, valueOf: (row: Row) => number): Row[] {
  return firstBy(rows, count, (a, b) => valueOf(b) - valueOf(a)).filter((row) => valueOf(row) > 0);
}

/** `sorts` for fields that sort by their own values, with what is missing last. The first is the default. */
export function sortsBy<Row>(...fields: (keyof Row & string)[]): SortedTable<Row>['sorts'] {
  const valueOf = (value: unknown): number | string =>
    typeof value === 'string' ? value.toLowerCase() : Number(value ?? -1);
  return Object.fromEntries(fields.map((field) => [field, (row: Row) => valueOf(row[field])]));
}
