import { grown } from '@/lib/base/columns';
import { TripleInterner } from '@/lib/base/triple-interner';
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
  /** Most nodes have one child, which is then found without hashing. */
  private firstChild: Int32Array;
  private readonly laterChildren = new TripleInterner();
  private nodeOfLaterChild = new Int32Array(1024);
  private length = 0;

  constructor(rootLabel: number, expectedNodes: number) {
    const column = (): Int32Array => new Int32Array(expectedNodes + 1);
    [this.label, this.parent, this.frame, this.firstChild] = [column(), column(), column(), column()];
    this.add(NONE, rootLabel, NONE);
  }

  child(parent: number, label: number, frame: number): number {
    const first = this.firstChild[parent];
    if (first === ROOT) {
      const node = this.add(parent, label, frame);
      return (this.firstChild[parent] = node);
    }
    if (this.label[first] === label) return first;
    const known = this.laterChildren.count;
    const later = this.laterChildren.intern(parent, label, 0);
    if (later === known) {
      if (later === this.nodeOfLaterChild.length) this.nodeOfLaterChild = grown(this.nodeOfLaterChild, later * 2);
      this.nodeOfLaterChild[later] = this.add(parent, label, frame);
    }
    return this.nodeOfLaterChild[later];
  }

  /** Renumbers the nodes, and with them `nodeOfBin`. */
  finish(nodeOfBin: Int32Array): TreeNodes {
    const { length, parent, label, frame } = this;
    const column = (): Int32Array => new Int32Array(length);
    // A parent was added before its children, so going backwards sums the sizes of subtrees.
    const size = column().fill(1);
    for (let node = length - 1; node > ROOT; node--) size[parent[node]] += size[node];

    const tree = { length, parent: column(), end: column(), label: column(), frame: column(), nodeOfBin };
    const [position, nextChildAt] = [column(), column()];
    for (let node = ROOT; node < length; node++) {
      const at = node === ROOT ? 0 : nextChildAt[parent[node]];
      if (node !== ROOT) nextChildAt[parent[node]] += size[node];
      position[node] = at;
      nextChildAt[node] = at + 1;
      tree.parent[at] = node === ROOT ? NONE : position[parent[node]];
      tree.end[at] = at + size[node];
      tree.label[at] = label[node];
      tree.frame[at] = frame[node];
    }
    for (let bin = 0; bin < nodeOfBin.length; bin++) {
      if (nodeOfBin[bin] !== NONE) nodeOfBin[bin] = position[nodeOfBin[bin]];
    }
    return tree;
  }

  private add(parent: number, label: number, frame: number): number {
    const node = this.length++;
    if (node === this.label.length) {
      this.label = grown(this.label, node * 2);
      this.parent = grown(this.parent, node * 2);
      this.frame = grown(this.frame, node * 2);
      this.firstChild = grown(this.firstChild, node * 2);
    }
    this.label[node] = label;
    this.parent[node] = parent;
    this.frame[node] = frame;
    return node;
  }
}
