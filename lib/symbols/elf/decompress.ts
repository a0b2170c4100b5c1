import { inflateSync } from 'node:zlib';
import { decodeWhole } from '@/lib/base/decoder';
import { InputError, messageOf } from '@/lib/base/errors';
import { formatBytes } from '@/lib/base/format';
import { XzDecoder } from '@/lib/base/xz';
import { ZstdDecoder } from '@/lib/base/zstd';

type Compression = 'zlib' | 'zstd' | 'xz';

const LARGEST_SECTION = 2 ** 31 - 1;
/** Only small sections, such as the abbreviations that every unit repeats, shrink by more than this. */
const HIGHEST_RATIO = 50;
const SMALL_SECTION = 64 * 2 ** 20;

/** Inflates a section. `size` is what its header promises, where it has one. */
export function decompress(method: Compression, packed: Uint8Array, size?: number): Uint8Array {
  const most = Math.min(LARGEST_SECTION, Math.max(SMALL_SECTION, packed.length * HIGHEST_RATIO));
  if (size !== undefined && size > most) throw new InputError(`it claims to inflate to ${formatBytes(size)}`);
  const room = Math.max(1, size ?? most);
  try {
    if (method === 'zlib') return inflateSync(packed, { maxOutputLength: room, chunkSize: (size ?? 0) + 64 });
    return decodeWhole(method === 'zstd' ? new ZstdDecoder() : new XzDecoder(), packed, room);
  } catch (error) {
    throw new InputError(`its ${method} data is damaged (${messageOf(error)})`);
  }
}
