import { createGunzip, createInflateRaw } from 'node:zlib';
import { messageOf } from '@/lib/base/errors';
import { DamageError, type ByteReader } from './byte-reader';

type Wrapping = 'gzip' | 'raw';

const LARGE_INPUT_BYTES = 2 ** 19;
/** zlib waits for this thread whenever its buffer is full. 4 MiB would save 2% of the time, for up to 20 MB. */
const OUTPUT_BYTES = { small: 2 ** 17, large: 2 ** 20 };
const SMALLEST_WRITE = 16 * 2 ** 10;
export const GZIP_TRAILER_BYTES = 8;
/** How much output may wait for a busy consumer before zlib is paused. */
const MOST_WAITING_BYTES = 4 * 2 ** 20;

/**
 * zlib drops the output of the write in which it meets damage. So writes start small and grow with what has been
 * saved, and what may be gzip's checksum goes in a write of its own.
 */
async function nextWrite(input: ByteReader, written: number, wrapping: Wrapping): Promise<Buffer> {
  const piece = await input.next(Math.max(SMALLEST_WRITE, Math.floor(written / 16)));
  if (wrapping === 'raw' || piece.length <= GZIP_TRAILER_BYTES) return piece;
  input.putBack(piece.subarray(-GZIP_TRAILER_BYTES));
  return piece.subarray(0, -GZIP_TRAILER_BYTES);
}

/** Inflates on zlib's thread while the consumer works on this one. What follows the stream is left in `input`. */
export async function* inflate(input: ByteReader, wrapping: Wrapping): AsyncGenerator<Uint8Array> {
  const isLarge = (await input.peek(LARGE_INPUT_BYTES)).length === LARGE_INPUT_BYTES;
  const chunkSize = isLarge ? OUTPUT_BYTES.large : OUTPUT_BYTES.small;
  const inflater = (wrapping === 'gzip' ? createGunzip : createInflateRaw)({ chunkSize });
  const waiting: Buffer[] = [];
  let waitingBytes = 0;
  let ended = false;
  let failure: unknown;
  let wake = (): void => {};
  let endWrite = (): void => {};
  // Not at once: the next write must be under way before the consumer takes this thread.
  const wakeSoon = (): void => void setImmediate(() => wake());
  const finish = (error?: unknown): void => {
    if (!ended) failure = error;
    ended = true;
    endWrite();
    wakeSoon();
  };

  inflater.on('data', (chunk: Buffer) => {
    waiting.push(chunk);
    waitingBytes += chunk.length;
    if (waitingBytes >= MOST_WAITING_BYTES) inflater.pause();
    wakeSoon();
  });
  inflater.on('end', finish).on('error', (error) => finish(new DamageError(messageOf(error))));

  const feeding = (async () => {
    while (!ended) {
      const before = inflater.bytesWritten;
      const piece = await nextWrite(input, before, wrapping);
      if (ended) return;
      if (piece.length === 0) return void inflater.end();
      await new Promise<void>((resolve) => inflater.write(piece, (endWrite = () => resolve())));
      const used = inflater.bytesWritten - before;
      if (used < piece.length) return input.putBack(piece.subarray(used));
    }
  })().catch(finish);

  try {
    while (waiting.length > 0 || !ended) {
      const chunk = waiting.shift();
      if (!chunk) {
        await new Promise<void>((resolve) => (wake = resolve));
        continue;
      }
      waitingBytes -= chunk.length;
      if (waitingBytes < MOST_WAITING_BYTES) inflater.resume();
      yield chunk;
    }
    if (failure) throw failure;
  } finally {
    finish();
    inflater.destroy();
    await feeding;
  }
}
