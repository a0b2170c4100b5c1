import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { PAGE_RULES, pageRuleFor } from '@/lib/server/page-rules';
import type { Route } from '@/lib/server/route';
import { routes } from '@/lib/server/routes';
import { addUser, callerWith, setUpOwner, signedOut, tokenOf } from '../support/accounts';
import { customerTrace } from '../support/customer-trace';
import { startServer, type TestServer } from '../support/server';
import { projectRoot } from '../support/shared';
import { smallArchive } from '../support/uploads';

// The policy is written here a second time, apart from the routes' own rules. A route that is not listed must need an
// account to read and a member to change; a page that is not listed must need an account.
const EXCEPTIONS: Record<string, RegExp[]> = {
  public: [
    /^GET \/(healthz|sign-in|join\/:token|api\/v1\/collector)$/,
    / \/api\/v1\/(session|join\/:token|auth\/single-sign-on|auth\/callback\/oidc)$/,
  ],
  share: [/^GET \/s\/:token(\/\*)?$/, /^GET \/api\/v1\/shares\/:token(\/views\/:name|\/export|\/comparison)?$/],
  'upload-link': [/^GET \/(u\/:token|api\/v1\/upload-links\/:token\/quota)$/],
  uploader: [/ \/api\/v1\/uploads(\/:uploadId)?$/],
  viewer: [/ \/api\/v1\/account(\/|$)/],
  member: [/^GET \/(settings\/links|api\/v1\/(share|upload)-links)$/],
  admin: [
    / \/api\/v1\/(users|invitations)/,
    /^GET \/settings\/(people|retention)$/,
    /^(POST \/api\/v1\/trash\/purge|DELETE \/api\/v1\/trash|PUT \/api\/v1\/retention)$/,
  ],
};
const ADMITTED: Record<string, string[]> = {
  viewer: ['viewer', 'member', 'admin'],
  member: ['member', 'admin'],
  admin: ['admin'],
  uploader: ['member', 'admin', 'upload link'],
};

function policyFor(method: string, path: string) {
  const listed = Object.entries(EXCEPTIONS).find(([, patterns]) =>
    patterns.some((one) => one.test(`${method} ${path}`)),
  );
  return listed?.[0] ?? (method === 'GET' ? 'viewer' : 'member');
}

const filesUnder = (folder: string) => readdirSync(join(projectRoot, folder), { recursive: true }) as string[];

const routeFiles = filesUnder('lib/server/routes').filter((file) => /(?<!\.test)\.ts$/.test(file));
const modules = await Promise.all(routeFiles.map((file) => import(join(projectRoot, 'lib/server/routes', file))));
const exported = modules.flatMap((module) => Object.values(module).flat());
const apiRoutes = [...new Set(exported.filter((value: any) => value?.path && value.handle))] as Route[];

/** Next serves route.ts files too, so one of those without a rule fails the same way. */
const pages = filesUnder('app')
  .filter((file) => /(^|\/)(page|route)\.[jt]sx?$/.test(file))
  .map(
    (file) =>
      `/${file}`
        .replace(/\/[^/]*$/, '')
        .replace(/\[+\.{3}\w+\]+/, '*')
        .replace(/\[(\w+)\]/g, ':$1') || '/',
  );

const everything = [
  ...apiRoutes.map(({ method, path }) => ({ method, path, isPage: false })),
  ...pages.map((path) => ({ method: 'GET', path, isPage: true })),
];

let server: TestServer;
let reportId: string;
let tokens: { share: string; upload: string };
/** Each kind of caller, in each way that it can present itself. */
let callers: [name: string, headers: Record<string, string>][];

beforeAll(async () => {
  server = await startServer();
  await setUpOwner(server);
  reportId = await server.upload(customerTrace().bytes);
  const another = await server.upload(smallArchive(17));
  tokens = {
    share: tokenOf((await server.json('/api/v1/share-links', { json: { reportId: another } })).url),
    upload: tokenOf((await server.json('/api/v1/upload-links', { json: { label: 'A customer' } })).url),
  };
  callers = [
    ['signed out', {}],
    ['signed out', { Authorization: 'Bearer tsk_made-up', Cookie: 'tickscope.session_token=made.up' }],
    ['share link', { Authorization: `Bearer ${tokens.share}`, Referer: `${server.url}/s/${tokens.share}` }],
    ['upload link', { Authorization: `Bearer ${tokens.upload}` }],
  ];
  for (const role of ['viewer', 'member', 'admin'] as const) {
    const account = await addUser(server, role);
    const { token } = await account.json('/api/v1/account/tokens', { json: { name: 'Test' } });
    callers.push([role, { Authorization: `Bearer ${token}` }], [role, { Cookie: account.cookie }]);
  }
});
afterAll(() => server.stop());

