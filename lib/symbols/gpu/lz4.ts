import { InputError } from '@/lib/base/errors';

const SHORTEST_MATCH = 4;
const MORE = 15;
/** One byte of a length adds at most this many. */
const HIGHEST_RATIO = 255;

/** Inflates one bare LZ4 block, as NVIDIA's fat binaries hold them, to exactly `size` bytes. */
export function inflateLz4(packed: Uint8Array, size: number): Uint8Array {
  const damaged = (): InputError => new InputError('its LZ4 data is damaged');
  if (size > packed.length * HIGHEST_RATIO) throw damaged();
  const bytes = new Uint8Array(size);
  let [from, to] = [0, 0];
  const length = (nibble: number): number => {
    let total = nibble;
    for (let more = nibble === MORE; more && from < packed.length; more = packed[from++] === 255) total += packed[from];
    return total;
  };
  while (to < size) {
    if (from >= packed.length) throw damaged();
    const token = packed[from++];
    const literals = length(token >> 4);
    if (from + literals > packed.length || to + literals > size) throw damaged();
    bytes.set(packed.subarray(from, (from += literals)), to);
    to += literals;
    if (to === size) break;

    const distance = packed[from++] | (packed[from++] << 8);
    const end = to + length(token & MORE) + SHORTEST_MATCH;
    if (distance === 0 || distance > to || end > size) throw damaged();
    // A match may overlap what it writes, so it is copied a byte at a time.
    for (; to < end; to++) bytes[to] = bytes[to - distance];
  }
  return bytes;
}
