import { gzipSync } from 'node:zlib';
import { readFileSync } from 'node:fs';
import { setUpOwner, signIn } from '../support/accounts';
import { runkiArchive, tagged, tarOf, traceFile, USER } from '../support/linuxki';
import { mixedArchive } from '../support/reports';
import { startServer, TickscopeProcess } from '../support/server';
import { corpus, fixture, hasCorpus } from '../support/shared';
import { expect, expectAccessible, settled, test } from './support/test';
import { downloaded, drag, flameOf, openTab, paramsOf, region, rowsOf } from './support/views';

const traceOn = (cpus: number) =>
  traceFile(
    Array.from({ length: cpus }, (_, cpu) => ({
      kind: 'hardclock',
      state: 'USER',
      timeNs: 1e9 + cpu * 1e6,
      cpu,
      tid: 7,
      stack: [USER, 0x401000n],
    })),
  );

test('the overview leads with findings, and a click on it filters every view', async ({ page, reportOf }) => {
  await page.goto(`/reports/${await reportOf(mixedArchive)}`);
  const split = region(page, 'Where the CPU went');
  await expect(region(page, 'Findings')).toContainText('has no name');
  await expect(split.getByRole('button')).toContainText(['44.1%1,953', '27.9%1,237', '0.0%0', '28.0%1,243']);
  await expect(region(page, 'Names')).toContainText('55.8% of busy samples have a name');
  await expect(region(page, 'Host and recording')).toContainText(/shop1.*62\.5 Hz/);
  await expectAccessible(page);

  await split.getByRole('button', { name: /SYS/ }).click();
  await expect(rowsOf(page, 'Top functions').filter({ hasText: /USER/ })).toHaveCount(0);
  await page.getByRole('button', { name: /^CPU 2/ }).click();
  await rowsOf(page, 'Top processes').getByRole('link', { name: 'orders' }).click();
  await openTab(page, 'Processes');
  expect(await paramsOf(page)).toEqual({ state: 'SYS', cpu: '2', pid: '145' });
  await expect(rowsOf(page, 'Processes')).toHaveText([/orders.*100\.0%/]);
  await expect(region(page, 'Filter')).toContainText('orders 145');

  await page.goBack();
  await expect(rowsOf(page, 'Top processes')).toHaveCount(1);
  await page.goBack();
  await expect.poll(() => paramsOf(page)).toEqual({ state: 'SYS', cpu: '2' });
  await page.getByRole('button', { name: 'Clear', exact: true }).click();
  await page.getByRole('switch', { name: 'Hide idle' }).click();
  await openTab(page, 'Flame graph');
  await expect(flameOf(page).selected).toContainText('4,433 samples');
});

test('a link keeps a filter that was clicked too recently to be drawn', async ({ page, reportOf }) => {
  await page.goto(`/reports/${await reportOf(mixedArchive)}`);
  const cpu = await page.getByRole('button', { name: /^CPU 2/ }).elementHandle();
  const link = await rowsOf(page, 'Top processes').getByRole('link', { name: 'orders' }).elementHandle();
  await page.evaluate((targets) => targets.forEach((target) => (target as HTMLElement).click()), [cpu, link]);
  expect(await paramsOf(page)).toEqual({ cpu: '2', pid: '145' });
});

test('each finding’s link opens a view', async ({ page, reportOf }) => {
  const overview = `/reports/${await reportOf(mixedArchive)}`;
  await page.goto(overview);
  await expect(region(page, 'Findings')).toContainText('What to do');
  const links = await region(page, 'Findings')
    .locator('a')
    .evaluateAll((all: HTMLAnchorElement[]) => all.map(({ href }) => href));
  expect(links.length).toBeGreaterThan(1);
  for (const link of links) {
    await page.goto(link);
    await expect(region(page, 'Filter')).toBeVisible();
    await settled(page);
    await expect(page.getByRole('main').getByRole('alert')).toHaveCount(0);
  }
});

