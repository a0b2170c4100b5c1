import { TripleInterner } from '@/lib/base/triple-interner';
import { escapeText, frameToText, NAMELESS_PROCESS, stateMarker, type TextFrame } from '@/lib/profile/frame-text';
import { NONE, SPACE_NAMES } from '@/lib/profile/profile';
import type { CallTree } from '@/lib/query/call-tree';
import type { FlameLabel } from '@/lib/query/prune';
import type { Selection } from '@/lib/query/selection';
import { shapeOf } from '@/lib/query/shape';
import { STATE_COUNT } from '@/lib/query/state-sums';
import { ROOT } from '@/lib/query/tree-builder';
import { weighTree } from '@/lib/query/weighed-tree';
import { exportedGraph, isZoomed, zoomTest } from './graphs';
import type { ExportQuery } from './query';

type FunctionLabel = Extract<FlameLabel, { kind: 'function' }>;

export interface ExportedStack {
  /** Indexes into `labels`, callers first. */
  calls: number[];
  /** In a graph of waiting: an index into its `parts`. */
  state: number;
  /** One of the threads that it stands for. NONE in a graph of waiting, whose calls start with whose they are. */
  thread: number;
  count: number;
  value: number;
}

interface ExportedStacks {
  /** Grows while `stacks` is read. */
  labels: FlameLabel[];
  stacks: Iterable<ExportedStack>;
}

/**
 * The selection's distinct stacks, kept apart by state and by the owner that `ownerOfThread` gives. Idle samples
 * stay unless the filter turns them off, so that the file reads back to the same state split.
 */
export function exportedStacks(selection: Selection, query: ExportQuery, ownerOfThread: Int32Array): ExportedStacks {
  if (query.graph) return waitingStacks(selection, query);
  const { samples, rows, values, filter } = selection;
  // These formats have no frame for a stripped function, but a part of a flame graph may start at one.
  const hasPath = query.subtree !== null || isZoomed(query);
  const isCutOut = hasPath || query.focus !== null || query.hide.length > 0;
  const shape = { ...shapeOf(query), ...(!hasPath && { group: null }), unnamedCode: isCutOut };
  const tree = selection.index.tree(shape);
  const keptStates = filter.idle === false ? selection.shownStates : STATE_COUNT;
  const distinct = new TripleInterner();
  const [threads, counts, sums]: number[][] = [[], [], []];
  for (let at = 0; at < rows.length; at++) {
    const row = rows[at];
    const node = tree.nodeOfBin[tree.bins.ofRow[row]];
    if (node === NONE || samples.state[row] >= keptStates) continue;
    const index = distinct.intern(node, samples.state[row], ownerOfThread[samples.thread[row]]);
    threads[index] = samples.thread[row];
    counts[index] = (counts[index] ?? 0) + (samples.count ? samples.count[row] : 1);
    sums[index] = (sums[index] ?? 0) + (values ? values[row] : 1);
  }

  const { first: nodes, second: states, third: owners } = distinct;
  const isShown = isZoomed(query) ? zoomTest(weighTree(selection, shape), query) : () => true;
  const order = [...threads.keys()].filter((at) => isShown(nodes[at], states[at]));
  order.sort((a, b) => owners[a] - owners[b] || states[a] - states[b] || nodes[a] - nodes[b]);
  const labels: FlameLabel[] = [];
  const callsOf = pathReader(tree, labels, tree.rootLabel);
  function* stacks(): Iterable<ExportedStack> {
    for (const at of order) {
      yield { calls: callsOf(nodes[at]), state: states[at], thread: threads[at], count: counts[at], value: sums[at] };
    }
  }
  return { labels, stacks: stacks() };
}

