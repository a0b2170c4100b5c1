import type { Page } from '@playwright/test';
import { mixedArchive } from '../support/reports';
import { expect, settled, test } from './support/test';
import { downloaded, flameOf, paramsOf, region, rowsOf } from './support/views';

async function saved(page: Page, name: RegExp) {
  await settled(page);
  await page.getByRole('button', { name: 'Export' }).click();
  return String(await downloaded(page.getByRole('menuitem', { name })));
}

const sumOfFolded = (folded: string) => folded.match(/\d+$/gm)!.reduce((sum, count) => sum + Number(count), 0);

test('the flame graph is saved with its zoom and search, and without a search that is wrong', async ({
  page,
  reportOf,
}) => {
  const report = `/reports/${await reportOf(mixedArchive)}`;
  await page.goto(`${report}/flame?comm=orders&heavy=1&search=parse_order`);
  await flameOf(page).click(0.1, 1);
  await expect(page).toHaveURL(/zoom=/);
  const [, zoomed] = /([\d,]+) samples; name orders; [\d.]+% matches "parse_order"/.exec(await saved(page, /SVG/))!;
  const samples = sumOfFolded(await saved(page, /Folded/));
  expect(samples).toBe(Number(zoomed.replace(',', '')));
  expect(samples).toBeLessThan(1224);

  for (const [tab, format] of [
    ['flame', 'SVG'],
    ['functions', 'CSV'],
  ]) {
    await page.goto(`${report}/${tab}?search=(&regex=1`);
    await expect(page.getByText('is not a regular expression')).toBeVisible();
    expect(await saved(page, new RegExp(`without the search ${format}`))).toContain('parse_order');
  }
});

test('each tab saves its own table and graph', async ({ page, reportOf }) => {
  const report = `/reports/${await reportOf(mixedArchive)}`;
  await page.goto(`${report}/processes?by=threads&search=worker`);
  await expect(rowsOf(page, 'Threads').first()).toContainText('worker');
  const [heading, ...threads] = (await saved(page, /CSV/)).trimEnd().split('\n');
  expect(heading).toMatch(/^name,pid,tid,/);
  expect(threads).toHaveLength(await rowsOf(page, 'Threads').count());

  await page.goto(`${report}/waiting?comm=ledger`);
  await expect(region(page, 'Wait chain flame graph').locator('canvas')).toBeVisible();
  expect(await saved(page, /SVG/)).toContain('<title>Wait chain flame graph of');
  await page.goto(`${report}/waiting?sleep=uninterruptible&thread.search=ledger`);
  await expect(region(page, 'Off-CPU flame graph').locator('canvas')).toBeVisible();
  expect(await saved(page, /SVG/)).toContain('<title>Off-CPU flame graph of');
  expect(await saved(page, /Folded/)).toMatch(/^(\[uninterruptible\];.*\n)+$/);
  expect(await saved(page, /Thread times/)).toMatch(/^pid,.*\n146,146,ledger,.*\n$/);
});

test('an object filters every view by the samples whose leaf is in it', async ({ page, reportOf }) => {
  await page.goto(`/reports/${await reportOf(mixedArchive)}/objects`);
  await expect(region(page, 'Filter')).toContainText('first sample at 3.86 s');
  await page.getByRole('link', { name: '/opt/acme/billing' }).click();
  await expect(rowsOf(page, 'Functions').first()).toContainText(/UNKNOWN.*100\.00%107/);
  expect(await paramsOf(page)).toEqual({ object: '/opt/acme/billing' });
  expect(sumOfFolded(await saved(page, /Folded/))).toBe(107);
});
