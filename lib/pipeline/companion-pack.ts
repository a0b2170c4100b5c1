import { asBuffer, chunksOf, sliceSource, type ByteSource } from '@/lib/base/byte-source';
import { InputError } from '@/lib/base/errors';
import type { SymbolFile } from '@/lib/profile/symbol-file';

/**
 * An upload's symbol files and text members in one blob, so that hundreds of members cost one write, and one that
 * several captures share is stored once. The contents come first. Then each capture has an 8-byte magic, the length
 * of a JSON index, and the index, which points into the contents.
 */
const MAGIC = 'TICKPAK2';
/** A pack of one capture. Its contents follow the index, and offsets count from there. */
const FIRST_MAGIC = 'TICKPAK1';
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

/** `starts` says where each capture's index lies in the pack. */
export function packCompanions(captures: Companions[]): { chunks: Iterable<Uint8Array>; starts: number[] } {
  const extents = new Map<ByteSource, Extent>();
  let bytes = 0;
  const append = (size: number): number => (bytes += size) - size;
  const place = (source: ByteSource): Extent => {
    const extent = extents.get(source) ?? [append(source.size), source.size];
    extents.set(source, extent);
    return extent;
  };
  const indexes = captures.map(({ symbolFiles, texts }) => {
    const index: Index = {
      symbolFiles: symbolFiles.map(({ kind, name, origin, source }) => ({ kind, name, origin, at: place(source) })),
      texts: texts.map(({ path, source }) => ({ path, at: place(source) })),
    };
    const json = Buffer.from(JSON.stringify(index));
    const preamble = Buffer.alloc(PREAMBLE_BYTES, MAGIC);
    preamble.writeUInt32LE(json.length, MAGIC.length);
    return Buffer.concat([preamble, json]);
  });
  function* chunks(): Generator<Uint8Array> {
    for (const source of extents.keys()) yield* chunksOf(source);
    yield* indexes;
  }
  return { chunks: chunks(), starts: indexes.map((index) => append(index.length)) };
}

export function unpackCompanions(pack: ByteSource, start: number): Companions {
  const damaged = (): Error => new InputError('The capture’s stored files are damaged. Analyse the upload again.');
  const slice = (offset: number, size: number): ByteSource => {
    if (offset + size > pack.size) throw damaged();
    return sliceSource(pack, offset, size);
  };
  const read = (offset: number, size: number): Buffer => asBuffer(slice(offset, size).read(0, size));
  const preamble = read(start, PREAMBLE_BYTES);
  const magic = preamble.toString('latin1', 0, MAGIC.length);
  if (magic !== MAGIC && magic !== FIRST_MAGIC) throw damaged();
  const indexBytes = preamble.readUInt32LE(MAGIC.length);
  const index = JSON.parse(read(start + PREAMBLE_BYTES, indexBytes).toString()) as Index;
  const contentsStart = magic === FIRST_MAGIC ? PREAMBLE_BYTES + indexBytes : 0;
  const sourceAt = ([offset, size]: Extent): ByteSource => slice(contentsStart + offset, size);
  return {
    symbolFiles: index.symbolFiles.map(({ at, ...file }) => ({ ...file, source: sourceAt(at) })),
    texts: index.texts.map(({ path, at }) => ({ path, source: sourceAt(at) })),
  };
}
