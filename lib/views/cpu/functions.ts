import { allRows } from '@/lib/base/columns';
import { NONE, STATE_NAMES, type StateName } from '@/lib/profile/profile';
import type { Reason, Remedy } from '@/lib/profile/reasons';
import { displayName, type FunctionInfo } from '@/lib/query/function-index';
import { arrange, largest, PAGE_PARAMETERS, pageOf, USUAL_PAGE, type SortedTable } from '@/lib/query/paging';
import { SWITCH } from '@/lib/query/parameters';
import { counted, measureOf, select, type Selection } from '@/lib/query/selection';
import { STATE_COUNT, sumStates } from '@/lib/query/state-sums';
import { declareView } from '../view';
import {
  joinStates,
  joinStatesOf,
  markInlined,
  selfSums,
  subjectsOf,
  sumsByState,
  type FunctionSums,
} from './function-sums';

export interface StatePart {
  state: StateName;
  self: number;
  total: number;
}

export interface FunctionRow extends FunctionInfo, StatePart {
  /** Where the row joins several states: the part of each, the largest first. `state` is then that of most samples. */
  split?: StatePart[];
  selfSamples: number;
  totalSamples: number;
  /** Where inlined functions are listed: some or all of its calls were inlined. */
  inlined?: boolean;
  /** For an UNKNOWN row: what it is made of, largest first. */
  reasons?: UnknownRow[];
}

export interface UnknownRow extends FunctionRow {
  reason: Reason;
  remedy: Remedy;
  /** Where a stripped file gives its functions' bounds: the hottest of them, and how many there are. */
  unnamedCode: FunctionRow[];
  unnamedCodeCount: number;
}

export interface RowOptions {
  /** Inlined functions have rows of their own. */
  inlined?: boolean;
  /** A named function has a row for each state, as in the JSON and the CSV. Otherwise it has one. */
  byState?: boolean;
}

const MOST_UNNAMED_CODE = 20;

/**
 * The rows of the named functions, and one for each state and space's UNKNOWN. There can be hundreds of thousands,
 * so until one is wanted it is only an entry: its index in the sums.
 */
class FunctionTable implements SortedTable<number> {
  private readonly infos: FunctionInfo[];
  private readonly sums: FunctionSums;
  private readonly sumsByState: FunctionSums;
  private readonly inlined: Uint8Array | null;

  readonly sorts: SortedTable<number>['sorts'] = {
    self: (entry) => this.sums.self[entry],
    total: (entry) => this.sums.total[entry],
    name: (entry) => this.infoOf(entry).name.toLowerCase(),
    object: (entry) => this.infoOf(entry).object ?? '',
    state: (entry) => STATE_NAMES[entry % STATE_COUNT],
  };

  constructor(
    private readonly selection: Selection,
    { inlined = false, byState = false }: RowOptions = {},
    /** The named functions whose rows will be asked for. Without it, the sums are prepared for other filters too. */
    only?: Int32Array,
  ) {
    this.infos = subjectsOf(selection).infos;
    this.sumsByState = only
      ? selection.rememberFor(only, `${inlined}`, () =>
          sumsByState(selection, inlined, markWithUnknown(selection, only)),
        )
      : sumsByState(selection, inlined);
    if (byState) this.sums = this.sumsByState;
    else this.sums = only ? joinStatesOf(this.sumsByState, only) : selection.remember(joinStates, inlined);
    this.inlined = inlined ? selection.report.remember(markInlined) : null;
  }

  /** Those that have a sum, apart from single reasons, which belong inside their UNKNOWN. */
  entries(): number[] {
    const { bucketOf } = subjectsOf(this.selection);
    const sums = this.sums.totalSamples;
    const entries: number[] = [];
    for (let entry = 0; entry < sums.length; entry++) {
      const subject = Math.floor(entry / STATE_COUNT);
      if (sums[entry] > 0 && (subject >= bucketOf.length || bucketOf[subject] === NONE)) entries.push(entry);
    }
    return entries;
  }

  selfOf(entry: number): number {
    return this.sums.self[entry];
  }

  texts(entry: number): (string | null)[] {
    const { name, object, unknown, otherNames = [] } = this.infoOf(entry);
    if (!unknown) return [name, object, ...otherNames];
    return [
      name,
      ...this.reasonsOf(entry).flatMap((row) => [row.object, row.reason, ...row.unnamedCode.map(displayName)]),
    ];
  }

  /** Field by field, since spreading is ten times slower. */
  rowOf(entry: number): FunctionRow {
    const info = this.infoOf(entry);
    const row: FunctionRow = {
      key: info.key,
      name: info.name,
      space: info.space,
      object: info.object,
      objectKind: info.objectKind,
      reason: info.reason,
      unknown: info.unknown,
      unverified: info.unverified,
      state: STATE_NAMES[entry % STATE_COUNT],
      self: this.sums.self[entry],
      total: this.sums.total[entry],
      selfSamples: this.sums.selfSamples[entry],
      totalSamples: this.sums.totalSamples[entry],
    };
    if (row.totalSamples > this.sumsByState.totalSamples[entry]) row.split = this.splitOf(entry);
    if (this.inlined?.[Math.floor(entry / STATE_COUNT)]) row.inlined = true;
    if (info.doubt) row.doubt = info.doubt;
    if (info.otherNames) row.otherNames = info.otherNames;
    if (info.code) row.code = info.code;
    if (info.unknown && !info.reason) row.reasons = this.reasonsOf(entry);
    return row;
  }

  private infoOf(entry: number): FunctionInfo {
    return this.infos[Math.floor(entry / STATE_COUNT)];
  }

