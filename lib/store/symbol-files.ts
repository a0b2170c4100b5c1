import { sort } from 'd3-array';
import { newBlobKey } from './blobs';
import { inBatches, type Transaction } from './database';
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

/** Makes the rows that are missing, and keeps the others from being removed. Resolves to all of them, by id. */
async function holdRows(db: Transaction, rows: NewRow[], isPostgres: boolean): Promise<Map<string, SymbolFileRow>> {
  const where = { id: { in: rows.map(({ id }) => id) } };
  // This changes nothing, and locks them.
  await db.symbolFile.updateMany({ where, data: { bytes: { increment: 0 } } });
  const known = new Set((await db.symbolFile.findMany({ where, select: { id: true } })).map(({ id }) => id));
  // Someone else may be adding the same files. SQLite has one writer, and neither this option nor a type for it.
  const skipDuplicates = (isPostgres || undefined) as never;
  await db.symbolFile.createMany({ data: rows.filter(({ id }) => !known.has(id)), skipDuplicates });
  return new Map((await db.symbolFile.findMany({ where })).map((row) => [row.id, row]));
}

/** Gives rows that exist their place in the team store. Resolves to the keys of the files that are new to it. */
async function enterStore(
  db: Transaction,
  rows: NewRow[],
  held: Map<string, SymbolFileRow>,
  source: SymbolFileSource,
): Promise<string[]> {
  const isNewToStore = ({ id, storeKey, contentBlob }: NewRow): boolean =>
    storeKey !== null && (held.get(id)!.contentBlob === contentBlob || held.get(id)!.storeKey === null);
  // A file given to the store itself stays there when an attachment that also holds it is removed. It also takes the name
  // that it is given there, which is how a wrong one is put right.
  const entering = rows.filter((row) => source === 'uploaded' || isNewToStore(row));
  await db.symbolFile.updateMany({ where: { id: { in: entering.map(({ id }) => id) } }, data: { source } });
  for (const { id, storeKey, name, stem } of entering) {
    const before = held.get(id)!;
    if (before.storeKey === storeKey && before.name === name) continue;
    await db.symbolFile.update({ where: { id }, data: { storeKey, name, stem } });
  }
  return rows.filter(isNewToStore).map(({ storeKey }) => storeKey!);
}

/**
 * Stores files, each content once, and runs `link` in the transaction that makes their rows, so that none is ever
 * seen unused. Those with a store key enter the team store. Returns how many were new to it.
 */
export async function saveSymbolFiles(
  { db, blobs, location }: Store,
  files: IncomingSymbolFile[],
  source: SymbolFileSource,
  link?: (db: Transaction) => Promise<unknown>,
): Promise<number> {
  // In the order of their ids, so that two transactions lock them alike.
  const distinct = sort(new Map(files.toReversed().map((file) => [file.id, file])).values(), ({ id }) => id);
  // Every file gets a blob first: a row that exists now could be gone by the time of the transaction.
  const incoming = distinct.map(({ path, ...file }) => {
    const blob = { key: newBlobKey('symbols'), path, contents: { bytes: file.bytes, sha256: file.id } };
    return { blob, row: { ...file, source, contentBlob: blob.key } };
  });
  const spare = new Set(incoming.map(({ blob }) => blob.key));
  try {
    await blobs.putAll(incoming.map(({ blob }) => blob));
    const { kept, newKeys } = await db.$transaction(
      async (tx) => {
        const result = { kept: [] as string[], newKeys: [] as string[] };
        // A debug package has thousands of files, and with SQLite every other request waits meanwhile.
        for (const rows of inBatches(incoming.map(({ row }) => row))) {
          const held = await holdRows(tx, rows, location.provider === 'postgresql');
          for (const { contentBlob } of held.values()) result.kept.push(contentBlob);
          result.newKeys.push(...(await enterStore(tx, rows, held, source)));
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
    await blobs.removeAll([...spare]).catch(() => {});
  }
}

/** Removes the files that are neither attached to a report nor in the team store. */
export async function removeUnusedSymbolFiles({ db, blobs }: Store): Promise<void> {
  const unused = { storeKey: null, uses: { none: {} } };
  const select = { id: true, contentBlob: true };
  for (const files of inBatches(await db.symbolFile.findMany({ where: unused, select }))) {
    const id = { in: files.map((file) => file.id) };
    await db.symbolFile.deleteMany({ where: { id, ...unused } });
    // Some may have come into use meanwhile.
    const kept = new Set((await db.symbolFile.findMany({ where: { id }, select })).map((file) => file.contentBlob));
    // Those that cannot be removed now are left to the sweep.
    await blobs.removeAll(files.map((file) => file.contentBlob).filter((key) => !kept.has(key))).catch(() => {});
  }
}
