import type { Database, Transaction } from '@/lib/store/database';
import type { Caller } from './access';
import { notify } from './notifications';
import { refreshSearchText } from './search-text';
import { activeUser, PERSON, type Person } from './users';

export type ActivityKind =
  | 'uploaded'
  | 'analysed-again'
  | 'symbols-attached'
  | 'symbols-removed'
  | 'renamed'
  | 'status'
  | 'assigned'
  | 'labelled'
  | 'unlabelled'
  | 'resolution'
  | 'commented'
  | 'comment-edited'
  | 'comment-deleted'
  | 'shared'
  | 'share-revoked'
  | 'trashed'
  | 'restored';

export interface ActivityEntry {
  id: string;
  kind: ActivityKind;
  detail: string;
  actor: Person | null;
  createdAt: Date;
}

export async function logActivity(
  db: Transaction,
  reportId: string,
  actorId: string | null,
  kind: ActivityKind,
  detail = '',
): Promise<void> {
  await db.activity.create({ data: { reportId, actorId, kind, detail } });
}

/** For what happens to a report outside triage: a new analysis, and changes to its symbols. */
export function recordActivity(
  db: Transaction,
  reportId: string,
  caller: Caller,
  kind: ActivityKind,
  detail = '',
): Promise<void> {
  return logActivity(db, reportId, caller.kind === 'user' ? caller.user.id : null, kind, detail);
}

/** Logs a new report's arrival. If it came through a link, that link's maker is told, or the admins in their place. */
export async function announceUpload(db: Transaction, reportId: string): Promise<void> {
  await refreshSearchText(db, reportId);
  const { upload } = await db.report.findUniqueOrThrow({ where: { id: reportId }, select: { upload: true } });
  const link = upload.uploadLinkId && (await db.uploadLink.findUnique({ where: { id: upload.uploadLinkId } }));
  if (!link) return logActivity(db, reportId, upload.uploaderId, 'uploaded');
  await logActivity(db, reportId, null, 'uploaded', `through the link for ${link.label}`);
  const creator = await activeUser(db, link.creatorId);
  const told = creator ? [creator] : await db.user.findMany({ where: { role: 'admin', disabledAt: null } });
  for (const { id } of told) await notify(db, { userId: id, reportId, kind: 'upload', actorName: link.label });
}

/** Newest first. */
export async function listActivity(db: Database, reportId: string): Promise<ActivityEntry[]> {
  const entries = await db.activity.findMany({
    where: { reportId },
    orderBy: { createdAt: 'desc' },
    select: { id: true, kind: true, detail: true, createdAt: true, actor: PERSON },
  });
  return entries as ActivityEntry[];
}
