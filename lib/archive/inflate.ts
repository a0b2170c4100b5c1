import { createGunzip, createInflateRaw, type Gunzip, type InflateRaw } from 'node:zlib';
import { messageOf } from '@/lib/base/errors';
import { DamageError, type ByteReader } from './byte-reader';

type Wrapping = 'gzip' | 'raw';

const FIRST_OUTPUT_BYTES = 2 ** 18;
/** Room for all that one write of 1 MiB usually gives. Only the part that is filled takes memory. */
const OUTPUT_BYTES = 16 * 2 ** 20;
const SMALLEST_WRITE = 16 * 2 ** 10;
export const GZIP_TRAILER_BYTES = 8;
/** How much output may wait for a busy consumer before zlib is paused. */
const MOST_WAITING_BYTES = 16 * 2 ** 20;

/** The fields in which Node keeps a zlib stream's output buffer. */
interface OutputFields {
  _outBuffer?: Buffer;
  _outOffset?: number;
  _chunkSize?: number;
}

/**
 * Gives zlib large output buffers, and takes spent ones back. Faulting in fresh pages is a quarter of the cost of
 * inflating, and Node has no option for this, so its fields are set directly. Without them, nothing is reused.
 */
class OutputBuffers {
  private readonly spare: Buffer[] = [];
  private readonly fields: OutputFields;
  private readonly canReuse: boolean;
  private inUse: ArrayBufferLike | undefined;

  constructor(private readonly inflater: Gunzip | InflateRaw) {
    const fields = (this.fields = inflater as OutputFields);
    this.canReuse =
      fields._outBuffer?.length === FIRST_OUTPUT_BYTES &&
      fields._chunkSize === FIRST_OUTPUT_BYTES &&
      fields._outOffset === 0;
  }

  /** Only between writes. With room for all of the next one, zlib need not wait for this thread halfway. */
  makeRoom(outputBytes: number): void {
    const { fields } = this;
    if (!this.canReuse || this.inflater.bytesWritten < FIRST_OUTPUT_BYTES) return;
    if (fields._chunkSize === OUTPUT_BYTES && fields._outOffset! < OUTPUT_BYTES / 8) return;
    fields._outBuffer = this.spare.pop() ?? Buffer.allocUnsafeSlow(OUTPUT_BYTES);
    // Words of the stream stay aligned in memory, so that a reader of records need not copy them.
    fields._outOffset = outputBytes % 8;
    fields._chunkSize = OUTPUT_BYTES;
  }

  /** Handing out a chunk ends the life of the one before it. */
  handOut({ buffer }: Buffer): void {
    const { inUse, spare } = this;
    if (inUse !== buffer && inUse?.byteLength === OUTPUT_BYTES && spare.length < 4) spare.push(Buffer.from(inUse));
    this.inUse = buffer;
  }
}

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
  const inflater = (wrapping === 'gzip' ? createGunzip : createInflateRaw)({ chunkSize: FIRST_OUTPUT_BYTES });
  const buffers = new OutputBuffers(inflater);
  const waiting: Buffer[] = [];
  let waitingBytes = 0;
  let outputBytes = 0;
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
    outputBytes += chunk.length;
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
      buffers.makeRoom(outputBytes);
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
      buffers.handOut(chunk);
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
