import { readSync } from 'node:fs';

/** Bytes that can be read at any offset without being loaded whole. */
export interface ByteSource {
  readonly size: number;
  /**
   * Up to `length` bytes: fewer at the end, none past it. The caller must not change them.
   * A source that has to copy them may do so into `room`, which spares a reader of gigabytes the cost of fresh memory.
   */
  read(offset: number, length: number, room?: Buffer): Uint8Array;
}

function clampedLength(size: number, offset: number, length: number): number {
  return offset >= 0 && length > 0 ? Math.max(0, Math.min(length, size - offset)) : 0;
}

export function memorySource(bytes: Uint8Array): ByteSource {
  return {
    size: bytes.length,
    read: (offset, length) => bytes.subarray(offset, offset + clampedLength(bytes.length, offset, length)),
  };
}

/** Reads from an open file, which the caller closes. */
export function descriptorSource(descriptor: number, size: number): ByteSource {
  return {
    size,
    read(offset, length, room) {
      const wanted = clampedLength(size, offset, length);
      const bytes = room && room.length >= wanted ? room.subarray(0, wanted) : Buffer.allocUnsafeSlow(wanted);
      let filled = 0;
      while (filled < bytes.length) {
        const count = readSync(descriptor, bytes, filled, Math.min(bytes.length - filled, 2 ** 30), offset + filled);
        if (count === 0) break;
        filled += count;
      }
      return bytes.subarray(0, filled);
    },
  };
}

export function sliceSource(source: ByteSource, start: number, size: number): ByteSource {
  const available = clampedLength(source.size, start, size);
  return {
    size: available,
    read: (offset, length, room) => source.read(start + offset, clampedLength(available, offset, length), room),
  };
}

export function* chunksOf(source: ByteSource, chunkBytes = 2 ** 20): Generator<Uint8Array> {
  for (let offset = 0; offset < source.size; offset += chunkBytes) yield source.read(offset, chunkBytes);
}

/** The same memory as a Buffer, for its searching and decoding methods. */
export function asBuffer(bytes: Uint8Array): Buffer {
  return Buffer.isBuffer(bytes) ? bytes : Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length);
}
