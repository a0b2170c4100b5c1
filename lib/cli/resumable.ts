// Sends files by tus: a lost connection is made again, and the same command run again goes on where it stopped.
import { createHash } from 'node:crypto';
import { mkdir, readFile, rm, writeFile } from 'node:fs/promises';
import { homedir } from 'node:os';
import { dirname, join } from 'node:path';
import { Upload, type DetailedError, type UploadOptions } from 'tus-js-client';
import { ByteReader } from '@/lib/archive/byte-reader';
import { InputError } from '@/lib/base/errors';
import { mayPass, refusalOf, TUS_OPTIONS } from '@/lib/base/resumable-upload';
import type { FilesBody } from './upload-body';

export interface Sending {
  origin: string;
  token: string;
  metadata: { filename: string; note?: string };
  onProgress(sentBytes: number): void;
  onReconnecting(): void;
}

const BROKE_OFF = 'the connection was lost. The same command goes on where this one stopped.';

/** The file that holds the address of this upload while it is unfinished. */
function bookmarkOf({ identity }: FilesBody, { origin, metadata }: Sending): string {
  const name = createHash('sha256')
    .update(JSON.stringify([origin, metadata, identity]))
    .digest('hex');
  return join(process.env.XDG_CACHE_HOME || join(homedir(), '.cache'), 'tickscope', 'uploads', name);
}

/** tus asks for one slice after another, and for an earlier one after a break. */
function slicesOf(body: FilesBody): NonNullable<UploadOptions['fileReader']> {
  let reader = new ByteReader(body.chunks());
  async function slice(start: number, end: number): Promise<{ value: Buffer; done: boolean }> {
    if (start < reader.position) {
      await reader.close();
      reader = new ByteReader(body.chunks());
    }
    await reader.skip(start - reader.position);
    return { value: await reader.read(end - start), done: false };
  }
  return { openFile: async () => ({ size: body.bytes, slice, close: () => void reader.close() }) };
}

const readingErrorOf = (error: Error): InputError | null => {
  const { causingError } = error as DetailedError;
  return causingError instanceof InputError ? causingError : null;
};

/** Resolves to the id of the upload's first report. */
export async function sendResumably(body: FilesBody, sending: Sending): Promise<string> {
  const { origin, token, metadata, onProgress } = sending;
  const bookmark = bookmarkOf(body, sending);
  const endpoint = `${origin}/api/v1/uploads`;
  const earlierId = await readFile(bookmark, 'utf8').catch(() => null);
  let saving: Promise<unknown> = Promise.resolve();
  const id = await new Promise<string>((resolve, reject) => {
    const currentId = (): string => upload.url!.split('/').at(-1)!;
    const upload: Upload = new Upload(Buffer.alloc(0), {
      ...TUS_OPTIONS,
      ...{ endpoint, metadata, onProgress },
      uploadUrl: earlierId && `${endpoint}/${encodeURIComponent(earlierId)}`,
      headers: { Authorization: `Bearer ${token}` },
      fileReader: slicesOf(body),
      onUploadUrlAvailable() {
        const id = currentId();
        // Without a writable cache there is no going on later, but the upload is none the worse.
        saving = saving.then(() => mkdir(dirname(bookmark), { recursive: true, mode: 0o700 }));
        saving = saving.then(() => writeFile(bookmark, id)).catch(() => {});
      },
      onShouldRetry(error) {
        const willRetry = mayPass(error) && !readingErrorOf(error);
        if (willRetry) sending.onReconnecting();
        return willRetry;
      },
      onError: (error) =>
        reject(readingErrorOf(error) ?? new InputError(`${origin}: ${refusalOf(error) ?? BROKE_OFF}`)),
      onSuccess: () => resolve(currentId()),
    });
    upload.start();
  }).finally(() => saving);
  await rm(bookmark, { force: true }).catch(() => {});
  return id;
}
