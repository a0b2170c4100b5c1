import type { Report } from '@/lib/profile/report';
import { aboutView, capabilitiesOf } from './about';
import { cpusOf } from './cpus';
import { parseFilter } from './filter';
import { selfSums, subjectsOf } from './function-sums';
import { topFunctions, unknownLeaves } from './functions';
import { topProcesses } from './groups';
import type { CpuRow, CpuSplitResult, Overview, ReasonShare, StateSplitResult, StateValues } from './results';
import { markCpus } from './rows';
import { counted, measureOf, select, type Selection } from './selection';
import { stateValues, sumOf, sumStates } from './state-sums';
import { byCpu } from './tallies';

const TOP_ROWS = 12;
const OBJECTS_FOR_A_REASON = 5;

export function overviewView(report: Report, query: URLSearchParams): Overview {
  const about = aboutView(report, query);
  const selection = select(report, parseFilter(query));
  return {
    ...about,
    measure: measureOf(selection),
    samples: sumOf(counted(selection).states),
    states: selection.states,
    cpus: about.has.cpus ? cpuRows(selection) : null,
    naming: namingOf(selection),
    topProcesses: about.has.threads ? topProcesses(selection, TOP_ROWS) : [],
    topFunctions: topFunctions(selection, TOP_ROWS),
  };
}

export function stateSplitView(report: Report, query: URLSearchParams): StateSplitResult {
  const selection = select(report, parseFilter(query));
  return { measure: measureOf(selection), states: selection.states, unknown: unknownByState(unknownLeaves(selection)) };
}

export function cpuSplitView(report: Report, query: URLSearchParams): CpuSplitResult {
  const selection = select(report, parseFilter(query));
  return {
    measure: measureOf(selection),
    cpus: capabilitiesOf(report, selection.event).cpus ? cpuRows(selection) : null,
  };
}

/** Empty where the format has no CPUs. */
export function cpuRows(selection: Selection): CpuRow[] {
  const { report, samples, filter } = selection;
  if (!samples.cpu || samples.length === 0) return [];
  const cpus = cpusOf(report.profile, samples);
  const sums = selection.sums(byCpu(report.profile, samples));
  const wanted = markCpus(filter);
  return cpus.filter(({ cpu }) => !wanted || wanted[cpu]).map((row) => ({ ...row, ...stateValues(sums, row.cpu) }));
}

function unknownByState(leaves: Pick<ReasonShare, 'state' | 'value'>[]): StateValues {
  const unknown = { USER: 0, SYS: 0, INTR: 0, IDLE: 0 };
  for (const { state, value } of leaves) unknown[state] += value;
  return unknown;
}

export function namingOf(selection: Selection): Overview['naming'] {
  const { infos, functionCount } = subjectsOf(selection);
  const self = selfSums(selection);
  const leaves = unknownLeaves(selection);
  const naming = { named: 0, unverified: 0, unknown: unknownByState(leaves) };
  for (let func = 0; func < functionCount; func++) {
    if (!infos[func].unknown) naming.named += sumStates(self, func);
    if (infos[func].unverified) naming.unverified += sumStates(self, func);
  }
  const reasons = new Map<string, ReasonShare>();
  for (const { state, reason, object, remedy, value } of leaves) {
    const share = reasons.get(state + reason) ?? { state, reason, value: 0, objects: [], remedy };
    share.value += value;
    if (object && share.objects.length < OBJECTS_FOR_A_REASON) share.objects.push(object);
    reasons.set(state + reason, share);
  }
  return { ...naming, reasons: [...reasons.values()].sort((a, b) => b.value - a.value) };
}
