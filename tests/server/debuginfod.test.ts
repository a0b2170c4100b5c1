import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { rmSync, writeFileSync } from 'node:fs';
import { createServer, type RequestListener } from 'node:http';
import type { AddressInfo } from 'node:net';
import { join } from 'node:path';
import { afterAll, beforeAll, describe, expect, it, onTestFinished } from 'vitest';
import { acme, BILLING_BUILD_ID, billingManifest } from '../support/acme';
import { freePorts } from '../support/backends';
import { mixedArchive } from '../support/reports';
import { startServer, temporaryFolder, tickscope, until, type Environment } from '../support/server';
import { hasTools } from '../support/tools';

const folder = temporaryFolder();
afterAll(() => rmSync(folder, { recursive: true }));

/** A server on loopback that stands in for debuginfod, or stands before it, and notes what it is asked. */
async function listen(listener: RequestListener) {
  const asked: string[] = [];
  const server = createServer((request, response) => {
    asked.push(request.url!);
    listener(request, response);
  }).listen(0, '127.0.0.1');
  await once(server, 'listening');
  onTestFinished(() => void server.close().closeAllConnections());
  return { asked, url: `http://127.0.0.1:${(server.address() as AddressInfo).port}` };
}

/** The sample's report, with the build id that a manifest gives `billing`. */
async function reportWith(env: Environment, buildId?: string) {
  const server = await startServer({ env });
  onTestFinished(() => server.stop());
  const settled = (id: string) =>
    until(() => server.json(`/api/v1/reports/${id}/symbols`).then((status) => !status.isPending && status));
  const id = await server.upload(mixedArchive);
  await server.json(`/api/v1/reports/${id}/symbols?name=manifest`, { body: billingManifest(buildId) });
  return { server, status: await settled(id), another: async () => settled(await server.upload(mixedArchive)) };
}

describe.skipIf(!hasTools('debuginfod'))('the real debuginfod', () => {
  let upstream: string;
  const relay: RequestListener = async (request, response) => {
    const answer = await fetch(upstream + request.url);
    response.writeHead(answer.status).end(Buffer.from(await answer.arrayBuffer()));
  };

  beforeAll(async () => {
    for (const name of ['billing', 'billing.debug']) writeFileSync(join(folder, name), acme(name));
    const [port] = await freePorts(1);
    upstream = `http://127.0.0.1:${port}`;
    // With no environment, so that it has no servers of its own to ask.
    const daemon = spawn('debuginfod', ['-p', String(port), '-d', ':memory:', '-F', folder], {
      env: { PATH: process.env.PATH, HOME: folder } as any,
      stdio: 'ignore',
    });
    const serves = (artifact: string) =>
      fetch(`${upstream}/buildid/${BILLING_BUILD_ID}/${artifact}`).then(
        ({ ok }) => ok,
        () => false,
      );
    await until(async () => (await serves('debuginfo')) && serves('executable'), 'debuginfod');
    return () => daemon.kill('SIGKILL');
  });

  it('names a build, and is asked only once', async () => {
    const { url, asked } = await listen(relay);
    const { server, status, another } = await reportWith({ DEBUGINFOD_URLS: url });
    expect(status).toMatchObject({ namedSamples: 2010, unverifiedSamples: 0, debuginfodMisses: [] });
    expect((await another()).namedSamples).toBe(2010);
    expect(asked).toEqual(['debuginfo', 'executable'].map((artifact) => `/buildid/${BILLING_BUILD_ID}/${artifact}`));
    expect((await server.json('/api/v1/symbols?q=billing')).entries.map(({ source }: any) => source)).toEqual([
      'debuginfod',
      'debuginfod',
    ]);
  });

  it('is not asked again for a build that it lacks', async () => {
    const { url, asked } = await listen(relay);
    const { status, another } = await reportWith({ DEBUGINFOD_URLS: url }, 'ab'.repeat(20));
    expect(status.debuginfodMisses).toMatchObject([
      { path: '/opt/acme/billing', cause: expect.stringContaining('does not have it') },
    ]);
    await another();
    expect(asked).toHaveLength(2);
  });

  it('serves the command line too, only when it is set, and past a server that fails', async () => {
    writeFileSync(join(folder, 'manifest'), billingManifest());
    const failing = await listen((_, response) => response.writeHead(500).end());
    const report = async (env?: Environment) =>
      (await tickscope(['report', mixedArchive, '--symbols', join(folder, 'manifest')], env)).stdout;
    expect(await report({ DEBUGINFOD_URLS: `${failing.url} ${upstream}/` })).toContain('compute_tax');
    expect(failing.asked).toHaveLength(1);
    expect(await report()).not.toContain('compute_tax');
  });
});

it.each<[string, RequestListener, string]>([
  ['stays silent', () => {}, 'did not answer for 1 s'],
  ['sends too much', (_, response) => response.write(Buffer.alloc(200_000)), 'past DEBUGINFOD_MAXSIZE'],
  ['sends another build', (_, response) => response.end(acme('other-build/billing.debug')), 'another build'],
  ['sends a web page', (_, response) => response.end('<html>Sign in</html>'), 'not a usable ELF file'],
])('a server that %s names nothing, and the report says why', async (_, listener, cause) => {
  const { url } = await listen(listener);
  const { status } = await reportWith({ DEBUGINFOD_URLS: url, DEBUGINFOD_TIMEOUT: '1', DEBUGINFOD_MAXSIZE: '100K' });
  expect(status).toMatchObject({ namedSamples: 1903, debuginfodMisses: [{ cause: expect.stringContaining(cause) }] });
});
