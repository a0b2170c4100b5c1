import { randomUUID } from 'node:crypto';
import type { Readable } from 'node:stream';

export interface ByteRange {
  start: number;
  /** Past the last byte. */
  end: number;
}

export interface BlobEntry {
  key: string;
  modifiedAt: Date;
}

/** A blob as a file on this machine, for workers to read by offset. Read it only until `release`. */
export interface LocalBlob {
  path: string;
  release(): void;
}

/** Blobs never change: new content gets a new key. */
export interface BlobStore {
  /** Stores a finished file durably, and whole or not at all. The caller may read and remove it, but not change it. */
  put(key: string, path: string): Promise<void>;
  read(key: string, range?: ByteRange): Promise<Readable>;
  checkOut(key: string): Promise<LocalBlob>;
  /** Removing what is not there is no error. */
  remove(key: string): Promise<void>;
  list(): AsyncIterable<BlobEntry>;
  freeBytes(): Promise<number>;
  close(): void;
}

export class MissingBlobError extends Error {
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
  try {
    return await use(async (key) => {
      const blob = blobs.checkOut(key);
      held.push(blob);
      return (await blob).path;
    });
  } finally {
    for (const blob of held) blob.then((local) => local.release()).catch(() => {});
  }
}
