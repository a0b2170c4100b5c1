import { messageOf } from '@/lib/base/errors';
import { DamageError, type ByteReader } from './byte-reader';
import { Decompressor } from './decompressor';
import { gunzip } from './gzip';
import { unzstd } from './zstd';

type Chunks = AsyncIterable<Uint8Array>;

interface Compression {
  name: string;
  magic: RegExp;
  decompress(input: ByteReader): Chunks;
}

async function* unxz(input: ByteReader): Chunks {
  const { default: lzma } = await import('lzma-native');
  const stream = new Decompressor(lzma.createDecompressor());
  for await (const chunk of input.take()) yield* stream.push(chunk);
  yield* stream.end();
}

/** bzip2's output may be thousands of times its input, and comes all at once, so it is fed in small steps. */
const BZIP2_STEP_BYTES = 2 ** 16;

/** This package has a stream of the oldest kind, which does its work within the call, and has no callbacks. */
async function* bunzip2(input: ByteReader): Chunks {
  const stream = (await import('unbzip2-stream')).default();
  const output: Uint8Array[] = [];
  let failure: unknown;
  stream.on('data', (block: Buffer) => output.push(block)).on('error', (error: unknown) => (failure ??= error));
  for (let hasEnded = false; !hasEnded;) {
    const piece = await input.next(BZIP2_STEP_BYTES);
    hasEnded = piece.length === 0;
    try {
      if (hasEnded) stream.end();
      else stream.write(Buffer.from(piece));
    } catch (error) {
      failure ??= error;
    }
    yield* output.splice(0);
    if (failure) throw new DamageError(messageOf(failure));
  }
}

const COMPRESSIONS: Compression[] = [
  { name: 'gzip', magic: /^1f8b08[01]/, decompress: gunzip },
  { name: 'xz', magic: /^fd377a585a00/, decompress: unxz },
  // pzstd starts with a skippable frame of four bytes.
  { name: 'zstd', magic: /^(502a4d1804000000.{8})?28b52ffd/, decompress: unzstd },
  { name: 'bzip2', magic: /^425a683[1-9]314159265359/, decompress: bunzip2 },
];

export function compressionOf(head: Buffer): Compression | undefined {
  const start = head.toString('hex', 0, 16);
  return COMPRESSIONS.find(({ magic }) => magic.test(start));
}

export function withoutCompressionSuffix(name: string): string {
  return name.replace(/(?<=.)\.(gz|xz|zst|zstd|bz2)$/i, '');
}
