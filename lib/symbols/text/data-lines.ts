import { linesOf, UnreadLines } from '@/lib/base/lines';
import type { SymbolFile } from '@/lib/profile/symbol-file';
import { isPreamble } from './line-shapes';

/** Calls `visit` with each trimmed line that has the shape, and returns the warnings about the rest. */
export function readDataLines(
  file: Pick<SymbolFile, 'name' | 'source'>,
  shape: RegExp,
  visit: (fields: RegExpExecArray) => void,
): string[] {
  const unread = new UnreadLines(file.name);
  let lineNumber = 0;
  for (const line of linesOf(file.source, file.name)) {
    lineNumber++;
    const text = line.trim();
    const fields = shape.exec(text);
    if (fields) visit(fields);
    else if (!isPreamble(text)) unread.add(text, lineNumber);
  }
  return unread.warnings();
}

/** For byte-level readers: the value of each hex digit, and -1 for other bytes. */
export const HEX_VALUE = Int8Array.from({ length: 256 }, (_, byte) => {
  const digit = String.fromCharCode(byte);
  return /[0-9a-f]/i.test(digit) ? parseInt(digit, 16) : -1;
});

export const [TAB, NEWLINE, RETURN, SPACE] = [9, 10, 13, 32];
