import { EXPORT_PARAMETERS } from '@/lib/export/query';
import { readQuery } from '@/lib/query/filter';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { InputError } from '@/lib/base/errors';
import { gpuJson } from '@/lib/export/gpu';
import { readUpload } from '@/lib/reading/read-upload';
import { views } from '@/lib/views/views';
import { COPY, csv, GEMM, SAXPY, workload, workloadTables } from '@/tests/support/gpu';
import { inputOf, loadReport, type TestInput } from '@/tests/support/reports';
import { folderOf } from '@/tests/support/scratch-folders';

const everything = readQuery(EXPORT_PARAMETERS);

async function read(input: TestInput | TestInput[]) {
  const report = await loadReport(input);
  return { ...(gpuJson(report, everything) as any), warnings: report.profile.warnings, report };
}
/** With a name that tells nothing, so that content must. */
const readText = (bytes: string) => read({ name: 'upload', bytes });
const totals = ({ kernels }: any) => kernels.map(({ name, calls, totalNs }: any) => [name, calls, totalNs]);

async function captureNames(files: Record<string, string>) {
  const upload = await readUpload([inputOf(folderOf(files))]);
  upload.close();
  return upload.captures.map(({ profile }) => profile.name).sort();
}

const V1 = `"Index","KernelName","gpu-id","queue-id","pid","grd","wgr","lds","scr","vgpr","sgpr","fbar","SQ_WAVES","BeginNs","EndNs"
0,"_Z4fillPfi.kd",0,0,9,4096,64,512,0,12,24,0,64,3599977333839958,3599977333845531
1,"fill(float*, int) [clone .kd]",0,0,9,4096,64,512,0,12,24,0,None,3599977333897610,3599977333897710
`;
const V3_TRACE = `"Kind","Agent_Id","Queue_Id","Dispatch_Id","Kernel_Name","Start_Timestamp","End_Timestamp","Workgroup_Size_X","Workgroup_Size_Y","Workgroup_Size_Z","Grid_Size_X","Grid_Size_Y","Grid_Size_Z"
"KERNEL_DISPATCH","Agent 7",2,2,"add(int, int)",9107199254741001,9107199254741304,64,1,1,1024,8,1
"KERNEL_DISPATCH","Agent 7",1,1,"add(int, int)",9107199254740993,9107199254741094,64,1,1,1024,8,1
`;
const v3Counters = (
  counter: string,
) => `"Dispatch_Id","Agent_Id","Queue_Id","Process_Id","Kernel_Name","VGPR_Count","Counter_Name","Counter_Value"
1,7,1,5,"add(int, int)",8,"${counter}",10.0000000000
1,7,1,5,"add(int, int)",8,"GRBM_COUNT",1
2,7,2,5,"add(int, int)",8,"${counter}",30
`;
const STATS = '"Name","Calls","TotalDurationNs","AverageNs","Percentage"\n"add(int, int)",2,404,202,100\n';
const NSYS_SUMMARY = `Time (%),Total Time (ns),Instances,Avg (ns),Med (ns),Min (ns),Max (ns),StdDev (ns),Name
66.7,2000,4,500.0,450.5,400,700,10.1,"void step<float>(float *, int)"
33.3,1000,1,1000.0,1000.0,1000,1000,0.0,init
`;
const NSYS_TRACE = `Start (ns),Duration (ns),CorrId,GrdX,GrdY,GrdZ,BlkX,BlkY,BlkZ,Reg/Trd,StcSMem (MB),DymSMem (MB),Bytes (MB),Throughput (MB/s),SrcMemKd,DstMemKd,Device,Ctx,GreenCtx,Strm,Name
1000,5000,1,,,,,,,,,,4.194,800.0,Pageable,Device,NVIDIA A100 (0),1,,7,[CUDA memcpy Host-to-Device]
7000,1000,2,64,2,1,256,1,1,32,0.001,0.002,,,,,NVIDIA A100 (0),1,,7,init
`;

