import { corpusArchive } from '../support/reports';
import { hasCorpus } from '../support/shared';
import { archiveOf, call, enter, exit, leave, open, resume } from '../support/traced-host';
import { expect, expectAccessible, test } from './support/test';
import { downloaded, drag, openTab, paramsOf, region, rowsOf } from './support/views';

test.describe('a host that waits for a disk', () => {
  test.skip(!hasCorpus);

  test('system calls: totals, latency, the slowest, the unfinished and locks', async ({ page, reportOf }) => {
    await page.goto(`/reports/${await reportOf(corpusArchive('slow-orders'))}`);
    await openTab(page, 'System calls');
    const totals = rowsOf(page, 'System calls');
    await expect(totals.filter({ hasText: 'openat' })).toContainText(/9,220.*ENOENT 9,180/);
    await page.getByRole('button', { name: 'fdatasync' }).click();
    await expect(page.getByRole('list', { name: 'Histogram of call latency' })).toContainText(
      /8\.19 ms to 16\.4 ms: \d{3}/,
    );
    await expectAccessible(page);
    await page.getByLabel('Group the calls').selectOption('thread');
    await expect(totals.filter({ hasText: 'fdatasync' }).first()).toContainText(/checkout-io\s*328\s*150/);
    expect(String(await downloaded(page.getByRole('link', { name: 'CSV' })))).toContain(
      'fdatasync,317,328,checkout-io,150,',
    );

    await page.getByRole('link', { name: 'See the slowest' }).click();
    const slowest = rowsOf(page, 'Slowest calls');
    await expect(slowest.first()).toContainText(/fdatasync.*\/slow\/orders\.journal.*33\.2 ms/);
    await slowest.first().getByRole('button').click();
    await expect(region(page, 'Slowest calls')).toContainText(/fd=4[^]*io_schedule/);
    await expectAccessible(page);

    await page.getByText('Locks', { exact: true }).click();
    await expect(rowsOf(page, 'Locks').first()).toContainText(/journal_lock.*checkoutd.*contended.*594.*28\.3 s/);
    await expect(rowsOf(page, 'Who ended the waits')).toHaveCount(4);
    await expect(region(page, 'Where they waited')).toContainText('futex_wait');
    await expectAccessible(page);

    await page.getByText('Under way at the end').click();
    await expect(rowsOf(page, 'Calls under way at the end').first()).toContainText('fdatasync');
  });

  test('I/O: disks, files, sockets and interrupts', async ({ page, reportOf }) => {
    await page.goto(`/reports/${await reportOf(corpusArchive('slow-orders'))}`);
    await page.getByRole('link', { name: 'interrupts took 7.1%' }).click();
    await expect(rowsOf(page, 'Interrupts').filter({ hasText: 'virtio2-req.1' })).toContainText(/hard\s*29\s*667/);
    await expect(rowsOf(page, 'Interrupts by CPU')).toHaveCount(2);
    await expectAccessible(page);

    await page.getByRole('radiogroup').getByText('Files').click();
    await expect(rowsOf(page, 'Files').first()).toContainText(/\/slow\/orders\.journal.*checkoutd.*1,191/);
    await page.getByRole('radiogroup').getByText('Sockets').click();
    await expect(rowsOf(page, 'Sockets').first()).toContainText(/127\.0\.0\.1:7000.*storefront/);

    await page.getByRole('radiogroup').getByText('Disks').click();
    const disks = rowsOf(page, 'Disks');
    await expect(disks.first()).toContainText(/vdb.*write\s*599.*13 ms/);
    await expect(rowsOf(page, 'Who issued them').first()).toContainText('checkoutd');
    await expect(page.getByRole('img', { name: /Requests in flight/ })).toBeVisible();
    await expectAccessible(page);
    await drag(page.getByRole('application', { name: /request latency/ }), [0.001, 0.5], [0.499, 0.5]);
    expect(Number((await paramsOf(page)).to)).toBeCloseTo(5, 0);
    await expect(disks.first()).toContainText(/write\s*(29|30)\d/);
  });

  test('a comparison has system calls and disks', async ({ page, reportOf }) => {
    const id = await reportOf(corpusArchive('slow-orders'));
    await page.goto(`/compare/${id}/${id}?before.to=5&after.from=5`);
    await expect(rowsOf(page, 'Disks').filter({ hasText: 'vdb write' })).toContainText(/1[23][.\d]* ms/);
    await expect(rowsOf(page, 'System calls').first()).toContainText('/s');
  });
});

test('paths stay text, a nameless descriptor says so, and a table without records is not offered', async ({
  page,
  server,
}) => {
  const path = '/tmp/<script>alert(1)</script>';
  const { name, bytes } = archiveOf([
    open(path, 3),
    enter('read', [3]),
    leave(),
    resume(7, { after: 50 }),
    exit('read', 1),
    open('=cmd()', -2),
    call('write', [9], 1),
  ]);
  await page.goto(`/reports/${await server.upload(bytes, name)}/io`);
  await expect(page.getByRole('radiogroup', { name: 'Kind of I/O' })).toHaveText('FilesSockets');
  await expect(rowsOf(page, 'Files').first()).toContainText(path);
  await expect(rowsOf(page, 'Files').filter({ hasText: 'descriptor 9' })).toContainText('no name');
  expect(String(await downloaded(page.getByRole('link', { name: 'CSV' })))).toContain(`"'=cmd()"`);

  await openTab(page, 'System calls');
  await page.getByText('Slowest calls').click();
  await rowsOf(page, 'Slowest calls')
    .filter({ hasText: 'openat' })
    .filter({ hasText: path })
    .getByRole('button')
    .click();
  await expect(region(page, 'Slowest calls')).toContainText(`path="${path}"`);
});
