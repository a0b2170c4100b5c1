// A source tree has too many files for a row and a blob each, so those of one attachment are stored as one file.
import type { ByteSource } from '@/lib/base/byte-source';
import { Contents, readContainer, writeContainer } from '@/lib/base/container';
import type { SymbolFile } from '@/lib/profile/symbol-file';

const PACK_VERSION = 1;

type PackedFile = Pick<SymbolFile, 'name' | 'source'>;

export function packSources(files: PackedFile[]): Iterable<Uint8Array> {
  return writeContainer(
    PACK_VERSION,
    files.map(({ name, source }) => ({ name, source: new Contents(source) })),
  );
}

export function unpackSources(pack: ByteSource): PackedFile[] {
  return readContainer(pack, PACK_VERSION).value as PackedFile[];
}
