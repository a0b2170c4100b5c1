import Papa from 'papaparse';
import { UsageError } from '@/lib/base/errors';
import { EVENT_KINDS } from '@/lib/profile/event-kinds';
import type { IndexedReport } from '@/lib/query/indexed-report';
import type { Selection } from '@/lib/query/selection';
import { percentOf } from '@/lib/views/compare/noise';
import { functionRows, type FunctionRow } from '@/lib/views/cpu/functions';
import { EVENT_TABLES } from './event-tables';
import type { EventTableName } from './formats';
import { printable } from './plain-text';
import type { ExportQuery } from './query';

export type Cell = string | number | boolean | null;

export function percentCell(part: number, whole: number): number {
  return Number(percentOf(part, whole).toFixed(4));
}

/** The function table. Each state and space has one UNKNOWN row, whose `reasons` splits its self count. */
export function functionsCsv(selection: Selection, query: ExportQuery): string {
  const columns: Record<string, (row: FunctionRow) => Cell> = {
    state: (row) => row.state,
    space: (row) => row.space,
    object: (row) => row.object,
    name: (row) => row.name,
    self: (row) => row.selfSamples,
    total: (row) => row.totalSamples,
    selfPercent: (row) => percentCell(row.self, selection.total),
    totalPercent: (row) => percentCell(row.total, selection.total),
    unverified: (row) => row.unverified,
    reasons: reasonsOf,
    ...(selection.samples.weight && { selfWeight: (row) => row.self, totalWeight: (row) => row.total }),
    otherNames: (row) => row.otherNames?.join(' | ') ?? '',
  };
  const rows = functionRows(selection, { byState: true, inlined: query.inlined ?? false }, query);
  return toCsv(
    Object.keys(columns),
    rows.map((row) => Object.values(columns).map((cell) => cell(row))),
  );
}

export function eventsCsv(report: IndexedReport, name: EventTableName, query: ExportQuery): string {
  const { needs, columns, rows } = EVENT_TABLES[name];
  if (!report.profile.tables[needs]) throw new UsageError(EVENT_KINDS[needs].whenMissing);
  const rounded = (cell: Cell): Cell => (typeof cell === 'number' ? Number(cell.toFixed(9)) : cell);
  return toCsv(
    columns,
    rows(report, query).map((row) => columns.map((column) => rounded(row[column]))),
  );
}

function reasonsOf({ reasons = [] }: FunctionRow): string {
  const counts = new Map<string, number>();
  for (const { reason, selfSamples } of reasons)
    if (selfSamples > 0) counts.set(reason, (counts.get(reason) ?? 0) + selfSamples);
  return Array.from(counts, ([reason, count]) => `${reason}=${count}`).join(' ');
}

/** Text that a spreadsheet would run as a formula gets a leading apostrophe. */
export function toCsv(heading: string[], rows: Cell[][]): string {
  const cells = rows.map((row) => row.map((cell) => (typeof cell === 'string' ? printable(cell) : cell)));
  // A spreadsheet that splits on semicolons would otherwise find a cell's start in the middle of a name.
  const quotes = (cell: unknown): boolean => typeof cell === 'string' && cell.includes(';');
  return `${Papa.unparse([heading, ...cells], { escapeFormulae: /^\s*[=+\-@]/, quotes, newline: '\n' })}\n`;
}
