import { createReadStream, type Stats } from 'node:fs';
import { readdir, stat } from 'node:fs/promises';
import { basename, join, resolve } from 'node:path';
import { bundleName } from '@/lib/base/bundle-name';
import { InputError, messageOf, UsageError } from '@/lib/base/errors';
import { TAR_END, tarHeader, tarPadding } from '@/lib/base/tar-header';

export interface FilesBody {
  name: string;
  bytes: number;
  /** From the start, as often as asked. */
  chunks(): AsyncIterable<Uint8Array>;
  /** Differs as soon as any of the files does. */
  identity: string;
}

/** Standard input or a pipe, which can be read only once. */
export interface StreamBody {
  name: string;
  bytes: null;
  chunks(): AsyncIterable<Uint8Array>;
}

interface LocalFile {
  path: string;
  size: number;
  identity: string;
  header: Uint8Array[];
}

function unreadable(path: string, error: unknown): InputError {
  const isMissing = (error as NodeJS.ErrnoException).code === 'ENOENT';
  return new InputError(`${path}: ${isMissing ? 'there is no such file or folder' : messageOf(error)}.`);
}

function statOf(path: string): Promise<Stats> {
  return stat(path).catch((error: unknown) => Promise.reject(unreadable(path, error)));
}

function identityOf(path: string, { ino, size, mtimeMs, ctimeMs }: Stats): string {
  return JSON.stringify([resolve(path), ino, size, mtimeMs, ctimeMs]);
}

/** Exactly `size` bytes where that is given, as it has been announced by then. */
async function* contentOf(path: string, size: number | null): AsyncGenerator<Uint8Array> {
  if (size === 0) return;
  const stream = createReadStream(path, { end: size === null ? Infinity : size - 1, highWaterMark: 2 ** 20 });
  try {
    yield* stream;
  } catch (error) {
    throw unreadable(path, error);
  }
  if (stream.bytesRead < (size ?? 0)) throw new InputError(`${path}: the file shrank while it was being sent.`);
}

/** Links inside a folder are not followed: they could lead in a circle, or to what was not meant to be sent. */
async function* filesUnder(path: string, name: string): AsyncGenerator<LocalFile> {
  const stats = await statOf(path);
  const { size, mtimeMs } = stats;
  if (stats.isFile())
    return yield { path, size, identity: identityOf(path, stats), header: tarHeader(name, size, mtimeMs) };
  if (!stats.isDirectory()) throw new InputError(`${path}: a pipe or a device can only be sent alone.`);
  const entries = await readdir(path, { withFileTypes: true }).catch((error: unknown) =>
    Promise.reject(unreadable(path, error)),
  );
  for (const entry of entries.sort((a, b) => a.name.localeCompare(b.name, 'en'))) {
    if (entry.isFile() || entry.isDirectory()) yield* filesUnder(join(path, entry.name), `${name}/${entry.name}`);
  }
}

async function* tarOf(files: LocalFile[]): AsyncGenerator<Uint8Array> {
  for (const { path, size, header } of files) {
    yield* header;
    yield* contentOf(path, size);
    yield tarPadding(size);
  }
  yield TAR_END;
}

/** One file as it is; anything more as one tar, which is made as it is sent. */
export async function uploadBody(paths: string[]): Promise<FilesBody | StreamBody> {
  if (paths.includes('-')) {
    if (paths.length > 1) throw new UsageError('Standard input (-) can only be sent alone.');
    return { name: 'standard input', bytes: null, chunks: () => process.stdin };
  }
  const names = paths.map((path) => basename(resolve(path)));
  const first = await statOf(paths[0]);
  if (paths.length === 1 && !first.isDirectory()) {
    const [[name], [path]] = [names, paths];
    if (!first.isFile()) return { name, bytes: null, chunks: () => contentOf(path, null) };
    return { name, bytes: first.size, chunks: () => contentOf(path, first.size), identity: identityOf(path, first) };
  }
  const files: LocalFile[] = [];
  for (const [at, path] of paths.entries()) for await (const file of filesUnder(path, names[at])) files.push(file);
  if (files.length === 0) throw new InputError(`${paths[0]}: the folder holds no files.`);
  const sizes = files.flatMap(({ size, header }) => [
    size,
    tarPadding(size).length,
    ...header.map(({ length }) => length),
  ]);
  return {
    name: bundleName(names),
    bytes: sizes.reduce((sum, size) => sum + size, TAR_END.length),
    chunks: () => tarOf(files),
    identity: JSON.stringify([names, files.map((file) => file.identity)]),
  };
}
