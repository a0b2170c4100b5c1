import { newBlobKey } from './blobs';
import type { Transaction } from './database';
import type { SymbolFile } from './generated/sqlite/client';
import type { Store } from './store';

export type SymbolFileRow = SymbolFile;
export type SymbolFileSource = 'attached' | 'uploaded' | 'debuginfod';

/** A symbol file on this machine, on its way into the store. */
export type IncomingSymbolFile = Pick<
  SymbolFileRow,
  'id' | 'kind' | 'name' | 'stem' | 'bytes' | 'buildId' | 'contents' | 'storeKey'
> & {
  path: string;
};

/** Keeps the lists in queries below every database's limit on parameters. */
export function inBatches<T>(items: T[], size = 500): T[][] {
  return Array.from({ length: Math.ceil(items.length / size) }, (_, batch) =>
    items.slice(batch * size, (batch + 1) * size),
  );
}

/** Marks reports as having to be named again. */
export async function noteSymbolChange(db: Transaction, reportIds: string[]): Promise<void> {
  for (const reportId of new Set(reportIds)) {
    await db.reportSymbols.upsert({
      where: { reportId },
      create: { reportId, changes: 1 },
      update: { changes: { increment: 1 } },
    });
  }
}

/** Marks the reports that look for any of these store keys. */
export async function noteStoreChange(db: Transaction, storeKeys: (string | null)[]): Promise<void> {
  for (const keys of inBatches([...new Set(storeKeys.filter((key) => key !== null))])) {
    const needs = await db.symbolNeed.findMany({ where: { key: { in: keys } }, select: { reportId: true } });
    await noteSymbolChange(
      db,
      needs.map(({ reportId }) => reportId),
    );
  }
}

/**
 * Stores files, each content once, and runs `link` in the transaction that makes their rows, so that none is ever
 * seen unused. Those with a store key enter the team store. Returns how many were new to it.
 */
export async function saveSymbolFiles(
  { db, blobs }: Store,
  files: IncomingSymbolFile[],
  source: SymbolFileSource,
  link?: (db: Transaction) => Promise<unknown>,
): Promise<number> {
  // Every file gets a blob first: a row that exists now could be gone by the time of the transaction.
  const distinct = [...new Map(files.toReversed().map((file) => [file.id, file])).values()];
  const incoming = distinct.map(({ path, ...row }) => ({
    path,
    row: { ...row, source, contentBlob: newBlobKey('symbols') },
  }));
  const spare = new Set(incoming.map(({ row }) => row.contentBlob));
  try {
    for (const batch of inBatches(incoming, 8))
      await Promise.all(batch.map(({ path, row }) => blobs.put(row.contentBlob, path)));
    const { kept, newKeys } = await db.$transaction(
      async (tx) => {
        const result = { kept: [] as string[], newKeys: [] as string[] };
        for (const { row } of incoming) {
          const { id, storeKey, name, stem } = row;
          const before = await tx.symbolFile.findUnique({ where: { id } });
          const isNewToStore = storeKey !== null && !before?.storeKey;
          // A file given to the store itself stays there when an attachment that also holds it is removed. It also
          // takes the name that it is given there, which is how a wrong one is put right.
          const update = isNewToStore || source === 'uploaded' ? { storeKey, source, name, stem } : { id };
          result.kept.push((await tx.symbolFile.upsert({ where: { id }, create: row, update })).contentBlob);
          if (isNewToStore) result.newKeys.push(storeKey);
        }
        await noteStoreChange(tx, result.newKeys);
        await link?.(tx);
        return result;
      },
      { timeout: 120_000 },
    );
    for (const key of kept) spare.delete(key);
    return newKeys.length;
  } finally {
    await Promise.allSettled([...spare].map((key) => blobs.remove(key)));
  }
}

/** Removes the files that are neither attached to a report nor in the team store. */
export async function removeUnusedSymbolFiles({ db, blobs }: Store): Promise<void> {
  const unused = { storeKey: null, uses: { none: {} } };
  for (const { id, contentBlob } of await db.symbolFile.findMany({ where: unused })) {
    // One that cannot be removed now is left to the sweep.
    if ((await db.symbolFile.deleteMany({ where: { id, ...unused } })).count)
      await blobs.remove(contentBlob).catch(() => {});
  }
}
