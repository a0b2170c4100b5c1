import type { OpenFiles } from '@/lib/base/local-files';
import { decodeCompanions } from '@/lib/profile/encoding';
import type { SymbolFile } from '@/lib/profile/symbol-file';
import { unpackSources } from './source-pack';

/** Where a worker finds all of a report's symbol files: its capture's own, and those from elsewhere. */
export interface SymbolFilePaths {
  companionsPath: string;
  companionsAt: number;
  extraFiles: (Omit<SymbolFile, 'source'> & { path: string })[];
}

export function openSymbolFiles(
  files: OpenFiles,
  { companionsPath, companionsAt, extraFiles }: SymbolFilePaths,
): SymbolFile[] {
  const own = decodeCompanions(files.source(companionsPath), companionsAt).symbolFiles;
  const extra = extraFiles.flatMap(({ path, ...file }) => {
    const source = files.source(path);
    return file.kind === 'source'
      ? unpackSources(source).map((packed) => ({ ...file, ...packed }))
      : { ...file, source };
  });
  return [...own, ...extra];
}
