import { NONE, SPACE_NAMES } from '@/lib/profile/profile';
import { createCache } from './cache';
import { cellsOf } from './cells';
import { functionIndexOf, UNKNOWN_BUCKETS } from './function-index';
import { leavesOf } from './leaves';
import type { FunctionInfo } from './results';
import type { Selection } from './selection';
import { PLAIN_SHAPE } from './shape';
import { STATE_COUNT } from './state-sums';
import { totalByClass, weighTree } from './weighed-tree';

/** What the function table has rows for: the report's functions, and after them each space's whole UNKNOWN. */
interface Subjects {
  infos: FunctionInfo[];
  functionCount: number;
  /** For each function: the index of its space's UNKNOWN among the buckets, or NONE if it has a name. */
  bucketOf: Int32Array;
}

const subjects = createCache<Subjects>();
const selves = createCache<Float64Array>();
const totals = createCache<Float64Array>();

export function subjectsOf({ report: { names } }: Selection): Subjects {
  return subjects(names, '', () => {
    const { infos } = functionIndexOf(names);
    const bucketOf = Int32Array.from(infos, ({ unknown, space }) => (unknown ? SPACE_NAMES.indexOf(space) : NONE));
    return { infos: infos.concat(UNKNOWN_BUCKETS), functionCount: infos.length, bucketOf };
  });
}

/** By subject and state. */
export function selfSums(selection: Selection): Float64Array {
  return selves(selection, '', () => {
    const { report, samples, shownStates } = selection;
    const { infos, functionCount, bucketOf } = subjectsOf(selection);
    const cells = cellsOf(report.profile, samples);
    const [func, byCell, { state }] = [leavesOf(report, cells), selection.weigh(cells), cells];
    const sums = new Float64Array(infos.length * STATE_COUNT);
    for (let cell = 0; cell < byCell.length; cell++) {
      if (state[cell] < shownStates && func[cell] >= 0) sums[(func[cell] << 2) | state[cell]] += byCell[cell];
    }
    for (let each = 0; each < functionCount; each++) {
      if (bucketOf[each] === NONE) continue;
      const bucket = functionCount + bucketOf[each];
      for (let at = 0; at < STATE_COUNT; at++) sums[bucket * STATE_COUNT + at] += sums[each * STATE_COUNT + at];
    }
    return sums;
  });
}

/** By subject and state. With `only`, the named functions outside it are left at zero. */
export function totalSums(selection: Selection, only?: Set<number>): Float64Array {
  const sum = (): Float64Array => {
    const { infos, functionCount, bucketOf } = subjectsOf(selection);
    const weighed = weighTree(selection.report, selection, PLAIN_SHAPE);
    const own = bucketOf.map((bucket, func) => (!only || bucket !== NONE || only.has(func) ? func : NONE));
    const sums = totalByClass(weighed, own, infos.length);
    sums.set(totalByClass(weighed, bucketOf, UNKNOWN_BUCKETS.length), functionCount * STATE_COUNT);
    return sums;
  };
  return only ? sum() : totals(selection, '', sum);
}
