// What a Trace Event file says of each track: the timeline's lanes, cut to the filter's time.
import { NONE } from '@/lib/profile/profile';
import type { Filter } from '@/lib/query/filter';
import { markedCallName } from '@/lib/query/function-index';
import type { IndexedReport } from '@/lib/query/indexed-report';
import { eventOf } from '@/lib/query/selection';
import { argumentsText, resultText } from '@/lib/views/syscalls/call-text';
import { sliceCaption, Tone, TONES, WHY_UNKNOWN, type LaneName, type Span } from '@/lib/views/tracks/describe';
import { requestLanes } from '@/lib/views/tracks/event-lanes';
import { boxesOf, type TimedStack } from '@/lib/views/tracks/flame-chart';
import { slicesAround, type Lane } from '@/lib/views/tracks/lane';
import { laneNamesOf, laneOf } from '@/lib/views/tracks/lanes';
import { boundsOf } from '@/lib/views/tracks/parameters';
import { SliceLabels } from '@/lib/views/tracks/slice-labels';
import { callsOfStack, describeCall } from '@/lib/views/tracks/stack-calls';
import { stackWhileOff } from '@/lib/views/tracks/stack-lane';
import { allTracks, type Track } from '@/lib/views/tracks/track-ids';
import { causeName } from '@/lib/views/tracks/wakeups';
import { CAUSE_KINDS } from '@/lib/views/waiting/describe';
import { detailOf, Ending, endingsOf } from '@/lib/views/waiting/endings';
import { isAsleep, stretchesOf, wakeupOf } from '@/lib/views/waiting/stretches';
import { nested } from './nest-slices';

type Args = Record<string, string | number | undefined>;

export interface TraceSlice extends Span {
  name: string;
  category: string;
  args?: Args;
}

interface TraceRow {
  name: string;
  slices: Iterable<TraceSlice>;
}

interface Cut extends Span {
  source: number;
  tone: number;
}

export class TraceSlices {
  private readonly bounds: Span;
  /** A moment at the filter's `to` is left out, and one at the end of the trace is not. */
  private readonly lastNs: number;
  private readonly labels: SliceLabels;
  private readonly namesOfStack = new Map<number, string[]>();

  constructor(
    private readonly report: IndexedReport,
    private readonly filter: Filter,
  ) {
    this.bounds = boundsOf(report.profile, filter);
    this.lastNs = filter.to === null ? Infinity : Math.round(filter.to * 1e9) - 1;
    this.labels = new SliceLabels(report, filter);
  }

  /** A thread has one row. In each row, slices nest. */
  rowsOf(track: Track): TraceRow[] {
    const { report, filter } = this;
    if (track.kind === 'thread') return [{ name: track.name, slices: this.ofThread(track) }];
    if (track.kind === 'disk') {
      return requestLanes(report, track.index, Infinity).map((lane) => ({
        name: track.name,
        slices: this.ofLane(track, 'requests', () => undefined, lane),
      }));
    }
    const lanes = laneNamesOf(report, filter, track);
    const tidOf = ({ source }: Cut): Args => ({ tid: report.profile.threads[source]?.tid ?? undefined });
    const rows: [LaneName, TraceRow][] = [
      ['state', { name: track.name, slices: this.ofLane(track, 'state', tidOf) }],
      ['hard', { name: `${track.name} hard interrupts`, slices: this.ofLane(track, 'hard', () => undefined) }],
      ['soft', { name: `${track.name} soft interrupts`, slices: this.ofLane(track, 'soft', () => undefined) }],
    ];
    return rows.flatMap(([lane, row]) => (lanes.includes(lane) ? row : []));
  }

  /** Those by other threads. */
  *wakeupsOf(thread: number): Iterable<{ waker: number; timeNs: number }> {
    if (!this.report.profile.tables.scheduler) return;
    const stretches = stretchesOf(this.report);
    const { first, end, startNs, wait } = stretches;
    const { ending, source } = endingsOf(this.report);
    for (let row = first[thread]; row < end[thread]; row++) {
      const timeNs = startNs[row + 1];
      const isInside = timeNs >= this.bounds.startNs && timeNs < this.bounds.endNs;
      if (!isInside || wakeupOf(stretches, row) === NONE) continue;
      if (ending[wait[row]] === Ending.THREAD) yield { waker: source[wait[row]], timeNs };
    }
  }

