import { closeSync, fstatSync, openSync, statSync, writeFileSync } from 'node:fs';
import { open, type FileHandle } from 'node:fs/promises';
import { descriptorSource, type ByteSource } from './byte-source';

/** Opens files as byte sources, and closes them all at once. */
export class OpenFiles {
  private readonly descriptors: number[] = [];

  source(path: string): ByteSource {
    const descriptor = openSync(path, 'r');
    this.descriptors.push(descriptor);
    return descriptorSource(descriptor, fstatSync(descriptor).size);
  }

  close(): void {
    for (const descriptor of this.descriptors.splice(0)) closeSync(descriptor);
  }
}

export async function withOpenFiles<T>(use: (files: OpenFiles) => T | Promise<T>): Promise<T> {
  const files = new OpenFiles();
  try {
    return await use(files);
  } finally {
    files.close();
  }
}

/** Opens the file for each read, so that any number of such sources hold no descriptors. */
export function fileSource(path: string, size = statSync(path).size): ByteSource {
  return {
    size,
    read(offset, length, room) {
      const descriptor = openSync(path, 'r');
      try {
        return descriptorSource(descriptor, size).read(offset, length, room);
      } finally {
        closeSync(descriptor);
      }
    },
  };
}

export function writeParts(path: string, parts: Iterable<Uint8Array>): void {
  const descriptor = openSync(path, 'wx');
  try {
    for (const part of parts) writeFileSync(descriptor, part);
  } finally {
    closeSync(descriptor);
  }
}

/** One call takes less than 2 GiB. */
const LONGEST_WRITE_BYTES = 2 ** 30;

async function writeAt(file: FileHandle, bytes: Uint8Array, position: number): Promise<void> {
  for (let done = 0; done < bytes.length;) {
    const length = Math.min(bytes.length - done, LONGEST_WRITE_BYTES);
    done += (await file.write(bytes, done, length, position + done)).bytesWritten;
  }
}

/**
 * As `writeParts`, on Node's own threads, while this one runs `meanwhile`. All parts are handed over before that begins,
 * so it need never yield. It must not change them.
 */
export async function writePartsDuring(
  path: string,
  parts: Iterable<Uint8Array>,
  meanwhile: () => void,
): Promise<void> {
  const file = await open(path, 'wx');
  const writes: Promise<void>[] = [];
  try {
    let position = 0;
    for (const part of parts) {
      writes.push(writeAt(file, part, position));
      position += part.length;
    }
    meanwhile();
    await Promise.all(writes);
  } finally {
    await Promise.allSettled(writes);
    await file.close();
  }
}

/** Several sources read as one. */
export function joinedSource(parts: ByteSource[]): ByteSource {
  let size = 0;
  const starts: number[] = [];
  for (const part of parts) {
    starts.push(size);
    size += part.size;
  }
  return {
    size,
    read(offset, length, room) {
      if (parts.length === 1) return parts[0].read(offset, length, room);
      const pieces = parts.flatMap((part, index) => {
        const from = Math.max(0, offset - starts[index]);
        const to = Math.min(part.size, offset + length - starts[index]);
        return to > from && offset >= 0 ? [part.read(from, to - from)] : [];
      });
      return pieces.length === 1 ? pieces[0] : Buffer.concat(pieces);
    },
  };
}
