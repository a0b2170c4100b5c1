import { NONE } from '@/lib/profile/profile';
import type { Report } from '@/lib/profile/report';
import { createCache } from './cache';
import { cellsOf, splitCells, type Cells, type WeighedRows } from './cells';
import { functionIndexOf, hasKey, markFunctions } from './function-index';
import { pathStep, pathSteps } from './keys';
import { followPath, type Walker } from './prune';
import type { FlameLabel } from './results';
import { PLAIN_SHAPE, type Shape } from './shape';
import { groupThreads } from './thread-groups';
import { ROOT, TreeBuilder, type SlottedNodes } from './tree-builder';

/**
 * A table's stacks merged by function. It holds no values, so one tree serves every filter.
 * A function's label is twice its index, plus one where it is inlined; the root's and the groups' labels follow those.
 */
export interface CallTree extends SlottedNodes {
  cells: Cells;
  rootLabel: number;
  labelCount: number;
  describe(label: number): FlameLabel;
}

type Table = WeighedRows['samples'];

const treesOfReport = createCache<object>(4);
const trees = createCache<CallTree>(4);
const plainTrees = createCache<CallTree>();

export function callTreeOf(report: Report, table: Table, wanted: Shape): CallTree {
  const shape = { ...wanted, inlined: wanted.inlined && report.names.inlinedCalls.length > 0 };
  return remembered(report, table, shape, () => {
    if (shape.subtree) return cutOut(callTreeOf(report, table, { ...shape, subtree: null }), shape.subtree);
    if (shape.group) return underGroups(report, table, shape);
    return mergeStacks(report, cellsOf(report.profile, table), shape);
  });
}

/** Spares working out the tree of PLAIN_SHAPE. */
export function presetPlainTree(report: Report, table: Table, cells: Cells, nodes: SlottedNodes): void {
  remembered(report, table, PLAIN_SHAPE, () => ({ ...nodes, cells, ...labelsOf(report) }));
}

function remembered(report: Report, table: Table, shape: Shape, make: () => CallTree): CallTree {
  const key = JSON.stringify(shape);
  // A report with other names may share the table, so trees belong to the pair.
  const owner = treesOfReport(report, tableId(table), () => ({}));
  return (key === JSON.stringify(PLAIN_SHAPE) ? plainTrees : trees)(owner, key, make);
}

let tableCount = 0;
const tableIds = createCache<string>();
const tableId = (table: Table): string => tableIds(table, '', () => String(tableCount++));

function withSlots(tree: Omit<CallTree, 'slot'>): CallTree {
  const slot = new Int32Array(tree.length + 1);
  const { nodeOfCell } = tree;
  for (let cell = 0; cell < nodeOfCell.length; cell++) if (nodeOfCell[cell] !== NONE) slot[nodeOfCell[cell] + 1] = 1;
  for (let node = 0; node < tree.length; node++) slot[node + 1] += slot[node];
  return { ...tree, slot };
}

function mergeStacks(report: Report, cells: Cells, shape: Shape): CallTree {
  const { profile, names } = report;
  const { first } = functionIndexOf(names);
  const { parent, frame: frameOf, length } = profile.stacks;
  const { func: funcOf, inlinedCall } = names.frames;
  const { focus, collapse, inlined, hide, hideObjects } = shape;
  const hidden = markFunctions(
    names,
    (info) => hide.some((key) => hasKey(info, key)) || hideObjects.includes(info.object ?? ''),
  );
  const focused = markFunctions(names, (info) => focus !== null && hasKey(info, focus));
  const labels = labelsOf(report);
  const builder = new TreeBuilder(labels.rootLabel, length);
  /** With a focus, a stack is in no node until it reaches that function. */
  const start = focus === null ? ROOT : NONE;

  function descend(node: number, func: number, isInlined: number, frame: number): number {
    if (node === NONE && !focused[func]) return NONE;
    if (node !== NONE && (hidden[func] || (collapse && builder.label[node] >> 1 === func))) return node;
    return node === NONE ? builder.child(ROOT, func * 2, frame) : builder.child(node, func * 2 + isInlined, frame);
  }

  const used = new Uint8Array(length);
  for (let cell = 0; cell < cells.length; cell++) if (cells.stack[cell] !== NONE) used[cells.stack[cell]] = 1;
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

  const nodeOfCell = new Int32Array(cells.length);
  for (let cell = 0; cell < cells.length; cell++) {
    nodeOfCell[cell] = cells.stack[cell] === NONE ? start : nodeOfStack[cells.stack[cell]];
  }
  return withSlots({ ...builder.finish(nodeOfCell), cells, ...labels });
}

