import { NONE, STATE_NAMES, type SpaceName, type StateName } from '@/lib/profile/profile';
import { REASON_MEANINGS, type Reason, type Remedy } from '@/lib/profile/reasons';
import { objectPathOf, type CodeObject, type NamedFunction, type Names, type Report } from '@/lib/profile/report';
import { textParameter } from '@/lib/query/parameters';
import { select, unitOf, type Selection } from '@/lib/query/selection';
import { STATE_COUNT, sumStates } from '@/lib/query/state-sums';
import { gatherScript } from '@/lib/symbols/gather-script';
import { sumLeaves } from '../cpu/function-sums';
import { declareView } from '../view';
import { BUSY_STATES, leafCoverage, type LeafCoverage } from './coverage';
import { kernelRanges, type KernelRange } from './kernel-ranges';
import { UnknownStacks } from './unknown-stacks';

export type Outcome = 'named' | 'unverified' | Reason;

/** The busy samples of one state whose leaf went to one resolver and came out one way. */
export interface Flow {
  state: StateName;
  space: SpaceName;
  outcome: Outcome;
  value: number;
}

/** Samples that have it as their leaf, and samples that have it anywhere in their stack. */
interface Reach {
  self: number;
  anywhere: number;
}

export interface UnknownCase extends Reach {
  object: string | null;
  remedy: Remedy;
  /** Its hottest frame, for the address inspector. */
  frame: number;
}

export interface ReasonRow extends Reach {
  reason: Reason;
  /** By object, the largest first. */
  cases: UnknownCase[];
  caseCount: number;
}

export interface ResolvedObject extends Omit<CodeObject, 'processes'> {
  index: number;
  /** The first few. */
  processes: { pid: number | null; name: string }[];
  processCount: number;
  /** Of the samples whose leaf is in it. */
  leaves: LeafCoverage;
  /** What the right file for it would name. */
  unknown: Reach;
  reasons: { reason: Reason; remedy: Remedy }[];
}

export interface Resolution {
  unit: string;
  leaves: LeafCoverage;
  /** The samples in which every frame has a name. */
  wholeStacks: number;
  flows: Flow[];
  reasons: ReasonRow[];
  /** Ordered by what attaching each would name. */
  objects: ResolvedObject[];
  objectCount: number;
  kernelRanges: KernelRange[];
  warnings: string[];
}

const REASONS = Object.keys(REASON_MEANINGS) as Reason[];
const MOST_CASES = 25;
const MOST_PROCESSES = 20;
const MOST_OBJECTS = 2000;

const byReach = (a: Reach, b: Reach): number => b.self - a.self || b.anywhere - a.anywhere;

function flowsOf(functions: NamedFunction[], byLeaf: Float64Array): Flow[] {
  const flows: Flow[] = [];
  functions.forEach(({ space, unknown, unverified }, func) => {
    const outcome = unknown?.reason ?? (unverified ? 'unverified' : 'named');
    for (let at = 0; at < BUSY_STATES; at++) {
      const [state, value] = [STATE_NAMES[at], byLeaf[func * STATE_COUNT + at]];
      if (value === 0) continue;
      const flow = flows.find((each) => each.state === state && each.space === space && each.outcome === outcome);
      if (flow) flow.value += value;
      else flows.push({ state, space, outcome, value });
    }
  });
  return flows.sort((a, b) => b.value - a.value);
}

/** For each function without a name, the frame that most samples pass through. */
function hottestFrames({ names }: Report, caseOf: Int32Array, { byFrame }: UnknownStacks): Int32Array {
  const hottest = new Int32Array(names.functions.length).fill(NONE);
  for (let frame = 0; frame < byFrame.length; frame++) {
    if (byFrame[frame] === 0) continue;
    const func = caseOf[names.frames.func[frame]];
    if (hottest[func] === NONE || byFrame[frame] > byFrame[hottest[func]]) hottest[func] = frame;
  }
  return hottest;
}

/** For each function, the first with its object and reason: a stripped file is one case, however many functions it has. */
function casesOf({ functions }: Names): Int32Array {
  const firsts = new Map<string, number>();
  return Int32Array.from(functions, ({ space, object, unknown }, func) => {
    if (!unknown) return func;
    const key = `${space} ${object} ${unknown.reason}`;
    return firsts.get(key) ?? firsts.set(key, func).get(key)!;
  });
}

