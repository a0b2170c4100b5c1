import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { functionKey } from '@/lib/query/keys';
import type { Database } from '@/lib/store/database';
import { daysFromNow } from '@/lib/team/time';
import { addUser, callerWith, setUpOwner, signedOut, tablesOf, tokenOf, type TestAccount } from '../support/accounts';
import { BACKENDS, type Backend } from '../support/backends';
import { customerTrace, HOST, JIT_MAP } from '../support/customer-trace';
import { tarOf } from '../support/linuxki';
import { startServer, until, type TestServer } from '../support/server';
import { smallArchive, tus } from '../support/uploads';

for (const { name, start, isMissing } of BACKENDS) {
  describe.skipIf(isMissing)(`triage on ${name}`, () => {
    let backend: Backend;
    let server: TestServer;
    let db: Database;
    let owner: TestAccount;
    let member: TestAccount;

    beforeAll(async () => {
      backend = await start();
      const env = await backend.newInstall();
      server = await startServer({ env });
      db = await tablesOf(server, env);
      owner = await setUpOwner(server);
      member = await addUser(server, 'member');
    });
    afterAll(async () => {
      await db.$disconnect();
      await server.stop();
      await backend.stop();
    });

    const folded = (title: string, text = 'main;work 10\n') => server.upload(Buffer.from(text), title);
    const rowOf = (id: string) => server.json(`/api/v1/reports/${id}/triage`);
    const patch = (account: TestAccount, id: string, json: object) =>
      account.request(`/api/v1/reports/${id}`, { method: 'PATCH', json });
    const titles = async (query: Record<string, string>, path = '/api/v1/reports') =>
      (await member.json(`${path}?${new URLSearchParams(query)}`)).reports.map((row: any) => row.title);
    const newsFor = async (account: TestAccount, id: string) =>
      (await account.json('/api/v1/account/notifications')).notifications.filter((row: any) => row.report.id === id);
    const search = (q: string, kind = '') => member.json(`/api/v1/search?${new URLSearchParams({ q, kind })}`);

    test('a row has the host, the state split, the named share and the top finding', async () => {
      const id = await server.upload(customerTrace().bytes);
      expect((await member.json(`/api/v1/reports?host=${HOST}`)).reports).toMatchObject([
        {
          id,
          triage: 'new',
          assignee: null,
          host: HOST,
          states: { USER: 0.65, SYS: 0.35, INTR: 0, IDLE: 0 },
          namedShare: 0.85,
          finding: { severity: 'critical', title: expect.stringContaining('lock') },
        },
      ]);
      expect((await search('spinlock', 'finding')).sightings).toMatchObject([{ report: { id } }]);
      expect((await search('MERGER closer', 'module')).sightings).toMatchObject([{ report: { id }, share: 0.1 }]);
    });

    test('search ignores case and takes LIKE’s wildcards as text; sorting and paging are the server’s', async () => {
      for (const title of ['list b_c 100%', 'list Bxc 1000', 'List ÄRGER a\\b']) await folded(title);
      expect(await titles({ q: 'b_c' })).toEqual(['list b_c 100%']);
      expect(await titles({ q: '100%' })).toEqual(['list b_c 100%']);
      expect(await titles({ q: 'ärger A\\B' })).toEqual(['List ÄRGER a\\b']);
      expect(await titles({ q: "'; --" })).toEqual([]);
      expect(await titles({ q: 'list', offset: '1', limit: '1' })).toEqual(['list Bxc 1000']);
      expect(await titles({ q: 'list b 100', sort: 'title', order: 'asc' })).toEqual([
        'list b_c 100%',
        'list Bxc 1000',
      ]);
      for (const sort of ['assignee', 'namedShare', 'host', 'triage'])
        expect(await titles({ q: 'list', sort })).toHaveLength(3);
      for (const query of ['sort=secret', 'status=open', 'limit=1000', 'q=%00']) {
        expect((await member.request(`/api/v1/reports?${query}`)).status, query).toBe(400);
      }
      const { detail } = await (await member.request('/api/v1/reports?status=open')).json();
      expect(detail).toBe('status: must be one of new, investigating, needs-symbols, resolved.');
    });

    const linkOf = (account: TestAccount, label: string) => account.json('/api/v1/upload-links', { json: { label } });
    /** Resolves to the ids of the reports that a search for the link's label finds, once they are ready. */
    async function sendThrough({ url, label }: any, body: Uint8Array): Promise<string[]> {
      const customer = tus(callerWith(server, { Authorization: `Bearer ${tokenOf(url)}` }));
      await customer.patch(await customer.create(body.length), 0, body);
      return until(async () => {
        const { reports } = await server.json(`/api/v1/reports?${new URLSearchParams({ q: label })}`);
        return reports.every(({ status }: any) => status === 'ready') && reports.map(({ id }: any) => id);
      });
    }

    test('each host of an upload is announced, and found by its link’s label', async () => {
      const both = tarOf({ 'a.tgz': smallArchive(3, {}, '0101_0100'), 'b.tgz': smallArchive(5, {}, '0101_0200') });
      const ids = await sendThrough(await linkOf(member, 'Quayside ticket'), both);
      expect(ids).toHaveLength(2);
      for (const id of ids) {
        expect(await newsFor(member, id)).toMatchObject([{ kind: 'upload', actorName: 'Quayside ticket' }]);
        expect(await newsFor(owner, id)).toEqual([]);
        const { activity } = await member.json(`/api/v1/reports/${id}/activity`);
        expect(activity).toMatchObject([{ kind: 'uploaded', detail: 'through the link for Quayside ticket' }]);
      }
    });

    test('a reading that was interrupted while it made its reports makes the rest, and none twice', async () => {
      const stacks = Array.from({ length: 105 }, (_, at) => [`part${at}.folded`, 'main;work 1\n']);
      const id = await server.upload(tarOf(Object.fromEntries(stacks)), 'parts.tar');
      const allReady = () =>
        until(async () => {
          const { captures } = await server.json(`/api/v1/reports/${id}`);
          return captures.every(({ status }: any) => status === 'ready') && captures;
        });
      const before = await allReady();
      expect(before).toHaveLength(105);
      await db.report.deleteMany({ where: { uploadId: id, captureIndex: { gt: 100 } } });
      await db.upload.update({ where: { id }, data: { readAt: null } });
      await server.json(`/api/v1/reports/${id}/analyse`, { method: 'POST' });
      const after = await allReady();
      expect(after.map(({ title }: any) => title)).toEqual(before.map(({ title }: any) => title));
      expect(after.slice(0, 101)).toEqual(before.slice(0, 101));
      expect(await db.activity.count({ where: { report: { uploadId: id }, kind: 'uploaded' } })).toBe(105);
      await db.report.deleteMany({ where: { uploadId: id } });
    });

    test('the admins hear of arrivals through a disabled member’s link, whose reports can still be filtered for', async () => {
      const [leaver, idler] = [await addUser(server, 'member', 'leaver'), await addUser(server, 'member', 'idler')];
      const link = await linkOf(leaver, 'Orphaned ticket');
      await patch(owner, await folded('left behind'), { version: 0, assigneeId: leaver.id });
      for (const { id } of [leaver, idler])
        await server.json(`/api/v1/users/${id}`, { method: 'PATCH', json: { disabled: true } });

      const [id] = await sendThrough(link, smallArchive(3));
      expect([(await newsFor(owner, id)).length, (await newsFor(member, id)).length]).toEqual([1, 0]);
      const { assignees } = await member.json('/api/v1/inbox/choices');
      expect(assignees.filter(({ disabled }: any) => disabled)).toMatchObject([{ id: leaver.id }]);
      expect(await titles({ assignee: leaver.id })).toEqual(['left behind']);
    });

    test('a bulk change is made where the version holds, and says where it does not', async () => {
      const ids = [await folded('bulk 1'), await folded('bulk 2'), await folded('bulk 3')];
      await patch(member, ids[2], { version: 0, title: 'bulk renamed' });
      const json = {
        reports: ids.map((id) => ({ id, version: 0 })),
        triage: 'investigating',
        assigneeId: member.id,
        addLabels: ['Prod', 'prod', 'db'],
      };
      expect(await owner.json('/api/v1/reports', { method: 'PATCH', json })).toEqual({
        changed: ids.slice(0, 2),
        conflicts: [ids[2]],
      });

      expect(await titles({ assignee: 'me', label: 'prod,db', status: 'investigating,resolved' })).toEqual([
        'bulk 2',
        'bulk 1',
      ]);
      expect(await titles({ q: 'bulk', assignee: 'none' })).toEqual(['bulk renamed']);
      expect(await member.json('/api/v1/reports?q=bulk&status=new')).toMatchObject({
        total: 1,
        counts: { new: 1, investigating: 2 },
      });
      expect(await newsFor(member, ids[0])).toMatchObject([{ kind: 'assignment', actorName: 'Owner', readAt: null }]);
      const { activity } = await member.json(`/api/v1/reports/${ids[0]}/activity`);
      expect(activity.map(({ actor, kind, detail }: any) => `${actor.name} ${kind} ${detail}`).sort()).toEqual([
        'Owner assigned Member',
        'Owner labelled prod, db',
        'Owner status investigating',
        'Owner uploaded ',
      ]);
    });

    test('of simultaneous edits one is made, and the others are told', async () => {
      const id = await folded('contested');
      const answers = await Promise.all(
        [0, 1, 2, 3].map((at) => patch(at % 2 ? owner : member, id, { version: 0, title: `edit ${at}` })),
      );
      const statuses = answers.map(({ status }) => status);
      expect(statuses.toSorted()).toEqual([200, 409, 409, 409]);
      expect(await rowOf(id)).toMatchObject({ title: `edit ${statuses.indexOf(200)}`, version: 1 });
      expect((await patch(owner, id, { title: 'blind' })).status).toBe(400);
    });

    test('a comment mentions each person once, is its author’s to edit, and takes its mentions with it', async () => {
      await owner.json('/api/v1/account/notifications/read', { json: {} });
      const id = await folded('discussed');
      const url = `/api/v1/reports/${id}/comments`;
      await member.json(url, { json: { body: 'Not a mention: `@owner`, a@owner, @member' } });
      expect([...(await newsFor(owner, id)), ...(await newsFor(member, id))]).toEqual([]);

      const comment = await member.json(url, {
        json: { body: 'Look, @Owner.', pin: { kind: 'view', view: 'flame?state=SYS' } },
      });
      const edit = (account: TestAccount, version: number) =>
        account.request(`${url}/${comment.id}`, { method: 'PATCH', json: { version, body: 'Now @owner @owner' } });
      expect((await edit(owner, 0)).status).toBe(403);
      expect((await Promise.all([edit(member, 0), edit(member, 0)])).map(({ status }) => status).sort()).toEqual([
        200, 409,
      ]);
      expect(await newsFor(owner, id)).toMatchObject([
        { kind: 'mention', commentId: comment.id, excerpt: 'Now @owner @owner' },
      ]);
      expect((await owner.json('/api/v1/session')).unread).toBe(1);
      await owner.json('/api/v1/account/notifications/read', { json: {} });
      expect((await owner.json('/api/v1/session')).unread).toBe(0);

      const owners = await owner.json(url, { json: { body: 'Mine' } });
      expect((await member.request(`${url}/${owners.id}`, { method: 'DELETE' })).status).toBe(403);
      await owner.json(`${url}/${comment.id}`, { method: 'DELETE' });
      expect(await newsFor(owner, id)).toEqual([]);
      expect((await member.json(url)).comments).toHaveLength(2);
    });

    test('a comment on an UNKNOWN follows it to its name, and one on a name stays', async () => {
      const id = await server.upload(customerTrace({ withJitMap: false }).bytes);
      const url = `/api/v1/reports/${id}/comments`;
      const keys = [
        functionKey('user', null, 'UNKNOWN', 'jit'),
        functionKey('user', null, 'UNKNOWN'),
        functionKey('kernel', 'vmlinux', '_raw_spin_lock'),
      ];
      for (const key of keys) await member.json(url, { json: { body: 'Why?', pin: { kind: 'function', key } } });
      const pins = async () => (await member.json(url)).comments.map(({ pin }: any) => pin.movedTo ?? pin.key);
      expect(await pins()).toEqual(keys);
      expect((await search('settle_bonus')).selected.reports).toBe(1);

      await member.json(`/api/v1/reports/${id}/symbols?name=${JIT_MAP.name}`, { body: JIT_MAP.text });
      const named = functionKey('user', null, 'settle_bonus');
      expect(await pins()).toEqual([named, named, keys[2]]);
      expect((await rowOf(id)).namedShare).toBe(0.85);
      expect((await search('settle_bonus')).selected.reports).toBe(2);
    });

    test('"seen before" keeps the marks that a name has in each report', async () => {
      const sure = await folded('sure', 'app;[USER];settle_invoice 10\n');
      const unsure = await folded('unsure', 'app;[USER];settle_invoice [or void_invoice] [unverified] 10\n');
      const marksOf = async (name: string) =>
        Object.fromEntries(
          (await search(name)).sightings.map(({ report, unverified, folded }: any) => [
            report.id,
            [unverified, folded],
          ]),
        );
      expect(await marksOf('settle_invoice')).toEqual({ [sure]: [false, false], [unsure]: [true, true] });
      expect(await marksOf('void_invoice')).toEqual({ [unsure]: [true, true] });
    });

    test('"seen before" finds functions, and lists the most alike earlier reports with their resolution', async () => {
      const close = await folded('close', 'top;hash_join 70\ntop;hashxjoin 30\n');
      const distant = await folded('distant', 'top;hash_join 40\ntop;sort_rows 60\n');
      await folded('unrelated', 'top;hash_join 5\ntop;other 95\n');
      const id = await folded('today', 'top;hash_join 80\ntop;hashxjoin 20\n');
      await folded('tomorrow', 'top;hash_join 80\ntop;hashxjoin 20\n');
      await patch(owner, close, { version: 0, triage: 'resolved', resolution: 'Added an index' });

      const similar = async () => (await member.json(`/api/v1/reports/${id}/similar`)).similar;
      expect(await similar()).toMatchObject([
        { report: { id: close, resolution: 'Added an index' }, similarity: expect.closeTo(0.9) },
        { report: { id: distant }, similarity: expect.closeTo(0.4) },
      ]);
      const found = await search('HASH_J');
      expect(found.matches).toMatchObject([{ name: 'hash_join', reports: 5 }]);
      expect(found.sightings.map(({ report }: any) => report.title)).toEqual([
        'tomorrow',
        'today',
        'close',
        'distant',
        'unrelated',
      ]);

      await member.json(`/api/v1/reports/${distant}`, { method: 'DELETE' });
      expect(await similar()).toHaveLength(1);
      expect((await search('sort_rows')).matches).toEqual([]);
    });

    test('the trash gives a report back whole, and purging takes only what is in it', async () => {
      const [kept, purged] = [await folded('trash kept'), await folded('trash purged', 'main;never_again 5\n')];
      await member.json(`/api/v1/reports/${kept}/comments`, { json: { body: 'Still here' } });
      await member.json('/api/v1/trash', { json: { ids: [kept, purged] } });
      expect(await titles({ q: 'trash' })).toEqual([]);
      expect(await titles({ q: 'trash' }, '/api/v1/trash')).toHaveLength(2);
      for (const rest of ['', '/export', '/comments', '/triage'])
        expect((await member.request(`/api/v1/reports/${kept}${rest}`)).status).toBe(404);

      await member.json('/api/v1/trash/restore', { json: { ids: [kept] } });
      expect(await owner.json('/api/v1/trash/purge', { json: { ids: [kept, purged] } })).toEqual({ changed: [purged] });
      expect((await member.json(`/api/v1/reports/${kept}/comments`)).comments).toHaveLength(1);
      expect((await member.json(`/api/v1/reports/${kept}/export`)).samples).toBe(10);
      expect(await db.upload.count({ where: { id: purged } })).toBe(0);
      expect(await db.term.count({ where: { name: 'never_again' } })).toBe(0);
    });

    test('retention trashes idle reports and purges old trash, and nothing else', async () => {
      const [idle, discussed, stale] = [
        await folded('aged idle'),
        await folded('aged discussed'),
        await folded('aged stale'),
      ];
      const old = { createdAt: daysFromNow(-40) };
      await db.report.updateMany({ where: { id: { in: [idle, discussed] } }, data: { ...old, openedAt: null } });
      await db.activity.updateMany({ where: { reportId: { in: [idle, discussed] } }, data: old });
      await db.report.update({ where: { id: stale }, data: { deletedAt: daysFromNow(-8) } });
      await member.json(`/api/v1/reports/${discussed}/comments`, { json: { body: 'Still open' } });

      await owner.json('/api/v1/retention', { method: 'PUT', json: { reportDays: 30, trashDays: 7 } });
      expect(await titles({ q: 'aged' })).toEqual(['aged discussed']);
      expect(await titles({ q: 'aged' }, '/api/v1/trash')).toEqual(['aged idle']);
    });

    test('reading a report starts its retention period again, also through a link, unless that has ended', async () => {
      const names = ['signed in', 'linked', 'baseline', 'compared', 'revoked', 'listed'];
      const ids = await Promise.all(names.map((name) => folded(`reread ${name}`)));
      const [signedIn, linked, baselineId, compared, revoked] = ids;
      const wanted = [{ reportId: linked }, { reportId: compared, baselineId }, { reportId: revoked }];
      const links = await Promise.all(wanted.map((json) => member.json('/api/v1/share-links', { json })));
      await member.json(`/api/v1/share-links/${links[2].id}`, { method: 'DELETE' });
      const createdAt = daysFromNow(-40);
      await db.report.updateMany({ where: { id: { in: ids } }, data: { createdAt, openedAt: createdAt } });
      await db.activity.updateMany({ where: { reportId: { in: ids } }, data: { createdAt } });

      await member.json(`/api/v1/reports/${signedIn}/export`);
      for (const [at, path] of ['views/flame', 'comparison', 'views/flame'].entries()) {
        await signedOut(server).request(`/api/v1/shares/${tokenOf(links[at].url)}/${path}`);
      }
      expect(await titles({ q: 'reread' })).toHaveLength(6);
      await owner.json('/api/v1/retention', { method: 'PUT', json: { reportDays: 30, trashDays: null } });
      expect((await titles({ q: 'reread' }, '/api/v1/trash')).sort()).toEqual(['reread listed', 'reread revoked']);
    });

    test('an upload link takes traces within its quota, until it is revoked or old', async () => {
      const create = () => member.json('/api/v1/upload-links', { json: { label: 'Ticket 12', quotaBytes: 1_000_000 } });
      const [link, old] = [await create(), await create()];
      const [customer, late] = [link, old].map(({ url }) =>
        tus(callerWith(server, { Authorization: `Bearer ${tokenOf(url)}` })),
      );
      const left = async () =>
        (await signedOut(server).json(`/api/v1/upload-links/${tokenOf(link.url)}/quota`)).remainingBytes;

      const rivals = await Promise.all([1, 2, 3].map(() => customer.tryCreate(600_000)));
      expect(rivals.map(({ status }) => status).sort()).toEqual([201, 413, 413]);
      expect(await left()).toBe(400_000);
      await customer.cancel(
        rivals
          .find(({ ok }) => ok)!
          .headers.get('Location')!
          .split('/')
          .at(-1)!,
      );
      expect(await left()).toBe(1_000_000);

      const archive = smallArchive(5);
      const uploadId = await customer.create(archive.length, 'from a customer');
      expect((await late.patch(uploadId, 0, archive)).status).toBe(404);
      await customer.patch(uploadId, 0, archive);
      const { id } = await until(async () => (await member.json('/api/v1/reports?q=from+a+customer')).reports[0]);
      expect(await newsFor(member, id)).toMatchObject([{ kind: 'upload', actorName: 'Ticket 12' }]);

      await member.json(`/api/v1/upload-links/${link.id}`, { method: 'DELETE' });
      await db.uploadLink.update({ where: { id: old.id }, data: { expiresAt: daysFromNow(-1) } });
      for (const sender of [customer, late]) expect((await sender.tryCreate(10)).status).toBe(410);
    });
  });
}
