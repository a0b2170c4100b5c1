import { fileSource, type OpenFiles } from '@/lib/base/local-files';
import { decodeCompanions } from '@/lib/profile/encoding';
import type { SymbolFile } from '@/lib/profile/symbol-file';
import type { MaybeAttached } from './outcomes';
import { unpackSources } from './source-pack';

/** Where a worker finds all of a report's symbol files: its capture's own, and those from elsewhere. */
export interface SymbolFilePaths {
  companionsPath: string;
  companionsAt: number;
  extraFiles: (Omit<SymbolFile, 'source'> & MaybeAttached & { path: string })[];
}

export function openSymbolFiles(
  files: OpenFiles,
  { companionsPath, companionsAt, extraFiles }: SymbolFilePaths,
): (SymbolFile & MaybeAttached)[] {
  const own = decodeCompanions(files.source(companionsPath), companionsAt).symbolFiles;
  const taken = new Set(own.map(({ name }) => name));
  const extra = extraFiles.flatMap(({ path, ...file }) => {
    // There may be more of them than a process can hold open.
    const source = fileSource(path);
    if (file.kind === 'source') return unpackSources(source).map((packed) => ({ ...file, ...packed }));
    // A report tells of files by name, and a second try often has the first one's. Matching goes by a name's end.
    let { name } = file;
    for (let count = 2; taken.has(name); count++) name = `#${count}/${file.name}`;
    taken.add(name);
    return { ...file, name, isRenamed: name !== file.name, source };
  });
  return [...own, ...extra];
}
