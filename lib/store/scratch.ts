import { mkdir, mkdtemp, readdir, readFile, readlink, rm, stat, utimes, writeFile } from 'node:fs/promises';
import { hostname } from 'node:os';
import { basename, join } from 'node:path';
import { isProcessAlive } from './files';

const HOUR_MS = 3_600_000;
/** The file in each folder that proves it to be Tickscope's. It holds the folder's name, so a renamed copy is not. */
const MARK = '.tickscope';

export const isScratchName = (name: string): boolean => /^\d+-\w*-\w{6}$/.test(name);

/** A folder for one process's temporary files. */
export interface Scratch {
  path: string;
  /** Lends an empty folder in it. */
  lend<T>(use: (folder: string) => Promise<T>): Promise<T>;
  remove(): Promise<void>;
}

const removeTree = (path: string): Promise<void> => rm(path, { recursive: true, force: true, maxRetries: 2 });

/** A process id means something only on its own host or container; another's folder must have gone a day untouched. */
async function removeAbandoned(parent: string, machine: string): Promise<void> {
  for (const name of (await readdir(parent)).filter(isScratchName)) {
    const path = join(parent, name);
    const [markedName, markedMachine] = (await readFile(join(path, MARK), 'utf8').catch(() => '')).split('\n');
    if (markedName !== name) continue;
    const isDead = markedMachine === machine && !isProcessAlive(parseInt(name));
    const touchedAt = (await stat(path).catch(() => null))?.mtimeMs ?? Date.now();
    if (isDead || touchedAt < Date.now() - 24 * HOUR_MS) await removeTree(path);
  }
}

/** Also clears away what killed processes left in `parent`. */
export async function openScratch(parent: string): Promise<Scratch> {
  const host = hostname().replace(/\W/g, '_');
  const machine = `${host} ${await readlink('/proc/self/ns/pid').catch(() => '')}`;
  await mkdir(parent, { recursive: true });
  await removeAbandoned(parent, machine);
  const path = await mkdtemp(join(parent, `${process.pid}-${host}-`));
  // A server must still start on a full disk.
  await writeFile(join(path, MARK), `${basename(path)}\n${machine}`).catch(() => {});
  const keepAlive = setInterval(() => {
    utimes(path, new Date(), new Date())
      .then(() => removeAbandoned(parent, machine))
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
