import { execFileSync } from 'node:child_process';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll } from 'vitest';
import { fixture } from './shared';

export { perfCanRecord, perfCanTrace } from './tools';

/** A folder for one test file's programs and recordings, with perf's cache kept inside it. */
export function perfWorkshop() {
  const folder = mkdtempSync(join(tmpdir(), 'tickscope-perf-'));
  afterAll(() => rmSync(folder, { recursive: true, force: true }));
  const env = { ...process.env, HOME: folder, PERF_BUILDID_DIR: join(folder, '.debug'), DEBUGINFOD_URLS: '' };
  const run = (command: string, ...args: string[]) =>
    execFileSync(command, args, { cwd: folder, env, maxBuffer: 2 ** 28, stdio: ['ignore', 'pipe', 'pipe'] });
  return {
    folder,
    env,
    run,
    path: (name: string) => join(folder, name),
    /** Builds tests/fixtures/perf/workload.c. */
    build(name: string, ...flags: string[]) {
      run(
        'gcc',
        '-O1',
        '-fno-optimize-sibling-calls',
        '-Wl,--build-id',
        ...flags,
        fixture('perf/workload.c'),
        '-o',
        name,
      );
      return join(folder, name);
    },
  };
}
