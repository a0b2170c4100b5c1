import { mixedArchive } from '../support/reports';
import { fixture } from '../support/shared';
import { expect, expectAccessible, settled, test } from './support/test';
import { openTab, region, rowsOf } from './support/views';

test('a function is one row, with the total of its page and its split by state', async ({ page, reportOf }) => {
  await page.goto(`/reports/${await reportOf(mixedArchive)}/functions?comm=orders&from=10&to=15&search=parse_order`);
  await expect(rowsOf(page, 'Functions')).toHaveText([/USERSYS.*17\.21%58$/]);
  await expect(page.getByTitle('SYS: self 0, total 8 samples')).toBeVisible();
  await expectAccessible(page);
  await page.getByRole('link', { name: 'parse_order' }).click();
  await expect(page.locator('main')).toContainText('Total17.21%58 samples');
});

test('weights in nanoseconds read as times', async ({ page, reportOf }) => {
  await page.goto(`/reports/${await reportOf(fixture('perf/perf-z.data'))}/resolution?reason=no-symbols`);
  await expect(region(page, 'Coverage')).toContainText(/of [\d.]+ m?s, without idle/);
  await settled(page);
  await expect(page.locator('main')).not.toContainText(/nanoseconds|\d,\d{3},\d{3}/);
});

test('counts keep their fractions, and named code in no file is not called unknown', async ({ page, server }) => {
  const id = await server.upload(Buffer.from('main;parse 0.4\nmain;print 0.25\n'), 'fractions.folded');
  await page.goto(`/reports/${id}/functions`);
  await expect(rowsOf(page, 'Functions').first()).toContainText(/parse.*61\.54%0\.4/);
  await openTab(page, 'Objects');
  await expect(rowsOf(page, 'Objects')).toHaveText([/^\(named user code\).*0\.65/]);
});
