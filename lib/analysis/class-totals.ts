// Totals in which a stack counts once for a class of functions. A class may be one function, or all of an object's.
import { NONE } from '@/lib/profile/profile';
import { createPairCache } from './cache';
import type { CallTree } from './call-tree';
import { BIT_COUNTS, STATE_COUNT } from './state-sums';
import { ROOT } from './tree-builder';
import type { WeighedTree } from './weighed-tree';

/**
 * Threes of numbers, for each outermost node of a class and each state below it: the entry of the totals, and the two
 * places in the running sums whose difference it gets. They are in the tree's order, so the sums are read front to back.
 */
type Spans = Int32Array;

const spansOfTree = createPairCache<Spans>();

/** By class and state. Pass the same `classOfFunction` each time: its spans are worked out once, for every filter. */
export function totalByClass(
  { tree, running }: WeighedTree,
  classOfFunction: Int32Array,
  classCount: number,
): Float64Array {
  const spans = spansOfTree(tree, classOfFunction, () => findSpans(tree, classOfFunction, classCount));
  const totals = new Float64Array(classCount * STATE_COUNT);
  addSpans(totals, spans, running);
  return totals;
}

/** Two a turn, because V8 looks each array's memory up on every turn. */
function addSpans(totals: Float64Array, spans: Spans, running: Float64Array): void {
  let at = 0;
  for (; at + 3 < spans.length; at += 6) {
    totals[spans[at]] += running[spans[at + 2]] - running[spans[at + 1]];
    totals[spans[at + 3]] += running[spans[at + 5]] - running[spans[at + 4]];
  }
  if (at < spans.length) totals[spans[at]] += running[spans[at + 2]] - running[spans[at + 1]];
}

function findSpans(tree: CallTree, classOfFunction: Int32Array, classCount: number): Spans {
  if (classOfFunction.every((each) => each === NONE)) return new Int32Array();
  const states = statesBelow(tree);
  const spans = new Int32Array(3 * keepOutermost(tree, classOfFunction, classCount, states));
  const { length, label, end, slot } = tree;
  for (let node = ROOT, at = 0; node < length; node++) {
    for (let left = states[node]; left !== 0; left &= left - 1) {
      const state = 31 - Math.clz32(left & -left);
      spans[at++] = (classOfFunction[label[node] >> 1] << 2) | state;
      spans[at++] = (slot[node] << 2) | state;
      spans[at++] = (slot[end[node]] << 2) | state;
    }
  }
  return spans;
}

/** By node, a bit for each state that occurs at or below it. */
function statesBelow({ length, parent, nodeOfCell, cells }: CallTree): Uint8Array {
  const states = new Uint8Array(length);
  for (let cell = 0; cell < nodeOfCell.length; cell++) {
    if (nodeOfCell[cell] !== NONE) states[nodeOfCell[cell]] |= 1 << cells.state[cell];
  }
  for (let node = length - 1; node > ROOT; node--) states[parent[node]] |= states[node];
  return states;
}

/** Clears `states` for every node but the outermost of each class, and counts the bits that are left. */
function keepOutermost(tree: CallTree, classOfFunction: Int32Array, classCount: number, states: Uint8Array): number {
  const { length, label, end, rootLabel } = tree;
  const countedUntil = new Int32Array(classCount);
  let count = 0;
  for (let node = ROOT; node < length; node++) {
    const own = label[node] < rootLabel ? classOfFunction[label[node] >> 1] : NONE;
    if (own === NONE || node < countedUntil[own]) states[node] = 0;
    else {
      countedUntil[own] = end[node];
      count += BIT_COUNTS[states[node]];
    }
  }
  return count;
}
