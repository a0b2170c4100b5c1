import { PbfReader } from 'pbf';

/** The messages of profile.proto. Fields that are strings there are indexes into `strings` here. */
export interface PprofMessage {
  sampleTypes: ValueType[];
  /** Where each sample is. They are decoded one at a time, by `readSample`, once the rest is known. */
  sampleExtents: number[];
  mappings: Map<Id, PprofMapping>;
  locations: Map<Id, PprofLocation>;
  functions: Map<Id, PprofFunction>;
  strings: string[];
  timeNs: number;
  durationNs: number;
  periodType: ValueType;
  period: number;
  comments: number[];
  /** The bytes ended, or made no sense, before the message did. */
  isDamaged: boolean;
}

/** A bigint only past 2^49: some writers use addresses as ids, and a double would merge those of the kernel. */
export type Id = number | bigint;
type ValueType = { type: number; unit: number };
type PprofMapping = { start: bigint; end: bigint; offset: bigint; file: number; buildId: number };
export type PprofLocation = { mapping: Id; address: bigint; lines: { func: Id; line: number }[] };
type PprofFunction = { name: number; systemName: number; file: number };
export type PprofSample = {
  locations: Id[];
  values: number[];
  labels: { key: number; text: number; amount: number }[];
};

const VARINT = 0;
const BYTES = 2;
const ProfileField = {
  SAMPLE_TYPE: 1,
  SAMPLE: 2,
  MAPPING: 3,
  LOCATION: 4,
  FUNCTION: 5,
  STRING: 6,
  TIME: 9,
  DURATION: 10,
  PERIOD_TYPE: 11,
  PERIOD: 12,
  COMMENT: 13,
  LAST: 15,
} as const;

function readId(pbf: PbfReader): Id {
  const start = pbf.pos;
  const value = pbf.readVarint();
  if (value < 2 ** 49) return value;
  let exact = 0n;
  for (let at = pbf.pos - 1; at >= start; at--) exact = (exact << 7n) | BigInt(pbf.buf[at] & 0x7f);
  return BigInt.asUintN(64, exact);
}

/** Where a length-prefixed field ends. The library checks no bounds. */
function readEnd(pbf: PbfReader, outerEnd: number): number {
  const end = pbf.readVarint() + pbf.pos;
  if (pbf.type !== BYTES || end > outerEnd) throw new RangeError('A field runs past its message.');
  return end;
}

function forEachField(pbf: PbfReader, end: number, read: (field: number) => void): void {
  pbf.readFields((field) => read(field), null, end);
  if (pbf.pos !== end) throw new RangeError('A field runs past its message.');
}

/** A nested message's numeric fields, by number. `readNested` may take any other field. */
function readNumbers(pbf: PbfReader, outerEnd: number, readNested?: (field: number, end: number) => void): Id[] {
  const end = readEnd(pbf, outerEnd);
  const fields: Id[] = [0, 0, 0, 0, 0, 0, 0];
  forEachField(pbf, end, (field) => {
    if (pbf.type !== VARINT) readNested?.(field, end);
    else if (field < fields.length) fields[field] = readId(pbf);
  });
  return fields;
}

/** A repeated number comes packed or one at a time. */
function readRepeated(pbf: PbfReader, outerEnd: number, readOne: () => void): void {
  const end = pbf.type === BYTES ? readEnd(pbf, outerEnd) : pbf.pos + 1;
  while (pbf.pos < end) readOne();
}

function readValueType(pbf: PbfReader, end: number): ValueType {
  const [, type, unit] = readNumbers(pbf, end).map(Number);
  return { type, unit };
}