function fill(path: string, id: string, token = 'unknown') {
  const values: Record<string, string> = { id, before: id, after: id, token, name: 'overview' };
  return path.replace(/:(\w+)/g, (_, name) => values[name] ?? 'unknown').replace('*', 'flame');
}

async function statusOf(headers: Record<string, string>, method: string, url: string) {
  const response = await callerWith(server, headers).request(url, { method });
  await response.arrayBuffer();
  return response.status;
}

test('the file tree holds exactly the routes that are served, and the pages that have a rule', () => {
  expect(apiRoutes.length).toBeGreaterThan(60);
  expect(new Set(apiRoutes)).toEqual(new Set(routes));
  expect(pages.toSorted()).toEqual(Object.keys(PAGE_RULES).toSorted());
});

describe.each(everything)('$method $path', ({ method, path, isPage }) => {
  const policy = policyFor(method, path);
  // Pages answer 503 when they have been admitted, but not built.
  const isAnswered = (status: number) =>
    isPage ? [200, 503].includes(status) : status < 500 && status !== 401 && status !== 403;

  test(`is for: ${policy}`, async () => {
    for (const [name, headers] of callers) {
      if (policy === 'share' || policy === 'upload-link') {
        const [own, other] = policy === 'share' ? [tokens.share, tokens.upload] : [tokens.upload, tokens.share];
        for (const wrong of [other, reportId])
          expect(await statusOf(headers, method, fill(path, reportId, wrong)), name).toBe(404);
        expect(await statusOf(headers, method, fill(path, reportId, own)), name).toSatisfy(isAnswered);
      } else if (policy !== 'public' && !ADMITTED[policy].includes(name)) {
        const refusal = ADMITTED.viewer.includes(name) ? 403 : isPage ? 303 : 401;
        expect(await statusOf(headers, method, fill(path, reportId)), name).toBe(refusal);
      } else if (method === 'GET') {
        expect(await statusOf(headers, method, fill(path, reportId)), name).toSatisfy(isAnswered);
      } else if (!headers.Cookie) {
        // Of something that does not exist, and with no session to sign out of, so that nothing needed later is lost.
        expect(await statusOf(headers, method, fill(path, 'unknown')), name).toSatisfy(isAnswered);
      }
    }
  });

  if (method === 'GET') return;
  test('is refused when another site sends it', async () => {
    const admin = callers.at(-1)![1];
    const crossings = [
      { 'Sec-Fetch-Site': 'cross-site' },
      { 'Sec-Fetch-Site': 'same-site' },
      { Origin: 'http://elsewhere.test' },
      { Origin: 'null' },
    ];
    for (const crossing of crossings)
      expect(await statusOf({ ...admin, ...crossing }, method, fill(path, reportId))).toBe(403);
  });
});

test('a share link answers about its own report, whatever the query names', async () => {
  const query = new URLSearchParams({ id: reportId, reportId, before: reportId, format: 'json' });
  const base = `/api/v1/shares/${tokens.share}`;
  expect((await signedOut(server).json(`${base}/export?${query}`)).samples).toBe(17);
  for (const rest of [
    'comparison',
    'original',
    'files',
    'comments',
    'symbols',
    'triage',
    `views/..%2F..%2Freports%2F${reportId}`,
  ]) {
    expect(await statusOf({}, 'GET', `${base}/${rest}?${query}`), rest).toBe(404);
  }
});

test('what has no rule is refused, also to an admin', async () => {
  for (const url of [
    '/api/v1/unknown',
    '/api/v1/auth/sign-up/email',
    '/unknown',
    '/_next/image?url=/icon.svg&w=64&q=75',
    '/%73ettings',
  ]) {
    expect((await server.request(url)).status, url).toBe(404);
  }
  expect((await server.request('/', { method: 'POST' })).status).toBe(404);
  for (const path of [
    '/_next/static/../../settings',
    '/s/x/%2E%2e/../settings',
    '/s/x/..\\..\\settings',
    '//settings',
  ]) {
    expect(pageRuleFor(path), path).toBeNull();
  }
});

test('pages carry a policy with a fresh nonce, and nothing from the API can run as a page', async () => {
  const policyOf = async (url: string) => (await server.request(url)).headers.get('Content-Security-Policy');
  const policy = await policyOf('/');
  expect(policy).toMatch(/script-src 'nonce-[^']{22,}' 'strict-dynamic';.*frame-ancestors 'none'/);
  expect(await policyOf('/')).not.toBe(policy);
  expect(await policyOf(`/api/v1/reports/${reportId}/export?format=svg`)).toMatch(/default-src 'none'.*sandbox/);
});

test('no token reaches the log', () => {
  expect(server.process.log).toContain('/api/v1/shares/');
  for (const token of [tokens.share, tokens.upload, server.token]) expect(server.process.log).not.toContain(token);
});