test('the timeline’s brush and the filter form select time', async ({ page, server, reportOf }) => {
  const id = await reportOf(mixedArchive);
  await page.goto(`/reports/${id}/flame`);
  await drag(page.getByRole('img', { name: 'Samples by state over time' }), [0.5, 0.3], [0.75, 0.3]);
  const { from, to } = await paramsOf(page);
  expect(Number(to) / Number(from)).toBeCloseTo(1.5, 1);
  const { states } = await server.json(`/api/v1/reports/${id}/export?format=json&from=${from}&to=${to}`);
  await expect(flameOf(page).selected).toContainText(`· ${(states.USER + states.SYS).toLocaleString('en')} samples`);

  await page.getByRole('button', { name: 'Filter…' }).click();
  await page.getByLabel('CPUs').fill('three');
  await page.keyboard.press('Enter');
  await expect(page.getByRole('dialog').getByRole('alert')).toContainText('cpu must be');
  await page.getByLabel('CPUs').fill('0-1');
  await page.getByLabel('From (seconds)').fill('5');
  await page.keyboard.press('Enter');
  expect(await paramsOf(page)).toEqual({ from: '5', to, cpu: '0-1' });

  await page.goto(`/reports/${id}/functions?from=soon`);
  await expect(page.getByRole('main').getByRole('alert')).toContainText('from must be seconds');
  await page.getByRole('button', { name: 'Clear', exact: true }).click();
  await expect(rowsOf(page, 'Functions').first()).toContainText('1,185');
});

test('the function table sorts, searches, pages, and opens UNKNOWN into its reasons', async ({ page, reportOf }) => {
  await page.goto(`/reports/${await reportOf(mixedArchive)}/functions`);
  const rows = rowsOf(page, 'Functions');
  await expect(rows.first()).toContainText(/UNKNOWN.*USER.*37\.15%1,185/);
  expect(await rows.count(), 'only the rows in sight exist').toBeLessThan(50);
  await rows.first().getByRole('button', { name: 'why?' }).click();
  await expect(page.getByRole('list', { name: 'Reasons' })).toContainText(/no-symbols.*libc\.so\.6.*process-exited/s);
  await expectAccessible(page);
  await rows.first().getByRole('button', { name: 'why?' }).click();

  const total = parseInt((await page.getByText(/^\d+ rows$/).textContent())!);
  expect(total).toBeGreaterThan(400);
  await expect(async () => {
    await page.getByRole('group', { name: 'Functions' }).evaluate((table) => table.scrollTo(0, table.scrollHeight));
    await expect(rows.last()).toHaveAttribute('aria-rowindex', String(total + 1), { timeout: 500 });
  }).toPass({ timeout: 30_000 });

  await page.getByRole('button', { name: 'Total', exact: true }).click();
  await expect(rows.first()).toHaveAttribute('aria-rowindex', '2');
  await page.getByLabel('Search functions').fill('quote');
  await expect(rows.first()).toContainText('pricing_quote');
  await page.reload();
  await expect(rows.first()).toContainText('pricing_quote');
  await page.getByLabel('Search functions').fill('no such thing');
  await expect(page.getByText('Nothing matches')).toBeVisible();
});

test('a function’s page has its callers, callees, threads and time course', async ({ page, reportOf }) => {
  await page.goto(`/reports/${await reportOf(mixedArchive)}/functions?search=pricing_quote`);
  await page.getByRole('link', { name: 'pricing_quote' }).first().click();
  await expect(await flameOf(page, 'Callers').hover(0.5, 1)).toContainText('handle_request');
  await expect(await flameOf(page, 'Callees', { icicle: true }).hover(0.5, 1)).toContainText('pricing::Engine::quote');
  await expect(rowsOf(page, 'Threads of the function')).toHaveText([/worker/, /worker/]);
  await expect(page.getByRole('img', { name: 'The function’s samples over time' })).toBeVisible();
  await expectAccessible(page);
});

