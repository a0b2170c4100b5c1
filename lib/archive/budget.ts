import { limit, limitExceeded } from '@/lib/base/limits';

/** Below this the ratio is not judged: a few files of zeros are harmless. */
const ALWAYS_ALLOWED_BYTES = 2 ** 30;

/** Holds one upload to the limits on what it may unpack to. */
export class Budget {
  /** Read from the upload itself so far. */
  packedBytes = 0;
  private inflatedBytes = 0;
  private holeBytes = 0;
  private members = 0;
  private readonly limits = {
    inflatedBytes: limit('inflatedBytes'),
    inflationRatio: limit('inflationRatio'),
    members: limit('members'),
    nesting: limit('nesting'),
    pathLength: limit('pathLength'),
  };

  enter(path: string, depth: number): void {
    if (depth > this.limits.nesting) throw limitExceeded('nesting', path);
  }

  addMember(path: string, holeBytes = 0): void {
    if (path.length > this.limits.pathLength) throw limitExceeded('pathLength', `${path.slice(0, 200)}…`);
    if (++this.members > this.limits.members) throw limitExceeded('members', path);
    this.holeBytes += holeBytes;
    this.addInflated(path, 0);
  }

  async *inflating(path: string, chunks: AsyncIterable<Uint8Array> | Iterable<Uint8Array>): AsyncGenerator<Uint8Array> {
    for await (const chunk of chunks) {
      this.addInflated(path, chunk.length);
      yield chunk;
    }
  }

  private addInflated(path: string, bytes: number): void {
    this.inflatedBytes += bytes;
    if (this.inflatedBytes + this.holeBytes > this.limits.inflatedBytes) throw limitExceeded('inflatedBytes', path);
    if (this.inflatedBytes > Math.max(ALWAYS_ALLOWED_BYTES, this.packedBytes * this.limits.inflationRatio)) {
      throw limitExceeded('inflationRatio', path);
    }
  }
}
