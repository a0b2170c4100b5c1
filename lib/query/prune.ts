import TinyQueue from 'tinyqueue';
import type { FunctionInfo } from './function-index';
import { pathStep } from './keys';
import type { Grouping } from './shape';

/** What a node of a flame graph stands for. A `wait` and a `cause` are parts of a wait chain. */
export type FlameLabel =
  | ({ kind: 'function'; inlined: boolean } & FunctionInfo)
  | { kind: 'root' | Grouping | 'wait' | 'cause'; key: string; name: string };

/** A tree whose nodes are made as they are asked for, so that only the visible part of a huge one is ever built. */
export interface Walker<Branch extends { total: number }> {
  root: Branch;
  /** Those with a total of at least `least`. It may return narrower ones too, and leaves out empty ones. */
  children(branch: Branch, least: number): Branch[];
  describe(branch: Branch): FlameLabel;
}

const MOST_SEARCHED = 5000;

/**
 * The branches from the root to the node that `steps` lead to. Attaching symbols renames and inserts frames, so when a
 * step is missing, the latest remaining step is looked for further down; failing that, the path stops there.
 */
export function followPath<Branch extends { total: number }>(walker: Walker<Branch>, steps: string[]): Branch[] {
  const stepOf = (branch: Branch): string => pathStep(walker.describe(branch).key);
  const path = [walker.root];
  for (const [index, step] of steps.entries()) {
    const matches = walker.children(path.at(-1)!, 0).filter((child) => stepOf(child) === step);
    if (matches.length === 0) return [...path, ...searchBelow(walker, path.at(-1)!, steps.slice(index), stepOf)];
    path.push(matches.reduce((a, b) => (b.total > a.total ? b : a)));
  }
  return path;
}

function searchBelow<Branch extends { total: number }>(
  walker: Walker<Branch>,
  top: Branch,
  steps: string[],
  stepOf: (branch: Branch) => string,
): Branch[] {
  const queue = widestFirst<Branch>();
  queue.push({ branch: top, total: top.total, parent: null, children: [] });
  let best = { index: -1, visit: null as Visit<Branch> | null };
  for (let searched = 0; searched < MOST_SEARCHED && queue.length > 0 && best.index < steps.length - 1; searched++) {
    const visit = queue.pop()!;
    const index = visit.parent ? steps.lastIndexOf(stepOf(visit.branch)) : -1;
    if (index > best.index) best = { index, visit };
    for (const branch of walker.children(visit.branch, 0)) {
      queue.push({ branch, total: branch.total, parent: visit, children: [] });
    }
  }
  const path: Branch[] = [];
  for (let visit = best.visit; visit?.parent; visit = visit.parent) path.push(visit.branch);
  return path.reverse();
}

interface Visit<Branch> {
  branch: Branch;
  total: number;
  parent: Visit<Branch> | null;
  children: Visit<Branch>[];
}

function widestFirst<Branch>(): TinyQueue<Visit<Branch>> {
  return new TinyQueue<Visit<Branch>>([], (a, b) => b.total - a.total);
}

export interface PrunedTree<Branch> {
  /** In depth-first order, siblings by name. */
  branches: Branch[];
  parent: number[];
  label: number[];
  labels: FlameLabel[];
  zoom: number;
  pruned: boolean;
}

export interface Budget {
  mostNodes: number;
  /** The least share of the zoomed node that still gets a node. */
  narrowest: number;
}

/** The path, and below its last node the widest nodes, up to `mostNodes` in all. */
export function prune<Branch extends { total: number; self: number; label: number }>(
  walker: Walker<Branch>,
  path: Branch[],
  { mostNodes, narrowest }: Budget,
): PrunedTree<Branch> {
  const visits = path.map((branch): Visit<Branch> => ({ branch, total: branch.total, parent: null, children: [] }));
  visits.slice(1).forEach((visit, index) => visits[index].children.push(visit));
  const zoomed = visits.at(-1)!;
  const least = zoomed.total * narrowest;
  const queue = widestFirst<Branch>();
  let pruned = false;
  queue.push(zoomed);
  for (let count = visits.length - 1; queue.length > 0 && (count < mostNodes || queue.peek() === zoomed); count++) {
    const visit = queue.pop()!;
    visit.parent?.children.push(visit);
    let unseen = visit.total - visit.branch.self;
    for (const branch of walker.children(visit.branch, least)) {
      if (branch.total < least) continue;
      unseen -= branch.total;
      queue.push({ branch, total: branch.total, parent: visit, children: [] });
    }
    if (unseen > visit.total * 1e-9) pruned = true;
  }
  return { ...flatten(walker, visits[0]), zoom: path.length - 1, pruned: pruned || queue.length > 0 };
}

function flatten<Branch extends { total: number; label: number }>(
  walker: Walker<Branch>,
  root: Visit<Branch>,
): Omit<PrunedTree<Branch>, 'zoom' | 'pruned'> {
  const tree = { branches: [] as Branch[], parent: [] as number[], label: [] as number[], labels: [] as FlameLabel[] };
  const known = new Map<number, { label: FlameLabel; index?: number }>();
  const entryOf = ({ branch }: Visit<Branch>): { label: FlameLabel; index?: number } =>
    known.get(branch.label) ?? known.set(branch.label, { label: walker.describe(branch) }).get(branch.label)!;
  const pending = [{ visit: root, entry: entryOf(root), parent: -1 }];
  for (let next = pending.pop(); next; next = pending.pop()) {
    const parent = tree.branches.push(next.visit.branch) - 1;
    tree.parent.push(next.parent);
    tree.label.push((next.entry.index ??= tree.labels.push(next.entry.label) - 1));
    const children = next.visit.children.map((visit) => ({ visit, entry: entryOf(visit), parent }));
    if (children.length > 1) children.sort((a, b) => compareLabels(b.entry.label, a.entry.label));
    for (const child of children) pending.push(child);
  }
  return tree;
}

function compareLabels(a: FlameLabel, b: FlameLabel): number {
  if (a.name !== b.name) return a.name < b.name ? -1 : 1;
  return a.key < b.key ? -1 : a.key > b.key ? 1 : 0;
}
