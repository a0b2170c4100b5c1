import { TripleInterner } from '@/lib/base/triple-interner';
import { escapeText, frameToText, NAMELESS_PROCESS, stateMarker, type TextFrame } from '@/lib/profile/frame-text';
import { NONE, SPACE_NAMES } from '@/lib/profile/profile';
import type { CallTree } from '@/lib/query/call-tree';
import type { FlameLabel } from '@/lib/query/prune';
import type { Selection } from '@/lib/query/selection';
import { shapeOf } from '@/lib/query/shape';
import { STATE_COUNT } from '@/lib/query/state-sums';
import { ROOT } from '@/lib/query/tree-builder';
import type { ExportQuery } from './query';

export type FunctionLabel = Extract<FlameLabel, { kind: 'function' }>;

export interface ExportedStack {
  /** Indexes into `functions`, callers first. */
  calls: number[];
  state: number;
  /** One of the threads that it stands for. */
  thread: number;
  count: number;
  value: number;
}

interface ExportedStacks {
  /** Grows while `stacks` is read. */
  functions: FunctionLabel[];
  stacks: Iterable<ExportedStack>;
}

/**
 * The selection's distinct stacks, kept apart by state and by the owner that `ownerOfThread` gives. Idle samples
 * stay unless the filter turns them off, so that the file reads back to the same state split.
 */
export function exportedStacks(selection: Selection, query: ExportQuery, ownerOfThread: Int32Array): ExportedStacks {
  const { samples, rows, values, filter } = selection;
  // These formats have no frame for a stripped function, but a part of a flame graph may start at one.
  const isCutOut = query.subtree !== null || query.focus !== null || query.hide.length > 0;
  const tree = selection.index.tree({
    ...shapeOf(query),
    ...(!query.subtree && { group: null }),
    unnamedCode: isCutOut,
  });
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
  const order = threads.map((_, index) => index);
  order.sort((a, b) => owners[a] - owners[b] || states[a] - states[b] || nodes[a] - nodes[b]);
  const functions: FunctionLabel[] = [];
  const callsOf = pathReader(tree, functions);
  function* stacks(): Iterable<ExportedStack> {
    for (const at of order) {
      yield { calls: callsOf(nodes[at]), state: states[at], thread: threads[at], count: counts[at], value: sums[at] };
    }
  }
  return { functions, stacks: stacks() };
}

function pathReader(tree: CallTree, functions: FunctionLabel[]): (leaf: number) => number[] {
  const indexOfLabel = new Int32Array(tree.rootLabel).fill(NONE);
  return (leaf) => {
    const calls: number[] = [];
    for (let node = leaf; node !== ROOT && tree.label[node] < tree.rootLabel; node = tree.parent[node]) {
      const label = tree.label[node];
      if (indexOfLabel[label] === NONE) indexOfLabel[label] = functions.push(tree.describe(label) as FunctionLabel) - 1;
      calls.push(indexOfLabel[label]);
    }
    return calls.reverse();
  };
}

export function textFrameOf({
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
  /** Indexes into `texts`: the process's name, the state, then the calls. */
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
  const { functions, stacks } = exportedStacks(selection, query, ownerOf);
  const calledFrom = new TripleInterner();
  const textOfCall: number[] = [];
  const textOf = (call: number, caller: number): number =>
    (textOfCall[calledFrom.intern(call, caller, 0)] ??= intern(
      frameToText(textFrameOf(functions[call]), caller === NONE ? undefined : textFrameOf(functions[caller])),
    ));
  function* withTexts(): Iterable<TextStack> {
    for (const { calls, state, thread, count, value } of stacks) {
      const frames = calls.map((call, depth) => textOf(call, depth > 0 ? calls[depth - 1] : NONE));
      yield { frames: [ownerOf[thread], intern(stateMarker(state)), ...frames], count, value };
    }
  }
  return { texts, stacks: withTexts() };
}

/** Whether weights say more than counts do. With a fixed period, as with perf's `cpu-clock`, they do not. */
export function hasUnevenWeights({ samples: { weight, count } }: Selection): boolean {
  const each = (row: number): number => weight![row] / (count?.[row] ?? 1);
  return weight !== null && weight.some((_, row) => each(row) !== each(0));
}
