import { UsageError } from '@/lib/base/errors';
import { formatList } from '@/lib/base/format';
import { joinMarks } from '@/lib/profile/marks';
import { STATE_NAMES, type StateName } from '@/lib/profile/profile';
import type { Report } from '@/lib/profile/report';
import { parseFilter } from '@/lib/query/filter';
import type { FunctionInfo } from '@/lib/query/function-index';
import { indexed, type IndexedReport } from '@/lib/query/indexed-report';
import { PAGE_PARAMETERS, pageOf, USUAL_PAGE, type Page, type SortedTable } from '@/lib/query/paging';
import { queryOfSide, readParameters } from '@/lib/query/parameters';
import { counted, measureOf, select, unitOf, type Measure, type Selection } from '@/lib/query/selection';
import { sumOf } from '@/lib/query/state-sums';
import { capabilitiesOf } from '../capabilities';
import { functionRows, unnamedCodeRows, type FunctionRow, type RowOptions } from '../cpu/functions';
import { objectRows } from '../cpu/groups';
import { FLAME_PARAMETERS } from '../flame/flame';
import { namingOf } from '../overview/overview';
import { diffFlame, type DiffFlameGraph } from './diff-flame';
import { compareEvents, type EventChanges } from './events';
import { compareKernels, type KernelComparison } from './kernels';
import { isWithinNoise, percentOf, type Side } from './noise';
import { comparableCode } from './same-builds';

/** Shares are in percent of each side's non-idle total. */
export interface ChangeRow extends FunctionInfo {
  state: StateName;
  /** Where the row joins several states: all that either side has. */
  states?: StateName[];
  before: number;
  after: number;
  delta: number;
  totalBefore: number;
  totalAfter: number;
  totalDelta: number;
  /** `delta` is no larger than chance would give with this many samples. */
  withinNoise: boolean;
  /** Where inlined functions are listed: it is inlined somewhere, on either side. */
  inlined?: boolean;
  /** For an UNKNOWN row: the functions of stripped files in it that changed most, where both sides ran one build. */
  unnamedCode?: ChangeRow[];
}

export interface ComparedSide {
  name: string;
  hostname: string | null;
  /** Non-idle. */
  samples: number;
  measure: Measure;
  /** Percent. */
  namedShare: number;
}

export interface Comparison extends Page<ChangeRow> {
  before: ComparedSide;
  after: ComparedSide;
  /** In percent of all samples, idle included. */
  states: { state: StateName; before: number; after: number; delta: number; withinNoise: boolean }[];
  /** Whether any function's self share differs. */
  selfChanged: boolean;
  /** The function whose share with its callees differs most; null where none does. */
  largestTotalChange: ChangeRow | null;
  flame: DiffFlameGraph;
  /** Null unless a side is a GPU run. */
  kernels: KernelComparison | null;
  events: EventChanges;
  warnings: string[];
  /** A side knows of inlined calls. */
  hasInlined: boolean;
  /** Where inlined functions are listed, and the sides differ in what they know of them. */
  inliningWarning: string | null;
}

/** Points of busy time with a name on only one side, in one object and in all, from which symbols can pass for a change. */
const OBJECT_COVERAGE_POINTS = 1;
const COVERAGE_POINTS = 10;
const FEW_SAMPLES = 100;
const MOST_UNNAMED_CODE = 10;
/** Less than this shows as 0.00 points. */
export const LEAST_CHANGE = 0.005;

export const CHANGE_TABLE: SortedTable<ChangeRow> = {
  sorts: {
    delta: (row) => row.delta,
    change: (row) => Math.abs(row.delta),
    before: (row) => row.before,
    after: (row) => row.after,
    totalDelta: (row) => row.totalDelta,
    name: (row) => row.name.toLowerCase(),
  },
  texts: (row) => [row.name, row.object, ...(row.otherNames ?? [])],
};

export const COMPARISON_PARAMETERS = { ...FLAME_PARAMETERS, ...PAGE_PARAMETERS };

export function compareView(before: Report, after: Report, search: URLSearchParams): Comparison {
  const query = readParameters(COMPARISON_PARAMETERS, search);
  const sides = selectSides(before, after, search);
  const { changes, ...summary } = compareSides(...sides, { inlined: query.inlined ?? false });
  const kernels = compareKernels(before, after, search);
  // Where there are kernels, the query's sort is meant for their table.
  const page = pageOf(changes, kernels ? USUAL_PAGE : query, CHANGE_TABLE);
  const hasInlined = [before, after].some(({ names }) => names.inlinedCalls.length > 0);
  return { ...summary, ...page, hasInlined, flame: diffFlame(...sides, query), kernels };
}

