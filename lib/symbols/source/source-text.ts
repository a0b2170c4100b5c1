import { createHash } from 'node:crypto';
import { asBuffer } from '@/lib/base/byte-source';
import { plural } from '@/lib/base/format';

/** A source file that debug information refers to. */
export interface WantedSource {
  /** On the machine that built the code. Never a path to open. */
  path: string;
  /** Of the file that was compiled, where DWARF 5 has it. */
  md5: string | null;
  /** The highest line that code is known to come from. */
  lastLine: number;
  /** Of the object, for debuginfod. */
  buildId: string | null;
}

export interface SourceText {
  /** The supplied file that it is from. */
  suppliedAs: string;
  /** Null where nothing shows that this is the text that was compiled. */
  proof: 'checksum' | 'embedded' | null;
  lines: string[];
}

/** A sentence that says why there is no text. */
export interface NoSource {
  missing: string;
}

const BYTE_ORDER_MARK = Buffer.of(0xef, 0xbb, 0xbf);

/** As compilers count them: a carriage return alone ends a line too. */
export function splitSource(text: string): string[] {
  const lines = text.split(/\r\n?|\n/);
  if (lines.at(-1) === '') lines.pop();
  return lines;
}

/** A checkout may change the line ends, and reading an upload drops a byte order mark. Neither moves a line. */
function hasChecksum(bytes: Uint8Array, md5: string): boolean {
  const text = asBuffer(bytes).toString('latin1');
  return [text, text.replaceAll('\r\n', '\n'), text.replace(/\r?\n/g, '\r\n')].some((spelling) =>
    [Buffer.alloc(0), BYTE_ORDER_MARK].some(
      (mark) => createHash('md5').update(mark).update(spelling, 'latin1').digest('hex') === md5,
    ),
  );
}

/** Takes `bytes` for the wanted file, unless something shows that they are another. */
export function judgeSource({ md5, lastLine }: WantedSource, name: string, bytes: Uint8Array): SourceText | NoSource {
  if (md5 && !hasChecksum(bytes, md5)) {
    return { missing: `${name} is not the version that was compiled: its checksum differs.` };
  }
  const lines = splitSource(new TextDecoder().decode(bytes));
  if (!md5 && lines.length < lastLine) {
    return {
      missing: `${name} is not the version that was compiled: it has ${plural(lines.length, 'line')}, and code comes from line ${lastLine}.`,
    };
  }
  return { suppliedAs: name, proof: md5 ? 'checksum' : null, lines };
}