test('attached debug information gives lines, and its names are marked unverified', async ({ page, server }) => {
  const id = await server.upload(mixedArchive);
  await server.json(`/api/v1/reports/${id}/symbols?name=billing.debug`, {
    body: readFileSync(fixture('acme/billing.debug')),
  });
  await page.goto(`/reports/${id}/functions?search=compute_tax`);
  await expect(rowsOf(page, 'Functions').first()).toContainText('unverified');
  await page.getByRole('link', { name: 'compute_tax' }).first().click();
  await expect(rowsOf(page, 'Hottest lines').first()).toContainText(/\.c:\d+/);

  await page.goto(`/reports/${id}/flame?comm=billing&layout=tree`);
  await expect(rowsOf(page, 'Call tree').filter({ hasText: 'inlined' }).first()).toBeVisible();
  await page.getByRole('switch', { name: 'Inlined frames' }).click();
  await expect(rowsOf(page, 'Call tree').filter({ hasText: 'inlined' })).toHaveCount(0);
});

test('processes, threads and objects each have the split and the named share', async ({ page, reportOf }) => {
  await page.goto(`/reports/${await reportOf(mixedArchive)}/processes`);
  await expect(rowsOf(page, 'Processes').first()).toContainText(/orders.*38\.4%1,224.*62\.9%/);
  await expect(rowsOf(page, 'Processes').first().getByRole('img')).toHaveAccessibleName(/USER .*, SYS /);
  await expectAccessible(page);
  await page.getByRole('radio', { name: 'Threads' }).click();
  await expect(rowsOf(page, 'Threads').first()).toContainText(/worker-1.*155.*572/);
  await openTab(page, 'Objects');
  await expect(rowsOf(page, 'Objects').filter({ hasText: 'libc.so.6' })).toContainText(/553.*0\.0%/);
});

test('containers have a table, and NUMA nodes group the CPUs', async ({ page, server }) => {
  const container = 'ab'.repeat(32);
  const { name, bytes } = runkiArchive({
    'ki.bin.000': traceOn(4),
    proc_cgroup: `/proc/7/cgroup\n0::/system.slice/docker-${container}.scope\n`,
    docker_ps: `CONTAINER ID   NAMES\n${container.slice(0, 12)}   web\n`,
    lscpu: 'CPU(s): 4\nNUMA node0 CPU(s): 0,2\nNUMA node1 CPU(s): 1,3\n',
  });
  await page.goto(`/reports/${await server.upload(bytes, name)}/processes?by=containers`);
  await rowsOf(page, 'Containers').getByRole('link', { name: 'web' }).click();
  await expect(region(page, 'Filter')).toContainText('Container');
  await openTab(page, 'Heat maps');
  await expect(page.getByRole('heading', { name: /NUMA node/ })).toHaveCount(2);
  await expect(page.getByRole('application', { name: /CPUs 1,3 / })).toBeVisible();
  await openTab(page, 'Overview');
  await page.getByRole('button', { name: 'NUMA node 1' }).click();
  expect((await paramsOf(page)).cpu).toBe('1,3');
});

test('both heat maps select, by pointer and by key', async ({ page, reportOf }) => {
  await page.goto(`/reports/${await reportOf(mixedArchive)}/heatmap`);
  await drag(page.getByRole('application', { name: /CPUs 0-3/ }), [0.5, 0.3], [0.75, 0.6]);
  expect(await paramsOf(page)).toMatchObject({ cpu: '1-2', from: expect.any(String), to: expect.any(String) });
  await expect(page.getByRole('application', { name: /CPUs 1-2/ })).toBeVisible();
  await expectAccessible(page);

  await page.mouse.move(0, 0);
  await page.getByRole('application', { name: 'Heat map within each second' }).focus();
  for (const key of ['ArrowRight', 'ArrowDown', 'Shift+ArrowRight', 'Enter']) await page.keyboard.press(key);
  expect(await paramsOf(page)).toEqual({ cpu: '1-2', from: '1.02', to: '2.04' });
});

