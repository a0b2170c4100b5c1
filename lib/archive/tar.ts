import { DamageError, type ByteReader } from './byte-reader';
import { CUT_SHORT, exactly, readExactly, skipEntry, textBeforeNul, type Entry } from './entry';
import { ZEROS } from './spool';

// Our own reader: the tar libraries drop or garble the sparse members that `tar -S` writes.

const BLOCK = 512;
const LONGEST_METADATA = 16 * 2 ** 20;
const FILE_TYPES = ['0', '\0', '7', 'S'];

/** The stored parts of a sparse file, as offset and length in turn. */
type SparseMap = number[];

function numberAt(block: Buffer, offset: number, length: number): number {
  const field = block.subarray(offset, offset + length);
  if (field[0] === 0x80) return field.subarray(1).reduce((value, byte) => value * 256 + byte, 0);
  const digits = textBeforeNul(field).trim();
  return /^[0-7]*$/.test(digits) ? parseInt(digits || '0', 8) : NaN;
}

export function isTarHeader(block: Buffer): boolean {
  // The blanks that stand in for the checksum alone add up to three digits. Without that test an empty field would read
  // as 0, which is now and then the signed sum of any binary data.
  if (block.length < BLOCK || !/^ *[0-7]{3}/.test(block.toString('latin1', 148, 156))) return false;
  let unsigned = 0;
  let signed = 0;
  for (let at = 0; at < BLOCK; at++) {
    const byte = at >= 148 && at < 156 ? 32 : block[at];
    unsigned += byte;
    signed += (byte << 24) >> 24;
  }
  const stated = numberAt(block, 148, 8);
  return (stated === unsigned || stated === signed) && Number.isSafeInteger(numberAt(block, 124, 12));
}

/** In order, because sparse format 0.0 repeats its keys. */
function paxRecords(bytes: Buffer): [key: string, value: string][] {
  const records: [string, string][] = [];
  for (let at = 0; at < bytes.length && bytes[at] !== 0;) {
    const space = bytes.indexOf(' ', at);
    const end = at + Number(bytes.toString('latin1', at, Math.max(at, space)));
    const equals = bytes.indexOf('=', space);
    if (!Number.isInteger(end) || space < 0 || equals < 0 || equals >= end || end > bytes.length) {
      throw new DamageError('damaged extended tar header');
    }
    records.push([bytes.toString('utf8', space + 1, equals), bytes.toString('utf8', equals + 1, end - 1)]);
    at = end;
  }
  return records;
}

async function readGnuSparseMap(reader: ByteReader, header: Buffer): Promise<SparseMap> {
  const map: SparseMap = [];
  const add = (block: Buffer, start: number, count: number): boolean => {
    for (let at = start; at < start + count * 24 && block[at] !== 0; at += 24) {
      map.push(numberAt(block, at, 12), numberAt(block, at + 12, 12));
    }
    if (map.length * 12 > LONGEST_METADATA) throw new DamageError('damaged sparse map');
    return block[start + count * 24] !== 0;
  };
  for (let more = add(header, 386, 4); more;) more = add(await readExactly(reader, BLOCK), 0, 21);
  return map;
}

/** Sparse format 1.0 puts the map before the data: a count, then the numbers, one a line. */
async function readLeadingSparseMap(reader: ByteReader): Promise<SparseMap> {
  const numbers: number[] = [];
  let partial = '';
  for (let read = 0; numbers.length === 0 || numbers.length <= numbers[0] * 2; read += BLOCK) {
    if (read > LONGEST_METADATA || partial.length > 20) throw new DamageError('damaged sparse map');
    const lines = (partial + (await readExactly(reader, BLOCK)).toString('latin1')).split('\n');
    partial = lines.pop()!;
    numbers.push(...lines.map(Number));
  }
  return numbers.slice(1, 1 + numbers[0] * 2);
}

function paxSparseMap(records: [string, string][]): SparseMap {
  return records
    .filter(([key]) => /^GNU\.sparse\.(map|offset|numbytes)$/.test(key))
    .flatMap(([, value]) => value.split(',').map(Number));
}

