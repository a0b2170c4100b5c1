import { spawnSync } from 'node:child_process';
import { mkdirSync, readdirSync, readFileSync, rmSync, utimesSync, writeFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import { expect, it } from 'vitest';
import { temporaryFolder } from '@/tests/support/server';
import { openScratch } from './scratch';

it('clears away a dead process’s folder, another host’s only when it is stale, and nothing that it did not make', async () => {
  const parent = temporaryFolder();
  const live = basename((await openScratch(parent)).path);
  const [, here] = readFileSync(join(parent, live, '.tickscope'), 'utf8').split('\n');
  const deadPid = String(spawnSync(process.execPath, ['--version']).pid);
  const make = (name: string, mark: string | null, isStale: boolean) => {
    mkdirSync(join(parent, name));
    if (mark !== null) writeFileSync(join(parent, name, '.tickscope'), mark.replace('NAME', name));
    if (isStale) utimesSync(join(parent, name), 0, 0);
    return name;
  };
  make(`${deadPid}-host-aaaaaa`, `NAME\n${here}`, false);
  make('1-other_host-bbbbbb', 'NAME\nelsewhere', true);
  const kept = [
    live,
    make(`${deadPid}-other_host-cccccc`, 'NAME\nelsewhere', false),
    make('thesis', null, true),
    make(live.replace(/^\d+/, deadPid), null, true),
    make(`${deadPid}-saved-copied`, `${live}\n${here}`, true),
  ];

  await (await openScratch(parent)).remove();
  expect(readdirSync(parent).sort()).toEqual(kept.sort());
  rmSync(parent, { recursive: true });
});
