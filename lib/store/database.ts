import type { Prisma, PrismaClient } from './generated/sqlite/client';

/** Both providers' clients are generated from the same models, so one set of types serves. */
export type Database = PrismaClient;
export type Transaction = Prisma.TransactionClient;

export type DatabaseLocation = { provider: 'sqlite'; path: string } | { provider: 'postgresql'; url: string };

/** One connection, for the plain SQL of migrations and backups. */
export interface SqlConnection {
  query<Row = Record<string, unknown>>(sql: string, values?: unknown[]): Promise<Row[]>;
  script(sql: string): Promise<void>;
  close(): Promise<void>;
}

/** Prisma's codes for a write that a unique key or a foreign key refused. */
export const DUPLICATE_KEY = 'P2002';
export const BROKEN_REFERENCE = 'P2003';

/** Keeps the lists in queries below every database's limit on parameters. */
export function inBatches<T>(items: T[], size = 500): T[][] {
  return Array.from({ length: Math.ceil(items.length / size) }, (_, batch) =>
    items.slice(batch * size, (batch + 1) * size),
  );
}

/**
 * Prisma reads an included relation with a second query. Outside a transaction, a row that was deleted in between has null
 * there, whatever its type says.
 */
export function stillThere<Row>(rows: Row[], relation: keyof Row): Row[] {
  return rows.filter((row) => row[relation] !== null);
}

const transactionOptions = { maxWait: 30_000, timeout: 60_000 };

export async function openDatabase(location: DatabaseLocation): Promise<Database> {
  if (location.provider === 'postgresql') {
    const { PrismaPg } = await import('@prisma/adapter-pg');
    const { PrismaClient } = await import('./generated/postgresql/client');
    const adapter = new PrismaPg({ connectionString: location.url });
    return new PrismaClient({ adapter, transactionOptions }) as unknown as Database;
  }
  const { sqliteAdapter } = await import('./sqlite');
  const { PrismaClient } = await import('./generated/sqlite/client');
  return new PrismaClient({ adapter: sqliteAdapter(location.path), transactionOptions });
}

/** Values are written `$1`, `$2`… in order, for either provider. */
export async function connect(location: DatabaseLocation): Promise<SqlConnection> {
  if (location.provider === 'postgresql') {
    const { default: pg } = await import('pg');
    const client = new pg.Client({ connectionString: location.url, connectionTimeoutMillis: 10_000 });
    // A lost connection also fails the query in hand, which is where it is reported.
    client.on('error', () => {});
    await client.connect();
    return {
      query: async (sql, values) => (await client.query(sql, values)).rows,
      script: async (sql) => void (await client.query(sql)),
      close: () => client.end(),
    };
  }
  const database = (await import('./sqlite')).openSqlite(location.path);
  return {
    query: async <Row>(sql: string, values: unknown[] = []) =>
      database.prepare(sql.replace(/\$\d+/g, '?')).all(values) as Row[],
    script: async (sql) => void database.exec(sql),
    close: async () => void database.close(),
  };
}
