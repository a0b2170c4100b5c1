import { NONE, type SampleTable } from '@/lib/profile/profile';
import type { Report } from '@/lib/profile/report';
import { createCache } from './cache';
import { cellsOf, type Cells } from './cells';
import { functionIndexOf } from './function-index';
import { STATE_COUNT } from './state-sums';

const leavesOfReport = createCache<WeakMap<Cells, Int32Array>>();
const keysOfLeaves = createCache<Int32Array>();

/** By cell: the function of its leaf, or NONE. */
export function leavesOf(report: Report, cells: Cells): Int32Array {
  const known = leavesOfReport(report, '', () => new WeakMap());
  if (!known.has(cells)) {
    const { first } = functionIndexOf(report.names);
    const [frameOf, funcOf] = [report.profile.stacks.frame, report.names.frames.func];
    known.set(
      cells,
      cells.stack.map((stack) => (stack === NONE ? NONE : first[funcOf[frameOf[stack]]])),
    );
  }
  return known.get(cells)!;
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
