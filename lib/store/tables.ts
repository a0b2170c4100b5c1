// The database's own account of its tables, so that backups and the sweep need no list of them to be kept true.
import type { DatabaseLocation, SqlConnection } from './database';
import { ownTableNames } from './migrate';

export interface TableColumn {
  name: string;
  /** The two providers spell only times and booleans differently. */
  kind: 'time' | 'boolean' | 'plain';
}

export interface Table {
  name: string;
  columns: TableColumn[];
}

const COLUMNS = {
  sqlite: `SELECT t.name AS "table", c.name AS "name", c.type AS "type"
    FROM sqlite_schema t, pragma_table_info(t.name) c WHERE t.type = 'table' AND t.name NOT LIKE 'sqlite%'`,
  postgresql: `SELECT table_name AS "table", column_name AS "name", data_type AS "type"
    FROM information_schema.columns WHERE table_schema = current_schema() ORDER BY ordinal_position`,
};

const REFERENCES = {
  sqlite: `SELECT t.name AS "child", k."table" AS "parent"
    FROM sqlite_schema t, pragma_foreign_key_list(t.name) k WHERE t.type = 'table'`,
  postgresql: `SELECT child.relname AS "child", parent.relname AS "parent" FROM pg_constraint k
    JOIN pg_class child ON child.oid = k.conrelid JOIN pg_class parent ON parent.oid = k.confrelid
    WHERE k.contype = 'f' AND k.connamespace = to_regnamespace(quote_ident(current_schema()))`,
};

export const quoted = (name: string): string => `"${name.replaceAll('"', '""')}"`;

/** Every model's table, each after those that it refers to. */
export async function tablesOf(connection: SqlConnection, provider: DatabaseLocation['provider']): Promise<Table[]> {
  const columns = await connection.query<{ table: string; name: string; type: string }>(COLUMNS[provider]);
  const references = await connection.query<{ child: string; parent: string }>(REFERENCES[provider]);
  const unseen = ownTableNames();
  const tables: Table[] = [];
  const visit = (table: string): void => {
    if (!unseen.delete(table)) return;
    for (const { child, parent } of references) if (child === table) visit(parent);
    const own = columns.filter((column) => column.table === table);
    tables.push({ name: table, columns: own.map(({ name, type }) => ({ name, kind: kindOf(type) })) });
  };
  for (const { table } of columns) visit(table);
  return tables;
}

function kindOf(type: string): TableColumn['kind'] {
  return /time/i.test(type) ? 'time' : /bool/i.test(type) ? 'boolean' : 'plain';
}

/** The keys in every column whose name ends in `Blob`. */
export async function blobKeysOf(connection: SqlConnection, tables: Table[]): Promise<Set<string>> {
  const selects = tables.flatMap((table) =>
    table.columns
      .filter((column) => column.name.endsWith('Blob'))
      .map((column) => `SELECT ${quoted(column.name)} AS "key" FROM ${quoted(table.name)}`),
  );
  const rows = await connection.query<{ key: string | null }>(selects.join(' UNION '));
  return new Set(rows.flatMap((row) => row.key ?? []));
}
