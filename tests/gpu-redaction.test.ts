import { expect, test } from 'vitest';
import type { Report } from '@/lib/profile/report';
import { redactReport } from '@/lib/team/redact';
import { REDACTIONS } from '@/lib/team/redactions';
import { views } from '@/lib/views/views';
import { GEMM, ROCGDB_LOG, SAXPY, workload } from './support/gpu';
import { exportedText, loadReport } from './support/reports';
import { folderOf } from './support/scratch-folders';
import { fixture } from './support/shared';

async function allShownOf(report: Report) {
  const queries = ['side=host', 'side=gpu'].map((query) => new URLSearchParams(query));
  const gpuViews = [views.kernels, views.kernel, views.dispatches, views.roofline, views.backtraces];
  const answers = gpuViews.flatMap((view) => queries.map((query) => view.answer(report, query)));
  const files = await Promise.all(
    ['json', 'text', 'csv', 'markdown'].map((format) => exportedText(report, format, 'side=host')),
  );
  return JSON.stringify([answers, files]);
}

test.each([
  [() => loadReport(folderOf(workload([SAXPY, GEMM]))), ['saxpy', 'gemm', 'node7'], 'memory-bound'],
  [
    () => loadReport({ name: 'log', bytes: ROCGDB_LOG }),
    ['relax', 'stencil', '7ffff620d6a8', '7fffe0000000', 'libhsa'],
    '3 waves',
  ],
  [
    () => loadReport(fixture('debuggers/cuda-gdb-python.log')),
    ['render', 'splat', '/home/dev', '55d0c1a08620'],
    'Warp Illegal Address',
  ],
  [
    () => loadReport(fixture('debuggers/cricket-checkpoint.log'), [fixture('debuggers/kernel.sm_80.cubin')]),
    ['PtS_S_csix', 'unsigned short', 'acme', 'sm_80', '6a0', '7f52c4fae0a0'],
    '16 of 32 lanes',
  ],
])('a fully redacted link to input %# hides its names and keeps its findings', async (load, secrets, kept) => {
  const report = await load();
  const [whole, redacted] = [
    await allShownOf(report),
    await allShownOf(redactReport(report, { hidden: [...REDACTIONS], aliasKey: 'key' })),
  ];
  expect(secrets.filter((secret) => whole.includes(secret))).toEqual(secrets);
  expect(secrets.filter((secret) => redacted.includes(secret))).toEqual([]);
  expect(redacted).toContain(kept);
});
