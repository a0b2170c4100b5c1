import { Readable } from 'node:stream';
import { crc32 } from 'node:zlib';
import type { Entry as ZipEntry } from 'yauzl';
import { asBuffer, chunksOf, sliceSource, type ByteSource } from '@/lib/base/byte-source';
import { limit, limitExceeded } from '@/lib/base/limits';
import { ByteReader, DamageError } from './byte-reader';
import { CUT_SHORT, type Entry } from './entry';
import { inflate } from './inflate';

const LOCAL_HEADER = Buffer.from('PK\x03\x04', 'latin1');
const LOCAL_HEADER_BYTES = 30;
const Method = { STORED: 0, DEFLATED: 8 } as const;
const Flag = { ENCRYPTED: 1, SIZES_FOLLOW: 8 } as const;

interface Listed {
  name: string;
  flags: number;
  method: number;
  dataStart: number;
  packedBytes: number;
  checksum?: number;
}

export function isZip(head: Buffer): boolean {
  const isEmptyZip = head.length === 22 && head.toString('latin1', 0, 4) === 'PK\x05\x06';
  return isEmptyZip || (head.subarray(0, 4).equals(LOCAL_HEADER) && head[5] < 32);
}

function localHeaderAt(source: ByteSource, offset: number): Listed | null {
  const header = asBuffer(source.read(offset, LOCAL_HEADER_BYTES));
  if (header.length < LOCAL_HEADER_BYTES || !header.subarray(0, 4).equals(LOCAL_HEADER)) return null;
  const nameBytes = header.readUInt16LE(26);
  return {
    name: asBuffer(source.read(offset + LOCAL_HEADER_BYTES, nameBytes)).toString(),
    flags: header.readUInt16LE(6),
    method: header.readUInt16LE(8),
    dataStart: offset + LOCAL_HEADER_BYTES + nameBytes + header.readUInt16LE(28),
    packedBytes: header.readUInt32LE(18),
  };
}

async function centralDirectory(source: ByteSource, path: string): Promise<ZipEntry[] | null> {
  const { default: yauzl } = await import('yauzl');
  class SourceReader extends yauzl.RandomAccessReader {
    override _readStreamForRange(start: number, end: number): Readable {
      return Readable.from([Buffer.from(source.read(start, end - start))]);
    }
  }
  // Names stay undecoded, or yauzl would refuse the archive over one like `../x`, which here is only a label.
  const options = { decodeStrings: false, validateEntrySizes: false };
  return new Promise((resolve, reject) => {
    yauzl.fromRandomAccessReader(new SourceReader(), source.size, options, (error, zip) => {
      if (error) return resolve(null);
      if (zip.entryCount > limit('members')) return reject(limitExceeded('members', path));
      const entries: ZipEntry[] = [];
      zip.on('entry', (entry: ZipEntry) => entries.push(entry));
      zip.on('end', () => resolve(entries)).on('error', () => resolve(null));
    });
  });
}

async function* contents(
  source: ByteSource,
  file: Listed,
  onEnd?: (packed: number) => void,
): AsyncGenerator<Uint8Array> {
  const packed = sliceSource(source, file.dataStart, file.packedBytes);
  const input = new ByteReader(chunksOf(packed));
  async function* unpacked(): AsyncGenerator<Uint8Array> {
    if (file.method === Method.DEFLATED) {
      yield* inflate(input, 'raw');
      return onEnd?.(input.position);
    }
    yield* input.take();
    if (packed.size < file.packedBytes) throw new DamageError(CUT_SHORT);
  }
  let checksum = 0;
  for await (const chunk of unpacked()) {
    checksum = crc32(chunk, checksum);
    yield chunk;
  }
  if (file.checksum !== undefined && checksum !== file.checksum) throw new DamageError('incorrect data check');
}

function obstacle({ flags, method }: Listed): string | null {
  if (flags & Flag.ENCRYPTED) return 'it is encrypted; pack it again without a password';
  if (method === Method.STORED || method === Method.DEFLATED) return null;
  return `zip compression method ${method} is not supported; pack it again with Deflate, or as a .tgz`;
}

function nextLocalHeader(source: ByteSource, from: number): Listed | null {
  const step = 2 ** 16;
  for (let offset = from; offset < source.size; offset += step) {
    const found = asBuffer(source.read(offset, step + LOCAL_HEADER.length)).indexOf(LOCAL_HEADER);
    if (found >= 0) return localHeaderAt(source, offset + found);
  }
  return null;
}

/** A cut zip has lost its directory, which comes last. Each file still has a header of its own. */
function* salvagedEntries(source: ByteSource): Generator<Entry> {
  for (let file = localHeaderAt(source, 0); file;) {
    const sizeIsKnown = !(file.flags & Flag.SIZES_FOLLOW) && file.packedBytes !== 0xffffffff;
    let packedBytes = sizeIsKnown ? file.packedBytes : 0;
    if (!obstacle(file) && !file.name.endsWith('/') && (sizeIsKnown || file.method === Method.DEFLATED)) {
      const extent = sizeIsKnown ? file : { ...file, packedBytes: source.size };
      yield { name: file.name, chunks: contents(source, extent, (used) => (packedBytes = used)) };
    }
    file = nextLocalHeader(source, file.dataStart + packedBytes);
  }
  throw new DamageError('the zip directory at its end is missing');
}

export async function* zipEntries(
  source: ByteSource,
  path: string,
  onSkipped: (name: string, cause: string) => void,
): AsyncGenerator<Entry> {
  const directory = await centralDirectory(source, path);
  if (!directory) return yield* salvagedEntries(source);
  for (const listed of directory) {
    // Older Windows tools write backslashes.
    const name = String(listed.fileName).replaceAll('\\', '/');
    if (name.endsWith('/')) continue;
    const local = localHeaderAt(source, listed.relativeOffsetOfLocalHeader);
    const cause = local ? obstacle(local) : 'its zip header is damaged';
    if (!local || cause) onSkipped(name, cause ?? '');
    else
      yield {
        name,
        chunks: contents(source, { ...local, packedBytes: listed.compressedSize, checksum: listed.crc32 }),
      };
  }
}
