import type { Duplex } from 'node:stream';
import { messageOf } from '@/lib/base/errors';
import { DamageError } from './byte-reader';

/** A few bytes can stand for gigabytes, and a stream gives all the output of a write at once. */
const STEP_BYTES = 4096;

/** Drives a decompressing stream by hand. Unlike a pipe, it gives all that came before any damage, and then a DamageError. */
export class Decompressor {
  private readonly output: Buffer[] = [];
  private failure: unknown = null;
  private endStep = (): void => {};

  constructor(private readonly stream: Duplex) {
    stream.on('data', (chunk: Buffer) => this.output.push(chunk));
    stream.on('end', () => this.endStep());
    stream.on('error', (error: unknown) => {
      this.failure = error;
      this.endStep();
    });
  }

  async *push(input: Uint8Array): AsyncGenerator<Buffer> {
    for (let at = 0; at < input.length; at += STEP_BYTES) {
      const piece = Buffer.from(input.subarray(at, at + STEP_BYTES));
      yield* this.step(() => this.stream.write(piece, (error) => error || this.endStep()));
    }
  }

  async *end(): AsyncGenerator<Buffer> {
    if (!this.stream.readableEnded) yield* this.step(() => this.stream.end());
  }

  private async *step(begin: () => void): AsyncGenerator<Buffer> {
    if (!this.failure) {
      await new Promise<void>((resolve) => {
        this.endStep = resolve;
        begin();
      });
    }
    yield* this.output.splice(0);
    if (this.failure) throw new DamageError(messageOf(this.failure));
  }
}
