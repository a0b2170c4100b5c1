import { newBlobKey } from './blobs';
import { inBatches, type Transaction } from './database';
import type { SymbolFile } from './generated/sqlite/client';
import { transactionInTurn } from './locks';
import type { Store } from './store';
import { discardBlobs } from './sweep';

export type SymbolFileRow = SymbolFile;
export type SymbolFileSource = 'attached' | 'uploaded' | 'debuginfod';

/** A symbol file on this machine, on its way into the store. */
export type IncomingSymbolFile = Pick<
  SymbolFileRow,
  'id' | 'kind' | 'name' | 'stem' | 'bytes' | 'buildId' | 'contents' | 'storeKey'
> & {
  path: string;
};

/**
 * A transaction that changes symbol files, or who uses them. These take turns: one touches many files and reports,
 * and two would lock them in different orders.
 */
export function changeSymbols<T>(store: Store, change: (db: Transaction) => Promise<T>): Promise<T> {
  return transactionInTurn(store, 'symbols', change);
}

/** Marks a report as having to be named again. */
export async function noteSymbolChange(db: Transaction, reportId: string): Promise<void> {
  await db.reportSymbols.upsert({
    where: { reportId },
    create: { reportId, changes: 1 },
    update: { changes: { increment: 1 } },
  });
}

/** Marks the reports that look for any of these store keys. Each has had its row since it was first named. */
export async function noteStoreChange(db: Transaction, storeKeys: (string | null)[]): Promise<void> {
  for (const keys of inBatches([...new Set(storeKeys.filter((key) => key !== null))])) {
    await db.reportSymbols.updateMany({
      where: { report: { symbolNeeds: { some: { key: { in: keys } } } } },
      data: { changes: { increment: 1 } },
    });
  }
}

type NewRow = Omit<SymbolFileRow, 'createdAt'>;

/** Resolves to the blobs of `rows` that were taken, and the keys of the files that are new to the team store. */
async function saveRows(db: Transaction, rows: NewRow[]): Promise<{ taken: string[]; newKeys: string[] }> {
  const known = await db.symbolFile.findMany({ where: { id: { in: rows.map(({ id }) => id) } } });
  const before = new Map(known.map((row) => [row.id, row]));
  const missing = rows.filter(({ id }) => !before.has(id));
  await db.symbolFile.createMany({ data: missing });

  const isNewToStore = ({ id, storeKey }: NewRow): boolean => storeKey !== null && !before.get(id)?.storeKey;
  // A file given to the store itself stays there when an attachment that also holds it is removed. It also takes the name
  // that it is given there, which is how a wrong one is put right.
  const entering = rows.filter((row) => before.has(row.id) && (row.source === 'uploaded' || isNewToStore(row)));
  await db.symbolFile.updateMany({
    where: { id: { in: entering.map(({ id }) => id) } },
    data: { source: rows[0].source },
  });
  for (const { id, storeKey, name, stem } of entering) {
    if (before.get(id)!.storeKey === storeKey && before.get(id)!.name === name) continue;
    await db.symbolFile.update({ where: { id }, data: { storeKey, name, stem } });
  }
  return {
    taken: missing.map((row) => row.contentBlob),
    newKeys: rows.filter(isNewToStore).map((row) => row.storeKey!),
  };
}

/**
 * Stores files, each content once, and runs `link` in the transaction that makes their rows, so that none is ever
 * seen unused. Those with a store key enter the team store. Returns how many were new to it.
 */
export async function saveSymbolFiles(
  store: Store,
  files: IncomingSymbolFile[],
  source: SymbolFileSource,
  link?: (db: Transaction) => Promise<unknown>,
): Promise<number> {
  const distinct = [...new Map(files.toReversed().map((file) => [file.id, file])).values()];
  // Every file gets a blob first: a row that exists now could be gone by the time of the transaction.
  const incoming = distinct.map(({ path, ...file }) => {
    const blob = { key: newBlobKey('symbols'), path, contents: { bytes: file.bytes, sha256: file.id } };
    return { blob, row: { ...file, source, contentBlob: blob.key } };
  });
  const spare = new Set(incoming.map(({ blob }) => blob.key));
  try {
    await store.blobs.putAll(incoming.map(({ blob }) => blob));
    const saved = await changeSymbols(store, async (db) => {
      const batches = [];
      // A debug package has thousands of files, and with SQLite every other request waits meanwhile.
      for (const rows of inBatches(incoming.map(({ row }) => row))) batches.push(await saveRows(db, rows));
      const newKeys = batches.flatMap((batch) => batch.newKeys);
      await noteStoreChange(db, newKeys);
      await link?.(db);
      return { taken: batches.flatMap((batch) => batch.taken), newKeys };
    });
    for (const key of saved.taken) spare.delete(key);
    return saved.newKeys.length;
  } finally {
    await discardBlobs(store, [...spare]);
  }
}

/** Removes the files that are neither attached to a report nor in the team store. */
export async function removeUnusedSymbolFiles(store: Store): Promise<void> {
  const where = { storeKey: null, uses: { none: {} } };
  const removed = await changeSymbols(store, async (db) => {
    const unused = await db.symbolFile.findMany({ where, select: { id: true, contentBlob: true } });
    for (const ids of inBatches(unused.map(({ id }) => id)))
      await db.symbolFile.deleteMany({ where: { id: { in: ids } } });
    return unused;
  });
  await discardBlobs(
    store,
    removed.map(({ contentBlob }) => contentBlob),
  );
}
