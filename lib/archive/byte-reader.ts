import { asBuffer } from '@/lib/base/byte-source';

/** Packed data that cannot be followed any further. What came before it is still good. */
export class DamageError extends Error {}

const EMPTY = Buffer.alloc(0);

/** Look-ahead and bounded reads over chunks, each of which is valid only until the next is pulled. */
export class ByteReader {
  /** How many bytes have been taken. */
  position = 0;
  /** Why the chunks ended early, if they did. To callers, damage looks like the end. */
  damage: string | null = null;
  private readonly source: AsyncIterator<Uint8Array> | Iterator<Uint8Array>;
  /** Pulled and not yet taken, oldest first. Only the last can be the source's own memory. */
  private queue: Buffer[] = [];
  private ended = false;

  constructor(chunks: AsyncIterable<Uint8Array> | Iterable<Uint8Array>) {
    this.source = Symbol.asyncIterator in chunks ? chunks[Symbol.asyncIterator]() : chunks[Symbol.iterator]();
  }

  /** A copy of the next `length` bytes, or of all that are left, without taking them. */
  async peek(length: number): Promise<Buffer> {
    let queued = this.queue.reduce((sum, chunk) => sum + chunk.length, 0);
    while (queued < length && !this.ended) {
      if (this.queue.length > 0) this.queue.push(Buffer.from(this.queue.pop()!));
      queued += await this.pull();
    }
    return Buffer.concat(this.queue, Math.min(length, queued));
  }

  /** A copy of the next `length` bytes, or of all that are left. */
  async read(length: number): Promise<Buffer> {
    const bytes = await this.peek(length);
    await this.skip(bytes.length);
    return bytes;
  }

  /** Returns how many bytes there were to skip. */
  async skip(length = Infinity): Promise<number> {
    let left = length;
    while (left > 0) {
      const chunk = await this.next(left);
      if (chunk.length === 0) return length === Infinity ? 0 : length - left;
      left -= chunk.length;
    }
    return length;
  }

  async *take(length = Infinity): AsyncGenerator<Buffer> {
    for (let left = length; left > 0;) {
      const chunk = await this.next(left);
      if (chunk.length === 0) return;
      left -= chunk.length;
      yield chunk;
    }
  }

  /** Stops the source, which may be reading ahead. */
  async close(): Promise<void> {
    this.ended = true;
    this.queue = [];
    await this.source.return?.();
  }

  /** As many bytes as are at hand, up to `most`, and not a copy. Empty at the end. */
  async next(most: number): Promise<Buffer> {
    while (this.queue.length === 0 && !this.ended) await this.pull();
    let chunk = this.queue.shift() ?? EMPTY;
    if (chunk.length > most) {
      this.queue.unshift(chunk.subarray(most));
      chunk = chunk.subarray(0, most);
    }
    this.position += chunk.length;
    return chunk;
  }

  /** Undoes taking the last bytes. */
  putBack(bytes: Uint8Array): void {
    this.queue.unshift(Buffer.from(bytes));
    this.position -= bytes.length;
  }

  private async pull(): Promise<number> {
    try {
      const { done, value } = await this.source.next();
      if (!done) {
        if (value.length > 0) this.queue.push(asBuffer(value));
        return value.length;
      }
    } catch (error) {
      if (!(error instanceof DamageError)) throw error;
      this.damage = error.message;
    }
    this.ended = true;
    return 0;
  }
}
