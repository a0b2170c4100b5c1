import { bustlingHost, Lock } from '../support/waiting-host';
import { expect, expectAccessible, test } from './support/test';
import { flameOf, openTab, paramsOf, region, rowsOf } from './support/views';

const HEADLINE = /<b>till<\/b> spends 9\d% of its time waiting for disk 8:0/;

function archive() {
  const lock = new Lock('/var/lock/stock');
  return bustlingHost()
    .start('<b>till</b>', 4, function* (thread) {
      yield* lock.holding(thread, thread.syncFile('/data/stock', 20));
      yield* thread.compute(1, 'ring_up');
    })
    .archive();
}

test('the bottleneck leads from the inbox, through its chain and evidence, to a moment', async ({ page, server }) => {
  const { bytes, name } = archive();
  const id = await server.upload(bytes, name);
  await page.goto('/');
  await expect(page.getByRole('row').filter({ has: page.locator(`a[href="/reports/${id}"]`) })).toContainText(HEADLINE);
  await page.goto(`/reports/${id}`);
  await expect(region(page, 'Findings').locator('summary').first()).toContainText(HEADLINE);
  await region(page, 'Findings').getByRole('link', { name: 'Show the evidence' }).first().click();

  await expect(region(page, 'What the time ends in')).toContainText(HEADLINE);
  await page.getByRole('button', { name: /flock \/var\/lock\/stock/ }).press('Enter');
  const evidence = region(page, 'Evidence');
  await expect(evidence.getByRole('list', { name: /^Stack/ })).toContainText('main');
  await expect(evidence).toContainText(/flock\(fd=3, value=2\) = 0/);
  await expect(flameOf(page, 'Wait chain flame graph').selected).toContainText(/Total 100\.00% · 1[56]\.\d s/);
  await expectAccessible(page);
  await page.reload();
  await region(page, 'Longest moments').getByRole('link').first().click();
  await expect(page).toHaveURL(/\/tracks\?.*at=[\d.]+&track=1\d\d/);
});

test('any process leads to its chains, and all threads can be shown', async ({ page, server }) => {
  const { bytes, name } = archive();
  await page.goto(`/reports/${await server.upload(bytes, name)}/waiting`);
  const chains = region(page, 'What the time ends in');
  await expect(chains).toContainText('these are the ones that feel the bottleneck');
  await page.getByRole('switch', { name: 'All threads' }).click();
  await expect(chains).toContainText('idle ones included');
  await openTab(page, 'Processes');
  await rowsOf(page, 'Processes').getByRole('link', { name: 'What <b>till</b> waited for' }).click();
  await expect(chains).toContainText(HEADLINE);
  expect(await paramsOf(page)).toEqual({ pid: '112' });
});