function readProfileField(pbf: PbfReader, field: number, message: PprofMessage): void {
  const { length: end } = pbf;
  if (field === ProfileField.SAMPLE_TYPE) message.sampleTypes.push(readValueType(pbf, end));
  else if (field === ProfileField.SAMPLE) {
    const sampleEnd = readEnd(pbf, end);
    message.sampleExtents.push(pbf.pos, sampleEnd);
    pbf.pos = sampleEnd;
  } else if (field === ProfileField.MAPPING) {
    const [, id, start, limit, offset, file, buildId] = readNumbers(pbf, end);
    const range = { start: BigInt(start), end: BigInt(limit), offset: BigInt(offset) };
    message.mappings.set(id, { ...range, file: Number(file), buildId: Number(buildId) });
  } else if (field === ProfileField.LOCATION) {
    const lines: PprofLocation['lines'] = [];
    const [, id, mapping, address] = readNumbers(pbf, end, (nested, locationEnd) => {
      if (nested !== 4) return;
      const [, func, line] = readNumbers(pbf, locationEnd);
      lines.push({ func, line: typeof line === 'number' ? line : 0 });
    });
    message.locations.set(id, { mapping, address: BigInt(address), lines });
  } else if (field === ProfileField.FUNCTION) {
    const [, id, name, systemName, file] = readNumbers(pbf, end);
    message.functions.set(id, { name: Number(name), systemName: Number(systemName), file: Number(file) });
  } else if (field === ProfileField.STRING) {
    const stringEnd = readEnd(pbf, end);
    message.strings.push(Buffer.from(pbf.buf.subarray(pbf.pos, stringEnd)).toString());
    pbf.pos = stringEnd;
  } else if (field === ProfileField.TIME) message.timeNs = pbf.readVarint(true);
  else if (field === ProfileField.DURATION) message.durationNs = pbf.readVarint(true);
  else if (field === ProfileField.PERIOD_TYPE) message.periodType = readValueType(pbf, end);
  else if (field === ProfileField.PERIOD) message.period = pbf.readVarint(true);
  else if (field === ProfileField.COMMENT) readRepeated(pbf, end, () => message.comments.push(pbf.readVarint()));
}

export function readMessage(bytes: Uint8Array): PprofMessage {
  const pbf = new PbfReader(bytes);
  const message: PprofMessage = {
    sampleTypes: [],
    sampleExtents: [],
    mappings: new Map(),
    locations: new Map(),
    functions: new Map(),
    strings: [],
    timeNs: 0,
    durationNs: 0,
    periodType: { type: 0, unit: 0 },
    period: 0,
    comments: [],
    isDamaged: false,
  };
  try {
    forEachField(pbf, bytes.length, (field) => readProfileField(pbf, field, message));
  } catch {
    message.isDamaged = true;
  }
  return message;
}

/** Null where it is damaged. */
export function readSample(bytes: Uint8Array): PprofSample | null {
  const pbf = new PbfReader(bytes);
  const end = bytes.length;
  const sample: PprofSample = { locations: [], values: [], labels: [] };
  try {
    forEachField(pbf, end, (field) => {
      if (field === 1) readRepeated(pbf, end, () => sample.locations.push(readId(pbf)));
      else if (field === 2) readRepeated(pbf, end, () => sample.values.push(pbf.readVarint(true)));
      else if (field === 3) {
        const [, key, text, amount] = readNumbers(pbf, end).map(Number);
        sample.labels.push({ key, text, amount });
      }
    });
    return sample;
  } catch {
    return null;
  }
}

const NUMERIC_FIELDS = new Set([7, 8, 9, 10, 12, 13, 14, 15]);
/** So many well-formed fields do not come about by chance. */
const CONVINCING_FIELDS = 24;

/** pprof has no magic number, so its start must be fields of profile.proto, each with the right wire type. */
export function looksLikePprof(head: Uint8Array): boolean {
  const pbf = new PbfReader(head);
  const seen = new Set<number>();
  let hasEmptyString = false;
  let count = 0;
  try {
    for (; pbf.pos < head.length && count < CONVINCING_FIELDS; count++) {
      const key = pbf.readVarint();
      const [field, type] = [Math.floor(key / 8), key % 8];
      const expected = NUMERIC_FIELDS.has(field) ? VARINT : BYTES;
      if (field < 1 || field > ProfileField.LAST || (type !== expected && field !== ProfileField.COMMENT)) return false;
      if (field === ProfileField.STRING && !seen.has(field)) hasEmptyString = head[pbf.pos] === 0;
      if (field === ProfileField.STRING && !hasEmptyString) return false;
      seen.add(field);
      pbf.skip(key);
    }
  } catch {
    return false;
  }
  if (count === CONVINCING_FIELDS) return hasEmptyString || head.subarray(0, pbf.pos).some((byte) => byte < 8);
  return hasEmptyString && seen.has(ProfileField.SAMPLE_TYPE);
}
