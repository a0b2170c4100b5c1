import type { Report } from '@/lib/profile/report';
import { aboutView, cpusOf } from './about';
import { parseFilter } from './filter';
import { functionRows, unknownLeaves } from './functions';
import { processRows } from './groups';
import { largest } from './paging';
import type { CpuRow, FunctionRow, Overview, ReasonShare } from './results';
import { counted, markCpus, measureOf, select, stateValues, sumOf, tally, type Selection } from './selection';

const TOP_ROWS = 12;
const OBJECTS_FOR_A_REASON = 5;

export function overviewView(report: Report, query: URLSearchParams): Overview {
  const about = aboutView(report, query);
  const selection = select(report, parseFilter(query));
  const functions = functionRows(selection);
  return {
    ...about,
    measure: measureOf(selection),
    samples: sumOf(counted(selection).states),
    states: selection.states,
    cpus: about.has.cpus ? cpuRows(selection) : null,
    naming: namingOf(functions),
    topProcesses: about.has.threads ? largest(processRows(selection), TOP_ROWS, (row) => row.value) : [],
    topFunctions: largest(functions, TOP_ROWS, (row) => row.self),
  };
}

/** Empty where the format has no CPUs. */
export function cpuRows(selection: Selection): CpuRow[] {
  const { report, samples, filter } = selection;
  if (!samples.cpu || samples.length === 0) return [];
  const cpus = cpusOf(report.profile, samples);
  const sums = tally(selection, 'cpu', samples.cpu, cpus.at(-1)!.cpu + 1);
  const wanted = markCpus(filter);
  return cpus.filter(({ cpu }) => !wanted || wanted[cpu]).map((row) => ({ ...row, ...stateValues(sums, row.cpu) }));
}

export function namingOf(functions: FunctionRow[]): Overview['naming'] {
  const naming = { named: 0, unverified: 0, unknown: { USER: 0, SYS: 0, INTR: 0, IDLE: 0 } };
  for (const { unknown, unverified, state, self } of functions) {
    if (unknown) naming.unknown[state] += self;
    else naming.named += self;
    if (unverified) naming.unverified += self;
  }
  const reasons = new Map<string, ReasonShare>();
  for (const { state, reason, object, remedy, self } of unknownLeaves(functions)) {
    const share = reasons.get(state + reason) ?? { state, reason, value: 0, objects: [], remedy };
    share.value += self;
    if (object && share.objects.length < OBJECTS_FOR_A_REASON) share.objects.push(object);
    reasons.set(state + reason, share);
  }
  return { ...naming, reasons: [...reasons.values()].sort((a, b) => b.value - a.value) };
}
