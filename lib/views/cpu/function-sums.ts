import { allRows, rowsWhere } from '@/lib/base/columns';
import { append } from '@/lib/base/lists';
import { NONE, SPACE_NAMES } from '@/lib/profile/profile';
import { totalByClass, totalByFunction } from '@/lib/query/class-totals';
import { UNKNOWN_BUCKETS, type FunctionInfo } from '@/lib/query/function-index';
import { IndexedReport } from '@/lib/query/indexed-report';
import type { SampleIndex } from '@/lib/query/sample-index';
import { counted, type Selection } from '@/lib/query/selection';
import { PLAIN_SHAPE } from '@/lib/query/shape';
import { STATE_COUNT, sumStates } from '@/lib/query/state-sums';
import { weighTree } from '@/lib/query/weighed-tree';

/** What the function table has rows for: the report's functions, and after them each space's whole UNKNOWN. */
interface Subjects {
  infos: FunctionInfo[];
  functionCount: number;
  /** For each function: the index of its space's UNKNOWN among the buckets, or NONE if it has a name. */
  bucketOf: Int32Array;
  /** The functions that have a name. */
  named: Int32Array;
  /** The frames without a name, as one function for each object and reason. Its sums include those of its `parts`. */
  unknown: number[];
  /** For each of those that has any: the functions of a stripped file that it is made of. */
  parts: Map<number, number[]>;
  /** For each function: the one of those that it is, or is a part of. NONE unless that one has parts. */
  wholeOf: Int32Array;
  /** Each function as a class of its own. */
  itself: Int32Array;
}

export function subjectsOf({ report }: Selection): Subjects {
  return report.remember(listSubjects);
}

function listSubjects({ functions: { infos, first, whole } }: IndexedReport): Subjects {
  const bucketOf = Int32Array.from(infos, ({ unknown, space }) => (unknown ? SPACE_NAMES.indexOf(space) : NONE));
  const itself = allRows(infos.length);
  const named = rowsWhere(itself.slice(), (func) => bucketOf[func] === NONE);
  const unknown = [...itself.filter((func) => infos[func].unknown && !infos[func].code)];
  const parts = new Map<number, number[]>();
  for (const func of itself.filter((each) => !!infos[each].code && first[each] === each)) {
    append(parts, whole[func], func);
  }
  const wholeOf = whole.map((func) => (parts.has(func) ? func : NONE));
  const subjects = infos.concat(UNKNOWN_BUCKETS);
  return { infos: subjects, functionCount: infos.length, bucketOf, named, unknown, parts, wholeOf, itself };
}

/** By subject and state. With `inlined`, a sample is of the innermost function that was inlined at its leaf. */
export function selfSums(selection: Selection, inlined = false): Float64Array {
  return selection.remember(sumSelves, inlined);
}

/** By subject and state. With `inlined`, inlined calls count as frames. */
export function totalSums(selection: Selection, inlined = false): Float64Array {
  return selection.remember(sumTotals, inlined);
}

/** Each is by subject and state. */
export type FunctionSums = Record<'self' | 'total' | 'selfSamples' | 'totalSamples', Float64Array>;

/** With `only`, a flag for each function, the totals of the other functions are not worked out. */
export function sumsByState(selection: Selection, inlined: boolean, only?: Uint8Array): FunctionSums {
  const counts = counted(selection);
  const totalsOf = (rows: Selection): Float64Array =>
    only ? sumTotals(rows, inlined, only) : totalSums(rows, inlined);
  const total = totalsOf(selection);
  return {
    self: selfSums(selection, inlined),
    total,
    selfSamples: selfSums(counts, inlined),
    totalSamples: counts === selection ? total : totalsOf(counts),
  };
}

/**
 * The same, with all of a named function's sums under the state of most of its samples. UNKNOWN stays apart, since in
 * each state it stands for other code, and has other remedies.
 */
export function joinStates(selection: Selection, inlined: boolean): FunctionSums {
  return joinStatesOf(sumsByState(selection, inlined), subjectsOf(selection).named);
}

