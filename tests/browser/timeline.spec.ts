import type { Page } from '@playwright/test';
import { slowOrdersArchive } from '../support/reports';
import { fixture } from '../support/shared';
import { expect, expectAccessible, settled, test, watchErrors } from './support/test';
import { downloaded, drag, openTab, paramsOf, region } from './support/views';

/** One of the clients, asleep in a read of the server's answer. */
const A_CLIENTS_SLEEP = 'tracks?track=319&at=5';

const plotOf = (page: Page) => page.getByRole('application', { name: 'Timeline of the tracks' });
const namesOf = (page: Page) => page.getByRole('list', { name: 'Tracks' }).getByRole('listitem');
const button = (page: Page, name: string) => page.getByRole('button', { name, exact: true });
const secondsInView = async (page: Page) => {
  const { start, end } = await paramsOf(page);
  return Number(end) - Number(start);
};

/** Within the plot: a fraction of its width, and pixels below the top of a track. */
async function placeOn(page: Page, track: string, across: number, down: number) {
  await settled(page);
  const [plot, row] = [await plotOf(page).boundingBox(), await namesOf(page).filter({ hasText: track }).boundingBox()];
  return { x: across * plot!.width, y: row!.y - plot!.y + down };
}

test('zooms from the whole trace to a microsecond, and pans, by key, wheel and drag', async ({ page, reportOf }) => {
  await page.goto(`/reports/${await reportOf(slowOrdersArchive)}`);
  await openTab(page, 'Timeline');
  await expect(page.getByText('10.0 s in view')).toBeVisible();
  await expect(namesOf(page)).toContainText(['CPUs', 'CPU 0', 'Disks', 'vdb', 'checkoutd 317']);
  await expectAccessible(page);

  await drag(plotOf(page), [0.2, 0.02], [0.4, 0.02]);
  await expect.poll(() => secondsInView(page)).toBeCloseTo(2, 1);
  await drag(plotOf(page), [0.75, 0.5], [0.25, 0.5]);
  await expect.poll(async () => Number((await paramsOf(page)).start)).toBeCloseTo(3, 1);
  await page.keyboard.press('d');
  await expect.poll(async () => Number((await paramsOf(page)).start)).toBeCloseTo(3.4, 1);

  await page.keyboard.down('Control');
  await page.mouse.wheel(0, -300);
  await page.keyboard.up('Control');
  await expect.poll(() => secondsInView(page)).toBeLessThan(1);
  for (let step = 0; step < 22; step++) await page.keyboard.press('w');
  await expect.poll(() => secondsInView(page)).toBeCloseTo(1e-6, 8);
  await page.reload();
  await expect(page.getByText('1 µs in view')).toBeVisible();
  await page.keyboard.press('0');
  await expect(page.getByText('10.0 s in view')).toBeVisible();
});

test('a link to a moment shows the sleep, its stack and its chain, which can be followed', async ({
  page,
  reportOf,
}) => {
  await page.goto(`/reports/${await reportOf(slowOrdersArchive)}/${A_CLIENTS_SLEEP}`);
  const panel = region(page, 'Selection');
  await expect(panel.getByRole('heading', { level: 3 })).toHaveText('Asleep');
  await expect(panel.getByRole('list', { name: 'Stack' })).toContainText('tcp_recvmsg');
  const wakeups = panel.getByRole('list', { name: 'Wakeups' });
  await expect(wakeups.getByRole('listitem')).toContainText([
    /checkout-io 328.*127\.0\.0\.1:7000/,
    /disk vdb.*orders\.journal/,
  ]);
  await expect(page.locator('[data-part=selection]')).toBeInViewport();
  expect(await secondsInView(page)).toBeLessThan(0.2);

  await button(page, 'Pin these tracks').click();
  await expect(namesOf(page).first()).toHaveText('storefront 319');
  await expect(page.locator('[data-part=wakeup] path[marker-end]')).toHaveCount(2);
  await expectAccessible(page);

  await wakeups.getByRole('button', { name: 'disk vdb' }).click();
  await expect(panel).toContainText('Queued by');
  await page.goBack();
  await expect(panel.getByRole('heading', { level: 3 })).toHaveText('Asleep');
  await plotOf(page).press('ArrowRight');
  await expect(panel.getByRole('heading', { level: 3 })).toHaveText('Waiting for a CPU');
  await page.keyboard.press('Escape');
  await expect(panel).toHaveCount(0);
});