describe('each tool’s tables', () => {
  test('rocprof v1: every spelling of a kernel is one row, and None is not a zero', async () => {
    const run = await readText(V1);
    expect(run.tool).toBe('rocprof');
    expect(totals(run)).toEqual([['fill(float*, int)', 2, 5673]]);
    expect(run.kernels[0]).toMatchObject({
      flops: null,
      bytes: null,
      launch: { grid: [4096], vectorRegisters: 12, sharedBytes: 512 },
    });
    expect([...run.report.profile.gpu.counters[0].values]).toEqual([64, NaN]);
  });

  test('rocprofv2 5.7 without time columns has calls and no durations', async () => {
    const run = await readText('Dispatch_ID,GPU_ID,GRD,WGR,Kernel_Name\n1,0,512,64,"f(int, int) (.kd)"\n');
    expect(run).toMatchObject({ tool: 'rocprofv2', durations: 'not-collected' });
    expect(run.kernels).toMatchObject([{ name: 'f(int, int)', calls: 1, totalNs: null, share: null }]);
  });

  test('rocprofv3: timestamps past 2^53 subtract exactly, and counters join the trace by dispatch', async () => {
    const run = await read([
      { name: 'a', bytes: v3Counters('SQ_WAVES') },
      { name: 'b', bytes: V3_TRACE },
      { name: 'c', bytes: STATS },
    ]);
    expect(totals(run)).toEqual([['add(int, int)', 2, 404]]);
    expect(run.kernels[0].launch).toMatchObject({ grid: [1024, 8, 1], vectorRegisters: 8 });
    const { counters, dispatches, queues } = run.report.profile.gpu;
    expect([...dispatches.startNs]).toEqual([8, 0]);
    expect(counters.map(({ values }: any) => [...values])).toEqual([
      [30, 10],
      [NaN, 1],
    ]);
    expect(queues[0]).toEqual({ device: '7', queue: '2' });
  });

  test('long-form passes count each dispatch and its duration once', async () => {
    const pass = (counters: string[], end: number) =>
      csv([
        ['GPU_ID', 'Dispatch_ID', 'Kernel_Name', 'Start_Timestamp', 'End_Timestamp', 'Counter_Name', 'Counter_Value'],
        ...counters.map((counter) => [0, 1, 'k', 100.5, end, counter, 4]),
      ]);
    const run = await read(
      folderOf({
        'results_pmc_perf_0.csv': pass(['SQ_A', 'SQ_B'], 350.5),
        'results_pmc_perf_1.csv': pass(['SQ_C', 'SQ_D'], 400.5),
      }),
    );
    expect(totals(run)).toEqual([['k', 1, 250]]);
    expect(run.report.profile.gpu.counters).toHaveLength(4);
  });

  test('Nsight Systems: shares are recomputed, units are read, and copies stay out of the table', async () => {
    const summary = await readText(NSYS_SUMMARY);
    expect(summary.dispatches).toBe(5);
    expect(summary.kernels[0]).toMatchObject({ calls: 4, totalNs: 2000, medianNs: 450.5, share: 200 / 3 });
    expect((await readText(NSYS_SUMMARY.replace('Total Time (ns)', 'Total Time (ms)'))).kernels[0].totalNs).toBe(2e9);
    await expect(readText(NSYS_SUMMARY.replace('Total Time (ns)', 'Total Time (ticks)'))).rejects.toThrow(
      /unit.*ticks/,
    );

    const trace = await readText(NSYS_TRACE);
    expect(totals(trace)).toEqual([['init', 1, 1000]]);
    expect(trace.kernels[0].launch).toMatchObject({ grid: [64, 2, 1], vectorRegisters: 32, sharedBytes: 3000 });
    expect(views.dispatches.answer(trace.report)).toMatchObject({
      kernels: [{ transfer: true }, { name: 'init' }],
    });
  });

  test('captured nsys output gives its kernel report, and none of the look-alikes', async () => {
    const other = (last: string) =>
      `Time (%),Total Time (ns),Instances,Avg (ns),Med (ns),Min (ns),Max (ns),StdDev (ns),${last}\n`;
    const run = await readText(
      `Generating SQLite file r.sqlite from r.nsys-rep\n ** NVTX Range Summary (nvtx_sum):\n${other('Style,Range')}100.0,9,1,9,9,9,9,0,PushPop,epoch\n` +
        `Processing [r.sqlite] with [cuda_gpu_kern_sum.py]...\n${NSYS_SUMMARY}\n${other('Name').replace('Instances', 'Num Calls')}100.0,9,1,9,9,9,9,0,poll\n`,
    );
    expect(run.kernels.map(({ name }: any) => name)).toEqual(['void step<float>(float *, int)', 'init']);
    expect(run.warnings).toEqual([]);
  });

  test('statistics of API calls and copies are not kernels', async () => {
    await expect(read({ name: 'results.copy_stats.csv', bytes: STATS })).rejects.toThrow(InputError);
    await expect(readText(STATS.replace('add(int, int)', 'hipMemcpy'))).rejects.toThrow(InputError);
  });

  test('a table of only the top kernels says what its shares are of', async () => {
    const run = await readText('KernelName,Count,Sum(ns),Mean(ns),Median(ns),Pct\nk,1,10.0,10.0,10.0,7.843\n');
    expect(run.warnings).toEqual([expect.stringContaining('only 7.8%')]);
  });
});

