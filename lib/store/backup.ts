import { mkdir, readdir, rm, stat } from 'node:fs/promises';
import { InputError } from '@/lib/base/errors';
import {
  BACKUP_VERSION,
  blobPath,
  manifestPath,
  tablePath,
  writeHashed,
  type BackupSummary,
  type Manifest,
} from './backup-format';
import { MissingBlobError, StorageError } from './blobs';
import { connect, type DatabaseLocation, type SqlConnection } from './database';
import { lastMigrationOf } from './migrate';
import type { Store } from './store';
import { blobKeysOf, quoted, tablesOf, type Table } from './tables';

type Provider = DatabaseLocation['provider'];
type Row = Record<string, unknown>;

const PAGE_ROWS = 2000;
/** One moment's view of all tables. Neither makes writers wait. */
const SNAPSHOT = { sqlite: 'BEGIN', postgresql: 'BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY' };

async function* pagesOf(connection: SqlConnection, provider: Provider, table: Table): AsyncGenerator<Row[]> {
  const from = quoted(table.name);
  if (provider === 'sqlite') {
    for (let after: unknown = 0; ;) {
      const sql = `SELECT rowid AS "#", * FROM ${from} WHERE rowid > $1 ORDER BY rowid LIMIT ${PAGE_ROWS}`;
      const rows: Row[] = await connection.query(sql, [after]);
      if (rows.length === 0) return;
      after = rows.at(-1)!['#'];
      yield rows;
    }
  }
  // Prisma keeps times in UTC without saying so, and the driver would read them as local.
  const columns = table.columns.map(({ name, kind }) =>
    kind === 'time' ? `${quoted(name)} AT TIME ZONE 'UTC' AS ${quoted(name)}` : quoted(name),
  );
  await connection.script(`DECLARE page NO SCROLL CURSOR FOR SELECT ${columns.join(', ')} FROM ${from}`);
  for (let rows; (rows = await connection.query(`FETCH ${PAGE_ROWS} FROM page`)).length > 0;) yield rows;
  await connection.script('CLOSE page');
}

async function* linesOf(pages: AsyncIterable<Row[]>, { columns }: Table): AsyncGenerator<string> {
  const lineOf = (row: Row): string => {
    const entries = columns.map(({ name, kind }) => {
      const value = row[name];
      if (value === null || kind === 'plain') return [name, value];
      return [name, kind === 'boolean' ? Boolean(value) : new Date(value as string)];
    });
    return `${JSON.stringify(Object.fromEntries(entries))}\n`;
  };
  for await (const rows of pages) yield rows.map(lineOf).join('');
}

interface Snapshot extends Pick<Manifest, 'migration' | 'tables'> {
  keys: Set<string>;
  reports: number;
}

async function writeTables(location: DatabaseLocation, folder: string): Promise<Snapshot> {
  const connection = await connect(location);
  try {
    await connection.script(SNAPSHOT[location.provider]);
    const migration = await lastMigrationOf(connection);
    // Waiting work is found again from the reports' status.
    const all = (await tablesOf(connection, location.provider)).filter((table) => table.name !== 'Job');
    const tables: Manifest['tables'] = {};
    for (const table of all) {
      const lines = linesOf(pagesOf(connection, location.provider, table), table);
      tables[table.name] = await writeHashed(tablePath(folder, table.name), lines);
    }
    const [{ count }] = await connection.query('SELECT COUNT(*) AS "count" FROM "Report"');
    return { migration, tables, keys: await blobKeysOf(connection, all), reports: Number(count) };
  } finally {
    await connection.script('ROLLBACK').catch(() => {});
    await connection.close();
  }
}

/** What a blob is, in the words of those who use it. */
async function describeBlob({ db }: Store, key: string): Promise<string> {
  const upload = await db.upload.findFirst({ where: { parts: { some: { contentBlob: key } } } });
  if (upload) return `The upload ${upload.name}`;
  const symbolFile = await db.symbolFile.findFirst({ where: { contentBlob: key } });
  if (symbolFile) return `The symbol file ${symbolFile.name}`;
  const OR = [{ rawBlob: key }, { namedBlob: key }, { companionsBlob: key }, { firstViewsBlob: key }];
  const report = await db.report.findFirst({ where: { OR } });
  return report ? `The report ${report.title} (${report.id}), which Analyse again rebuilds` : 'A purged report';
}

/**
 * Writes a backup into a new folder while servers go on. `faults` tells of blobs that are missing or damaged:
 * the backup is as whole as the store is, and keeps what is left of a damaged one.
 */
export async function backUp(store: Store, folder: string): Promise<BackupSummary & { faults: string[] }> {
  await mkdir(folder, { recursive: true, mode: 0o700 });
  if ((await readdir(folder)).length > 0) throw new InputError(`${folder} is not empty. Back up into a new folder.`);
  const blobs: Manifest['blobs'] = {};
  const missing = new Set<string>();
  const errors = new Map<string, StorageError>();
  for (;;) {
    const { keys, reports, ...snapshot } = await writeTables(store.location, folder);
    const missingBefore = missing.size;
    for (const key of keys) {
      if (blobs[key] || missing.has(key)) continue;
      try {
        const copy = blobPath(folder, key);
        blobs[key] = await writeHashed(copy, await store.blobs.storage.read(key));
        await store.blobs.verify(key, { bytes: (await stat(copy)).size, sha256: blobs[key] });
      } catch (error) {
        if (!(error instanceof StorageError)) throw error;
        errors.set(key, error);
        if (error instanceof MissingBlobError) missing.add(key);
      }
    }
    // A server may have replaced or purged a blob since the snapshot. A newer one names what took its place.
    if (missing.size > missingBefore) continue;
    for (const key of Object.keys(blobs).filter((key) => !keys.has(key))) {
      await rm(blobPath(folder, key));
      delete blobs[key];
    }
    const manifest: Manifest = { version: BACKUP_VERSION, createdAt: new Date().toISOString(), ...snapshot, blobs };
    await writeHashed(manifestPath(folder), [JSON.stringify(manifest, null, 2)]);
    const faults: string[] = [];
    for (const [key, { message }] of errors) {
      if (keys.has(key)) faults.push(`${await describeBlob(store, key)}: ${message}`);
    }
    return { reports, blobs: Object.keys(blobs).length, faults };
  }
}
