import { decompress, Decompressor as ZstdStream } from '@cloudpss/zstd';
import { messageOf } from '@/lib/base/errors';
import { DamageError, type ByteReader } from './byte-reader';
import { Decompressor } from './decompressor';

const FRAME_MAGIC = 0xfd2fb528;
const SKIPPABLE_MAGIC = 0x184d2a50;
const Flag = { CHECKSUM: 4, SINGLE_SEGMENT: 32 } as const;
const REPEATED_BYTE_BLOCK = 1;
const LARGEST_STREAMED_WINDOW = 2 ** 27;
const LARGEST_WHOLE_FRAME = 2 ** 30;

export function zstdDecompressor(): Decompressor {
  return new Decompressor(new ZstdStream());
}

async function readExactly(input: ByteReader, length: number): Promise<Buffer> {
  const bytes = await input.read(length);
  if (bytes.length < length) throw new DamageError('unexpected end of file');
  return bytes;
}

/** The fields after the magic number, as RFC 8878 lays them out. */
async function readFrameHeader(input: ByteReader): Promise<{ bytes: Buffer; hasChecksum: boolean; window: number }> {
  const [flags] = await input.peek(1);
  const isSingle = (flags & Flag.SINGLE_SEGMENT) !== 0;
  const sizeBytes = [isSingle ? 1 : 0, 2, 4, 8][flags >> 6];
  const bytes = await readExactly(input, 1 + (isSingle ? 0 : 1) + [0, 1, 2, 4][flags & 3] + sizeBytes);
  const window = isSingle
    ? bytes.readUIntLE(bytes.length - sizeBytes, Math.min(sizeBytes, 6))
    : 2 ** (10 + (bytes[1] >> 3)) * (1 + (bytes[1] & 7) / 8);
  return { bytes, hasChecksum: (flags & Flag.CHECKSUM) !== 0, window };
}

async function* blocksOf(input: ByteReader, hasChecksum: boolean): AsyncGenerator<Buffer> {
  for (let isLast = false; !isLast;) {
    const header = await readExactly(input, 3);
    const fields = header.readUIntLE(0, 3);
    isLast = (fields & 1) === 1;
    const size = ((fields >> 1) & 3) === REPEATED_BYTE_BLOCK ? 1 : fields >> 3;
    yield Buffer.concat([header, await readExactly(input, size)]);
  }
  if (hasChecksum) yield await readExactly(input, 4);
}

/** `zstd --long=28` and above ask for a window that the library's stream refuses, and that only its one-shot call takes. */
async function wholeFrame(parts: Buffer[], blocks: AsyncIterable<Buffer>): Promise<Uint8Array> {
  const advice = 'pack it again with --long=27 or less';
  let size = 0;
  for await (const block of blocks) {
    parts.push(block);
    size += block.length;
    if (size > LARGEST_WHOLE_FRAME) throw new DamageError(`it holds over 1 GiB in one zstd window; ${advice}`);
  }
  try {
    return decompress(Buffer.concat(parts));
  } catch (error) {
    throw new DamageError(`${messageOf(error)}; if it holds over 1 GiB, ${advice}`);
  }
}

/**
 * The library's stream does not notice a file that is cut, and loses the output of a write that meets damage. So the
 * frames are followed here, and it gets one block at a time.
 */
export async function* unzstd(input: ByteReader): AsyncGenerator<Uint8Array> {
  const stream = zstdDecompressor();
  while ((await input.peek(1)).length > 0) {
    const magic = await readExactly(input, 4);
    if (magic.readUInt32LE() >>> 4 === SKIPPABLE_MAGIC >>> 4) {
      await input.skip((await readExactly(input, 4)).readUInt32LE());
      continue;
    }
    if (magic.readUInt32LE() !== FRAME_MAGIC) throw new DamageError('what follows is no zstd data');
    const header = await readFrameHeader(input);
    const blocks = blocksOf(input, header.hasChecksum);
    if (header.window > LARGEST_STREAMED_WINDOW) {
      yield await wholeFrame([magic, header.bytes], blocks);
      continue;
    }
    yield* stream.push(Buffer.concat([magic, header.bytes]));
    for await (const block of blocks) yield* stream.push(block);
  }
}
