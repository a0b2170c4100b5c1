import { once } from 'node:events';
import { createServer, type RequestListener } from 'node:http';
import type { AddressInfo } from 'node:net';
import Provider from 'oidc-provider';
import { afterAll, beforeAll, expect, onTestFinished, test } from 'vitest';
import { addUser, setUpOwner, signedOut, tokenOf } from '../support/accounts';
import { startServer, type TestServer } from '../support/server';

const CLIENT = { client_id: 'tickscope', client_secret: 'a-secret-of-the-test' };

/** A real provider on loopback, where the login NAME is NAME@example.test. It is down until it has been told its client. */
async function startWithProvider(env: Record<string, string> = {}) {
  let answer: RequestListener = (_request, response) => response.writeHead(503).end();
  const listener = createServer((request, response) => answer(request, response)).listen(0, '127.0.0.1');
  await once(listener, 'listening');
  const issuer = `http://127.0.0.1:${(listener.address() as AddressInfo).port}`;
  const server = await startServer({
    env: {
      TICKSCOPE_OIDC_ISSUER: issuer,
      TICKSCOPE_OIDC_CLIENT_ID: CLIENT.client_id,
      TICKSCOPE_OIDC_CLIENT_SECRET: CLIENT.client_secret,
      ...env,
    },
  });
  await setUpOwner(server);
  const whileDown = await signedOut(server).request('/api/v1/auth/single-sign-on', { json: {} });
  answer = new Provider(issuer, {
    clients: [{ ...CLIENT, redirect_uris: [`${server.url}/api/v1/auth/callback/oidc`] }],
    claims: { email: ['email', 'email_verified'], profile: ['name'] },
    cookies: { keys: ['a-key-of-the-test'] },
    ttl: { Interaction: 600, Session: 600, Grant: 600, AccessToken: 600, IdToken: 600 },
    findAccount: (_context, sub) => ({
      accountId: sub,
      claims: () => ({
        sub,
        name: sub,
        email: `${sub.replace(/^(unverified|silent)-/, '')}@example.test`,
        email_verified: sub.startsWith('silent-') ? undefined : !sub.startsWith('unverified-'),
      }),
    }),
  }).callback();
  return { server, whileDown, stop: () => server.stop().then(() => void listener.close()) };
}

/** Goes through the provider's forms as a browser would. Gives where that ended, and who is then signed in. */
async function signInAs(server: TestServer, login: string, { dropsCookies = false, link = '' } = {}) {
  const jar = new Map<string, string>();
  async function visit(url: string, body?: BodyInit) {
    const headers = { Cookie: [...jar.values()].join('; ') };
    const response = await fetch(url, { redirect: 'manual', method: body ? 'POST' : 'GET', headers, body });
    for (const cookie of response.headers.getSetCookie()) jar.set(cookie.split('=')[0], cookie.split(';')[0]);
    return response;
  }
  let { url } = await (
    await visit(
      `${server.url}/api/v1/auth/single-sign-on`,
      JSON.stringify({ next: '/trash', invitation: link ? tokenOf(link) : undefined }),
    )
  ).json();
  expect(new URL(url).searchParams.get('code_challenge_method')).toBe('S256');
  while (!url.startsWith(server.url) || url.includes('/callback/oidc?')) {
    if (dropsCookies && url.startsWith(server.url)) jar.clear();
    let response = await visit(url);
    if (response.ok) {
      const [, prompt] = /name="prompt" value="(\w+)"/.exec(await response.text())!;
      response = await visit(url, new URLSearchParams({ prompt, login, password: 'any' }));
    }
    url = new URL(response.headers.get('Location')!, url).href;
  }
  const { pathname, searchParams } = new URL(url);
  const { user } = await (await visit(`${server.url}/api/v1/session`)).json();
  return { pathname, error: searchParams.get('error'), user };
}

let running: Awaited<ReturnType<typeof startWithProvider>>;
let server: TestServer;
beforeAll(async () => void ({ server } = running = await startWithProvider()));
afterAll(() => running.stop());

