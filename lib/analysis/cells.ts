import { TripleInterner } from '@/lib/base/columns';
import { NONE, type Profile, type SampleTable } from '@/lib/profile/profile';
import { createCache } from './cache';
import { BIT_COUNTS, STATE_COUNT } from './state-sums';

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

/** In the order of their stacks. `known` spares working them out. */
export function cellsOf(profile: Profile, samples: WeighedRows['samples'], known?: Cells): Cells {
  return cellsOfTable(samples, '', () => known ?? findCells(samples, profile.stacks.length));
}

function findCells({ length: rowCount, stack, state }: WeighedRows['samples'], stackCount: number): Cells {
  // By stack, from NONE: a bit for each state that it occurs in, and later, above those, its first cell.
  const entries = new Uint32Array(stackCount + 1);
  for (let row = 0; row < rowCount; row++) entries[stack[row] - NONE] |= 1 << state[row];
  let length = 0;
  for (let at = 0; at < entries.length; at++) length += BIT_COUNTS[entries[at]];
  const cells = {
    length,
    stack: new Int32Array(length),
    state: new Uint8Array(length),
    ofRow: new Int32Array(rowCount),
  };
  for (let at = 0, cell = 0; at < entries.length; at++) {
    const states = entries[at];
    entries[at] |= cell << STATE_COUNT;
    for (let each = 0; states >> each !== 0; each++) {
      if (((states >> each) & 1) === 0) continue;
      cells.stack[cell] = at + NONE;
      cells.state[cell++] = each;
    }
  }
  const { ofRow } = cells;
  for (let row = 0; row < rowCount; row++) {
    const entry = entries[stack[row] - NONE];
    ofRow[row] = (entry >>> STATE_COUNT) + BIT_COUNTS[entry & ((1 << state[row]) - 1)];
  }
  return cells;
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