test('a click selects what the pointer shows, and a search keeps a pinned track', async ({ page, reportOf }) => {
  await page.goto(`/reports/${await reportOf(slowOrdersArchive)}/tracks?start=4.98&end=5&pin=328`);
  const position = await placeOn(page, 'checkout-io 328', 0.5, 25);
  await plotOf(page).hover({ position });
  await expect(page.getByRole('tooltip')).toContainText('futex journal_lock');
  await plotOf(page).click({ position });
  await expect(region(page, 'Selection').getByRole('heading', { level: 3 })).toHaveText('futex journal_lock');
  expect(await paramsOf(page)).toMatchObject({ track: '328', lane: 'calls', start: '4.98', end: '5' });

  await page.keyboard.press('Escape');
  await page.getByLabel('Search tracks').fill('thumbs');
  await expect(namesOf(page)).toHaveText(['checkout-io 328', 'thumbs 323']);
});

test('a selection is commented on, shared and exported', async ({ page, browser, reportOf, pageErrors }) => {
  const report = `/reports/${await reportOf(slowOrdersArchive)}`;
  await page.goto(`${report}/${A_CLIENTS_SLEEP}`);
  await button(page, 'Comment on this').click();
  await page.getByLabel('Comment', { exact: true }).fill('This read takes four flushes.');
  await button(page, 'Comment').click();
  await expect(page.getByRole('article')).toContainText('four flushes');
  await page.goto(report);
  await page.getByRole('button', { name: /Discussion/ }).click();
  await page
    .getByRole('article')
    .getByRole('link', { name: /track 319/ })
    .click();
  await button(page, 'Close the discussion').click();
  await expect(region(page, 'Selection')).toContainText('disk vdb');

  const { traceEvents } = JSON.parse(
    String(await downloaded(page.getByRole('link', { name: /Export the time in view/ }))),
  );
  const seconds = traceEvents.filter(({ ph }) => ph === 'X').map(({ ts }) => ts / 1e6);
  expect(Math.min(...seconds)).toBeCloseTo(Number((await paramsOf(page)).start), 6);
  expect(Math.max(...seconds)).toBeLessThan(5.1);

  await button(page, 'Share').click();
  await page
    .getByRole('dialog')
    .getByRole('checkbox', { name: /^Paths/ })
    .check();
  await button(page, 'Create link').click();
  const outsider = await browser.newPage();
  watchErrors(outsider, pageErrors);
  await outsider.goto(await page.getByRole('textbox', { name: 'Share link' }).inputValue());
  await expect(region(outsider, 'Selection')).toContainText(/storefront 319.*disk vdb/);
  expect(await outsider.content()).not.toContain('orders.journal');
  await expect(button(outsider, 'Comment on this')).toHaveCount(0);
  await outsider.close();
});

test('an input with only samples has a flame chart', async ({ page, reportOf }) => {
  await page.goto(`/reports/${await reportOf(fixture('perf/perf-z.data'))}/tracks`);
  await expect(page.getByText('This input has no switches or wakeups')).toBeVisible();
  await page
    .getByRole('button', { name: /^Flame chart of/ })
    .first()
    .click();
  const { chart } = await paramsOf(page);
  const { rows } = await (
    await page.request.get(
      `/api/v1${new URL(page.url()).pathname.replace(/tracks$/, '')}views/flameChart?track=${chart}`,
    )
  ).json();
  const [startNs, endNs] = [rows[0].startNs[0], rows[0].endNs[0]];
  await page.goto(`${page.url().split('?')[0]}?chart=${chart}&pin=${chart}&start=${startNs / 1e9}&end=${endNs / 1e9}`);
  await plotOf(page).click({ position: await placeOn(page, chart, 0.5, 30) });
  await expect(region(page, 'Selection').getByRole('list', { name: 'Stack' })).toBeVisible();
  expect(await paramsOf(page)).toMatchObject({ track: chart, lane: 'chart' });
});

test('a link to a track that does not exist says so, and the timeline still works', async ({ page, reportOf }) => {
  await page.goto(`/reports/${await reportOf(slowOrdersArchive)}/tracks?track=99999&at=5&start=x&pin=nobody`);
  await expect(region(page, 'Selection')).toContainText('no track "99999"');
  await button(page, 'Clear the selection').click();
  await expect(page.getByText('10.0 s in view')).toBeVisible();
});
