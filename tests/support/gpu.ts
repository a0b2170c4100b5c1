type Cell = string | number;

export const csv = (rows: Cell[][], delimiter = ',') =>
  rows
    .map((row) => row.map((cell) => (String(cell).includes(delimiter) ? `"${cell}"` : cell)).join(delimiter))
    .join('\n') + '\n';

const ROOFLINE_COUNTERS = [
  ...['F16', 'F32', 'F64'].flatMap((type) => ['ADD', 'MUL', 'TRANS', 'FMA'].map((op) => `SQ_INSTS_VALU_${op}_${type}`)),
  ...['F16', 'BF16', 'F32', 'F64', 'I8'].map((type) => `SQ_INSTS_VALU_MFMA_MOPS_${type}`),
  ...['RDREQ', 'RDREQ_32B', 'WRREQ', 'WRREQ_64B'].map((request) => `TCC_EA_${request}_sum`),
  ...['READ', 'WRITE', 'ATOMIC_WITH_RET', 'ATOMIC_WITHOUT_RET'].map((request) => `TCP_TCC_${request}_REQ_sum`),
  ...['TCP_TOTAL_CACHE_ACCESSES_sum', 'SQ_LDS_IDX_ACTIVE', 'SQ_LDS_BANK_CONFLICT'],
];

export interface TestDispatch {
  name: string;
  ns: number;
  queue?: number;
  counters?: Record<string, Cell>;
}

/** 1,000 GB/s to HBM, and 20,000 GFLOP/s in FP32: the ridge is at 20 FLOPs per byte. Device 1 is half as fast. */
const CEILINGS = [
  ['device', 'HBMBw', 'HBMBwLow', 'L2Bw', 'L1Bw', 'LDSBw', 'FP32Flops', 'FP64Flops', 'MFMAF16Flops'],
  [0, 1000, 999.5, 4000, 8000, 16000, 20000, 10000, 160000],
  [1, 500, 499.5, 2000, 4000, 8000, 10000, 5000, 80000],
];

/** 128 MFLOPs over 64 MB in 128 µs: 1,000 GFLOP/s at 2 FLOPs per byte, which is half of the roof. */
export const SAXPY: TestDispatch = {
  name: 'saxpy(float*, float, int)',
  ns: 128_000,
  counters: { SQ_INSTS_VALU_FMA_F32: 1e6, TCC_EA_RDREQ_sum: 1e6, TCP_TCC_READ_REQ_sum: 2e6 },
};
/** 12.8 GFLOPs over 64 MB in 800 µs: 16,000 GFLOP/s at 200 FLOPs per byte, which is 80% of the roof. */
export const GEMM: TestDispatch = {
  name: 'void gemm<float, 64>(float*, float*)',
  ns: 800_000,
  queue: 1,
  counters: { SQ_INSTS_VALU_FMA_F32: 1e8, TCC_EA_RDREQ_sum: 1e6, TCP_TCC_READ_REQ_sum: 2e7 },
};
export const COPY: TestDispatch = { name: '__amd_rocclr_copyBuffer', ns: 80_000, counters: { TCC_EA_RDREQ_sum: 1e6 } };

/** The rows of each file of a rocprofiler-compute folder for an MI200. Dispatches start 1 µs apart. */
export function workloadTables(dispatches: TestDispatch[], architecture = 'gfx90a'): Record<string, Cell[][]> {
  const extra = dispatches.flatMap(({ counters = {} }) => Object.keys(counters));
  const counters = [...new Set([...ROOFLINE_COUNTERS, ...extra])];
  let clock = 8_819_330_200_067_561n;
  const times = dispatches.map(({ ns }) => [String((clock += 1000n)), String((clock += BigInt(ns)))]);
  const launch = ['GPU_ID', 'Grid_Size', 'Workgroup_Size', 'Arch_VGPR', 'Accum_VGPR', 'SGPR'];
  return {
    'pmc_perf.csv': [
      ['Dispatch_ID', 'Kernel_Name', ...launch, 'obj_1', 'TCC_HIT[0]', ...counters, 'Start_Timestamp', 'End_Timestamp'],
      ...dispatches.map((dispatch, at) => [
        ...[at, `${dispatch.name} [clone .kd]`, 2, 1048576, 256, 8, 0, 16, '0x7f00', 7],
        ...counters.map((name) => dispatch.counters?.[name] ?? 0),
        ...times[at],
      ]),
    ],
    'timestamps.csv': [
      ['Dispatch_ID', 'Kernel_Name', 'GPU_ID', 'Queue_ID', 'Start_Timestamp', 'End_Timestamp'],
      ...dispatches.map(({ name, queue = 0 }, at) => [at + 1, `${name} (.kd)`, 2, queue, ...times[at]]),
    ],
    'sysinfo.csv': [
      ['workload_name', 'command', 'hostname', 'gpu_model', 'gpu_arch', 'cu_per_gpu', 'wave_size', 'hbm_bw'],
      ['solver', './solver -n 3', 'node7', 'MI200', architecture, 104, 64, 1638.4],
    ],
    'roofline.csv': CEILINGS,
  };
}

export function workload(dispatches: TestDispatch[], architecture?: string) {
  return Object.fromEntries(
    Object.entries(workloadTables(dispatches, architecture)).map(([name, rows]) => [name, csv(rows)]),
  );
}

/** A rocgdb session in which 3 waves share a stack, the second of them faults, and a fourth is elsewhere. */
export const ROCGDB_LOG = `GNU gdb (rocm-rel-6.0-131) 13.2
Starting program: /work/stencil/stencil
warning: precise memory violation signal reporting is not enabled, reported
location may not be accurate.  See "show amdgpu precise-memory".

Thread 6 "relax" received signal SIGSEGV, Segmentation fault.
[Switching to thread 6, lane 0 (AMDGPU Lane 1:2:1:2/0 (1,0,0)[0,0,0])]
0x00007ffff620d6a8 in load (p=0x0) at stencil.hip:8
8\t  return *p;
(gdb) info lanes
  Id   State Target Id                               Frame
* 0    A     AMDGPU Lane 1:2:1:2/0 (1,0,0)[0,0,0]    load (p=0x0) at stencil.hip:8
  1    I     AMDGPU Lane 1:2:1:2/1 (1,0,0)[1,0,0]    load (p=0x0) at stencil.hip:8
  63   A     AMDGPU Lane 1:2:1:2/63 (1,0,0)[63,0,0]  load (p=0x0) at stencil.hip:8
(gdb) thread apply all bt

Thread 8 (AMDGPU Wave 1:2:1:4 (3,0,0)/0 "relax"):
#0  0x00007ffff620d900 in relax (grid=0x7fffe0000000) at stencil.hip:21
${[7, 6, 5]
  .map(
    (thread) => `
Thread ${thread} (AMDGPU Wave 1:2:1:${thread - 4} (${thread - 5},0,0)/0 "relax"):
#0  0x00007ffff620d6a8 in load (p=0x0) at stencil.hip:8
#1  0x00007ffff620d810 in relax (grid=0x7fffe0000000) at stencil.hip:17
`,
  )
  .join('')}
Thread 1 (Thread 0x7ffff7dd1740 (LWP 4100) "stencil"):
#0  0x00007ffff207d586 in ?? () from /opt/rocm/lib/libhsa-runtime64.so.1
#1  0x0000555555555290 in main () at stencil.hip:40
`;
