import { describe, expect, test } from 'vitest';
import { UsageError } from '@/lib/base/errors';
import { COPY, csv, GEMM, SAXPY, workload, workloadTables, type TestDispatch } from '@/tests/support/gpu';
import { loadReport } from '@/tests/support/reports';
import { folderOf } from '@/tests/support/scratch-folders';
import { compareKernels } from '../compare/kernels';
import { views } from '../views';
import { gpuFindings } from './findings';

const reportOf = (dispatches: TestDispatch[], architecture?: string) =>
  loadReport(folderOf(workload(dispatches, architecture)));
const view = async (name: keyof typeof views, dispatches: TestDispatch[], query = '', architecture?: string) =>
  views[name].answer(await reportOf(dispatches, architecture), new URLSearchParams(query)) as any;
const taking = (dispatch: TestDispatch, ...times: number[]) => times.map((ns) => ({ ...dispatch, ns }));

describe('kernels', () => {
  test('rows have calls, total, mean, median and share', async () => {
    const { rows, totalNs, dispatches } = await view('kernels', [
      ...taking(SAXPY, 100, 900, 200, 300),
      ...taking(COPY, 500),
    ]);
    expect([totalNs, dispatches]).toEqual([2000, 5]);
    expect(rows).toMatchObject([
      { name: SAXPY.name, calls: 4, totalNs: 1500, meanNs: 375, medianNs: 250, share: 75, runtime: false },
      { name: COPY.name, runtime: true },
    ]);
  });

  test.each([
    ['queue=1', [GEMM.name]],
    ['from=0.0002&to=0.0003', [GEMM.name]],
    ['search=SAXPY', [SAXPY.name]],
    ['sort=name', [COPY.name, SAXPY.name, GEMM.name]],
  ])('%s selects %j', async (query, names) => {
    expect((await view('kernels', [SAXPY, GEMM, COPY], query)).rows.map(({ name }: any) => name)).toEqual(names);
  });

  test('vector and matrix operations add up, and integer ones stay out', async () => {
    const counters = {
      SQ_INSTS_VALU_ADD_F16: 1,
      SQ_INSTS_VALU_FMA_F64: 10,
      SQ_INSTS_VALU_MFMA_MOPS_BF16: 100,
      SQ_INSTS_VALU_MFMA_MOPS_I8: 1000,
    };
    expect((await view('kernels', [{ ...SAXPY, counters }])).rows[0].flops).toBe(64 + 1280 + 51_200);
  });

  const requests = { RDREQ: 100, RDREQ_32B: 10, WRREQ: 50, WRREQ_64B: 20 };
  const traffic = (prefix: string, more = {}) => ({
    ...Object.fromEntries(
      Object.entries({ ...requests, ...more }).map(([name, count]) => [`TCC_${prefix}_${name}_sum`, count]),
    ),
    ...{
      TCC_BUBBLE_sum: 30,
      TCP_TOTAL_CACHE_ACCESSES_sum: 3,
      TCP_TCC_WRITE_REQ_sum: 2,
      SQ_LDS_IDX_ACTIVE: 5,
      SQ_LDS_BANK_CONFLICT: 1,
    },
  });
  const writes = 64 * 20 + 32 * 30;
  test.each([
    ['gfx90a', traffic('EA'), { HBM: 32 * 10 + 64 * 90 + writes, L2: 128, L1: 192, LDS: 512 }],
    ['gfx942', traffic('EA0'), { HBM: 128 * 30 + 32 * 10 + 64 * 60 + writes, L2: 256, L1: 384, LDS: 512 }],
    [
      'gfx950',
      traffic('EA0', { RDREQ_64B: 20, RDREQ_128B: 70 }),
      { HBM: 320 + 1280 + 8960 + writes, L2: 256, L1: 384, LDS: 512 },
    ],
    ['gfx1100', traffic('EA'), { HBM: null, L2: null, L1: null, LDS: 512 }],
  ])('bytes on %s', async (architecture, counters, bytes) => {
    expect((await view('kernels', [{ ...SAXPY, counters }], '', architecture)).rows[0].bytes).toEqual(bytes);
  });

  test('a counter that one call lacks leaves the total uncollected, and the point is of the other calls', async () => {
    const dispatches = [SAXPY, { ...SAXPY, counters: { ...SAXPY.counters, SQ_INSTS_VALU_FMA_F32: 'None' } }];
    expect((await view('kernels', dispatches)).rows[0].flops).toBeNull();
    expect((await view('roofline', dispatches)).points).toMatchObject([
      { gflops: 1000, caveat: expect.stringContaining('1 of its 2 calls') },
    ]);
  });
});

