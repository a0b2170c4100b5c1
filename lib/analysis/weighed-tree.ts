import type { Report } from '@/lib/profile/report';
import { createCache } from './cache';
import { callTreeOf, type CallTree } from './call-tree';
import type { WeighedRows } from './cells';
import { STATE_COUNT } from './state-sums';
import type { Shape } from './shape';

type ValueVisitor = (node: number, state: number, value: number) => void;

const nodesOfSlots = createCache<Int32Array>();

function findNodesOfSlots(slot: Int32Array): Int32Array {
  const nodes = new Int32Array(slot.at(-1)! + 1);
  for (let node = 0; node < slot.length; node++) nodes[slot[node]] = node;
  return nodes;
}

/** A call tree with a selection's values. A subtree is a range of nodes, so its total is a difference of running sums. */
export class WeighedTree {
  constructor(
    readonly tree: CallTree,
    /** For each slot and state, the sum of all earlier slots. */
    readonly running: Float64Array,
    private readonly firstState = 0,
    private readonly endState: number = STATE_COUNT,
  ) {}

  /** Without the values of the other states. */
  only(state: number): WeighedTree {
    return new WeighedTree(this.tree, this.running, state, state + 1);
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
    const nodes = nodesOfSlots(this.tree, '', () => findNodesOfSlots(slot));
    for (let at = slot[top], last = slot[end[top]]; at < last; at++) this.eachState(nodes[at], at, at + 1, visit);
  }

  private eachState(node: number, firstSlot: number, endSlot: number, visit: ValueVisitor): void {
    const { running } = this;
    for (let state = this.firstState; state < this.endState; state++) {
      const value = running[(endSlot << 2) | state] - running[(firstSlot << 2) | state];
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

const lastWeighed = createCache<{ cellValues?: Float64Array; shownStates?: number; running?: Float64Array }>(2);

/**
 * The result holds only until the tree is weighed again: its memory is used again, because fresh memory would cost
 * more than the sums. Two weighings that are needed at once take different `side`s.
 */
export function weighTree(report: Report, selection: WeighedRows, shape: Shape, side = 0): WeighedTree {
  const tree = callTreeOf(report, selection.samples, shape);
  const cellValues = selection.weigh(tree.cells);
  const { shownStates } = selection;
  const last = lastWeighed(tree, String(side), () => ({}));
  if (last.cellValues !== cellValues || last.shownStates !== shownStates) {
    last.running = last.running?.fill(0) ?? new Float64Array((tree.slot[tree.length] + 1) * STATE_COUNT);
    fillRunningSums(last.running, tree, cellValues, shownStates);
    Object.assign(last, { cellValues, shownStates });
  }
  return new WeighedTree(tree, last.running!);
}

function fillRunningSums(
  running: Float64Array,
  { slot, nodeOfCell, cells }: CallTree,
  values: Float64Array,
  shownStates: number,
): void {
  const { state } = cells;
  for (let cell = 0; cell < state.length; cell++) {
    if (nodeOfCell[cell] < 0 || state[cell] >= shownStates) continue;
    running[((slot[nodeOfCell[cell]] + 1) << 2) | state[cell]] += values[cell];
  }
  let [user, sys, intr, idle] = [0, 0, 0, 0];
  for (let at = 0; at < running.length; at += 4) {
    running[at] = user += running[at];
    running[at + 1] = sys += running[at + 1];
    running[at + 2] = intr += running[at + 2];
    running[at + 3] = idle += running[at + 3];
  }
}

/** Turns a flag for each function into a flag for each of a tree's labels. */
export function markLabels(tree: CallTree, functions: Uint8Array): Uint8Array {
  const marks = new Uint8Array(tree.labelCount);
  for (let label = 0; label < tree.rootLabel; label++) marks[label] = functions[label >> 1];
  return marks;
}
