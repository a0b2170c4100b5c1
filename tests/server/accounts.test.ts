import { readdirSync, readFileSync, rmSync } from 'node:fs';
import { join as joinPath } from 'node:path';
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import {
  addUser,
  callerWith,
  cookiesOf,
  join,
  PASSWORD,
  setupLinkOf,
  setUpOwner,
  signedOut,
  tablesOf,
  tokenOf,
} from '../support/accounts';
import { startServer, temporaryFolder, tickscope, type TestServer } from '../support/server';

const signIn = (server: TestServer, name: string, password = PASSWORD, headers = {}) =>
  signedOut(server).request('/api/v1/session', { json: { email: `${name}@example.test`, password }, headers });
const userOf = async (server: TestServer, headers: Record<string, string>) =>
  (await callerWith(server, headers).json('/api/v1/session')).user;
const redeem = (server: TestServer, link: string, json: object) =>
  signedOut(server).request(`/api/v1/join/${tokenOf(link.trim())}`, { json });

test('a token made before the first start is the owner’s, who is then set up once and stays signed in', async () => {
  const data = temporaryFolder();
  onTestFinished(() => rmSync(data, { recursive: true }));
  const token = (await tickscope(['token', '--data', data])).stdout.trim();
  const first = await startServer({ data, token });
  onTestFinished(first.stop);
  expect(await first.json('/api/v1/session')).toMatchObject({ isSetUp: false, user: { role: 'admin' } });
  const spareLink = (await tickscope(['reset-password', '--data', data])).stdout;

  const link = await setupLinkOf(first);
  const attempts = await Promise.allSettled([join(first, link, 'owner'), join(first, link, 'owner')]);
  const [owner, ...others] = attempts.flatMap((attempt) => (attempt.status === 'fulfilled' ? attempt.value : []));
  expect(others).toEqual([]);
  expect(
    (await redeem(first, spareLink, { name: 'Late', email: 'late@example.test', password: PASSWORD })).status,
  ).toBe(410);
  expect((await first.json('/api/v1/session')).user).toMatchObject({ id: owner.id, email: 'owner@example.test' });
  await first.stop();

  const second = await startServer({ data, token });
  onTestFinished(second.stop);
  expect(second.process.output).not.toContain('/join/');
  expect(await userOf(second, { Cookie: owner.cookie })).toMatchObject({ id: owner.id });
  const stored = readdirSync(data)
    .filter((file) => file.startsWith('tickscope.db'))
    .map((file) => readFileSync(joinPath(data, file), 'latin1'))
    .join();
  expect(stored).toContain('owner@example.test');
  for (const secret of [token, PASSWORD, tokenOf(link)]) expect(stored).not.toContain(secret);
});

