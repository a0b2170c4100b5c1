import type { Database, Transaction } from '@/lib/store/database';
import type { Caller } from './access';
import { PERSON, type Person } from './users';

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

/** Newest first. */
export async function listActivity(db: Database, reportId: string): Promise<ActivityEntry[]> {
  const entries = await db.activity.findMany({
    where: { reportId },
    orderBy: { createdAt: 'desc' },
    select: { id: true, kind: true, detail: true, createdAt: true, actor: PERSON },
  });
  return entries as ActivityEntry[];
}
