// One thread's stacks in order of time. Neighbours that share their callers share those boxes.
import { UsageError } from '@/lib/base/errors';
import { NONE } from '@/lib/profile/profile';
import type { Query } from '@/lib/query/filter';
import type { IndexedReport } from '@/lib/query/indexed-report';
import { declareView } from '../view';
import type { Span } from './describe';
import { slicesAround, type Lane } from './lane';
import { laneOf } from './lanes';
import { SELECTION_PARAMETERS, WINDOW_PARAMETERS, windowOf, type Window } from './parameters';
import { callsOfStack, describeCall, type StackedFunction } from './stack-calls';
import { trackWithId } from './track-ids';

export interface FlameChart extends Span {
  /** The thread's track. Null where none was asked for. */
  track: string | null;
  /** From the outermost callers down. Labels are indexes into `labels`. */
  rows: { startNs: number[]; endNs: number[]; label: number[] }[];
  labels: StackedFunction[];
}

export interface TimedStack extends Span {
  stack: number;
}

export interface Box extends Span {
  depth: number;
  /** See ./stack-calls. */
  call: number;
}

/** Slices that share a column become one, with the stack that has the most time among them. */
function* visibleStacks(lane: Lane, window: Window): Iterable<TimedStack> {
  const [first, end] = slicesAround(lane, window.startNs, window.endNs);
  const isNarrow = (slice: number): boolean => lane.endNs[slice] - lane.startNs[slice] < window.columnNs;
  const columnOf = (slice: number): number => Math.floor((lane.startNs[slice] - window.startNs) / window.columnNs);
  const timeOfStack = new Map<number, number>();
  for (let slice = first; slice < end; slice++) {
    if (lane.endNs[slice] <= window.startNs) continue;
    const [startNs, column] = [lane.startNs[slice], columnOf(slice)];
    let stack = lane.source[slice];
    if (isNarrow(slice)) {
      timeOfStack.clear();
      for (; slice < end && isNarrow(slice) && columnOf(slice) === column; slice++) {
        const timeNs = (timeOfStack.get(lane.source[slice]) ?? 0) + lane.endNs[slice] - lane.startNs[slice];
        timeOfStack.set(lane.source[slice], timeNs);
        if (timeNs > timeOfStack.get(stack)!) stack = lane.source[slice];
      }
      slice--;
    }
    yield { startNs, endNs: lane.endNs[slice], stack };
  }
}

/** In order of their start, callers first. A box spans gaps of up to `bridgedNs`. */
export function boxesOf(report: IndexedReport, stacks: Iterable<TimedStack>, bridgedNs: number): Box[] {
  const callsOf = new Map<number, number[]>();
  const boxes: Box[] = [];
  const open: Box[] = [];
  for (const { startNs, endNs, stack } of stacks) {
    if (!callsOf.has(stack)) callsOf.set(stack, stack === NONE ? [] : callsOfStack(report, stack));
    const calls = callsOf.get(stack)!;
    let depth = 0;
    for (
      ;
      depth < open.length && open[depth].call === calls[depth] && startNs - open[depth].endNs <= bridgedNs;
      depth++
    ) {
      open[depth].endNs = endNs;
    }
    open.length = depth;
    for (; depth < calls.length; depth++) {
      open.push({ startNs, endNs, depth, call: calls[depth] });
      boxes.push(open[depth]);
    }
  }
  return boxes;
}

const PARAMETERS = { ...WINDOW_PARAMETERS, track: SELECTION_PARAMETERS.track };

function flameChartOf(report: IndexedReport, query: Query<typeof PARAMETERS>): FlameChart {
  const window = windowOf(report.profile, query);
  const chart: FlameChart = { startNs: window.startNs, endNs: window.endNs, track: query.track, rows: [], labels: [] };
  if (query.track === null) return chart;
  const track = trackWithId(report, query.track);
  if (track.kind !== 'thread') throw new UsageError(`A flame chart is of a thread, and ${track.id} is not one.`);
  const stacks = visibleStacks(laneOf(report, query.filter, track, 'chart'), window);
  const labelOfCall = new Map<number, number>();
  for (const { startNs, endNs, depth, call } of boxesOf(report, stacks, window.columnNs / 2)) {
    if (!labelOfCall.has(call)) labelOfCall.set(call, chart.labels.push(describeCall(report, call)) - 1);
    const row = (chart.rows[depth] ??= { startNs: [], endNs: [], label: [] });
    row.startNs.push(Math.round(startNs));
    row.endNs.push(Math.round(endNs));
    row.label.push(labelOfCall.get(call)!);
  }
  return chart;
}

export const flameChartView = declareView({ parameters: PARAMETERS }, flameChartOf);
