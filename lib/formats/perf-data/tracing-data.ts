// The part of a recording in which perf keeps the kernel's description of each tracepoint.
import { Cursor, TOO_SHORT } from '@/lib/base/cursor';
import { parseFormat, type TracepointFormat } from '../tracepoints/format';

const MAGIC = '\x17\x08\x44tracing';
const RING_BUFFER_HEADERS = 2;

/** By id. Each name has its system before it, as in `sched:sched_switch`. */
export function readTracingData(section: Cursor): Map<number, TracepointFormat> {
  if (section.take(MAGIC.length).toString('latin1') !== MAGIC) throw TOO_SHORT;
  section.skipString();
  const isBigEndian = section.u8() === 1;
  const cursor = new Cursor(section.take(section.end - section.at), !isBigEndian);
  // The sizes of a long and of a page.
  cursor.skip(1 + 4);
  for (let header = 0; header < RING_BUFFER_HEADERS; header++) {
    cursor.skipString();
    cursor.skip(cursor.u64());
  }

  const formats = new Map<number, TracepointFormat>();
  const readSystem = (system: string): void => {
    for (let left = cursor.u32(); left > 0; left--) {
      const format = parseFormat(cursor.text(cursor.u64()).split('\n'));
      if (format) formats.set(format.id, { ...format, name: `${system}:${format.name}` });
    }
  };
  readSystem('ftrace');
  for (let left = cursor.u32(); left > 0; left--) readSystem(cursor.string());
  return formats;
}
