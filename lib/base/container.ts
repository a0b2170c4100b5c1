// The one form in which structured data is stored: a 16-byte preamble (magic, format version, header length), a JSON
// header, and a body that the header points into for whatever JSON would make large.
import { asBuffer, chunksOf, sliceSource, type ByteSource } from './byte-source';
import { COLUMN_TYPES, type Column } from './columns';
import { InputError } from './errors';

const MAGIC = 'TICKSCOP';
const PREAMBLE_BYTES = 16;

/** Marks a value to be stored apart from the header, and read only when it is first used. */
export class Section {
  constructor(readonly value: unknown) {}
}

/** Marks a file's contents, which come back as a ByteSource. A source that occurs twice is stored once. */
export class Contents {
  constructor(readonly source: ByteSource) {}
}

type Extent = [offset: number, bytes: number];
type Reference =
  { $: keyof typeof COLUMN_TYPES | 'section' | 'contents'; at: Extent } | { $: 'bigint' | 'number'; text: string };

class BodyWriter {
  readonly parts: Iterable<Uint8Array>[] = [];
  private readonly extentOfSource = new Map<ByteSource, Extent>();
  private bytes = 0;

  json(value: unknown): Buffer {
    const replace = (held: unknown): unknown => this.referenceTo(held) ?? held;
    // The holder's value, because JSON.stringify has already turned a Buffer into an array of numbers.
    const text = JSON.stringify(value, function (this: Record<string, unknown>, key) {
      return replace(this[key]);
    });
    return Buffer.from(text);
  }

  private referenceTo(value: unknown): Reference | null {
    if (typeof value === 'bigint') return { $: 'bigint', text: value.toString() };
    if (typeof value === 'number' && !Number.isFinite(value)) return { $: 'number', text: String(value) };
    if (value instanceof Section) return { $: 'section', at: this.appendBytes(this.json(value.value)) };
    if (value instanceof Contents) return { $: 'contents', at: this.appendSource(value.source) };
    if (!ArrayBuffer.isView(value)) return null;
    const type = (Object.keys(COLUMN_TYPES) as (keyof typeof COLUMN_TYPES)[]).find(
      (name) => value instanceof COLUMN_TYPES[name],
    );
    if (!type) throw new Error(`A ${value.constructor.name} cannot be stored.`);
    return { $: type, at: this.appendBytes(new Uint8Array(value.buffer, value.byteOffset, value.byteLength)) };
  }

  private appendSource(source: ByteSource): Extent {
    if (!this.extentOfSource.has(source)) this.extentOfSource.set(source, this.append(chunksOf(source), source.size));
    return this.extentOfSource.get(source)!;
  }

  private appendBytes(bytes: Uint8Array): Extent {
    return this.append([bytes], bytes.length);
  }

  private append(chunks: Iterable<Uint8Array>, size: number): Extent {
    const offset = this.bytes;
    this.parts.push(chunks);
    this.bytes += size;
    return [offset, size];
  }
}

/** The bytes to write one after another. Columns are not copied. */
export function* writeContainer(version: number, value: object): Generator<Uint8Array> {
  const body = new BodyWriter();
  const header = body.json(value);
  const preamble = Buffer.alloc(PREAMBLE_BYTES, MAGIC);
  preamble.writeUInt32LE(version, 8);
  preamble.writeUInt32LE(header.length, 12);
  yield preamble;
  yield header;
  for (const chunks of body.parts) yield* chunks;
}

export function sliceExactly(source: ByteSource, offset: number, length: number): ByteSource {
  if (offset + length > source.size) throw new InputError('The stored report is cut short. Analyse the upload again.');
  return sliceSource(source, offset, length);
}

export function readExactly(source: ByteSource, offset: number, length: number): Buffer {
  return asBuffer(sliceExactly(source, offset, length).read(0, length));
}

function revive(value: unknown, body: ByteSource): unknown {
  if (typeof value !== 'object' || value === null) return value;
  if ('$' in value) return follow(value as Reference, body);
  const holder = value as Record<string, unknown>;
  for (const key in holder) {
    const held = holder[key];
    if (typeof held !== 'object' || held === null) continue;
    if ((held as Reference).$ === 'section') defineLazy(holder, key, () => revive(held, body));
    else holder[key] = revive(held, body);
  }
  return value;
}

function follow(reference: Reference, body: ByteSource): unknown {
  if ('text' in reference) return reference.$ === 'bigint' ? BigInt(reference.text) : Number(reference.text);
  if (reference.$ === 'contents') return sliceExactly(body, ...reference.at);
  const bytes = readExactly(body, ...reference.at);
  return reference.$ === 'section' ? revive(JSON.parse(bytes.toString()), body) : columnOver(bytes, reference.$);
}

function columnOver(bytes: Uint8Array, type: keyof typeof COLUMN_TYPES): Column {
  const constructor = COLUMN_TYPES[type];
  const width = constructor.BYTES_PER_ELEMENT;
  const aligned = bytes.byteOffset % width === 0 ? bytes : new Uint8Array(bytes);
  return new constructor(aligned.buffer as ArrayBuffer, aligned.byteOffset, aligned.length / width);
}

/** Gives `holder` a property whose value is made when it is first read. */
export function defineLazy(holder: object, key: string, make: () => unknown): void {
  const settle = (value: unknown): unknown => {
    Object.defineProperty(holder, key, { value, enumerable: true, writable: true, configurable: true });
    return value;
  };
  Object.defineProperty(holder, key, { get: () => settle(make()), set: settle, enumerable: true, configurable: true });
}

/** `source` must stay readable for as long as the value is in use. Of a stored list, `item` picks one to be the value. */
export function readContainer(
  source: ByteSource,
  latestVersion: number,
  item?: number,
): { version: number; value: unknown } {
  const preamble = readExactly(source, 0, PREAMBLE_BYTES);
  if (preamble.toString('latin1', 0, MAGIC.length) !== MAGIC) {
    throw new InputError('The stored report is damaged. Analyse the upload again.');
  }
  const version = preamble.readUInt32LE(8);
  if (version > latestVersion) {
    throw new InputError(
      `The stored report has format version ${version}, and this Tickscope reads up to ${latestVersion}. Upgrade it.`,
    );
  }
  const header = readExactly(source, PREAMBLE_BYTES, preamble.readUInt32LE(12));
  const body = sliceSource(source, PREAMBLE_BYTES + header.length, source.size);
  const stored = JSON.parse(header.toString());
  return { version, value: revive(item === undefined ? stored : stored[item], body) };
}
