import type { Database } from '@/lib/store/database';
import type { Prisma } from '@/lib/store/generated/sqlite/client';
import { purgeReport, type ReportRow } from '@/lib/store/reports';
import type { Store } from '@/lib/store/store';
import { logActivity } from './activity';
import { removeUnusedTerms } from './report-index';
import { daysFromNow, isStale, noteUse } from './time';

/** Null keeps reports for ever. */
export interface Retention {
  /** A report goes to the trash when nobody has read or changed it for this long. */
  reportDays: number | null;
  /** A report is purged when it has been in the trash for this long. */
  trashDays: number | null;
}

const RETENTION_KEY = 'retention';

/** Gives those that moved. Without an actor, it is the retention period's doing. */
async function move(
  db: Database,
  actorId: string | null,
  ids: string[],
  kind: 'trashed' | 'restored',
  condition: Prisma.ReportWhereInput = {},
): Promise<string[]> {
  const toTrash = kind === 'trashed';
  const moved: string[] = [];
  for (const id of ids) {
    await db.$transaction(async (tx) => {
      const { count } = await tx.report.updateMany({
        where: { ...condition, id, deletedAt: toTrash ? null : { not: null } },
        data: { deletedAt: toTrash ? new Date() : null },
      });
      if (count === 0) return;
      await logActivity(tx, id, actorId, kind, actorId ? '' : 'at the end of the retention period');
      moved.push(id);
    });
  }
  return moved;
}

export function trashReports(db: Database, actorId: string, ids: string[]): Promise<string[]> {
  return move(db, actorId, ids, 'trashed');
}

export function restoreReports(db: Database, actorId: string, ids: string[]): Promise<string[]> {
  return move(db, actorId, ids, 'restored');
}

/** Only what is in the trash can be purged. Without `ids`, all that was put there by `deletedBy`. */
export async function purgeReports(store: Store, ids?: string[], deletedBy = new Date()): Promise<string[]> {
  const { db } = store;
  const inTrash = { deletedAt: { lte: deletedBy } };
  const purged: string[] = [];
  for (const { id } of await db.report.findMany({
    where: { ...inTrash, id: ids && { in: ids } },
    select: { id: true },
  })) {
    // Emptying a large trash takes a while, and meanwhile someone may restore a report.
    if (await purgeReport(store, id, inTrash)) purged.push(id);
  }
  // The names of a purged report's functions go with it.
  if (purged.length > 0) await removeUnusedTerms(store);
  return purged;
}

export async function readRetention(db: Database): Promise<Retention> {
  const setting = await db.teamSetting.findUnique({ where: { key: RETENTION_KEY } });
  return setting ? JSON.parse(setting.value) : { reportDays: null, trashDays: null };
}

export async function setRetention(db: Database, retention: Retention): Promise<void> {
  const value = JSON.stringify(retention);
  await db.teamSetting.upsert({
    where: { key: RETENTION_KEY },
    create: { key: RETENTION_KEY, value },
    update: { value },
  });
}

export async function applyRetention(store: Store): Promise<void> {
  const { db } = store;
  const { reportDays, trashDays } = await readRetention(db);
  if (trashDays !== null) await purgeReports(store, undefined, daysFromNow(-trashDays));
  if (reportDays === null) return;
  const cutoff = daysFromNow(-reportDays);
  const idle = {
    deletedAt: null,
    createdAt: { lt: cutoff },
    OR: [{ openedAt: null }, { openedAt: { lt: cutoff } }],
    activities: { none: { createdAt: { gte: cutoff } } },
  };
  const ids = (await db.report.findMany({ where: idle, select: { id: true } })).map(({ id }) => id);
  // Someone may open one of them before its turn comes.
  await move(db, null, ids, 'trashed', idle);
}

/** Reading a report starts its retention period again. */
export async function noteOpened(db: Database, { id, openedAt }: Pick<ReportRow, 'id' | 'openedAt'>): Promise<void> {
  if (isStale(openedAt)) await noteUse(db.report.updateMany({ where: { id }, data: { openedAt: new Date() } }));
}
