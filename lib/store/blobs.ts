import { randomUUID } from 'node:crypto';
import type { Readable } from 'node:stream';
import pLimit from 'p-limit';

/** A report can have thousands of symbol files, and each takes a descriptor or a connection while it is handled. */
export const FILES_AT_ONCE = 32;

/** A blob as a file on this machine, for workers to read by offset. Read it only until `release`. */
export interface LocalBlob {
  path: string;
  release(isDamaged?: boolean): void;
}

/** Blobs never change: new content gets a new key. */
export interface BlobStore {
  /** Stores a finished file durably, under a new key. The caller may read and remove it, but not change it. */
  put(key: string, path: string): Promise<void>;
  read(key: string): Promise<Readable>;
  checkOut(key: string): Promise<LocalBlob>;
  /** Removing what is not there is no error. */
  remove(key: string): Promise<void>;
  freeBytes(): Promise<number>;
  close(): void;
}

/** A fault of the server's storage, and never of what a user sent. */
export class StorageError extends Error {
  override name = 'StorageError';
}

export class MissingBlobError extends StorageError {
  override name = 'MissingBlobError';

  constructor(key: string) {
    super(`The stored file ${key} is missing.`);
  }
}

export function newBlobKey(folder: string): string {
  return `${folder}/${randomUUID()}`;
}

export function checkedKey(key: string): string {
  if (!/^\w[\w.-]*(\/\w[\w.-]*)*$/.test(key)) throw new Error(`${JSON.stringify(key)} is not a blob key.`);
  return key;
}

/** Runs `use` with a function that gives blobs' local paths. They are all released when it ends. */
export async function withLocalBlobs<T>(
  blobs: BlobStore,
  use: (pathOf: (key: string) => Promise<string>) => Promise<T>,
): Promise<T> {
  const held: Promise<LocalBlob>[] = [];
  const inTurn = pLimit({ concurrency: FILES_AT_ONCE, rejectOnClear: true });
  try {
    return await use(async (key) => {
      const blob = inTurn(() => blobs.checkOut(key));
      held.push(blob);
      return (await blob).path;
    });
  } finally {
    inTurn.clearQueue();
    for (const blob of held) blob.then((local) => local.release()).catch(() => {});
  }
}
