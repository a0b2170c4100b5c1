import { asBuffer, type ByteSource } from '@/lib/base/byte-source';

const LONGEST_STRING = 2 ** 20;

/** The NUL-terminated string at an offset of a string table; empty if there is none. */
export function stringAt(table: ByteSource, offset: number, longest = LONGEST_STRING): string {
  for (let length = 256; length <= longest; length *= 16) {
    const bytes = asBuffer(table.read(offset, length));
    const end = bytes.indexOf(0);
    if (end >= 0) return bytes.toString('utf8', 0, end);
    if (bytes.length < length) break;
  }
  return '';
}
