// The flame graph that a query names, as the SVG draws it and as stack files list it.
import { UsageError } from '@/lib/base/errors';
import { EVENT_KINDS } from '@/lib/profile/event-kinds';
import { STATE_NAMES } from '@/lib/profile/profile';
import type { CallTree } from '@/lib/query/call-tree';
import { pathSteps } from '@/lib/query/keys';
import { followPath } from '@/lib/query/prune';
import { measureOf, type Measure, type Selection } from '@/lib/query/selection';
import { ROOT } from '@/lib/query/tree-builder';
import type { WeighedRows, WeighedTree } from '@/lib/query/weighed-tree';
import { walkerOf } from '@/lib/views/flame/flame';
import { chainsOf } from '@/lib/views/waiting/chain-flame';
import { sleepsOf } from '@/lib/views/waiting/waiting';
import type { ExportQuery } from './query';

export interface ExportedGraph {
  title: string;
  rows: WeighedRows;
  measure: Measure;
  /** What a call tree's values stand for, in the places of the states. */
  parts: readonly string[];
}

const WAITING_GRAPHS = {
  sleeps: { title: 'Off-CPU flame graph', rowsOf: sleepsOf, parts: ['ordinary sleep', 'uninterruptible'] },
  chains: {
    title: 'Wait chain flame graph',
    rowsOf: chainsOf,
    parts: ['running', 'run queue', 'disk or network', 'timer or unknown'],
  },
};

export function exportedGraph(selection: Selection, query: ExportQuery): ExportedGraph {
  const { report } = selection;
  if (!query.graph) return { title: 'Flame graph', rows: selection, measure: measureOf(selection), parts: STATE_NAMES };
  if (!report.profile.tables.scheduler) throw new UsageError(EVENT_KINDS.scheduler.whenMissing);
  const { title, rowsOf, parts } = WAITING_GRAPHS[query.graph];
  const rows = rowsOf(report, query);
  const total = rows.weigh(rows.index.bins).reduce((sum, value) => sum + value, 0);
  return { title, rows, measure: { unit: 'nanoseconds', total, all: total }, parts };
}

/** What is drawn of one state's stacks: the graph that they are in, and its zoom. */
export function partOf(
  weighed: WeighedTree,
  query: ExportQuery,
  state: number,
): { weighed: WeighedTree; zoom: string[] } {
  if (!query.split) return { weighed, zoom: pathSteps(query.zoom) };
  return { weighed: weighed.only(state), zoom: pathSteps(query[`zoom.${STATE_NAMES[state]}`]) };
}

export function isZoomed(query: ExportQuery): boolean {
  return query.split ? STATE_NAMES.some((state) => query[`zoom.${state}`]) : query.zoom !== null;
}

/** Tells whether the stacks of a state that end in a node lie within the zoomed frame. */
export function zoomTest(whole: WeighedTree, query: ExportQuery): (node: number, state: number) => boolean {
  const inverted = query.inverted ?? false;
  const zoomPaths = STATE_NAMES.map((_, state) => {
    const { weighed, zoom } = partOf(whole, query, state);
    return followPath(walkerOf(weighed, { inverted }), zoom).slice(1);
  });
  return (node, state) => {
    const drawn = labelsAsDrawn(whole.tree, node, inverted);
    return zoomPaths[state].every(({ label }, depth) => drawn[depth] === label);
  };
}

/** From the root outwards. An inverted graph starts at the leaf, but still within the stack's group. */
function labelsAsDrawn(tree: CallTree, leaf: number, inverted: boolean): number[] {
  const upwards: number[] = [];
  for (let node = leaf; node !== ROOT; node = tree.parent[node]) upwards.push(tree.label[node]);
  if (!inverted) return upwards.reverse();
  return upwards.at(-1)! > tree.rootLabel ? [upwards.pop()!, ...upwards] : upwards;
}