test('waiting shows thread times, wakers, and sleep by system call in an off-CPU flame graph', async ({
  page,
  reportOf,
}) => {
  await page.goto(`/reports/${await reportOf(mixedArchive)}/waiting`);
  await expect(rowsOf(page, 'Thread times').first()).toContainText(/worker-1.*11\.3 s5\.\d+ s.*timer×454/);
  await page
    .getByRole('table', { name: 'Sleep by system call' })
    .getByRole('button', { name: 'Uninterruptible' })
    .click();
  await page.getByRole('button', { name: 'fdatasync' }).click();
  await expect(flameOf(page, 'Off-CPU flame graph').selected).toContainText('Uninterruptible 100.00% · 1.7');
  await expectAccessible(page);
  await page.getByLabel('Kind of sleep').selectOption('Ordinary sleep');
  await expect(page.getByText('No stacks to draw')).toBeVisible();
});

test('exports follow the filter, and the summary links back', async ({ page, reportOf }) => {
  await page.goto(`/reports/${await reportOf(mixedArchive)}/functions?pid=145`);
  await page.getByRole('button', { name: 'Export' }).click();
  const folded = String(await downloaded(page.getByRole('menuitem', { name: /Folded/ })));
  expect(folded.match(/\d+$/gm)!.reduce((sum, count) => sum + Number(count), 0)).toBe(1224);
  await page.getByRole('button', { name: 'Export' }).click();
  await page.getByRole('menuitem', { name: /Summary/ }).click();
  await expect(page.getByRole('dialog')).toContainText('parse_order');
  await expect(page.getByRole('dialog')).toContainText(page.url());
});

test('files can be read and searched; the report renamed, downloaded and analysed again', async ({ page, server }) => {
  const log = Array.from({ length: 6000 }, (_, line) => (line === 5500 ? 'a <b>needle</b> here' : `line ${line + 1}`));
  const { name, bytes } = runkiArchive({ 'ki.bin.000': traceOn(1), dmesg: log.join('\n'), 'ki.err': 'all is well\n' });
  const id = await server.upload(bytes, name);
  await page.goto(`/reports/${id}/files`);
  await page.getByRole('link', { name: /ki\.err/ }).click();
  await expect(page.getByRole('group', { name: /Text of/ })).toHaveText('all is well');
  await page.getByLabel('Search all files').fill('NEEDLE');
  await page.getByRole('link', { name: /dmesg.*:5501/ }).click();
  await expect(page.getByRole('group', { name: /Text of/ }).getByText('a <b>needle</b> here')).toBeInViewport();
  await expectAccessible(page);

  expect((await downloaded(page.getByRole('link', { name: 'Download the original' }))).equals(bytes)).toBe(true);
  const { revision } = await server.settled(id);
  await page.getByRole('button', { name: 'Analyse again' }).click();
  await expect.poll(async () => (await server.settled(id)).revision).toBeGreaterThan(revision);

  await page.getByRole('button', { name: 'Rename' }).click();
  await page.getByLabel('Title').fill('Slow checkout');
  await page.keyboard.press('Enter');
  await expect(page.getByRole('heading', { level: 1 })).toHaveText('Slow checkout');
  await expect(page).toHaveTitle('Slow checkout · Tickscope');
});

test('of very many files the first are listed, and a search finds the others', async ({ page, server }) => {
  const logs = Array.from({ length: 1200 }, (_, at) => [`log${1000 + at}`, `entry ${at}\n`]);
  const { name, bytes } = runkiArchive({ 'ki.bin.000': traceOn(1), ...Object.fromEntries(logs) });
  await page.goto(`/reports/${await server.upload(bytes, name)}/files`);
  const list = page.getByRole('navigation', { name: 'Files' });
  await expect(list).toContainText('The first 1,000 of 1,200 files.');
  await page.getByLabel('Search all files').fill('log2199');
  await list.getByRole('link', { name: /log2199/ }).click();
  await expect(page.getByRole('group', { name: /Text of/ })).toHaveText('entry 1199');
  await expect(list).not.toContainText('The first');
});