/** Made apart from `mergeStacks`, whose working arrays a closure of its own would keep alive. */
function labelsOf({ names }: Report): Pick<CallTree, 'rootLabel' | 'labelCount' | 'describe'> {
  const { infos } = functionIndexOf(names);
  const rootLabel = infos.length * 2;
  const describe = (label: number): FlameLabel =>
    label < rootLabel
      ? { kind: 'function', inlined: (label & 1) === 1, ...infos[label >> 1] }
      : { kind: 'root', key: 'root', name: 'all' };
  return { rootLabel, labelCount: rootLabel + 1, describe };
}

/** Gives each group a node, and under it a copy of the paths that its threads took. */
function underGroups(report: Report, table: Table, shape: Shape): CallTree {
  const kind = shape.group!;
  const source = callTreeOf(report, table, { ...shape, group: null, groupByName: false });
  const { groups, ofThread } = groupThreads(report.profile, kind, shape.groupByName);
  const cells = splitCells(source.cells, table.thread, ofThread);
  const cellsOfGroup = groups.map((): number[] => []);
  for (let cell = 0; cell < cells.length; cell++) cellsOfGroup[cells.group[cell]].push(cell);

  const { rootLabel, describe } = source;
  const builder = new TreeBuilder(rootLabel, source.length + groups.length);
  const nodeOfCell = new Int32Array(cells.length).fill(NONE);
  const copiedFor = new Int32Array(source.length).fill(NONE);
  const copy = new Int32Array(source.length);
  const missing: number[] = [];
  for (let group = 0; group < groups.length; group++) {
    copiedFor[ROOT] = group;
    copy[ROOT] = builder.child(ROOT, rootLabel + 1 + group, NONE);
    for (const cell of cellsOfGroup[group]) {
      const leaf = source.nodeOfCell[cells.source[cell]];
      if (leaf === NONE) continue;
      for (let node = leaf; copiedFor[node] !== group; node = source.parent[node]) missing.push(node);
      while (missing.length > 0) {
        const node = missing.pop()!;
        copiedFor[node] = group;
        copy[node] = builder.child(copy[source.parent[node]], source.label[node], source.frame[node]);
      }
      nodeOfCell[cell] = copy[leaf];
    }
  }
  const labels = groups.map(({ key, title }): FlameLabel => ({ kind, key, name: title }));
  return withSlots({
    ...builder.finish(nodeOfCell),
    cells,
    rootLabel,
    labelCount: rootLabel + 1 + groups.length,
    describe: (label) => labels[label - rootLabel - 1] ?? describe(label),
  });
}

/** The tree of the node that `path` leads to, as the root's only child. Empty if there is no such node. */
function cutOut(source: CallTree, path: string): CallTree {
  const branch = (node: number): { node: number; total: number } => ({ node, total: source.end[node] - node });
  const walker: Walker<ReturnType<typeof branch>> = {
    root: branch(ROOT),
    children: ({ node }) => childrenOf(source, node).map(branch),
    describe: ({ node }) => source.describe(source.label[node]),
  };
  const steps = pathSteps(path);
  const { node: top } = followPath(walker, steps).at(-1)!;
  if (top === ROOT || pathStep(source.describe(source.label[top]).key) !== steps.at(-1)) {
    return withSlots({ ...source, ...new TreeBuilder(source.rootLabel, 0).finish(source.nodeOfCell.map(() => NONE)) });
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
    nodeOfCell: source.nodeOfCell.map((node) => (node >= top && node < end ? moved(node) : NONE)),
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
