import { encodePath, pathStep, pathSteps } from '@/lib/query/keys';
import type { FlameLabel } from '@/lib/query/prune';
import type { FlameNodes } from '@/lib/views/flame/flame';

/** Where each node of a flame graph lies, in the graph's own values. */
export interface FlameLayout {
  nodes: FlameNodes;
  labels: FlameLabel[];
  depth: Int32Array;
  start: Float64Array;
  /** The first node after this one's subtree. Nodes are in depth-first order, so jumping there skips it. */
  after: Int32Array;
  /** Rows in the whole graph. */
  height: number;
}

export const ROOT = 0;

export function layOut(nodes: FlameNodes, labels: FlameLabel[]): FlameLayout {
  const depth = new Int32Array(nodes.length);
  const start = new Float64Array(nodes.length);
  const after = new Int32Array(nodes.length);
  const nextChildStart = new Float64Array(nodes.length);
  let height = 1;
  for (let node = 1; node < nodes.length; node++) {
    const parent = nodes.parent[node];
    depth[node] = depth[parent] + 1;
    height = Math.max(height, depth[node] + 1);
    start[node] = nextChildStart[node] = nextChildStart[parent];
    nextChildStart[parent] += nodes.total[node];
  }
  for (let node = nodes.length - 1; node >= 0; node--) {
    after[node] ||= node + 1;
    if (node > ROOT) after[nodes.parent[node]] ||= after[node];
  }
  return { nodes, labels, depth, start, after, height };
}

export function labelOf(layout: FlameLayout, node: number): FlameLabel {
  return layout.labels[layout.nodes.label[node]];
}

export function childrenOf({ after }: FlameLayout, node: number): number[] {
  const children: number[] = [];
  for (let child = node + 1; child < after[node]; child = after[child]) children.push(child);
  return children;
}

/** From the root down to the node itself. */
export function lineageOf(layout: FlameLayout, node: number): number[] {
  const lineage: number[] = [];
  for (let at = node; at >= ROOT; at = layout.nodes.parent[at]) lineage.push(at);
  return lineage.reverse();
}

/** The node in row `depth` that covers `value`. */
export function nodeAt(layout: FlameLayout, value: number, depth: number): number | null {
  const { start, after, nodes } = layout;
  for (let node = ROOT; node < nodes.length;) {
    if (value < start[node] || value >= start[node] + nodes.total[node]) node = after[node];
    else if (layout.depth[node] === depth) return node;
    else node++;
  }
  return null;
}

/** Names a node in a way that holds in the address, and under another filter. */
export function pathOf(layout: FlameLayout, node: number): string {
  return encodePath(
    lineageOf(layout, node)
      .slice(1)
      .map((at) => labelOf(layout, at).key),
  );
}

/** The node at `path`, or the last one on the way that this graph has. */
export function nodeOfPath(layout: FlameLayout, path: string): number {
  let node = ROOT;
  for (const step of pathSteps(path)) {
    const child = childrenOf(layout, node).find((at) => pathStep(labelOf(layout, at).key) === step);
    if (child === undefined) break;
    node = child;
  }
  return node;
}

export function widestChild(layout: FlameLayout, node: number): number | null {
  const { total } = layout.nodes;
  return childrenOf(layout, node).reduce<number | null>(
    (best, at) => (best === null || total[at] > total[best] ? at : best),
    null,
  );
}

/** The next node to the right (1) or left (-1) in the same row, among those that show when `zoom` fills the width. */
export function neighbour(
  layout: FlameLayout,
  node: number,
  direction: 1 | -1,
  zoom: number,
  least: number,
): number | null {
  for (let at = node + direction; at > zoom && at < layout.after[zoom]; at += direction) {
    if (layout.depth[at] === layout.depth[node] && layout.nodes.total[at] >= least) return at;
  }
  return null;
}

/** Rows that hold something at least `least` wide under `zoom`. */
export function rowsUnder(layout: FlameLayout, zoom: number, least: number): number {
  let deepest = layout.depth[zoom];
  for (let node = zoom; node < layout.after[zoom];) {
    if (layout.nodes.total[node] < least) node = layout.after[node];
    else deepest = Math.max(deepest, layout.depth[node++]);
  }
  return deepest + 1;
}

/** The outermost matching nodes under `zoom`, the widest first. */
export function matchesUnder(layout: FlameLayout, zoom: number, labels: ReadonlySet<number>): number[] {
  const matches: number[] = [];
  for (let node = zoom; node < layout.after[zoom];) {
    if (labels.has(layout.nodes.label[node])) {
      matches.push(node);
      node = layout.after[node];
    } else node++;
  }
  return matches.sort((a, b) => layout.nodes.total[b] - layout.nodes.total[a]);
}
