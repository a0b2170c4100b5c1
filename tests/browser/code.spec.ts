import { rmSync } from 'node:fs';
import type { Page } from '@playwright/test';
import { acme } from '../support/acme';
import { MARKUP, recordHotProgram } from '../support/hot-program';
import { mixedArchive } from '../support/reports';
import { temporaryFolder } from '../support/server';
import { fixture } from '../support/shared';
import { perfCanRecord } from '../support/tools';
import { expect, expectAccessible, test } from './support/test';

const rowsIn = (page: Page, name: string | RegExp) => page.getByRole('grid', { name }).getByRole('row');
const selectedIn = (page: Page, name: string | RegExp) =>
  page.getByRole('grid', { name }).getByRole('row', { selected: true });
const SOURCE = /^Lines of/;

test.describe('hot.cpp', () => {
  test.skip(!perfCanRecord(), 'needs perf');
  let folder: string;
  let hot: ReturnType<typeof recordHotProgram>;
  test.beforeAll(() => void (hot = recordHotProgram((folder = temporaryFolder()))));
  test.afterAll(() => rmSync(folder, { recursive: true }));

  test('from the function to its line and instruction, and back', async ({ page, server }) => {
    await page.goto(`/reports/${await hot.upload(server)}/function?${hot.query}`);
    const source = page.getByRole('region', { name: 'Source' });
    await expect(source).toContainText('hot #1.cpp has not been supplied.');
    await expect(selectedIn(page, SOURCE)).toHaveText(/^[\d,]+$/);

    await source.getByRole('button', { name: 'Attach source' }).click();
    await page.getByLabel('Source files').setInputFiles(hot.source);
    await expect(source).toContainText('unverified');
    await expect(page.getByRole('dialog')).toHaveCount(0);
    const hottest = page.getByRole('table', { name: 'Hottest lines' }).getByRole('row');
    await expect(selectedIn(page, SOURCE)).toContainText(await hottest.nth(1).locator('code').first().innerText());
    await expect(source.locator('[data-token=comment]')).toContainText(MARKUP);
    await expect(source.locator('img')).toHaveCount(0);

    await expect(hottest.filter({ hasText: 'k % n' })).toContainText('bucket');
    await rowsIn(page, SOURCE).filter({ hasText: 'k % n' }).click();
    await expect(selectedIn(page, 'Instructions').filter({ hasText: /div / })).toBeInViewport();
    await rowsIn(page, 'Instructions')
      .filter({ hasText: /imul +%r/ })
      .click();
    await expect(selectedIn(page, SOURCE)).toContainText('0x9e3779b97f4a7c15ull');
    const disassembly = page.getByRole('region', { name: 'Disassembly' });
    await expect(disassembly).toContainText(/is of hot #1\.cpp:10, through.*mix/);
    await expect(disassembly).toContainText('skid');
    expect(await disassembly.locator('[role=grid] svg path').count()).toBeGreaterThan(0);
    await expectAccessible(page);

    await page.reload();
    await expect(selectedIn(page, SOURCE)).toContainText('0x9e3779b97f4a7c15ull');
    await page.getByRole('grid', { name: SOURCE }).press('ArrowDown');
    await expect(page).toHaveURL(/sourceLine=11/);
    await disassembly.getByText('Intel').click();
    await expect(rowsIn(page, 'Instructions').filter({ hasText: /div +r/ })).toHaveCount(1);
    await disassembly.getByRole('link', { name: /^sum_refunds/ }).click();
    await expect(selectedIn(page, SOURCE)).toContainText('sum_refunds(const Row*r');
  });

  test('shows the hottest instruction also where the window cuts the listing off', async ({ page, server }) => {
    await page.goto(`/reports/${await hot.upload(server)}/function?${hot.query}`);
    const listing = page.getByRole('grid', { name: 'Instructions' });
    await expect(listing).toHaveAttribute('aria-activedescendant');
    await page.setViewportSize({ width: 1360, height: Math.round((await listing.boundingBox())!.y) + 100 });
    await page.reload();
    await expect(listing).toHaveAttribute('aria-activedescendant');
    await expect(page.locator(`[id="${await listing.getAttribute('aria-activedescendant')}"]`)).toBeInViewport();
  });

  test('a share link shows code only when that is ticked, and never with something hidden', async ({
    page,
    server,
  }) => {
    await page.goto(`/reports/${await hot.upload(server)}/function?${hot.query}`);
    await page.getByRole('button', { name: 'Share', exact: true }).click();
    const preview = page.frameLocator('iframe').getByRole('region', { name: 'Code' });
    await expect(preview).toContainText('This link shows no source or instructions.');
    await expect(preview).toContainText('hot #1.cpp:7');
    const tick = page.getByRole('checkbox', { name: 'Source and disassembly' });
    await tick.check();
    await expect(preview.getByRole('grid', { name: 'Instructions' })).toContainText('div');
    await expect(preview.getByRole('button', { name: /Attach/ })).toHaveCount(0);
    await page.getByRole('checkbox', { name: 'Host name' }).check();
    await expect(tick).toBeDisabled();
    await expect(tick).not.toBeChecked();
    await expect(preview).toContainText('This link shows no source or instructions.');
  });

  test('a search for an inlined function leads to the switch, and to its own instructions', async ({
    page,
    server,
  }) => {
    const id = await hot.upload(server);
    await page.goto(`/reports/${id}/functions?search=bucket`);
    await page.getByRole('button', { name: 'List inlined functions too' }).click();
    await expect(page.getByRole('switch', { name: 'Inlined functions' })).toBeChecked();
    await page.getByRole('link', { name: 'bucket inlined' }).click();
    await expect(rowsIn(page, 'Instructions').last()).toContainText('div');

    await page.goto(`/compare/${id}/${id}?table.search=bucket`);
    await page.getByRole('switch', { name: 'Inlined functions' }).click();
    await expect(page.getByRole('table', { name: 'Changes' })).toContainText('bucket');
  });
});

test('a function that has only a debug file shows its lines, asks for its binary, and takes it', async ({
  page,
  server,
}) => {
  const id = await server.upload(mixedArchive);
  await server.json(`/api/v1/reports/${id}/symbols?name=billing.debug`, { body: acme('billing.debug') });
  await page.goto(`/reports/${id}/functions?search=compute_tax`);
  await page.getByRole('link', { name: 'compute_tax' }).first().click();
  await expect(selectedIn(page, SOURCE)).toHaveCount(1);
  const disassembly = page.getByRole('region', { name: 'Disassembly' });
  await expect(disassembly).toContainText('Attach the binary /opt/acme/billing');
  await disassembly.getByRole('button', { name: 'Attach files' }).click();
  await page.getByLabel('Symbol files').setInputFiles(fixture('acme/billing'));
  await expect(selectedIn(page, 'Instructions').first()).toBeVisible();
});
