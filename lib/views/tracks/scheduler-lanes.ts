// What each thread and each CPU was doing. Both rest on the stretches of the Waiting tab, so the two tabs agree.
import { lastAtOrBelow } from '@/lib/base/sorted';
import { Losses, Spans } from '@/lib/profile/losses';
import { NONE } from '@/lib/profile/profile';
import type { IndexedReport } from '@/lib/query/indexed-report';
import { endOfTrace, Status, stretchAt, stretchesOf } from '../waiting/stretches';
import { Tone } from './describe';
import { switchesOn } from './event-rows';
import { LaneBuilder, type Lane } from './lane';

const TONE_OF_STATUS: Record<number, number> = {
  [Status.RUNNING]: Tone.running,
  [Status.QUEUED]: Tone.queued,
  [Status.ASLEEP]: Tone.asleep,
  [Status.UNINTERRUPTIBLE]: Tone.uninterruptible,
};

function lossesOf({ profile }: IndexedReport): Losses {
  return new Losses(profile.recording.losses);
}

/** The tone that says why nothing is known of a span. */
function unknownTone(report: IndexedReport, startNs: number, endNs: number): number {
  if (report.remember(lossesOf).onAnyCpu.overlaps(startNs, endNs)) return Tone.lost;
  return report.profile.recording.limitedTo ? Tone.untraced : Tone.unlogged;
}

export function hasStates(report: IndexedReport, thread: number): boolean {
  if (!report.profile.tables.scheduler) return false;
  const { first, end, status } = stretchesOf(report);
  return status.subarray(first[thread], end[thread]).some((each) => each !== Status.ABSENT);
}

/** A slice's source is its row among the stretches. */
export function threadStates(report: IndexedReport, thread: number): Lane {
  const lane = new LaneBuilder();
  if (!report.profile.tables.scheduler) return lane.finish();
  const { first, end, startNs, status } = stretchesOf(report);
  for (let row = first[thread]; row < end[thread]; row++) {
    const fromNs = startNs[row];
    const toNs = startNs[row + 1];
    if (status[row] === Status.ABSENT || toNs === fromNs) continue;
    lane.add(fromNs, toNs, TONE_OF_STATUS[status[row]] ?? unknownTone(report, fromNs, toNs), row);
  }
  return lane.finish();
}

/** A slice's source is the thread that ran, or NONE. */
export function cpuStates(report: IndexedReport, cpu: number): Lane {
  const { profile } = report;
  const lane = new LaneBuilder();
  if (!profile.tables.scheduler) return lane.finish();
  const { timeNs, thread: outgoing, target } = profile.tables.scheduler.columns;
  const stretches = stretchesOf(report);
  const losses = new Spans(profile.recording.losses?.filter((loss) => loss.cpu === cpu) ?? []);
  const isIdle = (thread: number): boolean => profile.threads[thread]?.tid === 0;

  /** Until when, from `fromNs` on, the records vouch that the thread had this CPU. */
  function heldUntil(thread: number, fromNs: number, toNs: number, leaving: number): number {
    if (thread === NONE) return fromNs;
    if (!isIdle(thread)) {
      const row = stretchAt(stretches, thread, fromNs);
      const runsHere = stretches.status[row] === Status.RUNNING && stretches.cpu[row] === cpu;
      return runsHere ? Math.min(toNs, stretches.startNs[row + 1]) : fromNs;
    }
    // The idle task has no stretches. A trace of some threads does not log the switch from it to any other.
    if (profile.recording.limitedTo === 'threads') return fromNs;
    if (losses.overlaps(fromNs, toNs)) return Math.max(fromNs, losses.starts[lastAtOrBelow(losses.ends, fromNs) + 1]);
    return isIdle(leaving) ? toNs : fromNs;
  }

  function addTurn(thread: number, fromNs: number, toNs: number, leaving: number): void {
    const knownNs = heldUntil(thread, fromNs, toNs, leaving);
    if (knownNs > fromNs) lane.add(fromNs, knownNs, isIdle(thread) ? Tone.idle : Tone.running, thread);
    if (toNs > knownNs) lane.add(knownNs, toNs, unknownTone(report, knownNs, toNs), NONE);
  }

  const switches = switchesOn(report, cpu);
  let holder = switches.length > 0 && !losses.overlaps(0, timeNs[switches[0]]) ? outgoing[switches[0]] : NONE;
  let sinceNs = 0;
  for (const row of switches) {
    addTurn(holder, sinceNs, timeNs[row], outgoing[row]);
    sinceNs = timeNs[row];
    holder = target[row];
  }
  addTurn(holder, sinceNs, endOfTrace(profile), holder);
  return lane.finish();
}
