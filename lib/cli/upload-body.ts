import { createReadStream } from 'node:fs';
import { readdir, stat } from 'node:fs/promises';
import { basename, join, resolve } from 'node:path';
import { InputError, messageOf, UsageError } from '@/lib/base/errors';

export interface UploadBody {
  name: string;
  /** Null for standard input and pipes. */
  bytes: number | null;
  chunks: AsyncIterable<Uint8Array>;
}

export async function uploadBody(paths: string[]): Promise<UploadBody> {
  const [path] = paths;
  if (path === '-') return { name: 'standard input', bytes: null, chunks: process.stdin };
  const { size } = await stat(path);
  return { name: basename(path), bytes: size, chunks: createReadStream(path) };
}
