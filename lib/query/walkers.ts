import { NONE } from '@/lib/profile/profile';
import { childrenOf } from './call-tree';
import type { FlameLabel, Walker } from './prune';
import { STATE_COUNT, sumStates } from './state-sums';
import { ROOT } from './tree-builder';
import type { WeighedTree } from './weighed-tree';

export interface FlameBranch {
  label: number;
  total: number;
  self: number;
  frame: number;
}

export interface FlameWalker<Branch extends FlameBranch = FlameBranch> extends Walker<Branch> {
  totalIn(state: number, branch: Branch): number;
  /** The value of the stacks that have a marked label at or below the branch. */
  matched(marks: Uint8Array, branch: Branch): number;
}

interface NodeBranch extends FlameBranch {
  node: number;
}

/** Callers first. */
export function topDown(weighed: WeighedTree): FlameWalker<NodeBranch> {
  const { label, frame, end, describe } = weighed.tree;
  const branchOf = (node: number, total: number): NodeBranch => {
    return { node, total, label: label[node], self: weighed.self(node), frame: frame[node] };
  };
  return {
    root: branchOf(ROOT, weighed.total(ROOT)),
    children({ node }, least) {
      const children: NodeBranch[] = [];
      for (let child = node + 1; child < end[node]; child = end[child]) {
        const total = weighed.total(child);
        if (total > 0 && total >= least) children.push(branchOf(child, total));
      }
      return children;
    },
    describe: (branch) => describe(branch.label),
    totalIn: (state, { node }) => weighed.totalIn(state, node),
    matched(marks, { node }) {
      let sum = 0;
      weighed.outermost(marks, node, (match) => (sum += weighed.total(match)));
      return sum;
    },
  };
}

interface ItemBranch extends FlameBranch {
  states: number[];
  /** The items that belong to none of `children` yet. */
  start: number;
  end: number;
  /** The node of the call tree at which its stacks end: the root, or their group. */
  top: number;
  children: ItemBranch[] | null;
}

/** An item is a node times STATE_COUNT, plus a state. */
const nodeOfItem = (item: number): number => item >> 2;
const stateOfItem = (item: number): number => item & 3;

/**
 * Leaves first. No inverted tree is built: each stack is an item that points at its next frame upwards, and a branch
 * is a range of items, which is split among its callers when they are asked for.
 */
export class BottomUp implements FlameWalker<ItemBranch> {
  readonly root: ItemBranch;
  /** An item's next node and its state in one number: see `nodeOfItem`. */
  private readonly next: Int32Array;
  private readonly value: Float64Array;
  private count = 0;
  private readonly movedNext: Int32Array;
  private readonly movedValue: Float64Array;
  private readonly childOfItem: Int32Array;
  /** By label, and zero between splits. */
  private readonly sums: Float64Array;
  private readonly childNumber: Int32Array;

  /** With `from`, stacks start at their outermost marked label and not at their leaf: the callers of a function. */
  constructor(
    private readonly weighed: WeighedTree,
    from: Uint8Array | null = null,
  ) {
    const { tree } = weighed;
    const { length } = tree.bins;
    [this.next, this.movedNext] = [new Int32Array(length), new Int32Array(length)];
    [this.value, this.movedValue] = [new Float64Array(length), new Float64Array(length)];
    this.childOfItem = new Int32Array(length);
    this.sums = new Float64Array(tree.labelCount);
    this.childNumber = new Int32Array(tree.labelCount);
    const isGrouped = tree.length > 1 && tree.label[ROOT + 1] > tree.rootLabel;
    if (isGrouped) {
      const groups = childrenOf(tree, ROOT).map((group) => this.topBranch(group, from));
      const states = Array.from({ length: STATE_COUNT }, (_, state) => weighed.totalIn(state, ROOT));
      const children = groups.filter(({ total }) => total > 0);
      this.root = { ...this.branch(tree.rootLabel, NONE, ROOT), total: weighed.total(ROOT), states, children };
    } else this.root = this.topBranch(ROOT, from);
  }

  children(branch: ItemBranch, least: number): ItemBranch[] {
    return (branch.children ??= this.split(branch, least));
  }

