import { limit, limitExceeded } from '@/lib/base/limits';
import { DISK_FULL } from '@/lib/store/files';
import { newId } from '@/lib/store/reports';
import { removeUpload, type UploadRow } from '@/lib/store/uploads';
import type { Caller } from '@/lib/team/access';
import { createReports } from '@/lib/team/new-reports';
import { reserveUpload } from '@/lib/team/upload-links';
import { receiveUpload } from '@/lib/uploads/receive';
import { HttpError } from './problem';
import type { AppContext } from './route';

const LONGEST_NOTE = 10_000;

export function ownerColumns(caller: Caller): Pick<UploadRow, 'uploaderId' | 'uploadLinkId'> {
  return {
    uploaderId: caller.kind === 'user' ? caller.user.id : null,
    uploadLinkId: caller.kind === 'upload-link' ? caller.link.id : null,
  };
}

export async function createUpload(
  c: AppContext,
  { id = newId(), name, bytes, note }: { id?: string; name: string; bytes: number | null; note?: string | null },
): Promise<UploadRow> {
  const { caller, services } = c.var;
  const expectedBytes = bytes ?? Number(c.req.header('content-length') ?? 0);
  if (expectedBytes > limit('uploadBytes')) throw limitExceeded('uploadBytes', name);
  // Finding out on the way would leave the disk full for everyone else.
  if (expectedBytes > (await services.store.blobs.freeBytes())) throw new HttpError(507, DISK_FULL);
  if (bytes !== null) await reserveUpload(services.store.db, caller, bytes);
  const keptNote = (note ?? '').replaceAll('\0', '').slice(0, LONGEST_NOTE);
  return services.store.db.upload.create({ data: { id, name, bytes, note: keptNote, ...ownerColumns(caller) } });
}

export function continueUpload(
  c: AppContext,
  upload: UploadRow,
  offset: number,
  chunks: AsyncIterable<Uint8Array> | Iterable<Uint8Array>,
): Promise<number> {
  const { store, pipeline } = c.var.services;
  return receiveUpload(store, upload, offset, chunks, {
    expectedBytes: upload.bytes ?? (Number(c.req.header('content-length')) || null),
    onPart: () => pipeline.earlyReadings.onPart(upload),
    createReports,
  });
}

/** Stores a whole upload or none of it, and resolves to its first report's id. */
export async function storeUpload(c: AppContext, name: string, chunks: AsyncIterable<Uint8Array>): Promise<string> {
  const upload = await createUpload(c, { name, bytes: null, note: c.req.query('note') });
  try {
    await continueUpload(c, upload, 0, chunks);
    return upload.id;
  } catch (error) {
    c.var.services.pipeline.earlyReadings.drop(upload.id);
    await removeUpload(c.var.services.store, upload.id).catch(() => {});
    throw error;
  }
}
