import { STATE_NAMES } from '@/lib/profile/profile';
import { arrange } from '@/lib/query/paging';
import { counted, type Selection } from '@/lib/query/selection';
import {
  commandRows,
  containerRows,
  GROUP_TABLE,
  objectRows,
  processRows,
  threadRows,
  type GroupRow,
} from '@/lib/views/cpu/groups';
import { percentCell, toCsv, type Cell } from './csv';
import type { GroupTableName } from './formats';
import type { ExportQuery } from './query';

interface GroupTable {
  rowsOf(selection: Selection): GroupRow[];
  /** Those of a row's own fields that tell which it is. */
  columns: string[];
}

function table<Row extends GroupRow>(
  rowsOf: (selection: Selection) => Row[],
  ...columns: (keyof Row & string)[]
): GroupTable {
  return { rowsOf, columns };
}

const TABLES: Record<GroupTableName, GroupTable> = {
  processes: table(processRows, 'name', 'pid', 'container', 'user', 'commandLine', 'threads'),
  commands: table(commandRows, 'name', 'processes', 'threads'),
  threads: table(threadRows, 'name', 'pid', 'tid', 'process'),
  containers: table(containerRows, 'name', 'id', 'processes'),
  objects: table(objectRows, 'name', 'object', 'kind', 'space', 'unverified'),
};

/** Counts are of samples, and shares are by weight where samples have one, as in the function table. */
export function groupsCsv(selection: Selection, name: GroupTableName, query: ExportQuery): string {
  const { rowsOf, columns } = TABLES[name];
  const counts = new Map(rowsOf(counted(selection)).map((row) => [row.key, row]));
  const figures: Record<string, (row: GroupRow & { total?: number }) => Cell> = {
    samples: ({ key }) => counts.get(key)?.value ?? 0,
    percent: ({ value }) => percentCell(value, selection.total),
    ...Object.fromEntries(
      STATE_NAMES.map((state) => [state, ({ key }: GroupRow) => counts.get(key)?.states[state] ?? 0]),
    ),
    namedPercent: ({ named, value }) => (value > 0 ? percentCell(named, value) : null),
    ...(name === 'objects' && { inStackPercent: ({ total }) => percentCell(total!, selection.total) }),
    ...(selection.samples.weight && { weight: ({ value }) => value }),
  };
  const rows = arrange(rowsOf(selection), query, GROUP_TABLE).map((row) => [
    ...columns.map((column) => row[column as keyof GroupRow] as Cell),
    ...Object.values(figures).map((figure) => figure(row)),
  ]);
  return toCsv([...columns, ...Object.keys(figures)], rows);
}
