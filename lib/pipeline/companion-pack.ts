import { asBuffer, chunksOf, sliceSource, type ByteSource } from '@/lib/base/byte-source';
import { InputError } from '@/lib/base/errors';
import type { SymbolFile } from '@/lib/profile/symbol-file';

/**
 * A capture's symbol files and text members in one blob, so that hundreds of members cost one write:
 * an 8-byte magic, the length of a JSON index, the index, then the contents that it points into.
 */
const MAGIC = 'TICKPAK1';
const PREAMBLE_BYTES = 12;

export interface TextFile {
  path: string;
  source: ByteSource;
}

export interface Companions {
  symbolFiles: SymbolFile[];
  texts: TextFile[];
}

type Extent = [offset: number, bytes: number];

interface Index {
  symbolFiles: (Omit<SymbolFile, 'source'> & { at: Extent })[];
  texts: { path: string; at: Extent }[];
}

export function* packCompanions({ symbolFiles, texts }: Companions): Generator<Uint8Array> {
  // kallsyms and maps are in both lists, and are stored once.
  const extents = new Map<ByteSource, Extent>();
  let bytes = 0;
  const place = (source: ByteSource): Extent => {
    const extent = extents.get(source) ?? [(bytes += source.size) - source.size, source.size];
    extents.set(source, extent);
    return extent;
  };
  const index: Index = {
    symbolFiles: symbolFiles.map(({ kind, name, origin, source }) => ({ kind, name, origin, at: place(source) })),
    texts: texts.map(({ path, source }) => ({ path, at: place(source) })),
  };
  const json = Buffer.from(JSON.stringify(index));
  const preamble = Buffer.alloc(PREAMBLE_BYTES, MAGIC);
  preamble.writeUInt32LE(json.length, MAGIC.length);
  yield preamble;
  yield json;
  for (const source of extents.keys()) yield* chunksOf(source);
}

export function unpackCompanions(pack: ByteSource): Companions {
  const preamble = asBuffer(pack.read(0, PREAMBLE_BYTES));
  if (preamble.length < PREAMBLE_BYTES || preamble.toString('latin1', 0, MAGIC.length) !== MAGIC) {
    throw new InputError('The capture’s stored files are damaged. Analyse the upload again.');
  }
  const indexBytes = preamble.readUInt32LE(MAGIC.length);
  const index = JSON.parse(asBuffer(pack.read(PREAMBLE_BYTES, indexBytes)).toString()) as Index;
  const sourceAt = ([offset, size]: Extent): ByteSource =>
    sliceSource(pack, PREAMBLE_BYTES + indexBytes + offset, size);
  return {
    symbolFiles: index.symbolFiles.map(({ at, ...file }) => ({ ...file, source: sourceAt(at) })),
    texts: index.texts.map(({ path, at }) => ({ path, source: sourceAt(at) })),
  };
}
