import { NONE } from '@/lib/profile/profile';
import type { Report } from '@/lib/profile/report';
import { createCache } from './cache';
import { callTreeOf, type CallTree } from './call-tree';
import type { WeighedRows } from './cells';
import { STATE_COUNT } from './state-sums';
import type { Shape } from './shape';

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

/**
 * Totals by class of function and by state, in which a stack counts once. A class may be one function, or all of an
 * object's. The functions in class NONE cost little, so a few totals come much faster than all.
 */
export function totalByClass(
  { tree, running }: WeighedTree,
  classOfFunction: Int32Array,
  classCount: number,
): Float64Array {
  const { label, end, slot, length } = tree;
  const classOfLabel = new Int32Array(tree.labelCount).fill(NONE);
  for (let at = 0; at < tree.rootLabel; at++) classOfLabel[at] = classOfFunction[at >> 1];
  const total = new Float64Array(classCount * STATE_COUNT);
  if (classOfFunction.every((group) => group === NONE)) return total;
  const countedUntil = new Int32Array(classCount);
  for (let node = 0; node < length; node++) {
    const group = classOfLabel[label[node]];
    if (group < 0 || node < countedUntil[group]) continue;
    countedUntil[group] = end[node];
    const at = group << 2;
    const first = slot[node] << 2;
    const last = slot[end[node]] << 2;
    total[at] += running[last] - running[first];
    total[at + 1] += running[last + 1] - running[first + 1];
    total[at + 2] += running[last + 2] - running[first + 2];
    total[at + 3] += running[last + 3] - running[first + 3];
  }
  return total;
}
