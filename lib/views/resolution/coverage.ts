import { State } from '@/lib/profile/profile';
import type { Selection } from '@/lib/query/selection';
import { sumStates } from '@/lib/query/state-sums';
import { sumLeaves } from '../cpu/function-sums';

// Coverage is always of busy samples: nobody needs symbols for the idle loop.

export const BUSY_STATES = State.IDLE;

export interface LeafCoverage {
  total: number;
  /** Unverified ones included. */
  named: number;
  unverified: number;
}

export function leafCoverage(selection: Selection, byLeaf = sumLeaves(selection, BUSY_STATES)): LeafCoverage {
  const coverage = { total: 0, named: 0, unverified: 0 };
  selection.report.names.functions.forEach(({ unknown, unverified }, func) => {
    const value = sumStates(byLeaf, func);
    coverage.total += value;
    if (!unknown) coverage.named += value;
    if (unverified) coverage.unverified += value;
  });
  return coverage;
}
