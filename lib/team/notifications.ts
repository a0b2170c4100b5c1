import { stillThere, type Database, type Transaction } from '@/lib/store/database';

export type NotificationKind = 'mention' | 'assignment' | 'upload';

export interface NotificationRow {
  id: string;
  kind: NotificationKind;
  actorName: string;
  commentId: string | null;
  excerpt: string;
  createdAt: Date;
  readAt: Date | null;
  report: { id: string; title: string };
}

interface NewNotification {
  userId: string;
  reportId: string;
  kind: NotificationKind;
  actorName: string;
  commentId?: string;
  excerpt?: string;
}

const MOST_LISTED = 100;

export async function notify(db: Transaction, data: NewNotification): Promise<void> {
  await db.notification.create({ data });
}

export function countUnread(db: Database, userId: string): Promise<number> {
  return db.notification.count({ where: { userId, readAt: null, report: { deletedAt: null } } });
}

export async function listNotifications(db: Database, userId: string): Promise<NotificationRow[]> {
  const rows = await db.notification.findMany({
    where: { userId, report: { deletedAt: null } },
    orderBy: { createdAt: 'desc' },
    take: MOST_LISTED,
    omit: { userId: true, reportId: true },
    include: { report: { select: { id: true, title: true } } },
  });
  return stillThere(rows, 'report') as NotificationRow[];
}

/** All of them, unless some are named. */
export async function markRead(db: Database, userId: string, ids?: string[]): Promise<void> {
  await db.notification.updateMany({
    where: { userId, readAt: null, id: ids && { in: ids } },
    data: { readAt: new Date() },
  });
}