describe('roofline', () => {
  test('each point has its bound and its distance from the roof, and the rest a reason', async () => {
    const { points, unplotted, ridge, precision } = await view('roofline', [SAXPY, GEMM, COPY]);
    expect([ridge, precision]).toEqual([20, 'FP32']);
    expect(points).toMatchObject([
      { name: GEMM.name, intensity: 200, gflops: 16_000, roof: { bound: 'compute', percent: 80 } },
      { name: SAXPY.name, intensity: 2, gflops: 1000, roof: { bound: 'memory', attainableGflops: 2000, percent: 50 } },
    ]);
    expect(unplotted).toMatchObject([
      { name: COPY.name, reason: 'no-flops', explanation: expect.stringContaining('800 GB/s through HBM, 80%') },
    ]);
  });

  test.each([
    ['level=L2', { intensity: 10, roof: { bound: 'compute', percent: 80 } }],
    ['precision=MFMA-F16', { roof: { bound: 'compute', percent: 10 } }],
    ['device=1&precision=MFMA-F16', { roof: { percent: 20 } }],
    ['level=L2&precision=MFMA-F16', { roof: { bound: 'memory', percent: 40 } }],
  ])('%s', async (query, point) => {
    expect((await view('roofline', [GEMM], query)).points).toMatchObject([point]);
  });

  test('a level that a kernel does not use is a reason, and one that does not exist is a wrong call', async () => {
    expect((await view('roofline', [GEMM], 'level=LDS')).unplotted).toMatchObject([{ reason: 'no-traffic' }]);
    await expect(view('roofline', [GEMM], 'level=L7')).rejects.toThrow(UsageError);
  });

  test('missing counters are named', async () => {
    const rows = workloadTables([GEMM])['pmc_perf.csv'];
    const without = async (pattern: RegExp) => {
      const bytes = csv(rows.map((row) => row.filter((_, at) => !pattern.test(String(rows[0][at])))));
      return (views.roofline.answer(await loadReport({ name: 'run', bytes }), new URLSearchParams()) as any)
        .unplotted[0];
    };
    expect(await without(/^SQ_INSTS/)).toMatchObject({
      reason: 'no-counters',
      explanation: expect.stringContaining('SQ_INSTS_VALU_ADD_F16'),
    });
    expect(await without(/WRREQ_64B/)).toMatchObject({
      reason: 'no-traffic-counters',
      explanation: expect.stringContaining('TCC_EA_WRREQ_64B_sum'),
    });
  });

  test('a run without kernels keeps its ceilings', async () => {
    expect(await view('roofline', [])).toMatchObject({ points: [], ridge: 20, likelyCauses: expect.any(Array) });
  });
});

describe('dispatches', () => {
  test('each queue has a lane', async () => {
    const { lanes, kernels, durationNs } = await view('dispatches', [SAXPY, GEMM]);
    expect(durationNs).toBe(929_000);
    expect(lanes).toMatchObject([
      { device: '2', queue: '0', busyNs: 128_000, spans: [{ startNs: 0, endNs: 128_000 }] },
      { device: '2', queue: '1', busyNs: 800_000, spans: [{ startNs: 129_000, endNs: 929_000, kernel: 1 }] },
    ]);
    expect(kernels[1]).toMatchObject({ name: GEMM.name, rank: 0 });
  });

  test('dispatches too short to see are merged without losing any, and part again in a narrower window', async () => {
    const many = taking(SAXPY, ...Array(500).fill(1000));
    const [{ spans, busyNs }] = (await view('dispatches', many, 'buckets=20')).lanes;
    expect(spans).toHaveLength(20);
    expect([spans.reduce((sum: number, span: any) => sum + span.dispatches, 0), busyNs]).toEqual([500, 500_000]);
    expect(
      (await view('dispatches', many, 'buckets=20&to=0.00001')).lanes[0].spans.map((span: any) => span.dispatches),
    ).toEqual([1, 1, 1, 1, 1]);
  });
});

describe('comparison', () => {
  const compare = async (before: TestDispatch[], after: TestDispatch[]) =>
    compareKernels(await reportOf(before), await reportOf(after), new URLSearchParams())!;

  test('the largest increase is first, with new and vanished kernels', async () => {
    const { rows } = await compare(
      [...taking(SAXPY, 100, 102, 98), ...taking(COPY, 100)],
      [...taking(SAXPY, 200, 202, 198), ...taking(GEMM, 200)],
    );
    expect(rows).toMatchObject([
      { name: SAXPY.name, deltaNs: 300, meanChange: 100, delta: 0, withinNoise: false },
      { name: GEMM.name, before: null, deltaNs: 200, delta: 25, meanChange: null },
      { name: COPY.name, after: null, deltaNs: -100, delta: -25 },
    ]);
  });

  test('a change within the calls’ spread is noise, and one call cannot tell', async () => {
    expect((await compare(taking(SAXPY, 100, 200, 150), taking(SAXPY, 110, 220, 150))).rows[0].withinNoise).toBe(true);
    expect((await compare(taking(SAXPY, 100), taking(SAXPY, 110))).rows[0].withinNoise).toBeNull();
  });

  test('lost durations are no speed-up', async () => {
    const { rows, warnings } = await compare([SAXPY], taking(SAXPY, 0));
    expect(rows).toMatchObject([{ deltaNs: null, meanChange: null }]);
    expect(warnings).toEqual([expect.stringContaining('were lost')]);
  });
});

test.each<[TestDispatch[], string[]]>([
  [[], ['gpu-no-kernels']],
  [taking(SAXPY, 0), ['gpu-durations-lost']],
  [[SAXPY, GEMM], ['gpu-dominant-kernel']],
  [[SAXPY], []],
  [[SAXPY, COPY, { ...GEMM, ns: 100_000 }], []],
])('findings of run %#', async (dispatches, ids) => {
  expect(gpuFindings(await reportOf(dispatches)).map(({ id }) => id)).toEqual(ids);
});

test('a busy kernel with scratch memory is a finding', async () => {
  const report = await loadReport({ name: 'run', bytes: 'Index,KernelName,scr,BeginNs,EndNs\n0,spill,48,10,20\n' });
  expect(gpuFindings(report)).toMatchObject([
    { id: 'gpu-scratch-memory', evidence: expect.stringContaining('48 bytes') },
  ]);
});
