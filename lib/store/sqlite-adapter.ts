import { PrismaLibSql } from '@prisma/adapter-libsql';
import Sqlite from 'libsql';
import { LRUCache } from 'lru-cache';

type Client = ReturnType<PrismaLibSql['createClient']>;

interface Prepared {
  statement: Sqlite.Statement;
  columns: string[];
  columnTypes: string[];
}

const BUSY_TIMEOUT_MS = 30_000;

export function openSqlite(path: string): Sqlite.Database {
  return new Sqlite(path, { timeout: BUSY_TIMEOUT_MS });
}

function prepare(database: Sqlite.Database, sql: string): Prepared {
  const statement = database.prepare(sql);
  const columns = statement.columns();
  if (columns.length > 0) statement.raw(true);
  return {
    statement,
    columns: columns.map((column) => column.name),
    columnTypes: columns.map((column) => column.type ?? ''),
  };
}

/**
 * What Prisma's adapter needs of a libsql client. libsql's own prepares every statement anew, on the web thread, and
 * gives each transaction a new connection that begins deferred, so it fails if another process writes meanwhile.
 * The adapter lets nothing else through during a transaction, so one connection serves.
 */
function clientOf(database: Sqlite.Database): Client {
  const statements = new LRUCache<string, Prepared>({
    maxSize: 2 ** 20,
    sizeCalculation: (_, sql) => sql.length,
    memoMethod: (sql) => prepare(database, sql),
  });
  const execute = async ({ sql, args }: { sql: string; args: unknown[] }): Promise<unknown> => {
    const { statement, columns, columnTypes } = statements.memo(sql);
    const values = args.map((value) => (typeof value === 'boolean' ? Number(value) : value));
    try {
      return columns.length > 0
        ? { columns, columnTypes, rows: statement.all(values) }
        : { columns, columnTypes, rows: [], rowsAffected: statement.run(values).changes };
    } catch (error) {
      statements.delete(sql);
      throw error;
    }
  };
  const rollback = async (): Promise<void> => void (database.inTransaction && database.exec('ROLLBACK'));
  const commit = async (): Promise<void> => {
    try {
      database.exec('COMMIT');
    } finally {
      await rollback();
    }
  };
  const transaction = async (): Promise<unknown> => {
    database.exec('BEGIN IMMEDIATE');
    return { execute, commit, rollback };
  };
  const close = (): void => {
    // The file is closed only when its statements have been collected, so fold the log into it now.
    database.exec('PRAGMA wal_checkpoint(PASSIVE)');
    statements.clear();
    database.close();
  };
  return { execute, transaction, close } as unknown as Client;
}

export function sqliteAdapter(path: string): PrismaLibSql {
  return Object.assign(new PrismaLibSql({ url: path }), { createClient: () => clientOf(openSqlite(path)) });
}
