import { mkdir, mkdtemp, readdir, rm, stat, utimes } from 'node:fs/promises';
import { hostname } from 'node:os';
import { join } from 'node:path';
import { isProcessAlive } from './files';

const HOUR_MS = 3_600_000;

/** A folder for one process's temporary files. */
export interface Scratch {
  path: string;
  /** Lends an empty folder in it. */
  lend<T>(use: (folder: string) => Promise<T>): Promise<T>;
  remove(): Promise<void>;
}

const removeTree = (path: string): Promise<void> => rm(path, { recursive: true, force: true, maxRetries: 2 });

/** A process id means something only on its own host or container; another's folder must have gone a day untouched. */
async function removeAbandoned(parent: string, host: string): Promise<void> {
  for (const name of await readdir(parent)) {
    const path = join(parent, name);
    const isDead = name.includes(`-${host}-`) && !isProcessAlive(parseInt(name));
    const touchedAt = (await stat(path).catch(() => null))?.mtimeMs ?? Date.now();
    if (isDead || touchedAt < Date.now() - 24 * HOUR_MS) await removeTree(path);
  }
}

/** Also clears away what killed processes left in `parent`. */
export async function openScratch(parent: string): Promise<Scratch> {
  const host = hostname().replace(/\W/g, '_');
  await mkdir(parent, { recursive: true });
  await removeAbandoned(parent, host);
  const path = await mkdtemp(join(parent, `${process.pid}-${host}-`));
  const keepAlive = setInterval(() => {
    utimes(path, new Date(), new Date())
      .then(() => removeAbandoned(parent, host))
      .catch(() => {});
  }, HOUR_MS).unref();
  return {
    path,
    async lend(use) {
      const folder = await mkdtemp(`${path}/`);
      try {
        return await use(folder);
      } finally {
        await removeTree(folder);
      }
    },
    remove() {
      clearInterval(keepAlive);
      return removeTree(path);
    },
  };
}
