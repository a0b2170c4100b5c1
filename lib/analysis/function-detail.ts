import { UsageError } from '@/lib/base/errors';
import { NONE, type SampleTable } from '@/lib/profile/profile';
import type { Names, Report } from '@/lib/profile/report';
import { capabilitiesOf } from './about';
import { createCache } from './cache';
import { cellsOf } from './cells';
import { parseFilter, type Filter } from './filter';
import { graphOf, parseFlameOptions } from './flame';
import { functionIndexOf, hasKey, markFunctions, UNKNOWN_BUCKETS } from './function-index';
import { describeKey, pathSteps } from './keys';
import type { Buckets } from './lane-sums';
import { divideLanes, keepRows, lanesOf, type Lane } from './lanes';
import { largest } from './paging';
import type { FlameGraph, FunctionDetail, Unavailable } from './results';
import { measureOf, select, type Selection } from './selection';
import { PLAIN_SHAPE } from './shape';
import { threadName } from './thread-groups';
import { byKey, byTime, sumLanes, type Tally } from './tallies';
import { timelineBuckets, timelineOf, wholeRecording } from './timeline';
import { BottomUp, topDown, type FlameWalker } from './walkers';
import { markLabels, weighTree, type WeighedTree } from './weighed-tree';

const MOST_ROWS = 100;
const SANDWICH_NODES = 10_000;

const placesOfFunction = createCache<Places>();
const lanesOfPlaces = createCache<Record<'through' | 'ending', Lane[]>>();

export function functionView(report: Report, query: URLSearchParams): FunctionDetail | Unavailable {
  const { profile, names } = report;
  const key = query.get('function');
  if (!key) throw new UsageError('function is missing: give the key of a function.');
  const selection = select(report, parseFilter(query));
  const marks = markFunctions(names, (info) => hasKey(info, key));
  const func = marks.indexOf(1);
  if (func < 0) {
    const { name, object } = describeKey(key);
    const where = object ? ` in ${object}` : '';
    return { unavailable: `This report has no ${name}${where}. Its symbols may have changed since the link was made.` };
  }

  const has = capabilitiesOf(report, selection.event);
  const places = placesOfFunction(report, key, () => findPlaces(report, marks));
  const { through, ending } = lanesOfPlaces(places, selection.event.name, () =>
    lanesThrough(report, selection.samples, places),
  );
  const byThread = byKey(selection.samples.thread, profile.threads.length);
  const [totals, selves] = [through, ending].map((lanes) => sumShown(selection, lanes, selection.filter, byThread));
  const timelineFor = (buckets: Buckets): FunctionDetail['timeline'] => {
    const sums = sumShown(selection, through, wholeRecording(selection.filter), byTime(selection.samples, buckets));
    return timelineOf(selection, sums, buckets);
  };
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
      ...(bucket ?? functionIndexOf(names).infos[func]),
      mangledName: names.functions[func].mangledName ?? null,
      remedy: bucket ? null : (names.functions[func].unknown?.remedy ?? null),
      frame: sandwich.callees.nodes.frame[1] ?? places.inFrame.indexOf(1),
    },
    self: threads.reduce((sum, { self }) => sum + self, 0),
    total: sandwich.callees.nodes.total[0],
    states: { USER: rootIn('USER'), SYS: rootIn('SYS'), INTR: rootIn('INTR'), IDLE: rootIn('IDLE') },
    ...sandwich,
    threads: has.threads ? largest(threads, MOST_ROWS, ({ total }) => total) : null,
    timeline: has.times ? timelineFor(timelineBuckets(profile, query)) : null,
    lines: has.lines ? hottestLines(selection, marks, places) : [],
  };
}

