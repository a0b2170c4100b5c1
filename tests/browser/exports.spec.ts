import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { expect, test, type Page } from '@playwright/test';
import { exportReport } from '@/lib/export/export';
import type { Report } from '@/lib/profile/report';
import { query, reportOf } from '../support/diagram';
import { exportedText, loadReport, mixedArchive, wholeBody } from '../support/reports';
import { projectRoot } from '../support/shared';

/** Loads an export into the app in speedscope's npm package, and gives the cells of a row of its table. */
async function rowInSpeedscope(page: Page, report: Report, format: string, name: string) {
  const { body, extension } = await exportReport(report, format, query());
  await page.goto(pathToFileURL(join(projectRoot, 'node_modules/speedscope/dist/release/index.html')).href);
  await page
    .locator('#file')
    .setInputFiles({ name: `export.${extension}`, mimeType: '', buffer: await wholeBody({ body }) });
  await page.getByText('Sandwich').click();
  const row = page.getByRole('row').filter({ has: page.getByText(name, { exact: true }) });
  await expect(row).toHaveCount(1);
  return (await row.getByRole('cell').allInnerTexts()).slice(0, 2);
}

for (const format of ['speedscope', 'folded', 'pprof']) {
  test(`speedscope opens ${format} with the same totals`, async ({ page }) => {
    const report = await loadReport(mixedArchive);
    const { samples, functions } = JSON.parse(await exportedText(report, 'json'));
    const rows = functions.filter(({ name }) => name === 'parse_order');
    const expected = ['total', 'self'].map((field) => {
      const count = rows.reduce((sum, row) => sum + row[field], 0);
      return `${count} (${((100 * count) / samples).toFixed(1)}%)`;
    });
    expect(await rowInSpeedscope(page, report, format, 'parse_order')).toEqual(expected);
  });
}

test('the SVG is well-formed, runs nothing and fetches nothing', async ({ page }, info) => {
  const { profile, names } = reportOf('9 USER: main > hostile\n5 SYS: main | ?no-kallsyms');
  const name = ']]></text><script>document.title = "ran"</script>&\0\ud800';
  names.functions[1].name = name;
  const path = info.outputPath('flame.svg');
  writeFileSync(path, await wholeBody(await exportReport({ profile, names }, 'svg', query())));
  const requests: string[] = [];
  page.on('request', (request) => requests.push(request.url()));
  await page.goto(pathToFileURL(path).href);
  await expect(page.locator('text', { hasText: name.slice(0, -2) })).toBeVisible();
  await expect(page.locator('script, parsererror')).toHaveCount(0);
  await expect(page.locator('rect[fill="url(#hatch)"]')).toHaveCount(1);
  expect(requests).toHaveLength(1);
});
