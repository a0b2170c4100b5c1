import { accessSync, constants } from 'node:fs';
import { delimiter, join } from 'node:path';

/** A program's full path, if it is on PATH or in one of `folders`. */
export function findTool(name: string, folders: string[] = []) {
  const candidates = [...(process.env.PATH ?? '').split(delimiter), ...folders].map((folder) => join(folder, name));
  return candidates.find((path) => {
    try {
      accessSync(path, constants.X_OK);
      return true;
    } catch {
      return false;
    }
  });
}

/** For `skipIf`: tests that need other programs say what is missing and are skipped, except where all are required. */
export function hasTools(...names: string[]) {
  const missing = names.filter((name) => !findTool(name));
  if (missing.length === 0) return true;
  if (process.env.TICKSCOPE_REQUIRE_TOOLS) throw new Error(`Not on PATH: ${missing.join(', ')}`);
  console.warn(`Skipping tests that need ${missing.join(', ')}.`);
  return false;
}
