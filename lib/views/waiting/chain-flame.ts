// A flame graph of the chosen threads' time, in which a sleeper's stack continues into its waker's.
import { allRows } from '@/lib/base/columns';
import { NONE } from '@/lib/profile/profile';
import type { Bins } from '@/lib/query/bins';
import { cutOut, functionOfLabel, mergeStacks, withSlots, type CallTree } from '@/lib/query/call-tree';
import type { Filter, Query } from '@/lib/query/filter';
import { hasKey } from '@/lib/query/function-index';
import type { IndexedReport } from '@/lib/query/indexed-report';
import type { FlameLabel } from '@/lib/query/prune';
import type { Shape } from '@/lib/query/shape';
import { StackIndex } from '@/lib/query/stack-index';
import { STATE_COUNT } from '@/lib/query/state-sums';
import { ROOT, TreeBuilder } from '@/lib/query/tree-builder';
import type { WeighedRows } from '@/lib/query/weighed-tree';
import { FLAME_PARAMETERS, flameOfRows, type FlameGraph } from '../flame/flame';
import { declareView } from '../view';
import type { ChainSums } from './chain-sums';
import { CAUSE_KINDS, causeLabel, stepLabel } from './describe';
import { detailOf, Ending } from './endings';
import { subjectOf } from './subject';
import { sumBy } from '../sums';
import { timeSplitOf } from './time-split';
import { WHY_PARAMETERS } from './why';

/** A part of a chain: words of our own, or a stack. */
type Part = Exclude<FlameLabel, { kind: 'function' }> | number;

interface StackChain {
  parts: Part[];
  ending: number;
  ns: number;
}

/** The lighter ones are narrower than a pixel, and there can be millions. */
const MOST_CHAINS = 20_000;
/** By Ending. A call tree has room for four kinds of value, in the places of the states. */
const STATE_OF_ENDING = [0, 1, 2, 2, 3, 3];

/** Running time is shared out among the stacks of the samples that were taken during it. */
function listChains(report: IndexedReport, sums: ChainSums): StackChain[] {
  const samples = sums.samples.byFirst();
  const partsOf = partsFinder(sums);
  const lighter = [words('cause', 'lighter chains')];
  return sums.ends.list().flatMap(({ first: path, second: ending, third: source, value: ns }, rank): StackChain[] => {
    if (rank >= MOST_CHAINS) return [{ parts: lighter, ending, ns }];
    const parts = partsOf(path);
    const stacks = ending === Ending.CPU ? samples.get(path) : undefined;
    if (!stacks) return [{ parts: [...parts, words('cause', nameOfEnd(report, ending, source))], ending, ns }];
    const count = sumBy(stacks, ({ value }) => value);
    return stacks.map(({ second: stack, value }) => ({ parts: [...parts, stack], ending, ns: (ns * value) / count }));
  });
}

/** Chains share the parts of their steps: a queue for a lock has thousands of long chains through the same few. */
function partsFinder({ paths, stackedSteps, steps }: ChainSums): (path: number) => Part[] {
  const [asChosen, asWaker]: Part[][][] = [[], []];
  const partsOfStep = (stacked: number, prefix: string): Part[] => {
    const { first: number, second: stack } = stackedSteps.at(stacked);
    const step = steps.describe(number);
    const threads = words('thread', prefix + step.thread);
    return step.doing === 'waiting' || step.doing === 'further'
      ? [threads, stack, words('wait', stepLabel(step))]
      : [threads];
  };
  return (path) => {
    const [first, ...wakers] = paths.stepsOf(path);
    const parts = [...(asChosen[first] ??= partsOfStep(first, ''))];
    for (const waker of wakers) parts.push(...(asWaker[waker] ??= partsOfStep(waker, 'woken by ')));
    return parts;
  };
}

function nameOfEnd(report: IndexedReport, ending: number, source: number): string {
  if (ending === Ending.CPU) return 'running, not sampled';
  if (ending === Ending.RUN_QUEUE) return 'waiting for a CPU';
  if (ending === Ending.TIMER) return 'timer';
  return causeLabel({ kind: CAUSE_KINDS[ending], detail: detailOf(report, ending, source), thread: '' });
}

