import { UsageError } from '@/lib/base/errors';
import { joinMarks } from '@/lib/profile/marks';
import { NONE } from '@/lib/profile/profile';
import type { Remedy } from '@/lib/profile/reasons';
import type { Names } from '@/lib/profile/report';
import type { Filter, Query } from '@/lib/query/filter';
import { hasKey, UNKNOWN_BUCKETS, type FunctionInfo } from '@/lib/query/function-index';
import type { IndexedReport } from '@/lib/query/indexed-report';
import { describeKey, pathSteps } from '@/lib/query/keys';
import { largest } from '@/lib/query/paging';
import { textParameter } from '@/lib/query/parameters';
import { SampleIndex } from '@/lib/query/sample-index';
import { measureOf, select, tracksOfThreads, type Measure, type Selection } from '@/lib/query/selection';
import { PLAIN_SHAPE } from '@/lib/query/shape';
import type { StateValues } from '@/lib/query/state-sums';
import { byThread, byTime, type Buckets, type TalliedRows } from '@/lib/query/tallies';
import { threadName } from '@/lib/query/thread-groups';
import { cutTracks, keepRows, type Track } from '@/lib/query/tracks';
import { BottomUp, topDown, type FlameWalker } from '@/lib/query/walkers';
import { markLabels, weighTree, type WeighedTree } from '@/lib/query/weighed-tree';
import { capabilitiesOf } from '../capabilities';
import { FLAME_PARAMETERS, flameOptionsOf, graphOf, type FlameGraph } from '../flame/flame';
import { declareView, type Unavailable } from '../view';
import { BUCKETS, timelineBuckets, timelineOf, wholeRecording, type Timeline } from './timeline';

export interface FunctionDetail {
  measure: Measure;
  function: FunctionInfo & { mangledName: string | null; remedy: Remedy | null; frame: number };
  self: number;
  total: number;
  /** Of `total`. */
  states: StateValues;
  /** In both, node 1 is the function itself. */
  callers: FlameGraph;
  callees: FlameGraph;
  /** The 100 with the largest total; null where the format has no threads. */
  threads: { pid: number | null; tid: number | null; name: string; self: number; total: number }[] | null;
  /** Of the samples that hold the function; null where the format has no times. */
  timeline: Timeline | null;
  /** The 100 hottest; empty without line information. */
  lines: { file: string; line: number; self: number; total: number; frame: number }[];
}

const MOST_ROWS = 100;
const SANDWICH_NODES = 10_000;

const FUNCTION_PARAMETERS = {
  ...FLAME_PARAMETERS,
  /** A key from another view. */
  function: textParameter('name'),
  callersZoom: textParameter('hashes'),
  calleesZoom: textParameter('hashes'),
  buckets: BUCKETS,
};

type FunctionQuery = Query<typeof FUNCTION_PARAMETERS>;

export const functionView = declareView(
  {
    parameters: FUNCTION_PARAMETERS,
    tab: { id: 'function', label: 'Function', under: 'functions', shownWhen: (has) => has.samples },
  },
  functionDetail,
);

/** The marks of the function with a key, for what holds only the key, such as a comment's pin. */
export const marksView = declareView({ parameters: { function: FUNCTION_PARAMETERS.function } }, (report, query) => {
  return joinMarks(report.functions.infos.find(({ key }) => key === query.function));
});

function functionDetail(report: IndexedReport, query: FunctionQuery): FunctionDetail | Unavailable {
  const { profile, names } = report;
  const key = query.function;
  if (!key) throw new UsageError('function is missing: give the key of a function.');
  const selection = select(report, query.filter);
  const marks = report.functions.mark((info) => hasKey(info, key));
  const func = marks.indexOf(1);
  if (func < 0) {
    const { name, object } = describeKey(key);
    const where = object ? ` in ${object}` : '';
    return { unavailable: `This report has no ${name}${where}. Its symbols may have changed since the link was made.` };
  }

  const has = capabilitiesOf(report, selection.event);
  const { inFrame, nearest, through, ending } = selection.index.remember(findOccurrences, key);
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
    states: { USER: rootIn('USER'), SYS: rootIn('SYS'), INTR: rootIn('INTR'), IDLE: rootIn('IDLE') },
    ...sandwich,
    threads: has.threads ? largest(threads, MOST_ROWS, ({ total }) => total) : null,
    timeline: has.times ? timelineFor(timelineBuckets(profile, query.buckets)) : null,
    lines: has.lines ? hottestLines(selection, marks, nearest) : [],
  };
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

