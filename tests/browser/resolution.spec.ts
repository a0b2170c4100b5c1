import { readFileSync } from 'node:fs';
import { mixedArchive } from '../support/reports';
import { fixture } from '../support/shared';
import { SimulatedHost } from '../support/simulated-host';
import { expect, expectAccessible, test } from './support/test';

test('from an UNKNOWN to its reason, its remedy, and its name', async ({ page, server }) => {
  await page.goto(`/reports/${await server.upload(mixedArchive)}/resolution`);
  const coverage = page.getByRole('region', { name: 'Coverage' });
  await expect(coverage).toContainText('Leaf UNKNOWN44.2%');
  await expect(page.getByRole('table', { name: 'Ranges of unknown kernel addresses' })).toContainText(
    'perhaps acmeguard',
  );

  await coverage.getByRole('button', { name: /jit/ }).click();
  await expect(page).toHaveURL(/reason=jit/);
  await expect(page.getByRole('region', { name: 'Why frames have no name' })).toContainText('perf-150.map');
  await expectAccessible(page);

  await page.getByRole('button', { name: 'Inspect its hottest frame' }).click();
  const inspector = page.getByRole('dialog', { name: 'Address inspector' });
  await expect(inspector).toContainText('Stopped here: jit');
  await expectAccessible(page);
  const inspectorAddress = await page.evaluate(() => location.href);
  await page.keyboard.press('Escape');

  await page
    .getByLabel('Symbol files', { exact: true })
    .setInputFiles([fixture('acme/perf-150.map'), fixture('acme/billing.debug')]);
  await expect(page.getByText('210 more samples have names')).toBeVisible();
  await expect(coverage).toContainText('Leaf UNKNOWN37.6%');
  await page.getByRole('button', { name: '/opt/acme/billing' }).click();
  await expect(page.getByRole('region', { name: 'Objects' })).toContainText(/used\s*\S*billing.debug/);
  await expectAccessible(page);

  await page.goto(inspectorAddress);
  await expect(inspector).toContainText(/Rule::\w+/);
  await page.keyboard.press('Escape');
  await page.getByRole('button', { name: /^Remove perf-150.map and billing.debug/ }).click();
  await expect(page.getByText('210 fewer samples have names')).toBeVisible();
});

test('the gathering script is made for the report, and any address can be inspected', async ({ page, reportOf }) => {
  await page.goto(`/reports/${await reportOf(mixedArchive)}/resolution`);
  await page.getByRole('button', { name: 'Gathering script' }).click();
  const download = page.waitForEvent('download');
  await page.getByRole('link', { name: /^Download gather/ }).click();
  expect(readFileSync(await (await download).path(), 'utf8')).toContain("'/opt/acme/report gen'");
  await page.keyboard.press('Escape');

  await page.getByLabel('Address', { exact: true }).fill('ffffffffc055b010');
  await page.getByRole('button', { name: 'Inspect', exact: true }).click();
  await expect(page.getByRole('dialog')).toContainText(/acmecrypt_\w+\+0x10/);
});

test('the inspector knows a GPU’s virtual address as it is typed', async ({ page, reportOf }) => {
  await page.goto(`/reports/${await reportOf(fixture('debuggers/cricket-checkpoint.log'))}/resolution`);
  await page.getByLabel('Address', { exact: true }).fill('0x00007f52c4fae0a0');
  await page.keyboard.press('Enter');
  await expect(page.getByRole('dialog')).toContainText(/In its kernel.*\+0x6a0.*Symbol\s*kernel\(/);
  await expectAccessible(page);
});

test('the symbol store takes a file, offers it to a report, and gives it up', async ({ page, reportOf }) => {
  const report = await reportOf(mixedArchive);
  await page.goto('/symbols');
  await page
    .getByLabel('Symbol files', { exact: true })
    .setInputFiles({ name: 'photo.jpg', mimeType: 'image/jpeg', buffer: Buffer.from('ffd8ffe000000000', 'hex') });
  await expect(page.getByText('photo.jpg is a JPEG image')).toBeVisible();
  await page.getByLabel('Symbol files', { exact: true }).setInputFiles(fixture('acme/billing'));
  await expect(page.getByRole('table', { name: 'Stored symbol files' })).toContainText('b4f30e16aa9e0742');
  await expectAccessible(page);

  await page.goto(`/reports/${report}/resolution`);
  await expect(page.getByRole('list', { name: 'Offers from the symbol store' })).toContainText('billing');

  await page.goto('/symbols');
  await page.getByRole('button', { name: 'Remove billing', exact: true }).click();
  await page.getByRole('dialog').getByRole('button', { name: 'Remove' }).click();
  await expect(page.getByRole('button', { name: 'Remove billing', exact: true })).toHaveCount(0);
});

test('the inspector lists the calls that an exited process’s mapping rests on', async ({ page, server }) => {
  const host = new SimulatedHost();
  host.startTrace();
  const tool = host.exec(host.fork(), '/opt/tool');
  host.dlopen(tool, '/opt/csv.so');
  host.run(tool);
  host.exit(tool);
  host.endTrace();
  const { bytes, name } = host.archive();
  await page.goto(`/reports/${await server.upload(bytes, name)}/resolution?address=0x7effffff9010&process=10`);
  const inspector = page.getByRole('dialog', { name: 'Address inspector' });
  await expect(inspector).toContainText(/Rests onopenat\("\/opt\/csv.so"\) = 3 by 10.*mmap\(0x1000 bytes, r-x/);
  await expect(inspector).toContainText('Stopped here: no-symbols');
  await expectAccessible(page);
});
