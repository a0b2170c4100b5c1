import type { ByteSource } from '@/lib/base/byte-source';
import { DamageError, type ByteReader } from './byte-reader';

/** A file as a container holds it. Its chunks throw DamageError where it is cut. */
export interface Entry {
  name: string;
  chunks: AsyncIterable<Uint8Array> | Iterable<Uint8Array>;
  /** Where its bytes can already be read by offset. */
  source?: ByteSource;
  /** How much of it is holes, which take no room in the container. */
  holeBytes?: number;
}

export const CUT_SHORT = 'unexpected end of file';

export async function* exactly(reader: ByteReader, length: number): AsyncGenerator<Uint8Array> {
  const end = reader.position + length;
  yield* reader.take(length);
  if (reader.position < end) throw new DamageError(CUT_SHORT);
}

export async function readExactly(reader: ByteReader, length: number): Promise<Buffer> {
  const bytes = await reader.read(length);
  if (bytes.length < length) throw new DamageError(CUT_SHORT);
  return bytes;
}

/** Passes over what is left of an entry whose data ends at `end`, then over its padding, which a last entry may lack. */
export async function skipEntry(reader: ByteReader, end: number, alignment: number): Promise<void> {
  await reader.skip(end - reader.position);
  if (reader.position < end) throw new DamageError(CUT_SHORT);
  await reader.skip((alignment - (end % alignment)) % alignment);
}

export function textBeforeNul(bytes: Buffer, start = 0, length = bytes.length): string {
  const field = bytes.subarray(start, start + length);
  const end = field.indexOf(0);
  return field.toString('utf8', 0, end < 0 ? field.length : end);
}
