import { crc32 } from 'node:zlib';
import { DamageError, type ByteReader } from './byte-reader';
import { GZIP_TRAILER_BYTES, inflate } from './inflate';

const FIXED_HEADER_BYTES = 10;
const LONGEST_NAME = 4096;
const Flag = { TEXT: 1, NAME: 8 };
/** Each member that is taken apart here costs a new inflater, which a file of many small ones cannot afford. */
const MOST_OWN_MEMBERS = 64;

/** Null for a header with rare fields, or for anything else. */
function plainHeaderBytes(head: Buffer): number | null {
  if (head.length < FIXED_HEADER_BYTES || head.readUIntBE(0, 3) !== 0x1f8b08) return null;
  if (head[3] & ~(Flag.TEXT | Flag.NAME)) return null;
  return head[3] & Flag.NAME ? head.indexOf(0, FIXED_HEADER_BYTES) + 1 || null : FIXED_HEADER_BYTES;
}

async function* checkedMember(reader: ByteReader): AsyncGenerator<Uint8Array> {
  let checksum = 0;
  let length = 0;
  for await (const chunk of inflate(reader, 'raw')) {
    checksum = crc32(chunk, checksum);
    length += chunk.length;
    yield chunk;
  }
  const trailer = await reader.read(GZIP_TRAILER_BYTES);
  if (trailer.length < GZIP_TRAILER_BYTES) throw new DamageError('unexpected end of file');
  if (trailer.readUInt32LE(0) !== checksum) throw new DamageError('incorrect data check');
  if (trailer.readUInt32LE(4) !== length % 2 ** 32) throw new DamageError('incorrect length check');
}

/**
 * zlib drops its last output when a wrong checksum, or bytes that are no gzip, follow it in the same write. So zlib gets
 * only the deflate stream, and the checksum is worked out here. Whatever is unusual is left to zlib whole.
 */
export async function* gunzip(reader: ByteReader): AsyncGenerator<Uint8Array> {
  for (let member = 0; ; member++) {
    const head = await reader.peek(FIXED_HEADER_BYTES + LONGEST_NAME);
    // Tapes and some transfers pad the file with zeros.
    if (!head[0]) return;
    const headerBytes = member < MOST_OWN_MEMBERS ? plainHeaderBytes(head) : null;
    if (headerBytes === null) return yield* inflate(reader, 'gzip');
    await reader.skip(headerBytes);
    yield* checkedMember(reader);
  }
}
