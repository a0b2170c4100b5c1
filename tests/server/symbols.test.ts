import { spawnSync } from 'node:child_process';
import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, afterEach, beforeAll, describe, expect, it } from 'vitest';
import { acme, BILLING_BUILD_ID, billingManifest } from '../support/acme';
import { BACKENDS, type Backend } from '../support/backends';
import { tarOf } from '../support/linuxki';
import { mixedArchive } from '../support/reports';
import { startServer, until, type TestServer } from '../support/server';
import { corpus, hasCorpus, sharedTool } from '../support/shared';

for (const { name, start, isMissing } of BACKENDS) {
  describe.skipIf(isMissing)(`attaching symbols on ${name}`, () => {
    let backend: Backend;
    let server: TestServer;
    let first: string;
    let second: string;

    const base = (id: string) => `/api/v1/reports/${id}`;
    const attach = (id: string, file: string, body: Uint8Array | string) =>
      server.json(`${base(id)}/symbols?name=${file}`, { body: body as BodyInit });
    const settledStatus = (id: string) =>
      until(() => server.json(`${base(id)}/symbols`).then((status) => !status.isPending && status));
    const exported = (id: string) => server.json(`${base(id)}/export?format=json`);
    const computeTax = async (id: string) => {
      await settledStatus(id);
      return (await exported(id)).functions.find((row: any) => row.name === 'compute_tax' && row.state === 'USER');
    };
    const stored = async (search = '') => (await server.json(`/api/v1/symbols?q=${search}`)).entries;

    beforeAll(async () => {
      backend = await start();
      server = await startServer({ env: await backend.newInstall() });
      [first, second] = await Promise.all([server.upload(mixedArchive), server.upload(mixedArchive)]);
    });
    afterEach(async () => {
      for (const id of [first, second]) {
        for (const attachment of (await settledStatus(id)).attachments)
          await server.json(`${base(id)}/symbols/${attachment.id}`, { method: 'DELETE' });
      }
      for (const { id } of await stored()) await server.json(`/api/v1/symbols/${id}`, { method: 'DELETE' });
      await Promise.all([first, second].map(settledStatus));
    });
    afterAll(async () => {
      await server?.stop();
      await backend.stop();
    });

    it('names frames at once, says what changed, and is undone by removing it', async () => {
      const before = await exported(first);
      const answer = await attach(first, 'billing.debug', acme('billing.debug'));
      expect(answer).toMatchObject({ busySamples: 3190, unverifiedSamples: 107, isPending: false });
      expect(answer.attachment).toMatchObject({ name: 'billing.debug', namedBefore: 1781, namedAfter: 1888 });
      expect(await computeTax(first)).toMatchObject({ object: '/opt/acme/billing', unverified: true });

      const removed = await server.json(`${base(first)}/symbols/${answer.attachment.id}`, { method: 'DELETE' });
      expect(removed).toMatchObject({ namedSamples: 1781, attachments: [] });
      expect(await exported(first)).toEqual(before);
      expect(await stored()).toEqual([]);
    });

    it('keeps attachments when the upload is analysed again', async () => {
      await attach(first, 'billing.debug', acme('billing.debug'));
      const { revision } = await server.json(base(first));
      await server.json(`${base(first)}/analyse`, { method: 'POST' });
      await until(async () => (await server.settled(first)).revision > revision);
      expect(await computeTax(first)).toBeDefined();
    });

    it('applies two attachments that arrive together', async () => {
      await Promise.all([
        attach(first, 'billing.debug', acme('billing.debug')),
        attach(first, 'perf-150.map', acme('perf-150.map')),
      ]);
      expect((await settledStatus(first)).namedSamples).toBe(1781 + 107 + 103);
    });

    it('applies an attachment that arrives while the upload is being read', async () => {
      const id = await server.send(mixedArchive);
      const { attachment } = await attach(id, 'perf-150.map', acme('perf-150.map'));
      await server.settled(id);
      expect((await settledStatus(id)).namedSamples).toBe(1781 + 103);
      await server.json(`${base(id)}/symbols/${attachment.id}`, { method: 'DELETE' });
    });

    it('refuses what holds no symbols, and changes nothing', async () => {
      const response = await server.request(`${base(first)}/symbols?name=notes.txt`, {
        body: 'Dear support,\nit is slow.\n',
      });
      expect([response.status, (await response.json()).detail]).toEqual([
        422,
        expect.stringMatching(/^notes.txt is text in no known format/),
      ]);
      expect((await settledStatus(first)).attachments).toEqual([]);
    });

    it('lists a file of another build as refused', async () => {
      await attach(
        first,
        'both.tar',
        tarOf({ billing: acme('billing'), 'billing.debug': acme('other-build/billing.debug') }),
      );
      const { objects } = await server.json(`${base(first)}/views/resolution`);
      const { candidates } = objects.find(({ path }: any) => path === '/opt/acme/billing');
      expect(candidates).toContainEqual(expect.objectContaining({ file: 'both.tar/billing.debug', status: 'refused' }));
      expect(await computeTax(first)).toBeUndefined();
    });

    it('says what became of each file, also of one that a later one of its name replaced', async () => {
      await attach(first, 'billing.debug', acme('billing.debug'));
      const { attachments } = await attach(first, 'billing.debug', acme('other-build/billing.debug'));
      expect(attachments.map(({ files }: any) => files[0].outcome)).toEqual([
        { status: 'refused', detail: expect.stringMatching(/another build.*#2\/billing.debug has 3bc307bc/) },
        { status: 'used', detail: expect.stringMatching(/replaces billing.debug.*calls it #2\/billing.debug/) },
      ]);

      const { offers } = await settledStatus(second);
      expect(offers.map(({ buildId }: any) => buildId.slice(0, 8)).sort()).toEqual(['3bc307bc', 'b4f30e16']);
      expect(offers[0]).toMatchObject({ addedAt: expect.any(String), attachedTo: expect.stringContaining('shop1') });
    });

    it('lists the one file that was used among a hundred that were not', async () => {
      const stale = Array.from({ length: 100 }, (_, at) => [`perf-${9000 + at}.map`, `1000 10 old${at}\n`]);
      const maps = tarOf({ ...Object.fromEntries(stale), 'perf-150.map': acme('perf-150.map') });
      const { attachment } = await attach(first, 'tmp.tar', maps);
      expect(attachment.files.map(({ outcome }: any) => outcome.status)).toEqual([
        ...Array(49).fill('refused'),
        'used',
      ]);
    });

    it('offers a stored file to a report without build ids, and never applies it unasked', async () => {
      const added = await server.json('/api/v1/symbols?name=all.tar', {
        body: tarOf({ 'billing.debug': acme('billing.debug'), 'perf-150.map': acme('perf-150.map') }),
      });
      expect(added).toEqual({
        added: 1,
        alreadyStored: 0,
        warnings: [expect.stringContaining('perf-150.map has no build id')],
      });
      const searches = { BILLING: 1, b4f30e: 1, other: 0, '%25': 0, b_lling: 0, '%5C': 0, build: 0 };
      for (const [search, count] of Object.entries(searches)) expect(await stored(search), search).toHaveLength(count);
      expect((await settledStatus(second)).offers).toMatchObject([
        { path: '/opt/acme/billing', buildId: BILLING_BUILD_ID },
      ]);
      expect(await computeTax(second)).toBeUndefined();

      const accept = () => server.json(`${base(second)}/symbols/from-store/${BILLING_BUILD_ID}`, { method: 'POST' });
      await Promise.all([accept(), accept()]);
      expect(await computeTax(second)).toMatchObject({ unverified: true });
      expect(await settledStatus(second)).toMatchObject({ offers: [], attachments: { length: 1 } });
    });

    it('remembers a manifest for its host, so that one file serves every report of that build', async () => {
      await attach(first, 'manifest', billingManifest());
      await settledStatus(second);
      await attach(first, 'billing.debug', acme('billing.debug'));
      const later = await server.upload(mixedArchive);
      for (const id of [first, second, later]) {
        const row = await computeTax(id);
        expect([row.object, row.unverified]).toEqual(['/opt/acme/billing', undefined]);
      }

      const [file] = await stored('billing');
      expect(file.reports).toBeGreaterThanOrEqual(3);
      await server.json(`/api/v1/symbols/${file.id}`, { method: 'DELETE' });
      expect([await computeTax(first), await computeTax(second)]).toEqual([expect.anything(), undefined]);
    });

    it('keeps a removed attachment’s files while another report has names from them, also from the trash', async () => {
      const remove = ({ attachment }: any) =>
        server.json(`${base(first)}/symbols/${attachment.id}`, { method: 'DELETE' });
      await remove(await attach(first, 'manifest', billingManifest('ab'.repeat(20))));
      expect(await stored()).toEqual([]);

      const attached = [
        await attach(first, 'manifest', billingManifest()),
        await attach(first, 'billing.debug', acme('billing.debug')),
      ];
      const named = await computeTax(second);
      expect(named).toBeDefined();
      const ids = (await server.json('/api/v1/reports')).reports.flatMap(({ id }: any) => (id === first ? [] : id));
      await server.json('/api/v1/trash', { json: { ids } });
      for (const attachment of attached) await remove(attachment);
      await server.json('/api/v1/trash/restore', { json: { ids } });
      expect(await computeTax(second)).toEqual(named);
      expect(await stored()).toHaveLength(2);
    });

    it('follows an address to its line, or to the step at which it stops', async () => {
      const { reasons } = await server.json(`${base(first)}/views/resolution`);
      const { frame } = reasons
        .flatMap(({ cases }: any) => cases)
        .find(({ object }: any) => object === '/opt/acme/billing');
      const unknown = await server.json(`${base(first)}/address?frame=${frame}`);
      expect(unknown).toMatchObject({
        process: { pid: 148 },
        mapping: { start: '0x555c1c2e5000' },
        symbol: null,
        stopped: { reason: 'no-symbols' },
      });

      await attach(first, 'billing.debug', acme('billing.debug'));
      const named = await server.json(`${base(first)}/address?address=${unknown.address}&process=148`);
      expect(named).toMatchObject({
        stopped: null,
        symbol: { file: 'billing.debug' },
        source: { file: '/build/acme/common.h' },
        inlined: [{ callFile: '/build/acme/billing.c' }],
      });
      expect((await server.request(`${base(first)}/address?address=xyz`)).status).toBe(400);
    });

    it.skipIf(!hasCorpus)('gives the key’s names with everything attached', async () => {
      const paths = ['linuxki/mixed/later', 'symbols/acme', 'symbols/debug', 'symbols/system'];
      const { attachment } = await attach(
        first,
        'all.tar',
        spawnSync('tar', ['-c', '-C', corpus('.'), ...paths], { maxBuffer: 2 ** 26 }).stdout,
      );
      const input = JSON.stringify(await exported(first));
      const check = spawnSync(
        'python3',
        [sharedTool('check-report'), corpus('linuxki/mixed/expected-with-symbols.json')],
        { input, encoding: 'utf8' },
      );
      expect(check.stdout.trim()).toBe('0 differences over 4433 samples');
      expect(attachment.namedAfter / 3190).toBeGreaterThan(0.9);
    });

    if (name.startsWith('SQLite'))
      it('leaves no blob of what was removed', () => {
        expect(readdirSync(join(server.data, 'blobs/symbols'))).toEqual([]);
      });
  });
}
