const SAMPLE_BYTES = 8192;
/** Backspace, tab, line feed, form feed, carriage return and escape occur in logs and terminal captures. */
const TEXT_CONTROLS = new Set([8, 9, 10, 12, 13, 27]);

export interface TextEncoding {
  label: 'utf-8' | 'utf-16le' | 'utf-16be';
  markBytes: number;
}

function looksLikeText(units: Uint8Array | Uint16Array): boolean {
  let controls = 0;
  for (let at = 0; at < units.length; at++) if (units[at] < 32 && !TEXT_CONTROLS.has(units[at])) controls++;
  return controls <= units.length / 100;
}

/** A binary file can start with the bytes of a mark, so what follows must also be mostly ASCII text. */
function isUtf16(sample: Buffer, bigEndian: boolean, leastAsciiShare: number): boolean {
  const bytes = Buffer.from(new Uint8Array(sample.subarray(0, sample.length & ~1)).buffer);
  const units = new Uint16Array((bigEndian ? bytes.swap16() : bytes).buffer);
  return looksLikeText(units) && units.filter((unit) => unit < 128).length >= units.length * leastAsciiShare;
}

/** How a file that starts with `head` is encoded, or null if it is not text. */
export function textEncodingOf(head: Buffer): TextEncoding | null {
  const sample = head.subarray(0, SAMPLE_BYTES);
  const start = sample.toString('hex', 0, 3);
  if (start.startsWith('fffe') && isUtf16(sample.subarray(2), false, 0.5)) return { label: 'utf-16le', markBytes: 2 };
  if (start.startsWith('feff') && isUtf16(sample.subarray(2), true, 0.5)) return { label: 'utf-16be', markBytes: 2 };
  if (looksLikeText(sample)) return { label: 'utf-8', markBytes: start === 'efbbbf' ? 3 : 0 };
  if (sample.length < 4) return null;
  if (sample[1] === 0 && isUtf16(sample, false, 0.9)) return { label: 'utf-16le', markBytes: 0 };
  if (sample[0] === 0 && isUtf16(sample, true, 0.9)) return { label: 'utf-16be', markBytes: 0 };
  return null;
}

export async function* toUtf8(chunks: AsyncIterable<Uint8Array>, { label }: TextEncoding): AsyncGenerator<Uint8Array> {
  if (label === 'utf-8') return yield* chunks;
  const decoder = new TextDecoder(label);
  for await (const chunk of chunks) yield Buffer.from(decoder.decode(chunk, { stream: true }));
}

/** Whether lines end in a lone carriage return, as spreadsheets on old Macs write them. */
export function hasBareReturns(head: Buffer): boolean {
  return head.includes('\r') && !head.includes('\n') && head.indexOf('\r') < head.length - 1;
}

export async function* returnsToNewlines(chunks: AsyncIterable<Uint8Array>): AsyncGenerator<Uint8Array> {
  for await (const chunk of chunks) yield chunk.map((byte) => (byte === 13 ? 10 : byte));
}
