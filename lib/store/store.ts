import { mkdir } from 'node:fs/promises';
import { join, resolve } from 'node:path';
import { InputError } from '@/lib/base/errors';
import { BlobCache } from './blob-cache';
import type { BlobStore } from './blobs';
import { openDatabase, type Database, type DatabaseLocation } from './database';
import { causeOf } from './files';
import { FolderBlobs } from './folder-blobs';
import { identityOf } from './identity';
import { lockInstall, type LockMode } from './install-lock';
import type { JobQueue } from './job-queue';
import { bucketLocation, databaseLocation, type BucketLocation } from './locations';
import { migrate } from './migrate';
import { tightenDataDirectory } from './permissions';
import { RecordedBlobs } from './recorded-blobs';
import { openScratch, type Scratch } from './scratch';
import { numberSetting } from './settings';
import { TableQueue } from './table-queue';

export interface Store {
  location: DatabaseLocation;
  db: Database;
  blobs: RecordedBlobs;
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

interface OpenOptions {
  /** Migrates only this far. */
  lastMigration?: string;
  /** Held until the store is closed. */
  lock?: LockMode;
}

/** Opens the store and brings its tables up to date. */
export async function openStore(dataDirectory: string, { lastMigration, lock }: OpenOptions = {}): Promise<Store> {
  // From here on, whatever this process, SQLite or a worker creates is for its owner only.
  process.umask(0o077);
  const folder = resolve(dataDirectory);
  const location = databaseLocation(folder);
  const bucket = bucketLocation();
  const blobFolder = join(folder, 'blobs');
  let scratch: Scratch;
  try {
    await mkdir(blobFolder, { recursive: true, mode: 0o700 });
    scratch = await openScratch(join(folder, 'scratch'));
  } catch (error) {
    throw new InputError(`${folder} cannot be used as the data directory: ${causeOf(error)}`);
  }
  const giveUp = async (error: unknown): Promise<never> => {
    await scratch.remove();
    const database = location.provider === 'sqlite' ? location.path : 'The database of DATABASE_URL';
    throw error instanceof InputError ? error : new InputError(`${database} cannot be opened: ${causeOf(error)}`);
  };
  const storage = bucket ? await openBucket(bucket, scratch.path).catch(giveUp) : new FolderBlobs(blobFolder);
  const held = lock && (await lockInstall(location, lock).catch(giveUp));
  await migrate(location, lastMigration).catch(async (error: unknown) => {
    await held?.release();
    return giveUp(error);
  });
  await tightenDataDirectory(folder);
  const db = await openDatabase(location);
  const blobs = new RecordedBlobs(storage, db, await identityOf(location, db, bucket ? null : blobFolder));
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
      await held?.release();
    },
  };
}
