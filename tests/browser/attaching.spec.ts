import type { Page } from '@playwright/test';
import { mkdirSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { acme, BILLING_BUILD_ID, billingManifest } from '../support/acme';
import { mixedArchive } from '../support/reports';
import { temporaryFolder, type TestServer } from '../support/server';
import { expect, expectAccessible, test } from './support/test';
import { openTab, region, rowsOf } from './support/views';

const OTHER_BOOT = 'ffffffffa5c00000 T _text\nffffffffa5c00000 T _stext\nffffffffa5c01000 T _etext\n';

const addToStore = (server: TestServer, name: string, body: Uint8Array | string) =>
  server.json(`/api/v1/symbols?name=${name}`, { body: body as BodyInit });

async function drop(page: Page, name: string, text: string) {
  const dataTransfer = await page.evaluateHandle(
    ([name, text]) => {
      const transfer = new DataTransfer();
      transfer.items.add(new File([text], name));
      return transfer;
    },
    [name, text],
  );
  for (const type of ['dragenter', 'drop']) await page.dispatchEvent('h1', type, { dataTransfer });
}

// The store serves every report of the shared server.
test.afterEach(async ({ server }) => {
  for (const { id } of (await server.json('/api/v1/symbols')).entries)
    await server.json(`/api/v1/symbols/${id}`, { method: 'DELETE' });
});

test('the only file of a folder is sent under its own name', async ({ page, server }) => {
  const folder = join(temporaryFolder(), 'debug');
  mkdirSync(folder);
  writeFileSync(join(folder, 'billing.debug'), acme('billing.debug'));
  await page.goto(`/reports/${await server.upload(mixedArchive)}/resolution`);
  await page.getByLabel('Symbol folder').setInputFiles(folder);
  await expect(page.getByText('107 more samples have names')).toBeVisible();
  rmSync(join(folder, '..'), { recursive: true });
  expect((await server.json('/api/v1/symbols')).entries).toMatchObject([{ name: 'debug/billing.debug' }]);
});

test('a file that is dropped on any tab is attached once, and a refusal is said beside it', async ({
  page,
  server,
}) => {
  await page.setViewportSize({ width: 1280, height: 800 });
  await page.goto(`/reports/${await server.upload(mixedArchive)}/functions`);
  await expect(rowsOf(page, 'Functions').first()).toBeVisible();
  await drop(page, 'perf-150.map', acme('perf-150.map').toString());
  await expect(page.getByRole('dialog', { name: 'Attach symbols' })).toContainText('103 more samples have names');
  await expectAccessible(page);
  await page.getByRole('button', { name: 'Done' }).click();
  await expect(rowsOf(page, 'Functions').filter({ hasText: 'Rule::' }).first()).toBeVisible();

  await openTab(page, 'Resolution');
  const attachments = page.getByRole('list', { name: 'Attachments' }).getByRole('listitem');
  await expect(attachments).toHaveCount(1);
  await drop(page, 'kallsyms', OTHER_BOOT);
  await expect(page.getByText('Nothing in kallsyms was used')).toBeVisible();
  await expect(attachments).toHaveText([/kallsyms\s*refused.*another boot/, /\+103 named\s*used/]);
  await expect(attachments.first()).toBeInViewport();
  await expectAccessible(page);
});

test('two offers for one program differ, and a double click attaches one, once', async ({ page, server }) => {
  await addToStore(server, 'billing.debug', acme('billing.debug'));
  await addToStore(server, 'billing.debug', acme('other-build/billing.debug'));
  await page.goto(`/reports/${await server.upload(mixedArchive)}/resolution`);
  const offers = page.getByRole('list', { name: 'Offers from the symbol store' }).getByRole('listitem');
  await expect(offers).toHaveCount(2);
  await expectAccessible(page);
  const build = `build ${BILLING_BUILD_ID.slice(0, 10)}`;
  await offers.filter({ hasText: build }).getByRole('button').dblclick();
  await expect(page.getByRole('list', { name: 'Attachments' }).getByRole('listitem')).toContainText([build]);
  await expect(offers).toHaveText([/build 3bc307bc09/]);
});

test('open reports, comparisons and links follow a change of the store', async ({ page, server }) => {
  const reportId = await server.upload(mixedArchive);
  const links = [{}, { baselineId: reportId }].map((sides) =>
    server.json('/api/v1/share-links', { json: { reportId, ...sides } }),
  );
  const addresses = [`/compare/${reportId}/${reportId}`, ...(await Promise.all(links)).map(({ url }) => url)];
  const others = await Promise.all(addresses.map(() => page.context().newPage()));
  for (const [at, other] of others.entries()) {
    await other.goto(addresses[at]);
    await expect(other.getByRole('main')).toContainText('55.8%');
  }
  await page.goto(`/reports/${reportId}`);
  await expect(page.getByRole('main')).toContainText('55.8%');

  await addToStore(server, 'billing.debug', acme('billing.debug'));
  await server.json(`/api/v1/reports/${await server.upload(mixedArchive)}/symbols?name=manifest`, {
    body: billingManifest(),
  });
  for (const open of [page, ...others]) {
    await expect(open.getByRole('main')).toContainText('59.2%');
    await expect(open.getByRole('main')).not.toContainText('55.8%');
  }
  await openTab(page, 'Resolution');
  await expect(region(page, 'Coverage')).toContainText('Leaf UNKNOWN40.8%');
  for (const other of others) await other.close();
});
