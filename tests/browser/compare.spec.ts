import { mixedArchive } from '../support/reports';
import { corpus, hasCorpus } from '../support/shared';
import { expect, expectAccessible, test } from './support/test';
import { drag, flameOf, paramsOf, region, rowsOf } from './support/views';

test('two reports: what grew comes first, and noise is marked', async ({ page, server }) => {
  const before = await server.upload(
    Buffer.from('main;hash 1000\nmain;parse 6000\nmain;write 3000\n'),
    'monday.folded',
  );
  await server.upload(Buffer.from('main;hash 8000\nmain;parse 5980\nmain;write 6020\n'), 'tuesday.folded');
  await page.goto(`/reports/${before}`);
  await page.getByRole('button', { name: 'Compare' }).click();
  await page.getByLabel('Search reports').fill('tuesday');
  await page
    .getByRole('dialog')
    .getByRole('link', { name: /tuesday/ })
    .click();

  const rows = rowsOf(page, 'Changes');
  await expect(rows.first()).toContainText(/hash.*10\.00%40\.00%\+30\.00\+30\.00/);
  await expect(rows.filter({ hasText: 'write' })).toContainText('+0.10within noise');
  await expect(rows.last()).toContainText(/parse.*−30\.10/);
  const flame = flameOf(page, 'Differential flame graph');
  await expect(await flame.hover(0.1, 2)).toContainText(/hash.*\+30\.00 points/);
  const [[grew], [shrank]] = [await flame.colours(0.15, 2), await flame.colours(0.5, 2)];
  expect([grew[0] > grew[2], shrank[0] < shrank[2]]).toEqual([true, true]);
  await expectAccessible(page);

  await page.getByRole('link', { name: 'Swap sides' }).click();
  await expect(rows.first()).toContainText(/parse.*\+30\.10/);
});

test('a change of callers alone is no “No change”', async ({ page, server }) => {
  const before = await server.upload(Buffer.from('main;load;copy 900\nmain;save;copy 100\n'), 'loading.folded');
  const after = await server.upload(Buffer.from('main;load;copy 100\nmain;store;copy 900\n'), 'storing.folded');
  await page.goto(`/compare/${before}/${after}`);
  await expect(page.getByRole('main')).toContainText(/Only callers changed.*store.*from 0.00% to 90.00%/);
  await expect(page.getByText('No change')).toHaveCount(0);
  await expectAccessible(page);
});

test('choosing another report keeps the filter, and finds the same programs there by name', async ({
  page,
  server,
  reportOf,
}) => {
  await server.upload(mixedArchive, 'the day after');
  await page.goto(`/reports/${await reportOf(mixedArchive)}?pid=148&state=USER&from=1`);
  await page.getByRole('button', { name: 'Compare' }).click();
  await page
    .getByRole('dialog')
    .getByRole('link', { name: /the day after/ })
    .click();
  for (const side of ['Before', 'After']) await expect(region(page, side)).toContainText('107 busy samples');
  expect(await paramsOf(page)).toEqual({ state: 'USER', comm: 'billing', 'before.pid': '148', 'before.from': '1' });
  await expectAccessible(page);
});

test('a filter that one side cannot take is named, and can be undone', async ({ page, server, reportOf }) => {
  const stateless = await server.upload(Buffer.from('main;hash 500\n'), 'stateless.folded');
  await page.goto(`/compare/${await reportOf(mixedArchive)}/${stateless}?state=SYS`);
  await expect(page.getByRole('main')).toContainText('no states');
  await page.getByRole('button', { name: 'SYS' }).click();
  await expect(region(page, 'After')).toContainText('500 busy samples');
});

test('a gap in symbol coverage is warned of', async ({ page, server }) => {
  const before = await server.upload(Buffer.from('main;[unknown] 500\nmain;parse 500\n'), 'stripped.folded');
  const after = await server.upload(Buffer.from('main;hash 500\nmain;parse 500\n'), 'named.folded');
  await page.goto(`/compare/${before}/${after}`);
  await expect(page.getByRole('status').filter({ hasText: /symbol/i })).toBeVisible();
});

test('a report shows no change against itself, and two of its time ranges can be compared', async ({
  page,
  reportOf,
}) => {
  const id = await reportOf(mixedArchive);
  await page.goto(`/compare/${id}/${id}`);
  await expect(page.getByText('No change')).toBeVisible();

  await page.goto(`/reports/${id}?from=12&to=18`);
  await page.getByRole('button', { name: 'Compare' }).click();
  await page.getByRole('link', { name: /two time ranges/ }).click();
  await expect(region(page, 'Before')).toContainText('0 s to 12 s');
  await expect(region(page, 'After')).toContainText('12 s to 18 s');
  await expect(region(page, 'Change in the state split')).toContainText(/USER.*[+−]\d/);

  await drag(page.getByRole('img', { name: 'Samples over time, before' }), [0.8, 0.3], [0.95, 0.3]);
  expect(Number((await paramsOf(page))['before.from'])).toBeGreaterThan(15);
  await page.getByRole('button', { name: 'Filter the after side' }).click();
  await page.getByLabel('Process ids').fill('145');
  await page.keyboard.press('Enter');
  expect(await paramsOf(page)).toMatchObject({ 'after.pid': '145', 'after.from': '12', 'after.to': '18' });
});

test('the regression between the two reference captures comes first', async ({ page, reportOf }) => {
  test.skip(!hasCorpus, 'The reference corpus is not beside the project.');
  const after = await reportOf(corpus('linuxki/mixed-after/ki_all.shop1.1225_1000.tgz'));
  await page.goto(`/compare/${await reportOf(mixedArchive)}/${after}`);
  await rowsOf(page, 'Changes').first().getByRole('link', { name: 'check_signature' }).click();
  await expect(page).toHaveURL(new RegExp(`/reports/${after}/function`));
});
