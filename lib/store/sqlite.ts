import { setImmediate } from 'node:timers/promises';
import { pathToFileURL } from 'node:url';
import { PrismaLibSql } from '@prisma/adapter-libsql';
import type { SqlDriverAdapter, SqlDriverAdapterFactory, SqlQuery, Transaction } from '@prisma/driver-adapter-utils';
import Sqlite from 'libsql';
import pLimit from 'p-limit';

const BUSY_TIMEOUT_MS = 30_000;

const statement = (sql: string): SqlQuery => ({ sql, args: [], argTypes: [] });

export function openSqlite(path: string): Sqlite.Database {
  return new Sqlite(path, { timeout: BUSY_TIMEOUT_MS });
}

/**
 * One connection of libsql's, which queries and transactions take in turn. Its own transactions will not do: each leaves
 * a connection open until that is collected, and begins as a reader, which SQLite fails if another process writes meanwhile.
 */
class TurnTakingAdapter implements SqlDriverAdapter {
  readonly provider = 'sqlite';
  readonly adapterName: string;
  private readonly turns = pLimit(1);
  private connection: SqlDriverAdapter | undefined;

  constructor(private readonly library: SqlDriverAdapterFactory) {
    this.adapterName = library.adapterName;
  }

  queryRaw: SqlDriverAdapter['queryRaw'] = (query) => this.inTurn(() => this.run((open) => open.queryRaw(query)));
  executeRaw: SqlDriverAdapter['executeRaw'] = (query) => this.inTurn(() => this.run((open) => open.executeRaw(query)));
  executeScript = (script: string): Promise<void> => this.inTurn(() => this.run((open) => open.executeScript(script)));

  startTransaction(): Promise<Transaction> {
    return new Promise((onBegun, onFailed) => {
      const holdTurn = async (): Promise<void> => {
        await this.run((open) => open.executeRaw(statement('BEGIN IMMEDIATE')));
        await new Promise<void>((endTurn) => onBegun(this.transaction(endTurn)));
      };
      this.inTurn(holdTurn).catch(onFailed);
    });
  }

  async dispose(): Promise<void> {
    // The file is closed only when its statements have been collected, so fold the log into it now.
    await this.executeScript('PRAGMA wal_checkpoint(PASSIVE)');
    await this.connection?.dispose();
  }

  /** libsql answers on this thread. Without the pause, a long loop of queries would keep every other request out. */
  private async inTurn<T>(work: () => Promise<T>): Promise<T> {
    await setImmediate();
    return this.turns(work);
  }

  private transaction(endTurn: () => void): Transaction {
    const begunOn = this.connection;
    let hasEnded = false;
    const isUnderWay = (): boolean => !hasEnded && this.connection === begunOn;
    const inside = <T>(use: (open: SqlDriverAdapter) => Promise<T>): Promise<T> =>
      isUnderWay() ? this.run(use) : Promise.reject(new Error('The transaction has ended, or has failed.'));
    const end = async (sql: string): Promise<void> => {
      const ending = inside((open) => open.executeRaw(statement(sql)));
      hasEnded = true;
      await ending.finally(endTurn);
    };
    return {
      provider: this.provider,
      adapterName: this.adapterName,
      // This tells Prisma to leave COMMIT and ROLLBACK to us.
      options: { usePhantomQuery: true },
      queryRaw: (query) => inside((open) => open.queryRaw(query)),
      executeRaw: (query) => inside((open) => open.executeRaw(query)),
      commit: () => end('COMMIT'),
      rollback: () => end('ROLLBACK').catch(() => {}),
    };
  }

  /**
   * Any failure rolls back and gives up the connection. libsql leaves a statement that found the database locked
   * unfinished, and later writes on that connection would seem to succeed and then be lost.
   */
  private async run<T>(use: (open: SqlDriverAdapter) => Promise<T>): Promise<T> {
    const open = (this.connection ??= await this.library.connect());
    try {
      return await use(open);
    } catch (error) {
      if (this.connection === open) this.connection = undefined;
      await open.executeRaw(statement('ROLLBACK')).catch(() => {});
      await open.dispose();
      throw error;
    }
  }
}

export function sqliteAdapter(path: string, busyTimeoutMs = BUSY_TIMEOUT_MS): SqlDriverAdapterFactory {
  const library = new PrismaLibSql({ url: pathToFileURL(path).href, timeout: busyTimeoutMs });
  const { provider, adapterName } = library;
  return { provider, adapterName, connect: async () => new TurnTakingAdapter(library) };
}
