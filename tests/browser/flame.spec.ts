import { mixedArchive } from '../support/reports';
import { expect, expectAccessible, test } from './support/test';
import { downloaded, flameOf, openTab, paramsOf, rowsOf } from './support/views';

// Left to right in row 2: an UNKNOWN (10%), parse (50%), serve (30%) and walk (10%).
const STACKS = `main;[unknown] 10
main;parse;token 30
main;parse 20
main;serve;sys_write_[k] 20
main;serve;token 10
main;walk;walk;walk 10
`;

let stacksId: string;
test.beforeAll(async ({ server }) => {
  stacksId = await server.upload(Buffer.from(STACKS), 'stacks.folded');
});

test('from a dropped archive to its flame graph', async ({ page }) => {
  await page.goto('/');
  await page.getByLabel('Trace files').setInputFiles(mixedArchive);
  await expect(page).toHaveURL(/\/reports\//, { timeout: 60_000 });
  await expect(page).toHaveTitle(/ki_all\.shop1/);
  await openTab(page, 'Flame graph');
  const flame = flameOf(page);
  await expect(flame.selected).toContainText('3,190 samples');

  const card = await flame.hover(0.5, 1);
  await expect(card).toContainText('UNKNOWN in libc.so.6');
  await expect(card).toContainText('No symbol table for the file came with the trace');
  await expectAccessible(page);

  await page.getByLabel('Grouping').selectOption('By process');
  await page.getByRole('button', { name: 'Widest frames first' }).click();
  await expect(await flame.hover(0.1, 1)).toContainText(/orders.*1,224 samples/);

  await page.getByLabel('Grouping').selectOption('A graph for each state');
  await expect(flameOf(page, 'Flame graph of USER').selected).toContainText('1,953 samples');
  await expect(flameOf(page, 'Flame graph of SYS').selected).toContainText('1,237 samples');

  await flameOf(page, 'Flame graph of USER').click(0.1, 1);
  await flameOf(page, 'Flame graph of USER').selected.getByRole('button', { name: 'Inspect address' }).click();
  await expect(page.getByRole('dialog', { name: 'Address inspector' })).toContainText('libc.so.6');
});

test('zooms by click and breadcrumb, and the address and Back keep up', async ({ page }) => {
  await page.goto(`/reports/${stacksId}/flame`);
  const flame = flameOf(page);
  await flame.click(0.7, 2);
  await expect(flame.breadcrumb).toHaveText(['all', 'main', 'serve']);
  await expect(await flame.hover(0.9, 3)).toContainText(/token.*10 samples/);

  await page.reload();
  await expect(flame.breadcrumb).toHaveText(['all', 'main', 'serve']);
  await flame.breadcrumb.nth(1).click();
  await expect(flame.breadcrumb).toHaveText(['all', 'main']);
  await page.goBack();
  await expect(flame.breadcrumb).toHaveText(['all', 'main', 'serve']);
});

test('paints states and sides in their colours, and hatches UNKNOWN', async ({ page }) => {
  await page.goto(`/reports/${stacksId}/flame`);
  const flame = flameOf(page);
  const [[user], [kernel]] = [await flame.colours(0.5, 2), await flame.colours(0.75, 3)];
  expect(user[2], 'USER is blue').toBeGreaterThan(user[0] + 30);
  expect(kernel[0], 'SYS is orange').toBeGreaterThan(kernel[2] + 30);
  expect(await flame.colours(0.5, 2)).toHaveLength(1);
  expect((await flame.colours(0.09, 2)).length).toBeGreaterThan(1);
  expect(await flame.colours(0.5, 3), 'nothing above self time').toEqual([[0, 0, 0, 0]]);

  await page.getByLabel('Colour').selectOption('Colour by user or kernel');
  await expect.poll(() => flame.colours(0.75, 3)).not.toEqual([kernel]);
  const [light] = await flame.colours(0.5, 2);
  await page.getByRole('button', { name: 'Use the dark theme' }).click();
  await expect.poll(async () => (await flame.colours(0.5, 2))[0][1]).toBeLessThan(light[1] - 60);
  await page.reload();
  await expect(page.locator('html')).toHaveAttribute('data-theme', 'dark');
});

test('searches by text and by pattern, with the matched share', async ({ page }) => {
  await page.goto(`/reports/${stacksId}/flame`);
  const flame = flameOf(page);
  await expect(flame.graph).toBeVisible();
  await page.keyboard.press('/');
  await page.keyboard.type('token');
  await expect(page.getByText('40.00% matched')).toBeVisible();
  await page.keyboard.press('Enter');
  await page.keyboard.press('n');
  await expect(flame.selected).toContainText(/token.*30 samples/);
  await page.keyboard.press('n');
  await expect(flame.selected).toContainText(/token.*10 samples/);

  await page.getByLabel('Search frames').fill('^(walk|serve)$');
  await expect(page.getByText('No match')).toBeVisible();
  await page.getByRole('button', { name: 'Regular expression' }).click();
  await expect(page.getByText('40.00% matched')).toBeVisible();
  await page.getByLabel('Search frames').fill('(');
  await expect(page.getByRole('main').getByRole('alert')).toContainText('regular expression');
});

test('inverts, focuses, hides and collapses', async ({ page }) => {
  await page.goto(`/reports/${stacksId}/flame`);
  const flame = flameOf(page);
  await flame.click(0.2, 3, 'right');
  await page.getByRole('menuitem', { name: 'Focus on this function' }).click();
  await expect(flame.selected).toContainText('40 samples');
  await page.getByRole('button', { name: 'Remove Focus token' }).click();

  await flame.click(0.7, 2, 'right');
  await page.keyboard.press('s');
  await expect(flame.selected).toContainText(/^all.*30 samples/);
  await flame.click(0.9, 2, 'right');
  await page.keyboard.press('s');
  await expect(flame.selected).toContainText(/^all.*10 samples/);
  await page.getByRole('button', { name: 'Remove Focus' }).click();

  await flame.click(0.5, 1, 'right');
  await page.getByRole('menuitem', { name: 'Hide this function' }).click();
  await expect(await flame.hover(0.3, 1)).toContainText('parse');
  await page.goBack();

  await expect(await flame.hover(0.95, 4)).toContainText('walk');
  await page.getByRole('switch', { name: 'Collapse recursion' }).click();
  await expect(await flame.hover(0.95, 2)).toContainText(/walk.*Self 10\.00%/);

  await page.getByRole('switch', { name: 'Inverted' }).click();
  await page.getByRole('radio', { name: 'Icicle' }).click();
  await expect(await flameOf(page, 'Flame graph', { icicle: true }).hover(0.7, 1)).toContainText(/token.*40 samples/);
});

test('is worked by keyboard alone, and lists its keys', async ({ page }) => {
  await page.goto(`/reports/${stacksId}/flame`);
  const flame = flameOf(page);
  await expect(flame.graph).toBeVisible();
  for (const key of ['g', 'ArrowUp', 'ArrowUp', 'ArrowRight']) await page.keyboard.press(key);
  await expect(flame.selected).toContainText('serve');
  await page.keyboard.press('Enter');
  await expect(flame.breadcrumb).toHaveText(['all', 'main', 'serve']);
  await page.keyboard.press('Backspace');
  await expect(flame.breadcrumb).toHaveText(['all', 'main']);
  await page.keyboard.press('Escape');
  await expect(flame.breadcrumb).toHaveText(['all']);

  await page.keyboard.press('?');
  await expect(page.getByRole('dialog', { name: 'Keyboard shortcuts' })).toContainText('Collapse recursion');
  await expectAccessible(page);
  await page.keyboard.press('Escape');
  await expect(page.getByRole('dialog')).toHaveCount(0);

  await page.keyboard.press('ArrowUp');
  await page.keyboard.press('d');
  await expect(page.getByRole('heading', { name: 'main', exact: true })).toBeVisible();
  await page.keyboard.press('3');
  await expect(page).toHaveURL(/\/functions$/);
});

test('shows the same stacks as a call tree', async ({ page }) => {
  await page.goto(`/reports/${stacksId}/flame?layout=tree`);
  const rows = rowsOf(page, 'Call tree');
  await expect(rows).toHaveText([/^main.*100\.00%/, /^parse.*50\.00%/, /^token/, /^serve/, /^UNKNOWN/, /^walk/]);
  await rows.getByRole('button', { name: 'parse' }).click();
  await page.keyboard.press('ArrowDown');
  await page.keyboard.press('ArrowRight');
  await expect(rows).toHaveText([/^main/, /^parse/, /^serve/, /^sys_write/, /^token/, /^UNKNOWN/, /^walk/]);
  await expectAccessible(page);
  await page.keyboard.press('f');
  expect((await paramsOf(page)).focus).toContain('serve');
});

test('fetches the frames that were too narrow to send, on zooming in', async ({ page, server }) => {
  const id = await server.upload(Buffer.from('bulk 30000\ntiny 2000\ntiny;needle 1\n'), 'wide.folded');
  expect((await server.json(`/api/v1/reports/${id}/views/flame`)).pruned).toBe(true);
  await page.goto(`/reports/${id}/flame`);
  const flame = flameOf(page);
  await flame.click(0.97, 1);
  await expect(flame.breadcrumb).toHaveText(['all', 'tiny']);
  await expect(async () => {
    await flame.graph.press('ArrowUp');
    await expect(flame.selected).toContainText('needle', { timeout: 500 });
  }).toPass({ timeout: 20_000 });
});

test('keeps markup and formulas in symbols as text', async ({ page, server }) => {
  const [script, image, formula] = ['<script>alert(1)</script>', '<img src=x onerror=alert(2)>', '=cmd()'];
  const id = await server.upload(Buffer.from(`${script};${image} 6\n${script};${formula} 4\n`), `${image}.folded`);
  const alerts: string[] = [];
  page.on('dialog', (dialog) => (alerts.push(dialog.message()), dialog.dismiss()));

  await page.goto(`/reports/${id}/flame`);
  await expect(await flameOf(page).hover(0.5, 1)).toContainText(script);
  await openTab(page, 'Functions');
  await expect(rowsOf(page, 'Functions')).toContainText([image, formula, script]);
  await page.getByRole('link', { name: image }).click();
  await expect(page.getByRole('heading', { name: image, exact: true })).toBeVisible();
  await expect(page.locator('main img, main script')).toHaveCount(0);

  await page.getByRole('button', { name: 'Export' }).click();
  expect(String(await downloaded(page.getByRole('menuitem', { name: /CSV/ })))).toContain(`'${formula}`);
  await openTab(page, 'Flame graph');
  await expect(flameOf(page).graph).toBeVisible();
  await page.getByRole('button', { name: 'Export' }).click();
  const svg = String(await downloaded(page.getByRole('menuitem', { name: /SVG/ })));
  await page.goto(`data:image/svg+xml,${encodeURIComponent(svg)}`);
  expect(await page.locator('title').allTextContents()).toEqual(
    expect.arrayContaining([expect.stringContaining(script)]),
  );
  expect(alerts).toEqual([]);
});
