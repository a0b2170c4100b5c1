import type { GpuQueue, GpuRun } from '@/lib/profile/gpu';
import type { Filter } from '@/lib/query/filter';
import type { IndexedReport } from '@/lib/query/indexed-report';
import { pathStep } from '@/lib/query/keys';
import { integerParameter } from '@/lib/query/parameters';
import { declareView, type Unavailable } from '../view';
import { kernelNameOf } from './kernels';

/** One dispatch, or several neighbours that are too short to tell apart, shown as the longest of them. */
export interface DispatchSpan {
  startNs: number;
  endNs: number;
  /** Index into the timeline's `kernels`. */
  kernel: number;
  dispatches: number;
}

/** One row of the timeline. */
export interface QueueLane extends GpuQueue {
  spans: DispatchSpan[];
  /** The time in the window for which at least one dispatch was running. */
  busyNs: number;
}

export interface DispatchTimeline {
  durationNs: number;
  fromNs: number;
  toNs: number;
  /** Those in the window. `rank` is by time in the whole run, from 0, so that colours hold when zooming. */
  kernels: { id: string; name: string; transfer: boolean; rank: number }[];
  /** Past 200 queues, the busiest. */
  lanes: QueueLane[];
  queueCount: number;
}

const MOST_LANES = 200;

interface Order {
  /** Each queue's dispatches that have a time, by their start. */
  rowsByQueue: number[][];
  ranks: number[];
}

function orderDispatches({ profile }: IndexedReport): Order {
  const run = profile.gpu!;
  const { length, queue, kernel, startNs, durationNs } = run.dispatches;
  const rowsByQueue = run.queues.map((): number[] => []);
  const totals = new Float64Array(run.kernels.length);
  for (let row = 0; row < length; row++) {
    if (Number.isNaN(startNs[row] + durationNs[row])) continue;
    rowsByQueue[queue[row]].push(row);
    if (!run.kernels[kernel[row]].transfer) totals[kernel[row]] += durationNs[row];
  }
  for (const rows of rowsByQueue) rows.sort((a, b) => startNs[a] - startNs[b]);
  const ranks: number[] = [];
  [...totals.keys()].sort((a, b) => totals[b] - totals[a]).forEach((at, rank) => (ranks[at] = rank));
  return { rowsByQueue, ranks };
}

function laneOf(
  run: GpuRun,
  rows: number[],
  fromNs: number,
  toNs: number,
  stepNs: number,
): Omit<QueueLane, keyof GpuQueue> {
  const { kernel, startNs, durationNs } = run.dispatches;
  const spans: DispatchSpan[] = [];
  let [busyNs, busyUntil, longest] = [0, fromNs, 0];
  for (const row of rows) {
    const [start, end] = [startNs[row], startNs[row] + durationNs[row]];
    if (start >= toNs) break;
    if (end < fromNs) continue;
    busyNs += Math.max(0, Math.min(end, toNs) - Math.max(start, busyUntil));
    busyUntil = Math.max(busyUntil, end);

    const last = spans.at(-1);
    if (last && start - last.startNs < stepNs && end - last.endNs < stepNs) {
      last.endNs = Math.max(last.endNs, end);
      last.dispatches++;
      if (durationNs[row] > longest) [last.kernel, longest] = [kernel[row], durationNs[row]];
    } else {
      spans.push({ startNs: start, endNs: end, kernel: kernel[row], dispatches: 1 });
      longest = durationNs[row];
    }
  }
  return { spans, busyNs };
}

function whyNoTimeline(run: GpuRun): string {
  if (run.durations === 'lost') return 'The timestamps were lost, so there is no timeline.';
  if (run.dispatches.length > 0) return 'Start times were not collected, so there is no timeline.';
  if (run.kernels.length === 0) return 'The run has no dispatches.';
  return 'A summary has no single dispatches. Upload the kernel trace with it for a timeline.';
}

/** Shorter ids first, so that queue 2 comes before queue 10. */
function compareIds(a: string | null, b: string | null): number {
  const [first, second] = [a ?? '', b ?? ''];
  return first.length - second.length || Number(first > second) - Number(first < second);
}

/** `buckets` is how many spans fit across the window. */
export const dispatchesView = declareView(
  { parameters: { buckets: integerParameter(1, 10_000) }, needs: ['gpu'] },
  (report, query) => dispatchTimeline(report, query.filter, query.buckets ?? 1200),
);

function dispatchTimeline(
  report: IndexedReport,
  { from, to }: Filter,
  buckets: number,
): DispatchTimeline | Unavailable {
  const run = report.profile.gpu!;
  const { durationNs } = report.profile.recording;
  if (!durationNs) return { unavailable: whyNoTimeline(run) };
  const fromNs = (from ?? 0) * 1e9;
  const toNs = Math.max(fromNs + 1, Math.min(durationNs, (to ?? Infinity) * 1e9));
  const stepNs = (toNs - fromNs) / buckets;
  const { rowsByQueue, ranks } = report.remember(orderDispatches);
  const lanes = run.queues
    .map((queue, at) => ({ ...queue, ...laneOf(run, rowsByQueue[at], fromNs, toNs, stepNs) }))
    .sort((a, b) => b.busyNs - a.busyNs)
    .slice(0, MOST_LANES)
    .sort((a, b) => compareIds(a.device, b.device) || compareIds(a.queue, b.queue));

  const shown = new Map<number, number>();
  for (const span of lanes.flatMap((lane) => lane.spans)) {
    if (!shown.has(span.kernel)) shown.set(span.kernel, shown.size);
    span.kernel = shown.get(span.kernel)!;
  }
  const kernels = [...shown.keys()].map((kernel) => {
    const name = kernelNameOf(report, kernel);
    return { id: pathStep(name), name, transfer: run.kernels[kernel].transfer ?? false, rank: ranks[kernel] };
  });
  return { durationNs, fromNs, toNs, kernels, lanes, queueCount: run.queues.length };
}
