import { afterAll, beforeAll, describe, expect, it } from 'vitest';
import { addUser, callerWith, cookiesOf, PASSWORD, setUpOwner, signedOut, tokenOf } from '../support/accounts';
import { acme } from '../support/acme';
import { BACKENDS, type Backend } from '../support/backends';
import { startServer, until, type TestServer } from '../support/server';
import { heldBody } from '../support/uploads';

for (const { name, start, isMissing } of BACKENDS) {
  describe.skipIf(isMissing)(`accounts that change meanwhile, on ${name}`, () => {
    let backend: Backend;
    let server: TestServer;
    let users = 0;

    beforeAll(async () => {
      backend = await start();
      server = await startServer({ env: await backend.newInstall() });
      await setUpOwner(server);
    });
    afterAll(async () => {
      await server?.stop();
      await backend.stop();
    });

    const change = (id: string, json: object) => server.request(`/api/v1/users/${id}`, { method: 'PATCH', json });
    const resetLink = (id: string) => server.request(`/api/v1/users/${id}/reset-link`, { method: 'POST' });
    const redeem = (url: string, json: object = {}) =>
      signedOut(server).request(`/api/v1/join/${tokenOf(url)}`, { json: { password: PASSWORD, ...json } });

    it.each([
      ['enabling itself', { disabled: true }, 401, 'PATCH', 'users/SELF', '{"disabled":false}'],
      ['a new token', { disabled: true }, 401, 'POST', 'account/tokens', '{"name":"spare"}'],
      ['an invitation', { role: 'member' }, 403, 'POST', 'invitations', '{"role":"admin"}'],
      ['a file for the symbol store', { role: 'viewer' }, 403, 'POST', 'symbols?name=a.debug', acme('billing.debug')],
    ])('a request for %s is refused if its right is gone when its body ends', async (...row) => {
      const [, loss, status, method, path, content] = row;
      const admin = await addUser(server, 'admin', `admin${users++}`);
      const bytes = Buffer.from(content);
      const held = heldBody(bytes.subarray(0, 1));
      const answer = admin.request(`/api/v1/${path.replace('SELF', admin.id)}`, { method, body: held.body });
      // Long enough for that request to have passed the gate.
      for (let trip = 0; trip < 5; trip++) await admin.json('/api/v1/people');
      await change(admin.id, loss);
      held.end(bytes.subarray(1));
      expect((await answer).status).toBe(status);
      expect((await server.json('/api/v1/invitations')).invitations).toEqual([]);
      expect((await server.json('/api/v1/symbols')).entries).toEqual([]);
    });

    /** Sends requests without pause, from several sides, until `work` is done. Resolves to the answers that were a success. */
    async function sendDuring(send: () => Promise<Response>, work: () => Promise<unknown>) {
      const granted: Response[] = [];
      let isDone = false;
      const senders = [1, 2, 3, 4].map(async () => {
        while (!isDone) {
          const answer = await send();
          expect(answer.status).toBeLessThan(500);
          if (answer.ok) granted.push(answer);
        }
      });
      await until(() => granted.length > 0);
      await work().finally(() => (isDone = true));
      await Promise.all(senders);
      return granted;
    }

    it('an admin who keeps sending requests stays disabled, and leaves no invitation', async () => {
      const admin = await addUser(server, 'admin', 'stubborn');
      let count = 0;
      const send = () =>
        count++ % 2
          ? admin.request(`/api/v1/users/${admin.id}`, { method: 'PATCH', json: { disabled: false } })
          : admin.request('/api/v1/invitations', { json: { role: 'admin' } });
      await sendDuring(send, () => change(admin.id, { disabled: true }));
      expect((await server.json('/api/v1/users')).users).toContainEqual(
        expect.objectContaining({ id: admin.id, disabled: true }),
      );
      expect((await server.json('/api/v1/invitations')).invitations).toEqual([]);
    });

    it('no token or session that is being made outlives a reset of the password', async () => {
      const { id, email, request } = await addUser(server, 'member', 'robbed');
      const { url } = await (await resetLink(id)).json();
      const signIn = () => signedOut(server).request('/api/v1/session', { json: { email, password: PASSWORD } });
      let sessions: Response[] = [];
      const tokens = await sendDuring(
        () => request('/api/v1/account/tokens', { json: { name: 'spare' } }),
        async () => (sessions = await sendDuring(signIn, () => redeem(url, { password: 'quite another one' }))),
      );
      const userWith = async (headers: Record<string, string>) =>
        (await (await callerWith(server, headers).request('/api/v1/session')).json()).user ?? null;
      for (const answer of tokens)
        expect(await userWith({ Authorization: `Bearer ${(await answer.json()).token}` })).toBeNull();
      for (const answer of sessions) expect(await userWith({ Cookie: cookiesOf(answer) })).toBeNull();
    });

    it('a change of the password that is under way does not undo a reset', async () => {
      const { id, email, request } = await addUser(server, 'member', 'rivalled');
      const { url } = await (await resetLink(id)).json();
      // The change hashes twice and the reset once, so the reset comes in between.
      const [, reset] = await Promise.all([
        request('/api/v1/account/password', { json: { currentPassword: PASSWORD, newPassword: 'the thief’s choice' } }),
        redeem(url, { password: 'the owner’s choice' }),
      ]);
      expect(reset.status).toBe(204);
      const json = { email, password: 'the owner’s choice' };
      expect((await signedOut(server).request('/api/v1/session', { json })).status).toBe(204);
    });

    it('of several reset links that are asked for at once, only one works', async () => {
      const { id } = await addUser(server, 'member', 'forgetful');
      const links = await Promise.all([1, 2, 3, 4].map(async () => (await resetLink(id)).json()));
      const answers = links.map(({ url }) => signedOut(server).request(`/api/v1/join/${tokenOf(url)}`));
      expect((await Promise.all(answers)).map(({ status }) => status).sort()).toEqual([200, 410, 410, 410]);
    });

    it('of two people who join with one address at once, the second is told that it is taken', async () => {
      const invite = () => server.json('/api/v1/invitations', { json: { role: 'viewer' } });
      const links = [await invite(), await invite()];
      const answers = links.map(({ url }) => redeem(url, { name: 'Twin', email: 'twin@example.test' }));
      expect((await Promise.all(answers)).map(({ status }) => status).sort()).toEqual([204, 409]);
    });
  });
}
