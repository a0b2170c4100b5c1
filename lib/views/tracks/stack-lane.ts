// One thread's stack through time: the lane behind its flame chart.
import { SchedulerKind } from '@/lib/profile/event-kinds';
import { NONE, type SampleTable } from '@/lib/profile/profile';
import type { IndexedReport } from '@/lib/query/indexed-report';
import { isAsleep, Status, stretchesOf } from '../waiting/stretches';
import { Tone, TONES, WHY_UNKNOWN } from './describe';
import { LaneBuilder, type Lane } from './lane';

/** Two samples that are at most this many periods apart are taken to have had the CPU between them. */
const LONGEST_GAP = 1.5;

/** The stack with which a thread left the CPU, for a stretch in which it is off it. Otherwise NONE. */
export function stackWhileOff(report: IndexedReport, stretch: number): number {
  const { kind, stack } = report.profile.tables.scheduler!.columns;
  const { status, event } = stretchesOf(report);
  if (status[stretch] !== Status.QUEUED && !isAsleep(status[stretch])) return NONE;
  if (kind[event[stretch]] !== SchedulerKind.WAKEUP) return stack[event[stretch]];
  // A woken thread stays where it went to sleep until it gets a CPU.
  return isAsleep(status[stretch - 1]) ? stack[event[stretch - 1]] : NONE;
}

/**
 * A slice's source is a stack. Time off the CPU is exact. A sample stands for half a period either side of it, but never
 * for time in which the thread is known not to have run.
 */
export function stackLane(report: IndexedReport, table: SampleTable, samples: Lane, states: Lane): Lane {
  const lane = new LaneBuilder();
  const { startNs: timeNs, instantNs: periodNs } = samples;
  const edge = (sample: number, side: -1 | 1): number => {
    const gapNs = Math.abs(timeNs[sample + side] - timeNs[sample]);
    return timeNs[sample] + (side * (gapNs <= LONGEST_GAP * periodNs ? gapNs : periodNs)) / 2;
  };
  let sample = 0;
  function addSamples(fromNs: number, toNs: number): void {
    for (; sample < samples.length && timeNs[sample] < toNs; sample++) {
      if (timeNs[sample] < fromNs) continue;
      const stack = table.stack[samples.source[sample]];
      lane.add(Math.max(fromNs, edge(sample, -1)), Math.min(toNs, edge(sample, 1)), samples.tone[sample], stack);
    }
  }

  let doneNs = 0;
  for (let slice = 0; slice < states.length; slice++) {
    const [startNs, endNs, tone] = [states.startNs[slice], states.endNs[slice], states.tone[slice]];
    addSamples(doneNs, startNs);
    if (tone === Tone.running || WHY_UNKNOWN[TONES[tone]]) addSamples(startNs, endNs);
    const stack = stackWhileOff(report, states.source[slice]);
    if (stack !== NONE) lane.add(startNs, endNs, tone, stack);
    doneNs = endNs;
  }
  addSamples(doneNs, Infinity);
  return lane.finish();
}
