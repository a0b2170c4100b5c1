// A link's quota counts what is sent, and a small archive can unpack to a great deal. This bounds what is kept of that.
import { stat } from 'node:fs/promises';
import { LimitError } from '@/lib/base/errors';
import { formatBytes } from '@/lib/base/format';
import type { Database } from '@/lib/store/database';
import type { UploadRow } from '@/lib/store/uploads';

const TIMES_THE_QUOTA = 20;
const BESIDES_BYTES = 64 * 2 ** 20;
/** Each file counts as at least this much, so that tiny captures cannot flood the inbox. */
const LEAST_FILE_BYTES = 16 * 1024;

/** Counts files that were made from an upload against its link, or rejects. Other uploads have no such bound. */
export async function admitFiles(db: Database, upload: UploadRow, paths: string[]): Promise<void> {
  const { id, uploadLinkId, acceptedAt, name } = upload;
  if (!uploadLinkId || acceptedAt) return;
  let bytes = 0;
  for (const path of paths) bytes += Math.max(LEAST_FILE_BYTES, (await stat(path)).size);
  const link = await db.uploadLink.findUnique({ where: { id: uploadLinkId } });
  const allowed = (link?.quotaBytes ?? upload.bytes ?? 0) * TIMES_THE_QUOTA + BESIDES_BYTES;
  // Taking before testing means that uploads read together cannot pass the bound between them.
  await db.upload.updateMany({ where: { id }, data: { keptBytes: { increment: bytes } } });
  const kept = (await db.upload.aggregate({ where: { uploadLinkId }, _sum: { keptBytes: true } }))._sum.keptBytes ?? 0;
  if (kept <= allowed) return;
  await db.upload.updateMany({ where: { id }, data: { keptBytes: { decrement: bytes } } });
  throw new LimitError(
    `${name} would bring what is kept for its upload link to ${formatBytes(kept)}, and that link allows ` +
      `${formatBytes(allowed)}. Analyse it again to keep it all the same.`,
  );
}
