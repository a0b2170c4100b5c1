import { joinMarks } from '@/lib/profile/marks';
import { NONE } from '@/lib/profile/profile';
import type { Remedy } from '@/lib/profile/reasons';
import type { Filter, Query } from '@/lib/query/filter';
import { UNKNOWN_BUCKETS, type FunctionInfo } from '@/lib/query/function-index';
import type { IndexedReport } from '@/lib/query/indexed-report';
import { pathSteps } from '@/lib/query/keys';
import { largest } from '@/lib/query/paging';
import { integerParameter, textParameter } from '@/lib/query/parameters';
import { SampleIndex } from '@/lib/query/sample-index';
import { measureOf, select, siftTracks, type Measure, type Selection } from '@/lib/query/selection';
import { PLAIN_SHAPE } from '@/lib/query/shape';
import type { StateValues } from '@/lib/query/state-sums';
import { byThread, byTime, type Buckets, type TalliedRows } from '@/lib/query/tallies';
import { threadName } from '@/lib/query/thread-groups';
import { cutTracks, keepRows, type Track } from '@/lib/query/tracks';
import { BottomUp, topDown, type FlameWalker } from '@/lib/query/walkers';
import { markLabels, weighTree, type WeighedTree } from '@/lib/query/weighed-tree';
import { capabilitiesOf } from '../capabilities';
import { linesOf, type LineRow } from '../code/lines';
import { addHeat, FUNCTION_KEY, nearestOf, noHeat, occurrencesOf, type Occurrences } from '../code/occurrences';
import { FLAME_PARAMETERS, flameOptionsOf, graphOf, type FlameGraph } from '../flame/flame';
import { declareView, type Unavailable } from '../view';
import { BUCKETS, timelineBuckets, timelineOf, wholeRecording, type Timeline } from './timeline';

export interface FunctionDetail {
  measure: Measure;
  function: FunctionInfo & { mangledName: string | null; remedy: Remedy | null; frame: number };
  self: number;
  total: number;
  /** The part of `self` in functions that were inlined into it, and of `total` where it was itself inlined. */
  inlined: { self: number; total: number };
  /** Of `total`. */
  states: StateValues;
  /** In both, node 1 is the function itself. */
  callers: FlameGraph;
  callees: FlameGraph;
  /** The 100 with the largest total; null where the format has no threads. */
  threads: { pid: number | null; tid: number | null; name: string; self: number; total: number }[] | null;
  threadCount: number;
  /** Of the samples that hold the function; null where the format has no times. */
  timeline: Timeline | null;
  /** Those with samples, the hottest first; empty without line information. */
  lines: LineRow[];
}

const MOST_ROWS = 100;
const MOST_LINES = 10_000;
const SANDWICH_NODES = 10_000;

const FUNCTION_PARAMETERS = {
  ...FLAME_PARAMETERS,
  function: FUNCTION_KEY,
  callersZoom: textParameter('hashes'),
  calleesZoom: textParameter('hashes'),
  buckets: BUCKETS,
};

type FunctionQuery = Query<typeof FUNCTION_PARAMETERS>;

export const functionView = declareView(
  {
    parameters: FUNCTION_PARAMETERS,
    tab: {
      id: 'function',
      label: 'Function',
      under: 'functions',
      shownWhen: (has) => has.samples,
      parameters: { sourceFile: textParameter('name'), sourceLine: integerParameter(0, 2 ** 31) },
    },
  },
  functionDetail,
);

/** The marks of the function with a key, for what holds only the key, such as a comment's pin. */
export const marksView = declareView({ parameters: { function: FUNCTION_PARAMETERS.function } }, (report, query) => {
  return joinMarks(report.functions.infos.find(({ key }) => key === query.function));
});

