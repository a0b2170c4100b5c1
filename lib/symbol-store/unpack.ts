// Runs inside a job worker, because it parses files that users sent.
import { createHash } from 'node:crypto';
import { join } from 'node:path';
import { chunksOf } from '@/lib/base/byte-source';
import { InputError, LimitError } from '@/lib/base/errors';
import { writeParts } from '@/lib/base/local-files';
import type { SymbolFile } from '@/lib/profile/symbol-file';
import { readSymbolFiles } from '@/lib/reading/read-symbols';
import type { IncomingSymbolFile } from '@/lib/store/symbol-files';
import { describeElf } from '@/lib/symbols/describe-elf';
import { parseManifest } from '@/lib/symbols/text/manifest';
import { buildKey, hostKey, stemOf, storable } from './keys';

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

function writeOut({ kind, name, source }: SymbolFile, path: string): Omit<IncomingSymbolFile, keyof Identity> {
  const hash = createHash('sha256');
  function* hashed(): Generator<Uint8Array> {
    for (const chunk of chunksOf(source)) {
      hash.update(chunk);
      yield chunk;
    }
  }
  writeParts(path, hashed());
  return { id: hash.digest('hex'), kind, name: storable(name), stem: stemOf(name), bytes: source.size, path };
}

/** Writes each symbol file in what was sent to `folder`, under a number. */
export async function unpackSymbols(input: {
  name: string;
  path: string;
  folder: string;
  isLoose?: boolean;
}): Promise<UnpackedSymbols> {
  const { files, warnings, close } = await readSymbolFiles([{ name: input.name, path: input.path }]);
  try {
    const unpacked = files.flatMap((found, index) => {
      const file = input.isLoose ? { ...found, name: found.name.replace(`${input.name}/`, '') } : found;
      try {
        return [{ ...identify(file), ...writeOut(file, join(input.folder, `${index}.symbols`)) }];
      } catch (error) {
        if (!(error instanceof InputError) || error instanceof LimitError) throw error;
        warnings.push(`${file.name} was left out: ${error.message}.`);
        return [];
      }
    });
    return { files: unpacked, warnings };
  } finally {
    close();
  }
}