export function selectSides(before: Report, after: Report, query: URLSearchParams): [Side, Side] {
  const first = indexed(before);
  return [selectSide(first, 'before', query), selectSide(after === before ? first : indexed(after), 'after', query)];
}

function selectSide(report: IndexedReport, side: string, query: URLSearchParams): Side {
  try {
    const selection = select(report, parseFilter(queryOfSide(query, side)));
    return { selection, samples: counted(selection).total };
  } catch (error) {
    throw error instanceof UsageError ? new UsageError(`In "${side}": ${error.message}`) : error;
  }
}

export type Changes = Pick<
  Comparison,
  'before' | 'after' | 'states' | 'events' | 'warnings' | 'inliningWarning' | 'selfChanged' | 'largestTotalChange'
> & { changes: ChangeRow[] };

export function compareSides(before: Side, after: Side, options: RowOptions = {}): Changes {
  const [all, allAfter] = [before, after].map(({ selection }) => ({
    value: sumOf(selection.states),
    samples: sumOf(counted(selection).states),
  }));
  // Of rows that tie in a table, as all do where only callers changed, those whose total moved most come first.
  const changes = changeRows(before, after, options).sort((a, b) => Math.abs(b.totalDelta) - Math.abs(a.totalDelta));
  const hasMoved = (row: ChangeRow): boolean =>
    Math.abs(row.delta) >= LEAST_CHANGE || !!row.unnamedCode?.some(hasMoved);
  return {
    before: describeSide(before),
    after: describeSide(after),
    states: STATE_NAMES.map((state) => {
      const earlier = percentOf(before.selection.states[state], all.value);
      const later = percentOf(after.selection.states[state], allAfter.value);
      const withinNoise = isWithinNoise(earlier, all.samples, later, allAfter.samples);
      return { state, before: earlier, after: later, delta: later - earlier, withinNoise };
    }),
    warnings: [...sampleWarnings(before, after), ...coverageWarnings(before.selection, after.selection)],
    events: compareEvents(before.selection, after.selection),
    inliningWarning: options.inlined ? unevenInlining(before.selection, after.selection) : null,
    selfChanged: changes.some(hasMoved),
    largestTotalChange: changes.find(({ totalDelta }) => Math.abs(totalDelta) >= LEAST_CHANGE) ?? null,
    changes,
  };
}

function describeSide({ selection, samples }: Side): ComparedSide {
  const { name, host } = selection.report.profile;
  const namedShare = percentOf(namingOf(selection).named, selection.total);
  return { name, hostname: host.hostname ?? null, samples, measure: measureOf(selection), namedShare };
}

function changeRows(before: Side, after: Side, options: RowOptions): ChangeRow[] {
  const { objects } = comparableCode(before.selection.report, after.selection.report);
  const parts = pairRows(before, after, (side) => unnamedCodeRows(side).filter(({ object }) => objects.has(object)));
  const leaves = parts.filter((part) => part.before > 0 || part.after > 0);
  leaves.sort((a, b) => Math.abs(b.delta) - Math.abs(a.delta));
  return pairRows(before, after, (side) => functionRows(side, options), options).map((row) => {
    const own = row.unknown ? leaves.filter(({ state, space }) => state === row.state && space === row.space) : [];
    return own.length > 0 ? { ...row, unnamedCode: own.slice(0, MOST_UNNAMED_CODE) } : row;
  });
}

