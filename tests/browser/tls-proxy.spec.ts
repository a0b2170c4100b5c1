import { test } from '@playwright/test';
import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync, rmSync, writeFileSync } from 'node:fs';
import { request } from 'node:http';
import { createServer } from 'node:https';
import type { AddressInfo } from 'node:net';
import { join } from 'node:path';
import { PASSWORD, setupLinkOf, signedOut } from '../support/accounts';
import { startServer, temporaryFolder, tickscope } from '../support/server';
import { hasTools } from '../support/tools';
import { expect } from './support/test';

test.skip(!hasTools('openssl'), 'needs openssl');
test.use({ ignoreHTTPSErrors: true });

test('behind a TLS proxy, sign-in, uploads and links all use the public URL', async ({ page }) => {
  const folder = temporaryFolder();
  const [key, cert, trace] = ['key.pem', 'cert.pem', 'trace.folded'].map((name) => join(folder, name));
  const options = '-x509 -nodes -newkey rsa:2048 -subj /CN=test -addext subjectAltName=IP:127.0.0.1'.split(' ');
  execFileSync('openssl', ['req', ...options, '-keyout', key, '-out', cert], { stdio: 'ignore' });
  writeFileSync(trace, 'main;work 7\n');

  // As nginx does by default, it replaces Host with the server's own address.
  const proxy = createServer({ key: readFileSync(key), cert: readFileSync(cert) }, (incoming, outgoing) => {
    const headers = { ...incoming.headers, host: new URL(server.url).host, 'x-forwarded-for': '192.0.2.1' };
    const forwarded = request(server.url + incoming.url, { method: incoming.method, headers }, (answer) =>
      answer.pipe(outgoing.writeHead(answer.statusCode!, answer.headers)),
    );
    incoming.pipe(forwarded.on('error', () => outgoing.destroy()));
  }).listen(0, '127.0.0.1');
  await once(proxy, 'listening');
  const publicUrl = `https://127.0.0.1:${(proxy.address() as AddressInfo).port}`;
  const server = await startServer({
    env: { TICKSCOPE_PUBLIC_URL: publicUrl, TICKSCOPE_TRUSTED_PROXIES: '127.0.0.1' },
  });

  try {
    const answer = await page.goto(await setupLinkOf(server));
    expect(answer!.url()).toContain(publicUrl);
    expect(answer!.headers()['strict-transport-security']).toContain('max-age');
    await page.getByLabel('Name').fill('Owner');
    await page.getByLabel('Email').fill('owner@example.test');
    await page.getByLabel('Password').fill(PASSWORD);
    await page.keyboard.press('Enter');
    await page.getByLabel('Trace files').setInputFiles(trace);
    await page.getByRole('button', { name: 'Share', exact: true }).click();
    await page.getByRole('button', { name: 'Create link' }).click();
    await expect(page.getByRole('textbox', { name: 'Share link' })).toHaveValue(new RegExp(`^${publicUrl}/s/`));
    expect(await page.context().cookies()).toMatchObject([{ secure: true, httpOnly: true }]);

    const { stdout } = await tickscope(['upload', trace, '--server', publicUrl], {
      TICKSCOPE_TOKEN: server.token,
      NODE_EXTRA_CA_CERTS: cert,
    });
    expect(stdout).toContain(`${publicUrl}/reports/`);

    // One client's guesses, whatever it puts before the proxy's entry, do not lock out another.
    const signIn = async (forwardedFor: string, password: string) => {
      const json = { email: 'owner@example.test', password };
      return (
        await signedOut(server).request('/api/v1/session', { json, headers: { 'X-Forwarded-For': forwardedFor } })
      ).status;
    };
    for (let at = 0; at < 5; at++) await signIn(`198.51.100.${at}, 192.0.2.2`, 'a guess');
    expect([await signIn('192.0.2.2', PASSWORD), await signIn('192.0.2.1', PASSWORD)]).toEqual([429, 204]);
  } finally {
    await page.close();
    proxy.close().closeAllConnections();
    await server.stop();
    rmSync(folder, { recursive: true });
  }
});
