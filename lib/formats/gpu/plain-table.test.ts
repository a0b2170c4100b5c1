import { expect, test } from 'vitest';
import { jsonOf, pasted } from '@/tests/support/importers';
import { loadReport } from '@/tests/support/reports';

/** As nsys lays it out: numbers to the right, and the name to the left. */
function tableOf(...rows: string[][]) {
  const widths = rows[0].map((_, column) => Math.max(...rows.map((row) => row[column].length)));
  const line = (row: string[]) =>
    ` ${row.map((cell, column) => (column + 1 < row.length ? cell.padStart(widths[column]) : cell)).join('  ')}\n`;
  return `${[rows[0], widths.map((width) => '-'.repeat(width)), ...rows.slice(1)].map(line).join('')}\n`;
}
const read = async (text: string) => jsonOf(await loadReport(pasted(text)));
const TITLES = ['Time (%)', 'Total Time (ns)', 'Instances', 'Avg (ns)', 'Name'];
const BLUR = ['100.0', '3,000', '30', '100.0', 'blur(float *, int)'];

test('takes only the kernels from among the default reports', async () => {
  const calls = tableOf(TITLES.with(2, 'Num Calls'), ['100.0', '9,000', '1', '9,000.0', 'cudaMalloc']);
  const copies = tableOf(['Time (%)', 'Total Time (ns)', 'Count', 'Operation'], ['100.0', '7', '1', '[CUDA memset]']);
  expect(await read(calls + tableOf(TITLES, BLUR) + copies)).toMatchObject({
    warnings: [],
    gpu: { kernels: [{ name: 'blur(float *, int)', calls: 30, totalNs: 3000 }] },
  });
});

test('keeps kernels apart whose names were cut to the same start', async () => {
  const row = BLUR.with(4, 'void gemm<float, …');
  const { gpu, warnings } = await read(tableOf(TITLES, row, row));
  expect(gpu.kernels.map(({ calls }: any) => calls)).toEqual([30, 30]);
  expect(warnings).toEqual([expect.stringContaining('--format csv')]);
});

test('reads a trace, whose copies have blank cells', async () => {
  const trace = tableOf(
    ['Start (ns)', 'Duration (ns)', 'GrdX', 'GrdY', 'GrdZ', 'Device', 'Strm', 'Name'],
    ['1,000,000', '2,500', '', '', '', 'NVIDIA A100 (0)', '7', '[CUDA memcpy Host-to-Device]'],
    ['1,005,000', '1,200', '64', '1', '1', 'NVIDIA A100 (0)', '7', 'blur(float *, int)'],
  );
  expect(await read(trace)).toMatchObject({
    warnings: [],
    gpu: { kernels: [{ name: 'blur(float *, int)', totalNs: 1200, launch: { grid: [64, 1, 1] } }] },
  });
});

test('reads the bordered table, and counts a row that is cut', async () => {
  const row = (cells: string[]) => `| ${cells.join(' | ')} |\n`;
  const border = '+------+------+\n';
  expect(await read(`${border}${row(TITLES)}${border}${row(BLUR)}| 1.0 | 5\n${border}`)).toMatchObject({
    warnings: [expect.stringContaining('1 line could not be read')],
    gpu: { kernels: [{ calls: 30, totalNs: 3000 }] },
  });
});

test.each([
  ['titles that do not fit the ruler', tableOf(TITLES, BLUR).replace('Name', 'Name (full) Notes')],
  ['no names', 'Kernel_Name,Start_Timestamp,End_Timestamp\n,100,200\n,300,400\n'],
])('a table with %s is refused, not taken for a run without kernels', async (_, text) => {
  await expect(read(text)).rejects.toThrow(/could not be read.*No row fits the titles/);
});
