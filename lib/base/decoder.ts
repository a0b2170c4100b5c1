/** A decompressor that works on this thread. Both methods throw on damage. */
export interface Decoder {
  /** Yields all the output that `input` allows. Each piece is valid until the next is asked for. */
  push(input: Uint8Array): Iterable<Uint8Array>;
  /** Throws unless the input ended where a stream does. */
  end(): void;
}

/** Throws if the data is damaged or inflates past `maxBytes`. */
export function decodeWhole(decoder: Decoder, bytes: Uint8Array, maxBytes: number): Buffer {
  const pieces: Buffer[] = [];
  let size = 0;
  for (const piece of decoder.push(bytes)) {
    size += piece.length;
    if (size > maxBytes) throw new Error(`it inflates past ${maxBytes} bytes`);
    pieces.push(Buffer.from(piece));
  }
  decoder.end();
  return Buffer.concat(pieces);
}
