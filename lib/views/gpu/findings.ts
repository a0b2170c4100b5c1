import { formatDuration, plural } from '@/lib/base/format';
import type { Finding } from '@/lib/profile/finding';
import type { GpuRun } from '@/lib/profile/gpu';
import type { IndexedReport } from '@/lib/query/indexed-report';
import { describeRoof, shortName, TOOL_NAMES } from './describe';
import { kernelsOf, likelyCauses, type KernelRow } from './kernels';
import { rooflineOf } from './roofline';

/** In percent of kernel time. */
const DOMINANT_SHARE = 50;
const NOTABLE_SHARE = 10;
const NEAR_THE_ROOF = 70;

function noKernels(run: GpuRun): Finding[] {
  const causes = likelyCauses(run);
  if (!causes) return [];
  return [
    {
      id: 'gpu-no-kernels',
      severity: 'warning',
      title: 'The run has no kernels',
      evidence: `The files from ${TOOL_NAMES[run.tool]} list no dispatch.`,
      remedy: `Likely causes: ${causes.map((cause, at) => `(${at + 1}) ${cause}`).join(' ')}`,
      link: { tab: 'kernels', query: {} },
    },
  ];
}

function lostDurations(run: GpuRun): Finding[] {
  if (run.durations !== 'lost') return [];
  return [
    {
      id: 'gpu-durations-lost',
      severity: 'warning',
      title: 'The durations were lost',
      evidence: `The timestamps of ${plural(run.dispatches.length, 'dispatch', 'dispatches')} no longer tell a start from an end. Calls and counters are intact; times and rates are not shown.`,
      remedy: 'Upload the files as the profiler wrote them. A spreadsheet rounds long numbers when it saves a CSV.',
      link: { tab: 'kernels', query: {} },
    },
  ];
}

function dominantKernel(report: IndexedReport, rows: KernelRow[]): Finding[] {
  const [top] = rows;
  if (rows.length < 2 || (top.share ?? 0) < DOMINANT_SHARE) return [];
  const point = rooflineOf(report).points.find(({ id, roof }) => id === top.id && roof);
  const advice = !point
    ? 'Start with this kernel. Operation and byte counters with measured ceilings would show whether memory or compute bounds it.'
    : point.roof!.percent < NEAR_THE_ROOF
      ? 'It is well under the roof, so look at occupancy, access patterns and divergence first.'
      : `It is near the roof, so only ${point.roof!.bound === 'memory' ? 'moving fewer bytes' : 'fewer or cheaper operations'} will make it much faster.`;
  return [
    {
      id: 'gpu-dominant-kernel',
      severity: 'info',
      title: `${shortName(top.name)} takes ${top.share!.toFixed(0)}% of kernel time`,
      evidence: `${plural(top.calls, 'call')} took ${formatDuration(top.totalNs!)}.${point ? ` It is ${describeRoof(point)}.` : ''}`,
      remedy: advice,
      link: { tab: point ? 'roofline' : 'kernels', query: { kernel: top.id } },
    },
  ];
}

function scratchUse(rows: KernelRow[]): Finding[] {
  const user = rows.find((row) => (row.share ?? 0) >= NOTABLE_SHARE && row.launch?.scratchBytes);
  if (!user) return [];
  return [
    {
      id: 'gpu-scratch-memory',
      severity: 'info',
      title: `${shortName(user.name)} uses scratch memory`,
      evidence: `It has ${plural(user.launch!.scratchBytes!, 'byte')} of scratch for each work-item, and takes ${user.share!.toFixed(0)}% of kernel time.`,
      remedy:
        'Scratch often means spilled registers or a local array with a variable index. The compiler says which with -Rpass-analysis=kernel-resource-usage.',
      link: { tab: 'kernels', query: { kernel: user.id } },
    },
  ];
}

/** The most severe first. None unless the report is of a GPU run. */
export function gpuFindings(report: IndexedReport): Finding[] {
  const run = report.profile.gpu;
  if (!run) return [];
  const rows = kernelsOf(report).map(({ row }) => row);
  return [...noKernels(run), ...lostDurations(run), ...dominantKernel(report, rows), ...scratchUse(rows)];
}
