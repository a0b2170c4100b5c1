import { chunksOf, type ByteSource } from '@/lib/base/byte-source';
import { formatBytes } from '@/lib/base/format';
import { Budget } from './budget';
import { ByteReader, DamageError } from './byte-reader';
import { compressionOf, withoutCompressionSuffix } from './compression';
import type { Entry } from './entry';
import { fileEntries, READ_BYTES } from './files';
import type { Member } from './member';
import { cpioEntries, debEntries, isCpio, isDeb, isRpm, rpmEntries } from './packages';
import type { Spool } from './spool';
import { isTarHeader, tarEntries } from './tar';
import { asPlainUtf8, isText } from './text';
import { isZip, zipEntries } from './zip';

/** A file or folder on this machine, stored bytes, or a stream. `name` is what messages call it. */
export type Input = { name: string } & (
  { path: string } | { source: ByteSource } | { chunks: AsyncIterable<Uint8Array> }
);

/** Something wrong with the packing of `path`, or of a file inside it. */
export interface Damage {
  path: string;
  message: string;
  /** For a break, the innermost file that it falls in. */
  brokeIn?: string;
}

export interface WalkOptions {
  spool: Spool;
  visit(member: Member): Promise<void>;
  /** Called with the share of the input that has been read, when its size is known. */
  onProgress?(fraction: number): void;
}

const HEAD_BYTES = 2 ** 16;

/** A stream on its way to being a member. */
interface Layer {
  path: string;
  name: string;
  depth: number;
  reader: ByteReader;
  source?: ByteSource;
}

/** Member names are labels: `..` and leading slashes are dropped, so that none can pose as lying elsewhere. */
function childPath(parent: string, name: string): string {
  return [parent, ...name.split('/').filter((part) => !['', '.', '..'].includes(part))].join('/');
}

class Walk {
  readonly damage: Damage[] = [];
  private readonly budget = new Budget();
  private totalBytes = 0;

  constructor(private readonly options: WalkOptions) {}

  async run(inputs: Input[]): Promise<void> {
    const entries = inputs.flatMap((input): Entry[] => {
      if ('chunks' in input) return [input];
      if ('source' in input) return [{ ...input, chunks: chunksOf(input.source, READ_BYTES) }];
      return fileEntries(input.name, input.path, (message) => this.damage.push({ path: input.name, message }));
    });
    this.totalBytes = entries.reduce((sum, entry) => sum + (entry.source?.size ?? 0), 0);
    for (const entry of entries) {
      const end = this.budget.packedBytes + (entry.source?.size ?? 0);
      await this.openEntry(entry.name, { ...entry, chunks: this.counted(entry.chunks) }, 0);
      this.advance(Math.max(0, end - this.budget.packedBytes));
    }
  }

  private async *counted(chunks: Entry['chunks']): AsyncGenerator<Uint8Array> {
    for await (const chunk of chunks) {
      this.advance(chunk.length);
      yield chunk;
    }
  }

  private advance(bytes: number): void {
    this.budget.packedBytes += bytes;
    if (this.totalBytes > 0) this.options.onProgress?.(Math.min(1, this.budget.packedBytes / this.totalBytes));
  }

  private async openEntry(path: string, entry: Entry, depth: number): Promise<void> {
    this.budget.addMember(path, entry.holeBytes);
    const name = path.slice(path.lastIndexOf('/') + 1);
    await this.open({ path, name, depth, reader: new ByteReader(entry.chunks), source: entry.source });
  }

  private async open(layer: Layer): Promise<void> {
    const { path, reader } = layer;
    try {
      const head = await reader.peek(HEAD_BYTES);
      const compression = compressionOf(head);
      const entries = compression ? null : this.entriesOf(layer, head);
      if (compression) {
        // A tar and its compression are one level; compression on compression is another.
        const depth = layer.depth + 0.5;
        this.budget.enter(path, depth);
        const inflated = new ByteReader(this.budget.inflating(path, compression.decompress(reader)));
        const name = withoutCompressionSuffix(layer.name);
        await this.open({ path, name, depth, reader: inflated });
      } else if (entries) {
        await this.openContainer(layer, entries);
      } else {
        await this.options.visit(await this.memberOf(layer, head));
        if (reader.damage) this.tellBreak(layer, path, reader.damage);
      }
    } finally {
      await reader.close();
    }
  }

