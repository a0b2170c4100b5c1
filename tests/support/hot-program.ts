import { readFileSync, writeFileSync } from 'node:fs';
import { execFileSync } from 'node:child_process';
import { join } from 'node:path';
import { functionKey } from '@/lib/query/keys';
import type { TestServer } from './server';
import { fixture } from './shared';

/** In a comment of the source: it must arrive as text. */
export const MARKUP = '<img src=x onerror="alert(1)"></script>';

/** By skid, the division gets 3 samples in 1,000 on some processors: at perf's usual rate, at times none. */
export const HOT_SAMPLING = ['-e', 'cpu-clock:u', '-c', '50000'];

/** Builds hot.cpp in `folder`, and records it. Unless `isPlain`, its name needs escaping and it holds the markup. */
export function recordHotProgram(folder: string, isPlain = false) {
  const [source, binary, recording] = [isPlain ? 'hot.cpp' : 'hot #1.cpp', 'hot', 'perf.data'].map((name) =>
    join(folder, name),
  );
  const run = (command: string, ...args: string[]) =>
    execFileSync(command, args, { cwd: folder, env: { ...process.env, HOME: folder }, stdio: 'pipe' });
  writeFileSync(source, readFileSync(fixture('perf/hot.cpp'), 'utf8').replace('planted:', isPlain ? 'a' : MARKUP));
  run('g++', '-O2', '-g', '-Wl,--build-id', source, '-o', binary);
  run('perf', 'record', '-N', '--buildid-mmap', ...HOT_SAMPLING, '-o', recording, binary);
  const query = String(new URLSearchParams({ function: functionKey('user', binary, 'main') }));
  return {
    source,
    binary,
    recording,
    /** Asks for `main`. */
    query,
    /** A report that has the binary, and no source. */
    async upload(server: TestServer) {
      const id = await server.upload(recording);
      await server.json(`/api/v1/reports/${id}/symbols?name=hot`, { body: readFileSync(binary) });
      return id;
    },
  };
}
