import { NONE, SPACE_NAMES } from '@/lib/profile/profile';
import { createCache } from './cache';
import { cellsOf } from './cells';
import { totalByClass } from './class-totals';
import { functionIndexOf, UNKNOWN_BUCKETS } from './function-index';
import { addLeaves, leavesOf } from './leaves';
import type { FunctionInfo } from './results';
import type { Selection } from './selection';
import { PLAIN_SHAPE } from './shape';
import { STATE_COUNT } from './state-sums';
import { weighTree } from './weighed-tree';

/** What the function table has rows for: the report's functions, and after them each space's whole UNKNOWN. */
interface Subjects {
  infos: FunctionInfo[];
  functionCount: number;
  /** For each function: the index of its space's UNKNOWN among the buckets, or NONE if it has a name. */
  bucketOf: Int32Array;
  /** The functions that have no name. */
  unknown: number[];
  /** Each function as a class of its own. */
  itself: Int32Array;
}

const subjects = createCache<Subjects>();
const selves = createCache<Float64Array>();
const totals = createCache<Float64Array>();

export function subjectsOf({ report: { names } }: Selection): Subjects {
  return subjects(names, '', () => {
    const { infos } = functionIndexOf(names);
    const bucketOf = Int32Array.from(infos, ({ unknown, space }) => (unknown ? SPACE_NAMES.indexOf(space) : NONE));
    const itself = bucketOf.map((_, func) => func);
    const unknown = [...itself.filter((func) => infos[func].unknown)];
    return { infos: infos.concat(UNKNOWN_BUCKETS), functionCount: infos.length, bucketOf, unknown, itself };
  });
}

/** By subject and state. */
export function selfSums(selection: Selection): Float64Array {
  return selves(selection, '', () => {
    const { report, samples, shownStates } = selection;
    const { infos, functionCount, bucketOf, unknown } = subjectsOf(selection);
    const cells = cellsOf(report.profile, samples);
    const sums = new Float64Array(infos.length * STATE_COUNT);
    addLeaves(sums, leavesOf(report, cells), cells.state, selection.weigh(cells), shownStates);
    for (const each of unknown) {
      const bucket = functionCount + bucketOf[each];
      for (let at = 0; at < STATE_COUNT; at++) sums[bucket * STATE_COUNT + at] += sums[each * STATE_COUNT + at];
    }
    return sums;
  });
}

/** By subject and state. */
export function totalSums(selection: Selection): Float64Array {
  return totals(selection, '', () => {
    const { infos, functionCount, bucketOf, itself } = subjectsOf(selection);
    const weighed = weighTree(selection.report, selection, PLAIN_SHAPE);
    const sums = totalByClass(weighed, itself, infos.length);
    sums.set(totalByClass(weighed, bucketOf, UNKNOWN_BUCKETS.length), functionCount * STATE_COUNT);
    return sums;
  });
}
