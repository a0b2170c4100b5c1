import { getBOMEncoding, TextDecoder } from '@exodus/bytes/encoding-lite.js';

const SAMPLE_BYTES = 8192;
/** Backspace, tab, line feed, form feed, carriage return and escape occur in logs and terminal captures. */
// eslint-disable-next-line no-control-regex -- these are what it counts
const BINARY_CHARACTERS = /[\0-\x07\x0b\x0e-\x1a\x1c-\x1f]+/g;

/** The rule of the web: a byte order mark picks the encoding, and without one it is UTF-8. */
function decoderFor(head: Uint8Array): InstanceType<typeof TextDecoder> {
  return new TextDecoder(getBOMEncoding(head) ?? 'utf-8');
}

/** Text has few control characters. Null for anything else. */
export function lineEndOf(head: Buffer): '\n' | '\r' | null {
  const sample = decoderFor(head).decode(head.subarray(0, SAMPLE_BYTES));
  if (sample.replace(BINARY_CHARACTERS, '').length < sample.length * 0.99) return null;
  return !head.includes('\n') && /\r./s.test(sample) ? '\r' : '\n';
}

/** Text that can be read: its lines end in line feeds. */
export function isText(head: Buffer): boolean {
  return lineEndOf(head) === '\n';
}

/** Importers read bytes, so text with a byte order mark is turned into plain UTF-8. Null where it is that already. */
export function asPlainUtf8(head: Buffer, chunks: AsyncIterable<Uint8Array>): AsyncIterable<Uint8Array> | null {
  const decoder = decoderFor(head);
  async function* converted(): AsyncGenerator<Uint8Array> {
    for await (const chunk of chunks) yield Buffer.from(decoder.decode(chunk, { stream: true }));
  }
  return getBOMEncoding(head) ? converted() : null;
}
