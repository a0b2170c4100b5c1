import type { GpuDurations, GpuLaunch, GpuRun, GpuSystem, GpuTool, KernelSummary } from '@/lib/profile/gpu';
import { readQuery, type Query } from '@/lib/query/filter';
import type { IndexedReport } from '@/lib/query/indexed-report';
import { pathStep } from '@/lib/query/keys';
import { PAGE_PARAMETERS, pageOf, type Page, type PageQuery, type SortedTable } from '@/lib/query/paging';
import { textParameter } from '@/lib/query/parameters';
import { declareView, type Unavailable } from '../view';
import { COUNTED_LEVELS, flopsOver, sumOver, workOf, type CountedLevel } from './work';

/** Null is "not collected". */
export interface KernelRow {
  /** A short hash of the name, for URLs. */
  id: string;
  name: string;
  /** One of the ROCm runtime's own copies and fills. */
  runtime: boolean;
  calls: number;
  totalNs: number | null;
  meanNs: number | null;
  medianNs: number | null;
  minNs: number | null;
  maxNs: number | null;
  /** In percent of all kernels' time. */
  share: number | null;
  /** The most frequent way it was launched, and how many ways there were. */
  launch: GpuLaunch | null;
  launchCount: number;
  flops: number | null;
  /** Null when no level was collected. */
  bytes: Record<CountedLevel, number | null> | null;
}

/** A kernel with the selected dispatches that its row sums up. */
export interface Kernel {
  row: KernelRow;
  dispatches: number[];
  /** Of those that have one, ascending. */
  durations: Float64Array;
}

export interface KernelsResult extends Page<KernelRow> {
  tool: GpuTool;
  system: GpuSystem;
  durations: GpuDurations;
  dispatches: number;
  kernelCount: number;
  totalNs: number | null;
  /** What a grid's size counts. */
  gridUnit: 'work-items' | 'blocks';
  /** Set for a run without kernels. */
  likelyCauses: string[] | null;
}

export interface KernelDetail {
  launches: { launch: GpuLaunch; calls: number }[];
  counters: { name: string; mean: number }[];
}

/** With the filter's `from` and `to`, these select dispatches. Both are the tool's own ids. */
export const DISPATCH_PARAMETERS = { gpu: textParameter('plain'), queue: textParameter('plain') };
export type DispatchQuery = Query<typeof DISPATCH_PARAMETERS>;

export function kernelNameOf({ names, profile }: IndexedReport, kernel: number): string {
  return names.functions[names.frames.func[profile.gpu!.kernels[kernel].frame]].name;
}

/** Whether a dispatch passes the query's `from`, `to`, `gpu` and `queue`. Those without a time pass any range. */
function dispatchFilter(
  { dispatches, queues }: GpuRun,
  { filter: { from, to }, gpu, queue }: DispatchQuery,
): (row: number) => boolean {
  const [fromNs, toNs] = [(from ?? 0) * 1e9, (to ?? Infinity) * 1e9];
  const wanted = queues.map((each) => (!gpu || each.device === gpu) && (!queue || each.queue === queue));
  const { startNs, durationNs } = dispatches;
  return (row) => wanted[dispatches.queue[row]] && !(startNs[row] >= toNs || startNs[row] + durationNs[row] < fromNs);
}

/** The ways that the rows were launched, the most frequent first. */
function launchesOf(run: GpuRun, rows: number[]): KernelDetail['launches'] {
  const calls = new Map<number, number>();
  for (const row of rows) calls.set(run.dispatches.launch[row], (calls.get(run.dispatches.launch[row]) ?? 0) + 1);
  return [...calls]
    .map(([launch, calls]) => ({ launch: run.launches[launch], calls }))
    .sort((a, b) => b.calls - a.calls);
}

function summarise(calls: number, sorted: Float64Array): KernelSummary {
  if (sorted.length === 0) return { calls, totalNs: null, medianNs: null, minNs: null, maxNs: null };
  const middle = (sorted.length - 1) / 2;
  return {
    calls,
    totalNs: sorted.reduce((a, b) => a + b),
    medianNs: (sorted[Math.floor(middle)] + sorted[Math.ceil(middle)]) / 2,
    minNs: sorted[0],
    maxNs: sorted[sorted.length - 1],
  };
}

function kernelOf(report: IndexedReport, name: string, dispatches: number[], stated?: KernelSummary): Kernel {
  const run = report.profile.gpu!;
  const work = workOf(report);
  const durations = Float64Array.from(dispatches, (row) => run.dispatches.durationNs[row])
    .filter((duration) => !Number.isNaN(duration))
    .sort();
  const summary = stated ?? summarise(dispatches.length, durations);
  const launches = launchesOf(run, dispatches);
  const bytes = COUNTED_LEVELS.map((level) => [level, sumOver(work.bytes[level].values, dispatches)] as const);
  const row: KernelRow = {
    id: pathStep(name),
    name,
    runtime: name.startsWith('__amd_rocclr_'),
    ...summary,
    meanNs: summary.totalNs === null ? null : summary.totalNs / (stated?.calls ?? durations.length),
    share: null,
    launch: launches.at(0)?.launch ?? null,
    launchCount: launches.length,
    flops: flopsOver(work, dispatches),
    bytes: bytes.some(([, sum]) => sum !== null) ? (Object.fromEntries(bytes) as KernelRow['bytes']) : null,
  };
  return { row, dispatches, durations };
}