test('a recording with a single timed sample is not said to have no times', async ({ page, server }) => {
  const sample = 'app 7 [000] 12.500000: 1 cpu-clock:\n\t401000 main+0x0 (/bin/app)\n\n';
  await page.goto(`/reports/${await server.upload(Buffer.from(sample), 'one.txt')}`);
  await expect(region(page, 'Filter')).toContainText('is of one instant');
});

test('a queued report says so, and opens by itself once a worker has read it', async ({ page }) => {
  const server = await startServer({ env: { TICKSCOPE_JOB_WORKERS: '0' } });
  let worker: TickscopeProcess | undefined;
  try {
    await signIn(page.context(), server, await setUpOwner(server));
    await page.goto(
      `${server.url}/reports/${await server.send(Buffer.from('main;work 7\n'), 'late.folded')}/functions`,
    );
    await expect(page.getByRole('progressbar', { name: 'Waiting for a worker' })).toBeVisible();
    worker = new TickscopeProcess(['worker', '--data', server.data]);
    await expect(rowsOf(page, 'Functions').first()).toContainText('work', { timeout: 60_000 });
  } finally {
    await page.goto('about:blank');
    await worker?.kill();
    await server.stop();
  }
});

test('a failed report says why, offers a retry if that can help, and a missing one says so', async ({
  page,
  server,
}) => {
  const id = await server.send(Buffer.from('\xff\xd8\xff\xe0\0\x10JFIF\0\x01\x01\0\0\x01', 'latin1'), 'photo.jpg');
  await page.goto(`/reports/${id}`);
  await expect(page.getByRole('main').getByRole('alert')).toContainText(/No report could be made.*photo\.jpg/);
  await expectAccessible(page);
  await expect(page.getByRole('button', { name: 'Try again' })).toHaveCount(0);

  // A limit can be raised.
  let packed = Buffer.from('main;work 3\n');
  for (let layer = 0; layer < 40; layer++) packed = gzipSync(packed);
  await page.goto(`/reports/${await server.send(packed, 'deep.gz')}`);
  const [answer] = await Promise.all([
    page.waitForResponse(/analyse$/),
    page.getByRole('button', { name: 'Try again' }).click(),
  ]);
  expect(answer.status()).toBe(202);

  await page.goto('/reports/nosuchreport');
  await expect(page.getByText('This report cannot be opened')).toBeVisible();
});

test('an upload’s captures lead to each other, and 576 CPUs fit one card', async ({ page, server }) => {
  const members = {
    ...tagged({ 'ki.bin.000': traceOn(1) }, '0101_1200'),
    ...tagged({ 'ki.bin.000': traceOn(576) }, '0101_1300'),
  };
  await page.goto(`/reports/${await server.upload(tarOf(members), 'two.tar')}`);
  await page.getByRole('button', { name: 'Capture 1 of 2' }).click();
  await page.getByRole('menuitem', { name: /0101_1300/ }).click();
  const cpus = region(page, 'By CPU');
  await expect(cpus.locator('button')).toHaveCount(576);
  expect((await cpus.boundingBox())!.height).toBeLessThan(560);
  await cpus.locator('button').first().focus();
  for (const key of ['ArrowDown', 'ArrowRight', 'Enter']) await page.keyboard.press(key);
  await cpus
    .locator('button')
    .nth(34)
    .click({ modifiers: ['Shift'] });
  expect(await paramsOf(page)).toEqual({ cpu: '33-34' });
});

test('the menu of very many captures has the near ones, and leads to the rest', async ({ page, server }) => {
  const stacks = Array.from({ length: 103 }, (_, at) => [`part${100 + at}.folded`, 'main;work 1\n']);
  const { siblings } = await server.settled(await server.upload(tarOf(Object.fromEntries(stacks)), 'parts.tar'));
  await server.settled(siblings.at(-1));
  await page.goto(`/reports/${siblings.at(-1)}`);
  await page.getByRole('button', { name: 'Capture 103 of 103' }).click();
  const listed = page.getByRole('menuitem', { name: /folded/ });
  await expect(listed).toHaveText(stacks.slice(3).map(([name]) => name));
  await page.getByRole('menuitem', { name: 'Find the other 3 in the inbox' }).click();
  await expect(page.getByText(/of 103/)).toBeVisible();
});

