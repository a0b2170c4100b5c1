import type { BrowserContext } from '@playwright/test';
import type { Role } from '@/lib/team/access';
import type { Environment, TestServer } from './server';

export const PASSWORD = 'correct horse battery';

export interface TestAccount {
  id: string;
  name: string;
  email: string;
  handle: string;
  /** A Cookie header with the account's session. */
  cookie: string;
  /** As `server.request` and `server.json`, but signed in as this account. */
  request: TestServer['request'];
  json: TestServer['json'];
}

export const cookiesOf = (response: Response) =>
  response.headers
    .getSetCookie()
    .map((cookie) => cookie.split(';')[0])
    .join('; ');

/** The server's `request` and `json`, with these headers in place of the owner's token. */
export function callerWith(server: TestServer, headers: Record<string, string>) {
  const withHeaders = (init: Parameters<TestServer['request']>[1]) => ({
    ...init,
    headers: { Authorization: '', ...headers, ...init?.headers },
  });
  return {
    request: ((path, init) => server.request(path, withHeaders(init))) as TestServer['request'],
    json: ((path, init) => server.json(path, withHeaders(init))) as TestServer['json'],
  };
}

export const signedOut = (server: TestServer) => callerWith(server, {});

/** Follows a set-up or invitation link. */
export async function join(server: TestServer, link: string, name: string): Promise<TestAccount> {
  const json = { name: name[0].toUpperCase() + name.slice(1), email: `${name}@example.test`, password: PASSWORD };
  const response = await signedOut(server).request(`/api/v1${new URL(link).pathname}`, { json });
  if (!response.ok) throw new Error(`Joining answered ${response.status}: ${await response.text()}`);
  const cookie = cookiesOf(response);
  const caller = callerWith(server, { Cookie: cookie });
  return { ...(await caller.json('/api/v1/session')).user, cookie, ...caller };
}

/** The link that a server with no owner printed at its start. */
export async function setupLinkOf(server: TestServer) {
  return (await server.process.said(/(http\S+\/join\/\S+)\s/))[1];
}

/** Makes owner@example.test. `server.token` is the same account's. */
export async function setUpOwner(server: TestServer) {
  return join(server, await setupLinkOf(server), 'owner');
}

/** Invites NAME@example.test, by default named after its role. */
export async function addUser(server: TestServer, role: Role, name: string = role) {
  return join(server, (await server.json('/api/v1/invitations', { json: { role } })).url, name);
}

/** Gives a browser the account's session. */
export async function signIn(context: BrowserContext, server: TestServer, account: TestAccount) {
  const cookies = account.cookie.split('; ').map((pair) => {
    const at = pair.indexOf('=');
    return { name: pair.slice(0, at), value: pair.slice(at + 1), url: server.url, httpOnly: true };
  });
  await context.addCookies(cookies);
}

/** The token in a share, upload or account link. */
export const tokenOf = (link: string) => new URL(link).pathname.split('/')[2];

/** The server's tables, to age a row or to see what is stored. Disconnect when done. */
export const tablesOf = async (server: TestServer, env: Environment = {}) =>
  (await import('@/lib/store/database')).openDatabase(
    env.DATABASE_URL
      ? { provider: 'postgresql', url: env.DATABASE_URL }
      : { provider: 'sqlite', path: `${server.data}/tickscope.db` },
  );
