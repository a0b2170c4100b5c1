import { createGunzip, createInflateRaw, type Gunzip, type InflateRaw } from 'node:zlib';
import { messageOf } from '@/lib/base/errors';
import { DamageError } from './byte-reader';

const OUTPUT_BYTES = 4 * 2 ** 20;
const SMALLEST_WRITE = 16 * 2 ** 10;
const GZIP_TRAILER_BYTES = 8;
/** How much output may wait for a busy consumer before zlib is paused. */
const MOST_WAITING_BYTES = 2 * OUTPUT_BYTES;

/**
 * Hands zlib's spent output buffers back to it. Faulting in fresh pages is a quarter of the cost of inflating, and Node
 * has no option for this, so the field is intercepted. Should Node rename it, buffers are simply not reused.
 * Returns the function to call with each chunk as it is handed out, which ends the previous chunk's life.
 */
function recycleOutput(inflater: Gunzip | InflateRaw): (chunk: Buffer) => void {
  let filling = (inflater as { _outBuffer?: Buffer })._outBuffer;
  if (filling?.length !== OUTPUT_BYTES) return () => {};
  const spare: Buffer[] = [];
  Object.defineProperty(inflater, '_outBuffer', {
    get: () => filling,
    set: (fresh: Buffer) => (filling = spare.pop() ?? fresh),
  });
  let inUse: ArrayBufferLike | undefined;
  return (chunk) => {
    if (inUse && inUse !== chunk.buffer && inUse.byteLength === OUTPUT_BYTES) spare.push(Buffer.from(inUse));
    inUse = chunk.buffer;
  };
}

/**
 * zlib drops the output of the write in which it meets damage. So writes start small and grow with what has been
 * saved, and what may be gzip's checksum goes in a write of its own.
 */
async function* writesOf(input: AsyncIterable<Uint8Array>): AsyncGenerator<Uint8Array> {
  let written = 0;
  let longest = 0;
  for await (const chunk of input) {
    const body = chunk.length === longest ? chunk.length : Math.max(0, chunk.length - GZIP_TRAILER_BYTES);
    longest = Math.max(longest, chunk.length);
    for (let at = 0; at < body;) {
      const piece = chunk.subarray(at, Math.min(body, at + Math.max(SMALLEST_WRITE, Math.floor(written / 16))));
      at += piece.length;
      written += piece.length;
      yield piece;
    }
    if (body < chunk.length) yield chunk.subarray(body);
  }
}

/** Inflates on zlib's thread while the consumer works on this one. Returns how many input bytes the stream took. */
export async function* inflate(
  input: AsyncIterable<Uint8Array>,
  wrapping: 'gzip' | 'raw',
): AsyncGenerator<Uint8Array, number> {
  const inflater = (wrapping === 'gzip' ? createGunzip : createInflateRaw)({ chunkSize: OUTPUT_BYTES });
  const handOut = recycleOutput(inflater);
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
    for await (const piece of writesOf(input)) {
      if (ended) return;
      await new Promise<void>((resolve) => inflater.write(piece, (endWrite = () => resolve())));
    }
    if (!ended) inflater.end();
  })().catch(finish);

  try {
    while (waiting.length > 0 || !ended) {
      const chunk = waiting.shift();
      if (!chunk) {
        await new Promise<void>((resolve) => (wake = resolve));
        continue;
      }
      waitingBytes -= chunk.length;
      handOut(chunk);
      if (waitingBytes < MOST_WAITING_BYTES) inflater.resume();
      yield chunk;
    }
    if (failure) throw failure;
    return inflater.bytesWritten;
  } finally {
    finish();
    inflater.destroy();
    await feeding;
  }
}
