import { has } from '../support/tools';
import { execFile } from 'node:child_process';
import { copyFileSync, existsSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { describe, expect, onTestFinished, test } from 'vitest';
import { setUpOwner } from '../support/accounts';
import { acme } from '../support/acme';
import { mixedArchive } from '../support/reports';
import { startServer, temporaryFolder } from '../support/server';
import { projectRoot } from '../support/shared';

const MINUTES = 60_000;

async function npm(cwd: string, ...args: string[]) {
  // As from a user's shell, without what the test runner and `npm test` put into the environment.
  const isOwn = /^(NODE_ENV|NODE_PATH|VITEST|npm_(package|lifecycle|config_local_prefix|command))/;
  const env = Object.fromEntries(
    Object.entries(process.env).filter(([name]) => !isOwn.test(name)),
  ) as NodeJS.ProcessEnv;
  return (await promisify(execFile)('npm', args, { cwd, env, maxBuffer: 2 ** 26 })).stdout.trim();
}

// These install from the registry and take minutes, so they run only with TICKSCOPE_TEST_PACKAGE=1, as in CI.
describe.runIf(
  has('TICKSCOPE_TEST_PACKAGE=1, since packing and installing takes minutes', !!process.env.TICKSCOPE_TEST_PACKAGE),
)('installed outside the checkout', () => {
  test.each([
    [
      'npm pack',
      async (folder: string) =>
        join(folder, (await npm(projectRoot, 'pack', '--pack-destination', folder)).split('\n').at(-1)!),
    ],
    ['a git URL', async () => `git+file://${projectRoot}`],
  ])(
    'from %s, it serves pages and takes an upload through to a report',
    { timeout: 30 * MINUTES },
    async (_, specifier) => {
      const folder = temporaryFolder();
      writeFileSync(join(folder, 'package.json'), '{ "private": true }');
      // npm takes from it the versions that are needed, so the result does not hang on what was published today.
      copyFileSync(join(projectRoot, 'package-lock.json'), join(folder, 'package-lock.json'));
      await npm(folder, 'install', '--prefer-offline', await specifier(folder));
      expect(existsSync(join(folder, 'node_modules/vitest')), 'development packages').toBe(false);
      const server = await startServer({ launcher: [join(folder, 'node_modules/.bin/tickscope')] });
      onTestFinished(() => server.stop().then(() => rmSync(folder, { recursive: true })), 5 * MINUTES);
      await setUpOwner(server);

      const id = await server.upload(mixedArchive);
      await server.json(`/api/v1/reports/${id}/symbols?name=billing.debug`, { body: acme('billing.debug') });
      const { samples, functions } = await server.json(`/api/v1/reports/${id}/export?format=json`);
      expect(samples).toBe(4433);
      expect(functions.map(({ name }: any) => name)).toEqual(
        expect.arrayContaining(['compute_tax', expect.stringMatching(/^pricing::Engine/)]),
      );
      expect((await server.settled((await server.json('/api/v1/sample', { method: 'POST' })).id)).status).toBe('ready');

      const page = await server.request(`/reports/${id}/flame`);
      const assets = [...(await page.text()).matchAll(/"(\/_next\/static\/[^"\\]+)"/g)].map(([, path]) => path);
      expect([page.status, assets.length > 0]).toEqual([200, true]);
      for (const asset of new Set(assets)) expect((await server.request(asset)).status, asset).toBe(200);
    },
  );
});
