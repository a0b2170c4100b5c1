// The heaviest ways from the chosen threads to their causes, as a diagram's nodes and links.
import { group } from 'd3-array';
import { causeLabel, stepKey, type CauseKind, type Step } from './describe';
import { sumBy } from '../sums';
import type { TimeSplit, Way } from './time-split';

export interface ChainNode {
  /** Like threads; a cause, in the last column; or a place through which a link goes on towards its cause. */
  kind: 'threads' | 'cause' | 'bend';
  column: number;
  label: string;
  /** Of a cause. Smaller ones share a node, which has no step, and a kind only if they are all of that one. */
  causeKind?: CauseKind;
  stepKey?: string;
}

export interface ChainLink {
  /** Indexes into `nodes`. */
  source: number;
  target: number;
  seconds: number;
  /** The step that its time goes through, or last went through. Null for the smaller ways together. */
  step: (Step & { key: string }) | null;
  /** What most of its time ends in. */
  endsIn: CauseKind | null;
}

/** In each column the nodes stand in the order given, in which links cross only on their last stretch. */
export interface ChainGraph {
  nodes: ChainNode[];
  links: ChainLink[];
}

const MOST_WAYS = 12;
const LEAST_SHARE = 0.005;
const SMALLER_CAUSES: Record<CauseKind, string> = {
  cpu: 'others running',
  'run-queue': 'others waiting for a CPU',
  disk: 'other disks',
  network: 'other peers',
  timer: 'others on a timer',
  unknown: 'unknown, otherwise',
};

export function chainGraphOf(split: TimeSplit): ChainGraph {
  const { steps } = split.sums;
  const shown = split.ways.filter(
    ({ seconds }, at) => at === 0 || (at < MOST_WAYS && seconds >= split.seconds * LEAST_SHARE),
  );
  const smaller = split.ways.slice(shown.length);
  const lastBend = Math.max(1, ...shown.map((way) => way.steps.length));
  const nodes: ChainNode[] = [];
  const links: ChainLink[] = [];
  const addNode = (kind: ChainNode['kind'], column: number, label = ''): number =>
    nodes.push({ kind, column, label }) - 1;
  const secondsOf = (ways: Way[]): number => sumBy(ways, ({ seconds }) => seconds);
  const largestFirst = <Key>(ways: Way[], keyOf: (way: Way) => Key): Way[][] =>
    [...group(ways, keyOf).values()].sort((a, b) => secondsOf(b) - secondsOf(a));

  const causeNodes = new Map<number, number>();
  function addCause(causes: number[], facts: Omit<ChainNode, 'kind' | 'column'>): void {
    for (const cause of causes) causeNodes.set(cause, nodes.length);
    nodes.push({ kind: 'cause', column: lastBend + 1, ...facts });
  }
  for (const index of [...new Set(shown.map(({ cause }) => cause))].sort((a, b) => a - b)) {
    const cause = split.causes[index];
    addCause([index], { label: causeLabel(cause), causeKind: cause.kind, stepKey: stepKey(cause.chain.at(-1)!) });
  }
  const unshown = (): Way[] => smaller.filter(({ cause }) => !causeNodes.has(cause));
  const causesOf = (ways: Way[]): number[] => ways.map(({ cause }) => cause);
  for (const ways of largestFirst(unshown(), ({ cause }) => split.causes[cause].kind)) {
    const { kind } = split.causes[ways[0].cause];
    if (secondsOf(ways) >= split.seconds * LEAST_SHARE)
      addCause(causesOf(ways), { label: SMALLER_CAUSES[kind], causeKind: kind });
  }
  if (unshown().length > 0) addCause(causesOf(unshown()), { label: 'smaller causes' });

  function link(source: number, target: number, ways: Way[], step: number | null): void {
    const described = step === null ? null : steps.describe(step);
    const [[largest]] = largestFirst(ways, ({ cause }) => split.causes[cause].kind);
    const isOfMany = step === null && !nodes[target].causeKind;
    const endsIn = isOfMany ? null : split.causes[largest.cause].kind;
    const keyed = described && { ...described, key: stepKey(described) };
    links.push({ source, target, seconds: secondsOf(ways), step: keyed, endsIn });
  }

  function leadToCauses(node: number, ways: Way[], step: number | null): void {
    while (nodes[node].column < lastBend) {
      const bend = addNode('bend', nodes[node].column + 1);
      link(node, bend, ways, step);
      node = bend;
    }
    for (const [target, own] of group(ways, ({ cause }) => causeNodes.get(cause)!)) {
      link(node, target, own, step);
    }
  }

  /** The ways share their steps before `depth`, and the threads of that one. */
  function addThreads(ways: Way[], depth: number): number {
    const node = addNode('threads', depth, steps.threadsOf(ways[0].steps[depth]).name);
    const nextThreads = (way: Way): number | null =>
      depth + 1 < way.steps.length ? steps.groupOf(way.steps[depth + 1]) : null;
    for (const own of largestFirst(ways, (way) => `${way.steps[depth]} ${nextThreads(way)}`)) {
      const step = own[0].steps[depth];
      if (nextThreads(own[0]) === null) leadToCauses(node, own, step);
      else link(node, addThreads(own, depth + 1), own, step);
    }
    return node;
  }

  const firstThreads = (way: Way): number => steps.groupOf(way.steps[0]);
  const roots = largestFirst(shown, firstThreads).map((ways) => addThreads(ways, 0));
  if (smaller.length > 0) {
    const isOfOneRoot = split.ways.every((way) => firstThreads(way) === firstThreads(shown[0]));
    leadToCauses(isOfOneRoot ? roots[0] : addNode('threads', 0, 'any of them'), smaller, null);
  }
  return { nodes, links };
}
