import { picked } from '@/lib/base/columns';
import { NONE } from '@/lib/profile/profile';
import { reorderBins, splitBins, type Bins, type StackRows } from './bins';
import { hasKey } from './function-index';
import type { IndexedReport } from './indexed-report';
import { pathStep, pathSteps } from './keys';
import { orderByKey } from './order-by-key';
import { followPath, type FlameLabel, type Walker } from './prune';
import type { Shape } from './shape';
import { ROOT, TreeBuilder, type SlottedNodes } from './tree-builder';

/**
 * A table's stacks merged by function. It holds no values, so one tree serves every filter.
 * A function's label is twice its index, plus one where it is inlined; the root's and the groups' labels follow those.
 */
export interface CallTree extends SlottedNodes {
  bins: Bins;
  rootLabel: number;
  labelCount: number;
  describe(label: number): FlameLabel;
}

/** The function that a label stands for. */
export function functionOfLabel(label: number): number {
  return label >> 1;
}

export function withSlots(tree: Omit<CallTree, 'slot'>): CallTree {
  const slot = new Int32Array(tree.length + 1);
  const { nodeOfBin } = tree;
  for (let bin = 0; bin < nodeOfBin.length; bin++) if (nodeOfBin[bin] !== NONE) slot[nodeOfBin[bin] + 1] = 1;
  for (let node = 0; node < tree.length; node++) slot[node + 1] += slot[node];
  return { ...tree, slot };
}

export function mergeStacks(report: IndexedReport, bins: Bins, shape: Shape): CallTree {
  const { profile, names } = report;
  const first = shape.unnamedCode ? report.functions.first : report.functions.whole;
  const { parent, frame: frameOf, length } = profile.stacks;
  const { func: funcOf, inlinedCall } = names.frames;
  const { focus, collapse, inlined, hide, hideObjects } = shape;
  const hidden = report.functions.mark(
    (info) => hide.some((key) => hasKey(info, key)) || hideObjects.includes(info.object ?? ''),
  );
  const focused = report.functions.mark((info) => focus !== null && hasKey(info, focus));
  const labels = labelsOf(report);
  const builder = new TreeBuilder(labels.rootLabel, length);
  /** With a focus, a stack is in no node until it reaches that function. */
  const start = focus === null ? ROOT : NONE;

  function descend(node: number, func: number, isInlined: number, frame: number): number {
    if (node === NONE && !focused[func]) return NONE;
    if (node !== NONE && (hidden[func] || (collapse && functionOfLabel(builder.label[node]) === func))) return node;
    return node === NONE ? builder.child(ROOT, func * 2, frame) : builder.child(node, func * 2 + isInlined, frame);
  }

  const used = new Uint8Array(length);
  for (let bin = 0; bin < bins.length; bin++) if (bins.stack[bin] !== NONE) used[bins.stack[bin]] = 1;
  for (let stack = length - 1; stack >= 0; stack--) if (used[stack] && parent[stack] !== NONE) used[parent[stack]] = 1;

  const nodeOfStack = new Int32Array(length);
  const calls: number[] = [];
  for (let stack = 0; stack < length; stack++) {
    if (!used[stack]) continue;
    const frame = frameOf[stack];
    let node = descend(parent[stack] === NONE ? start : nodeOfStack[parent[stack]], first[funcOf[frame]], 0, frame);
    if (inlined) {
      for (let call = inlinedCall[frame]; call !== NONE; call = names.inlinedCalls[call].parent) calls.push(call);
      while (calls.length > 0) node = descend(node, first[names.inlinedCalls[calls.pop()!].func], 1, frame);
    }
    nodeOfStack[stack] = node;
  }

  const nodeOfBin = new Int32Array(bins.length);
  for (let bin = 0; bin < bins.length; bin++) {
    nodeOfBin[bin] = bins.stack[bin] === NONE ? start : nodeOfStack[bins.stack[bin]];
  }
  return withSlots({ ...builder.finish(nodeOfBin), bins, ...labels });
}

