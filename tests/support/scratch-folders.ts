import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { afterAll } from 'vitest';

let scratch: string | undefined;

afterAll(() => {
  if (scratch) rmSync(scratch, { recursive: true, force: true });
});

/** Writes the files under a new folder, which goes when the test file ends. */
export function folderOf(files: Record<string, string | Uint8Array>) {
  scratch ??= mkdtempSync(join(tmpdir(), 'tickscope-gpu-'));
  const folder = join(mkdtempSync(join(scratch, 'run-')), 'upload');
  for (const [path, contents] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, path)), { recursive: true });
    writeFileSync(join(folder, path), contents);
  }
  return folder;
}
