import { NONE, SPACE_NAMES, STATE_NAMES, type StateName } from '@/lib/profile/profile';
import type { Reason } from '@/lib/profile/reasons';
import type { Report } from '@/lib/profile/report';
import { createCache } from './cache';
import { parseFilter } from './filter';
import { functionIndexOf, UNKNOWN_BUCKETS } from './function-index';
import { pageOf, type Table } from './paging';
import type { FunctionInfo, FunctionRow, FunctionsResult, UnknownRow } from './results';
import { counted, measureOf, select, STATE_COUNT, valuesKey, type Selection } from './selection';
import { PLAIN_SHAPE } from './shape';
import { sumByClass, weighTree, type ClassSums } from './weighed-tree';

export const FUNCTION_TABLE: Table<FunctionRow> = {
  sorts: {
    self: (row) => row.self,
    total: (row) => row.total,
    name: (row) => row.name.toLowerCase(),
    object: (row) => row.object ?? '',
    state: (row) => row.state,
  },
  texts: (row) => [row.name, row.object, ...(row.reasons ?? []).flatMap(({ object, reason }) => [object, reason])],
};

export function functionsView(report: Report, query: URLSearchParams): FunctionsResult {
  const selection = select(report, parseFilter(query));
  return { measure: measureOf(selection), ...pageOf(functionRows(selection), query, FUNCTION_TABLE) };
}

const rowsOfSelection = createCache<FunctionRow[]>();

/** A row for each state and function, and for each state and space's UNKNOWN. In no order, and shared: do not change. */
export function functionRows(selection: Selection): FunctionRow[] {
  return rowsOfSelection(selection.rows, `${valuesKey(selection)} ${selection.shownStates}`, () => {
    const { names } = selection.report;
    const { infos } = functionIndexOf(names);
    const values = sumFunctions(selection);
    const counts = selection.samples.weight ? sumFunctions(counted(selection)) : values;
    const rows: FunctionRow[] = [];
    for (let state = 0; state < selection.shownStates; state++) {
      const rowOf = (info: FunctionInfo, index: number, kind: keyof FunctionSums): FunctionRow | null => {
        const at = index * STATE_COUNT + state;
        if (counts[kind].total[at] === 0 && values[kind].total[at] === 0) return null;
        return functionRow(info, STATE_NAMES[state], at, values[kind], counts[kind]);
      };
      const reasons: UnknownRow[] = [];
      for (let func = 0; func < infos.length; func++) {
        const row = rowOf(infos[func], func, 'functions');
        if (row?.reason) reasons.push({ ...row, ...names.functions[func].unknown! });
        else if (row) rows.push(row);
      }
      reasons.sort((a, b) => b.self - a.self || b.total - a.total);
      for (const [space, bucket] of UNKNOWN_BUCKETS.entries()) {
        const row = rowOf(bucket, space, 'buckets');
        if (row) rows.push({ ...row, reasons: reasons.filter((reason) => reason.space === bucket.space) });
      }
    }
    return rows;
  });
}

/** Field by field: spreading is ten times slower, and there can be hundreds of thousands of rows. */
function functionRow(
  info: FunctionInfo,
  state: StateName,
  at: number,
  values: ClassSums,
  counts: ClassSums,
): FunctionRow {
  return {
    key: info.key,
    name: info.name,
    space: info.space,
    object: info.object,
    objectKind: info.objectKind,
    reason: info.reason,
    unknown: info.unknown,
    unverified: info.unverified,
    state,
    self: values.self[at],
    total: values.total[at],
    selfSamples: counts.self[at],
    totalSamples: counts.total[at],
  };
}

interface FunctionSums {
  functions: ClassSums;
  buckets: ClassSums;
}

function sumFunctions(selection: Selection): FunctionSums {
  const { first, infos } = functionIndexOf(selection.report.names);
  const weighed = weighTree(selection.report, selection, PLAIN_SHAPE);
  const bucketOf = Int32Array.from(infos, ({ unknown, space }) => (unknown ? SPACE_NAMES.indexOf(space) : NONE));
  return {
    functions: sumByClass(weighed, first, infos.length),
    buckets: sumByClass(weighed, bucketOf, SPACE_NAMES.length),
  };
}

/** The leaves without a name, by state, reason and object, the largest first. */
export function unknownLeaves(rows: FunctionRow[]): UnknownRow[] {
  const merged = new Map<string, UnknownRow>();
  for (const row of rows.filter(({ reasons }) => reasons).flatMap(({ reasons }) => reasons!)) {
    if (row.selfSamples === 0) continue;
    const object = reportedObject(row.reason, row);
    const key = JSON.stringify([row.state, row.reason, object]);
    const { self, selfSamples } = merged.get(key) ?? { self: 0, selfSamples: 0 };
    merged.set(key, {
      ...(merged.get(key) ?? row),
      object,
      self: self + row.self,
      selfSamples: selfSamples + row.selfSamples,
    });
  }
  return [...merged.values()].sort((a, b) => b.self - a.self);
}

/** Reasons that kallsyms gives say nothing of which part of the kernel an address is in. */
function reportedObject(reason: Reason, { object }: FunctionInfo): string | null {
  return reason.includes('kallsyms') || reason === 'jit' ? null : object;
}
