import { grown, TripleInterner } from '@/lib/base/columns';
import { NONE, type Profile, type SampleTable } from '@/lib/profile/profile';
import { createCache } from './cache';
import { STATE_COUNT } from './state-sums';

/** Some rows of a table, each with a value: what a call tree is weighed by. */
export interface WeighedRows {
  samples: Pick<SampleTable, 'length' | 'state' | 'stack' | 'thread'>;
  /** The states below this count in shares. IDLE is the last state, so this is how it is left out. */
  shownStates: number;
  /** The value of each cell, idle ones included. The same array means the same values. */
  weigh(cells: Cells): Float64Array;
}

/** The distinct (stack, state) pairs of a table's rows, so that later work is done once for each and not for each row. */
export interface Cells {
  length: number;
  stack: Int32Array;
  state: Uint8Array;
  ofRow: Int32Array;
}

/** Cells split further by a group of threads. */
interface GroupedCells extends Cells {
  /** The cell that each was split from. */
  source: Int32Array;
  group: Int32Array;
}

const cellsOfTable = createCache<Cells>();

export function cellsOf(profile: Profile, samples: WeighedRows['samples']): Cells {
  return cellsOfTable(samples, '', () => {
    const { stack, state } = samples;
    const ofRow = new Int32Array(samples.length);
    const stride = profile.stacks.length + 1;
    // Most of this is never touched, and so takes no memory. It holds a cell's number plus one.
    const known = new Int32Array(stride * STATE_COUNT);
    let stacks = new Int32Array(1024);
    let states = new Uint8Array(1024);
    let length = 0;
    for (let row = 0; row < ofRow.length; row++) {
      const at = state[row] * stride + stack[row] - NONE;
      if (known[at] === 0) {
        if (length === stacks.length) [stacks, states] = [grown(stacks, length * 2), grown(states, length * 2)];
        stacks[length] = stack[row];
        states[length] = state[row];
        known[at] = ++length;
      }
      ofRow[row] = known[at] - 1;
    }
    return { length, stack: stacks.subarray(0, length), state: states.subarray(0, length), ofRow };
  });
}

export function splitCells(cells: Cells, threadOfRow: Int32Array, groupOfThread: Int32Array): GroupedCells {
  const pairs = new TripleInterner();
  const ofRow = new Int32Array(cells.ofRow.length);
  // Most stacks belong to one group, so the last answer for a cell spares most look-ups.
  const last = new Int32Array(cells.length * 2).fill(NONE);
  for (let row = 0; row < ofRow.length; row++) {
    const cell = cells.ofRow[row];
    const group = groupOfThread[threadOfRow[row]];
    if (last[cell * 2] !== group) {
      last[cell * 2] = group;
      last[cell * 2 + 1] = pairs.intern(cell, group, 0);
    }
    ofRow[row] = last[cell * 2 + 1];
  }
  const source = pairs.first.slice(0, pairs.count);
  return {
    length: pairs.count,
    stack: source.map((cell) => cells.stack[cell]),
    state: Uint8Array.from(source, (cell) => cells.state[cell]),
    ofRow,
    source,
    group: pairs.second.slice(0, pairs.count),
  };
}
