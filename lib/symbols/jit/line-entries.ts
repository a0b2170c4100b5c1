// A jitdump's record of one function's source lines.
import { readsWhole, type Cursor } from '@/lib/base/cursor';
import { V8_LINE_SHIFT } from './v8';

export interface SourcePosition {
  file: string;
  line: number;
  column: number;
}

/** The position of a function's code from this offset on. */
export type LineEntry = SourcePosition & { offset: number };

/** An address, a line, a column, and the zero after the file's name. */
const BYTES_BESIDES_NAME = 17;
const RECORD_ALIGNMENT = 8;
const SPACE = 0x20;

/**
 * Some versions of V8 write stray memory in place of a script's name, though of the right length. The function's name
 * ends in ` SCRIPT:LINE:COLUMN`, and of the spaces in it, the record's size tells the one where the script starts.
 */
function v8ScriptOf(functionName: string, count: number, bytes: number): string | undefined {
  const name = Buffer.from(functionName.replace(/:\d+:\d+$/, ''));
  const fitting: string[] = [];
  for (let padding = 0; padding < RECORD_ALIGNMENT; padding++) {
    const start = name.length - ((bytes - padding) / count - BYTES_BESIDES_NAME);
    if (name[start - 1] === SPACE && start < name.length) fitting.push(name.toString('utf8', start));
  }
  return fitting.length === 1 ? fitting[0] : undefined;
}

/** In the record's order; none where they make no sense. `v8Name` is the function's name, if V8 wrote the record. */
export function readLineEntries(record: Cursor, loadedAt: number, v8Name: string | undefined): LineEntry[] {
  const origin = loadedAt + (v8Name === undefined ? 0 : V8_LINE_SHIFT);
  const entries: LineEntry[] = [];
  const isWhole = readsWhole(() => {
    const count = record.u64();
    const script = v8Name && v8ScriptOf(v8Name, count, record.end - record.at);
    for (let left = count; left > 0; left--) {
      const position = { offset: record.u64() - origin, line: record.i32(), column: record.u32() };
      if (script) record.skip(Buffer.byteLength(script) + 1);
      entries.push({ ...position, file: script || record.string() });
    }
  });
  return isWhole && entries.every(({ line, file }) => line >= 0 && !/[\p{Cc}\ufffd]/u.test(file)) ? entries : [];
}
