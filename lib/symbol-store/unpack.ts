// Runs inside a job worker, because it parses files that users sent.
import { createHash } from 'node:crypto';
import { join } from 'node:path';
import { chunksOf } from '@/lib/base/byte-source';
import { InputError, LimitError } from '@/lib/base/errors';
import { plural } from '@/lib/base/format';
import { writeParts } from '@/lib/base/local-files';
import type { SymbolFile } from '@/lib/profile/symbol-file';
import { readSymbolFiles, type Sought } from '@/lib/reading/read-symbols';
import type { IncomingSymbolFile } from '@/lib/store/symbol-files';
import { describeElf } from '@/lib/symbols/describe-elf';
import { parseManifest } from '@/lib/symbols/text/manifest';
import { buildKey, hostKey, stemOf, storable } from './keys';
import { packSources } from './source-pack';

export interface UnpackedSymbols {
  files: IncomingSymbolFile[];
  warnings: string[];
}

type Identity = Pick<IncomingSymbolFile, 'buildId' | 'contents' | 'storeKey'>;

function identify(file: SymbolFile): Identity {
  if (file.kind === 'elf') {
    const { buildId, contents } = describeElf(file.source);
    return { buildId, contents, storeKey: buildId && buildKey(buildId) };
  }
  const host = file.kind === 'manifest' ? parseManifest(file.source, file.name).host : null;
  return { buildId: null, contents: '', storeKey: host ? hostKey(host) : null };
}

function writeOut(
  { kind, name }: Pick<SymbolFile, 'kind' | 'name'>,
  chunks: Iterable<Uint8Array>,
  path: string,
): Omit<IncomingSymbolFile, keyof Identity> {
  const hash = createHash('sha256');
  let bytes = 0;
  function* hashed(): Generator<Uint8Array> {
    for (const chunk of chunks) {
      hash.update(chunk);
      bytes += chunk.length;
      yield chunk;
    }
  }
  writeParts(path, hashed());
  return { id: hash.digest('hex'), kind, name: storable(name), stem: stemOf(name), bytes, path };
}

/** Writes each symbol file in what was sent to `folder`, under a number, and all its source as one more. */
export async function unpackSymbols(input: {
  name: string;
  path: string;
  folder: string;
  isLoose?: boolean;
  sought?: Sought;
}): Promise<UnpackedSymbols> {
  const { files, warnings, close } = await readSymbolFiles([{ name: input.name, path: input.path }], input.sought);
  try {
    const named = files.map((file) =>
      input.isLoose ? { ...file, name: file.name.replace(`${input.name}/`, '') } : file,
    );
    const unpacked = named.flatMap((file, index): IncomingSymbolFile[] => {
      if (file.kind === 'source') return [];
      try {
        return [
          { ...identify(file), ...writeOut(file, chunksOf(file.source), join(input.folder, `${index}.symbols`)) },
        ];
      } catch (error) {
        if (!(error instanceof InputError) || error instanceof LimitError) throw error;
        warnings.push(`${file.name} was left out: ${error.message}.`);
        return [];
      }
    });
    const sources = named.filter(({ kind }) => kind === 'source');
    if (sources.length > 0) {
      const name = `${input.name} (${plural(sources.length, 'source file')})`;
      const pack = writeOut({ kind: 'source', name }, packSources(sources), join(input.folder, 'sources'));
      unpacked.push({ ...pack, buildId: null, contents: 'source', storeKey: null });
    }
    return { files: unpacked, warnings };
  } finally {
    close();
  }
}
