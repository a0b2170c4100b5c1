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

/** A decoder that works on this thread. Its output may be thousands of times its input, so it is fed in small steps. */
interface SteppedDecoder {
  stepBytes: number;
  push(input: Uint8Array): Iterable<Uint8Array>;
  end(): Iterable<Uint8Array>;
}

async function* decodeInSteps(input: ByteReader, open: () => SteppedDecoder | Promise<SteppedDecoder>): Chunks {
  const decoder = await open();
  function* guarded(step: () => Iterable<Uint8Array>): Generator<Uint8Array> {
    try {
      yield* step();
    } catch (error) {
      throw new DamageError(messageOf(error));
    }
  }
  for await (const chunk of input.take()) {
    for (let at = 0; at < chunk.length; at += decoder.stepBytes) {
      yield* guarded(() => decoder.push(chunk.subarray(at, at + decoder.stepBytes)));
    }
  }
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

/** These yield their output piece by piece, so they take input in steps of any size. */
function stepped(decoder: Decoder): SteppedDecoder {
  return { stepBytes: Infinity, push: (input) => decoder.push(input), end: () => collect([], () => decoder.end()) };
}

async function openBzip2(): Promise<SteppedDecoder> {
  const output: Uint8Array[] = [];
  const decoder = (await import('unbzip2-stream')).default();
  decoder.on('data', (block: Buffer) => output.push(block));
  decoder.on('error', (error: unknown) => {
    throw error;
  });
  return {
    stepBytes: 2 ** 16,
    push: (input) => collect(output, () => decoder.write(Buffer.from(input))),
    end: () => collect(output, () => decoder.end()),
  };
}

const COMPRESSIONS: Compression[] = [
  { name: 'gzip', magic: /^1f8b08[01]/, decompress: gunzip },
  { name: 'xz', magic: /^fd377a585a00/, decompress: (input) => decodeInSteps(input, () => stepped(new XzDecoder())) },
  // pzstd starts with a skippable frame of four bytes.
  {
    name: 'zstd',
    magic: /^(502a4d1804000000.{8})?28b52ffd/,
    decompress: (input) => decodeInSteps(input, () => stepped(new ZstdDecoder())),
  },
  { name: 'bzip2', magic: /^425a683[1-9]314159265359/, decompress: (input) => decodeInSteps(input, openBzip2) },
];

export function compressionOf(head: Buffer): Compression | undefined {
  const start = head.toString('hex', 0, 16);
  return COMPRESSIONS.find(({ magic }) => magic.test(start));
}

export function withoutCompressionSuffix(name: string): string {
  return name.replace(/(?<=.)\.(gz|xz|zst|zstd|bz2)$/i, '');
}
