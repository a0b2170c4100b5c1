export type GpuTool = 'rocprof' | 'rocprofv2' | 'rocprofv3' | 'rocprofiler-compute' | 'nsys';

/** `lost`: the files have time columns, but their digits are gone, as after a trip through a spreadsheet. */
export type GpuDurations = 'measured' | 'lost' | 'not-collected';

/** The kernel dispatches of a GPU profiler's run. A kernel's name is only in the label of its frame. */
export interface GpuRun {
  tool: GpuTool;
  system: GpuSystem;
  durations: GpuDurations;
  kernels: GpuKernel[];
  /** Has no rows where the tool wrote only a summary. */
  dispatches: DispatchTable;
  launches: GpuLaunch[];
  queues: GpuQueue[];
  counters: GpuCounter[];
  /** One for each row of roofline.csv. */
  ceilings: DeviceCeilings[];
  /** False when only the files beside the kernel table were supplied. */
  hasKernelTable: boolean;
}

/** What sysinfo.csv says of the GPU. Anything may be absent. */
export interface GpuSystem {
  model?: string;
  /** Such as `gfx90a`. */
  architecture?: string;
  computeUnits?: number;
  waveSize?: number;
  ldsBanks?: number;
  clockMHz?: number;
  /** Theoretical, in GB/s. */
  memoryBandwidth?: number;
  rocmVersion?: string;
}

export interface GpuKernel {
  /** Index into the profile's `frames`. */
  frame: number;
  /** A copy or fill that the tool lists among the kernels. It shows on the timeline only. */
  transfer?: boolean;
  /** The tool's own totals, where it wrote no dispatches. */
  summary?: KernelSummary;
}

export interface KernelSummary {
  calls: number;
  totalNs: number | null;
  medianNs: number | null;
  minNs: number | null;
  maxNs: number | null;
}

/** A row is one index into these columns. NaN is "not collected". */
export interface DispatchTable {
  length: number;
  /** Indexes into `kernels`, `launches` and `queues`. */
  kernel: Int32Array;
  launch: Int32Array;
  queue: Int32Array;
  /** From the start of the first dispatch. */
  startNs: Float64Array;
  durationNs: Float64Array;
}

/** How a kernel was launched. Null is "not collected". */
export interface GpuLaunch {
  /** One total, or x, y and z. AMD's tools count work-items, and NVIDIA's count blocks. */
  grid: number[] | null;
  group: number[] | null;
  vectorRegisters: number | null;
  accumulationRegisters: number | null;
  scalarRegisters: number | null;
  /** LDS or shared memory of one group. */
  sharedBytes: number | null;
  scratchBytes: number | null;
  waveSize: number | null;
}

/** A queue or stream of one GPU, by the tool's own ids. */
export interface GpuQueue {
  device: string | null;
  queue: string | null;
}

export interface GpuCounter {
  name: string;
  /** One for each dispatch. NaN is "not collected". */
  values: Float64Array;
}

export const MEMORY_LEVELS = ['HBM', 'MALL', 'L2', 'L1', 'LDS'] as const;
export type MemoryLevel = (typeof MEMORY_LEVELS)[number];

/** Kinds of floating-point work: vector instructions, then matrix (MFMA) instructions. */
export const PRECISIONS = [
  'FP64',
  'FP32',
  'FP16',
  'BF16',
  'FP8',
  'MFMA-F64',
  'MFMA-F32',
  'MFMA-F16',
  'MFMA-BF16',
  'MFMA-F8',
  'MFMA-F6',
  'MFMA-F4',
] as const;
export type Precision = (typeof PRECISIONS)[number];

/** The most that one GPU was measured to do. */
export interface DeviceCeilings {
  device: string;
  /** GB/s. */
  bandwidth: Partial<Record<MemoryLevel, number>>;
  /** GFLOP/s. */
  compute: Partial<Record<Precision, number>>;
}
