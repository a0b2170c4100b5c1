import type { Member } from './member';
import { lineEndOf } from './text';

/** By the hex of a file's first bytes. */
const KINDS: [magic: RegExp, description: string][] = [
  [/^ffd8ff/, 'a JPEG image'],
  [/^89504e47/, 'a PNG image'],
  [/^47494638/, 'a GIF image'],
  [/^52494646.{8}57454250/, 'a WebP image'],
  [/^.{8}66747970/, 'a photo or video (HEIF or MP4)'],
  [/^25504446/, 'a PDF document'],
  [/^d0cf11e0/, 'an Office document'],
  [/^377abcaf271c/, 'a 7-Zip archive, which must be packed again as .tgz or .zip'],
  [/^526172211a07/, 'a RAR archive, which must be packed again as .tgz or .zip'],
  [/^04224d18/, 'an LZ4 file, which must be decompressed first'],
  [/^7f454c46/, 'an ELF binary'],
  [/^4d5a/, 'a Windows program'],
  [/^53514c697465/, 'an SQLite database'],
  [/^(d4c3b2a1|a1b2c3d4|0a0d0d0a)/, 'a packet capture'],
  [/^0{32}/, 'a file that starts with zeros'],
];

/** What a file appears to be, for telling the user what was found in place of a trace. */
export function describeMember({ head, isText }: Pick<Member, 'head' | 'isText'>): string {
  if (head.length === 0) return 'an empty file';
  const start = head.toString('hex', 0, 16);
  const known = KINDS.find(([magic]) => magic.test(start));
  if (known && (!isText || start.startsWith('25504446'))) return known[1];
  if (lineEndOf(head) === '\r') return "text whose lines end in carriage returns. Convert it with: tr '\\r' '\\n'";
  if (!isText) return 'binary data of an unknown kind';
  return /^\s*<(!doctype )?html/i.test(head.toString('latin1', 0, 200)) ? 'a web page' : 'text in no known format';
}
