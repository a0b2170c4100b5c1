import { STATE_NAMES } from '@/lib/profile/profile';
import type { Report } from '@/lib/profile/report';
import type { CallTree } from './call-tree';
import { parseFilter, parseInteger, parseSwitch } from './filter';
import { markFunctions } from './function-index';
import { pathSteps } from './keys';
import { followPath, prune, type Budget, type PrunedTree } from './prune';
import type { FlameByState, FlameGraph, FlameLabel, FlameNodes, FunctionInfo, Measure } from './results';
import { parseSearch, type Search } from './search';
import type { WeighedRows } from './cells';
import { measureOf, select } from './selection';
import { parseShape } from './shape';
import { BottomUp, topDown, type FlameBranch, type FlameWalker } from './walkers';
import { markLabels, weighTree, type WeighedTree } from './weighed-tree';

const MOST_NODES = 50_000;
/** Half a pixel on a wide screen. */
const NARROWEST = 1 / 4000;

/** What part of a tree to send. */
interface FlameOptions extends Budget {
  inverted: boolean;
  zoom: string[];
  search: Search | null;
}

export function parseFlameOptions(query: URLSearchParams): FlameOptions {
  return {
    inverted: parseSwitch(query, 'inverted') ?? false,
    zoom: pathSteps(query.get('zoom')),
    mostNodes: parseInteger(query, 'nodes', 1, MOST_NODES) ?? MOST_NODES,
    narrowest: query.get('nodes') ? 1 / MOST_NODES : NARROWEST,
    search: parseSearch(query),
  };
}

export function flameView(report: Report, query: URLSearchParams): FlameGraph {
  const selection = select(report, parseFilter(query));
  return flameOfRows(report, selection, measureOf(selection), query);
}

export function flameByStateView(report: Report, query: URLSearchParams): FlameByState {
  const selection = select(report, parseFilter(query));
  const options = parseFlameOptions(query);
  const weighed = weighTree(report, selection, parseShape(query));
  const states = STATE_NAMES.slice(0, selection.shownStates).filter((state) => selection.states[state] > 0);
  const mostNodes = Math.ceil(options.mostNodes / states.length);
  return {
    graphs: states.map((state) => {
      const walker = walkerOf(weighed.only(STATE_NAMES.indexOf(state)), options);
      return { state, graph: graphOf(report, weighed.tree, walker, measureOf(selection), { ...options, mostNodes }) };
    }),
  };
}

export function flameOfRows(report: Report, rows: WeighedRows, measure: Measure, query: URLSearchParams): FlameGraph {
  const options = parseFlameOptions(query);
  const weighed = weighTree(report, rows, parseShape(query));
  return graphOf(report, weighed.tree, walkerOf(weighed, options), measure, options);
}

export function walkerOf(weighed: WeighedTree, { inverted }: FlameOptions): FlameWalker {
  return inverted ? new BottomUp(weighed) : topDown(weighed);
}

export function graphOf(
  report: Report,
  tree: CallTree,
  walker: FlameWalker,
  measure: Measure,
  options: FlameOptions,
): FlameGraph {
  const { zoom, search } = options;
  const path = followPath(walker, zoom);
  const pruned = prune(walker, path, options);
  const states: FlameGraph['nodes']['states'] = {};
  for (const [state, name] of STATE_NAMES.entries()) {
    if (walker.totalIn(state, walker.root) > 0) states[name] = pruned.branches.map((at) => walker.totalIn(state, at));
  }
  return {
    measure,
    labels: pruned.labels,
    nodes: { ...nodesOf(pruned), states },
    zoom: pruned.zoom,
    pruned: pruned.pruned,
    search: search && {
      matched: walker.matched(markMatches(report, tree, search), path.at(-1)!),
      labels: matchingLabels(pruned.labels, search),
    },
  };
}

export function nodesOf({ branches, parent, label }: PrunedTree<FlameBranch>): FlameNodes {
  return {
    length: branches.length,
    parent,
    label,
    total: branches.map(({ total }) => total),
    self: branches.map(({ self }) => self),
    frame: branches.map(({ frame }) => frame),
  };
}

export function markMatches({ names }: Report, tree: CallTree, search: Search): Uint8Array {
  const marks = markLabels(
    tree,
    markFunctions(names, (info) => isMatch(info, search)),
  );
  for (let label = tree.rootLabel + 1; label < tree.labelCount; label++)
    marks[label] = +search(tree.describe(label).name);
  return marks;
}

export function matchingLabels(labels: FlameLabel[], search: Search): number[] {
  return labels.flatMap((label, index) => {
    const matches = label.kind === 'function' ? isMatch(label, search) : label.kind !== 'root' && search(label.name);
    return matches ? index : [];
  });
}

/** A frame without a name is shown with its object and reason, and so is found by them. */
function isMatch({ name, object, reason }: FunctionInfo, search: Search): boolean {
  return search(name) || (reason !== null && (search(reason) || (object !== null && search(object))));
}
