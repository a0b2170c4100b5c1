import { asBuffer, chunksOf, type ByteSource } from './byte-source';
import { plural } from './format';
import { limit, limitExceeded } from './limits';

const NEWLINE = 10;

/** Regroups chunks of UTF-8 into blocks that end in a newline, so that no line straddles two of them. */
class LineBlocks {
  private readonly longestLine = limit('lineBytes');
  private pending: Buffer[] = [];
  private pendingBytes = 0;

  constructor(private readonly file: string) {}

  *push(bytes: Uint8Array): Generator<Buffer> {
    const chunk = asBuffer(bytes);
    const firstEnd = chunk.indexOf(NEWLINE) + 1;
    if (this.pendingBytes + (firstEnd ? firstEnd - 1 : chunk.length) > this.longestLine) {
      throw limitExceeded('lineBytes', this.file);
    }
    const lastEnd = chunk.lastIndexOf(NEWLINE) + 1;
    let start = 0;
    if (firstEnd > 0 && this.pendingBytes > 0) {
      yield this.takePending(chunk.subarray(0, firstEnd));
      start = firstEnd;
    }
    if (lastEnd > start) yield this.checked(chunk.subarray(start, lastEnd));
    if (lastEnd < chunk.length) {
      this.pending.push(Buffer.from(chunk.subarray(lastEnd)));
      this.pendingBytes += chunk.length - lastEnd;
    }
  }

  *end(): Generator<Buffer> {
    if (this.pendingBytes > this.longestLine) throw limitExceeded('lineBytes', this.file);
    if (this.pendingBytes > 0) yield this.takePending(Buffer.of(NEWLINE));
  }

  /** Hops a limit's length at a time: a hop that crosses no newline is inside a line that is too long. */
  private checked(block: Buffer): Buffer {
    for (let start = 0; start + this.longestLine < block.length;) {
      const next = block.lastIndexOf(NEWLINE, start + this.longestLine) + 1;
      if (next <= start) throw limitExceeded('lineBytes', this.file);
      start = next;
    }
    return block;
  }

  private takePending(ending: Buffer): Buffer {
    const line = Buffer.concat([...this.pending, ending]);
    this.pending = [];
    this.pendingBytes = 0;
    return line;
  }
}

/** Blocks of whole lines for byte-level parsers. Each ends in `\n`, may hold `\r\n`, and is valid until the next. */
export async function* lineBlocks(
  chunks: AsyncIterable<Uint8Array> | Iterable<Uint8Array>,
  file: string,
): AsyncGenerator<Buffer> {
  const blocks = new LineBlocks(file);
  for await (const chunk of chunks) yield* blocks.push(chunk);
  yield* blocks.end();
}

export function* lineBlocksOf(source: ByteSource, file: string): Generator<Buffer> {
  const blocks = new LineBlocks(file);
  for (const chunk of chunksOf(source)) yield* blocks.push(chunk);
  yield* blocks.end();
}

function splitLines(block: Buffer): string[] {
  const text = block.toString('utf8');
  // A plain character splits in less than half the time of a pattern.
  const lines = text.split(text.includes('\r') ? /(?<!\r)\r*\n/ : '\n');
  lines.pop();
  return lines;
}

/** Calls `visit` with each line, without its ending, and the line's number from 1. */
export async function forEachLine(
  chunks: AsyncIterable<Uint8Array> | Iterable<Uint8Array>,
  file: string,
  visit: (line: string, lineNumber: number) => void,
): Promise<void> {
  let lineNumber = 0;
  for await (const block of lineBlocks(chunks, file)) {
    for (const line of splitLines(block)) visit(line, ++lineNumber);
  }
}

export function* linesOf(source: ByteSource, file: string): Generator<string> {
  for (const block of lineBlocksOf(source, file)) yield* splitLines(block);
}

/** Lines that a reader could not understand: counted and shown, never dropped silently. */
export class UnreadLines {
  count = 0;
  private readonly examples: string[] = [];

  constructor(private readonly file: string) {}

  add(line: string, lineNumber: number): void {
    if (this.count++ >= 3) return;
    const text = line.trim();
    this.examples.push(`line ${lineNumber}: "${text.length > 80 ? `${text.slice(0, 80)}…` : text}"`);
  }

  warnings(): string[] {
    if (this.count === 0) return [];
    return [`${this.file}: ${plural(this.count, 'line')} could not be read (${this.examples.join('; ')}).`];
  }
}