test('a provider that is down gives a message, and is found once it is up', async () => {
  expect((await running.whileDown.json()).detail).toMatch(/did not answer/);
  expect(await signInAs(server, 'owner')).toMatchObject({ pathname: '/trash', user: { id: 'owner' } });
});

test('only the invited get in, with the invitation’s role, until they are disabled', async () => {
  expect(await signInAs(server, 'newcomer')).toEqual({ pathname: '/sign-in', error: 'not_invited', user: null });
  await server.json('/api/v1/invitations', { json: { role: 'member', email: 'newcomer@example.test' } });
  expect(await signInAs(server, 'unverified-newcomer')).toMatchObject({ error: 'not_invited', user: null });

  const { user } = await signInAs(server, 'newcomer');
  expect(user).toMatchObject({ role: 'member', handle: 'newcomer' });
  expect((await server.json('/api/v1/invitations')).invitations).toEqual([]);
  expect((await signInAs(server, 'newcomer')).user).toEqual(user);

  await server.json(`/api/v1/users/${user.id}`, { method: 'PATCH', json: { disabled: true } });
  expect(await signInAs(server, 'newcomer')).toEqual({ pathname: '/sign-in', error: 'account_disabled', user: null });
});

test.each([
  ['bound', 'bound@example.test'],
  ['open', undefined],
])('the holder of an invitation (%s) joins once, where the provider sends no email_verified', async (name, email) => {
  const { url: link } = await server.json('/api/v1/invitations', { json: { role: 'member', email } });
  const login = `silent-${name}`;
  expect(await signInAs(server, login)).toMatchObject({ error: 'not_invited', user: null });
  const { user } = await signInAs(server, login, { link });
  expect(user).toMatchObject({ role: 'member', email: `${name}@example.test` });
  expect((await signInAs(server, login)).user).toEqual(user);
  expect(await signInAs(server, 'silent-latecomer', { link })).toMatchObject({ error: 'unfit_invitation', user: null });
});

test('a link admits no other address than its own, joins no existing account, and must be an invitation', async () => {
  const invite = async (email?: string) =>
    (await server.json('/api/v1/invitations', { json: { role: 'admin', email } })).url;
  const reset = await server.json('/api/v1/users/owner/reset-link', { method: 'POST' });
  const bound = await invite('meant@example.test');
  for (const link of [bound, reset.url]) {
    expect(await signInAs(server, 'silent-other', { link })).toMatchObject({ error: 'unfit_invitation', user: null });
  }
  expect(await signInAs(server, 'silent-owner', { link: await invite() })).toMatchObject({
    error: 'account_not_linked',
    user: null,
  });
  expect((await signInAs(server, 'silent-meant', { link: bound })).user).toMatchObject({ role: 'admin' });
});

test('an address that either side has not verified joins no accounts', async () => {
  await addUser(server, 'viewer', 'claimed');
  for (const login of ['unverified-owner', 'claimed']) {
    expect(await signInAs(server, login)).toEqual({ pathname: '/sign-in', error: 'account_not_linked', user: null });
  }
});

test('a callback in another browser signs nobody in, and sign-in cannot be made to end on another site', async () => {
  expect(await signInAs(server, 'owner', { dropsCookies: true })).toMatchObject({ pathname: '/sign-in', user: null });
  for (const next of ['//elsewhere.test', 'https://elsewhere.test', '/\\elsewhere.test']) {
    expect((await signedOut(server).request('/api/v1/auth/single-sign-on', { json: { next } })).status).toBe(400);
  }
});

test('with a default role, anyone whom the provider knows gets that role', async () => {
  const open = await startWithProvider({ TICKSCOPE_OIDC_ROLE: 'viewer' });
  onTestFinished(open.stop);
  expect((await signInAs(open.server, 'anyone')).user).toMatchObject({ role: 'viewer' });
});
