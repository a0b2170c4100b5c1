import Papa from 'papaparse';
import { expect, test } from 'vitest';
import { COPY, GEMM, ROCGDB_LOG, SAXPY, workload, type TestDispatch } from '@/tests/support/gpu';
import { folderOf } from '@/tests/support/scratch-folders';
import { exportedText, loadReport } from '@/tests/support/reports';
import { fixture } from '@/tests/support/shared';
import { exportDiff } from './diff';

const everything = new URLSearchParams();
const runOf = (...dispatches: TestDispatch[]) => loadReport(folderOf(workload(dispatches)));

test('text has the kernel table and each verdict', async () => {
  const text = await exportedText(await runOf(SAXPY, GEMM, COPY), 'text');
  expect(text).toMatch(/1 +800 µs +800 µs +800 µs +79\.37% +1,048,576 +256 +8v 16s +void gemm<float, 64>/);
  expect(text).toMatch(/1,000 +2 +memory-bound, at 50% of the roof +saxpy/);
  expect(text).toMatch(/Not plotted: __amd_rocclr_copyBuffer\. It does no floating-point/);
});

test('an empty run exports in each format, with its likely causes', async () => {
  const report = await runOf();
  for (const format of ['text', 'markdown', 'json'])
    expect(await exportedText(report, format)).toContain('filter matched nothing');
  expect((await exportedText(report, 'csv')).trim().split('\n')).toHaveLength(1);
});

test('what was not collected is no zero, and a name stays text', async () => {
  const report = await loadReport({ name: 'run', bytes: 'Index,KernelName\n0,=cmd()|<script>\n' });
  expect(Papa.parse(await exportedText(report, 'csv'), { header: true }).data[0]).toMatchObject({
    name: "'=cmd()|<script>",
    calls: '1',
    totalNs: '',
    flops: '',
  });
  expect(await exportedText(report, 'markdown')).toMatch(/\| 1 \| not collected \|.*\| `=cmd\(\)\\\|<script>` \|/);
});

test('a diff is by kernel, and its largest increase is in points of kernel time', async () => {
  const [before, after] = [
    await runOf({ ...SAXPY, ns: 100 }, { ...GEMM, ns: 300 }),
    await runOf({ ...SAXPY, ns: 300 }, { ...GEMM, ns: 300 }),
  ];
  const { body, largestIncrease } = exportDiff(before, after, 'json', everything);
  expect(largestIncrease).toBe(25);
  expect(JSON.parse(body).kernels[0]).toMatchObject({ name: SAXPY.name, deltaNs: 200, delta: 25, meanChange: 200 });
  expect(exportDiff(before, after, 'text', everything).body).toMatch(
    /100 ns +300 ns +\+200 ns +\+25\.00 +\+200\.0% +saxpy/,
  );
  expect(exportDiff(before, before, 'text', everything).body).toContain('No change.');
});

test('backtraces are grouped, with the fault marked and the remedy for each UNKNOWN', async () => {
  const report = await loadReport({ name: 'log', bytes: ROCGDB_LOG });
  const text = await exportedText(report, 'text');
  expect(text).toMatch(/3 waves in kernel relax\n +thread 6, work-group \(1,0,0\)/);
  expect(text).toMatch(/#0 +0x7ffff620d6a8 +load +stencil.hip:8 \[FAULT\]/);
  expect(text).toMatch(/no-maps in \/opt\/rocm\/lib\/libhsa-runtime64.so.1: /);
  expect(await exportedText(report, 'markdown')).toContain('### 3 waves in kernel relax');
  expect(await exportedText(report, 'folded')).toMatch(/relax\S*;load\S* 3\n/);
});

test('a GPU frame shows both its addresses, its line and its lanes', async () => {
  const report = await loadReport(fixture('debuggers/cricket-checkpoint.log'), [
    fixture('debuggers/kernel.sm_80.cubin'),
  ]);
  expect(await exportedText(report, 'text')).toMatch(
    /16 of 32 lanes active[^]*0x7f52c4fae0a0 \(\+0x6a0\) +kernel\(.*kernel\.cu:5 \[line unverified\]/,
  );
});
