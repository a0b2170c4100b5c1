import { appendFileSync, existsSync, readdirSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, it } from 'vitest';
import { expectTeamWork, makeTeamWork, type TeamWork } from '../support/installs';
import { startServer, temporaryFolder, tickscope, type TestServer } from '../support/server';
import { samplesOf, smallArchive } from '../support/uploads';

const root = temporaryFolder();
const at = (name: string) => join(root, name);
const failure = (...args: string[]) => tickscope(args).catch(({ code, stderr }) => `${code} ${stderr}`);

let server: TestServer;
let work: TeamWork;

beforeAll(async () => {
  server = await startServer({ data: at('live') });
  work = await makeTeamWork(server);
});
afterAll(async () => {
  await server.stop();
  rmSync(root, { recursive: true, maxRetries: 5 });
});

it('backs up while the server replaces blobs, and restores every report, comment and link', async () => {
  const busy = await server.upload(smallArchive(5));
  let isBackingUp = true;
  const backup = tickscope(['backup', at('backup'), '--data', server.data]).finally(() => (isBackingUp = false));
  while (isBackingUp) {
    await server.json(`/api/v1/reports/${busy}/analyse`, { method: 'POST' });
    await server.settled(busy);
  }
  expect((await backup).stdout).toMatch(/^Backed up 2 reports/);

  expect((await tickscope(['restore', at('backup'), '--data', at('restored')])).stdout).toMatch(/^Restored 2 reports/);
  const restored = await startServer({ data: at('restored'), token: server.token });
  try {
    await expectTeamWork(restored, structuredClone(work));
    expect((await restored.settled(busy)).status).toBe('ready');
    expect(await samplesOf(restored, busy)).toBe(5);
  } finally {
    await restored.stop();
  }
});

it('refuses to overwrite anything, or to restore a damaged backup', async () => {
  const [backup, target] = [at('second'), ['--data', at('target')]];
  expect(await failure('backup', backup, ...target)).toMatch(/^1 .*holds no Tickscope database/);
  await tickscope(['backup', backup, '--data', server.data]);
  expect(await failure('backup', backup, '--data', server.data)).toMatch(/^1 .*is not empty/);
  expect(await failure('restore', root, ...target)).toMatch(/^1 .*is not a finished backup/);
  await tickscope(['restore', backup, ...target]);
  expect(await failure('restore', backup, ...target)).toMatch(/^1 .*Pass --replace/);
  await tickscope(['restore', backup, '--replace', ...target]);

  const [blob] = readdirSync(join(backup, 'blobs/reports'));
  appendFileSync(join(backup, 'blobs/reports', blob), 'x');
  expect(await failure('restore', backup, '--replace', ...target)).toMatch(`${blob} is damaged. Nothing was restored.`);
});

it('backs up what is left of an install that has lost a file, and says which', async () => {
  const [blob] = readdirSync(join(server.data, 'blobs/uploads'));
  rmSync(join(server.data, 'blobs/uploads', blob));
  expect(await failure('backup', at('third'), '--data', server.data)).toMatch(
    new RegExp(`^1 tickscope: The install has lost 1 stored file.*\\n.*The upload .*uploads/${blob} is missing`),
  );
  expect(existsSync(at('third/manifest.json'))).toBe(true);
});
