import { once } from 'node:events';
import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { views } from '@/lib/views/views';
import { signedOut, tokenOf } from '../support/accounts';
import { canRunDebuginfod, startDebuginfod } from '../support/debuginfod';
import { MARKUP, recordHotProgram } from '../support/hot-program';
import { perfCanRecord, perfWorkshop } from '../support/perf-recording';
import { startServer, tickscope, until, type TestServer } from '../support/server';
import { hasTools } from '../support/tools';

const shop = perfWorkshop();

describe.skipIf(!perfCanRecord() || !hasTools('g++', 'tar', 'dpkg-deb'))('source on a server', () => {
  let server: TestServer;
  let hot: ReturnType<typeof recordHotProgram>;
  const sourceOf = (id: string, on = server) => on.json(`/api/v1/reports/${id}/views/source?${hot.query}`);

  beforeAll(async () => {
    hot = recordHotProgram(shop.folder);
    server = await startServer();
  });
  afterAll(() => server.stop());

  test('comes from an attached archive, for that report alone and until it is removed', async () => {
    const [id, other] = [await hot.upload(server), await hot.upload(server)];
    expect((await sourceOf(id)).text).toEqual({ missing: 'hot #1.cpp has not been supplied.' });

    writeFileSync(shop.path('.env'), 'SECRET=1\n');
    writeFileSync(shop.path('NOTES'), 'Any text may be source.\n');
    const body = shop.run('tar', 'czf', '-', 'hot #1.cpp', 'NOTES', '.env', 'hot');
    const { attachment } = await server.json(`/api/v1/reports/${id}/source?name=src.tgz`, { body });
    expect(attachment.files).toMatchObject([{ kind: 'source', name: 'src.tgz (2 source files)' }]);
    const { text, quotes } = await sourceOf(id);
    expect(text).toMatchObject({ suppliedAs: 'src.tgz/hot #1.cpp', proof: null, firstLine: 1, lineCount: 23 });
    expect(quotes.find(({ line }: any) => line === 7).text).toContain(MARKUP);
    expect((await sourceOf(other)).text).toHaveProperty('missing');

    await server.json(`/api/v1/reports/${id}/symbols/${attachment.id}`, { method: 'DELETE' });
    expect((await sourceOf(id)).text).toHaveProperty('missing');
  });

  test('comes from a debug source package among the symbols, or with the recording itself', async () => {
    for (const folder of ['DEBIAN', 'usr/src/debug/hot-1.0'])
      mkdirSync(shop.path(`package/${folder}`), { recursive: true });
    writeFileSync(shop.path('package/DEBIAN/control'), 'Package: hot-debugsource\nVersion: 1.0\nArchitecture: all\n');
    shop.run('cp', hot.source, 'package/usr/src/debug/hot-1.0');
    shop.run('dpkg-deb', '--build', 'package', 'source.deb');
    const id = await hot.upload(server);
    await server.json(`/api/v1/reports/${id}/symbols?name=source.deb`, { body: readFileSync(shop.path('source.deb')) });
    expect((await sourceOf(id)).text.suppliedAs).toMatch(/^source\.deb\/.*hot-1\.0\/hot #1\.cpp$/);

    const together = await server.upload(shop.run('tar', 'cf', '-', 'perf.data', 'hot', 'hot #1.cpp'), 'all.tar');
    expect((await sourceOf(together)).text.lineCount).toBe(23);
  });

  test('the hottest functions’ code is read ahead, where a file has it', async () => {
    const listedOf = async (id: string) => (await server.json(`/api/v1/reports/${id}/views/codeAhead`)).listed;
    expect(await listedOf(await hot.upload(server))).toBeGreaterThan(0);
    expect(await listedOf(await server.upload(Buffer.from('main;work 3\n')))).toBe(0);
  });

  test('a binary that is sent as source is refused by name', async () => {
    const response = await server.request(`/api/v1/reports/${await hot.upload(server)}/source?name=hot`, {
      body: readFileSync(hot.binary),
    });
    expect([response.ok, (await response.json()).detail]).toEqual([
      false,
      expect.stringMatching(/^hot is .*Source is text files/),
    ]);
  });

  test('is behind a share link, with the instructions, only if its maker asked for that', async () => {
    const reportId = await hot.upload(server);
    await server.json(`/api/v1/reports/${reportId}/source?name=hot%20%231.cpp`, { body: readFileSync(hot.source) });
    const share = (fields: object) => server.request('/api/v1/share-links', { json: { reportId, ...fields } });
    async function seenThrough(fields: object) {
      const link = await (await share(fields)).json();
      const api = `/api/v1/shares/${tokenOf(link.url)}`;
      const paths = [...Object.keys(views).map((name) => `/views/${name}?${hot.query}&frame=0`), '/export?format=json'];
      const answers = await Promise.all(paths.map((path) => signedOut(server).request(api + path)));
      const text = (await Promise.all(answers.map((answer) => answer.text()))).join();
      return {
        said: [link.showsCode, (await signedOut(server).json(api)).showsCode],
        shown: ['k % n', 'imul'].filter((secret) => text.includes(secret)),
        inspector: (await signedOut(server).request(`${api}/views/address?frame=0`)).status,
      };
    }
    // In this order, so that an answer that was cached for one link would show up behind the next.
    expect(await seenThrough({ showsCode: true })).toEqual({
      said: [true, true],
      shown: ['k % n', 'imul'],
      inspector: 404,
    });
    expect(await seenThrough({})).toEqual({ said: [false, false], shown: [], inspector: 404 });
    expect((await share({ showsCode: true, redactions: ['host'] })).status).toBe(400);
    expect((await share({ showsCode: true, baselineId: reportId })).status).toBe(400);
  });

  test.skipIf(!canRunDebuginfod())('comes from debuginfod where that is on, and is asked for once', async () => {
    const daemon = startDebuginfod(shop.folder);
    const asked: string[] = [];
    const front = createServer((request, response) => {
      asked.push(request.url!);
      daemon.relay(request, response);
    }).listen(0, '127.0.0.1');
    await once(front, 'listening');
    const url = `http://127.0.0.1:${(front.address() as AddressInfo).port}`;
    const env = { TICKSCOPE_DEBUGINFOD_URLS: url };
    const fetching = await startServer({ env });
    onTestFinished(async () => {
      await fetching.stop();
      front.close().closeAllConnections();
      daemon.stop();
    });
    const [, buildId] = /Build ID: (\w+)/.exec(String(shop.run('readelf', '-n', 'hot')))!;
    await until(
      () =>
        fetch(`${url}/buildid/${buildId}/debuginfo`).then(
          ({ ok }) => ok,
          () => false,
        ),
      'debuginfod',
    );

    const id = await hot.upload(fetching);
    for (let round = 0; round < 2; round++) {
      expect((await sourceOf(id, fetching)).text).toMatchObject({
        suppliedAs: 'debuginfod’s copy',
        proof: null,
        lineCount: 23,
      });
    }
    expect(asked.filter((path) => path.includes('/source/'))).toEqual([
      `/buildid/${buildId}/source${shop.folder}/hot%20%231.cpp`,
    ]);

    const { stdout } = await tickscope(['annotate', hot.recording, '--function', 'bucket', '--format', 'json'], env);
    const { lines, instructions } = JSON.parse(stdout);
    expect(lines).toMatchObject([{ line: 7, text: expect.stringContaining('k % n') }]);
    expect(instructions).toContainEqual(expect.objectContaining({ text: expect.stringMatching(/^div /) }));
  });
});
