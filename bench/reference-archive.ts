import { execFileSync } from 'node:child_process';
import { existsSync, renameSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { corpusArchive } from '@/tests/support/reports';
import { hasCorpus, sharedTool } from '@/tests/support/shared';

/** The path of a real PostgreSQL capture, grown to 32 CPUs. It is made once. */
export function referenceArchive(repeats = '1'): string {
  if (!hasCorpus) throw new Error('Name an archive: there is no reference corpus beside the project to grow one from.');
  const path = join(tmpdir(), `tickscope-bench-postgres-16x${repeats}.tgz`);
  if (!existsSync(path)) {
    console.error(`Growing ${path}…`);
    execFileSync('python3', [
      sharedTool('scale-ki'),
      corpusArchive('postgres'),
      `${path}.part`,
      '--copies',
      '16',
      '--repeats',
      repeats,
    ]);
    renameSync(`${path}.part`, path);
  }
  return path;
}
