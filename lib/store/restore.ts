import { createHash } from 'node:crypto';
import { createReadStream } from 'node:fs';
import { readFile, stat } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { createInterface } from 'node:readline';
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
import { newBlobKey } from './blobs';
import { connect, type DatabaseLocation, type SqlConnection } from './database';
import { hasCode } from './files';
import { lastMigrationOf, migrate } from './migrate';
import { adoptBlobs } from './ownership';
import { openStore, type Store } from './store';
import { quoted, tablesOf, type Table, type TableColumn } from './tables';

type Provider = DatabaseLocation['provider'];
type Row = Record<string, unknown>;

/** Both providers limit the values of one statement. */
const MOST_VALUES = 10_000;
const BLOB_RECORDS = 'StoredFile';

async function readManifest(folder: string): Promise<Manifest> {
  const manifest: Manifest | null = await readFile(manifestPath(folder), 'utf8')
    .then(JSON.parse)
    .catch(() => null);
  if (manifest && manifest.version > BACKUP_VERSION) {
    throw new InputError(`${folder} was written by a newer Tickscope. Upgrade it.`);
  }
  if (manifest?.migration && manifest.tables && manifest.blobs) return manifest;
  throw new InputError(`${folder} is not a finished backup: it has no readable manifest.json.`);
}

/** A file of the backup. It fails at its end unless it is as it was written. */
async function* verified(path: string, sha256: string): AsyncGenerator<Buffer> {
  const hash = createHash('sha256');
  try {
    for await (const chunk of createReadStream(path, { highWaterMark: 2 ** 20 })) {
      hash.update(chunk);
      yield chunk;
    }
  } catch (error) {
    throw hasCode(error, 'ENOENT') ? new InputError(`${path} is missing. Nothing was restored.`) : error;
  }
  if (hash.digest('hex') !== sha256) throw new InputError(`${path} is damaged. Nothing was restored.`);
}

function storedValue(value: unknown, { kind }: TableColumn, provider: Provider): unknown {
  // PostgreSQL's text cannot hold NUL.
  if (provider === 'postgresql') return typeof value === 'string' ? value.replaceAll('\0', '\ufffd') : value;
  if (value === null || kind === 'plain') return value;
  // SQLite compares times as text, so they must be spelled as Prisma spells them.
  return kind === 'boolean' ? Number(value) : String(value).replace('Z', '+00:00');
}

/** Restored blobs get new keys, so that a restored copy shares none with the install that was backed up. */
class NewKeys {
  readonly byOldKey = new Map<string, string>();

  constructor(private readonly owner: string) {}

  of(key: string): string {
    if (!this.byOldKey.has(key)) this.byOldKey.set(key, newBlobKey(dirname(key)));
    return this.byOldKey.get(key)!;
  }

  applyTo(row: Row, table: string): Row {
    if (table === BLOB_RECORDS) return { ...row, key: this.of(row.key as string), owner: this.owner };
    for (const [name, key] of Object.entries(row)) if (name.endsWith('Blob') && key) row[name] = this.of(key as string);
    return row;
  }
}

async function insertRows(
  connection: SqlConnection,
  provider: Provider,
  table: Table,
  path: string,
  keys: NewKeys,
): Promise<void> {
  const { columns } = table;
  const names = columns.map((column) => quoted(column.name)).join(', ');
  let tuples: string[] = [];
  let values: unknown[] = [];
  const flush = async (): Promise<void> => {
    if (tuples.length === 0) return;
    await connection.query(`INSERT INTO ${quoted(table.name)} (${names}) VALUES ${tuples.join(', ')}`, values);
    [tuples, values] = [[], []];
  };
  for await (const line of createInterface({ input: createReadStream(path) })) {
    const row = keys.applyTo(JSON.parse(line), table.name);
    const marks = columns.map((column) => `$${values.push(storedValue(row[column.name], column, provider))}`);
    tuples.push(`(${marks.join(', ')})`);
    if (values.length > MOST_VALUES) await flush();
  }
  await flush();
}

async function checkTarget(connection: SqlConnection, manifest: Manifest, replace: boolean): Promise<void> {
  if ((await lastMigrationOf(connection)) !== manifest.migration) {
    throw new InputError('This backup is of an earlier release. Restore it into a new data directory or database.');
  }
  const selects = ['Upload', 'Account', 'SymbolFile', 'UploadLink'].map((name) => `SELECT "id" FROM "${name}"`);
  const used = await connection.query(`${selects.join(' UNION ALL ')} LIMIT 1`);
  if (used.length > 0 && !replace) {
    throw new InputError(
      'This install already has reports, accounts, symbol files or links. Pass --replace to discard them.',
    );
  }
}

async function restoreInto(store: Store, folder: string, manifest: Manifest, replace: boolean): Promise<void> {
  const { provider } = store.location;
  const keys = new NewKeys(store.blobs.owner);
  const connection = await connect(store.location);
  try {
    await checkTarget(connection, manifest, replace);
    for (const [name, sha256] of Object.entries(manifest.tables)) {
      for await (const chunk of verified(tablePath(folder, name), sha256)) void chunk;
    }
    for (const [key, sha256] of Object.entries(manifest.blobs)) {
      await store.withScratch(async (scratch) => {
        const copy = join(scratch, 'blob');
        await writeHashed(copy, verified(blobPath(folder, key), sha256));
        await store.blobs.storage.put(keys.of(key), copy);
      });
    }
    // The rows come last and all at once, so a restore that breaks off leaves the install as it was.
    await connection.script(provider === 'sqlite' ? 'BEGIN IMMEDIATE' : 'BEGIN');
    const tables = await tablesOf(connection, provider);
    // The records of replaced blobs stay, for the sweep to find them by.
    for (const { name } of tables.toReversed()) {
      if (name !== BLOB_RECORDS) await connection.script(`DELETE FROM ${quoted(name)}`);
    }
    for (const table of tables.filter(({ name }) => name in manifest.tables)) {
      await insertRows(connection, provider, table, tablePath(folder, table.name), keys);
    }
    await connection.script(`UPDATE "Report" SET "status" = 'queued' WHERE "status" = 'running'`);
    // Whatever goes wrong from here on, the rows may be in, and need their blobs.
    keys.byOldKey.clear();
    await connection.script('COMMIT');
  } catch (error) {
    await connection.script('ROLLBACK').catch(() => {});
    for (const key of keys.byOldKey.values()) await store.blobs.storage.remove(key).catch(() => {});
    throw error;
  } finally {
    await connection.close();
  }
}

/** The rows go into tables as the backup's release had them, and are then migrated like any other. */
export async function restore(folder: string, dataDirectory: string, replace: boolean): Promise<BackupSummary> {
  const manifest = await readManifest(folder);
  const existing = await stat(join(dataDirectory, 'blobs')).catch(() => null);
  if (existing && process.getuid && existing.uid !== process.getuid()) {
    throw new InputError(`${dataDirectory} is another user’s, who could not read the result. Restore as that user.`);
  }
  const store = await openStore(dataDirectory, { lastMigration: manifest.migration, lock: 'alone' });
  try {
    await restoreInto(store, folder, manifest, replace);
    await migrate(store.location);
    // If the backup had no records, a migration has just made them, and all are of blobs that were restored here.
    if (!(BLOB_RECORDS in manifest.tables)) await adoptBlobs(store);
    return { reports: await store.db.report.count(), blobs: Object.keys(manifest.blobs).length };
  } finally {
    await store.close();
  }
}