describe('captures', () => {
  test('each workload folder is one, with its leftovers', async () => {
    const files = { ...workload([SAXPY]), 'pmc_kernel_top.csv': 'KernelName,Count,Sum(ns)\nsaxpy,1,5\n' };
    const under = (folder: string) =>
      Object.entries(files).map(([name, text]) => [`workloads/${folder}/${name}`, text]);
    expect(await captureNames(Object.fromEntries([...under('old/MI200'), ...under('new/MI200')]))).toEqual([
      'new/MI200',
      'old/MI200',
    ]);
  });

  test('runs in one folder stay apart, each with its own side files', async () => {
    const names = await captureNames({
      '11_kernel_trace.csv': V3_TRACE,
      '11_kernel_stats.csv': STATS,
      '12_kernel_trace.csv': V3_TRACE,
    });
    expect(names).toEqual(['11', '12']);
  });

  test('the folders of counter passes are joined', async () => {
    const files = {
      'pmc_1/host/5_counter_collection.csv': v3Counters('SQ_A'),
      'pmc_2/host/6_counter_collection.csv': v3Counters('SQ_B'),
    };
    const { report, dispatches } = await read(folderOf(files));
    expect(dispatches).toBe(2);
    expect(report.profile.gpu.counters.map(({ name }: any) => name).sort()).toEqual(['GRBM_COUNT', 'SQ_A', 'SQ_B']);
  });

  test('passes that number their dispatches differently are matched by each kernel’s nth call', async () => {
    const { report } = await read(folderOf(workload([SAXPY, GEMM, SAXPY])));
    const { dispatches, queues } = report.profile.gpu;
    expect([...dispatches.queue].map((queue: number) => queues[queue].queue)).toEqual(['0', '1', '0']);
    expect(report.profile.host.hostname).toBe('node7');
  });
});