function functionDetail(report: IndexedReport, query: FunctionQuery): FunctionDetail | Unavailable {
  const { profile, names } = report;
  const selection = select(report, query.filter);
  const occurrences = occurrencesOf(report, query.function);
  if ('unavailable' in occurrences) return occurrences;
  const { key, func, marks, inFrame } = occurrences;

  const has = capabilitiesOf(report, selection.event);
  const { through, ending } = selection.index.rememberFor(findTracks, key, () =>
    findTracks(selection.index, occurrences),
  );
  const [totals, selves] = [through, ending].map((tracks) => byThread(shownRows(selection, tracks, selection.filter)));
  const timelineFor = (buckets: Buckets): Timeline =>
    timelineOf(selection, byTime(shownRows(selection, through, wholeRecording(selection.filter)), buckets), buckets);
  const threads = profile.threads.map((thread, index) => ({
    pid: profile.processes[thread.process].pid,
    tid: thread.tid,
    name: threadName(profile, thread),
    self: selves[index],
    total: totals[index],
  }));
  const sandwich = sandwichOf(selection, key, marks, query);
  const rootIn = (state: keyof FunctionDetail['states']): number => sandwich.callees.nodes.states[state]?.[0] ?? 0;
  const bucket = UNKNOWN_BUCKETS.find((info) => info.key === key);
  return {
    measure: measureOf(selection),
    function: {
      ...(bucket ?? report.functions.infos[func]),
      mangledName: names.functions[func].mangledName ?? null,
      remedy: bucket ? null : (names.functions[func].unknown?.remedy ?? null),
      frame: sandwich.callees.nodes.frame[1] ?? inFrame.indexOf(1),
    },
    self: threads.reduce((sum, { self }) => sum + self, 0),
    total: sandwich.callees.nodes.total[0],
    inlined: inlinedParts(selection, occurrences),
    states: { USER: rootIn('USER'), SYS: rootIn('SYS'), INTR: rootIn('INTR'), IDLE: rootIn('IDLE') },
    ...sandwich,
    threads: has.threads ? largest(threads, MOST_ROWS, ({ total }) => total) : null,
    threadCount: threads.filter(({ total }) => total > 0).length,
    timeline: has.times ? timelineFor(timelineBuckets(profile, query.buckets)) : null,
    lines: has.lines ? linesOf(selection, occurrences).slice(0, MOST_LINES) : [],
  };
}

function inlinedParts(selection: Selection, occurrences: Occurrences): FunctionDetail['inlined'] {
  const { frames, inlinedCalls } = selection.report.names;
  if (inlinedCalls.length === 0) return { self: 0, total: 0 };
  const { marks } = occurrences;
  const [anywhere, called, inCallees] = [noHeat(), noHeat(), noHeat()];
  addHeat(selection, occurrences, (frame) => {
    const innermost = inlinedCalls[frames.inlinedCall[frame]]?.func ?? frames.func[frame];
    return {
      places: marks[frames.func[frame]] ? [anywhere, called] : [anywhere],
      own: marks[innermost] ? [] : [inCallees],
    };
  });
  return { self: inCallees.self, total: anywhere.total - called.total };
}

function sandwichOf(
  selection: Selection,
  key: string,
  marks: Uint8Array,
  query: FunctionQuery,
): Pick<FunctionDetail, 'callers' | 'callees'> {
  const options = flameOptionsOf(query);
  const graph = (weighed: WeighedTree, walker: FlameWalker, zoom: string | null): FlameGraph =>
    graphOf(weighed, walker, measureOf(selection), {
      ...options,
      mostNodes: Math.min(options.mostNodes, SANDWICH_NODES),
      zoom: pathSteps(zoom),
    });
  const whole = weighTree(selection, { ...PLAIN_SHAPE, inlined: true });
  const below = weighTree(selection, { ...PLAIN_SHAPE, inlined: true, focus: key });
  return {
    callers: graph(whole, new BottomUp(whole, markLabels(whole.tree, marks)), query.callersZoom),
    callees: graph(below, topDown(below), query.calleesZoom),
  };
}

/** The samples whose stack holds the function, and those of them whose leaf it is. */
function findTracks(
  { report, bins, tracks }: SampleIndex,
  occurrences: Occurrences,
): { through: Track[]; ending: Track[] } {
  const nearest = nearestOf(report, occurrences);
  const [holds, isLeaf] = [new Uint8Array(bins.length), new Uint8Array(bins.length)];
  bins.stack.forEach((stack, bin) => {
    holds[bin] = Number(stack !== NONE && nearest[stack] !== NONE);
    isLeaf[bin] = Number(stack !== NONE && nearest[stack] === stack);
  });
  const through = keepRows(tracks, bins.ofRow, holds);
  return { through, ending: keepRows(through, bins.ofRow, isLeaf) };
}

function shownRows({ index, values, shownStates }: Selection, tracks: Track[], filter: Filter): TalliedRows {
  const { kept } = cutTracks(siftTracks(index, tracks, filter), index.table, filter);
  return { index, values, tracks: kept.filter(({ state }) => state < shownStates) };
}