describe('accounts', () => {
  let server: TestServer;
  beforeAll(async () => setUpOwner((server = await startServer())));
  afterAll(() => server.stop());
  const invite = (json: object) => server.json('/api/v1/invitations', { json });

  test('an invitation gives its role to its address, whatever the form asks for', async () => {
    const { url } = await invite({ role: 'viewer', email: 'Bound@Example.test' });
    expect((await redeem(server, url, { name: 'Bound', password: 'short' })).status).toBe(400);
    const response = await redeem(server, url, {
      name: 'Bound',
      email: 'other@example.test',
      role: 'admin',
      password: PASSWORD,
    });
    expect(await userOf(server, { Cookie: cookiesOf(response) })).toMatchObject({
      email: 'bound@example.test',
      role: 'viewer',
    });
    expect(
      (await server.request('/api/v1/invitations', { json: { role: 'admin', email: 'bound@example.test' } })).status,
    ).toBe(409);
  });

  test('an invitation cannot take over an account, and ends when it is revoked or old', async () => {
    const [open, revoked, old] = [
      await invite({ role: 'member' }),
      await invite({ role: 'member' }),
      await invite({ role: 'member' }),
    ];
    const form = { name: 'Again', email: 'OWNER@example.test', password: 'another password' };
    expect((await redeem(server, open.url, form)).status).toBe(409);
    const namesake = await redeem(server, open.url, { ...form, email: 'owner@elsewhere.test' });
    expect((await userOf(server, { Cookie: cookiesOf(namesake) })).handle).toBe('owner2');

    await server.json(`/api/v1/invitations/${revoked.id}`, { method: 'DELETE' });
    const db = await tablesOf(server);
    await db.accountLink.update({ where: { id: old.id }, data: { expiresAt: new Date(Date.now() - 1) } });
    await db.$disconnect();
    for (const { url } of [open, revoked, old])
      expect((await redeem(server, url, { ...form, email: 'new@example.test' })).status).toBe(410);
  });

  test('signing out ends the session on the server', async () => {
    const response = await signIn(server, 'Owner');
    expect(response.headers.get('Set-Cookie')).toMatch(/HttpOnly.*SameSite=Lax/);
    const headers = { Cookie: cookiesOf(response) };
    expect(await userOf(server, headers)).toMatchObject({ handle: 'owner' });
    await callerWith(server, headers).json('/api/v1/session', { method: 'DELETE' });
    expect(await userOf(server, headers)).toBeNull();
  });

  test('an admin, the command line or the user sets a new password, which ends other sessions', async () => {
    const user = await addUser(server, 'member', 'forgetful');
    const { url } = await server.json(`/api/v1/users/${user.id}/reset-link`, { method: 'POST' });
    expect((await redeem(server, url, { password: 'second password' })).status).toBe(204);
    expect(await userOf(server, { Cookie: user.cookie })).toBeNull();
    expect((await signIn(server, 'forgetful')).status).toBe(401);

    const { stdout } = await tickscope(['reset-password', 'Forgetful@example.test', '--data', server.data]);
    expect(stdout).toContain(`${server.url}/join/`);
    const own = callerWith(server, { Cookie: cookiesOf(await redeem(server, stdout, { password: 'third password' })) });
    const change = (currentPassword: string) =>
      own.request('/api/v1/account/password', { json: { currentPassword, newPassword: 'fourth password' } });
    expect((await change('second password')).status).toBe(403);
    expect((await change('third password')).status).toBe(204);
    expect((await signIn(server, 'forgetful', 'fourth password')).status).toBe(204);
    await expect(tickscope(['reset-password', 'nobody@example.test', '--data', server.data])).rejects.toMatchObject({
      code: 1,
      stderr: 'tickscope: No account has the address nobody@example.test.\n',
    });
  });

  test('a new password ends that account’s API tokens, and a failed attempt does not', async () => {
    const user = await addUser(server, 'member', 'leaky');
    const newToken = async (caller: Pick<TestServer, 'json'>) => ({
      Authorization: `Bearer ${(await caller.json('/api/v1/account/tokens', { json: { name: 'CI' } })).token}`,
    });
    const change = (currentPassword: string) =>
      user.request('/api/v1/account/password', { json: { currentPassword, newPassword: 'second password' } });
    const early = await newToken(user);
    await change('a wrong guess');
    expect(await userOf(server, early)).toMatchObject({ id: user.id });
    const own = callerWith(server, { Cookie: cookiesOf(await change(PASSWORD)) });
    expect(await userOf(server, early)).toBeNull();

    const late = await newToken(own);
    const { url } = await server.json(`/api/v1/users/${user.id}/reset-link`, { method: 'POST' });
    expect(await userOf(server, late)).toMatchObject({ id: user.id });
    await redeem(server, url, { password: 'third password' });
    expect(await userOf(server, late)).toBeNull();
    expect((await server.json('/api/v1/session')).user.id).toBe('owner');
  });

  test('a token follows its user’s role, and only they can revoke it', async () => {
    const user = await addUser(server, 'member', 'scripter');
    const { id, token } = await user.json('/api/v1/account/tokens', { json: { name: 'CI' } });
    const script = callerWith(server, { Authorization: `Bearer ${token}` });
    expect((await script.request('/api/v1/upload-links')).status).toBe(200);
    await server.json(`/api/v1/users/${user.id}`, { method: 'PATCH', json: { role: 'viewer' } });
    expect((await script.request('/api/v1/upload-links')).status).toBe(403);
    expect((await user.json('/api/v1/account/tokens')).tokens).toEqual([
      { id, name: 'CI', hint: token.slice(-4), createdAt: expect.any(String), lastUsedAt: expect.any(String) },
    ]);
    expect((await server.request(`/api/v1/account/tokens/${id}`, { method: 'DELETE' })).status).toBe(404);
    await user.json(`/api/v1/account/tokens/${id}`, { method: 'DELETE' });
    expect((await script.request('/api/v1/reports')).status).toBe(401);
  });

  test('a disabled account has no way in, and the owner cannot be disabled or demoted', async () => {
    const user = await addUser(server, 'admin', 'leaver');
    const { token } = await user.json('/api/v1/account/tokens', { json: { name: 'CI' } });
    const { url } = await user.json('/api/v1/invitations', { json: { role: 'admin' } });
    for (const json of [{ disabled: true }, { role: 'viewer' }]) {
      expect((await user.request('/api/v1/users/owner', { method: 'PATCH', json })).status).toBe(409);
    }
    expect((await user.request('/api/v1/users/owner/reset-link', { method: 'POST' })).status).toBe(403);
    await server.json(`/api/v1/users/${user.id}`, { method: 'PATCH', json: { disabled: true } });
    expect(await userOf(server, { Cookie: user.cookie })).toBeNull();
    expect(await userOf(server, { Authorization: `Bearer ${token}` })).toBeNull();
    expect((await signIn(server, 'leaver')).status).toBe(403);
    expect((await redeem(server, url, { name: 'Back', email: 'back@example.test', password: PASSWORD })).status).toBe(
      410,
    );
    await server.json(`/api/v1/users/${user.id}`, { method: 'PATCH', json: { disabled: false } });
    expect((await signIn(server, 'leaver')).status).toBe(204);
  });

  test('guesses are limited, also when they come at once with forged forwarding headers', async () => {
    await addUser(server, 'viewer', 'target');
    const forged = (at: number) => ({ 'X-Forwarded-For': `192.0.2.${at}`, 'X-Real-IP': `192.0.2.${at}` });
    const guesses = await Promise.all(
      Array.from({ length: 8 }, (_, at) => signIn(server, 'target', `guess ${at}`, forged(at))),
    );
    expect(guesses.map(({ status }) => status).sort()).toEqual([401, 401, 401, 401, 401, 429, 429, 429]);
    const right = await signIn(server, 'TARGET', PASSWORD, forged(99));
    expect(right.status).toBe(429);
    expect(Number(right.headers.get('Retry-After'))).toBeGreaterThan(0);
    expect((await signIn(server, 'owner')).status).toBe(204);

    const db = await tablesOf(server);
    await db.signInAttempts.updateMany({ data: { resetsAt: new Date(Date.now() - 1) } });
    await db.$disconnect();
    expect((await signIn(server, 'target')).status).toBe(204);
  });

  test('an oversized or broken body is refused with the cause', async () => {
    const send = (body: string) => signedOut(server).request('/api/v1/session', { body });
    expect((await send(JSON.stringify({ email: 'x'.repeat(300_000) }))).status).toBe(413);
    expect((await (await send('{"email":')).json()).detail).toMatch(/not JSON/);
    expect((await (await send('{"email":"nobody","password":""}')).json()).detail).toBe(
      'email: must be an email address.',
    );
  });
});
