import { gunzipSync } from 'node:zlib';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { EXPORT_FORMATS } from '@/lib/export/formats';
import { encodePath, functionKey } from '@/lib/query/keys';
import { REDACTIONS, type Redaction } from '@/lib/team/redactions';
import { views } from '@/lib/views/views';
import { addUser, setUpOwner, signedOut, tablesOf, tokenOf, type TestAccount } from '../support/accounts';
import { BINARY_PATH, customerTrace, SECRETS } from '../support/customer-trace';
import { startServer, type TestServer } from '../support/server';
import { archiveOf, open } from '../support/traced-host';

let server: TestServer;
let owner: TestAccount;
let reportId: string;
let baselineId: string;

beforeAll(async () => {
  server = await startServer();
  owner = await setUpOwner(server);
  const { name, bytes } = customerTrace();
  reportId = await server.upload(bytes, name);
  baselineId = await server.upload(customerTrace({ settling: 50 }).bytes, name);
  await server.json(`/api/v1/reports/${reportId}/comments`, { json: { body: 'only-for-the-team' } });
});
afterAll(() => server.stop());

async function share(fields: object) {
  const link = await server.json('/api/v1/share-links', { json: { reportId, label: 'only-for-the-team', ...fields } });
  return { ...link, api: `/api/v1/shares/${tokenOf(link.url)}` };
}

/** An answer's headers and its body, unpacked and with the usual escapes undone. */
async function seen(url: string) {
  const response = await signedOut(server).request(url);
  expect(response.status, url).not.toBe(500);
  const bytes = Buffer.from(await response.arrayBuffer());
  const body = (bytes[0] === 0x1f && bytes[1] === 0x8b ? gunzipSync(bytes) : bytes).toString();
  const text = `${[...response.headers].join('\n')}\n${body}`;
  return text.replace(/%([0-7][0-9a-f])/gi, (_, hex) => String.fromCharCode(parseInt(hex, 16))).replaceAll('\\', '');
}

const VARIANTS = [
  '',
  'idle=1&group=process&inverted=1',
  'group=thread&by=threads&state=SYS',
  'group=container&search=e',
  'regex=1&search=.',
];

