import { LRUCache } from 'lru-cache';
import { createHash } from 'node:crypto';
import { createReadStream } from 'node:fs';
import { open, stat } from 'node:fs/promises';
import type { Readable } from 'node:stream';
import { formatCount, plural } from '@/lib/base/format';
import { checkedKey, FILES_AT_ONCE, MissingBlobError, StorageError, type BlobStore, type LocalBlob } from './blobs';
import { inBatches, type Database } from './database';
import { hasCode } from './files';

export interface Contents {
  bytes: number;
  sha256: string;
}

export async function contentsOf(path: string): Promise<Contents> {
  const hash = createHash('sha256');
  const file = createReadStream(path, { highWaterMark: 2 ** 20 });
  for await (const chunk of file) hash.update(chunk);
  return { bytes: file.bytesRead, sha256: hash.digest('hex') };
}

/** Changes when the file is written to or replaced. */
async function versionOf(key: string, path: string): Promise<string> {
  const { ino, size, mtimeMs } = await stat(path);
  return [key, ino, size, mtimeMs].join();
}

/** Keeps a row for each blob, so as to hand out only what is as it was stored, and remove only what `owner` stored. */
export class RecordedBlobs implements BlobStore {
  /** By version of the local file, so that a large report is not hashed for every query. */
  private readonly checks = new LRUCache<string, Promise<void>>({ max: 100_000, ttl: 3_600_000 });

  constructor(
    /** The folder or bucket itself, with neither guard. */
    readonly storage: BlobStore,
    private readonly db: Database,
    readonly owner: string,
  ) {}

  put(key: string, path: string, contents?: Contents): Promise<void> {
    return this.putAll([{ key, path, contents }]);
  }

  async putAll(files: { key: string; path: string; contents?: Contents }[]): Promise<void> {
    for (const batch of inBatches(files, FILES_AT_ONCE)) {
      const rows = batch.map(async ({ key, path, contents }) => ({
        key: checkedKey(key),
        owner: this.owner,
        ...(contents ?? (await contentsOf(path))),
      }));
      // The rows come first, so that the sweep finds whatever a crash leaves.
      await this.db.storedFile.createMany({ data: await Promise.all(rows) });
      const puts = batch.map(async ({ key, path }) => {
        await this.storage.put(key, path);
        this.checks.set(await versionOf(key, path), Promise.resolve());
      });
      // After a failure the caller removes them, which must not overtake those still under way.
      await Promise.allSettled(puts);
      await Promise.all(puts);
    }
  }

  async read(key: string): Promise<Readable> {
    const { path, release } = await this.checkOut(key);
    return (await open(path).finally(release)).createReadStream({ highWaterMark: 2 ** 20 });
  }

  async checkOut(key: string): Promise<LocalBlob> {
    const blob = await this.storage.checkOut(key);
    try {
      await this.verifyOnce(key, blob.path);
      return blob;
    } catch (error) {
      blob.release(true);
      // It may have been removed meanwhile.
      throw hasCode(error, 'ENOENT') ? new MissingBlobError(key) : error;
    }
  }

  /** Fails unless `found` is what was stored under this key. */
  async verify(key: string, found: Contents): Promise<void> {
    const stored = await this.db.storedFile.findUnique({ where: { key } });
    if (!stored) return;
    const damaged = (how: string): StorageError =>
      new StorageError(`The stored file ${key} was damaged in the server’s storage: ${how}.`);
    if (stored.bytes !== null && stored.bytes !== found.bytes) {
      throw damaged(`it had ${plural(stored.bytes, 'byte')}, and has ${formatCount(found.bytes)}`);
    }
    // Reading must go on when the disk is too full to record the sum.
    if (stored.sha256 === null) await this.db.storedFile.updateMany({ where: { key }, data: found }).catch(() => {});
    else if (stored.sha256 !== found.sha256) throw damaged('its SHA-256 sum has changed');
  }

  remove(key: string): Promise<void> {
    return this.removeAll([key]);
  }

  /** Another database's blob stays, and so does its row, in case it is adopted later. */
  async removeAll(keys: string[]): Promise<void> {
    for (const batch of inBatches(keys, FILES_AT_ONCE)) {
      const where = { key: { in: batch }, owner: this.owner };
      const own = await this.db.storedFile.findMany({ where, select: { key: true } });
      if (own.length === 0) continue;
      await Promise.all(own.map(({ key }) => this.storage.remove(key)));
      await this.db.storedFile.deleteMany({ where });
    }
  }

  freeBytes(): Promise<number> {
    return this.storage.freeBytes();
  }

  close(): void {
    this.storage.close();
  }

  private async verifyOnce(key: string, path: string): Promise<void> {
    const version = await versionOf(key, path);
    const check = this.checks.get(version) ?? contentsOf(path).then((found) => this.verify(key, found));
    this.checks.set(version, check, { noUpdateTTL: true });
    await check.catch((error: unknown) => {
      this.checks.delete(version);
      throw error;
    });
  }
}
