import { readFileSync } from 'node:fs';
import { COPY, GEMM, ROCGDB_LOG, SAXPY, workload, type TestDispatch } from '../support/gpu';
import { tarOf } from '../support/linuxki';
import type { TestServer } from '../support/server';
import { fixture } from '../support/shared';
import { expect, expectAccessible, test } from './support/test';

function uploadRun(server: TestServer, dispatches: TestDispatch[]) {
  return server.upload(tarOf(workload(dispatches)), 'run.tar');
}

const SCRIPT: TestDispatch = { ...COPY, name: '<script>alert(1)</script>', ns: 1000 };

test('kernels are listed, opened, and filtered by the timeline', async ({ page, server }) => {
  await page.goto(`/reports/${await uploadRun(server, [SAXPY, GEMM, SAXPY, SCRIPT])}`);
  await expect(page.getByText('takes 76% of kernel time')).toBeVisible();
  await expectAccessible(page);

  await page.getByRole('link', { name: 'All kernels' }).click();
  const rows = page.getByRole('table', { name: 'Kernels' }).locator('tbody tr[aria-rowindex]');
  await expect(rows).toHaveText([/gemm/, /saxpy.*2256 µs128 µs128 µs24\.2%1,048,5762568v 16s/, /<script>alert/]);
  await rows.nth(1).getByRole('button').click();
  await expect(page.getByText('256,000,000 FLOPs')).toBeVisible();
  await expectAccessible(page);

  await page.getByRole('button', { name: /GPU 2, queue 1/ }).click();
  await expect(rows).toHaveText([/gemm/]);
  await page.goBack();
  await expect(rows).toHaveCount(3);

  const box = (await page.getByRole('img', { name: /^Dispatches from/ }).boundingBox())!;
  await page.mouse.move(box.x + box.width * 0.02, box.y + 12);
  await expect(page.getByRole('tooltip')).toContainText('saxpy128 µs');
  await page.mouse.down();
  await page.mouse.move(box.x + box.width * 0.1, box.y + 12);
  await page.mouse.up();
  await expect(rows).toHaveText([/saxpy.*1128 µs/]);
  await page.reload();
  await expect(rows).toHaveCount(1);
  await page.getByRole('button', { name: 'Whole run' }).click();
  await expect(rows).toHaveCount(3);
});

test('the roofline says what bounds each kernel, for the chosen level, precision and device', async ({
  page,
  server,
}) => {
  await page.goto(`/reports/${await uploadRun(server, [SAXPY, GEMM, COPY])}/roofline`);
  const rows = page.getByRole('table', { name: 'Kernels on the chart' }).locator('tbody tr');
  await expect(rows).toHaveText([/gemm.*compute80\.0%/, /saxpy.*memory50\.0%/]);
  await expect(page.getByRole('table', { name: 'Kernels that cannot be plotted' })).toContainText(
    'no floating-point operations',
  );

  await page.locator('[data-kernel]').last().click();
  await expect(page.getByRole('tooltip')).toContainText('memory-bound, at 50% of the roof');
  await expect(rows.last().getByRole('button')).toHaveAttribute('aria-pressed', 'true');
  await expectAccessible(page);

  await page.getByText('L2', { exact: true }).click();
  await page.getByLabel('Precision').selectOption('MFMA-F16');
  await expect(rows.first()).toHaveText(/memory40\.0%/);
  await page.getByLabel('Device').selectOption('1');
  await expect(rows.first()).toHaveText(/memory80\.0%/);
});

test('a run without kernels has an empty table, ceilings and likely causes', async ({ page, server }) => {
  const id = await uploadRun(server, []);
  await page.goto(`/reports/${id}/kernels`);
  await expect(page.getByRole('list', { name: 'Likely causes' })).toContainText('filter matched nothing');
  await page.goto(`/reports/${id}/roofline`);
  await expect(page.getByText('HBM 1,000 GB/s')).toBeVisible();
  await expect(page.locator('[data-kernel]')).toHaveCount(0);
  await expectAccessible(page);
});

test('two runs are compared by kernel', async ({ page, server }) => {
  const [before, after] = [
    await uploadRun(server, [SAXPY, COPY]),
    await uploadRun(server, [{ ...SAXPY, ns: 384_000 }]),
  ];
  await page.goto(`/compare/${before}/${after}`);
  await expect(page.getByRole('table', { name: 'Changes by kernel' }).locator('tbody tr')).toHaveText([
    /saxpy.*\+256 µs.*\+200\.0%/,
    /copyBuffer.*gone/,
  ]);
  await expectAccessible(page);
});

test('waves are grouped, the fault is marked, and host threads are a switch away', async ({ page, server }) => {
  await page.goto(`/reports/${await server.upload(Buffer.from(ROCGDB_LOG), 'rocgdb.log')}/backtraces`);
  const waves = page.getByRole('group', { name: '3 waves' });
  await expect(waves).toContainText('work-group (1,0,0)');
  await expect(waves).toContainText('2 of 64 lanes active');
  await expect(waves.getByRole('listitem').filter({ hasText: 'faulting address' })).toContainText('stencil.hip:8');
  await expectAccessible(page);

  await page.getByText('Host threads (1)').click();
  await expect(page.getByRole('group', { name: '1 thread' })).toContainText('no-maps');
  await expect(waves).toHaveCount(0);
});

test('a CUDA fault is marked at its own line, above the later frame', async ({ page, reportOf }) => {
  await page.goto(`/reports/${await reportOf(fixture('debuggers/cuda-gdb-python.log'))}`);
  await expect(page.getByText('Warp Illegal Address at render.cu:17')).toBeVisible();
  await expect(page.getByRole('list', { name: 'Frames' }).getByRole('listitem')).toHaveText([
    /faulting address.*render.cu:17/,
    /render_tiles.*render.cu:50/,
  ]);
  await expectAccessible(page);
});

test('an attached cubin gives the line, and the inspector shows both addresses', async ({ page, server }) => {
  const id = await server.upload(fixture('debuggers/cricket-checkpoint.log'));
  const body = readFileSync(fixture('debuggers/kernel.sm_80.cubin'));
  expect((await server.request(`/api/v1/reports/${id}/symbols?name=kernel.cubin`, { method: 'POST', body })).ok).toBe(
    true,
  );
  await page.goto(`/reports/${id}/backtraces`);
  await expect(page.getByText('16 of 32 lanes active')).toBeVisible();
  await expect(page.getByText('kernel.cu:5')).toBeVisible();

  await page.getByRole('link', { name: '0x7f52c4fae0a0 (kernel +0x6a0)' }).click();
  await expect(page.getByText(/long long\)\s?\+\s?0x6a0/).first()).toBeVisible();
});

test('a log pasted from a ticket becomes a report', async ({ page }) => {
  await page.goto('/');
  await page.getByRole('button', { name: /Paste/ }).first().click();
  const dialog = page.getByRole('dialog');
  await dialog
    .getByRole('textbox', { name: 'Text' })
    .fill(readFileSync(fixture('debuggers/rocgdb-driver.log'), 'utf8').replace(/^/gm, '> '));
  await dialog.getByRole('button', { name: 'Make a report' }).click();
  await expect(page.getByRole('region', { name: 'Findings' }).locator('summary').first()).toContainText('DKMS failed');
});
