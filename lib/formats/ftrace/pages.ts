// One CPU's file of `runki -f`: the pages of the kernel's ring buffer, end to end.
import { asBuffer, type ByteSource } from '@/lib/base/byte-source';

const PAGE_HEADER_BYTES = 16;
const LARGEST_PAGE_BYTES = 2 ** 16;
const WINDOW_BYTES = 2 ** 20;
/** The top bits of a page's length. runki clears them, in the versions that are known. */
const FOLLOWS_OVERRUN = 2 ** 31;
const LENGTH_MASK = 2 ** 30 - 1;

/** An event's first word has one of these in its low 5 bits, or else its length in words. The rest is a time step. */
const Type = { LONG: 0, PADDING: 29, LONG_STEP: 30, SET_TIME: 31 } as const;
const STEP_RANGE = 2 ** 27;

export interface Page {
  timeNs: number;
  bytes: number;
  followsOverrun: boolean;
}

export type RecordVisitor = (bytes: Buffer, start: number, end: number, timeNs: number, page: Page) => void;

/** The upper half of the first page's time. Taking it off every time keeps nanoseconds exact in a double. */
export function baseTimeOf(source: ByteSource): number {
  return source.size < PAGE_HEADER_BYTES ? 0 : asBuffer(source.read(4, 4)).readUInt32LE();
}

/** Returns the offset at which the file is cut or damaged, or null if it is whole. */
export function forEachRecord(source: ByteSource, baseTime: number, visit: RecordVisitor): number | null {
  let latestNs = -Infinity;
  let window: Buffer = Buffer.alloc(0);
  for (let offset = 0, at = 0; offset < source.size;) {
    if (window.length - at < PAGE_HEADER_BYTES + LARGEST_PAGE_BYTES && offset - at + window.length < source.size) {
      [window, at] = [asBuffer(source.read(offset, WINDOW_BYTES)), 0];
    }
    if (at + PAGE_HEADER_BYTES > window.length) return offset;
    const timeNs = (window.readUInt32LE(at + 4) - baseTime) * 2 ** 32 + window.readUInt32LE(at);
    const lengthWord = window.readUInt32LE(at + 8);
    const length = lengthWord & LENGTH_MASK;
    const [start, end] = [at + PAGE_HEADER_BYTES, at + PAGE_HEADER_BYTES + length];
    if (length > LARGEST_PAGE_BYTES || length % 4 !== 0) return offset;
    // The last page can be an old one, written out again.
    if (timeNs > latestNs && length > 0) {
      latestNs = timeNs;
      const page = { timeNs, bytes: length, followsOverrun: lengthWord >= FOLLOWS_OVERRUN };
      if (!readPage(window, start, Math.min(end, window.length), page, baseTime, visit)) return offset;
    }
    if (end > window.length) return offset;
    offset += end - at;
    at = end;
  }
  return null;
}

/** Says whether the page was whole. */
function readPage(bytes: Buffer, at: number, end: number, page: Page, baseTime: number, visit: RecordVisitor): boolean {
  let { timeNs } = page;
  while (at + 4 <= end) {
    const word = bytes.readUInt32LE(at);
    const type = word & 31;
    const step = word >>> 5;
    if (type === Type.PADDING && step === 0) return true;
    if (at + 8 > end) return false;
    const second = bytes.readUInt32LE(at + 4);
    if (type === Type.LONG_STEP || type === Type.SET_TIME) {
      timeNs =
        step + (type === Type.SET_TIME ? second * STEP_RANGE - baseTime * 2 ** 32 : second * STEP_RANGE + timeNs);
      at += 8;
      continue;
    }
    const hasLengthWord = type === Type.LONG || type === Type.PADDING;
    const next = at + 4 + (hasLengthWord ? second : type * 4);
    if (next > end || next < at + 8) return false;
    timeNs += step;
    if (type !== Type.PADDING) visit(bytes, at + (hasLengthWord ? 8 : 4), next, timeNs, page);
    at = next;
  }
  return at === end;
}