function checkSparseMap(map: SparseMap, storedBytes: number, size: number): void {
  let end = 0;
  let stored = 0;
  for (let at = 0; at < map.length; at += 2) {
    if (!(map[at] >= end && map[at + 1] >= 0 && Number.isSafeInteger(map[at] + map[at + 1]))) {
      throw new DamageError('damaged sparse map');
    }
    end = map[at] + map[at + 1];
    stored += map[at + 1];
  }
  if (!(end <= size && stored <= storedBytes && Number.isSafeInteger(size)))
    throw new DamageError('damaged sparse map');
}

async function* withHoles(reader: ByteReader, map: SparseMap, size: number): AsyncGenerator<Uint8Array> {
  let position = 0;
  for (let at = 0; at <= map.length; at += 2) {
    const [start = size, length = 0] = map.slice(at, at + 2);
    for (; position < start; position += ZEROS.length) yield ZEROS.subarray(0, start - position);
    yield* exactly(reader, length);
    position = start + length;
  }
}

function nameIn(header: Buffer): string {
  const hasPrefix = header.toString('latin1', 257, 263) === 'ustar\0' && header[345] !== 0;
  return (hasPrefix ? `${textBeforeNul(header, 345, 155)}/` : '') + textBeforeNul(header, 0, 100);
}

/**
 * The regular files of a tar. It reads on past the end marker, so archives joined with `cat` are whole, and past a
 * damaged header to the next good one.
 */
export async function* tarEntries(reader: ByteReader, onDamage: (cause: string) => void): AsyncGenerator<Entry> {
  let longName: string | undefined;
  let records: [string, string][] = [];
  let state: 'in-step' | 'past-end' | 'lost' = 'in-step';
  for (;;) {
    const header = await reader.read(BLOCK);
    if (header.length < BLOCK) {
      if (state === 'in-step') throw new DamageError(CUT_SHORT);
      return;
    }
    if (header.equals(ZEROS.subarray(0, BLOCK))) {
      state = 'past-end';
      continue;
    }
    if (!isTarHeader(header)) {
      if (state === 'in-step') onDamage('a damaged tar header; the file behind it is left out');
      [state, longName, records] = ['lost', undefined, []];
      continue;
    }
    state = 'in-step';

    const type = String.fromCharCode(header[156]);
    if ('LKxXg'.includes(type)) {
      const length = numberAt(header, 124, 12);
      if (length > LONGEST_METADATA) throw new DamageError('damaged extended tar header');
      const bytes = await readExactly(reader, length);
      await skipEntry(reader, reader.position, BLOCK);
      if (type === 'L') longName = textBeforeNul(bytes);
      else if (type === 'x' || type === 'X') records = paxRecords(bytes);
      continue;
    }

    const pax = new Map(records);
    const name = pax.get('GNU.sparse.name') ?? pax.get('path') ?? longName ?? nameIn(header);
    const storedBytes = '12345'.includes(type) ? 0 : Number(pax.get('size') ?? numberAt(header, 124, 12));
    if (!Number.isSafeInteger(storedBytes) || storedBytes < 0) throw new DamageError('damaged extended tar header');
    const gnuMap = type === 'S' ? await readGnuSparseMap(reader, header) : undefined;
    const end = reader.position + storedBytes;
    const paxSize = pax.get('GNU.sparse.realsize') ?? pax.get('GNU.sparse.size');

    if (gnuMap || paxSize) {
      const size = gnuMap ? numberAt(header, 483, 12) : Number(paxSize);
      const map = gnuMap ?? (pax.has('GNU.sparse.major') ? await readLeadingSparseMap(reader) : paxSparseMap(records));
      checkSparseMap(map, end - reader.position, size);
      yield { name, chunks: withHoles(reader, map, size), holeBytes: Math.max(0, size - storedBytes) };
    } else if (FILE_TYPES.includes(type) && !name.endsWith('/')) {
      yield { name, chunks: exactly(reader, storedBytes) };
    }
    await skipEntry(reader, end, BLOCK);
    [longName, records] = [undefined, []];
  }
}
