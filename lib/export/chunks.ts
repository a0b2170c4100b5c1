import { Readable } from 'node:stream';

export const CHUNK_SIZE = 2 ** 18;

function* inChunks(pieces: Iterable<string>): Iterable<string> {
  let text = '';
  for (const piece of pieces) {
    text += piece;
    if (text.length < CHUNK_SIZE) continue;
    yield text;
    text = '';
  }
  yield text;
}

/** The pieces as UTF-8. They are made only as fast as the stream is read. */
export function textStream(pieces: Iterable<string>): Readable {
  return Readable.from(inChunks(pieces), { objectMode: false });
}
