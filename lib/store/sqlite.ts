import { pathToFileURL } from 'node:url';
import { PrismaLibSql } from '@prisma/adapter-libsql';
import type { SqlDriverAdapter, SqlDriverAdapterFactory } from '@prisma/driver-adapter-utils';
import Sqlite from 'libsql';

const BUSY_TIMEOUT_MS = 30_000;
/** It changes nothing, and takes the lock for writing. */
const EMPTY_WRITE = { sql: 'DELETE FROM "Job" WHERE 0', args: [], argTypes: [] };

export function openSqlite(path: string): Sqlite.Database {
  return new Sqlite(path, { timeout: BUSY_TIMEOUT_MS });
}

/**
 * The library begins each transaction as a reader, and SQLite fails one that turns to writing after another process has
 * written. So each takes the lock first, which it may wait for.
 */
export function sqliteAdapter(path: string): SqlDriverAdapterFactory {
  const factory = new PrismaLibSql({ url: pathToFileURL(path).href, timeout: BUSY_TIMEOUT_MS });
  async function connect(): Promise<SqlDriverAdapter> {
    const adapter = await factory.connect();
    return {
      provider: adapter.provider,
      adapterName: adapter.adapterName,
      queryRaw: (query) => adapter.queryRaw(query),
      executeRaw: (query) => adapter.executeRaw(query),
      executeScript: (script) => adapter.executeScript(script),
      async startTransaction(isolation) {
        const transaction = await adapter.startTransaction(isolation);
        await transaction.executeRaw(EMPTY_WRITE).catch(async (error: unknown) => {
          await transaction.rollback();
          throw error;
        });
        return transaction;
      },
      async dispose() {
        // The file is closed only when its statements have been collected, so fold the log into it now.
        await adapter.executeScript('PRAGMA wal_checkpoint(PASSIVE)');
        await adapter.dispose();
      },
    };
  }
  return { provider: factory.provider, adapterName: factory.adapterName, connect };
}
