import { BytesCache } from '@/lib/base/bytes-cache';
import { ScriptFrame } from './frames';

const SPACE = 32;
const OPEN_BRACKET = 40;
const PLUS = 43;
const ZERO = 48;
const COLON = 58;
const LETTER_A = 97;
const LETTER_X = 120;
/** What `ScriptFrames` makes of an address changes only at multiples of 16^7, and of an offset at those of 16^3. */
const FREE_ADDRESS_DIGITS = 7;
const FREE_OFFSET_DIGITS = 3;
const LONGEST_LINE = 4096;

/** The value of a lower-case hex digit, or -1. */
function digitOf(byte: number): number {
  if (byte >= ZERO && byte <= ZERO + 9) return byte - ZERO;
  return byte >= LETTER_A && byte <= LETTER_A + 5 ? byte - LETTER_A + 10 : -1;
}

/** Where the next word ends. */
function afterWord(bytes: Uint8Array, start: number, end: number): number {
  let at = start;
  while (at < end && bytes[at] <= SPACE) at++;
  while (at < end && bytes[at] > SPACE) at++;
  return at;
}

/**
 * Spares parsing a line for each instruction of a function. Lines of the form `[EVENT:] ADDRESS SYMBOL+0xOFFSET (OBJECT)`
 * that differ only in the last digits of their address and offset stand for the same site.
 */
export class SimilarLines<Meaning> {
  private readonly known: BytesCache<Meaning>;
  /** The last line with zeros for those digits of its address, and without those of its offset. */
  private readonly outline = Buffer.alloc(LONGEST_LINE);
  private readonly outlineView = new DataView(this.outline.buffer, this.outline.byteOffset);
  /** The lower half of the last line's address. Null where the line had another form. */
  private low: number | null = null;
  /** In the outline. */
  private symbolAt = 0;
  private symbolEnd = 0;

  constructor(mostLines: number) {
    this.known = new BytesCache(mostLines);
  }

  /** What a similar line meant. */
  find(bytes: Uint8Array, start: number, end: number): Meaning | undefined {
    const length = this.readOutline(bytes, start, end);
    return this.low === null ? undefined : this.known.get(this.outlineView, 0, length);
  }

  /** A frame of that meaning, at the address of the line that found it. */
  moved({ high, site }: ScriptFrame): ScriptFrame {
    return new ScriptFrame(this.low!, high, site);
  }

  /** For the line that was last not found, and turned out to have this frame. */
  remember(meaning: Meaning, frame: ScriptFrame): void {
    if (this.low === null) return;
    // Otherwise the digits that were left out are of other fields, such as a data address.
    const isItsSymbol = frame.site.label.name === this.outline.toString('utf8', this.symbolAt, this.symbolEnd);
    if (isItsSymbol) this.known.set(meaning);
  }

  /** Returns its length. */
  private readOutline(bytes: Uint8Array, start: number, end: number): number {
    this.low = null;
    if (end - start > LONGEST_LINE) return 0;
    let addressEnd = afterWord(bytes, start, end);
    if (bytes[addressEnd - 1] === COLON) addressEnd = afterWord(bytes, addressEnd, end);
    let addressAt = addressEnd;
    while (addressAt > start && digitOf(bytes[addressAt - 1]) >= 0) addressAt--;
    if (addressAt === start || bytes[addressAt - 1] > SPACE) return 0;

    let plus = end - 1;
    while (plus > addressEnd && !(bytes[plus] === PLUS && bytes[plus + 1] === ZERO && bytes[plus + 2] === LETTER_X))
      plus--;
    let offsetEnd = plus + 3;
    while (offsetEnd < end && digitOf(bytes[offsetEnd]) >= 0) offsetEnd++;
    if (plus <= addressEnd || offsetEnd === plus + 3 || offsetEnd + 2 >= end) return 0;
    if (bytes[offsetEnd] !== SPACE || bytes[offsetEnd + 1] !== OPEN_BRACKET) return 0;

    let low = 0;
    for (let at = addressAt; at < addressEnd; at++) low = (low << 4) | digitOf(bytes[at]);
    this.low = low;
    this.symbolAt = addressEnd + 1 - start;
    this.symbolEnd = plus - start;
    const { outline } = this;
    const keptEnd = Math.max(plus + 3, offsetEnd - FREE_OFFSET_DIGITS);
    let length = 0;
    for (let at = start; at < keptEnd; at++) outline[length++] = bytes[at];
    for (let at = offsetEnd; at < end; at++) outline[length++] = bytes[at];
    for (let at = Math.max(addressAt, addressEnd - FREE_ADDRESS_DIGITS); at < addressEnd; at++)
      outline[at - start] = ZERO;
    return length;
  }
}