/** Made apart from `mergeStacks`, whose working arrays a closure of its own would keep alive. */
export function labelsOf(report: IndexedReport): Pick<CallTree, 'rootLabel' | 'labelCount' | 'describe'> {
  const { infos } = report.functions;
  const rootLabel = infos.length * 2;
  const describe = (label: number): FlameLabel =>
    label < rootLabel
      ? { kind: 'function', inlined: (label & 1) === 1, ...infos[functionOfLabel(label)] }
      : { kind: 'root', key: 'root', name: 'all' };
  return { rootLabel, labelCount: rootLabel + 1, describe };
}

/** Gives each group a node, and under it a copy of the paths that its threads took. */
export function underGroups(report: IndexedReport, table: StackRows, source: CallTree, shape: Shape): CallTree {
  const kind = shape.group!;
  const { groups, ofThread } = report.threadGroups(kind, shape.groupByName);
  const bins = splitBins(source.bins, table.thread, ofThread);
  const binsOfGroup = groups.map((): number[] => []);
  for (let bin = 0; bin < bins.length; bin++) binsOfGroup[bins.group[bin]].push(bin);

  const { rootLabel, describe } = source;
  const builder = new TreeBuilder(rootLabel, source.length + groups.length);
  const nodeOfBin = new Int32Array(bins.length).fill(NONE);
  const copiedFor = new Int32Array(source.length).fill(NONE);
  const copy = new Int32Array(source.length);
  const missing: number[] = [];
  for (let group = 0; group < groups.length; group++) {
    copiedFor[ROOT] = group;
    copy[ROOT] = builder.child(ROOT, rootLabel + 1 + group, NONE);
    for (const bin of binsOfGroup[group]) {
      const leaf = source.nodeOfBin[bins.source[bin]];
      if (leaf === NONE) continue;
      for (let node = leaf; copiedFor[node] !== group; node = source.parent[node]) missing.push(node);
      while (missing.length > 0) {
        const node = missing.pop()!;
        copiedFor[node] = group;
        copy[node] = builder.child(copy[source.parent[node]], source.label[node], source.frame[node]);
      }
      nodeOfBin[bin] = copy[leaf];
    }
  }
  const labels = groups.map(({ key, title }): FlameLabel => ({ kind, key, name: title }));
  const nodes = builder.finish(nodeOfBin);
  // In the order of their nodes, bins are weighed from front to back, which is several times as fast.
  const order = orderByKey(nodes.nodeOfBin, nodes.length);
  return withSlots({
    ...nodes,
    nodeOfBin: picked(nodes.nodeOfBin, order),
    bins: reorderBins(bins, order),
    rootLabel,
    labelCount: rootLabel + 1 + groups.length,
    describe: (label) => labels[label - rootLabel - 1] ?? describe(label),
  });
}

/** The tree of the node that `path` leads to, as the root's only child. Empty if there is no such node. */
export function cutOut(source: CallTree, path: string): CallTree {
  const branch = (node: number): { node: number; total: number } => ({ node, total: source.end[node] - node });
  const walker: Walker<ReturnType<typeof branch>> = {
    root: branch(ROOT),
    children: ({ node }) => childrenOf(source, node).map(branch),
    describe: ({ node }) => source.describe(source.label[node]),
  };
  const steps = pathSteps(path);
  const { node: top } = followPath(walker, steps).at(-1)!;
  if (top === ROOT || pathStep(source.describe(source.label[top]).key) !== steps.at(-1)) {
    return withSlots({ ...source, ...new TreeBuilder(source.rootLabel, 0).finish(source.nodeOfBin.map(() => NONE)) });
  }
  const end = source.end[top];
  const moved = (node: number): number => node - top + 1;
  // The entry before the subtree becomes the root.
  const tree = {
    ...source,
    length: moved(end),
    parent: source.parent.slice(top - 1, end).map(moved),
    end: source.end.slice(top - 1, end).map(moved),
    label: source.label.slice(top - 1, end),
    frame: source.frame.slice(top - 1, end),
    nodeOfBin: source.nodeOfBin.map((node) => (node >= top && node < end ? moved(node) : NONE)),
  };
  tree.parent.set([NONE, ROOT]);
  tree.end[ROOT] = tree.length;
  tree.label[ROOT] = source.rootLabel;
  tree.frame[ROOT] = NONE;
  return withSlots(tree);
}

export function childrenOf({ end }: CallTree, node: number): number[] {
  const children: number[] = [];
  for (let child = node + 1; child < end[node]; child = end[child]) children.push(child);
  return children;
}
