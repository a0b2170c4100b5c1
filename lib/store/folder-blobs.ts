import { open, rm, stat, statfs } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import type { Readable } from 'node:stream';
import { checkedKey, MissingBlobError, type BlobStore, type LocalBlob } from './blobs';
import { hasCode, linkOrCopy, syncPath } from './files';

export class FolderBlobs implements BlobStore {
  constructor(private readonly folder: string) {}

  async put(key: string, path: string): Promise<void> {
    const target = this.pathOf(key);
    await syncPath(path);
    await linkOrCopy(path, target);
    for (let name = key; name !== '.'; name = dirname(name)) await syncPath(dirname(join(this.folder, name)));
  }

  async read(key: string): Promise<Readable> {
    return (await this.existing(key, open)).createReadStream({ highWaterMark: 2 ** 20 });
  }

  async checkOut(key: string): Promise<LocalBlob> {
    await this.existing(key, (path) => stat(path));
    return { path: this.pathOf(key), release() {} };
  }

  async remove(key: string): Promise<void> {
    await rm(this.pathOf(key), { force: true });
  }

  async freeBytes(): Promise<number> {
    const { blocks, bavail, bsize } = await statfs(this.folder);
    // Some network file systems report no size at all.
    return blocks > 0 ? bavail * bsize : Infinity;
  }

  close(): void {}

  private pathOf(key: string): string {
    return join(this.folder, checkedKey(key));
  }

  private async existing<T>(key: string, use: (path: string) => Promise<T>): Promise<T> {
    try {
      return await use(this.pathOf(key));
    } catch (error) {
      throw hasCode(error, 'ENOENT') ? new MissingBlobError(key) : error;
    }
  }
}
