import { NONE, type SampleTable } from '@/lib/profile/profile';
import type { Report } from '@/lib/profile/report';
import { createCache, createPairCache } from './cache';
import { cellsOf, type Cells } from './cells';
import { functionIndexOf } from './function-index';
import { STATE_COUNT } from './state-sums';

const ownLeaves = createPairCache<Int32Array>();
const mergedLeaves = createPairCache<Int32Array>();
const keysOfLeaves = createCache<Int32Array>();

/** By cell: the function of its leaf, or NONE. */
export function ownLeavesOf(report: Report, cells: Cells): Int32Array {
  const [frameOf, funcOf] = [report.profile.stacks.frame, report.names.frames.func];
  return ownLeaves(report, cells, () => cells.stack.map((stack) => (stack === NONE ? NONE : funcOf[frameOf[stack]])));
}

/** The same, as the first function that has its key. */
export function leavesOf(report: Report, cells: Cells): Int32Array {
  const { first } = functionIndexOf(report.names);
  return mergedLeaves(report, cells, () =>
    ownLeavesOf(report, cells).map((func) => (func === NONE ? NONE : first[func])),
  );
}

/** Adds the cells of the states below `shownStates` to `sums`, by their leaf's function and their state. */
export function addLeaves(
  sums: Float64Array,
  func: Int32Array,
  state: Uint8Array,
  values: Float64Array,
  shownStates: number,
): void {
  for (let cell = 0; cell < values.length; cell++) {
    if (state[cell] < shownStates && func[cell] >= 0) sums[(func[cell] << 2) | state[cell]] += values[cell];
  }
}

/** By row: its entry among sums by thread and state, times two, plus one if its leaf has a name. */
export function namingKeysOf(report: Report, samples: SampleTable): Int32Array {
  const cells = cellsOf(report.profile, samples);
  const leaves = leavesOf(report, cells);
  return keysOfLeaves(leaves, '', () => {
    const named = Uint8Array.from(functionIndexOf(report.names).infos, ({ unknown }) => Number(!unknown));
    const isNamed = new Uint8Array(cells.length);
    for (let cell = 0; cell < isNamed.length; cell++) if (leaves[cell] !== NONE) isNamed[cell] = named[leaves[cell]];
    return namingKeys(samples, cells.ofRow, isNamed);
  });
}

function namingKeys({ thread, state }: SampleTable, cellOfRow: Int32Array, isNamed: Uint8Array): Int32Array {
  const keys = new Int32Array(cellOfRow.length);
  for (let row = 0; row < keys.length; row++) {
    keys[row] = (thread[row] * STATE_COUNT + state[row]) * 2 + isNamed[cellOfRow[row]];
  }
  return keys;
}
