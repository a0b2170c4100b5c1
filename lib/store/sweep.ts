import { connect } from './database';
import type { Store } from './store';
import { blobKeysOf, tablesOf } from './tables';

/**
 * Blobs are stored before the rows that name them, so a crash can leave some that nothing names.
 * Removes those stored before `storedBefore`, and says how many.
 */
export async function sweepStrayBlobs({ location, blobs }: Store, storedBefore: Date): Promise<number> {
  const old: string[] = [];
  for await (const { key, modifiedAt } of blobs.list()) if (modifiedAt < storedBefore) old.push(key);
  if (old.length === 0) return 0;
  const connection = await connect(location);
  const named = await tablesOf(connection, location.provider)
    .then((tables) => blobKeysOf(connection, tables))
    .finally(() => connection.close());
  // A database that knows none of these blobs is the wrong or a lost database, and they may be all that is left.
  if (!old.some((key) => named.has(key))) return 0;
  const stray = old.filter((key) => !named.has(key));
  for (const key of stray) await blobs.remove(key);
  return stray.length;
}