function sandwichOf(
  selection: Selection,
  key: string,
  marks: Uint8Array,
  query: URLSearchParams,
): Pick<FunctionDetail, 'callers' | 'callees'> {
  const { report } = selection;
  const options = parseFlameOptions(query);
  const graph = (weighed: WeighedTree, walker: FlameWalker, zoom: string): FlameGraph =>
    graphOf(report, weighed.tree, walker, measureOf(selection), {
      ...options,
      mostNodes: Math.min(options.mostNodes, SANDWICH_NODES),
      zoom: pathSteps(query.get(zoom)),
    });
  const whole = weighTree(report, selection, { ...PLAIN_SHAPE, inlined: true });
  const below = weighTree(report, selection, { ...PLAIN_SHAPE, inlined: true, focus: key });
  return {
    callers: graph(whole, new BottomUp(whole, markLabels(whole.tree, marks)), 'callersZoom'),
    callees: graph(below, topDown(below), 'calleesZoom'),
  };
}

interface Places {
  /** A flag for each frame that is in the function, or in a copy of it that was inlined. */
  inFrame: Uint8Array;
  /** For each stack, itself or its nearest ancestor whose frame is flagged; NONE if there is none. */
  nearest: Int32Array;
}

function findPlaces({ profile: { stacks }, names }: Report, marks: Uint8Array): Places {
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
  return { inFrame, nearest };
}

/** The samples whose stack holds the function, and those of them whose leaf it is. */
function lanesThrough(
  { profile }: Report,
  samples: SampleTable,
  { nearest }: Places,
): Record<'through' | 'ending', Lane[]> {
  const { stack, ofRow, length } = cellsOf(profile, samples);
  const [holds, isLeaf] = [new Uint8Array(length), new Uint8Array(length)];
  for (let cell = 0; cell < length; cell++) {
    if (stack[cell] === NONE || nearest[stack[cell]] === NONE) continue;
    holds[cell] = 1;
    if (nearest[stack[cell]] === stack[cell]) isLeaf[cell] = 1;
  }
  const through = keepRows(lanesOf(samples), ofRow, holds);
  return { through, ending: keepRows(through, ofRow, isLeaf) };
}

function sumShown(selection: Selection, lanes: Lane[], filter: Filter, tally: Tally): Float64Array {
  const { report, samples, values, shownStates } = selection;
  const shown = divideLanes(report.profile, samples, lanes, filter).kept.filter(({ state }) => state < shownStates);
  return sumLanes(tally, shown, { values, sign: 1 });
}

function hottestLines(selection: Selection, marks: Uint8Array, { nearest }: Places): FunctionDetail['lines'] {
  const { profile, names } = selection.report;
  const { frame: frameOf, parent } = profile.stacks;
  const cells = cellsOf(profile, selection.samples);
  const values = selection.weigh(cells);
  type Line = FunctionDetail['lines'][number] & { lastCell: number };
  const lines = new Map<string, Line>();
  const lineOfFrame = new Map<number, Line | null>();
  const lineAt = (frame: number): Line | null => {
    if (lineOfFrame.has(frame)) return lineOfFrame.get(frame)!;
    const { file, line } = positionIn(names, marks, frame);
    const key = `${file}:${line}`;
    if (file !== NONE && line > 0 && !lines.has(key)) {
      lines.set(key, { file: names.sourceFiles[file], line, self: 0, total: 0, frame, lastCell: NONE });
    }
    return lineOfFrame.set(frame, lines.get(key) ?? null).get(frame)!;
  };

  for (let cell = 0; cell < cells.length; cell++) {
    const leaf = cells.stack[cell];
    if (values[cell] === 0 || cells.state[cell] >= selection.shownStates || leaf === NONE) continue;
    for (let stack = nearest[leaf]; stack !== NONE; stack = parent[stack] === NONE ? NONE : nearest[parent[stack]]) {
      const line = lineAt(frameOf[stack]);
      if (!line || line.lastCell === cell) continue;
      line.lastCell = cell;
      line.total += values[cell];
      if (stack === leaf) line.self += values[cell];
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
