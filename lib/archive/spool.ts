import { closeSync, ftruncateSync, openSync, unlinkSync, writeSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { asBuffer, descriptorSource, memorySource, sliceSource, type ByteSource } from '@/lib/base/byte-source';
import { TemporaryFileError } from '@/lib/base/errors';

/** Shared by every hole of a sparse file. Never written to. */
export const ZEROS = Buffer.alloc(4 * 2 ** 20);

const MEMORY_BYTES = 48 * 2 ** 20;
const LARGEST_IN_MEMORY = 16 * 2 ** 20;
const WRITE_BYTES = 2 ** 16;

/** Makes streams seekable: small ones in memory, the rest in one temporary file that has no name and keeps holes. */
export class Spool {
  private memoryLeft = MEMORY_BYTES;
  private descriptor: number | undefined;
  private fileBytes = 0;

  async keep(chunks: AsyncIterable<Uint8Array>): Promise<ByteSource> {
    const start = this.fileBytes;
    const room = Math.min(LARGEST_IN_MEMORY, this.memoryLeft);
    const held: Buffer[] = [];
    let size = 0;
    for await (const chunk of chunks) {
      size += chunk.length;
      if (size <= room) held.push(Buffer.from(chunk));
      else for (const piece of [...held.splice(0), asBuffer(chunk)]) this.append(piece);
    }
    if (size <= room) {
      this.memoryLeft -= size;
      return memorySource(held.length === 1 ? held[0] : Buffer.concat(held));
    }
    this.onFile((file) => ftruncateSync(file, this.fileBytes));
    return sliceSource(descriptorSource(this.file(), this.fileBytes), start, size);
  }

  close(): void {
    if (this.descriptor !== undefined) closeSync(this.descriptor);
    this.descriptor = undefined;
  }

  private append(bytes: Buffer): void {
    for (let at = 0; at < bytes.length && bytes.buffer !== ZEROS.buffer;) {
      const piece = bytes.subarray(at, at + WRITE_BYTES);
      const isHole = piece.equals(ZEROS.subarray(0, piece.length));
      at += isHole ? piece.length : this.onFile((file) => writeSync(file, piece, 0, piece.length, this.fileBytes + at));
    }
    this.fileBytes += bytes.length;
  }

  private onFile<T>(use: (descriptor: number) => T): T {
    try {
      return use(this.file());
    } catch (error) {
      throw new TemporaryFileError(tmpdir(), error);
    }
  }

  private file(): number {
    if (this.descriptor === undefined) {
      const path = join(tmpdir(), `tickscope-${crypto.randomUUID()}`);
      this.descriptor = openSync(path, 'wx+', 0o600);
      unlinkSync(path);
    }
    return this.descriptor;
  }
}
