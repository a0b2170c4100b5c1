// A frame is an address, but a runtime puts one function after another at the same address. So before naming, each such
// frame becomes one frame for each function that was sampled there, labelled with that function's time.
import { HALF } from '@/lib/base/cursor';
import { lastAtOrBelow } from '@/lib/base/sorted';
import { FrameFlag, NONE, Space, type Profile } from '@/lib/profile/profile';
import { StackBuilder } from '@/lib/profile/stack-builder';

/** The CLOCK_MONOTONIC times at which code was put at an address, ascending. */
type ChangesAt = (address: number, addressSpace: number) => number[];

export function dateGeneratedFrames(profile: Profile, changesAt: ChangesAt): Profile {
  const { frames, recording } = profile;
  if (recording.monotonicStartNs === undefined) return profile;
  const changes = new Map<number, number[]>();
  for (let frame = 0; frame < frames.length; frame++) {
    if (frames.space[frame] !== Space.USER || frames.label[frame] !== NONE) continue;
    const back = frames.flags[frame] & FrameFlag.RETURN_ADDRESS ? 1 : 0;
    const times = changesAt(
      frames.addressHigh[frame] * HALF + frames.addressLow[frame] - back,
      frames.addressSpace[frame],
    );
    if (times.length > 0) changes.set(frame, times);
  }
  if (changes.size === 0) return profile;

  const dater = new StackDater(profile, changes);
  const startNs = recording.monotonicStartNs;
  const dated = (stacks: Int32Array, timeNs: Float64Array | null): Int32Array =>
    timeNs ? stacks.map((stack, row) => dater.stackAt(stack, startNs + timeNs[row])) : stacks;
  const events = profile.events.map(({ samples, ...event }) => ({
    ...event,
    samples: { ...samples, stack: dated(samples.stack, samples.timeNs) },
  }));
  const tables = { ...profile.tables };
  if (tables.scheduler) {
    const { columns } = tables.scheduler;
    tables.scheduler = { ...tables.scheduler, columns: { ...columns, stack: dated(columns.stack, columns.timeNs) } };
  }
  return { ...profile, ...dater.finish(), events, tables };
}

class StackDater {
  private readonly builder: StackBuilder;
  /** What each recorded stack last became, and the span of time for which that holds. */
  private readonly dated: Int32Array;
  private readonly holdsFrom: Float64Array;
  private readonly holdsUntil: Float64Array;
  private readonly labelOfTime = new Map<number, number>();
  /** A recorded frame keeps its index for the first function that is met there, so that no undated frame is left. */
  private readonly firstLabels = new Map<number, number>();

  constructor(
    private readonly profile: Profile,
    private readonly changes: Map<number, number[]>,
  ) {
    const { length } = profile.stacks;
    this.builder = StackBuilder.extending(profile);
    this.dated = new Int32Array(length);
    this.holdsFrom = new Float64Array(length).fill(Infinity);
    this.holdsUntil = new Float64Array(length);
  }

  stackAt(leaf: number, time: number): number {
    const { dated, holdsFrom, holdsUntil } = this;
    const { stacks } = this.profile;
    const outdated: number[] = [];
    let known = leaf;
    for (; known !== NONE && !(holdsFrom[known] <= time && time < holdsUntil[known]); known = stacks.parent[known]) {
      outdated.push(known);
    }
    let [result, from, until] =
      known === NONE ? [NONE, 0, Infinity] : [dated[known], holdsFrom[known], holdsUntil[known]];
    for (const stack of outdated.reverse()) {
      let frame = stacks.frame[stack];
      const times = this.changes.get(frame);
      if (times) {
        const latest = lastAtOrBelow(times, time);
        const since = times[latest] ?? 0;
        from = Math.max(from, since);
        until = Math.min(until, times[latest + 1] ?? Infinity);
        frame = this.frameSince(frame, since);
      }
      dated[stack] = result = this.builder.stack(result, frame);
      holdsFrom[stack] = from;
      holdsUntil[stack] = until;
    }
    return result;
  }

  finish(): Pick<Profile, 'stacks' | 'frames' | 'labels'> {
    const tables = this.builder.finish();
    for (const [frame, label] of this.firstLabels) tables.frames.label[frame] = label;
    return tables;
  }

  private frameSince(frame: number, monotonicNs: number): number {
    const { builder, labelOfTime, firstLabels } = this;
    const { frames } = this.profile;
    if (!labelOfTime.has(monotonicNs))
      labelOfTime.set(monotonicNs, builder.label({ name: null, object: null, monotonicNs }));
    const label = labelOfTime.get(monotonicNs)!;
    if (!firstLabels.has(frame)) firstLabels.set(frame, label);
    if (firstLabels.get(frame) === label) return frame;
    const context = builder.context(Space.USER, frames.flags[frame], frames.addressSpace[frame], label);
    return builder.frame(frames.addressLow[frame], frames.addressHigh[frame], context);
  }
}
