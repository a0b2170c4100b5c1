import { existsSync } from 'node:fs';
import { resolve } from 'node:path';
import { has, isQuickRun } from './tools';

export const projectRoot = resolve(import.meta.dirname, '../..');

const sharedRoot = resolve(process.env.TICKSCOPE_SHARED ?? resolve(projectRoot, '../shared'));

/** The large reference corpus lives beside the project. Tests that need it are skipped, visibly, without it. */
export const hasCorpus = isQuickRun
  ? has('the reference corpus, which the quick run does not read', false)
  : has(`the reference corpus in ${sharedRoot}`, existsSync(resolve(sharedRoot, 'corpus')));

export const corpus = (path: string) => resolve(sharedRoot, 'corpus', path);
export const sharedTool = (name: string) => resolve(sharedRoot, 'tools', name);
export const fixture = (path: string) => resolve(projectRoot, 'tests/fixtures', path);
