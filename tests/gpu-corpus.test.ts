import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import Papa from 'papaparse';
import { describe, expect, test } from 'vitest';
import { csv } from './support/gpu';
import { folderOf } from './support/scratch-folders';
import { exportedText, loadReport } from './support/reports';
import { corpus, hasCorpus } from './support/shared';

const run = (name: string) => corpus(`public/gpu/${name}`);
const MIXBENCH = run('omniperf-1.0.10/mixbench-mi200');

async function jsonOf(input: string, symbols: string[] = []) {
  return JSON.parse(await exportedText(await loadReport(input, symbols), 'json'));
}
const rowsOf = (path: string) =>
  Papa.parse<string[]>(readFileSync(path, 'utf8'), { skipEmptyLines: true, delimiter: ',' }).data;
const withoutSuffix = (name: string) => name.replace(/ \[clone \.kd\]$|\.kd$/, '');

describe.skipIf(!hasCorpus)('GPU runs and logs of the corpus', () => {
  test.each(['omniperf-1.0.10/empty-mi200', 'rocprofiler-compute/empty-MI200'])(
    '%s is a report without kernels',
    async (name) => {
      expect(await jsonOf(run(name))).toMatchObject({
        gpu: { dispatches: 0, kernels: [] },
        findings: [{ id: 'gpu-no-kernels' }],
      });
    },
  );

  test('mixbench agrees with omniperf’s own top kernels, and with the check values', async () => {
    const { gpu, warnings } = await jsonOf(MIXBENCH);
    expect(warnings).toEqual([]);
    expect(
      gpu.kernels
        .slice(0, 10)
        .map((row: any) => [row.name, row.calls, row.totalNs, row.meanNs, row.medianNs, row.share]),
    ).toEqual(
      rowsOf(join(MIXBENCH, 'upstream_top_kernels.csv'))
        .slice(1)
        .map(([name, ...figures]) => [
          withoutSuffix(name),
          ...figures.map((figure) => expect.closeTo(Number(figure), 9)),
        ]),
    );
    const isChecked = ({ name }: any) => name.includes('<double, 256, 8u, 512u>');
    expect(gpu.kernels.find(isChecked)).toMatchObject({
      totalNs: 1714726,
      flops: 34393292800,
      bytes: { HBM: 268450816, L2: 268435456, L1: 536870912 },
    });
    expect(gpu.roofline.points.find(isChecked)).toMatchObject({
      gflops: expect.closeTo(20057.6, 2),
      intensity: expect.closeTo(128.1177, 4),
    });
  });

  test('the vcopy runs', async () => {
    const [mi200, mi300, mi350] = await Promise.all(
      ['MI200', 'MI300X', 'MI350'].map((gpu) => jsonOf(run(`rocprofiler-compute/vcopy-${gpu}`))),
    );
    expect(mi200.gpu.kernels).toMatchObject([
      { calls: 3, totalNs: 52320, flops: 0, bytes: { HBM: 45217024, L2: 50331648, L1: 100663296 } },
    ]);
    expect(mi300.gpu.kernels).toMatchObject([
      { calls: 3, totalNs: 0, flops: 0, bytes: { HBM: 50375680, L2: 75497472, L1: 201326592 } },
    ]);
    expect(mi300).toMatchObject({
      warnings: [expect.stringContaining('durations lost')],
      findings: [{ id: 'gpu-durations-lost' }],
    });
    expect(mi350.gpu.roofline.notes.join()).toMatch(/lower bound/);
  });

  test('rocprof’s dispatches add up to its own statistics', async () => {
    const { gpu } = await jsonOf(run('rocprof-v1'));
    const stated = rowsOf(run('rocprof-v1/results.stats.csv')).slice(1);
    expect(gpu.kernels.map((row: any) => [row.name, row.calls, row.totalNs])).toEqual(
      stated.map(([name, calls, total]) => [withoutSuffix(name), +calls, +total]),
    );
  });

  test.each([
    'omniperf-1.0.10/mixbench-mi200',
    'omniperf-1.0.10/empty-mi200',
    'rocprofiler-compute/vcopy-MI300X',
    'rocprofiler-compute/vcopy-MI350',
    'rocprofv3',
    'rocprof-v1',
  ])('%s reads the same after a spreadsheet', async (name) => {
    const saved = readdirSync(run(name))
      .filter((file) => file.endsWith('.csv'))
      .map((file) => {
        const rows = rowsOf(join(run(name), file)).map((row) =>
          row.map((cell) => cell.replace(/^(\d+)\.(\d+(?:E\+\d+)?)$/, '$1,$2')),
        );
        return [file, `\ufeff${csv([['Messung', ''], ...rows], ';').replaceAll('\n', '\r\n')}`];
      });
    expect((await jsonOf(folderOf(Object.fromEntries(saved)))).gpu).toEqual((await jsonOf(run(name))).gpu);
  });

  test('a search path names a stripped backtrace', async () => {
    const { debugger: log } = await jsonOf(corpus('debuggers/gdb-stripped.log'), [corpus('symbols')]);
    expect(log.backtraces[0].frames.slice(0, 3).map(({ name }: any) => name)).toEqual([
      'compute_tax',
      'billing_step',
      'main',
    ]);
  });
});