/** For the listed functions alone. */
export function joinStatesOf(
  { self, total, selfSamples, totalSamples }: FunctionSums,
  named: Int32Array,
): FunctionSums {
  const join = (sums: Float64Array): Float64Array => {
    const joined = sums.slice();
    for (let index = 0; index < named.length; index++) {
      const func = named[index];
      const first = func * STATE_COUNT;
      let main = first;
      for (let at = first; at < first + STATE_COUNT; at++) {
        if (totalSamples[at] > totalSamples[main]) main = at;
        joined[at] = 0;
      }
      joined[main] = sumStates(sums, func);
    }
    return joined;
  };
  const values = { self: join(self), total: join(total) };
  // Without weights, the values are the counts.
  return self === selfSamples
    ? { ...values, selfSamples: values.self, totalSamples: values.total }
    : { ...values, selfSamples: join(selfSamples), totalSamples: join(totalSamples) };
}

/** By the leaf's function, as `names.functions` lists them, and by state. Only the states below `shownStates` count. */
export function sumLeaves(selection: Selection, shownStates: number, inlined = false): Float64Array {
  const { bins } = selection.index;
  const leaves = inlined ? selection.index.remember(innermostLeaves) : selection.index.leaves;
  const values = selection.weigh(bins);
  const sums = new Float64Array(selection.report.names.functions.length * STATE_COUNT);
  const { state } = bins;
  for (let bin = 0; bin < values.length; bin++) {
    if (values[bin] === 0 || state[bin] >= shownStates || leaves[bin] === NONE) continue;
    sums[leaves[bin] * STATE_COUNT + state[bin]] += values[bin];
  }
  return sums;
}

/** For each bin, the function whose source its leaf is in. */
function innermostLeaves({ report: { names, profile }, bins, leaves }: SampleIndex): Int32Array {
  return leaves.map((func, bin) => {
    const call = func === NONE ? NONE : names.frames.inlinedCall[profile.stacks.frame[bins.stack[bin]]];
    return call === NONE ? func : names.inlinedCalls[call].func;
  });
}

/** A flag for each function of which a copy was inlined somewhere. */
export function markInlined({ names, functions }: IndexedReport): Uint8Array {
  const marks = new Uint8Array(names.functions.length);
  for (const { func } of names.inlinedCalls) marks[functions.first[func]] = 1;
  return marks;
}

function sumSelves(selection: Selection, inlined: boolean): Float64Array {
  const { infos, functionCount, bucketOf } = subjectsOf(selection);
  const { first, whole } = selection.report.functions;
  const byLeaf = sumLeaves(selection, selection.shownStates, inlined);
  const sums = new Float64Array(infos.length * STATE_COUNT);
  for (let func = 0; func < functionCount; func++) {
    for (let state = 0; state < STATE_COUNT; state++) {
      const value = byLeaf[func * STATE_COUNT + state];
      sums[first[func] * STATE_COUNT + state] += value;
      if (bucketOf[func] === NONE) continue;
      if (infos[func].code) sums[whole[func] * STATE_COUNT + state] += value;
      sums[(functionCount + bucketOf[func]) * STATE_COUNT + state] += value;
    }
  }
  return sums;
}

function sumTotals(selection: Selection, inlined: boolean, only?: Uint8Array): Float64Array {
  const { infos, functionCount, bucketOf, parts, wholeOf, itself } = subjectsOf(selection);
  const weighed = weighTree(selection, { ...PLAIN_SHAPE, inlined });
  const sums = only ? totalByFunction(weighed, only, infos.length) : totalByClass(weighed, itself, infos.length);
  sums.set(totalByClass(weighed, bucketOf, UNKNOWN_BUCKETS.length), functionCount * STATE_COUNT);
  if (parts.size === 0) return sums;
  const ofWholes = totalByClass(weighed, wholeOf, functionCount);
  for (const func of parts.keys()) {
    sums.set(ofWholes.subarray(func * STATE_COUNT, (func + 1) * STATE_COUNT), func * STATE_COUNT);
  }
  return sums;
}
