import type { Member } from '@/lib/archive/member';
import { lineBlocks } from '@/lib/base/lines';
import { HEAD_BYTES } from './head';

// These match the bytes of UTF-8, one to a character, so that all other bytes stay as they are.

/** Web pages, mail and chat keep columns with no-break spaces, and some locales group digits with them or thin ones. */
const SPACES = /\xc2\xa0|\xe2\x80[\x87\x89\xaf]/g;
/** Zero-width spaces and word joiners, and the byte order marks of files that were joined with cat. */
const INVISIBLE = /\xe2\x80\x8b|\xe2\x81\xa0|\xef\xbb\xbf/g;
const LEAD_BYTES = [0xc2, 0xe2, 0xef];

/** What is put on every line: a reply's quoting, a CI log's times, and colours. On a few lines, these are prompts. */
// eslint-disable-next-line no-control-regex -- it is what starts a colour
const WRAPPINGS = [/^>(?: ?>)* ?/gm, /^\d{4}-\d\d-\d\dT[\d:.]+Z ?/gm, /\x1b\[[\d;]*[mK]/g];
const JUDGED_BYTES = 4096;

function wrappingsOf(head: Buffer): RegExp[] {
  const lines = head.toString('latin1', 0, JUDGED_BYTES).match(/[^\r\n]+/g) ?? [];
  return WRAPPINGS.filter((pattern) => lines.filter((line) => line.search(pattern) >= 0).length * 2 > lines.length);
}

function undone(bytes: Buffer, wrappings: RegExp[]): Buffer {
  if (wrappings.length === 0 && !LEAD_BYTES.some((byte) => bytes.includes(byte))) return bytes;
  const text = bytes.toString('latin1').replace(SPACES, ' ').replace(INVISIBLE, '');
  return Buffer.from(
    wrappings.reduce((rest, wrapping) => rest.replace(wrapping, ''), text),
    'latin1',
  );
}

/** Every importer of text is offered each member. */
const known = new WeakMap<Member, Member>();

/** A member of lines as its tool wrote it, before it was copied, quoted and pasted. Its chunks are whole lines. */
export function asWritten(member: Member): Member {
  if (known.has(member)) return known.get(member)!;
  const wrappings = wrappingsOf(member.head);
  let head = undone(member.head, wrappings);
  // A full head may end in part of a line, which its readers could no longer tell from its length.
  if (head.length < member.head.length && member.head.length >= HEAD_BYTES) {
    head = head.subarray(0, head.lastIndexOf('\n') + 1 || head.length);
  }
  async function* chunks(): AsyncGenerator<Buffer> {
    for await (const block of lineBlocks(member.chunks(), member.path)) yield undone(block, wrappings);
  }
  return known.set(member, { ...member, head, chunks }).get(member)!;
}
