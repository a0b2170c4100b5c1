import { readdirSync, realpathSync, statSync } from 'node:fs';
import { open } from 'node:fs/promises';
import { join } from 'node:path';
import { InputError, messageOf } from '@/lib/base/errors';
import { limit, limitExceeded } from '@/lib/base/limits';
import { fileSource } from '@/lib/base/local-files';
import type { Entry } from './entry';

/** Large, because zlib has to wait for this thread between one read and the next. */
export const READ_BYTES = 2 ** 23;
/** Enough for detection, so that a search path full of large files is not read through. */
const FIRST_READ_BYTES = 2 ** 17;

const CAUSES: Record<string, string> = {
  ENOENT: 'no such file or folder',
  ENOTDIR: 'no such file or folder',
  EACCES: 'permission denied',
  ELOOP: 'its symbolic links form a loop',
};

function unreadable(name: string, error: unknown): InputError {
  return new InputError(`${name}: ${CAUSES[(error as NodeJS.ErrnoException).code ?? ''] ?? messageOf(error)}.`);
}

/** Reads one chunk ahead, into two buffers in turn. */
async function* fileChunks(name: string, path: string, size: number): AsyncGenerator<Uint8Array> {
  const fail = (error: unknown): never => {
    throw unreadable(name, error);
  };
  const file = await open(path).catch(fail);
  const buffers = [0, 1].map(() => Buffer.allocUnsafeSlow(Math.min(READ_BYTES, size || READ_BYTES)));
  const read = (buffer: Buffer): Promise<Buffer | Error> =>
    file.read(buffer).then(
      ({ bytesRead }) => buffer.subarray(0, bytesRead),
      (error: Error) => error,
    );
  let reading = read(buffers[0].subarray(0, FIRST_READ_BYTES));
  try {
    for (let turn = 1; ; turn ^= 1) {
      const chunk = await reading;
      if (chunk instanceof Error) return fail(chunk);
      if (chunk.length === 0) return;
      reading = read(buffers[turn]);
      yield chunk;
    }
  } finally {
    await reading;
    await file.close();
  }
}

/** The file at `path`, or all the files under it in name order. What cannot be read inside a folder is a warning. */
export function fileEntries(name: string, path: string, warn: (message: string) => void): Entry[] {
  const entries: Entry[] = [];
  const visited = new Set<string>();
  const mostEntries = limit('members');
  const visit = (entryName: string, entryPath: string): void => {
    try {
      const stats = statSync(entryPath);
      if (stats.isDirectory()) {
        // Links can lead to a folder twice, or in a circle.
        const folder = realpathSync(entryPath);
        if (visited.has(folder)) return;
        visited.add(folder);
        for (const child of readdirSync(entryPath).sort()) visit(`${entryName}/${child}`, join(entryPath, child));
      } else if (entries.length <= mostEntries && (stats.isFile() || entryPath === path)) {
        // Pipes, and files under /proc, state no size and can only be streamed.
        const source = stats.size > 0 && stats.isFile() ? fileSource(entryPath, stats.size) : undefined;
        entries.push({ name: entryName, chunks: fileChunks(entryName, entryPath, source?.size ?? 0), source });
      }
    } catch (error) {
      if (entryPath === path) throw unreadable(name, error);
      // Trees of debug files are full of links to files that are not installed.
      if ((error as NodeJS.ErrnoException).code !== 'ENOENT') warn(unreadable(entryName, error).message);
    }
  };
  visit(name.replace(/(?<=[^/])\/+$/, ''), path);
  if (entries.length > mostEntries) throw limitExceeded('members', name);
  return entries;
}
