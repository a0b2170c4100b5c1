import type { Transaction } from '@/lib/store/database';
import type { NewReport } from '@/lib/store/reports';
import type { UploadRow } from '@/lib/store/uploads';
import type { ActivityKind } from './activity';
import type { NotificationKind } from './notifications';
import { searchTextOf } from './search-text';
import { linkOfUpload } from './upload-links';
import { activeUser } from './users';

/**
 * Makes reports of an upload, and logs their arrival. If it came through a link, that link's maker is told, or the admins
 * in their place. An upload can hold thousands of captures, so each table gets all its rows at once.
 */
export async function createReports(db: Transaction, upload: UploadRow, reports: NewReport[]): Promise<void> {
  const link = await linkOfUpload(db, upload);
  await db.report.createMany({
    data: reports.map((report) => ({ ...report, uploadId: upload.id, searchText: searchTextOf(report, upload, link) })),
  });
  const arrival = {
    kind: 'uploaded' satisfies ActivityKind,
    actorId: link ? null : upload.uploaderId,
    detail: link ? `through the link for ${link.label}` : '',
  };
  await db.activity.createMany({ data: reports.map(({ id }) => ({ ...arrival, reportId: id })) });
  if (!link) return;

  const creator = await activeUser(db, link.creatorId);
  const told = creator ? [creator] : await db.user.findMany({ where: { role: 'admin', disabledAt: null } });
  const news = { kind: 'upload' satisfies NotificationKind, actorName: link.label };
  await db.notification.createMany({
    data: told.flatMap((user) => reports.map(({ id }) => ({ ...news, userId: user.id, reportId: id }))),
  });
}
