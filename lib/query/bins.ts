// Millions of samples share far fewer stacks. A bin is all the rows with one stack and one state, so that whatever
// depends only on those two is worked out once for each bin, and not for each row.
import { GrowingTable } from '@/lib/base/columns';
import { TripleInterner } from '@/lib/base/triple-interner';
import { NONE, type SampleTable } from '@/lib/profile/profile';
import { BIT_COUNTS, STATE_COUNT } from './state-sums';

/** Any table whose rows can be put in bins. */
export type StackRows = Pick<SampleTable, 'length' | 'state' | 'stack' | 'thread'>;

export interface Bins {
  length: number;
  stack: Int32Array;
  state: Uint8Array;
  ofRow: Int32Array;
}

/** Bins split further by a group of threads. */
interface GroupedBins extends Bins {
  /** The bin that each was split from. */
  source: Int32Array;
  group: Int32Array;
}

/** In the order of their stacks, and then of their states. */
export function findBins({ length: rowCount, stack, state }: StackRows, stackCount: number): Bins {
  // Both lists start with an entry for NONE. A stack's states are a bit for each that it occurs in.
  const statesOfStack = new Uint8Array(stackCount + 1);
  const firstBinOfStack = new Int32Array(stackCount + 1);
  for (let row = 0; row < rowCount; row++) statesOfStack[stack[row] - NONE] |= 1 << state[row];
  const bins = new GrowingTable({ stack: new Int32Array(), state: new Uint8Array() });
  for (let at = 0; at <= stackCount; at++) {
    firstBinOfStack[at] = bins.length;
    for (let each = 0; each < STATE_COUNT; each++) {
      if (!(statesOfStack[at] & (1 << each))) continue;
      const bin = bins.addRow();
      bins.columns.stack[bin] = at + NONE;
      bins.columns.state[bin] = each;
    }
  }
  const ofRow = new Int32Array(rowCount);
  for (let row = 0; row < rowCount; row++) {
    const at = stack[row] - NONE;
    const earlierStates = statesOfStack[at] & ((1 << state[row]) - 1);
    ofRow[row] = firstBinOfStack[at] + BIT_COUNTS[earlierStates];
  }
  return { length: bins.length, ...bins.finish(), ofRow };
}

export function splitBins(bins: Bins, threadOfRow: Int32Array, groupOfThread: Int32Array): GroupedBins {
  const pairs = new TripleInterner();
  const ofRow = new Int32Array(bins.ofRow.length);
  // Most stacks belong to one group, so the last answer for a bin spares most look-ups.
  const last = new Int32Array(bins.length * 2).fill(NONE);
  for (let row = 0; row < ofRow.length; row++) {
    const bin = bins.ofRow[row];
    const group = groupOfThread[threadOfRow[row]];
    if (last[bin * 2] !== group) {
      last[bin * 2] = group;
      last[bin * 2 + 1] = pairs.intern(bin, group, 0);
    }
    ofRow[row] = last[bin * 2 + 1];
  }
  const source = pairs.first.slice(0, pairs.count);
  return {
    length: pairs.count,
    stack: source.map((bin) => bins.stack[bin]),
    state: Uint8Array.from(source, (bin) => bins.state[bin]),
    ofRow,
    source,
    group: pairs.second.slice(0, pairs.count),
  };
}
