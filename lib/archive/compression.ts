import type { Decoder } from '@/lib/base/decoder';
import { messageOf } from '@/lib/base/errors';
import { XzDecoder } from '@/lib/base/xz';
import { ZstdDecoder } from '@/lib/base/zstd';
import { DamageError, type ByteReader } from './byte-reader';
import { gunzip } from './gzip';

type Chunks = AsyncIterable<Uint8Array>;

interface Compression {
  name: string;
  magic: RegExp;
  decompress(input: ByteReader): Chunks;
}

/** A `Decoder` that may keep its last output until the end. */
interface LateDecoder extends Pick<Decoder, 'push'> {
  end(): Iterable<Uint8Array> | void;
}

/** bzip2's output may be thousands of times its input, and comes all at once, so it is fed in small steps. */
const BZIP2_STEP_BYTES = 2 ** 16;

async function* decode(input: ByteReader, open: () => LateDecoder | Promise<LateDecoder>): Chunks {
  const decoder = await open();
  function* guarded(step: () => Iterable<Uint8Array> | void): Generator<Uint8Array> {
    try {
      yield* step() ?? [];
    } catch (error) {
      throw new DamageError(messageOf(error));
    }
  }
  for await (const chunk of input.take()) yield* guarded(() => decoder.push(chunk));
  yield* guarded(() => decoder.end());
}

/** Runs a decoder that reports through a callback, and yields what it produced even if it then failed. */
function* collect(output: Uint8Array[], step: () => void): Generator<Uint8Array> {
  try {
    step();
  } finally {
    yield* output.splice(0);
  }
}

async function openBzip2(): Promise<LateDecoder> {
  const output: Uint8Array[] = [];
  const decoder = (await import('unbzip2-stream')).default();
  decoder.on('data', (block: Buffer) => output.push(block));
  decoder.on('error', (error: unknown) => {
    throw error;
  });
  return {
    *push(input) {
      for (let at = 0; at < input.length; at += BZIP2_STEP_BYTES) {
        yield* collect(output, () => decoder.write(Buffer.from(input.subarray(at, at + BZIP2_STEP_BYTES))));
      }
    },
    end: () => collect(output, () => decoder.end()),
  };
}

const COMPRESSIONS: Compression[] = [
  { name: 'gzip', magic: /^1f8b08[01]/, decompress: gunzip },
  { name: 'xz', magic: /^fd377a585a00/, decompress: (input) => decode(input, () => new XzDecoder()) },
  // pzstd starts with a skippable frame of four bytes.
  {
    name: 'zstd',
    magic: /^(502a4d1804000000.{8})?28b52ffd/,
    decompress: (input) => decode(input, () => new ZstdDecoder()),
  },
  { name: 'bzip2', magic: /^425a683[1-9]314159265359/, decompress: (input) => decode(input, openBzip2) },
];

export function compressionOf(head: Buffer): Compression | undefined {
  const start = head.toString('hex', 0, 16);
  return COMPRESSIONS.find(({ magic }) => magic.test(start));
}

export function withoutCompressionSuffix(name: string): string {
  return name.replace(/(?<=.)\.(gz|xz|zst|zstd|bz2)$/i, '');
}
