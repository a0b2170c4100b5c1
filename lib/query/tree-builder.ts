import { grown } from '@/lib/base/columns';
import { PairMap } from '@/lib/base/pair-map';
import { NONE } from '@/lib/profile/profile';

export const ROOT = 0;

/** Nodes in depth-first order, so that a node's subtree is the range from it up to its `end`. */
export interface TreeNodes {
  length: number;
  parent: Int32Array;
  end: Int32Array;
  label: Int32Array;
  /** One of the frames that were merged into the node. */
  frame: Int32Array;
  /** NONE for bins that the tree leaves out. */
  nodeOfBin: Int32Array;
}

export interface SlottedNodes extends TreeNodes {
  /**
   * Most nodes are only passed through, so room for values, a slot, goes only to those in which a stack ends. This is how
   * many earlier nodes have one. It is one entry longer than the tree.
   */
  slot: Int32Array;
}

/** Merges paths of labels into a tree. */
export class TreeBuilder {
  label: Int32Array;
  parent: Int32Array;
  private frame: Int32Array;
  /** The children that do not follow their parents, by parent and label. A new path adds its nodes in a row, so most do. */
  private readonly branches = new PairMap();
  private length = 0;

  constructor(rootLabel: number, expectedNodes: number) {
    const column = (): Int32Array => new Int32Array(expectedNodes + 1);
    [this.label, this.parent, this.frame] = [column(), column(), column()];
    this.add(NONE, rootLabel, NONE);
  }

  child(parent: number, label: number, frame: number): number {
    const next = parent + 1;
    if (next === this.length) return this.add(parent, label, frame);
    if (this.parent[next] === parent && this.label[next] === label) return next;
    return this.branches.get(parent, label) ?? this.branches.add(parent, label, this.add(parent, label, frame));
  }

  /** Renumbers the nodes, and with them `nodeOfBin`. Each loop is short, so that it waits for many nodes at once. */
  finish(nodeOfBin: Int32Array): TreeNodes {
    const { length, parent } = this;
    const { position, size } = layOut(parent, length);
    const tree = {
      length,
      parent: scattered(parent, position),
      end: scattered(size, position),
      label: scattered(this.label, position),
      frame: scattered(this.frame, position),
      nodeOfBin,
    };
    for (let node = ROOT; node < length; node++) tree.end[node] += node;
    renumber(tree.parent, position);
    renumber(nodeOfBin, position);
    return tree;
  }

  private add(parent: number, label: number, frame: number): number {
    const node = this.length++;
    if (node === this.label.length) {
      this.label = grown(this.label, node * 2);
      this.parent = grown(this.parent, node * 2);
      this.frame = grown(this.frame, node * 2);
    }
    this.label[node] = label;
    this.parent[node] = parent;
    this.frame[node] = frame;
    return node;
  }
}

/** Each node's place in depth-first order, with siblings in the order they were added, and the size of its subtree. */
function layOut(parent: Int32Array, length: number): Record<'position' | 'size', Int32Array> {
  const size = new Int32Array(length).fill(1);
  const position = new Int32Array(length);
  // A parent was added before its children, so going backwards sums the sizes of subtrees. Meanwhile `position` says how far
  // before the end of its parent's subtree a node is.
  for (let node = length - 1; node > ROOT; node--) {
    size[parent[node]] += size[node];
    position[node] = size[parent[node]] - 1;
  }
  for (let node = ROOT + 1; node < length; node++) {
    position[node] = position[parent[node]] + size[parent[node]] - position[node];
  }
  return { position, size };
}

function scattered(column: Int32Array, position: Int32Array): Int32Array {
  const result = new Int32Array(position.length);
  for (let node = ROOT; node < position.length; node++) result[position[node]] = column[node];
  return result;
}

function renumber(nodes: Int32Array, position: Int32Array): void {
  for (let at = 0; at < nodes.length; at++) if (nodes[at] !== NONE) nodes[at] = position[nodes[at]];
}
