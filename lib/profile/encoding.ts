import { asBuffer, type ByteSource } from '@/lib/base/byte-source';
import type { Column } from '@/lib/base/columns';
import { InputError } from '@/lib/base/errors';
import type { Profile } from './profile';
import type { Report } from './report';

/**
 * The stored form of a profile or report: a 16-byte preamble (magic, version, header length), a JSON header that
 * mirrors the model, and a body of columns that the header points into. See docs/architecture.md.
 */
export const FORMAT_VERSION = 1;

const MAGIC = 'TICKSCOP';
const PREAMBLE_BYTES = 16;
const COLUMN_TYPES = { Uint8Array, Int16Array, Uint16Array, Int32Array, Uint32Array, Float64Array };

/** Large sections that most queries never touch. They are read from the source on first use. */
const LAZY_SECTIONS = ['addressSpaces', 'scheduler', 'savedStacks', 'labels'] as const;

type Extent = [offset: number, bytes: number];
type Reference =
  | { $: keyof typeof COLUMN_TYPES; at: Extent }
  | { $: 'bigint' | 'number'; text: string }
  | { $: 'section'; at: Extent };

class BodyWriter {
  readonly parts: Uint8Array[] = [];
  private bytes = 0;

  json(value: unknown): Buffer {
    const replace = (held: unknown): unknown => this.referenceTo(held);
    // The holder's value, because JSON.stringify has already turned a Buffer into an array of numbers.
    const text = JSON.stringify(value, function (this: Record<string, unknown>, key) {
      return replace(this[key]);
    });
    return Buffer.from(text);
  }

  profile(profile: Profile): object {
    const sections = LAZY_SECTIONS.map((key) => [key, { $: 'section', at: this.append(this.json(profile[key])) }]);
    return { ...profile, ...Object.fromEntries(sections) };
  }

  private referenceTo(value: unknown): unknown {
    if (typeof value === 'bigint') return { $: 'bigint', text: value.toString() };
    if (typeof value === 'number' && !Number.isFinite(value)) return { $: 'number', text: String(value) };
    if (!ArrayBuffer.isView(value)) return value;
    const type = Object.entries(COLUMN_TYPES).find(([, constructor]) => value instanceof constructor);
    if (!type) throw new Error(`A ${value.constructor.name} cannot be stored.`);
    return { $: type[0], at: this.append(new Uint8Array(value.buffer, value.byteOffset, value.byteLength)) };
  }

  private append(part: Uint8Array): Extent {
    this.parts.push(part);
    this.bytes += part.length;
    return [this.bytes - part.length, part.length];
  }
}

function encode(describe: (body: BodyWriter) => object): Uint8Array[] {
  const body = new BodyWriter();
  const header = body.json(describe(body));
  const preamble = Buffer.alloc(PREAMBLE_BYTES);
  preamble.write(MAGIC);
  preamble.writeUInt32LE(FORMAT_VERSION, 8);
  preamble.writeUInt32LE(header.length, 12);
  return [preamble, header, ...body.parts.filter((part) => part.length > 0)];
}

/** The parts to write one after another. Columns are not copied. */
export function encodeProfile(profile: Profile): Uint8Array[] {
  return encode((body) => ({ profile: body.profile(profile) }));
}

export function encodeReport({ profile, names, queryIndex }: Report): Uint8Array[] {
  return encode((body) => ({ profile: body.profile(profile), names, queryIndex }));
}

class BodyReader {
  constructor(
    private readonly source: ByteSource,
    private readonly start: number,
  ) {}

  json(bytes: Uint8Array): unknown {
    return this.revive(JSON.parse(asBuffer(bytes).toString()));
  }

  private revive(value: unknown): unknown {
    if (typeof value !== 'object' || value === null) return value;
    if ('$' in value) return this.follow(value as Reference);
    const holder = value as Record<string, unknown>;
    for (const key in holder) {
      const held = holder[key];
      if (typeof held !== 'object' || held === null) continue;
      if ((held as Reference).$ === 'section') defineLazy(holder, key, () => this.revive(held));
      else holder[key] = this.revive(held);
    }
    return value;
  }

  private follow(reference: Reference): unknown {
    if ('text' in reference) return reference.$ === 'bigint' ? BigInt(reference.text) : Number(reference.text);
    const [offset, length] = reference.at;
    const bytes = this.source.read(this.start + offset, length);
    if (bytes.length !== length) throw new InputError('The stored profile is cut short. Analyse the upload again.');
    return reference.$ === 'section' ? this.json(bytes) : columnOver(bytes, reference.$);
  }
}

function columnOver(bytes: Uint8Array, type: keyof typeof COLUMN_TYPES): Column {
  const constructor = COLUMN_TYPES[type];
  const width = constructor.BYTES_PER_ELEMENT;
  const aligned = bytes.byteOffset % width === 0 ? bytes : new Uint8Array(bytes);
  return new constructor(aligned.buffer as ArrayBuffer, aligned.byteOffset, aligned.length / width);
}

function defineLazy(holder: object, key: string, load: () => unknown): void {
  const settle = (value: unknown): unknown => {
    Object.defineProperty(holder, key, { value, enumerable: true, writable: true, configurable: true });
    return value;
  };
  Object.defineProperty(holder, key, { get: () => settle(load()), set: settle, enumerable: true, configurable: true });
}

function decode(source: ByteSource): unknown {
  const preamble = asBuffer(source.read(0, PREAMBLE_BYTES));
  if (preamble.length < PREAMBLE_BYTES || preamble.toString('latin1', 0, 8) !== MAGIC) {
    throw new InputError('The stored profile is damaged. Analyse the upload again.');
  }
  const version = preamble.readUInt32LE(8);
  if (version > FORMAT_VERSION) {
    throw new InputError(
      `The stored profile has format version ${version}, and this Tickscope reads up to ${FORMAT_VERSION}. Upgrade it.`,
    );
  }
  const headerBytes = preamble.readUInt32LE(12);
  const header = source.read(PREAMBLE_BYTES, headerBytes);
  if (header.length !== headerBytes) throw new InputError('The stored profile is cut short. Analyse the upload again.');
  return new BodyReader(source, PREAMBLE_BYTES + headerBytes).json(header);
}

/** `source` must stay readable for as long as the result is in use: some sections are read on first use. */
export function decodeProfile(source: ByteSource): Profile {
  return (decode(source) as { profile: Profile }).profile;
}

/** `source` must stay readable for as long as the result is in use: some sections are read on first use. */
export function decodeReport(source: ByteSource): Report {
  return decode(source) as Report;
}
