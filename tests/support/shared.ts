import { existsSync } from 'node:fs';
import { resolve } from 'node:path';

export const projectRoot = resolve(import.meta.dirname, '../..');

const sharedRoot = resolve(process.env.TICKSCOPE_SHARED ?? resolve(projectRoot, '../shared'));

/** The large reference corpus lives beside the project. Tests that need it are skipped, visibly, without it. */
export const hasCorpus = existsSync(resolve(sharedRoot, 'corpus'));

export const corpus = (path: string) => resolve(sharedRoot, 'corpus', path);
export const sharedTool = (name: string) => resolve(sharedRoot, 'tools', name);
export const fixture = (path: string) => resolve(projectRoot, 'tests/fixtures', path);