test('a view that the format cannot feed says so', async ({ page, server }) => {
  await page.goto(`/reports/${await server.upload(Buffer.from('main;work 7\n'), 'plain.folded')}`);
  await expect(region(page, 'Filter')).toContainText('no times');
  await expect(region(page, 'By CPU')).toContainText('does not say which CPU');
  for (const tab of ['Processes', 'Heat maps', 'Waiting']) {
    await openTab(page, tab);
    await expect(page.getByText('Not in this recording').first()).toBeVisible();
  }
});

test('a recording with several events has a picker', async ({ page, server }) => {
  const sample = (event: string, name: string, at: number) =>
    `app 7 [000] 1.00${at}000: 100 ${event}:\n\t401000 ${name}+0x0 (/bin/app)\n\n`;
  const script = sample('cycles', 'compute', 1) + sample('cache-misses', 'chase', 2) + sample('cycles', 'compute', 3);
  await page.goto(`/reports/${await server.upload(Buffer.from(script), 'perf.txt')}/functions`);
  await expect(rowsOf(page, 'Functions')).toHaveText([/compute/]);
  await page.getByLabel('Event').selectOption('cache-misses');
  await expect(rowsOf(page, 'Functions')).toHaveText([/chase/]);
});

test('no page is wider than a phone', async ({ page, reportOf }) => {
  const id = await reportOf(mixedArchive);
  await page.setViewportSize({ width: 375, height: 740 });
  for (const path of [
    'overview',
    'flame',
    'functions',
    'processes',
    'heatmap',
    'waiting',
    'tracks',
    'files',
    `../../compare/${id}/${id}`,
  ]) {
    await page.goto(`/reports/${id}/${path}`);
    await expect(
      page.getByRole('heading', { level: 2 }).or(page.getByRole('radio')).or(page.getByRole('application')).first(),
    ).toBeVisible();
    await settled(page);
    expect(await page.evaluate(() => document.documentElement.scrollWidth), path).toBe(375);
  }
});

test.describe('on the reference corpus', () => {
  test.skip(!hasCorpus, 'The reference corpus is not beside the project.');

  test('USER and SYS UNKNOWN are two rows', async ({ page, reportOf }) => {
    await page.goto(`/reports/${await reportOf(corpus('linuxki/unknown-split/ki_all.host1.0227_0602.tgz'))}`);
    const unknown = rowsOf(page, 'Top functions').filter({ hasText: 'UNKNOWN' });
    await expect(unknown).toHaveText([/USER.*26,8532\.36%/, /SYS.*6520\.06%/]);
    await expectAccessible(page);
  });

  test('an ftrace capture says why it is empty', async ({ page, reportOf }) => {
    await page.goto(`/reports/${await reportOf(corpus('linuxki/ftrace/ki_all.edge1.1225_1202.tgz'))}`);
    await expect(page.getByText(/ftrace mode.*no hardclock samples/)).toBeVisible();
    await expect(page.getByText('This recording holds no samples')).toBeVisible();
    await expect(page.getByRole('link', { name: 'Flame graph' })).toHaveCount(0);
  });
});

test('a dialog stays open while the report finishes loading', async ({ page, reportOf }) => {
  let release = () => {};
  const held = new Promise<void>((resolve) => (release = resolve));
  await page.route('**/views/about', (route) => held.then(() => route.continue()));
  await page.goto(`/reports/${await reportOf(mixedArchive)}`);
  await page.getByRole('button', { name: 'Rename' }).click();
  release();
  await expect(page.getByText('4,433 samples').first()).toBeVisible();
  await expect(page.getByRole('dialog')).toBeVisible();
});