/** Where a function occurs. */
interface Occurrences {
  /** A flag for each frame that is in the function, or in a copy of it that was inlined. */
  inFrame: Uint8Array;
  /** For each stack, itself or its nearest ancestor whose frame is flagged; NONE if there is none. */
  nearest: Int32Array;
  /** The samples whose stack holds the function, and those of them whose leaf it is. */
  through: Track[];
  ending: Track[];
}

function findOccurrences({ report, bins, tracks }: SampleIndex, key: string): Occurrences {
  const { names } = report;
  const { stacks } = report.profile;
  const marks = report.functions.mark((info) => hasKey(info, key));
  const { func, inlinedCall } = names.frames;
  const inFrame = new Uint8Array(func.length);
  for (let frame = 0; frame < func.length; frame++) {
    inFrame[frame] = marks[func[frame]];
    for (let call = inlinedCall[frame]; call !== NONE; call = names.inlinedCalls[call].parent) {
      inFrame[frame] |= marks[names.inlinedCalls[call].func];
    }
  }
  const nearest = new Int32Array(stacks.length);
  for (let stack = 0; stack < stacks.length; stack++) {
    const parent = stacks.parent[stack];
    nearest[stack] = inFrame[stacks.frame[stack]] ? stack : parent === NONE ? NONE : nearest[parent];
  }
  const [holds, isLeaf] = [new Uint8Array(bins.length), new Uint8Array(bins.length)];
  bins.stack.forEach((stack, bin) => {
    holds[bin] = Number(stack !== NONE && nearest[stack] !== NONE);
    isLeaf[bin] = Number(stack !== NONE && nearest[stack] === stack);
  });
  const through = keepRows(tracks, bins.ofRow, holds);
  return { inFrame, nearest, through, ending: keepRows(through, bins.ofRow, isLeaf) };
}

function shownRows({ index, values, shownStates }: Selection, tracks: Track[], filter: Filter): TalliedRows {
  const { kept } = cutTracks(tracksOfThreads(index, tracks, filter), index.table, filter);
  return { index, values, tracks: kept.filter(({ state }) => state < shownStates) };
}

function hottestLines(selection: Selection, marks: Uint8Array, nearest: Int32Array): FunctionDetail['lines'] {
  const { profile, names } = selection.report;
  const { frame: frameOf, parent } = profile.stacks;
  const bins = selection.index.bins;
  const values = selection.weigh(bins);
  type Line = FunctionDetail['lines'][number] & { lastBin: number };
  const lines = new Map<string, Line>();
  const lineOfFrame = new Map<number, Line | null>();
  const lineAt = (frame: number): Line | null => {
    if (lineOfFrame.has(frame)) return lineOfFrame.get(frame)!;
    const { file, line } = positionIn(names, marks, frame);
    const key = `${file}:${line}`;
    if (file !== NONE && line > 0 && !lines.has(key)) {
      lines.set(key, { file: names.sourceFiles[file], line, self: 0, total: 0, frame, lastBin: NONE });
    }
    lineOfFrame.set(frame, lines.get(key) ?? null);
    return lines.get(key) ?? null;
  };

  for (let bin = 0; bin < bins.length; bin++) {
    const leaf = bins.stack[bin];
    if (values[bin] === 0 || bins.state[bin] >= selection.shownStates || leaf === NONE) continue;
    for (let stack = nearest[leaf]; stack !== NONE; stack = parent[stack] === NONE ? NONE : nearest[parent[stack]]) {
      const line = lineAt(frameOf[stack]);
      if (!line || line.lastBin === bin) continue;
      line.lastBin = bin;
      line.total += values[bin];
      if (stack === leaf) line.self += values[bin];
    }
  }
  const hottest = largest(lines.values(), MOST_ROWS, ({ total }) => total);
  return hottest.map(({ file, line, self, total, frame }) => ({ file, line, self, total, frame }));
}

/** Where a frame is in the marked function's own source: for code that was inlined into it, the line of the call. */
function positionIn({ frames, inlinedCalls }: Names, marks: Uint8Array, frame: number): { file: number; line: number } {
  let position = { file: frames.file[frame], line: frames.line[frame] };
  for (
    let call = inlinedCalls[frames.inlinedCall[frame]];
    call && !marks[call.func];
    call = inlinedCalls[call.parent]
  ) {
    position = { file: call.callFile, line: call.callLine };
  }
  return position;
}
