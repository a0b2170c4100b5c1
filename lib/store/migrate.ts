import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { InputError } from '@/lib/base/errors';
import { connect, type DatabaseLocation, type SqlConnection } from './database';
import { packageRoot } from './package-root';

export const MIGRATIONS_TABLE = 'tickscope_migrations';

/** Version 1 gave that table Prisma's name. Prisma's own has no column `name`. */
const FIND_TABLE_OF_VERSION_1 = {
  sqlite: `SELECT 1 FROM pragma_table_info('_prisma_migrations') WHERE "name" = 'name'`,
  postgresql: `SELECT 1 FROM pg_attribute WHERE attrelid = to_regclass('_prisma_migrations') AND attname = 'name'`,
};

const LOCK = {
  // Foreign keys are off because SQLite alters a table by copying and dropping it, which would cascade.
  sqlite: 'PRAGMA journal_mode = WAL; PRAGMA foreign_keys = OFF; BEGIN IMMEDIATE',
  postgresql: "BEGIN; SELECT pg_advisory_xact_lock(hashtext('tickscope migrations'))",
};

const folderOf = (provider: DatabaseLocation['provider']): string => join(packageRoot, 'prisma/migrations', provider);

/** Every table that a migration has ever made. Any other in the database is someone else's. */
export function ownTableNames(): Set<string> {
  const folder = folderOf('postgresql');
  const sql = readdirSync(folder)
    .map((file) => readFileSync(join(folder, file), 'utf8'))
    .join('');
  return new Set(Array.from(sql.matchAll(/CREATE TABLE "(\w+)"/g), ([, name]) => name));
}

export async function lastMigrationOf(connection: SqlConnection): Promise<string> {
  const [{ name }] = await connection.query<{ name: string }>(
    `SELECT MAX("name") AS "name" FROM "${MIGRATIONS_TABLE}"`,
  );
  return name;
}

/**
 * Applies the migrations that the database lacks, up to and including `last` if that is given. They share one
 * transaction, so a crash leaves the old tables, and a second process waits and then finds nothing to do.
 */
export async function migrate(location: DatabaseLocation, last?: string): Promise<void> {
  const folder = folderOf(location.provider);
  const known = readdirSync(folder)
    .map((file) => file.replace(/\.sql$/, ''))
    .sort();
  const connection = await connect(location);
  try {
    await connection.script(LOCK[location.provider]);
    const [isVersion1] = await connection.query(FIND_TABLE_OF_VERSION_1[location.provider]);
    if (isVersion1) await connection.script(`ALTER TABLE "_prisma_migrations" RENAME TO "${MIGRATIONS_TABLE}"`);
    await connection.script(`CREATE TABLE IF NOT EXISTS "${MIGRATIONS_TABLE}" ("name" TEXT PRIMARY KEY)`);
    const rows = await connection.query<{ name: string }>(`SELECT "name" FROM "${MIGRATIONS_TABLE}"`);
    const applied = rows.map((row) => row.name);
    const newer = [...applied, ...(last ? [last] : [])].find((name) => !known.includes(name));
    if (newer) throw new InputError(`This data was written by a newer Tickscope (migration ${newer}). Upgrade it.`);
    for (const name of known.filter((name) => !applied.includes(name) && (!last || name <= last))) {
      await connection.script(readFileSync(join(folder, `${name}.sql`), 'utf8'));
      await connection.query(`INSERT INTO "${MIGRATIONS_TABLE}" ("name") VALUES ($1)`, [name]);
    }
    await connection.script('COMMIT');
  } catch (error) {
    await connection.script('ROLLBACK').catch(() => {});
    throw error;
  } finally {
    await connection.close();
  }
}
