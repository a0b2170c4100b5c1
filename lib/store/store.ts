import { mkdir, mkdtemp, readdir, rm } from 'node:fs/promises';
import { join, resolve } from 'node:path';
import { InputError, messageOf } from '@/lib/base/errors';
import type { BlobStore } from './blobs';
import { openDatabase, type Database, type DatabaseLocation } from './database';
import { isProcessAlive } from './files';
import { FolderBlobs } from './folder-blobs';
import type { JobQueue } from './job-queue';
import { migrate } from './migrate';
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

/** Scratch folders are named by process, so that what a killed one left can be told from what a live one uses. */
async function makeScratch(parent: string): Promise<string> {
  await mkdir(parent, { recursive: true });
  for (const name of await readdir(parent)) {
    if (!isProcessAlive(parseInt(name))) await rm(join(parent, name), { recursive: true, force: true });
  }
  return mkdtemp(join(parent, `${process.pid}-`));
}

/** Opens the store and brings its tables up to date, or only up to `lastMigration`. */
export async function openStore(dataDirectory: string, lastMigration?: string): Promise<Store> {
  const folder = resolve(dataDirectory);
  let scratch: string;
  try {
    await mkdir(join(folder, 'blobs'), { recursive: true, mode: 0o700 });
    scratch = await makeScratch(join(folder, 'scratch'));
  } catch (error) {
    throw new InputError(`${folder} cannot be used as the data directory: ${messageOf(error)}`);
  }
  const location: DatabaseLocation = { provider: 'sqlite', path: join(folder, 'tickscope.db') };
  await migrate(location, lastMigration);
  const db = await openDatabase(location);
  const blobs = new FolderBlobs(join(folder, 'blobs'));
  const jobs = new TableQueue(db);
  return {
    location,
    db,
    blobs,
    jobs,
    scratch,
    async withScratch(use) {
      const lent = await mkdtemp(`${scratch}/`);
      try {
        return await use(lent);
      } finally {
        await rm(lent, { recursive: true, force: true });
      }
    },
    async close() {
      await jobs.close();
      await db.$disconnect();
      blobs.close();
      await rm(scratch, { recursive: true, force: true });
    },
  };
}
