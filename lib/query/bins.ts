// Millions of samples share far fewer stacks. A bin is all the rows with one stack and one state, so that whatever
// depends only on those two is worked out once for each bin, and not for each row.
import { picked } from '@/lib/base/columns';
import { TripleInterner } from '@/lib/base/triple-interner';
import { NONE, type SampleTable } from '@/lib/profile/profile';
import { STATE_COUNT } from './state-sums';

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

const WORD_BITS = 32;

/** Numbers the pairs of a stack and a state from 0, with those of NONE first. */
export const pairOf = (stack: number, state: number): number => (stack - NONE) * STATE_COUNT + state;

/**
 * In the order of their stacks, and then of their states. Each pair of the two has a bit, which is set if it occurs, so a
 * bin's number is the count of set bits before its own. Millions of bits fit in the processor's cache, and numbers do not.
 */
export function findBins(table: StackRows, stackCount: number): Bins {
  const occurs = markPairs(table, stackCount);
  const binsBeforeWord = new Int32Array(occurs.length + 1);
  for (let word = 0; word < occurs.length; word++) {
    binsBeforeWord[word + 1] = binsBeforeWord[word] + countBits(occurs[word]);
  }
  const { length, stack, state } = listPairs(occurs, binsBeforeWord[occurs.length]);
  return new LazyBins(length, stack, state, () => binsOfRows(table, occurs, binsBeforeWord));
}

/** A report that is never filtered may do without `ofRow`. */
class LazyBins implements Bins {
  private found: Int32Array | undefined;

  constructor(
    readonly length: number,
    readonly stack: Int32Array,
    readonly state: Uint8Array,
    private readonly findOfRow: () => Int32Array,
  ) {}

  get ofRow(): Int32Array {
    return (this.found ??= this.findOfRow());
  }
}

function markPairs({ length, stack, state }: StackRows, stackCount: number): Int32Array {
  const occurs = new Int32Array(Math.ceil(pairOf(stackCount, 0) / WORD_BITS));
  for (let row = 0; row < length; row++) {
    const pair = pairOf(stack[row], state[row]);
    occurs[wordOf(pair)] |= bitOf(pair);
  }
  return occurs;
}

function listPairs(occurs: Int32Array, length: number): Omit<Bins, 'ofRow'> {
  const [stack, state] = [new Int32Array(length), new Uint8Array(length)];
  for (let pair = 0, bin = 0; bin < length; pair++) {
    if (!(occurs[wordOf(pair)] & bitOf(pair))) continue;
    stack[bin] = Math.floor(pair / STATE_COUNT) + NONE;
    state[bin++] = pair % STATE_COUNT;
  }
  return { length, stack, state };
}

function binsOfRows({ length, stack, state }: StackRows, occurs: Int32Array, binsBeforeWord: Int32Array): Int32Array {
  const ofRow = new Int32Array(length);
  for (let row = 0; row < length; row++) {
    const pair = pairOf(stack[row], state[row]);
    const lowerBits = ~(-1 << (pair % WORD_BITS));
    ofRow[row] = binsBeforeWord[wordOf(pair)] + countBits(occurs[wordOf(pair)] & lowerBits);
  }
  return ofRow;
}

function wordOf(pair: number): number {
  return pair >>> 5;
}

function bitOf(pair: number): number {
  return 1 << (pair % WORD_BITS);
}

/** Sums the bits in twos, then in fours, then in bytes; the product adds the bytes up in the top one. */
function countBits(word: number): number {
  const twos = word - ((word >>> 1) & 0x55555555);
  const fours = (twos & 0x33333333) + ((twos >>> 2) & 0x33333333);
  return Math.imul((fours + (fours >>> 4)) & 0x0f0f0f0f, 0x01010101) >>> 24;
}

export function splitBins(bins: Bins, threadOfRow: Int32Array, groupOfThread: Int32Array): GroupedBins {
  const pairs = new TripleInterner();
  const { ofRow: binOfRow } = bins;
  const ofRow = new Int32Array(binOfRow.length);
  // Most stacks belong to one group, so the last answer for a bin spares most look-ups.
  const last = new Int32Array(bins.length * 2).fill(NONE);
  for (let row = 0; row < ofRow.length; row++) {
    const bin = binOfRow[row];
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
    stack: picked(bins.stack, source),
    state: picked(bins.state, source),
    ofRow,
    source,
    group: pairs.second.slice(0, pairs.count),
  };
}

/** The same bins, numbered as `order` lists them. Spoils the `ofRow` of `bins`. */
export function reorderBins({ length, stack, state, ofRow }: Bins, order: Int32Array): Bins {
  const newNumbers = new Int32Array(length);
  for (let bin = 0; bin < length; bin++) newNumbers[order[bin]] = bin;
  for (let row = 0; row < ofRow.length; row++) ofRow[row] = newNumbers[ofRow[row]];
  return { length, stack: picked(stack, order), state: picked(state, order), ofRow };
}
