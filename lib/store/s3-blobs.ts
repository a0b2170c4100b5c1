import { DeleteObjectCommand, GetObjectCommand, ListObjectsV2Command, NoSuchKey, S3Client } from '@aws-sdk/client-s3';
import { Upload } from '@aws-sdk/lib-storage';
import { createReadStream, createWriteStream } from 'node:fs';
import type { Readable } from 'node:stream';
import { pipeline } from 'node:stream/promises';
import { InputError } from '@/lib/base/errors';
import type { BlobCache } from './blob-cache';
import { checkedKey, MissingBlobError, type BlobStore, type LocalBlob } from './blobs';
import { causeOf, linkOrCopy } from './files';
import type { BucketLocation } from './locations';

export class S3Blobs implements BlobStore {
  private readonly client: S3Client;

  constructor(
    private readonly location: BucketLocation,
    private readonly cache: BlobCache,
  ) {
    const { endpoint, region } = location;
    // The SDK would print a notice about Node versions into the log, which is JSON.
    process.env.AWS_SDK_JS_NODE_VERSION_SUPPORT_WARNING_DISABLED = 'true';
    this.client = new S3Client({
      endpoint,
      region,
      defaultsMode: 'standard',
      forcePathStyle: endpoint !== undefined,
      // Many S3-compatible stores lack the newer checksums.
      requestChecksumCalculation: 'WHEN_REQUIRED',
      responseChecksumValidation: 'WHEN_REQUIRED',
      requestHandler: { socketTimeout: 120_000 },
    });
  }

  /** Fails at the start, and not at the first upload, if the bucket cannot be used. */
  async check(): Promise<void> {
    const { bucket, prefix } = this.location;
    try {
      const list = new ListObjectsV2Command({ Bucket: bucket, Prefix: prefix, MaxKeys: 1 });
      await this.client.send(list, { abortSignal: AbortSignal.timeout(30_000) });
    } catch (error) {
      throw new InputError(`The bucket ${bucket} cannot be used: ${causeOf(error)}`);
    }
  }

  async put(key: string, path: string): Promise<void> {
    const params = { ...this.objectOf(key), Body: createReadStream(path) };
    await new Upload({ client: this.client, params, partSize: 8 * 2 ** 20 }).done();
    // What was just stored is usually what is read next.
    (await this.cache.checkOut(key, (copy) => linkOrCopy(path, copy))).release();
  }

  async read(key: string): Promise<Readable> {
    try {
      return (await this.client.send(new GetObjectCommand(this.objectOf(key)))).Body as Readable;
    } catch (error) {
      throw error instanceof NoSuchKey ? new MissingBlobError(key) : error;
    }
  }

  checkOut(key: string): Promise<LocalBlob> {
    return this.cache.checkOut(key, async (path) => pipeline(await this.read(key), createWriteStream(path)));
  }

  async remove(key: string): Promise<void> {
    this.cache.remove(key);
    await this.client.send(new DeleteObjectCommand(this.objectOf(key)));
  }

  async freeBytes(): Promise<number> {
    return Infinity;
  }

  close(): void {
    this.client.destroy();
  }

  private objectOf(key: string): { Bucket: string; Key: string } {
    return { Bucket: this.location.bucket, Key: this.location.prefix + checkedKey(key) };
  }
}