/** The paths of the graph itself, in whole nanoseconds. */
function waitingStacks(selection: Selection, query: ExportQuery): ExportedStacks {
  const { rows, parts } = exportedGraph(selection, query);
  const weighed = weighTree(rows, shapeOf(query));
  const { tree } = weighed;
  const isShown = isZoomed(query) ? zoomTest(weighed, query) : () => true;
  const labels: FlameLabel[] = [];
  const callsOf = pathReader(tree, labels, tree.labelCount);
  function* stacks(): Iterable<ExportedStack> {
    for (let node = ROOT; node < tree.length; node++) {
      for (const state of parts.keys()) {
        const value = Math.round(weighed.selfIn(state, node));
        if (value > 0 && isShown(node, state)) yield { calls: callsOf(node), state, thread: NONE, count: value, value };
      }
    }
  }
  return { labels, stacks: stacks() };
}

/** A path ends below the first label from `endLabel` on. */
function pathReader(tree: CallTree, labels: FlameLabel[], endLabel: number): (leaf: number) => number[] {
  const indexOfLabel = new Int32Array(endLabel).fill(NONE);
  return (leaf) => {
    const calls: number[] = [];
    for (let node = leaf; node !== ROOT && tree.label[node] < endLabel; node = tree.parent[node]) {
      const label = tree.label[node];
      if (indexOfLabel[label] === NONE) indexOfLabel[label] = labels.push(tree.describe(label)) - 1;
      calls.push(indexOfLabel[label]);
    }
    return calls.reverse();
  };
}

/** A frame as stack files write it, after that of its caller. */
export function textOfLabel(label: FlameLabel, caller?: FlameLabel): string {
  if (label.kind !== 'function') return escapeText(label.name) || NAMELESS_PROCESS;
  return frameToText(textFrameOf(label), caller?.kind === 'function' ? textFrameOf(caller) : undefined);
}

function textFrameOf({
  space,
  name,
  object,
  objectKind,
  reason,
  inlined,
  unverified,
  otherNames,
}: FunctionLabel): TextFrame {
  const label = {
    name: reason ? null : name,
    object,
    reason: reason ?? undefined,
    inlined,
    unverified: unverified && !reason,
    otherNames,
  };
  return { space: SPACE_NAMES.indexOf(space), label: { ...label, jit: objectKind === 'jit' } };
}

interface TextStack extends Pick<ExportedStack, 'count' | 'value'> {
  /** Indexes into `texts`: the process's name and the state, or the kind of waiting; then the calls. */
  frames: number[];
}

/** For formats whose frames are only text. `texts` grows while `stacks` is read. */
export function textStacks(selection: Selection, query: ExportQuery): { texts: string[]; stacks: Iterable<TextStack> } {
  const { threads, processes } = selection.report.profile;
  const texts: string[] = [];
  const indexes = new Map<string, number>();
  const intern = (text: string): number => {
    if (!indexes.has(text)) indexes.set(text, texts.push(text) - 1);
    return indexes.get(text)!;
  };
  const ownerOf = Int32Array.from(threads, ({ process }) =>
    intern(escapeText(processes[process].name) || NAMELESS_PROCESS),
  );
  const { labels, stacks } = exportedStacks(selection, query, ownerOf);
  const { parts } = exportedGraph(selection, query);
  const calledFrom = new TripleInterner();
  const textOfCall: number[] = [];
  const textOf = (call: number, caller: number): number =>
    (textOfCall[calledFrom.intern(call, caller, 0)] ??= intern(textOfLabel(labels[call], labels[caller])));
  function* withTexts(): Iterable<TextStack> {
    for (const { calls, state, thread, count, value } of stacks) {
      const frames = calls.map((call, depth) => textOf(call, depth > 0 ? calls[depth - 1] : NONE));
      const start = thread === NONE ? [intern(`[${parts[state]}]`)] : [ownerOf[thread], intern(stateMarker(state))];
      yield { frames: [...start, ...frames], count, value };
    }
  }
  return { texts, stacks: withTexts() };
}

/** Whether weights say more than counts do. With a fixed period, as with perf's `cpu-clock`, they do not. */
export function hasUnevenWeights({ samples: { weight, count } }: Selection): boolean {
  const each = (row: number): number => weight![row] / (count?.[row] ?? 1);
  return weight !== null && weight.some((_, row) => each(row) !== each(0));
}
