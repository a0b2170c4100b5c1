import { BROKEN_REFERENCE } from './database';
import { hasCode } from './files';
import type { Upload, UploadPart } from './generated/sqlite/client';
import type { Store } from './store';
import { discardBlobs } from './sweep';

export type UploadRow = Upload;

export function partsOf(store: Store, uploadId: string): Promise<UploadPart[]> {
  return store.db.uploadPart.findMany({ where: { uploadId }, orderBy: { start: 'asc' } });
}

export async function storedBytesOf(store: Store, uploadId: string): Promise<number> {
  const { _sum } = await store.db.uploadPart.aggregate({ where: { uploadId }, _sum: { bytes: true } });
  return _sum.bytes ?? 0;
}

/** The upload's bytes, as they were sent. No byte of a damaged part is given. */
export async function* uploadChunks(store: Store, uploadId: string): AsyncGenerator<Uint8Array> {
  for (const part of await partsOf(store, uploadId)) yield* await store.blobs.read(part.contentBlob);
}

/** Removes an upload unless it has a report, and says whether it did. */
export async function removeUpload(store: Store, id: string): Promise<boolean> {
  const parts = await partsOf(store, id);
  const { count } = await store.db.upload
    .deleteMany({ where: { id, reports: { none: {} } } })
    .catch((error: unknown) => {
      // It got its report just then.
      if (hasCode(error, BROKEN_REFERENCE)) return { count: 0 };
      throw error;
    });
  if (count > 0)
    await discardBlobs(
      store,
      parts.map((part) => part.contentBlob),
    );
  return count > 0;
}