function words(kind: 'thread' | 'wait' | 'cause', name: string): Part {
  return { kind, key: `${kind}|${name}`, name };
}

/** A bin for each of these stacks. */
function binsOf(stack: Int32Array, state: Uint8Array): Bins {
  return { length: stack.length, stack, state, ofRow: allRows(stack.length) };
}

/** Each chain is a row and a bin of its own. Its trees take any shape but grouping: they start at threads already. */
class ChainIndex extends StackIndex {
  readonly nanoseconds: Float64Array;

  constructor(
    report: IndexedReport,
    readonly chains: StackChain[],
  ) {
    const none = new Int32Array(chains.length).fill(NONE);
    const state = Uint8Array.from(chains, ({ ending }) => STATE_OF_ENDING[ending]);
    super(report, { length: chains.length, state, stack: none, thread: none });
    this.nanoseconds = Float64Array.from(chains, ({ ns }) => ns);
  }

  override tree(shape: Shape): CallTree {
    return this.remember(joinStacks, shape);
  }
}

function joinStacks(index: ChainIndex, shape: Shape): CallTree {
  if (shape.subtree) return cutOut(index.tree({ ...shape, subtree: null }), shape.subtree);
  const { report, chains, table } = index;
  const stacks = [...new Set(chains.flatMap(({ parts }) => parts.filter((part) => typeof part === 'number')))];
  const bins = binsOf(Int32Array.from(stacks), new Uint8Array(stacks.length));
  const source = mergeStacks(report, bins, { ...shape, focus: null });
  const leafOf = new Map(stacks.map((stack, bin) => [stack, source.nodeOfBin[bin]]));
  const { rootLabel } = source;
  const focused = report.functions.mark((info) => shape.focus !== null && hasKey(info, shape.focus));
  const builder = new TreeBuilder(rootLabel, source.length);
  const ownLabels: FlameLabel[] = [];
  const labelOfKey = new Map<string, number>();

  /** With a focus, a chain is in no node until it reaches that function. */
  function copy(onto: number, node: number): number {
    if (node === ROOT) return onto;
    const parent = copy(onto, source.parent[node]);
    if (parent === NONE && !focused[functionOfLabel(source.label[node])]) return NONE;
    return builder.child(parent === NONE ? ROOT : parent, source.label[node], source.frame[node]);
  }

  function append(onto: number, part: Part): number {
    if (typeof part === 'number') return copy(onto, leafOf.get(part)!);
    if (onto === NONE) return NONE;
    if (!labelOfKey.has(part.key)) labelOfKey.set(part.key, rootLabel + ownLabels.push(part));
    return builder.child(onto, labelOfKey.get(part.key)!, NONE);
  }

  const nodeOfBin = Int32Array.from(chains, ({ parts }) => parts.reduce(append, shape.focus === null ? ROOT : NONE));
  return withSlots({
    ...builder.finish(nodeOfBin),
    bins: binsOf(table.stack, table.state),
    rootLabel,
    labelCount: rootLabel + 1 + ownLabels.length,
    describe: (label) => ownLabels[label - rootLabel - 1] ?? source.describe(label),
  });
}

function indexChains(report: IndexedReport, filter: Filter): ChainIndex {
  return new ChainIndex(report, listChains(report, timeSplitOf(report, filter).sums));
}

export function chainsOf(
  report: IndexedReport,
  query: Query<typeof WHY_PARAMETERS>,
): WeighedRows & { index: ChainIndex } {
  const index = report.remember(indexChains, subjectOf(report, query.filter, query.all).filter);
  return { index, shownStates: STATE_COUNT, weigh: () => index.nanoseconds };
}

export const chainFlameView = declareView(
  { parameters: { ...FLAME_PARAMETERS, ...WHY_PARAMETERS }, needs: ['scheduler'] },
  (report, query): FlameGraph => {
    const rows = chainsOf(report, query);
    const total = sumBy(rows.index.chains, ({ ns }) => ns);
    const graph = flameOfRows(rows, { unit: 'nanoseconds', total, all: total }, query);
    const { USER: running, SYS: queued, INTR: device, IDLE: other } = graph.nodes.states;
    return { ...graph, nodes: { ...graph.nodes, states: {}, endsIn: { running, queued, device, other } } };
  },
);
