import { joinMarks } from '@/lib/profile/marks';
import { NONE } from '@/lib/profile/profile';
import { followPath, prune, type FlameLabel, type Walker } from '@/lib/query/prune';
import { shapeOf } from '@/lib/query/shape';
import type { FlameBranch } from '@/lib/query/walkers';
import { weighTree } from '@/lib/query/weighed-tree';
import {
  flameOptionsOf,
  markMatches,
  matchingLabels,
  nodesOf,
  walkerOf,
  type FlameGraph,
  type FlameNodes,
  type FlameQuery,
} from '../flame/flame';
import { isWithinNoise, percentOf, type Side } from './noise';
import { comparableCode } from './same-builds';

/** A flame graph of both sides' stacks. `total` and `self` are the mean of the sides' shares, so what vanished shows. */
export interface DiffFlameGraph extends Omit<FlameGraph, 'nodes'> {
  /** `before` and `after` are each node's total in percent. `frame` is of the later side, or -1. */
  nodes: FlameNodes & { before: number[]; after: number[]; withinNoise: boolean[] };
}

/** The same call path in both trees; null on a side that lacks it. */
interface Pair extends FlameBranch {
  sides: (FlameBranch | null)[];
}

export function diffFlame(before: Side, after: Side, query: FlameQuery): DiffFlameGraph {
  const options = flameOptionsOf(query);
  const unnamedCode = comparableCode(before.selection.report, after.selection.report).all;
  const shape = { ...shapeOf(query), groupByName: true, unnamedCode };
  const sides = [before, after].map(({ selection }, side) => {
    const weighed = weighTree(selection, shape, side);
    return { selection, weighed, walker: walkerOf(weighed, options), labelIds: new Map<number, number>() };
  });
  const share = (side: number, value = 0): number => percentOf(value, sides[side].selection.total);
  const mean = (first?: number, second?: number): number => (share(0, first) + share(1, second)) / 2;

  const labels: FlameLabel[] = [];
  const idsByKey = new Map<string, number>();
  function sharedLabel(side: number, branch: FlameBranch): number {
    const { walker, labelIds } = sides[side];
    let id = labelIds.get(branch.label);
    if (id === undefined) {
      const label = walker.describe(branch);
      const key = label.kind === 'function' && label.inlined ? `inlined ${label.key}` : label.key;
      id = idsByKey.get(key) ?? labels.push(label) - 1;
      const listed = labels[id];
      if (label.kind === 'function' && listed.kind === 'function')
        labels[id] = { ...listed, ...joinMarks(listed, label) };
      idsByKey.set(key, id);
      labelIds.set(branch.label, id);
    }
    return id;
  }
  function pairOf(label: number, pair: Pair['sides']): Pair {
    const [first, second] = pair;
    const [total, self] = [mean(first?.total, second?.total), mean(first?.self, second?.self)];
    return { label, sides: pair, total, self, frame: second?.frame ?? NONE };
  }

  const walker: Walker<Pair> = {
    root: pairOf(sharedLabel(0, sides[0].walker.root), [sides[0].walker.root, sides[1].walker.root]),
    children(pair) {
      const byLabel = new Map<number, Pair['sides']>();
      for (const [side, branch] of pair.sides.entries()) {
        // All of them: a child that is too narrow on one side must still have its true share there.
        for (const child of branch ? sides[side].walker.children(branch, 0) : []) {
          const label = sharedLabel(side, child);
          if (!byLabel.has(label)) byLabel.set(label, [null, null]);
          byLabel.get(label)![side] = child;
        }
      }
      return Array.from(byLabel, ([label, children]) => pairOf(label, children));
    },
    describe: ({ label }) => labels[label],
  };

  const path = followPath(walker, options.zoom);
  const pruned = prune(walker, path, options);
  const [earlier, later] = [0, 1].map((side) => pruned.branches.map((pair) => share(side, pair.sides[side]?.total)));
  const withinNoise = earlier.map((value, node) => isWithinNoise(value, before.samples, later[node], after.samples));
  const { search } = options;
  const matched = sides.map(({ weighed, walker }, side) => {
    const zoomed = path.at(-1)!.sides[side];
    return search && zoomed ? walker.matched(markMatches(weighed, search), zoomed) : 0;
  });
  return {
    measure: { unit: 'percent', total: 100, all: 100 },
    labels: pruned.labels,
    nodes: { ...nodesOf(pruned), before: earlier, after: later, withinNoise },
    zoom: pruned.zoom,
    pruned: pruned.pruned,
    search: search && { matched: mean(...matched), labels: matchingLabels(pruned.labels, search) },
  };
}
