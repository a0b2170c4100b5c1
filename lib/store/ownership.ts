// Which database's blobs are whose, where the identity of ./identity does not settle it.
import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { MissingBlobError } from './blobs';
import { hasCode } from './files';
import type { Store } from './store';

const UNCLAIMED = { owner: '' };

/**
 * Tickscope makes its first table and that table's first row in one transaction, and its users in later ones.
 * Loading a dump does all that in three transactions, or in one. `xmin` is the transaction that wrote a row.
 */
async function isLoadedFromDump({ location, db }: Store): Promise<boolean> {
  if (location.provider !== 'postgresql') return false;
  const inOriginal = await db.$queryRaw<
    unknown[]
  >`SELECT 1 AS found FROM tickscope_migrations migration, pg_attribute made
    WHERE made.attrelid = 'tickscope_migrations'::regclass AND made.attnum = 1 AND made.xmin = migration.xmin
    AND NOT EXISTS (SELECT FROM "User" WHERE "User".xmin = migration.xmin)`;
  return inOriginal.length === 0;
}

/** Release 0.1 recorded no owners. Its blobs go to the first of their database's copies to leave a note in the store. */
export async function claimEarlierBlobs(store: Store): Promise<void> {
  const { db, blobs, withScratch } = store;
  if (!(await db.storedFile.findFirst({ where: UNCLAIMED })) || (await isLoadedFromDump(store))) return;
  // When the first user was made tells installs apart, and is the same in all copies of one.
  const { _min: first } = await db.user.aggregate({ _min: { createdAt: true } });
  const note = `claims/${Number(first.createdAt)}`;
  const owner = await blobs.storage.read(note).then(text, async (error: unknown) => {
    if (!(error instanceof MissingBlobError)) throw error;
    await withScratch(async (folder) => {
      await writeFile(join(folder, 'note'), blobs.owner);
      // Another process may have been quicker.
      await blobs.storage.put(note, join(folder, 'note')).catch((failure: unknown) => {
        if (!hasCode(failure, 'EEXIST')) throw failure;
      });
    });
    return text(await blobs.storage.read(note));
  });
  await db.storedFile.updateMany({ where: UNCLAIMED, data: { owner } });
}

export function countOthersBlobs({ db, blobs }: Store): Promise<number> {
  return db.storedFile.count({ where: { owner: { not: blobs.owner } } });
}

/** Makes this database the owner of all the blobs that it has rows for, and says of how many it was not. */
export async function adoptBlobs({ db, blobs: { owner } }: Store): Promise<number> {
  return (await db.storedFile.updateMany({ where: { owner: { not: owner } }, data: { owner } })).count;
}