  describe(branch: ItemBranch): FlameLabel {
    return this.weighed.tree.describe(branch.label);
  }

  totalIn(state: number, branch: ItemBranch): number {
    return branch.states[state];
  }

  matched(marks: Uint8Array, top: ItemBranch): number {
    const { label, parent, length } = this.weighed.tree;
    const atOrAbove = new Uint8Array(length);
    for (let node = ROOT + 1; node < length; node++) {
      const isGroup = parent[node] === ROOT && label[node] > this.weighed.tree.rootLabel;
      if (!isGroup) atOrAbove[node] = marks[label[node]] | atOrAbove[parent[node]];
    }
    let sum = 0;
    const pending = [top];
    for (let branch = pending.pop(); branch; branch = pending.pop()) {
      if (marks[branch.label]) sum += branch.total;
      else {
        for (let at = branch.start; at < branch.end; at++)
          if (atOrAbove[nodeOfItem(this.next[at])]) sum += this.value[at];
        for (const child of branch.children ?? []) pending.push(child);
      }
    }
    return sum;
  }

  private branch(label: number, frame: number, top: number): ItemBranch {
    return { label, total: 0, self: 0, frame, states: [0, 0, 0, 0], start: 0, end: 0, top, children: null };
  }

  private topBranch(top: number, from: Uint8Array | null): ItemBranch {
    const { weighed } = this;
    const { label } = weighed.tree;
    const branch = this.branch(label[top], NONE, top);
    branch.start = this.count;
    const { next, value: values } = this;
    const sums = new Float64Array(STATE_COUNT);
    let count = this.count;
    const addItem = (node: number, state: number, value: number): void => {
      sums[state] += value;
      if (node === top) branch.self += value;
      else {
        next[count] = node * STATE_COUNT + state;
        values[count++] = value;
      }
    };
    if (from) weighed.outermost(from, top, (node) => weighed.eachTotal(node, addItem));
    else weighed.eachSelf(top, addItem);
    this.count = count;
    branch.states = [...sums];
    branch.total = sumStates(sums, 0);
    branch.end = this.count;
    return branch;
  }

  private split(branch: ItemBranch, least: number): ItemBranch[] {
    const { next, value, movedNext, movedValue, sums, childNumber, childOfItem } = this;
    const { label, parent, frame } = this.weighed.tree;
    const { start, end, top } = branch;
    movedNext.set(next.subarray(start, end), start);
    movedValue.set(value.subarray(start, end), start);
    const seen: number[] = [];
    for (let at = start; at < end; at++) {
      // `next` is rewritten below, so until then it holds the item's label.
      const own = label[nodeOfItem(next[at])];
      next[at] = own;
      if (sums[own] === 0) seen.push(own);
      sums[own] += value[at];
    }

    const children: ItemBranch[] = [];
    let rest = 0;
    for (let at = start; at < end; at++) {
      const own = next[at];
      if (sums[own] < least) rest++;
      else {
        childNumber[own] ||= children.push(this.branch(own, frame[nodeOfItem(movedNext[at])], top));
        children[childNumber[own] - 1].end++;
      }
      childOfItem[at] = childNumber[own];
    }
    for (const own of seen) sums[own] = childNumber[own] = 0;

    // Each child's `end` has counted its items. Now it gets a range of that size, which is empty so far.
    let nextFree = start + rest;
    for (const child of children) {
      const size = child.end;
      child.start = child.end = nextFree;
      nextFree += size;
    }
    branch.end = start;
    for (let at = start; at < end; at++) {
      let item = movedNext[at];
      let owner = branch;
      if (childOfItem[at] > 0) {
        owner = children[childOfItem[at] - 1];
        owner.total += movedValue[at];
        owner.states[stateOfItem(item)] += movedValue[at];
        const caller = parent[nodeOfItem(item)];
        if (caller === top) {
          owner.self += movedValue[at];
          continue;
        }
        item = caller * STATE_COUNT + stateOfItem(item);
      }
      next[owner.end] = item;
      value[owner.end++] = movedValue[at];
    }
    return children;
  }
}
