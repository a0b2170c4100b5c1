import { plural } from '@/lib/base/format';
import { append } from '@/lib/base/lists';
import { NONE } from '@/lib/profile/profile';
import type { DispatchFile } from './dispatches';

export interface Pass {
  path: string;
  table: DispatchFile;
}

/** Each kernel's rows, in the order of dispatch. */
function rowsByKernel({ names, ids }: DispatchFile): Map<string, number[]> {
  const kernels = new Map<string, number[]>();
  names.forEach((name, row) => append(kernels, name, row));
  for (const rows of kernels.values()) rows.sort((a, b) => ids[a] - ids[b] || a - b);
  return kernels;
}

/** Null unless ids are unique, and each of the shorter table's names the same kernel in the longer. */
function matchById(base: DispatchFile, other: DispatchFile): number[] | null {
  const rows = new Map(other.ids.map((id, row) => [id, row]));
  if (rows.has(NaN) || rows.size < other.ids.length || new Set(base.ids).size < base.ids.length) return null;
  const matches = base.ids.map((id, row) =>
    other.names[rows.get(id) ?? NONE] === base.names[row] ? rows.get(id)! : NONE,
  );
  const matched = matches.filter((match) => match !== NONE).length;
  return matched === Math.min(base.ids.length, other.ids.length) ? matches : null;
}

/** Passes may number dispatches differently, but a kernel's nth call is the same call in each. */
function matchByOccurrence(base: DispatchFile, other: DispatchFile): number[] {
  const matches = base.names.map(() => NONE);
  const otherRows = rowsByKernel(other);
  for (const [name, rows] of rowsByKernel(base)) {
    const theirs = otherRows.get(name);
    if (theirs?.length === rows.length) rows.forEach((row, nth) => (matches[row] = theirs[nth]));
  }
  return matches;
}

/** Fills each part's nulls from its match. Pairs repeat, so their results are shared. */
function fillNulls<Part extends object>(parts: Part[], others: Part[], matches: number[]): Part[] {
  const filled = new Map<Part, Map<Part, Part>>();
  return parts.map((part, row) => {
    const other = others[matches[row]];
    if (!other) return part;
    if (!filled.has(part)) filled.set(part, new Map());
    const byOther = filled.get(part)!;
    if (!byOther.has(other)) {
      const known = Object.entries(part).filter(([, value]) => value !== null);
      byOther.set(other, { ...other, ...Object.fromEntries(known) });
    }
    return byOther.get(other)!;
  });
}

/** Adds what `base` lacks from another pass over the same dispatches. Returns a warning if some did not match. */
function absorb(base: Pass, other: Pass): string[] {
  const [ours, theirs] = [base.table, other.table];
  const matches = matchById(ours, theirs) ?? matchByOccurrence(ours, theirs);
  const matched = matches.filter((match) => match !== NONE).length;
  const pick = (values: number[]): number[] => matches.map((match) => values[match] ?? NaN);

  const newCounters = [...theirs.counters].filter(([name]) => !ours.counters.has(name));
  for (const [name, values] of newCounters) ours.counters.set(name, pick(values));
  const hasBetterTimes =
    (ours.durations !== 'measured' && theirs.durations === 'measured') ||
    (ours.durations === 'not-collected' && theirs.durations === 'lost');
  if (hasBetterTimes && matched > 0) {
    ours.startNs = pick(theirs.startNs);
    ours.durationNs = pick(theirs.durationNs);
    ours.durations = theirs.durations;
    ours.timeWarnings = theirs.timeWarnings;
  }
  ours.launches = fillNulls(ours.launches, theirs.launches, matches);
  ours.queues = fillNulls(ours.queues, theirs.queues, matches);

  const unmatched = theirs.names.length - matched;
  if (unmatched === 0) return [];
  const dispatches = plural(unmatched, 'dispatch has no match', 'dispatches have no match');
  return [`${other.path}: ${dispatches} in ${base.path}, and so no part in the report.`];
}

/** The table that lists a run's dispatches: a workload's joined one, else the fullest that was timed without counters. */
function compareAsBase(a: Pass, b: Pass): number {
  const merits = ({ path, table }: Pass): number[] => [
    Number(table.names.length > 0),
    Number(/(?:^|\/)pmc_perf\.csv/i.test(path)),
    Number(table.durations === 'measured'),
    table.names.length,
    -table.counters.size,
  ];
  const [first, second] = [merits(a), merits(b)];
  return second.map((merit, at) => merit - first[at]).find((lead) => lead !== 0) ?? (a.path < b.path ? -1 : 1);
}

/** Joins the passes of one run, so that each dispatch and its duration count once. */
export function joinPasses(passes: Pass[]): { table: DispatchFile; warnings: string[] } {
  const [base, ...others] = passes.toSorted(compareAsBase);
  const warnings = others.flatMap((other) => absorb(base, other));
  return { table: base.table, warnings: [...base.table.timeWarnings, ...warnings] };
}
