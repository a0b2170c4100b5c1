import { mkdir } from 'node:fs/promises';
import { join, resolve } from 'node:path';
import { InputError } from '@/lib/base/errors';
import { BlobCache } from './blob-cache';
import type { BlobStore } from './blobs';
import { openDatabase, type Database, type DatabaseLocation } from './database';
import { causeOf } from './files';
import { FolderBlobs } from './folder-blobs';
import type { JobQueue } from './job-queue';
import { bucketLocation, databaseLocation, type BucketLocation } from './locations';
import { migrate } from './migrate';
import { openScratch, type Scratch } from './scratch';
import { numberSetting } from './settings';
import { TableQueue } from './table-queue';

export interface Store {
  location: DatabaseLocation;
  db: Database;
  blobs: BlobStore;
  jobs: JobQueue;
  /** This process's folder for temporary files. */
  scratch: string;
  /** Lends an empty folder beside the blobs, for files that are on their way into the store. */
  withScratch<T>(use: (folder: string) => Promise<T>): Promise<T>;
  close(): Promise<void>;
}

async function openBucket(bucket: BucketLocation, scratch: string): Promise<BlobStore> {
  const { S3Blobs } = await import('./s3-blobs');
  const blobs = new S3Blobs(bucket, new BlobCache(join(scratch, 'cache'), numberSetting('blobCacheBytes').value));
  await blobs.check();
  return blobs;
}

/** Opens the store and brings its tables up to date, or only up to `lastMigration`. */
export async function openStore(dataDirectory: string, lastMigration?: string): Promise<Store> {
  const folder = resolve(dataDirectory);
  const location = databaseLocation(folder);
  const bucket = bucketLocation();
  let scratch: Scratch;
  try {
    await mkdir(join(folder, 'blobs'), { recursive: true, mode: 0o700 });
    scratch = await openScratch(join(folder, 'scratch'));
  } catch (error) {
    throw new InputError(`${folder} cannot be used as the data directory: ${causeOf(error)}`);
  }
  await migrate(location, lastMigration).catch((error: unknown) => {
    const database = location.provider === 'sqlite' ? location.path : 'The database of DATABASE_URL';
    throw error instanceof InputError ? error : new InputError(`${database} cannot be opened: ${causeOf(error)}`);
  });
  const blobs = bucket ? await openBucket(bucket, scratch.path) : new FolderBlobs(join(folder, 'blobs'));
  const db = await openDatabase(location);
  const jobs =
    location.provider === 'sqlite'
      ? new TableQueue(db)
      : await (await import('./boss-queue')).BossQueue.open(location.url);
  return {
    location,
    db,
    blobs,
    jobs,
    scratch: scratch.path,
    withScratch: scratch.lend,
    async close() {
      await jobs.close();
      await db.$disconnect();
      blobs.close();
      await scratch.remove();
    },
  };
}
