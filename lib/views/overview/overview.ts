import { Losses } from '@/lib/profile/losses';
import type { StateName } from '@/lib/profile/profile';
import type { Reason, Remedy } from '@/lib/profile/reasons';
import { markCpus } from '@/lib/query/filter-marks';
import type { IndexedReport } from '@/lib/query/indexed-report';
import type { Cpu } from '@/lib/query/sample-index';
import { counted, measureOf, select, type Measure, type Selection } from '@/lib/query/selection';
import { stateValues, sumOf, sumStates, type StateValues } from '@/lib/query/state-sums';
import { byCpu } from '@/lib/query/tallies';
import { capabilitiesOf } from '../capabilities';
import { selfSums, subjectsOf } from '../cpu/function-sums';
import { topFunctions, unknownLeaves, type FunctionRow } from '../cpu/functions';
import { topCommands, type CommandRow } from '../cpu/groups';
import { declareView } from '../view';
import { aboutOf, scopeOf, type About } from './about';

export interface CpuRow extends Cpu, StateValues {
  /** Set where its records are missing for so long that its samples do not say how busy it was. */
  isUnrecorded?: true;
}

export interface ReasonShare {
  state: StateName;
  reason: Reason;
  value: number;
  /** The largest objects, with the remedy of the first. */
  objects: string[];
  remedy: Remedy;
}

export interface Overview extends About {
  measure: Measure;
  /** Selected samples, idle included. */
  samples: number;
  /** Idle included. */
  states: StateValues;
  /** Null where the format has no CPUs. */
  cpus: CpuRow[] | null;
  /** Parts of `measure.total`, by the leaf. `unverified` is a part of `named`. */
  naming: { named: number; unverified: number; unknown: StateValues; reasons: ReasonShare[] };
  /** Those of one name are one row, so that a server's workers rank by what they take together. */
  topProcesses: CommandRow[];
  topFunctions: FunctionRow[];
}

const MOST_MISSING_SHARE = 0.1;
const TOP_ROWS = 12;
const OBJECTS_FOR_A_REASON = 5;

export const overviewView = declareView(
  { tab: { id: 'overview', label: 'Overview' } },
  (report, { filter }): Overview => {
    const selection = select(report, filter);
    const about = aboutOf(report, selection.event);
    return {
      ...about,
      measure: measureOf(selection),
      samples: sumOf(counted(selection).states),
      states: selection.states,
      cpus: about.has.cpus ? cpuRows(selection) : null,
      naming: namingOf(selection),
      topProcesses: about.has.threads ? topCommands(selection, TOP_ROWS) : [],
      topFunctions: topFunctions(selection, TOP_ROWS),
    };
  },
);

/** A part of the overview, for a chart that must not be narrowed by its own choice of state. */
export const stateSplitView = declareView({}, (report, { filter }) => {
  const selection = select(report, filter);
  return { measure: measureOf(selection), states: selection.states, unknown: unknownByState(unknownLeaves(selection)) };
});

/** The same for the choice of CPUs. */
export const cpuSplitView = declareView({}, (report, { filter }) => {
  const selection = select(report, filter);
  return {
    measure: measureOf(selection),
    cpus: capabilitiesOf(report, selection.event).cpus ? cpuRows(selection) : null,
  };
});

/** Empty where the format has no CPUs. */
export function cpuRows(selection: Selection): CpuRow[] {
  const { report, index, samples, filter } = selection;
  if (!samples.cpu || samples.length === 0) return [];
  const sums = selection.sums(byCpu);
  const wanted = markCpus(filter);
  const { losses, durationNs } = report.profile.recording;
  const lost = new Losses(losses);
  const sampled = scopeOf(report.profile, samples) === 'cpus' ? new Set(index.tracks.map(({ cpu }) => cpu)) : null;
  const isUnrecorded = (cpu: number): boolean =>
    lost.missingNsOn(cpu) > (durationNs ?? 0) * MOST_MISSING_SHARE || (sampled !== null && !sampled.has(cpu));
  return index.cpus
    .filter(({ cpu }) => !wanted || wanted[cpu])
    .map(({ cpu, node }) => {
      // Field by field, since spreading is ten times slower.
      const { USER, SYS, INTR, IDLE } = stateValues(sums, cpu);
      const row: CpuRow = { cpu, node, USER, SYS, INTR, IDLE };
      if (isUnrecorded(cpu)) row.isUnrecorded = true;
      return row;
    });
}

function unknownByState(leaves: Pick<ReasonShare, 'state' | 'value'>[]): StateValues {
  const unknown = { USER: 0, SYS: 0, INTR: 0, IDLE: 0 };
  for (const { state, value } of leaves) unknown[state] += value;
  return unknown;
}

function markUnverified({ functions }: IndexedReport): Uint8Array {
  return functions.mark(({ unverified }) => unverified);
}

export function namingOf(selection: Selection): Overview['naming'] {
  const { named } = subjectsOf(selection);
  const self = selfSums(selection);
  const isUnverified = selection.report.remember(markUnverified);
  const leaves = unknownLeaves(selection);
  const naming = { named: 0, unverified: 0, unknown: unknownByState(leaves) };
  for (const func of named) {
    const value = sumStates(self, func);
    naming.named += value;
    if (isUnverified[func]) naming.unverified += value;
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
