import { chmod, readdir, stat } from 'node:fs/promises';
import { join } from 'node:path';
import { hasCode } from './files';
import { isScratchName } from './scratch';

const DATABASE_FILES = ['tickscope.db', 'tickscope.db-wal', 'tickscope.db-shm', 'tickscope.db.lock'];
const BLOB_FOLDERS = ['uploads', 'reports', 'symbols', 'claims'];
const isBlobName = (name: string): boolean => /^[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}/.test(name);

async function isOpenToOthers(path: string): Promise<boolean> {
  const status = await stat(path).catch(() => null);
  return status !== null && (status.mode & 0o077) !== 0;
}

/** Some file systems have no modes, and only a file's owner can change them. */
async function closeToOthers(path: string, mode: number): Promise<void> {
  await chmod(path, mode).catch((error: unknown) => {
    if (!hasCode(error, 'ENOENT', 'EPERM', 'ENOTSUP')) throw error;
  });
}

/** Takes others' access away from Tickscope's own files in a data directory, and from folders that hold only those. */
export async function tightenDataDirectory(folder: string): Promise<void> {
  for (const name of DATABASE_FILES) await closeToOthers(join(folder, name), 0o600);
  for (const path of BLOB_FOLDERS.map((name) => join(folder, 'blobs', name))) {
    if (!(await isOpenToOthers(path))) continue;
    const names = await readdir(path);
    for (const name of names.filter(isBlobName)) await closeToOthers(join(path, name), 0o600);
    if (names.every(isBlobName)) await closeToOthers(path, 0o700);
  }
  const ownNames = { blobs: (name: string) => BLOB_FOLDERS.includes(name), scratch: isScratchName };
  for (const [name, isOwn] of Object.entries(ownNames)) {
    if ((await readdir(join(folder, name))).every(isOwn)) await closeToOthers(join(folder, name), 0o700);
  }
}
