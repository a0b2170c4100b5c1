import { STATE_NAMES, type StateName } from '@/lib/profile/profile';
import { displayName, type FunctionInfo } from '@/lib/query/function-index';
import { pathSteps } from '@/lib/query/keys';
import { integerParameter, SWITCH, textParameter, type ValuesOf } from '@/lib/query/parameters';
import { followPath, prune, type Budget, type FlameLabel, type PrunedTree } from '@/lib/query/prune';
import { SEARCH_PARAMETERS, searchOf, type Search } from '@/lib/query/search';
import { measureOf, select, type Measure } from '@/lib/query/selection';
import { SHAPE_PARAMETERS, shapeOf } from '@/lib/query/shape';
import { BottomUp, topDown, type FlameBranch, type FlameWalker } from '@/lib/query/walkers';
import { markLabels, weighTree, type WeighedRows, type WeighedTree } from '@/lib/query/weighed-tree';
import { declareView } from '../view';

/**
 * Columns with a row for each node, in depth-first order with siblings by name. Node 0 is the root. Values are exact;
 * nodes too narrow to see are left out, so `total - self` can exceed the children's sum until one zooms in.
 */
export interface FlameNodes {
  length: number;
  /** -1 for the root. */
  parent: number[];
  /** Index into `labels`. */
  label: number[];
  total: number[];
  /** In an inverted graph: the stacks that end, at their outermost caller, in this node. */
  self: number[];
  /** A frame of the report that this node stands for, for the address inspector; -1 for roots and groups. */
  frame: number[];
}

export interface FlameGraph {
  measure: Measure;
  labels: FlameLabel[];
  nodes: FlameNodes & {
    /** Each node's total by state. States without any are absent, as are all in an off-CPU graph. */
    states: Partial<Record<StateName, number[]>>;
    /** In an off-CPU graph: the uninterruptible part of each node's total. */
    uninterruptible?: number[];
    /** In a graph of wait chains: each node's total by what it ends in. `other` is a timer, or unknown. */
    endsIn?: Partial<Record<'running' | 'queued' | 'device' | 'other', number[]>>;
  };
  /** The node that `zoom` leads to, or the nearest to it; 0 without. Only its ancestors and descendants are sent. */
  zoom: number;
  /** Whether nodes were left out below `zoom`. If not, zooming in needs no further query. */
  pruned: boolean;
  /** `matched` is the exact value of the stacks that hold a match at or below the zoomed node. */
  search: { matched: number; labels: number[] } | null;
}

const MOST_NODES = 50_000;
/** Half a pixel on a wide screen. */
const NARROWEST = 1 / 4000;

export const FLAME_PARAMETERS = {
  ...SHAPE_PARAMETERS,
  ...SEARCH_PARAMETERS,
  /** A path from `encodePath`. */
  zoom: textParameter('hashes'),
  /** How many to send at most. Without it, nodes narrower than half a pixel are left out too. */
  nodes: integerParameter(1, MOST_NODES),
};

export type FlameQuery = ValuesOf<typeof FLAME_PARAMETERS>;

/** What part of a tree to send. */
interface FlameOptions extends Budget {
  inverted: boolean;
  zoom: string[];
  search: Search | null;
}

export function flameOptionsOf(query: FlameQuery): FlameOptions {
  return {
    inverted: query.inverted ?? false,
    zoom: pathSteps(query.zoom),
    mostNodes: query.nodes ?? MOST_NODES,
    narrowest: query.nodes ? 1 / MOST_NODES : NARROWEST,
    search: searchOf(query),
  };
}

const PAGE_CHOICE = textParameter('plain');

export const flameView = declareView(
  {
    parameters: FLAME_PARAMETERS,
    tab: {
      id: 'flame',
      label: 'Flame graph',
      shownWhen: (has) => has.samples,
      parameters: { layout: PAGE_CHOICE, color: PAGE_CHOICE, split: SWITCH, heavy: SWITCH },
    },
  },
  (report, query) => {
    const selection = select(report, query.filter);
    return flameOfRows(selection, measureOf(selection), query);
  },
);

/** A graph for each state with samples. */
export const flameByStateView = declareView({ parameters: FLAME_PARAMETERS }, (report, query) => {
  const selection = select(report, query.filter);
  const options = flameOptionsOf(query);
  const weighed = weighTree(selection, shapeOf(query));
  const states = STATE_NAMES.slice(0, selection.shownStates).filter((state) => selection.states[state] > 0);
  const mostNodes = Math.ceil(options.mostNodes / states.length);
  return {
    graphs: states.map((state) => {
      const walker = walkerOf(weighed.only(STATE_NAMES.indexOf(state)), options);
      return { state, graph: graphOf(weighed, walker, measureOf(selection), { ...options, mostNodes }) };
    }),
  };
});

export function flameOfRows(rows: WeighedRows, measure: Measure, query: FlameQuery): FlameGraph {
  const options = flameOptionsOf(query);
  const weighed = weighTree(rows, shapeOf(query));
  return graphOf(weighed, walkerOf(weighed, options), measure, options);
}

export function walkerOf(weighed: WeighedTree, { inverted }: Pick<FlameOptions, 'inverted'>): FlameWalker {
  return inverted ? new BottomUp(weighed) : topDown(weighed);
}

export function graphOf(
  weighed: WeighedTree,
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
      matched: walker.matched(markMatches(weighed, search), path.at(-1)!),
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

export function markMatches({ index: { report }, tree }: WeighedTree, search: Search): Uint8Array {
  const marks = markLabels(
    tree,
    report.functions.mark((info) => isMatch(info, search)),
  );
  for (let label = tree.rootLabel + 1; label < tree.labelCount; label++)
    marks[label] = Number(search(tree.describe(label).name));
  return marks;
}

export function matchingLabels(labels: FlameLabel[], search: Search): number[] {
  return labels.flatMap((label, index) => {
    const matches = label.kind === 'function' ? isMatch(label, search) : label.kind !== 'root' && search(label.name);
    return matches ? index : [];
  });
}

/** A frame without a name is shown with its object and reason, and so is found by them. */
function isMatch(info: FunctionInfo, search: Search): boolean {
  const { name, object, reason, code, otherNames = [] } = info;
  return (
    search(code ? displayName(info) : name) ||
    otherNames.some(search) ||
    (reason !== null && (search(reason) || (object !== null && search(object))))
  );
}
