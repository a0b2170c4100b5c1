import { PbfReader } from 'pbf';
import { Profile as Pprof, Sample } from 'pprof-format';

/** A profile.proto message. Its fields that stand for text are indexes into `strings`. */
export interface PprofMessage {
  fields: Pprof;
  strings: string[];
  /** Left as bytes, and decoded one at a time by `readSample`: as objects they would take many times the memory. */
  samples: Uint8Array[];
  /** The bytes ended, or made no sense, before the message did. */
  isDamaged: boolean;
}

const VARINT = 0;
const BYTES = 2;
const ProfileField = { SAMPLE_TYPE: 1, SAMPLE: 2, STRING: 6, COMMENT: 13, LAST: 15 } as const;

/** The library reads a message whole or not at all, so it is given only the fields that lie before any cut. */
export function readMessage(bytes: Uint8Array): PprofMessage {
  const pbf = new PbfReader(bytes);
  const [samples, others]: Uint8Array[][] = [[], []];
  let isDamaged = false;
  try {
    while (pbf.pos < bytes.length) {
      const start = pbf.pos;
      const key = pbf.readVarint();
      const isSample = key === ProfileField.SAMPLE * 8 + BYTES;
      const sample = isSample ? pbf.readBytes() : pbf.skip(key);
      if (pbf.pos > bytes.length) throw new RangeError('A field runs past its message.');
      if (sample) samples.push(sample);
      else others.push(bytes.subarray(start, pbf.pos));
    }
  } catch {
    isDamaged = true;
  }
  const whole = attempt(() => Pprof.decode(Buffer.concat(others)));
  const fields = whole ?? Pprof.decode(Buffer.concat(others.filter((field) => attempt(() => Pprof.decode(field)))));
  return { fields, strings: fields.stringTable.strings, samples, isDamaged: isDamaged || !whole };
}

/** Null where it is damaged. */
export function readSample(bytes: Uint8Array): Sample | null {
  return attempt(() => Sample.decode(bytes));
}

function attempt<Message>(decode: () => Message): Message | null {
  try {
    return decode();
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

/** The library gives a negative number as a large unsigned one. */
export function signed(value: number | bigint): number {
  return typeof value === 'bigint' ? Number(BigInt.asIntN(64, value)) : value;
}
