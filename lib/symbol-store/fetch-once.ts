import type { Spool } from '@/lib/archive/spool';
import type { Report } from '@/lib/profile/report';
import type { SymbolFile } from '@/lib/profile/symbol-file';
import { ARTIFACTS, DebuginfodClient, DebuginfodMiss } from './debuginfod';
import type { DebuginfodSettings } from './debuginfod-settings';
import { symbolNeeds } from './facts';
import { BUILD_PREFIX } from './keys';

/** debuginfod for the command line, which stores nothing: the files live as long as the spool. */
export async function fetchOnce(
  report: Report,
  settings: DebuginfodSettings,
  spool: Spool,
): Promise<{ files: SymbolFile[]; warnings: string[] }> {
  const client = new DebuginfodClient(settings);
  const files: SymbolFile[] = [];
  const warnings = new Set<string>();
  for (const { key, path, isLacking } of symbolNeeds(report)) {
    if (!isLacking || !key.startsWith(BUILD_PREFIX)) continue;
    for (const artifact of ARTIFACTS) {
      try {
        const source = await client.fetch(key.slice(BUILD_PREFIX.length), artifact, (chunks) => spool.keep(chunks));
        files.push({
          kind: 'elf',
          name: path + (artifact === 'debuginfo' ? '.debug' : ''),
          origin: 'debuginfod',
          source,
        });
      } catch (error) {
        if (!(error instanceof DebuginfodMiss)) throw error;
        if (error.isFailure) warnings.add(`debuginfod: ${error.message}.`);
      }
    }
  }
  return { files, warnings: [...warnings] };
}