/** Every view and export under several queries, every function's and frame's own view, and the page itself. */
async function everythingBehind(link: { url: string; api: string }) {
  const urls = [link.url, link.api];
  for (const query of VARIANTS) {
    urls.push(`${link.api}/comparison?${query}`);
    for (const name of Object.keys(views)) urls.push(`${link.api}/views/${name}?${query}`);
    for (const format of EXPORT_FORMATS) urls.push(`${link.api}/export?format=${format}&${query}`);
  }
  const texts = [link.url, ...(await Promise.all(urls.map(seen)))];
  const keys = new Set([...texts.join('\n').matchAll(/"key":"([^"]*)"/g)].map(([, key]) => key));
  const details = [
    ...[...keys].map((key) => `function?function=${encodeURIComponent(key)}`),
    ...Array.from({ length: 12 }, (_, frame) => `frame?frame=${frame}`),
  ];
  return [...texts, ...(await Promise.all(details.map((view) => seen(`${link.api}/views/${view}`))))].join('\n');
}

const found = (text: string, secrets: string[]) => secrets.filter((secret) => text.toLowerCase().includes(secret));

const UNKNOWN_KEY = functionKey('user', BINARY_PATH, 'UNKNOWN', 'no-symbols');
const [DISPATCH, SETTLE] = ['dispatch_payouts', 'settle_bonus'].map((name) => functionKey('user', null, name));
const TELLING_VIEW = `flame?${new URLSearchParams({
  comm: 'svc_payroll',
  hide: UNKNOWN_KEY,
  hideObject: BINARY_PATH,
  zoom: encodePath([DISPATCH, SETTLE]),
  search: 'settle_bo',
  address: '0x55d1c0de1040',
  state: 'USER,SYS',
})}`;

describe('everything that a link can fetch', () => {
  test('holds each kind of secret when nothing is hidden, so the search below can find them', async () => {
    const text = await everythingBehind(await share({}));
    for (const secrets of Object.values(SECRETS))
      expect(found(text, secrets)).toEqual(expect.arrayContaining(secrets.slice(0, 2)));
    expect(found(text, ['only-for-the-team', 'only-in-the-upload', reportId.toLowerCase(), 'owner@'])).toEqual([]);
  });

  const choices: Redaction[][] = [...REDACTIONS.map((redaction) => [redaction]), [...REDACTIONS]];
  test.each(choices.map((redactions) => ({ redactions })))('holds nothing of $redactions', async ({ redactions }) => {
    const secrets = redactions.flatMap((redaction) => SECRETS[redaction]);
    for (const sides of [{}, { baselineId }]) {
      const text = await everythingBehind(await share({ ...sides, redactions, view: TELLING_VIEW }));
      expect(found(text, secrets)).toEqual([]);
      expect(text).toContain('_raw_spin_lock');
      expect(text.includes('settle_bonus')).toBe(!redactions.includes('functions'));
    }
  });
});

test('redaction changes no figure', async () => {
  const { api } = await share({ redactions: REDACTIONS });
  const figures = ({ states, functions, findings }: any) => ({
    states,
    functions: functions.map((row: any) => `${row.state} ${row.space} ${row.self} ${row.total}`).sort(),
    findings: findings.map(({ id }: any) => id),
  });
  expect(figures(await signedOut(server).json(`${api}/export`))).toEqual(
    figures(await server.json(`/api/v1/reports/${reportId}/export`)),
  );
});

test('a right guess at a hidden name is answered like a wrong one', async () => {
  const { api } = await share({ redactions: REDACTIONS });
  const guesses = [
    ['functions?search=GUESS', 'settle_bonus'],
    ['flame?regex=1&search=GUESS', 'merger'],
    ['overview?comm=GUESS', 'svc_payroll'],
    ['flame?focus=GUESS', SETTLE],
    ['flame?zoom=GUESS', encodePath([DISPATCH])],
    ['flame?hideObject=GUESS', BINARY_PATH],
  ];
  for (const [view, right] of guesses) {
    const ask = async (guess: string) => {
      const response = await signedOut(server).request(
        `${api}/views/${view.replace('GUESS', encodeURIComponent(guess))}`,
      );
      return (await response.text()).replaceAll(guess, '');
    };
    expect(await ask(right), view).toBe(await ask('wrongguess'));
  }
});

test('a redacted link opens at the same filter and zoom', async () => {
  const link = await share({ redactions: REDACTIONS, view: TELLING_VIEW });
  expect(link.dropped).toEqual(['search', 'address']);
  const { pathname, search } = new URL(link.url);
  expect(pathname).toMatch(/\/flame$/);
  const zoomed = ({ nodes, zoom }: any) => ({ zoom, whole: nodes.total[0], total: nodes.total[zoom] });
  const original = zoomed(await server.json(`/api/v1/reports/${reportId}/views/${TELLING_VIEW}`));
  expect(original).toMatchObject({ zoom: 2, total: 800 });
  expect(zoomed(await signedOut(server).json(`${link.api}/views/flame${search}`))).toEqual(original);
  expect((await share({ redactions: REDACTIONS, view: 'functions?search=spin_l' })).url).toMatch(
    /\/functions\?search=spin_l$/,
  );
});

test.each<[string, Redaction, string[]]>([
  ['pid=145, 4242&cpu=0, 1&state=user, sys', 'host', []],
  ['from= 0.5s&to=1e1', 'host', []],
  ['comm=absent, svc_payroll', 'commands', []],
  ['search=settle_bonus', 'functions', []],
  ['search=settle', 'host', []],
  // These would still find some of the kernel's functions, and so give another share.
  ['search=_l', 'functions', ['search']],
  ['search=_l|spin&regex=1', 'functions', ['search']],
])('a link with %s that hides %s gives the same figures, or says what it left out', async (query, hidden, dropped) => {
  const link = await share({ redactions: [hidden], view: `flame?${new URLSearchParams(query)}` });
  expect(link.dropped).toEqual(dropped);
  const own = new URLSearchParams(query);
  for (const name of dropped) own.delete(name);
  const figures = ({ measure, search }: any) => ({ measure, matched: search?.matched });
  const original = figures(await server.json(`/api/v1/reports/${reportId}/views/flame?${own}`));
  expect(original.measure.total).toBeGreaterThan(0);
  expect(figures(await signedOut(server).json(`${link.api}/views/flame${new URL(link.url).search}`))).toEqual(original);
});

test('aliases match across a comparison, and differ between links', async () => {
  const topChange = async () => {
    const { api } = await share({ baselineId, redactions: ['functions'] });
    expect((await signedOut(server).request(`${api}/export`)).status).toBe(404);
    return (await signedOut(server).json(`${api}/comparison`)).rows.find(({ state }: any) => state === 'USER');
  };
  const [first, second] = [await topChange(), await topChange()];
  expect(first.before).toBeCloseTo((100 * 50) / 600);
  expect(first.after).toBeCloseTo(45);
  expect(first.name).toMatch(/^function-/);
  expect(second.name).not.toBe(first.name);
});

test('a link shows when it was last opened, and ends by revocation, expiry or deletion', async () => {
  const listed = async (id: string) =>
    (await server.json(`/api/v1/share-links?report=${baselineId}`)).links.find((link: any) => link.id === id);
  const statuses = (link: any) =>
    Promise.all(
      [link.url, link.api, `${link.api}/export`].map(async (url) => (await signedOut(server).request(url)).status),
    );
  const [revoked, expired, deleted] = await Promise.all(
    [1, 2, 3].map(() => share({ reportId: baselineId, expiresInDays: 1 })),
  );

  expect((await listed(revoked.id)).lastOpenedAt).toBeNull();
  await signedOut(server).json(revoked.api);
  expect(Date.now() - Date.parse((await listed(revoked.id)).lastOpenedAt)).toBeLessThan(60_000);

  await server.json(`/api/v1/share-links/${revoked.id}`, { method: 'DELETE' });
  expect(await statuses(revoked)).toEqual([410, 410, 410]);
  const db = await tablesOf(server);
  await db.shareLink.update({ where: { id: expired.id }, data: { expiresAt: new Date(Date.now() - 1) } });
  await db.$disconnect();
  expect(await statuses(expired)).toEqual([410, 410, 410]);
  await server.json('/api/v1/trash', { json: { ids: [baselineId] } });
  expect(await statuses(deleted)).toEqual([410, 410, 410]);
  const { links } = await server.json('/api/v1/share-links');
  expect(links).toContainEqual(expect.objectContaining({ id: deleted.id, isTrashed: true }));
  await server.json('/api/v1/trash/restore', { json: { ids: [baselineId] } });
  expect((await signedOut(server).json(deleted.api)).kind).toBe('report');
  expect((await listed(deleted.id)).isTrashed).toBe(false);
});

test('a link does not open while its creator is disabled', async () => {
  const leaver = await addUser(server, 'member', 'leaver');
  const { id, url } = await leaver.json('/api/v1/share-links', { json: { reportId } });
  for (const disabled of [true, false]) {
    await server.json(`/api/v1/users/${leaver.id}`, { method: 'PATCH', json: { disabled } });
    const { status } = await signedOut(server).request(`/api/v1/shares/${tokenOf(url)}/export`);
    expect(status).toBe(disabled ? 410 : 200);
    const { links } = await server.json('/api/v1/share-links');
    expect(links).toContainEqual(expect.objectContaining({ id, isSuspended: disabled }));
  }
});

test('a preview opens only for its creator, and is not listed', async () => {
  const { id, api } = await share({ preview: true });
  expect((await owner.request(api)).status).toBe(200);
  expect((await signedOut(server).request(api)).status).toBe(404);
  expect((await (await addUser(server, 'admin')).request(api)).status).toBe(404);
  expect((await server.json('/api/v1/share-links')).links.map((link: any) => link.id)).not.toContain(id);
});

test('a misspelt redaction or a view that leaves the report makes no link', async () => {
  for (const fields of [
    { redactions: ['hosts'] },
    { redact: ['host'] },
    { view: '../../settings' },
    { view: '//elsewhere.test' },
  ]) {
    expect((await server.request('/api/v1/share-links', { json: { reportId, ...fields } })).status).toBe(400);
  }
});

test('a link from before system calls were read shows nothing that rests on them', async () => {
  const { name, bytes } = archiveOf(Array.from({ length: 1500 }, () => open('/etc/not-previewed', -2)));
  const link = await share({ reportId: await server.upload(bytes, name) });
  const addresses = ['views/findings', 'views/openFiles', 'views/slowCalls', 'export', 'export?format=csv&table=files'];
  const showing = () =>
    Promise.all(addresses.map(async (path) => (await seen(`${link.api}/${path}`)).includes('not-previewed')));
  expect(await showing()).toEqual(addresses.map(() => true));

  // As the migration leaves it.
  const db = await tablesOf(server);
  await db.shareLink.update({ where: { id: link.id }, data: { extras: '' } });
  await db.$disconnect();
  expect(await showing()).toEqual(addresses.map(() => false));
});
