import type { Member } from '@/lib/archive/member';
import { lineBlocks } from '@/lib/base/lines';
import { HEAD_BYTES } from './head';

/** Web pages, mail and chat keep columns with no-break spaces, and some locales group digits with them or thin ones. */
const SPACES = /\xc2\xa0|\xe2\x80[\x87\x89\xaf]/g;
/** Zero-width spaces and word joiners, and the byte order marks of files that were joined with cat. */
const INVISIBLE = /\xe2\x80\x8b|\xe2\x81\xa0|\xef\xbb\xbf/g;
const LEAD_BYTES = [0xc2, 0xe2, 0xef];

/** Works on the bytes of UTF-8, one to a character, so that all others stay as they are. */
function plain(bytes: Buffer): Buffer {
  if (!LEAD_BYTES.some((byte) => bytes.includes(byte))) return bytes;
  return Buffer.from(bytes.toString('latin1').replace(SPACES, ' ').replace(INVISIBLE, ''), 'latin1');
}

/** A full head may end in part of a line, which its readers could no longer tell from its length. */
function plainHead(head: Buffer): Buffer {
  const changed = plain(head);
  if (changed.length === head.length || head.length < HEAD_BYTES) return changed;
  return changed.subarray(0, changed.lastIndexOf('\n') + 1 || changed.length);
}

/** A member of lines as its tool wrote it, before a copy and paste changed its spaces. Its chunks are whole lines. */
export function withPlainSpaces(member: Member): Member {
  if (!member.isText) return member;
  return {
    ...member,
    head: plainHead(member.head),
    async *chunks() {
      for await (const block of lineBlocks(member.chunks(), member.path)) yield plain(block);
    },
  };
}
