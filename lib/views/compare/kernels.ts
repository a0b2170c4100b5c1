import type { Report } from '@/lib/profile/report';
import { readQuery } from '@/lib/query/filter';
import { indexed } from '@/lib/query/indexed-report';
import { PAGE_PARAMETERS, pageOf, type Page } from '@/lib/query/paging';
import { queryOfSide, readParameters } from '@/lib/query/parameters';
import { DISPATCH_PARAMETERS, kernelsOf, totalTime, type Kernel, type KernelRow } from '../gpu/kernels';

export type KernelSide = Pick<KernelRow, 'calls' | 'totalNs' | 'meanNs' | 'medianNs' | 'share'>;

export interface KernelChange {
  id: string;
  name: string;
  /** Null where the kernel did not run. */
  before: KernelSide | null;
  after: KernelSide | null;
  /** The change in total time. Null where a side has no durations. */
  deltaNs: number | null;
  /** The change in its share of kernel time, in points. */
  delta: number | null;
  /** The change in the mean time of a call, in percent. Null unless it ran on both sides. */
  meanChange: number | null;
  /** Whether the calls' own spread explains `meanChange`. Null without two timed calls on each side. */
  withinNoise: boolean | null;
}

export interface ComparedRun {
  name: string;
  dispatches: number;
  totalNs: number | null;
}

/** Kernels are matched by demangled name. */
export interface KernelComparison extends Page<KernelChange> {
  before: ComparedRun;
  after: ComparedRun;
  warnings: string[];
}

/** Two-sided 95% points of Student's t for 1 to 10 degrees of freedom. Past those, 2.1 is near enough. */
const T_95 = [12.71, 4.3, 3.18, 2.78, 2.57, 2.45, 2.36, 2.31, 2.26, 2.23];

/** Welch's test of the two means. */
function isNoise(before: Float64Array, after: Float64Array): boolean | null {
  if (before.length < 2 || after.length < 2) return null;
  const [a, b] = [before, after].map((durations) => {
    const mean = durations.reduce((sum, each) => sum + each) / durations.length;
    const freedom = durations.length - 1;
    return {
      mean,
      freedom,
      variance: durations.reduce((sum, each) => sum + (each - mean) ** 2, 0) / freedom / durations.length,
    };
  });
  const freedom = (a.variance + b.variance) ** 2 / (a.variance ** 2 / a.freedom + b.variance ** 2 / b.freedom);
  return (
    Math.abs(a.mean - b.mean) <=
    (T_95[Math.max(1, Math.floor(freedom)) - 1] ?? 2.1) * Math.sqrt(a.variance + b.variance)
  );
}

function changeOf(before: Kernel | undefined, after: Kernel | undefined): KernelChange {
  const { id, name } = (after ?? before)!.row;
  const [was, is] = [before, after].map((kernel): KernelSide | null => {
    if (!kernel) return null;
    const { calls, totalNs, meanNs, medianNs, share } = kernel.row;
    return { calls, totalNs, meanNs, medianNs, share };
  });
  const difference = (field: 'totalNs' | 'share'): number | null =>
    was?.[field] === null || is?.[field] === null ? null : (is?.[field] ?? 0) - (was?.[field] ?? 0);
  return {
    id,
    name,
    before: was,
    after: is,
    deltaNs: difference('totalNs'),
    delta: difference('share'),
    meanChange: was?.meanNs && is && is.meanNs !== null ? 100 * (is.meanNs / was.meanNs - 1) : null,
    withinNoise: before && after ? isNoise(before.durations, after.durations) : null,
  };
}

function warningsAbout(sides: [Report, Report]): string[] {
  const warnings = sides.flatMap(({ profile: { gpu, name } }) => {
    if (!gpu) return [`${name} is not a GPU run, so it has no kernels to compare.`];
    if (gpu.kernels.length === 0) return [`${name} has no kernels.`];
    if (gpu.durations === 'measured') return [];
    return [
      `The durations of ${name} were ${gpu.durations === 'lost' ? 'lost' : 'not collected'}, so only calls can be compared.`,
    ];
  });
  const [before, after] = sides.map(({ profile }) => profile.gpu?.system.model);
  if (before && after && before !== after) warnings.push(`The runs are from different GPUs: ${before} and ${after}.`);
  return warnings;
}

/** All kernels, the largest increase in time first. Null unless a side is a GPU run. */
export function kernelChanges(before: Report, after: Report, query: URLSearchParams): KernelComparison | null {
  if (!before.profile.gpu && !after.profile.gpu) return null;
  const [was, is] = Object.entries({ before, after }).map(([side, report]) =>
    kernelsOf(indexed(report), readQuery(DISPATCH_PARAMETERS, queryOfSide(query, side))),
  );
  const [earlier, later] = [was, is].map((kernels) => new Map(kernels.map((kernel) => [kernel.row.name, kernel])));
  const rows = [...new Set([...later.keys(), ...earlier.keys()])].map((name) =>
    changeOf(earlier.get(name), later.get(name)),
  );
  const summary = ({ profile }: Report, kernels: Kernel[]): ComparedRun => ({
    name: profile.name,
    dispatches: kernels.reduce((sum, { row }) => sum + row.calls, 0),
    totalNs: totalTime(kernels.map(({ row }) => row)),
  });
  return {
    rows: rows.sort((a, b) => (b.deltaNs ?? 0) - (a.deltaNs ?? 0)),
    offset: 0,
    rowCount: rows.length,
    before: summary(before, was),
    after: summary(after, is),
    warnings: warningsAbout([before, after]),
  };
}

/** The page of `kernelChanges` that the query asks for. */
export function compareKernels(before: Report, after: Report, query: URLSearchParams): KernelComparison | null {
  const comparison = kernelChanges(before, after, query);
  if (!comparison) return null;
  const page = pageOf(comparison.rows, readParameters(PAGE_PARAMETERS, query), {
    sorts: {
      delta: (row) => row.deltaNs ?? 0,
      change: (row) => Math.abs(row.deltaNs ?? 0),
      before: (row) => row.before?.totalNs ?? -1,
      after: (row) => row.after?.totalNs ?? -1,
      name: (row) => row.name,
    },
    texts: (row) => [row.name],
  });
  return { ...comparison, ...page };
}