  private entriesOf(layer: Layer, head: Buffer): AsyncIterable<Entry> | null {
    const { path, reader } = layer;
    if (isTarHeader(head)) {
      return tarEntries(reader, (cause) => {
        this.damage.push({ path, message: `${path}: ${formatBytes(reader.position)} in, there is ${cause}.` });
      });
    }
    if (isDeb(head)) return debEntries(reader);
    if (isRpm(head)) return rpmEntries(reader);
    if (isCpio(head)) return cpioEntries(reader);
    return isZip(head) ? this.zipEntriesOf(layer) : null;
  }

  private async *zipEntriesOf({ path, reader, source: file }: Layer): AsyncGenerator<Entry> {
    const read = (offset: number, length: number): Uint8Array => {
      const bytes = file!.read(offset, length);
      this.advance(bytes.length);
      return bytes;
    };
    const source = file ? { size: file.size, read } : await this.options.spool.keep(reader.take());
    const onSkipped = (name: string, cause: string): void => {
      this.damage.push({ path, message: `${childPath(path, name)} is left out: ${cause}.` });
    };
    for await (const entry of zipEntries(source, path, onSkipped)) {
      yield { ...entry, chunks: this.budget.inflating(path, entry.chunks) };
    }
  }

  private async openContainer(layer: Layer, entries: AsyncIterable<Entry>): Promise<void> {
    const depth = Math.floor(layer.depth) + 1;
    this.budget.enter(layer.path, depth);
    let lastPath = layer.path;
    try {
      for await (const entry of entries) {
        lastPath = childPath(layer.path, entry.name);
        await this.openEntry(lastPath, entry, depth);
      }
      if (layer.reader.damage) throw new DamageError(layer.reader.damage);
    } catch (error) {
      if (!(error instanceof DamageError)) throw error;
      this.tellBreak(layer, lastPath, layer.reader.damage ?? error.message);
    }
  }

  /** A break shows in every layer around it, innermost first. The outermost archive that it ends tells of it. */
  private tellBreak(layer: Layer, lastPath: string, cause: string): void {
    const { path, reader } = layer;
    const inner = this.damage.at(-1);
    const isSameBreak = inner?.brokeIn !== undefined && lastPath !== path && inner.path === lastPath;
    const brokeIn = isSameBreak ? this.damage.pop()!.brokeIn! : lastPath;
    const where = brokeIn === path ? `after ${formatBytes(reader.position)}` : `at ${brokeIn.slice(path.length + 1)}`;
    const message = /(data|length) check|checksum/.test(cause)
      ? `${path} fails its checksum: it was changed on the way, and some of what was read may be wrong.`
      : `${path} breaks off ${where} (${cause}). Only what came before that was read.`;
    this.damage.push({ path, message, brokeIn });
  }

  private async memberOf(layer: Layer, rawHead: Buffer): Promise<Member> {
    const isTextFile = isText(rawHead);
    const converted = isTextFile ? asPlainUtf8(rawHead, layer.reader.take()) : null;
    const reader = converted ? new ByteReader(converted) : layer.reader;
    const source = converted ? undefined : layer.source;
    return {
      path: layer.path,
      name: layer.name,
      head: converted ? await reader.peek(HEAD_BYTES) : rawHead,
      isText: isTextFile,
      chunks: () => reader.take(),
      seekable: async () => source ?? this.options.spool.keep(reader.take()),
      wasCut: () => layer.reader.damage !== null,
    };
  }
}

/** Takes off every layer of packing, and visits each file inside in one pass. Returns what was found damaged. */
export async function walk(inputs: Input[], options: WalkOptions): Promise<Damage[]> {
  const state = new Walk(options);
  await state.run(inputs);
  return state.damage;
}