  private *cutsOf(lane: Lane): Iterable<Cut> {
    const { bounds } = this;
    const [first, end] = slicesAround(lane, bounds.startNs, this.lastNs);
    for (let slice = first; slice < end; slice++) {
      if (lane.startNs[slice] < bounds.startNs && lane.endNs[slice] <= bounds.startNs) continue;
      const startNs = Math.round(Math.max(lane.startNs[slice], bounds.startNs));
      const endNs = Math.round(Math.min(lane.endNs[slice], this.lastNs + 1));
      yield { startNs, endNs, source: lane.source[slice], tone: lane.tone[slice] };
    }
  }

  private *ofLane(
    track: Track,
    laneName: LaneName,
    argsOf: (cut: Cut) => Args | undefined,
    lane = laneOf(this.report, this.filter, track, laneName),
  ): Iterable<TraceSlice> {
    if (lane.length === 0) return;
    const labelOf = this.labels.indexer(track, laneName);
    for (const cut of this.cutsOf(lane)) {
      const { startNs, endNs, source, tone } = cut;
      if (tone === Tone.idle) continue;
      const reason = WHY_UNKNOWN[TONES[tone]];
      const name = sliceCaption(this.labels.list[labelOf(source, tone)]);
      yield { startNs, endNs, name, category: laneName, args: reason ? { reason } : argsOf(cut) };
    }
  }

  private *ofThread(track: Track): Iterable<TraceSlice> {
    const { report, filter } = this;
    if (laneNamesOf(report, filter, track).every((lane) => lane === 'samples')) return yield* this.flameChart(track);
    const callArgs = ({ source }: Cut): Args => ({
      arguments: argumentsText(report, source) ?? undefined,
      result: resultText(report, source) ?? undefined,
    });
    const states = this.ofLane(track, 'state', ({ source }) => this.stateArgs(source));
    yield* nested(states, this.ofLane(track, 'calls', callArgs));

    const { stack } = eventOf(report.profile, filter).samples;
    for (const { startNs, source, tone } of this.cutsOf(laneOf(report, filter, track, 'samples'))) {
      const names = this.namesOf(stack[source]);
      const args = { state: TONES[tone], stack: names.join('\n') };
      yield { startNs, endNs: startNs, name: names[0] ?? 'sample', category: 'samples', args };
    }
  }

  private stateArgs(stretch: number): Args {
    const { report } = this;
    const stretches = stretchesOf(report);
    const { status, cpu, wait } = stretches;
    if (!isAsleep(status[stretch])) return { cpu: cpu[stretch] };
    return {
      wokenBy: wakeupOf(stretches, stretch) === NONE ? undefined : this.wakerOf(wait[stretch]),
      stack: this.namesOf(stackWhileOff(report, stretch)).join('\n') || undefined,
    };
  }

  private wakerOf(wait: number): string {
    const endings = endingsOf(this.report);
    const [ending, source] = [endings.ending[wait], endings.source[wait]];
    if (ending !== Ending.THREAD) return causeName(CAUSE_KINDS[ending], detailOf(this.report, ending, source));
    const { name, id } = allTracks(this.report).threads[source];
    return `${name} ${id}`;
  }

  private *flameChart(track: Track): Iterable<TraceSlice> {
    const cuts = this.cutsOf(laneOf(this.report, this.filter, track, 'chart'));
    const stacks = Array.from(cuts, ({ startNs, endNs, source }): TimedStack => ({ startNs, endNs, stack: source }));
    for (const { startNs, endNs, call } of boxesOf(this.report, stacks, 0)) {
      yield { startNs, endNs, name: this.nameOf(call), category: 'chart' };
    }
  }

  /** Leaf first. */
  private namesOf(stack: number): string[] {
    if (!this.namesOfStack.has(stack)) {
      const calls = callsOfStack(this.report, stack).reverse();
      this.namesOfStack.set(stack, calls.map(this.nameOf, this));
    }
    return this.namesOfStack.get(stack)!;
  }

  private nameOf(call: number): string {
    return markedCallName(describeCall(this.report, call));
  }
}