function reasonRows(report: Report, selfOf: number[], stacks: UnknownStacks): ReasonRow[] {
  const { names } = report;
  const byReason = stacks.anywhere(REASONS.length, ({ unknown }) => REASONS.indexOf(unknown!.reason));
  const caseOf = casesOf(names);
  const byFunction = stacks.anywhere(names.functions.length, (_, func) => caseOf[func]);
  const hottest = hottestFrames(report, caseOf, stacks);
  const selfOfCase = new Float64Array(caseOf.length);
  caseOf.forEach((each, func) => (selfOfCase[each] += selfOf[func]));
  const cases = REASONS.map((): UnknownCase[] => []);
  names.functions.forEach((func, at) => {
    if (!func.unknown || byFunction[at] === 0) return;
    const { reason, remedy } = func.unknown;
    const object = objectPathOf(names, func);
    cases[REASONS.indexOf(reason)].push({
      object,
      remedy,
      self: selfOfCase[at],
      anywhere: byFunction[at],
      frame: hottest[at],
    });
  });
  return REASONS.map((reason, at) => ({
    reason,
    self: cases[at].reduce((sum, { self }) => sum + self, 0),
    anywhere: byReason[at],
    cases: cases[at].sort(byReach).slice(0, MOST_CASES),
    caseCount: cases[at].length,
  }))
    .filter(({ caseCount }) => caseCount > 0)
    .sort(byReach);
}

function objectRows({ profile, names }: Report, selfOf: number[], stacks: UnknownStacks): ResolvedObject[] {
  const unknownAnywhere = stacks.anywhere(names.objects.length, ({ object }) => object);
  const rows = names.objects.map(({ processes, ...object }, index): ResolvedObject => ({
    ...object,
    index,
    processes: processes
      .slice(0, MOST_PROCESSES)
      .map((at) => ({ pid: profile.processes[at].pid, name: profile.processes[at].name })),
    processCount: processes.length,
    leaves: { total: 0, named: 0, unverified: 0 },
    unknown: { self: 0, anywhere: unknownAnywhere[index] },
    reasons: [],
  }));
  names.functions.forEach(({ object, unknown, unverified }, func) => {
    if (object === NONE) return;
    const row = rows[object];
    row.leaves.total += selfOf[func];
    if (unknown) row.unknown.self += selfOf[func];
    else row.leaves.named += selfOf[func];
    if (unverified) row.leaves.unverified += selfOf[func];
    if (unknown) row.reasons.push(unknown);
  });
  return rows.sort((a, b) => byReach(a.unknown, b.unknown) || b.leaves.total - a.leaves.total).slice(0, MOST_OBJECTS);
}

/** Why the busy samples have or lack names, and what would name more. */
export const resolutionView = declareView(
  {
    tab: {
      id: 'resolution',
      label: 'Resolution',
      shownWhen: (has) => has.samples || has.scheduler,
      parameters: { reason: textParameter('plain'), object: textParameter('name') },
    },
  },
  (report, { filter }) => resolutionOf(select(report, filter)),
);

export const gatherScriptView = declareView({}, (report) => ({ script: gatherScript(report) }));

function resolutionOf(selection: Selection): Resolution {
  const { report } = selection;
  const { functions, warnings } = report.names;
  const byLeaf = sumLeaves(selection, BUSY_STATES);
  const selfOf = functions.map((_, func) => sumStates(byLeaf, func));
  const stacks = new UnknownStacks(selection);
  const leaves = leafCoverage(selection, byLeaf);
  return {
    unit: unitOf(selection.event),
    leaves,
    wholeStacks: leaves.total - stacks.anywhere(1, () => 0)[0],
    flows: flowsOf(functions, byLeaf),
    reasons: reasonRows(report, selfOf, stacks),
    objects: objectRows(report, selfOf, stacks),
    objectCount: report.names.objects.length,
    kernelRanges: kernelRanges(report, stacks),
    warnings,
  };
}
