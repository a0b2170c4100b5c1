import { randomBytes } from 'node:crypto';
import type { Prisma, Report } from './generated/sqlite/client';
import type { Store } from './store';
import { discardBlobs } from './sweep';
import { changeSymbols, removeUnusedSymbolFiles } from './symbol-files';
import { removeUpload } from './uploads';

export type ReportRow = Report;
export type ReportStatus = 'queued' | 'running' | 'ready' | 'failed';
export type NewReport = Pick<ReportRow, 'id' | 'title' | 'captureIndex'> & { status: ReportStatus };

const ID_LETTERS = '0123456789abcdefghjkmnpqrstvwxyz';

/** 80 random bits, in letters that survive being read aloud or double-clicked. */
export function newId(): string {
  return [...randomBytes(16)].map((byte) => ID_LETTERS[byte % ID_LETTERS.length]).join('');
}

/** An upload's reports share their packs. One that is being analysed may yet come to name any of them. */
export async function discardUnusedPacks(store: Store, uploadId: string, keys: (string | null)[]): Promise<void> {
  for (const key of new Set(keys)) {
    const user = await store.db.report.findFirst({
      where: { uploadId, OR: [{ companionsBlob: key }, { status: 'running' }] },
      select: { id: true },
    });
    if (!user) await discardBlobs(store, [key]);
  }
}

/**
 * Removes a report for good, with its blobs; and its upload, if no other report was made from that. False if it is gone, or
 * does not meet the `condition` at that moment.
 */
export async function purgeReport(store: Store, id: string, condition: Prisma.ReportWhereInput = {}): Promise<boolean> {
  const report = await changeSymbols(store, async (db) => {
    const found = await db.report.findUnique({ where: { id } });
    // Its attachments and needs go with it.
    const { count } = await db.report.deleteMany({ where: { ...condition, id } });
    return count > 0 ? found : null;
  });
  if (!report) return false;
  await discardBlobs(store, [report.rawBlob, report.namedBlob, report.firstViewsBlob]);
  await discardUnusedPacks(store, report.uploadId, [report.companionsBlob]);
  if ((await store.db.report.count({ where: { uploadId: report.uploadId } })) === 0) {
    await removeUpload(store, report.uploadId);
  }
  await removeUnusedSymbolFiles(store);
  return true;
}
