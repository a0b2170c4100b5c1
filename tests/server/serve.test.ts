import { existsSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, it } from 'vitest';
import { startServer, temporaryFolder, tickscope, type Environment, type TestServer } from '../support/server';
import { smallArchive } from '../support/uploads';

const root = temporaryFolder();
let server: TestServer;

beforeAll(async () => {
  server = await startServer({ data: join(root, 'odd #name? 100%'), env: { TICKSCOPE_PUBLIC_URL: 'https://t.test' } });
});
afterAll(async () => {
  await server.stop();
  rmSync(root, { recursive: true, maxRetries: 5 });
});

const failure = (args: string[], env?: Environment) =>
  tickscope(['serve', '--port', '0', '--data', join(root, 'other'), ...args], env).catch(
    ({ code, stderr }) => `${code} ${stderr}`,
  );

it('listens on 127.0.0.1, keeps its data where it is told, and links to its public URL', async () => {
  expect(new URL(server.url).hostname).toBe('127.0.0.1');
  expect(existsSync(join(server.data, 'tickscope.db'))).toBe(true);
  const { id, url } = await server.json('/api/v1/reports', { body: smallArchive(1) as BodyInit });
  expect(url).toBe(`https://t.test/reports/${id}`);
});

it('prints its address first, and nothing more when it serves a page', async () => {
  const { output } = server.process;
  expect(output).toMatch(/^Tickscope is serving at /);
  await (await server.request('/sign-in')).text();
  expect(server.process.output).toBe(output);
});

it('ends with one plain line when it cannot start', async () => {
  writeFileSync(join(root, 'tickscope.db'), 'Not a database, but long enough to be taken for one. '.repeat(9));
  expect(await failure(['--port', new URL(server.url).port])).toMatch(/^1 tickscope: .*the port is in use.*\n$/);
  expect(await failure(['--data', root])).toMatch(/^1 tickscope: .*tickscope.db cannot be opened: .*not a database\n$/);
  expect(await failure(['--data', join(root, 'tickscope.db')])).toMatch(/^1 .*cannot be used as the data directory/);
  expect(await failure(['--port', '70000'])).toMatch(/^2 .*from 0 to 65535/);
});

it.each(['TICKSCOPE_JOB_SECONDS', 'TICKSCOPE_MAX_NESTING', 'TICKSCOPE_TRUSTED_PROXIES', 'DATABASE_URL'])(
  'refuses to start with a mistyped %s',
  async (variable) => {
    expect(await failure([], { [variable]: 'soon' })).toMatch(new RegExp(`^2 tickscope: ${variable} .*\n$`));
  },
);
