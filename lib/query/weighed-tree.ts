import { NONE } from '@/lib/profile/profile';
import type { Bins } from './bins';
import { functionOfLabel, type CallTree } from './call-tree';
import type { Shape } from './shape';
import { StackIndex } from './stack-index';
import { STATE_COUNT } from './state-sums';

type ValueVisitor = (node: number, state: number, value: number) => void;

/** Some rows of a table, each with a value: what a call tree is weighed by. */
export interface WeighedRows {
  index: StackIndex;
  /** The states below this count in shares. IDLE is the last state, so this is how it is left out. */
  shownStates: number;
  /** The value of each bin, idle ones included. The same array means the same values. */
  weigh(bins: Bins): Float64Array;
}

function findNodesOfSlots(slot: Int32Array): Int32Array {
  const nodes = new Int32Array(slot.at(-1)! + 1);
  for (let node = 0; node < slot.length; node++) nodes[slot[node]] = node;
  return nodes;
}

/** A call tree with a selection's values. A subtree is a range of nodes, so its total is a difference of running sums. */
export class WeighedTree {
  constructor(
    readonly index: StackIndex,
    readonly tree: CallTree,
    /** For each slot and state, the sum of all earlier slots. */
    readonly running: Float64Array,
    private readonly firstState = 0,
    private readonly endState: number = STATE_COUNT,
  ) {}

  /** Without the values of the other states. */
  only(state: number): WeighedTree {
    return new WeighedTree(this.index, this.tree, this.running, state, state + 1);
  }

  total(node: number): number {
    return this.between(node, this.tree.end[node]);
  }

  self(node: number): number {
    return this.between(node, node + 1);
  }

  totalIn(state: number, node: number): number {
    return this.betweenIn(state, node, this.tree.end[node]);
  }

  selfIn(state: number, node: number): number {
    return this.betweenIn(state, node, node + 1);
  }

  /** Calls `visit` for each marked node that has values, from `top` down, without looking below it. */
  outermost(marks: Uint8Array, top: number, visit: (node: number) => void): void {
    const { label, end } = this.tree;
    for (let node = top; node < end[top];) {
      if (!marks[label[node]]) node++;
      else {
        if (this.total(node) > 0) visit(node);
        node = end[node];
      }
    }
  }

  /** Calls `visit` with the node's total in each state that has one. */
  eachTotal(node: number, visit: ValueVisitor): void {
    this.eachState(node, this.tree.slot[node], this.tree.slot[this.tree.end[node]], visit);
  }

  /** The same for the self values of all nodes from `top` down. */
  eachSelf(top: number, visit: ValueVisitor): void {
    const { slot, end } = this.tree;
    const nodes = this.index.rememberFor(this.tree, 'nodes of slots', () => findNodesOfSlots(slot));
    for (let at = slot[top], last = slot[end[top]]; at < last; at++) this.eachState(nodes[at], at, at + 1, visit);
  }

  private eachState(node: number, firstSlot: number, endSlot: number, visit: ValueVisitor): void {
    const { running } = this;
    for (let state = this.firstState; state < this.endState; state++) {
      const value = running[endSlot * STATE_COUNT + state] - running[firstSlot * STATE_COUNT + state];
      if (value !== 0) visit(node, state, value);
    }
  }

  private betweenIn(state: number, first: number, end: number): number {
    if (state < this.firstState || state >= this.endState) return 0;
    const { slot } = this.tree;
    return this.running[slot[end] * STATE_COUNT + state] - this.running[slot[first] * STATE_COUNT + state];
  }

  private between(first: number, end: number): number {
    const { running } = this;
    const from = this.tree.slot[first] * STATE_COUNT;
    const to = this.tree.slot[end] * STATE_COUNT;
    let sum = 0;
    for (let state = this.firstState; state < this.endState; state++)
      sum += running[to + state] - running[from + state];
    return sum;
  }
}

type LatestSums = { values?: Float64Array; shownStates?: number; running: Float64Array };

/**
 * The result holds only until the tree is weighed again: its memory is used again, because fresh memory would cost
 * more than the sums. Two weighings that are needed at once take different `side`s.
 */
export function weighTree(rows: WeighedRows, shape: Shape, side = 0): WeighedTree {
  const { index, shownStates } = rows;
  const tree = index.tree(shape);
  const values = rows.weigh(tree.bins);
  const latest = index.rememberFor(tree, `sums ${side}`, (): LatestSums => {
    return { running: new Float64Array((tree.slot[tree.length] + 1) * STATE_COUNT) };
  });
  if (latest.values !== values || latest.shownStates !== shownStates) {
    fillRunningSums(latest.running.fill(0), tree, values, shownStates);
    Object.assign(latest, { values, shownStates });
  }
  return new WeighedTree(index, tree, latest.running);
}

function fillRunningSums(running: Float64Array, tree: CallTree, values: Float64Array, shownStates: number): void {
  const { slot, nodeOfBin } = tree;
  const { state } = tree.bins;
  for (let bin = 0; bin < state.length; bin++) {
    if (values[bin] === 0 || nodeOfBin[bin] === NONE || state[bin] >= shownStates) continue;
    running[(slot[nodeOfBin[bin]] + 1) * STATE_COUNT + state[bin]] += values[bin];
  }
  for (let at = STATE_COUNT; at < running.length; at++) running[at] += running[at - STATE_COUNT];
}

/** Turns a flag for each function into a flag for each of a tree's labels. */
export function markLabels(tree: CallTree, functions: Uint8Array): Uint8Array {
  const marks = new Uint8Array(tree.labelCount);
  for (let label = 0; label < tree.rootLabel; label++) marks[label] = functions[functionOfLabel(label)];
  return marks;
}
