import { spawnSync } from 'node:child_process';
import { mkdirSync, readdirSync, rmSync, utimesSync } from 'node:fs';
import { basename, join } from 'node:path';
import { expect, it } from 'vitest';
import { temporaryFolder } from '@/tests/support/server';
import { openScratch } from './scratch';

it('clears away a dead process’s folder, and another host’s only when it is stale', async () => {
  const parent = temporaryFolder();
  const live = basename((await openScratch(parent)).path);
  const deadPid = String(spawnSync(process.execPath, ['--version']).pid);
  const [dead, elsewhere, stale] = [live.replace(/^\d+/, deadPid), `${deadPid}-other_host-a`, '1-other_host-b'];
  for (const name of [dead, elsewhere, stale]) mkdirSync(join(parent, name));
  utimesSync(join(parent, stale), 0, 0);

  await (await openScratch(parent)).remove();
  expect(readdirSync(parent).sort()).toEqual([live, elsewhere].sort());
  rmSync(parent, { recursive: true });
});