  private splitOf(entry: number): StatePart[] {
    const { self, total, totalSamples } = this.sumsByState;
    const parts = STATE_NAMES.flatMap((state, offset) => {
      const at = entry - (entry % STATE_COUNT) + offset;
      return totalSamples[at] > 0 ? { state, self: self[at], total: total[at] } : [];
    });
    return parts.sort((a, b) => b.total - a.total);
  }

  private reasonsOf(bucket: number): UnknownRow[] {
    const { functions } = this.selection.report.names;
    const rows = subjectsOf(this.selection).unknown.flatMap((func) => {
      const entry = func * STATE_COUNT + (bucket % STATE_COUNT);
      if (this.sums.totalSamples[entry] === 0 || this.infos[func].space !== this.infoOf(bucket).space) return [];
      const parts = this.partsOf(entry);
      const unnamedCode = parts.slice(0, MOST_UNNAMED_CODE).map((part) => this.rowOf(part));
      return { ...this.rowOf(entry), ...functions[func].unknown!, unnamedCode, unnamedCodeCount: parts.length };
    });
    return rows.sort((a, b) => b.self - a.self || b.total - a.total);
  }

  /** The entries of the stripped functions that an object's UNKNOWN is made of, the hottest first. */
  partsOf(entry: number): number[] {
    const parts = subjectsOf(this.selection).parts.get(Math.floor(entry / STATE_COUNT)) ?? [];
    return parts
      .map((func) => func * STATE_COUNT + (entry % STATE_COUNT))
      .filter((part) => this.sums.totalSamples[part] > 0)
      .sort((a, b) => this.sums.self[b] - this.sums.self[a] || this.sums.total[b] - this.sums.total[a]);
  }
}

/** A flag for each function that is listed or has no name, since an UNKNOWN row shows what it is made of. */
function markWithUnknown(selection: Selection, listed: Int32Array): Uint8Array {
  const { bucketOf } = subjectsOf(selection);
  const marks = new Uint8Array(bucketOf.length);
  for (let func = 0; func < marks.length; func++) if (bucketOf[func] !== NONE) marks[func] = 1;
  for (const func of listed) marks[func] = 1;
  return marks;
}

/** A row for each state and function of a stripped file, the hottest first. They are parts of the UNKNOWN rows. */
export function unnamedCodeRows(selection: Selection): FunctionRow[] {
  const { parts, named } = subjectsOf(selection);
  if (parts.size === 0) return [];
  // With the same list as `functionRows`, whose sums it then shares.
  const table = new FunctionTable(selection, { byState: true }, named);
  const entries = [...parts.keys()].flatMap((func) =>
    STATE_NAMES.flatMap((_, state) => table.partsOf(func * STATE_COUNT + state)),
  );
  return entries.map((entry) => table.rowOf(entry)).sort((a, b) => b.self - a.self || b.total - a.total);
}

export const functionsView = declareView(
  {
    parameters: { ...PAGE_PARAMETERS, inlined: SWITCH },
    tab: { id: 'functions', label: 'Functions', shownWhen: (has) => has.samples },
  },
  (report, query) => {
    const selection = select(report, query.filter);
    const table = new FunctionTable(selection, { inlined: query.inlined ?? false });
    const page = pageOf(table.entries(), query, table);
    return { measure: measureOf(selection), ...page, rows: page.rows.map((entry) => table.rowOf(entry)) };
  },
);

/** Every row that the query's `search` finds, in the order of its `sort`; without one, by self and then total. */
export function functionRows(selection: Selection, options: RowOptions = {}, query = USUAL_PAGE): FunctionRow[] {
  const table = new FunctionTable(selection, options, subjectsOf(selection).named);
  return arrange(table.entries(), query, table).map((entry) => table.rowOf(entry));
}

/** The rows with the largest self values. Only their totals are worked out. */
export function topFunctions(selection: Selection, count: number): FunctionRow[] {
  const { infos, functionCount, named } = subjectsOf(selection);
  const self = selfSums(selection);
  const hottest = Int32Array.from(largest(named, count, (func) => sumStates(self, func))).sort();
  const table = new FunctionTable(selection, {}, hottest);
  const buckets = allRows(infos.length - functionCount).map((bucket) => functionCount + bucket);
  const entries = [...hottest, ...buckets].flatMap((subject) =>
    STATE_NAMES.map((_, state) => subject * STATE_COUNT + state),
  );
  return largest(entries, count, (entry) => table.selfOf(entry)).map((entry) => table.rowOf(entry));
}

interface UnknownLeaves {
  state: StateName;
  reason: Reason;
  object: string | null;
  value: number;
  samples: number;
  remedy: Remedy;
}

/** The leaves without a name, by state, reason and object, the largest first. */
export function unknownLeaves(selection: Selection): UnknownLeaves[] {
  const { infos, unknown } = subjectsOf(selection);
  if (unknown.length === 0) return [];
  const [values, counts] = [selfSums(selection), selfSums(counted(selection))];
  const merged = new Map<string, UnknownLeaves>();
  for (const entry of unknown.flatMap((func) => STATE_NAMES.map((_, state) => func * STATE_COUNT + state))) {
    const func = Math.floor(entry / STATE_COUNT);
    if (counts[entry] === 0) continue;
    const { reason, remedy } = selection.report.names.functions[func].unknown!;
    const state = STATE_NAMES[entry % STATE_COUNT];
    // The reasons that kallsyms gives say nothing of which part of the kernel an address is in.
    const object = reason.includes('kallsyms') || reason === 'jit' ? null : infos[func].object;
    const key = JSON.stringify([state, reason, object]);
    const leaves = merged.get(key) ?? { state, reason, object, value: 0, samples: 0, remedy };
    leaves.value += values[entry];
    leaves.samples += counts[entry];
    merged.set(key, leaves);
  }
  return [...merged.values()].sort((a, b) => b.value - a.value);
}
