import { State } from '@/lib/profile/profile';
import { cellsOf } from './cells';
import { addLeaves, ownLeavesOf } from './leaves';
import type { Selection } from './selection';
import { STATE_COUNT, sumStates } from './state-sums';

// Coverage is always of busy samples: nobody needs symbols for the idle loop.

export const BUSY_STATES = State.IDLE;

export interface LeafCoverage {
  total: number;
  /** Unverified ones included. */
  named: number;
  unverified: number;
}

/** The busy samples' values by their leaf's function and their state. */
export function valuesByLeaf(selection: Selection): Float64Array {
  const { report, samples } = selection;
  const cells = cellsOf(report.profile, samples);
  const sums = new Float64Array(report.names.functions.length * STATE_COUNT);
  addLeaves(sums, ownLeavesOf(report, cells), cells.state, selection.weigh(cells), BUSY_STATES);
  return sums;
}

export function leafCoverage(selection: Selection, byLeaf = valuesByLeaf(selection)): LeafCoverage {
  const coverage = { total: 0, named: 0, unverified: 0 };
  selection.report.names.functions.forEach(({ unknown, unverified }, func) => {
    const value = sumStates(byLeaf, func);
    coverage.total += value;
    if (!unknown) coverage.named += value;
    if (unverified) coverage.unverified += value;
  });
  return coverage;
}
