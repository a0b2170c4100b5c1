// A backup is a folder: `tables/NAME.jsonl` with a JSON object for each row, `blobs/KEY`, and a manifest written last.
// It names neither provider, so it restores into either.
import { createHash } from 'node:crypto';
import { createWriteStream } from 'node:fs';
import { mkdir } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { pipeline } from 'node:stream/promises';
import { checkedKey } from './blobs';
import { syncPath } from './files';

export const BACKUP_VERSION = 1;

export interface Manifest {
  version: number;
  createdAt: string;
  /** The last migration that the tables had. */
  migration: string;
  /** SHA-256 of each file, by table name and by blob key. */
  tables: Record<string, string>;
  blobs: Record<string, string>;
}

export interface BackupSummary {
  reports: number;
  blobs: number;
}

export const manifestPath = (folder: string): string => join(folder, 'manifest.json');
export const tablePath = (folder: string, name: string): string => join(folder, 'tables', `${checkedKey(name)}.jsonl`);
export const blobPath = (folder: string, key: string): string => join(folder, 'blobs', checkedKey(key));

/** Writes a file durably, and resolves to its SHA-256. */
export async function writeHashed(
  path: string,
  chunks: AsyncIterable<Uint8Array | string> | Iterable<string>,
): Promise<string> {
  const hash = createHash('sha256');
  await mkdir(dirname(path), { recursive: true, mode: 0o700 });
  async function* hashed(): AsyncGenerator<Uint8Array | string> {
    for await (const chunk of chunks) {
      hash.update(chunk);
      yield chunk;
    }
  }
  await pipeline(hashed(), createWriteStream(path, { mode: 0o600 }));
  await syncPath(path);
  return hash.digest('hex');
}
