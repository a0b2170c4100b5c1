import { open, rm, type FileHandle } from 'node:fs/promises';
import { join } from 'node:path';
import { limit, limitExceeded } from '@/lib/base/limits';
import { newBlobKey } from '@/lib/store/blobs';
import { BROKEN_REFERENCE, DUPLICATE_KEY, type Transaction } from '@/lib/store/database';
import { hasCode } from '@/lib/store/files';
import { newId, type NewReport } from '@/lib/store/reports';
import { numberSetting } from '@/lib/store/settings';
import type { Store } from '@/lib/store/store';
import { discardBlobs } from '@/lib/store/sweep';
import type { UploadRow } from '@/lib/store/uploads';

/** Two requests wrote to an upload at the same offset, and this one came second. */
export class OffsetConflictError extends Error {
  override name = 'OffsetConflictError';
}

export interface Receipt {
  /** The whole upload's size, as far as the sender has said. */
  expectedBytes: number | null;
  /** A part has been stored, and more are to come. */
  onPart(): void;
  /** Makes the upload's first report. */
  createReports(db: Transaction, upload: UploadRow, reports: NewReport[]): Promise<void>;
}

const WRITE_BYTES = 2 ** 20;
const SMALLEST_PART_BYTES = 2 ** 20;

/** Cuts a stream into parts. Each is stored while the next arrives, so little is left to do after the last byte. */
class PartWriter {
  /** The offset of the next byte. */
  end: number;
  private readonly partBytes = Math.max(1, numberSetting('partBytes').value);
  private start: number;
  private file: FileHandle | null = null;
  private buffered: Uint8Array[] = [];
  private bufferedBytes = 0;
  private storing = Promise.resolve();

  constructor(
    private readonly store: Store,
    private readonly uploadId: string,
    private readonly folder: string,
    offset: number,
    private readonly receipt: Receipt,
  ) {
    this.start = this.end = offset;
  }

  async write(chunk: Uint8Array): Promise<void> {
    // Cut before a write, never after, so that the last part is always stored together with the upload's completion.
    if (chunk.length > 0 && this.isPartFull) await this.cut();
    this.buffered.push(chunk);
    this.bufferedBytes += chunk.length;
    this.end += chunk.length;
    if (this.bufferedBytes >= WRITE_BYTES) await this.flush();
  }

  /** Stores what is left, and runs `alongside` in the same transaction. */
  async finish(alongside?: (db: Transaction) => Promise<void>): Promise<void> {
    await this.cut(alongside);
    await this.storing;
  }

  async close(): Promise<void> {
    await Promise.allSettled([this.file?.close(), this.storing]);
  }

  /** Parts halve towards the end of a large upload, because only stored parts are read while it arrives. */
  private get isPartFull(): boolean {
    const { expectedBytes } = this.receipt;
    const isLarge = expectedBytes !== null && expectedBytes > this.partBytes;
    const leftBytes = isLarge ? expectedBytes - this.end : Infinity;
    return this.end - this.start >= Math.min(this.partBytes, Math.max(SMALLEST_PART_BYTES, leftBytes));
  }

  private get path(): string {
    return join(this.folder, String(this.start));
  }

  private async flush(): Promise<void> {
    if (this.bufferedBytes === 0) return;
    this.file ??= await open(this.path, 'ax');
    await this.file.writeFile(Buffer.concat(this.buffered));
    this.buffered = [];
    this.bufferedBytes = 0;
  }

  private async cut(alongside?: (db: Transaction) => Promise<void>): Promise<void> {
    await this.flush();
    await this.file?.close();
    this.file = null;
    await this.storing;
    this.storing = this.storePart(this.path, this.start, this.end - this.start, alongside);
    this.storing.catch(() => {});
    this.start = this.end;
  }

  private async storePart(
    path: string,
    start: number,
    bytes: number,
    alongside?: (db: Transaction) => Promise<void>,
  ): Promise<void> {
    const { store, uploadId } = this;
    const contentBlob = newBlobKey('uploads');
    if (bytes > 0) await store.blobs.put(contentBlob, path);
    try {
      await store.db.$transaction(async (db) => {
        if (bytes > 0) await db.uploadPart.create({ data: { uploadId, start, bytes, contentBlob } });
        await alongside?.(db);
      });
    } catch (error) {
      // After any other error the commit may yet have gone through; the sweep can tell.
      if (!hasCode(error, DUPLICATE_KEY, BROKEN_REFERENCE)) throw error;
      await discardBlobs(store, [contentBlob]);
      throw new OffsetConflictError('Another request has continued or cancelled this upload.');
    }
    if (!alongside && bytes > 0) this.receipt.onPart();
    await rm(path, { force: true });
  }
}

/**
 * Adds `chunks` to an upload, at `offset`, and resolves to the offset after them once they are safely stored.
 * If they break off, what came is kept. With the last byte the upload gets its first report and is queued for reading.
 */
export async function receiveUpload(
  store: Store,
  upload: UploadRow,
  offset: number,
  chunks: AsyncIterable<Uint8Array> | Iterable<Uint8Array>,
  receipt: Receipt,
): Promise<number> {
  const mostBytes = limit('uploadBytes');
  return store.withScratch(async (folder) => {
    const parts = new PartWriter(store, upload.id, folder, offset, receipt);
    try {
      const breaks: unknown[] = [];
      for await (const chunk of untilBroken(chunks, breaks)) {
        if (parts.end + chunk.length > mostBytes) throw limitExceeded('uploadBytes', upload.name);
        await parts.write(chunk);
      }
      const isComplete = upload.bytes === null ? breaks.length === 0 : parts.end === upload.bytes;
      await parts.finish(isComplete ? (db) => complete(db, upload, parts.end, receipt) : undefined);
      if (isComplete) await store.jobs.add('ingest', [upload.id]);
      else if (breaks.length > 0) throw breaks[0];
      return parts.end;
    } finally {
      await parts.close();
    }
  });
}

async function* untilBroken<T>(items: AsyncIterable<T> | Iterable<T>, breaks: unknown[]): AsyncGenerator<T> {
  try {
    yield* items;
  } catch (error) {
    breaks.push(error);
  }
}

async function complete(db: Transaction, upload: UploadRow, bytes: number, receipt: Receipt): Promise<void> {
  // Whoever holds an upload link knows the upload's id, and must not learn the report's.
  const id = upload.uploadLinkId ? newId() : upload.id;
  await db.upload.update({ where: { id: upload.id }, data: { bytes, completedAt: new Date() } });
  await receipt.createReports(db, upload, [{ id, title: upload.name, captureIndex: 0, status: 'queued' }]);
}
