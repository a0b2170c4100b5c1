import { once } from 'node:events';
import { readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { createServer, type RequestListener, type Server } from 'node:http';
import type { AddressInfo } from 'node:net';
import { join } from 'node:path';
import { afterAll, beforeAll, describe, expect, it, onTestFinished, vi } from 'vitest';
import { debuginfodSettings } from '@/lib/symbol-store/debuginfod-settings';
import { acme, BILLING_BUILD_ID, billingManifest } from '../support/acme';
import { canRunDebuginfod, startDebuginfod } from '../support/debuginfod';
import { mixedArchive } from '../support/reports';
import { LAUNCHER, startServer, temporaryFolder, tickscope, until, type Environment } from '../support/server';

const folder = temporaryFolder();
writeFileSync(join(folder, 'manifest'), billingManifest());
afterAll(() => rmSync(folder, { recursive: true }));

const servers: Server[] = [];
afterAll(() => servers.forEach((server) => server.close().closeAllConnections()));

/** A server on loopback that stands in for debuginfod, or stands before it, and notes what it is asked. */
async function listen(listener: RequestListener) {
  const asked: string[] = [];
  const server = createServer((request, response) => {
    asked.push(request.url!);
    listener(request, response);
  }).listen(0, '127.0.0.1');
  await once(server, 'listening');
  servers.push(server);
  return { asked, url: `http://127.0.0.1:${(server.address() as AddressInfo).port}` };
}

/** The sample's report, with the build id that a manifest gives `billing`. */
async function reportWith(env: Environment, buildId?: string, launcher?: string[]) {
  const server = await startServer({ env, launcher });
  onTestFinished(() => server.stop());
  const settled = (id: string) =>
    until(() => server.json(`/api/v1/reports/${id}/symbols`).then((status) => !status.isPending && status));
  const id = await server.upload(mixedArchive);
  await server.json(`/api/v1/reports/${id}/symbols?name=manifest`, { body: billingManifest(buildId) });
  return { server, status: await settled(id), another: async () => settled(await server.upload(mixedArchive)) };
}

/** All that `tickscope report` prints of the same. */
async function printed(env: Environment, ...options: string[]) {
  const { stdout, stderr } = await tickscope(
    ['report', mixedArchive, '--symbols', join(folder, 'manifest'), ...options],
    env,
  );
  return stdout + stderr;
}

const PASSWORD = 'hunter2/é@';
const withPassword = (url: string) => url.replace('//', `//reader:${encodeURIComponent(PASSWORD)}@`);
const lacksAll: RequestListener = (_, response) => response.writeHead(404).end();

describe.skipIf(!canRunDebuginfod())('the real debuginfod', () => {
  let relay: RequestListener;

  beforeAll(async () => {
    for (const name of ['billing', 'billing.debug']) writeFileSync(join(folder, name), acme(name));
    const daemon = startDebuginfod(folder);
    const { url } = await listen((relay = daemon.relay));
    const serves = (artifact: string) =>
      fetch(`${url}/buildid/${BILLING_BUILD_ID}/${artifact}`).then(
        ({ ok }) => ok,
        () => false,
      );
    await until(async () => (await serves('debuginfo')) && serves('executable'), 'debuginfod');
    return daemon.stop;
  });

  it('names a build, and is asked only once', async () => {
    const { url, asked } = await listen(relay);
    const { server, status, another } = await reportWith({ TICKSCOPE_DEBUGINFOD_URLS: url });
    expect(status).toMatchObject({ namedSamples: 1888, unverifiedSamples: 0, debuginfodMisses: [] });
    expect((await another()).namedSamples).toBe(1888);
    expect(asked).toEqual(['debuginfo', 'executable'].map((artifact) => `/buildid/${BILLING_BUILD_ID}/${artifact}`));
    expect((await server.json('/api/v1/symbols?q=billing')).entries.map(({ source }: any) => source)).toEqual([
      'debuginfod',
      'debuginfod',
    ]);
  });

  it('is not asked again for a build that it lacks', async () => {
    const { url, asked } = await listen(relay);
    const { status, another } = await reportWith({ TICKSCOPE_DEBUGINFOD_URLS: url }, 'ab'.repeat(20));
    expect(status.debuginfodMisses).toMatchObject([
      { path: '/opt/acme/billing', cause: expect.stringContaining('does not have it') },
    ]);
    await another();
    expect(asked).toHaveLength(2);
  });

  it('serves the command line too, past a server that fails', async () => {
    const failing = await listen((_, response) => response.writeHead(500).end());
    const { url } = await listen(relay);
    expect(await printed({ TICKSCOPE_DEBUGINFOD_URLS: `${failing.url} ${url}/` })).toContain('compute_tax');
    expect(failing.asked).toHaveLength(1);
  });

  it('is asked through DEBUGINFOD_URLS only with --debuginfod, as the remedy says', async () => {
    const { url, asked } = await listen(relay);
    const env = { DEBUGINFOD_URLS: `ima:enforcing ${url}` };
    expect(await printed(env)).toMatch(/TICKSCOPE_DEBUGINFOD_URLS,\s+or\s+pass\s+--debuginfod/);
    expect((await reportWith(env)).status).toMatchObject({ namedSamples: 1781, debuginfodMisses: null });
    expect(asked).toEqual([]);

    expect(await printed(env, '--debuginfod')).toContain('compute_tax');
    const launcher = ['sh', '-c', 'exec "$@" --debuginfod', 'sh', ...LAUNCHER];
    expect((await reportWith(env, undefined, launcher)).status.namedSamples).toBe(1888);
  });

  it('gets a URL’s password as basic authentication, and a server that it redirects to does not', async () => {
    const expected = `Basic ${Buffer.from(`reader:${PASSWORD}`).toString('base64')}`;
    const mirror = await listen((request, response) =>
      (request.headers.authorization ? lacksAll : relay)(request, response),
    );
    const { url } = await listen(({ headers, url }, response) =>
      response.writeHead(headers.authorization === expected ? 302 : 401, { location: mirror.url + url }).end(),
    );
    expect(await printed({ TICKSCOPE_DEBUGINFOD_URLS: withPassword(url) })).toContain('compute_tax');
  });

  it('is reached through the proxy, unless no_proxy names it', async () => {
    const direct = await listen(lacksAll);
    const proxy = await listen((request, response) => {
      request.url = request.url!.replace(direct.url, '');
      relay(request, response);
    });
    const env = { TICKSCOPE_DEBUGINFOD_URLS: direct.url };
    for (const proxies of [{ http_proxy: proxy.url }, { ALL_PROXY: new URL(proxy.url).host }] as Environment[]) {
      expect(await printed({ ...env, ...proxies })).toContain('compute_tax');
    }
    expect(direct.asked).toEqual([]);
    await printed({ ...env, http_proxy: proxy.url, no_proxy: '127.0.0.1' });
    expect([direct.asked.length, proxy.asked.length]).toEqual([2, 4]);
  });
});

it('an https server is asked through a tunnel of https_proxy', async () => {
  const [direct, proxy] = [await listen(lacksAll), await listen(lacksAll)];
  const tunnels: string[] = [];
  servers.at(-1)!.on('connect', ({ url }, socket) => {
    tunnels.push(url!);
    socket.end('HTTP/1.1 403 Forbidden\r\n\r\n');
  });
  const { host } = new URL(direct.url);
  const text = await printed({ TICKSCOPE_DEBUGINFOD_URLS: `https://${host}`, HTTPS_PROXY: withPassword(proxy.url) });
  expect(tunnels).toEqual([host]);
  expect(text).toContain(`${host} could not be reached`);
  expect(text).not.toContain('hunter2');
});

it('a password is not shown, logged or stored when its server fails, or its URL is wrong', async () => {
  const { url } = await listen((_, response) => response.destroy());
  const env = { TICKSCOPE_DEBUGINFOD_URLS: withPassword(url) };
  const { server, status } = await reportWith(env);
  const stored = readdirSync(server.data)
    .filter((file) => file.startsWith('tickscope.db'))
    .map((file) => readFileSync(join(server.data, file), 'latin1'));
  for (const text of [await printed(env), JSON.stringify(status), stored.join()]) {
    expect(text).toContain('could not be reached');
    expect(text + server.process.log).not.toContain('hunter2');
  }
  for (const wrong of [`${url}/hunter2@127.0.0.1`, 'reader:hunter2@127.0.0.1']) {
    const { code, stderr } = await printed({ TICKSCOPE_DEBUGINFOD_URLS: wrong }).catch((error) => error);
    expect([code, stderr.includes('must be a URL'), stderr.includes('hunter2')]).toEqual([2, true, false]);
  }
});

it.each(['0', '-1'])('a limit of %s is none', (value) => {
  onTestFinished(() => void vi.unstubAllEnvs());
  vi.stubEnv('TICKSCOPE_DEBUGINFOD_URLS', 'http://127.0.0.1');
  for (const name of ['TIMEOUT', 'MAXTIME', 'MAXSIZE']) vi.stubEnv(`DEBUGINFOD_${name}`, value);
  expect(debuginfodSettings()).toMatchObject({ timeoutSeconds: Infinity, mostSeconds: Infinity, mostBytes: Infinity });
});

it('without a time-out, a slow server is waited for', async () => {
  const { url } = await listen((_, response) => setTimeout(() => response.end(acme('billing.debug')), 200));
  const env = { TICKSCOPE_DEBUGINFOD_URLS: url, DEBUGINFOD_TIMEOUT: '-1', DEBUGINFOD_MAXTIME: '0' };
  expect(await printed(env)).toContain('compute_tax');
});

it('no upload waits for a download, and reports that lack one build ask for it once', async () => {
  let release!: () => void;
  const released = new Promise<void>((resolve) => (release = resolve));
  const { url, asked } = await listen((_, response) => void released.then(() => response.end(acme('billing.debug'))));
  const env = { TICKSCOPE_DEBUGINFOD_URLS: url, DEBUGINFOD_TIMEOUT: '0', TICKSCOPE_JOB_WORKERS: '1' };
  const server = await startServer({ env });
  onTestFinished(() => server.stop());
  await server.json('/api/v1/symbols?name=manifest', { body: billingManifest() });
  const ids = [await server.upload(mixedArchive)];
  await until(() => asked.length > 0);
  ids.push(await server.upload(mixedArchive), await server.upload(mixedArchive));
  release();
  for (const id of ids)
    await until(async () => (await server.json(`/api/v1/reports/${id}/symbols`)).namedSamples === 1888);
  expect(asked).toHaveLength(2);
});

it.each<[string, RequestListener, string]>([
  ['stays silent', () => {}, 'did not answer for 1 s'],
  ['stalls halfway', (_, response) => response.write('\x7fELF'), 'timed out'],
  [
    'lacks one file and stalls on the other',
    (request, response) => request.url!.endsWith('debuginfo') && lacksAll(request, response),
    'timed out',
  ],
  ['sends too much', (_, response) => response.write(Buffer.alloc(200_000)), 'past DEBUGINFOD_MAXSIZE'],
  ['sends another build', (_, response) => response.end(acme('other-build/billing.debug')), 'another build'],
  ['sends a web page', (_, response) => response.end('<html>Sign in</html>'), 'not a usable ELF file'],
])('a server that %s names nothing, and the report says why', async (_, listener, cause) => {
  const { url } = await listen(listener);
  const { status } = await reportWith({
    TICKSCOPE_DEBUGINFOD_URLS: url,
    DEBUGINFOD_TIMEOUT: '1',
    DEBUGINFOD_MAXSIZE: '100K',
  });
  expect(status).toMatchObject({ namedSamples: 1781, debuginfodMisses: [{ cause: expect.stringContaining(cause) }] });
});
