import type { ByteSource } from '@/lib/base/byte-source';
import { InputError } from '@/lib/base/errors';
import { EventList, readAttributes, readIds } from './attributes';
import { Cursor, readsWhole, TOO_SHORT } from '@/lib/base/cursor';
import { Features, USED_FEATURES } from './features';
import type { RecordSection } from './records';

/** A recording, opened. In pipe mode the events and features are still to come, as records. */
export interface PerfFile {
  records: RecordSection;
  events: EventList;
  features: Features;
  warnings: string[];
}

const MAGIC = 'PERFILE2';
const SWAPPED_MAGIC = '2ELIFREP';
const PIPE_HEADER_BYTES = 16;
const FILE_HEADER_BYTES = 104;
const FEATURE_BITS_AT = 72;
/** Far above any real header section; keeps a damaged size from loading the whole file. */
const LARGEST_SECTION_BYTES = 64 * 2 ** 20;

export function isPerfData(head: Buffer): boolean {
  const magic = head.toString('latin1', 0, 8);
  return magic === MAGIC || magic === SWAPPED_MAGIC;
}

export function openPerfFile(source: ByteSource, file: string): PerfFile {
  const events = new EventList();
  const littleEndian = source.read(0, 1)[0] === MAGIC.charCodeAt(0);
  const records = { file, source, littleEndian, start: PIPE_HEADER_BYTES, end: source.size };
  const opened: PerfFile = { records, events, features: new Features(events), warnings: [] };
  if (!readsWhole(() => readHeader(opened))) {
    throw new InputError(
      `${file}: this perf recording is damaged or cut short in its header. Copy or record it again.`,
    );
  }
  return opened;
}

function sectionAt({ source, littleEndian }: RecordSection, offset: number, size: number): Cursor {
  if (size > LARGEST_SECTION_BYTES || offset + size > source.size) throw TOO_SHORT;
  return new Cursor(source.read(offset, size), littleEndian);
}

function readHeader(opened: PerfFile): void {
  const { records, events, warnings } = opened;
  if (sectionAt(records, 8, 8).u64() === PIPE_HEADER_BYTES) return;
  const header = sectionAt(records, 0, FILE_HEADER_BYTES);
  header.skip(16);
  const entryBytes = header.u64();
  const entries = sectionAt(records, header.u64(), header.u64());
  let idBytes = 0;
  while (entries.at < entries.end) {
    const entry = entries.section(entryBytes);
    const event = readAttributes(entry);
    const ids = sectionAt(records, entry.u64(), entry.u64());
    if ((idBytes += ids.end) > records.source.size) throw TOO_SHORT;
    events.add({ ...event, ids: readIds(ids) });
  }

  records.start = header.u64();
  const dataBytes = header.u64();
  if (dataBytes === 0) {
    warnings.push(`${records.file}: perf did not finish this recording, so it has no build ids or host facts.`);
    return;
  }
  records.end = records.start + dataBytes;
  if (!readFeatures(opened, header)) {
    warnings.push(`${records.file}: its end is missing or damaged, so build ids and host facts may be missing.`);
  }
}

/** After the records comes a table with a section for each bit that is set. Says whether all could be read. */
function readFeatures({ records, features }: PerfFile, header: Cursor): boolean {
  const bits = header.lowAt(FEATURE_BITS_AT);
  let entryAt = records.end;
  let whole = true;
  for (let feature = 0; feature < 32; feature++) {
    if (!((bits >>> feature) & 1)) continue;
    const read = (): void => {
      const entry = sectionAt(records, entryAt, 16);
      features.read(feature, sectionAt(records, entry.u64(), entry.u64()));
    };
    if (USED_FEATURES.has(feature) && !readsWhole(read)) whole = false;
    entryAt += 16;
  }
  return whole;
}
