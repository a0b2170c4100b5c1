import { NONE, State } from '@/lib/profile/profile';
import { cellsOf } from './cells';
import { ownLeavesOf } from './leaves';
import type { Selection } from './selection';

// Coverage is always of busy samples: nobody needs symbols for the idle loop.

export const BUSY_STATES = State.IDLE;

export interface LeafCoverage {
  total: number;
  /** Unverified ones included. */
  named: number;
  unverified: number;
}

/** The busy samples' values by their leaf's function and their state: entry `function * BUSY_STATES + state`. */
export function valuesByLeaf(selection: Selection): Float64Array {
  const { report, samples } = selection;
  const byCell = selection.weigh();
  const cells = cellsOf(report.profile, samples);
  const [func, { state }] = [ownLeavesOf(report, cells), cells];
  const sums = new Float64Array(report.names.functions.length * BUSY_STATES);
  for (let cell = 0; cell < byCell.length; cell++) {
    if (state[cell] < BUSY_STATES && func[cell] !== NONE) sums[func[cell] * BUSY_STATES + state[cell]] += byCell[cell];
  }
  return sums;
}

export function busyValue(byLeaf: Float64Array, func: number): number {
  let sum = 0;
  for (let state = 0; state < BUSY_STATES; state++) sum += byLeaf[func * BUSY_STATES + state];
  return sum;
}

export function leafCoverage(selection: Selection, byLeaf = valuesByLeaf(selection)): LeafCoverage {
  const coverage = { total: 0, named: 0, unverified: 0 };
  selection.report.names.functions.forEach(({ unknown, unverified }, func) => {
    const value = busyValue(byLeaf, func);
    coverage.total += value;
    if (!unknown) coverage.named += value;
    if (unverified) coverage.unverified += value;
  });
  return coverage;
}
