import { createProfile } from '@/lib/profile/create';
import type { GpuKernel, GpuRun, GpuTool } from '@/lib/profile/gpu';
import { Space, type Profile } from '@/lib/profile/profile';
import { StackBuilder } from '@/lib/profile/stack-builder';
import type { DispatchFile } from './dispatches';
import { joinPasses } from './join';
import type { Table } from './read-tables';
import { isCeilingsFile, type Run } from './runs';
import type { SummaryFile } from './side-tables';

type KernelParts = Pick<GpuRun, 'durations' | 'kernels' | 'dispatches' | 'launches' | 'queues' | 'counters'>;

const TRANSFER = /^\[CUDA (?:memcpy|memset|Unified Memory)/i;

/** Shares are printed with as little as one decimal, so a whole table may add up to a little less than 100. */
const WHOLE_TABLE_PERCENT = 95;

function kernelNamed(name: string, stacks: StackBuilder): GpuKernel {
  const frame = stacks.labelledFrame(Space.GPU, { name, object: null });
  return TRANSFER.test(name) ? { frame, transfer: true } : { frame };
}

function numbered<Item>(items: Item[]): { distinct: Item[]; column: Int32Array } {
  const indexes = new Map<Item, number>();
  const column = Int32Array.from(items, (item) => indexes.get(item) ?? indexes.set(item, indexes.size).size - 1);
  return { distinct: [...indexes.keys()], column };
}

function fromDispatches(table: DispatchFile | null, stacks: StackBuilder): KernelParts {
  const length = table?.names.length ?? 0;
  const column = (values: number[] = []): Float64Array => Float64Array.from({ length }, (_, row) => values[row] ?? NaN);
  const [names, launches] = [numbered(table?.names ?? []), numbered(table?.launches ?? [])];
  const queues = numbered(table?.queues.map((queue) => JSON.stringify([queue.device, queue.queue])) ?? []);
  const first = table?.startNs.reduce((least, start) => (start < least ? start : least), Infinity) ?? 0;
  return {
    durations: table?.durations ?? 'not-collected',
    kernels: names.distinct.map((name) => kernelNamed(name, stacks)),
    launches: launches.distinct,
    queues: queues.distinct.map((key) => JSON.parse(key) as string[]).map(([device, queue]) => ({ device, queue })),
    dispatches: {
      length,
      kernel: names.column,
      launch: launches.column,
      queue: queues.column,
      startNs: column(table?.startNs).map((start) => start - first),
      durationNs: column(table?.durationNs),
    },
    counters: [...(table?.counters ?? [])].map(([name, values]) => ({ name, values: column(values) })),
  };
}

function fromSummary({ kernels }: SummaryFile, stacks: StackBuilder): KernelParts {
  return {
    ...fromDispatches(null, stacks),
    durations: [...kernels.values()].some((summary) => summary.totalNs !== null) ? 'measured' : 'not-collected',
    kernels: [...kernels].map(([name, summary]) => ({ ...kernelNamed(name, stacks), summary })),
  };
}

function spanOf({ length, startNs, durationNs }: GpuRun['dispatches']): number | null {
  let span: number | null = null;
  for (let row = 0; row < length; row++) {
    if (startNs[row] + durationNs[row] > (span ?? 0)) span = startNs[row] + durationNs[row];
  }
  return span;
}

function tablesOf<Kind extends Table['kind']>(run: Run, kind: Kind): { path: string; table: Table & { kind: Kind } }[] {
  return run.files.flatMap(({ path, tables }) =>
    tables.filter((table): table is Table & { kind: Kind } => table.kind === kind).map((table) => ({ path, table })),
  );
}

export function assembleProfile(run: Run): Profile {
  const stacks = new StackBuilder();
  const warnings = run.files.flatMap((file) => file.warnings);
  const passes = tablesOf(run, 'dispatches');
  const joined = passes.length > 0 ? joinPasses(passes) : null;
  const summary = tablesOf(run, 'summary').sort((a, b) => b.table.kernels.size - a.table.kernels.size)[0];
  const useSummary = summary?.table.kernels.size > 0 && !joined?.table.names.length;
  const parts = useSummary ? fromSummary(summary.table, stacks) : fromDispatches(joined?.table ?? null, stacks);

  warnings.push(...(joined?.warnings ?? []));
  if (useSummary && summary.table.percent < WHOLE_TABLE_PERCENT && summary.table.tool !== 'nsys') {
    const covered = `its kernels took only ${summary.table.percent.toFixed(1)}% of the run's kernel time`;
    warnings.push(`${summary.path}: ${covered}. Shares here are of the kernels that it lists.`);
  }
  const ceilings = tablesOf(run, 'ceilings').find(({ table }) => table.devices.length > 0)?.table.devices ?? [];
  for (const file of ceilings.length === 0 ? run.files.filter(isCeilingsFile) : []) {
    warnings.push(`${file.path} is empty or cut short, so the roofline has no ceilings.`);
  }

  const sysinfo = tablesOf(run, 'system').at(0)?.table;
  // An empty report has no header to tell by, and only Nsight Systems writes such files outside a workload.
  const tool: GpuTool = run.isWorkload
    ? 'rocprofiler-compute'
    : (joined?.table.tool ?? summary?.table.tool ?? run.files[0].tool ?? 'nsys');
  const hasKernelTable =
    run.files.some((file) => file.tables.length === 0 && !isCeilingsFile(file)) || !!(joined ?? summary);
  return createProfile({
    format: tool,
    name: run.name,
    host: sysinfo?.host ?? {},
    recording: { durationNs: spanOf(parts.dispatches), command: sysinfo?.command },
    warnings,
    ...stacks.finish(),
    gpu: { tool, system: sysinfo?.system ?? {}, ceilings, hasKernelTable, ...parts },
  });
}
