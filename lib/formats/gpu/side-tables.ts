import { MEMORY_LEVELS, PRECISIONS } from '@/lib/profile/gpu';
import type { DeviceCeilings, GpuSystem, GpuTool, KernelSummary } from '@/lib/profile/gpu';
import type { HostFacts } from '@/lib/profile/profile';
import {
  isCutName,
  isTotalRow,
  kernelName,
  orNull,
  quantityReader,
  textAt,
  type RowSink,
  type TableContext,
} from './cells';
import { isMissing } from './numbers';

export interface SummaryFile {
  kind: 'summary';
  tool: GpuTool;
  kernels: Map<string, KernelSummary>;
  /** What the file's own shares add up to. */
  percent: number;
}

export interface SystemFile {
  kind: 'system';
  system: GpuSystem;
  host: HostFacts;
  command?: string;
}

export interface CeilingsFile {
  kind: 'ceilings';
  devices: DeviceCeilings[];
}

type TableReader<Table> = RowSink & { finish(): Table };

/** Rows of one kernel, as for each of its launch shapes, have no common median. */
function combined(a: KernelSummary, b: KernelSummary): KernelSummary {
  const both = (x: number | null, y: number | null, pick: (x: number, y: number) => number): number | null =>
    x === null || y === null ? null : pick(x, y);
  return {
    calls: a.calls + b.calls,
    totalNs: both(a.totalNs, b.totalNs, (x, y) => x + y),
    medianNs: null,
    minNs: both(a.minNs, b.minNs, Math.min),
    maxNs: both(a.maxNs, b.maxNs, Math.max),
  };
}

export function summaryReader(context: TableContext): TableReader<SummaryFile> {
  const { header, numbers } = context;
  const file: SummaryFile = { kind: 'summary', tool: header.tool, kernels: new Map(), percent: 0 };
  const [calls, total, median, minimum, maximum] = (['calls', 'total', 'median', 'minimum', 'maximum'] as const).map(
    (field) => quantityReader(context, header.column(field)),
  );
  const [nameAt, totalAt, percentAt] = [header.column('name'), header.column('total'), header.column('percent')];
  return {
    add(cells) {
      const name = kernelName(cells[nameAt]);
      const summary = {
        calls: calls(cells),
        totalNs: orNull(total(cells)),
        medianNs: orNull(median(cells)),
        minNs: orNull(minimum(cells)),
        maxNs: orNull(maximum(cells)),
      };
      if (name === '' || isTotalRow(name) || !(summary.calls > 0)) return false;
      if (summary.totalNs === null ? !isMissing(cells[totalAt]) : summary.totalNs < 0) return false;
      // Names that were cut to the same start are of different kernels.
      const key = isCutName(name) && file.kernels.has(name) ? `${name} (row ${file.kernels.size + 1})` : name;
      const earlier = file.kernels.get(key);
      file.kernels.set(key, earlier ? combined(earlier, summary) : summary);
      // A share is never over 100, so its mark is always the decimal one.
      file.percent += percentAt < 0 ? NaN : numbers.read(cells[percentAt].replace(/[.,]\d{3}\b/, '$&0'), false);
      return true;
    },
    finish: () => file,
  };
}

export function systemReader({ header, numbers }: TableContext): TableReader<SystemFile> {
  let file: SystemFile | null = null;
  return {
    add(cells) {
      if (file) return false;
      const text = (...titles: string[]): string | undefined => textAt(cells, header.find(...titles)) ?? undefined;
      const count = (...titles: string[]): number | undefined => numbers.read(text(...titles) ?? '', true) || undefined;
      const distribution = text('linux_distro', 'host_distro');
      file = {
        kind: 'system',
        system: {
          model: text('gpu_model', 'name')?.toUpperCase(),
          architecture: text('gpu_arch', 'gpu_soc')?.toLowerCase(),
          computeUnits: count('cu_per_gpu', 'numCU'),
          waveSize: count('wave_size'),
          ldsBanks: count('lds_banks_per_cu'),
          clockMHz: count('max_sclk', 'sclk'),
          memoryBandwidth: count('hbm_bw'),
          rocmVersion: text('rocm_version', 'host_rocmver'),
        },
        host: {
          hostname: text('hostname'),
          cpuModel: text('cpu_model', 'host_cpu'),
          kernelRelease: text('linux_kernel_version', 'host_kernel'),
          distribution: distribution === undefined ? undefined : distributionOf(distribution),
        },
        command: text('command'),
      };
      return true;
    },
    finish: () => file ?? { kind: 'system', system: {}, host: {} },
  };
}

function distributionOf(name: string): HostFacts['distribution'] {
  return { id: name.split(' ')[0].toLowerCase(), version: /\d[\d.]*/.exec(name)?.[0] ?? '', name };
}

export function ceilingsReader({ header, numbers }: TableContext): TableReader<CeilingsFile> {
  const devices: DeviceCeilings[] = [];
  const positive = <Key extends string>(
    cells: string[],
    keys: readonly Key[],
    suffix: string,
  ): Partial<Record<Key, number>> => {
    const values = keys.map((key) => [key, numbers.read(cells[header.find(key + suffix)] ?? '', false)] as const);
    return Object.fromEntries(values.filter(([, value]) => value > 0)) as Partial<Record<Key, number>>;
  };
  return {
    add(cells) {
      const column = header.find('device');
      const device = column < 0 ? devices.length : numbers.read(cells[column], true);
      const bandwidth = positive(cells, MEMORY_LEVELS, 'Bw');
      const compute = positive(cells, PRECISIONS, 'Flops');
      if (Number.isNaN(device) || Object.keys({ ...bandwidth, ...compute }).length === 0) return false;
      devices.push({ device: String(device), bandwidth, compute });
      return true;
    },
    finish: () => ({ kind: 'ceilings', devices }),
  };
}
