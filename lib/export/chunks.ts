const CHUNK_CHARACTERS = 1 << 24;

/** Joins pieces of text. Where there is too much for one string to be safe, the result is its UTF-8 bytes. */
export function joinText(pieces: Iterable<string>): string | Uint8Array {
  const chunks: Uint8Array[] = [];
  let text = '';
  for (const piece of pieces) {
    text += piece;
    if (text.length < CHUNK_CHARACTERS) continue;
    chunks.push(Buffer.from(text));
    text = '';
  }
  return chunks.length === 0 ? text : Buffer.concat([...chunks, Buffer.from(text)]);
}