function pairRows(
  before: Side,
  after: Side,
  rowsOf: (selection: Selection) => FunctionRow[],
  { byState }: RowOptions = {},
): ChangeRow[] {
  const idOf = (row: FunctionRow): string => (byState || row.unknown ? row.state + row.key : row.key);
  const pairs = new Map<string, (FunctionRow | undefined)[]>();
  for (const row of rowsOf(before.selection)) pairs.set(idOf(row), [row]);
  for (const row of rowsOf(after.selection)) pairs.set(idOf(row), [pairs.get(idOf(row))?.[0], row]);
  return Array.from(pairs.values(), ([first, second]) => {
    const { key, name, space, object, objectKind, reason, unknown, code, state } = (second ?? first)!;
    const states = new Set(
      [second, first].flatMap((row) => (row ? (row.split ?? [row]) : [])).map((part) => part.state),
    );
    const earlier = percentOf(first?.self ?? 0, before.selection.total);
    const later = percentOf(second?.self ?? 0, after.selection.total);
    const totalBefore = percentOf(first?.total ?? 0, before.selection.total);
    const totalAfter = percentOf(second?.total ?? 0, after.selection.total);
    return {
      key,
      name,
      space,
      object,
      objectKind,
      reason,
      unknown,
      ...joinMarks(first, second),
      ...(code && { code }),
      ...((first?.inlined || second?.inlined) && { inlined: true }),
      state,
      ...(states.size > 1 && { states: [...states] }),
      before: earlier,
      after: later,
      delta: later - earlier,
      totalBefore,
      totalAfter,
      totalDelta: totalAfter - totalBefore,
      withinNoise: isWithinNoise(earlier, before.samples, later, after.samples),
    };
  });
}

function sampleWarnings(before: Side, after: Side): string[] {
  const warnings: string[] = [];
  const [first, second] = [before.selection, after.selection];
  // Runs of a GPU profiler have no samples, and are compared by kernel.
  if (first.report.profile.gpu || second.report.profile.gpu) return [];
  for (const [name, { samples }] of Object.entries({ before, after })) {
    if (samples === 0) warnings.push(`"${name}" has no busy samples, so there is nothing to compare with.`);
    else if (samples < FEW_SAMPLES)
      warnings.push(`"${name}" has only ${samples} busy samples: most changes will be noise.`);
  }
  if (before.samples === 0 || after.samples === 0) return warnings;
  if (unitOf(first.event) !== unitOf(second.event)) {
    warnings.push(
      `The sides measure different things: ${unitOf(first.event)} before, and ${unitOf(second.event)} after.`,
    );
  }
  if (capabilitiesOf(first.report, first.event).states !== capabilitiesOf(second.report, second.event).states) {
    warnings.push(
      'Only one side knows the state of its samples, so kernel functions seem to move between USER and SYS.',
    );
  }
  return warnings;
}

function unevenInlining(before: Selection, after: Selection): string | null {
  const objectsOf = ({ report }: Selection, funcs: Iterable<number>): Set<string> =>
    new Set(Array.from(funcs, (func) => report.functions.infos[func].object ?? ''));
  const [first, second] = [before, after].map((side) => ({
    sampled: objectsOf(side, side.report.names.functions.keys()),
    inlining: objectsOf(
      side,
      side.report.names.inlinedCalls.map(({ func }) => func),
    ),
  }));
  const uneven = [...first.sampled].filter(
    (object) => object && second.sampled.has(object) && first.inlining.has(object) !== second.inlining.has(object),
  );
  if (uneven.length === 0) return null;
  return `Only one side knows of inlined calls in ${formatList(uneven)}. If the other lacks debug information, time only seems to move between functions.`;
}

/** Both the whole and each object are checked, since one side's gain in names can hide behind its loss elsewhere. */
function coverageWarnings(before: Selection, after: Selection): string[] {
  if (before.report === after.report || before.total === 0 || after.total === 0) return [];
  const earlier = new Map(objectRows(before).map((row) => [row.key, row]));
  const uneven = objectRows(after).flatMap((row) => {
    const other = earlier.get(row.key);
    if (!other || other.value === 0 || row.value === 0) return [];
    const gap = Math.abs(row.named / row.value - other.named / other.value);
    const points = gap * Math.min(percentOf(row.value, after.total), percentOf(other.value, before.total));
    return gap >= 0.5 && points >= OBJECT_COVERAGE_POINTS ? row.name : [];
  });
  const [first, second] = [before, after].map((side) => percentOf(namingOf(side).named, side.total));
  if (uneven.length === 0 && Math.abs(first - second) < COVERAGE_POINTS) return [];
  const objects = uneven.length > 0 ? `, and only one side has symbols for ${formatList(uneven)}` : '';
  return [
    `Symbol coverage differs: ${first.toFixed(0)}% of busy time has a name before and ${second.toFixed(0)}% after${objects}. ` +
      'A function that has a name on one side only looks like a change. Attach the same symbols to both.',
  ];
}
