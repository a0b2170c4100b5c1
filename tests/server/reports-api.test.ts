import { randomBytes } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { afterAll, beforeAll, describe, expect, it } from 'vitest';
import { addUser, callerWith, setUpOwner } from '../support/accounts';
import { BACKENDS, type Backend } from '../support/backends';
import { tarOf } from '../support/linuxki';
import { mixedArchive } from '../support/reports';
import { startServer, tickscope, until, type TestServer } from '../support/server';
import { heldBody, originalOf, samplesOf, smallArchive, tus } from '../support/uploads';

async function problemOf(answer: Promise<Response>) {
  const response = await answer;
  expect(response.headers.get('Content-Type')).toBe('application/problem+json');
  const { status, detail } = await response.json();
  expect(response.status).toBe(status);
  return `${status} ${detail}`;
}

for (const { name, start, isMissing } of BACKENDS) {
  describe.skipIf(isMissing)(`the report API on ${name}`, () => {
    let backend: Backend;
    let server: TestServer;
    let mixed: string;

    beforeAll(async () => {
      backend = await start();
      const limits = { TICKSCOPE_UPLOAD_PART_BYTES: '256K', TICKSCOPE_MAX_UPLOAD_BYTES: '16M' };
      server = await startServer({ env: { ...(await backend.newInstall()), ...limits, TICKSCOPE_LOG_LEVEL: 'debug' } });
      await setUpOwner(server);
      mixed = await server.upload(mixedArchive);
    });
    afterAll(async () => {
      await server?.stop();
      await backend.stop();
    });

    it('accepts a file with 202, and reports its state', async () => {
      const response = await server.request('/api/v1/reports?name=small.tgz', { body: smallArchive(12) });
      const { id, url } = await response.json();
      expect([response.status, url]).toEqual([202, `${server.url}/reports/${id}`]);
      const expected = { status: 'ready', progress: 1, error: null, siblings: [], title: 'small.tgz', revision: 1 };
      expect(await server.settled(id)).toMatchObject(expected);
    });

    it.each(['json', 'text', 'folded'])('exports as %s what the command line prints', async (format) => {
      const response = await server.request(`/api/v1/reports/${mixed}/export?format=${format}&state=SYS`);
      const { stdout } = await tickscope(['report', mixedArchive, '--format', format, '--state', 'SYS']);
      expect(await response.text()).toBe(stdout);
    });

    it('answers views and comparisons', async () => {
      const small = await server.upload(smallArchive(12));
      expect(JSON.stringify(await server.json(`/api/v1/reports/${mixed}/views/about`))).toContain('shop1');
      const comparison = await server.json(`/api/v1/comparisons/${mixed}/${small}`);
      expect(JSON.stringify(comparison)).toContain('post_entry');
    });

    it('explains a wrong request', async () => {
      const get = (path: string) => problemOf(server.request(`/api/v1/${path}`));
      expect(await get('reports/nothing')).toMatch(/^404 There is no such report/);
      expect(await get('reports/%00')).toMatch(/^404/);
      expect(await get(`reports/${mixed}/views/constructor`)).toBe('404 There is no view "constructor".');
      expect(await get(`reports/${mixed}/views/overview?cpu=x`)).toMatch(/^400 .*cpu/);
      expect(await get(`reports/${mixed}/export?format=doc`)).toMatch(/^400 format must be one of/);
      expect(await problemOf(server.request('/api/v1/uploads', { method: 'POST' }))).toBe('412 Tus-Resumable Required');
      expect(await get('nothing')).toBe('404 There is no route GET /api/v1/nothing.');
    });

    it('gives back the original, stored in many parts, under a name that stays text', async () => {
      expect((await originalOf(server, mixed)).equals(readFileSync(mixedArchive))).toBe(true);
      const id = await server.upload(smallArchive(1), '../"größe"\r\nX-Evil: 1.tgz');
      const { headers } = await server.request(`/api/v1/reports/${id}/original`);
      expect(headers.get('Content-Disposition')).toBe(
        `attachment; filename="..__gr__e_ X-Evil_ 1.tgz"; filename*=UTF-8''.._%22gr%C3%B6%C3%9Fe%22%20X-Evil%3A%201.tgz`,
      );
    });

    it('lists, pages and searches text members', async () => {
      const id = await server.upload(smallArchive(1, { dmesg: 'one\r\ntwo Needle\r\nthree', comment: 'a needle' }));
      const files = `/api/v1/reports/${id}/files`;
      const [comment, dmesg] = (await server.json(files)).files.map((file: any) => file.path);
      expect([comment, dmesg]).toEqual(['comment.0101_1200', 'dmesg.0101_1200']);
      expect(await server.json(`${files}/lines?path=${dmesg}&from=2&count=1`)).toEqual({
        path: dmesg,
        firstLine: 2,
        lines: ['two Needle'],
        totalLines: 3,
      });
      expect((await server.json(`${files}/search?q=NEEDLE`)).matches).toEqual([
        { path: comment, line: 1, text: 'a needle' },
        { path: dmesg, line: 2, text: 'two Needle' },
      ]);
      expect(await problemOf(server.request(`${files}/lines?path=../tickscope.db`))).toMatch(/^404/);
    });

    it('makes a report of each capture, and analyses one again without touching the other', async () => {
      const both = tarOf({ 'a.tgz': smallArchive(3, {}, '0101_0100'), 'b.tgz': smallArchive(5, {}, '0101_0200') });
      const first = await server.upload(both, 'both.tar');
      const [second] = (await server.settled(first)).siblings;
      expect(await server.settled(second)).toMatchObject({ status: 'ready', siblings: [first] });
      expect([await samplesOf(server, first), await samplesOf(server, second)]).toEqual([3, 5]);

      await server.json(`/api/v1/reports/${second}/analyse`, { method: 'POST' });
      expect(await server.settled(second)).toMatchObject({ revision: 2, siblings: [first] });
      expect(await server.settled(first)).toMatchObject({ revision: 1 });
      expect(await samplesOf(server, second)).toBe(5);

      await server.json(`/api/v1/reports/${first}`, { method: 'DELETE' });
      await server.json('/api/v1/trash/purge', { json: { ids: [first] } });
      await server.json(`/api/v1/reports/${second}/analyse`, { method: 'POST' });
      expect(await server.settled(second)).toMatchObject({ revision: 3, siblings: [] });
    });

    it.each([
      ['empty.tgz', Buffer.alloc(0), /empty\.tgz is an empty file/],
      ['notes.tar', tarOf({ 'notes.txt': 'no trace\0here' }), /notes\.tar .*notes\.txt[^]*Tickscope reads/],
      ['cut.tar', tarOf({ notes: 'x'.repeat(5000) }).subarray(0, 3000), /^cut\.tar breaks off at notes/],
    ])('fails %s with the cause', async (name, bytes, cause) => {
      const { id, status, error, canRetry } = await server.settled(await server.send(bytes, name));
      expect([status, error, canRetry]).toEqual(['failed', expect.stringMatching(cause), false]);
      expect(await problemOf(server.request(`/api/v1/reports/${id}/export`))).toMatch(/^409 The analysis failed/);
    });

    it('adds the sample in one call', async () => {
      const { id } = await server.json('/api/v1/sample', { method: 'POST' });
      await server.settled(id);
      expect(await samplesOf(server, id)).toBe(await samplesOf(server, mixed));
    });

    it('adds the second sample by its name, with its lock named', async () => {
      const { id } = await server.json('/api/v1/sample?name=slow-orders', { method: 'POST' });
      await server.settled(id);
      expect((await server.json(`/api/v1/reports/${id}/export`)).locks[0].name).toBe('journal_lock');
      expect(await problemOf(server.request('/api/v1/sample?name=constructor', { method: 'POST' }))).toMatch(
        /^400 name must be one of shop, slow-orders/,
      );
    });

    it('refuses an upload past the limit before it has all been sent, and keeps nothing of it', async () => {
      const refusal = /^413 big\.tgz: past the limit on upload size \(16 MiB\)\. TICKSCOPE_MAX_UPLOAD_BYTES/;
      const post = (first: Buffer, headers = {}) =>
        problemOf(server.request('/api/v1/reports?name=big.tgz', { body: heldBody(first).body, headers }));
      expect(await post(randomBytes(10), { 'Content-Length': String(2 ** 35) })).toMatch(refusal);
      expect(await post(Buffer.alloc(2 ** 24 + 1))).toMatch(refusal);
      expect(await problemOf(tus(server).tryCreate(2 ** 35, 'big.tgz'))).toMatch(refusal);
      expect((await server.json('/api/v1/reports?q=big.tgz')).total).toBe(0);
    });

    it('resumes an upload from where its connection was cut', async () => {
      const bytes = readFileSync(mixedArchive);
      const uploads = tus(server);
      const id = await uploads.create(bytes.length);
      const held = heldBody(bytes.subarray(0, 600_000));
      const cut = uploads.patch(id, 0, held.body).catch(() => 'cut');
      // Asking for the offset makes the server end the silent request, and keep all that it had sent.
      await until(async () => (await uploads.offset(id)) === 600_000);
      held.cut();
      await cut;
      expect(await problemOf(uploads.patch(id, 5, bytes.subarray(5, 9)))).toMatch(/^409/);
      expect((await uploads.patch(id, 600_000, bytes.subarray(600_000))).status).toBe(204);
      expect((await server.settled(id)).status).toBe('ready');
      expect((await originalOf(server, id)).equals(bytes)).toBe(true);
      expect(await problemOf(uploads.cancel(id))).toMatch(/^409/);
    });

    it('lets only its sender continue or cancel an upload', async () => {
      const id = await tus(server).create(10);
      const colleague = tus(await addUser(server, 'member'));
      expect((await colleague.patch(id, 0, Buffer.alloc(10))).status).toBe(404);
      expect((await colleague.cancel(id)).status).toBe(404);
      expect((await tus(server).cancel(id)).status).toBe(204);
      expect((await tus(server).head(id)).status).toBe(404);
    });

    it('holds an upload link to its quota, and does not tell it the report’s id', async () => {
      const link = await server.json('/api/v1/upload-links', { json: { label: 'customer', quotaBytes: 3 * 2 ** 20 } });
      const customer = tus(callerWith(server, { Authorization: `Bearer ${link.url.split('/').at(-1)}` }));
      const abandoned = await customer.create(3 * 2 ** 20);
      expect((await customer.tryCreate(100)).status).toBe(413);
      await customer.cancel(abandoned);
      const bytes = smallArchive(4);
      const id = await customer.create(bytes.length, 'from-customer.tgz');
      expect((await customer.patch(id, 0, bytes)).status).toBe(204);
      const { reports } = await server.json('/api/v1/reports?q=from-customer');
      expect(reports).toHaveLength(1);
      expect(reports[0].id).not.toBe(id);
    });

    it('takes 20 uploads at once beside 50 readers with no error', async () => {
      const read = await server.upload(smallArchive(100));
      const paths = ['', '/views/overview', '/views/flame', '/views/functions', '/export'];
      let isUploading = true;
      let reads = 0;
      const readers = Array.from({ length: 50 }, async (_, reader) => {
        for (; isUploading; await sleep(400)) {
          await server.json(`/api/v1/reports/${read}${paths[reader % 5]}?to=${1 + reads++}`);
        }
      });
      const sizes = Array.from({ length: 20 }, (_, index) => 1000 + index);
      const uploading = Promise.all(sizes.map((size) => server.send(smallArchive(size)))).then(async (ids) => {
        for (const id of ids) await server.settled(id);
        return ids;
      });
      const [ids] = await Promise.all([uploading.finally(() => (isUploading = false)), ...readers]);
      expect(await Promise.all(ids.map((id) => samplesOf(server, id)))).toEqual(sizes);
      expect(server.process.log).not.toMatch(/"level":"(error|warn)"/);
    });

    it('answers /healthz to anyone, and counts its work in /metrics', async () => {
      expect((await fetch(`${server.url}/healthz`)).status).toBe(200);
      expect((await fetch(`${server.url}/metrics`)).status).toBe(401);
      const metrics = await (await server.request('/metrics')).text();
      expect(metrics).toMatch(/^tickscope_reports\{status="ready"\} [1-9]/m);
      expect(metrics).toMatch(/^tickscope_job_duration_seconds_count\{kind="ingest",outcome="finished"\} [1-9]/m);
      expect(metrics).toContain('route="/api/v1/reports/:id"');
      expect(metrics).not.toContain(mixed);
    });

    it('logs JSON lines that hold no token or password', async () => {
      const token = (await server.json('/api/v1/share-links', { json: { reportId: mixed } })).url.match(
        /tss_[\w-]+/,
      )[0];
      for (const path of [`/api/v1/shares/${token}`, `/s/${token}`, `/api/v1/${token}/last`])
        await server.request(path);
      await server.process.said(/\/last".*\n/);
      const { log } = server.process;
      const entries = log
        .trim()
        .split('\n')
        .map((line) => JSON.parse(line));
      expect(entries).toContainEqual(expect.objectContaining({ path: '/api/v1/shares/tss_…', status: 200 }));
      expect(log).not.toMatch(/ts[ksua]_[\w-]{8}|test-(database|bucket)-secret|correct horse/);
    });
  });
}