export function totalTime(rows: KernelRow[]): number | null {
  return rows.some((row) => row.totalNs !== null) ? rows.reduce((sum, row) => sum + (row.totalNs ?? 0), 0) : null;
}

/** The selected kernels, the most time first. A mangled and a demangled spelling of one name are one kernel. */
export function kernelsOf(report: IndexedReport, query = readQuery(DISPATCH_PARAMETERS)): Kernel[] {
  const run = report.profile.gpu;
  if (!run) return [];
  const passes = dispatchFilter(run, query);
  const byName = new Map<string, number[]>();
  const rowsOf = run.kernels.map(({ transfer }, kernel) => {
    const name = kernelNameOf(report, kernel);
    return transfer ? null : (byName.get(name) ?? byName.set(name, []).get(name)!);
  });
  for (let row = 0; row < run.dispatches.length; row++) if (passes(row)) rowsOf[run.dispatches.kernel[row]]?.push(row);

  const kernels = [
    ...[...byName].filter(([, rows]) => rows.length > 0).map(([name, rows]) => kernelOf(report, name, rows)),
    ...run.kernels.flatMap(({ summary, transfer }, at) =>
      summary && !transfer ? [kernelOf(report, kernelNameOf(report, at), [], summary)] : [],
    ),
  ];
  const total = totalTime(kernels.map(({ row }) => row));
  for (const { row } of kernels) row.share = total && row.totalNs !== null ? (100 * row.totalNs) / total : null;
  return kernels.sort((a, b) => (b.row.totalNs ?? 0) - (a.row.totalNs ?? 0) || b.row.calls - a.row.calls);
}

/** Why a run may have no kernels, the likeliest first. Null if it has some. */
export function likelyCauses(run: GpuRun): string[] | null {
  if (run.kernels.some((kernel) => !kernel.transfer)) return null;
  if (!run.hasKernelTable)
    return ['The kernel table is not in the upload. Upload the whole workload folder, with pmc_perf.csv.'];
  const neverLaunched =
    'The program failed or ended before it launched a kernel. Run it without the profiler, and read its output.';
  if (run.tool === 'nsys') {
    return [
      'The kernels ran in a child process that was not traced. Profile that process, or add --trace-fork-before-exec=true.',
      'CUDA tracing was off, or the capture range missed the kernels. Check --trace, --delay and --capture-range.',
      neverLaunched,
    ];
  }
  return [
    'A kernel, dispatch or device filter matched nothing. Profile again without filters, then copy a name from the result.',
    neverLaunched,
    'The kernels ran in a process that the profiler did not follow, such as one started by a script or by MPI.',
  ];
}

const product = (sizes: number[] | null | undefined): number => sizes?.reduce((a, b) => a * b) ?? -1;

export const KERNEL_TABLE: SortedTable<KernelRow> = {
  sorts: {
    total: (row) => row.totalNs ?? -1,
    name: (row) => row.name,
    calls: (row) => row.calls,
    mean: (row) => row.meanNs ?? -1,
    median: (row) => row.medianNs ?? -1,
    share: (row) => row.share ?? -1,
    grid: (row) => product(row.launch?.grid),
    group: (row) => product(row.launch?.group),
    registers: (row) => row.launch?.vectorRegisters ?? -1,
  },
  texts: (row) => [row.name],
};

export const kernelsView = declareView(
  {
    parameters: { ...DISPATCH_PARAMETERS, ...PAGE_PARAMETERS },
    needs: ['gpu'],
    tab: { id: 'kernels', label: 'Kernels' },
  },
  kernelsResult,
);

function kernelsResult(report: IndexedReport, query: DispatchQuery & PageQuery): KernelsResult {
  const run = report.profile.gpu!;
  const rows = kernelsOf(report, query).map(({ row }) => row);
  const page = pageOf(rows, query, KERNEL_TABLE);
  return {
    ...page,
    tool: run.tool,
    system: run.system,
    durations: run.durations,
    dispatches: rows.reduce((sum, row) => sum + row.calls, 0),
    kernelCount: rows.length,
    totalNs: totalTime(rows),
    gridUnit: run.tool === 'nsys' ? 'blocks' : 'work-items',
    likelyCauses: likelyCauses(run),
  };
}

const MOST_LAUNCHES = 20;

/** `kernel` is a row's id. */
export const kernelView = declareView(
  { parameters: { ...DISPATCH_PARAMETERS, kernel: textParameter('hashes') }, needs: ['gpu'] },
  (report, query): KernelDetail | Unavailable => {
    const kernel = kernelsOf(report, query).find(({ row }) => row.id === query.kernel);
    return kernel
      ? kernelDetail(report.profile.gpu!, kernel)
      : { unavailable: 'No selected dispatch is of this kernel.' };
  },
);

function kernelDetail(run: GpuRun, { dispatches }: Kernel): KernelDetail {
  const counters = run.counters.flatMap(({ name, values }) => {
    const rows = dispatches.filter((row) => !Number.isNaN(values[row]));
    return rows.length > 0 ? [{ name, mean: sumOver(values, rows)! / rows.length }] : [];
  });
  return {
    launches: launchesOf(run, dispatches).slice(0, MOST_LAUNCHES),
    counters: counters.sort((a, b) => (a.name < b.name ? -1 : 1)),
  };
}
