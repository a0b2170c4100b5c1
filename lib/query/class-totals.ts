// Totals in which a stack counts once for a class of functions. A class may be one function, or all of an object's.
import { NONE } from '@/lib/profile/profile';
import { functionOfLabel, type CallTree } from './call-tree';
import { Remembering } from './remembering';
import { BIT_COUNTS, STATE_COUNT } from './state-sums';
import { ROOT } from './tree-builder';
import { markLabels, type WeighedTree } from './weighed-tree';

/**
 * Threes of numbers, for each outermost node of a class and each state below it: the entry of the totals, and the two
 * entries of the running sums whose difference it gets. They are in the tree's order, so the sums are read front to back.
 */
type Spans = Int32Array;

/** By class and state. Pass the same `classOfFunction` each time: its spans are worked out once, for every filter. */
export function totalByClass(
  { index, tree, running }: WeighedTree,
  classOfFunction: Int32Array,
  classCount: number,
): Float64Array {
  const ofTree = index.rememberFor(tree, 'spans', () => new Remembering());
  const spans = ofTree.rememberFor(classOfFunction, '', () => findSpans(tree, classOfFunction, classCount));
  const totals = new Float64Array(classCount * STATE_COUNT);
  for (let at = 0; at < spans.length; at += 3) totals[spans[at]] += running[spans[at + 2]] - running[spans[at + 1]];
  return totals;
}

/**
 * By function and state, for the marked functions alone. For a few of them, or for a single filter, it is less work than
 * `totalByClass`.
 */
export function totalByFunction(
  { tree, running }: WeighedTree,
  marks: Uint8Array,
  functionCount: number,
): Float64Array {
  const { length, label, end, slot } = tree;
  const markedLabels = markLabels(tree, marks);
  const countedUntil = new Int32Array(functionCount);
  const totals = new Float64Array(functionCount * STATE_COUNT);
  for (let node = ROOT; node < length; node++) {
    if (!markedLabels[label[node]]) continue;
    const func = functionOfLabel(label[node]);
    if (node < countedUntil[func]) continue;
    countedUntil[func] = end[node];
    const before = slot[node] * STATE_COUNT;
    const after = slot[end[node]] * STATE_COUNT;
    for (let state = 0; state < STATE_COUNT; state++) {
      totals[func * STATE_COUNT + state] += running[after + state] - running[before + state];
    }
  }
  return totals;
}

function findSpans(tree: CallTree, classOfFunction: Int32Array, classCount: number): Spans {
  if (classOfFunction.every((each) => each === NONE)) return new Int32Array();
  const states = statesBelow(tree);
  const spans = new Int32Array(3 * keepOutermost(tree, classOfFunction, classCount, states));
  const { length, label, end, slot } = tree;
  for (let node = ROOT, at = 0; node < length; node++) {
    for (let state = 0; state < STATE_COUNT; state++) {
      if (!(states[node] & (1 << state))) continue;
      spans[at++] = classOfFunction[functionOfLabel(label[node])] * STATE_COUNT + state;
      spans[at++] = slot[node] * STATE_COUNT + state;
      spans[at++] = slot[end[node]] * STATE_COUNT + state;
    }
  }
  return spans;
}

/** By node, a bit for each state that occurs at or below it. */
function statesBelow({ length, parent, nodeOfBin, bins }: CallTree): Uint8Array {
  const states = new Uint8Array(length);
  for (let bin = 0; bin < nodeOfBin.length; bin++) {
    if (nodeOfBin[bin] !== NONE) states[nodeOfBin[bin]] |= 1 << bins.state[bin];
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
    const own = label[node] < rootLabel ? classOfFunction[functionOfLabel(label[node])] : NONE;
    if (own === NONE || node < countedUntil[own]) states[node] = 0;
    else {
      countedUntil[own] = end[node];
      count += BIT_COUNTS[states[node]];
    }
  }
  return count;
}
