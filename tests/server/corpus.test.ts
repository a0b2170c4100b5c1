import { spawnSync } from 'node:child_process';
import { existsSync, readdirSync } from 'node:fs';
import { afterAll, beforeAll, describe, expect, it } from 'vitest';
import { corpusArchive } from '../support/reports';
import { startServer, type TestServer } from '../support/server';
import { corpus, hasCorpus, sharedTool } from '../support/shared';

const keyOf = (name: string) => corpus(`linuxki/${name}/expected.json`);

describe.skipIf(!hasCorpus)('the reference corpus, through the upload route', () => {
  let server: TestServer;
  beforeAll(async () => void (server = await startServer()));
  afterAll(() => server.stop());

  const keyed = hasCorpus ? readdirSync(corpus('linuxki')).filter((name) => existsSync(keyOf(name))) : [];
  it.each(keyed)('%s agrees with its key', async (name) => {
    const id = await server.upload(corpusArchive(name));
    const input = await (await server.request(`/api/v1/reports/${id}/export?format=json`)).text();
    const check = spawnSync('python3', [sharedTool('check-report'), keyOf(name)], { input, encoding: 'utf8' });
    expect(check.stdout).toMatch(/^0 differences/);
  });

  it('ftrace is ready, and says why it has no samples', async () => {
    const id = await server.upload(corpusArchive('ftrace'));
    const expected = { samples: 0, warnings: [expect.stringMatching(/ftrace mode/)] };
    expect(await server.json(`/api/v1/reports/${id}/export`)).toMatchObject(expected);
  });
});
