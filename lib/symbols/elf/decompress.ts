import { createRequire } from 'node:module';
import { inflateSync } from 'node:zlib';
import { decompress as unzstd } from '@cloudpss/zstd';
import { asBuffer } from '@/lib/base/byte-source';
import { InputError, messageOf } from '@/lib/base/errors';
import { formatBytes } from '@/lib/base/format';

/** Few files need xz or LZ4, so those packages load on first use. */
const load = createRequire(import.meta.url);

/** Each is given the packed bytes, and how many bytes they may come to. */
const METHODS = {
  zlib: (packed: Uint8Array, room: number) => inflateSync(packed, { maxOutputLength: room, chunkSize: room + 64 }),
  zstd: (packed: Uint8Array) => unzstd(packed),
  xz: (packed: Uint8Array) => (load('@napi-rs/lzma') as typeof import('@napi-rs/lzma')).xz.decompressSync(packed),
  /** A bare block, as NVIDIA's fat binaries hold them. The package wants its size in front. */
  LZ4: (packed: Uint8Array, room: number) =>
    (load('lz4-napi') as typeof import('lz4-napi')).uncompressSync(
      Buffer.concat([new Uint8Array(Uint32Array.of(room).buffer), packed]),
    ),
} satisfies Record<string, (packed: Uint8Array, room: number) => Uint8Array>;

const LARGEST_SECTION = 2 ** 31 - 1;
/** Only small sections, such as the abbreviations that every unit repeats, shrink by more than this. */
const HIGHEST_RATIO = 50;
const SMALL_SECTION = 64 * 2 ** 20;

/** What the index at the end of an xz stream says that it holds. */
function xzSize(packed: Uint8Array): number {
  const lzma = load('lzma-native') as { parseFileIndex(file: object): { uncompressedSize: number } };
  const read = (count: number, offset: number, done: (error: null, bytes: Buffer) => void): void =>
    done(null, asBuffer(packed).subarray(offset, offset + count));
  return lzma.parseFileIndex({ fileSize: packed.length, read }).uncompressedSize;
}

/** Inflates a section. `size` is what its header promises, where it has one. */
export function decompress(method: keyof typeof METHODS, packed: Uint8Array, size?: number): Uint8Array {
  const most = Math.min(LARGEST_SECTION, Math.max(SMALL_SECTION, packed.length * HIGHEST_RATIO));
  if (size !== undefined && size > most) throw new InputError(`it claims to inflate to ${formatBytes(size)}`);
  const room = Math.max(1, size ?? most);
  try {
    if (method === 'xz' && xzSize(packed) > room) throw new Error(`it inflates past ${room} bytes`);
    const bytes = METHODS[method](packed, room);
    if (bytes.length > room) throw new Error(`it inflates past ${room} bytes`);
    return bytes;
  } catch (error) {
    throw new InputError(`its ${method} data is damaged (${messageOf(error)})`);
  }
}
