import { connect } from './database';
import type { Store } from './store';
import { blobKeysOf, tablesOf } from './tables';

/** For blobs that no row names any more. Those that cannot be removed now are left to the sweep. */
export async function discardBlobs({ blobs }: Store, keys: (string | null | undefined)[]): Promise<void> {
  await blobs.removeAll(keys.flatMap((key) => key || [])).catch(() => {});
}

/**
 * Blobs are stored before the rows that name them, so a crash can leave some that nothing names.
 * Removes those that this database stored before `storedBefore`, and says how many.
 */
export async function sweepStrayBlobs({ location, db, blobs }: Store, storedBefore: Date): Promise<number> {
  const where = { owner: blobs.owner, createdAt: { lt: storedBefore } };
  const old = await db.storedFile.findMany({ where, select: { key: true } });
  if (old.length === 0) return 0;
  const connection = await connect(location);
  const named = await tablesOf(connection, location.provider)
    .then((tables) => blobKeysOf(connection, tables))
    .finally(() => connection.close());
  const stray = old.filter(({ key }) => !named.has(key));
  await blobs.removeAll(stray.map(({ key }) => key));
  return stray.length;
}
