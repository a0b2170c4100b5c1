import { createReadStream } from 'node:fs';
import { appendFile } from 'node:fs/promises';
import { Readable } from 'node:stream';

/** An answer's bytes. A large one waits in a file, so that a slow reader holds neither memory nor a query worker. */
export type AnswerBody = Uint8Array | { path: string; length: number };

const MOST_BYTES_IN_MEMORY = 4 * 2 ** 20;

/** Makes a file at `path` only if the content is large. */
export async function keepBody(content: string | Readable, path: string): Promise<AnswerBody> {
  const held: Buffer[] = [];
  let length = 0;
  for await (const chunk of Readable.from(content, { objectMode: false })) {
    held.push(chunk);
    length += chunk.length;
    if (length > MOST_BYTES_IN_MEMORY) await appendFile(path, Buffer.concat(held.splice(0)), { mode: 0o600 });
  }
  return length > MOST_BYTES_IN_MEMORY ? { path, length } : Buffer.concat(held);
}

/** Opens the file only when it is first read, which the answer to a HEAD request never is. */
export async function* chunksOfBody(body: AnswerBody): AsyncGenerator<Uint8Array> {
  yield* body instanceof Uint8Array ? [body] : createReadStream(body.path);
}
