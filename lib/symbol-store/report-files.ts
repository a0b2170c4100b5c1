// Where attached symbols, the team store and debuginfod meet the naming of a stored report.
import type { SymbolFile, SymbolFileKind } from '@/lib/profile/symbol-file';
import { inBatches, stillThere, type Transaction } from '@/lib/store/database';
import type { Store } from '@/lib/store/store';
import { changeSymbols, noteSymbolChange, type SymbolFileRow } from '@/lib/store/symbol-files';
import { queueChangedReports } from './changes';
import type { NamingFacts, SymbolNeed } from './facts';
import { attachedKey } from './keys';
import type { AttachedOutcomes, MaybeAttached } from './outcomes';

export type StoredSymbolFile = Omit<SymbolFile, 'source'> & MaybeAttached & { blob: string };

function stored(file: SymbolFileRow, name: string, origin: SymbolFile['origin']): StoredSymbolFile {
  return { kind: file.kind as SymbolFileKind, name, origin, blob: file.contentBlob };
}

/** The files to name a report with, beyond its capture's own. Without `needs`, by what its last naming needed. */
export async function extraSymbolFiles(
  { db }: { db: Transaction },
  reportId: string,
  needs?: SymbolNeed[],
): Promise<StoredSymbolFile[]> {
  const attached = await db.attachedFile.findMany({
    where: { attachment: { reportId } },
    orderBy: [{ attachment: { createdAt: 'asc' } }, { position: 'asc' }],
    include: { file: true },
  });
  const files = stillThere(attached, 'file').map(({ file, name, attachmentId, position }): StoredSymbolFile => ({
    ...stored(file, name, 'attached'),
    attachedAs: attachedKey(attachmentId, position),
  }));
  const attachedIds = new Set(attached.map(({ fileId }) => fileId));
  needs ??= await db.symbolNeed.findMany({ where: { reportId } });
  for (const keys of inBatches(needs.map(({ key }) => key))) {
    for (const file of await db.symbolFile.findMany({
      where: { storeKey: { in: keys } },
      orderBy: { createdAt: 'asc' },
    })) {
      if (!attachedIds.has(file.id))
        files.push(stored(file, file.name, file.source === 'debuginfod' ? 'debuginfod' : 'store'));
    }
  }
  return files;
}

/** Runs in the transaction that gives a report its new names. */
export async function recordNaming(
  db: Transaction,
  reportId: string,
  { needs, coverage }: NamingFacts,
  outcomes: AttachedOutcomes,
): Promise<void> {
  const fileOutcomes = JSON.stringify(outcomes);
  await db.symbolNeed.deleteMany({ where: { reportId } });
  await db.symbolNeed.createMany({ data: needs.map((need) => ({ reportId, ...need })) });
  await db.reportSymbols.upsert({
    where: { reportId },
    create: { reportId, ...coverage, fileOutcomes },
    update: { ...coverage, fileOutcomes, error: null },
  });
}

export function holdsAll(files: StoredSymbolFile[], wanted: StoredSymbolFile[]): boolean {
  const blobs = new Set(files.map(({ blob }) => blob));
  return wanted.every(({ blob }) => blobs.has(blob));
}

/** Runs once that has been committed. `lastSeen` are the files that there were for its needs when it ended. */
export async function afterNaming(store: Store, reportId: string, lastSeen: StoredSymbolFile[]): Promise<void> {
  // Until its needs were recorded, a file could enter the store without marking this report.
  await changeSymbols(store, async (db) => {
    if (!holdsAll(lastSeen, await extraSymbolFiles({ db }, reportId))) await noteSymbolChange(db, reportId);
  });
  // Symbols may have been attached while the upload was still being read.
  await queueChangedReports(store, reportId);
}