describe('empty and broken runs', () => {
  test.each([
    ['timestamps.csv', 'Dispatch_ID,Kernel_Name\n', /filter matched nothing/],
    ['upload', 'Index,KernelName', /filter matched nothing/],
    ['r_cuda_gpu_kern_sum.csv', '', /child process/],
    ['upload', 'SKIPPED: r.sqlite does not contain CUDA kernel data.\n', /child process/],
    ['upload', workload([])['sysinfo.csv'], /not in the upload/],
  ])('%s holding %j has no kernels, and likely causes', async (name, bytes, cause) => {
    const run = await read({ name, bytes });
    expect(run).toMatchObject({ dispatches: 0, kernels: [], roofline: { points: [] } });
    expect(run.likelyCauses[0]).toMatch(cause);
  });

  test.each(['', 'device,HBM', workload([])['roofline.csv'].slice(0, 95)])(
    'roofline.csv cut to %j leaves the kernels',
    async (cut) => {
      const run = await read(folderOf({ ...workload([SAXPY]), 'roofline.csv': cut }));
      expect(run).toMatchObject({ dispatches: 1, ceilings: [], roofline: { points: [{ roof: null }] } });
      expect(run.warnings.join()).toMatch(/roofline.csv is empty or cut short/);
    },
  );

  test('a table without kernel names says so', async () => {
    await expect(readText(V3_TRACE.replace('Kernel_Name', 'Notes'))).rejects.toThrow(/has no Kernel_Name column/);
  });

  test('a cut row is counted, and the rest is read', async () => {
    const run = await readText(V1.slice(0, -50));
    expect(run.dispatches).toBe(1);
    expect(run.warnings).toEqual([expect.stringMatching(/1 line could not be read \(line 3/)]);
  });

  test('a timestamp cut short gives no duration instead of a wrong one', async () => {
    const run = await readText(V1.slice(0, -5));
    expect(totals(run)).toEqual([['fill(float*, int)', 2, 5573]]);
    expect(run.warnings).toEqual([
      expect.stringContaining('1 dispatch has a timestamp missing or an end before the start'),
    ]);
  });

  test('damage gives a report or a plain error', async () => {
    const edits = fc.array(fc.tuple(fc.nat(), fc.nat(12), fc.constantFrom('', ',', '"', '\n', ';', '-', 'e9', '.')), {
      maxLength: 5,
    });
    let timedKernels = 0;
    await fc.assert(
      fc.asyncProperty(
        fc.constantFrom(
          V1,
          V3_TRACE,
          NSYS_TRACE,
          NSYS_SUMMARY,
          v3Counters('SQ_A'),
          workload([SAXPY, GEMM])['pmc_perf.csv'],
        ),
        edits,
        async (text, changes) => {
          const damaged = changes.reduce(
            (held, [at, cut, put]) => held.slice(0, at % held.length) + put + held.slice((at % held.length) + cut),
            text,
          );
          const run = await readText(damaged).catch((error) => void expect(error).toBeInstanceOf(InputError));
          // Null is "not collected", which an edit can make true. Nothing else may be missing.
          const totals = (run?.kernels ?? []).map(({ totalNs }) => totalNs).filter((totalNs) => totalNs !== null);
          for (const totalNs of totals) expect(totalNs).toBeGreaterThanOrEqual(0);
          timedKernels += totals.length;
        },
      ),
      { seed: 7, numRuns: 200 },
    );
    expect(timedKernels).toBeGreaterThan(50);
  });
});

describe('after a spreadsheet', () => {
  const tables = workloadTables([SAXPY, GEMM, { ...COPY, counters: { TCC_EA_RDREQ_sum: 1234.5 } }]);
  const isNumber = (cell: unknown) => /^\d+(\.\d+)?$/.test(String(cell));
  const numbers = (thousands: string, decimal: string) => (rows: any[][]) =>
    rows.map((row) =>
      row.map((cell) => {
        const [whole, fraction] = String(cell).split('.');
        return isNumber(cell)
          ? whole.replace(/\B(?=(\d{3})+$)/g, thousands) + (fraction ? decimal + fraction : '')
          : cell;
      }),
    );
  const saved = (save: (rows: any[][]) => string | Buffer) =>
    read(folderOf(Object.fromEntries(Object.entries(tables).map(([name, rows]) => [name, save(rows)]))));

  test.each<[string, (rows: any[][]) => string | Buffer]>([
    [
      'semicolons, decimal commas, a title and a BOM',
      (rows) => `\ufeffRun 7;;\r\n;;\r\n${csv(numbers('', ',')(rows), ';').replaceAll('\n', '\r\n')}`,
    ],
    ['German thousands', (rows) => csv(numbers('.', ',')(rows), ';')],
    ['English thousands', (rows) => csv(numbers(',', '.')(rows))],
    ['French thousands', (rows) => csv(numbers('\u202f', ',')(rows), ';')],
    ['tabs in UTF-16', (rows) => Buffer.from(`\ufeff${csv(rows, '\t')}`, 'utf16le')],
    ['no-break spaces in a Markdown block', (rows) => `\`\`\`csv\n${csv(rows).replaceAll(' ', '\u00a0')}\`\`\`\n`],
    [
      'a blank first column, and blank rows',
      (rows) =>
        `sep=,\n${csv(
          rows.flatMap((row) => [
            ['', ...row],
            ['', ''],
          ]),
        )}`,
    ],
    [
      'reversed columns in capitals',
      (rows) => csv(rows.map((row, at) => row.map((cell) => (at ? cell : cell.toUpperCase())).reverse())),
    ],
  ])('%s change nothing', async (_, save) => {
    const [clean, run] = [await saved(csv), await saved(save)];
    expect(clean.kernels).toHaveLength(3);
    expect({ ...run, report: null }).toEqual({ ...clean, report: null });
  });

  test('timestamps in scientific notation are lost durations, unless another file still has them', async () => {
    const rounded = (text: string) => text.replace(/\d{16}/g, '8.81933E+15');
    const files = workload([SAXPY]);
    const lost = await readText(rounded(files['pmc_perf.csv']));
    expect(lost).toMatchObject({
      durations: 'lost',
      kernels: [{ flops: 128e6, meanNs: null }],
      roofline: { points: [] },
    });
    expect(lost.warnings).toEqual([expect.stringMatching(/durations lost.*spreadsheet/)]);

    const rescued = await read(folderOf({ ...files, 'pmc_perf.csv': rounded(files['pmc_perf.csv']) }));
    expect(rescued).toMatchObject({ durations: 'measured', kernels: [{ totalNs: 128_000 }], warnings: [] });
  });

  test('timestamps cut to 15 digits are read, with a warning', async () => {
    const run = await readText(V1.replace(/(\d{15})\d/g, '$10'));
    expect(totals(run)).toEqual([['fill(float*, int)', 2, 5680]]);
    expect(run.warnings).toEqual([expect.stringContaining('rounded to 15 digits')]);
  });

  test('a number that could be a fraction or thousands is not guessed', async () => {
    await expect(readText('device;HBMBw;FP32Flops\n0;1,388;20,941\n')).rejects.toThrow(
      /line 2: "1,388" could be a fraction or thousands/,
    );
  });
});
