import { NONE, SchedulerKind, type Profile, type SchedulerEvents } from '@/lib/profile/profile';
import { createCache } from './cache';
import type { Filter } from './filter';
import type { ThreadTimes } from './results';
import { markCpus, rangeNs } from './rows';

/** What a thread is doing. After a switch that is the switch's kind; no time counts before its first record or after exit. */
const RUNNING = 0;
const QUEUED = SchedulerKind.PREEMPTED;
const { SLEEP, UNINTERRUPTIBLE, EXIT: ABSENT, WAKEUP } = SchedulerKind;
const STATUS_COUNT = 5;

/** Run, wait and sleep times of every thread. */
export class ThreadClocks {
  constructor(
    private readonly nanoseconds: Float64Array,
    readonly switches: Int32Array,
    /** By CPU number: the time from switching to a thread other than the idle task until switching away. */
    readonly busyNs: Float64Array,
  ) {}

  timesOf(thread: number): ThreadTimes {
    const seconds = (status: number): number => this.nanoseconds[thread * STATUS_COUNT + status] / 1e9;
    return {
      runSeconds: seconds(RUNNING),
      runQueueSeconds: seconds(QUEUED),
      sleepSeconds: seconds(SLEEP) + seconds(UNINTERRUPTIBLE),
      uninterruptibleSeconds: seconds(UNINTERRUPTIBLE),
    };
  }
}

export function endOfTrace({ recording }: Profile, { timeNs, length }: SchedulerEvents): number {
  return Math.max(recording.durationNs ?? 0, length > 0 ? timeNs[length - 1] : 0);
}

const clocks = createCache<ThreadClocks>(4);

/** Within the filter's time and CPUs. Running and waiting belong to the CPU the thread ran on, sleep to the one it left. */
export function threadClocks(profile: Profile, events: SchedulerEvents, filter: Filter): ThreadClocks {
  return clocks(events, JSON.stringify([filter.from, filter.to, filter.cpus]), () => {
    const { fromNs, toNs } = rangeNs(filter);
    const cpus = markCpus(filter) ?? new Uint8Array(0x10000).fill(1);
    const isTask = Uint8Array.from(profile.threads, ({ tid }) => (tid === 0 ? 0 : 1));
    return runClocks(events, isTask, Math.max(0, fromNs), Math.min(toNs, endOfTrace(profile, events)), cpus);
  });
}

function runClocks(
  events: SchedulerEvents,
  isTask: Uint8Array,
  fromNs: number,
  toNs: number,
  cpus: Uint8Array,
): ThreadClocks {
  const { timeNs, kind, cpu, thread, target, length } = events;
  const threads = isTask.length;
  const busyNs = new Float64Array(cpus.length);
  const nanoseconds = new Float64Array(threads * STATUS_COUNT);
  const switches = new Int32Array(threads);
  const status = new Uint8Array(threads).fill(ABSENT);
  const since = new Float64Array(threads);
  const lastCpu = new Uint16Array(threads);

  for (let at = 0; at < length && timeNs[at] < toNs; at++) {
    // Times before the range all become its start, so that what lies between them counts for nothing.
    const now = timeNs[at] < fromNs ? fromNs : timeNs[at];
    const isSwitch = kind[at] !== WAKEUP;
    const outgoing = thread[at];
    if (isSwitch && outgoing !== NONE) {
      const counts = cpus[cpu[at]];
      nanoseconds[outgoing * STATUS_COUNT + status[outgoing]] += (now - since[outgoing]) * counts;
      if (status[outgoing] === RUNNING) busyNs[cpu[at]] += (now - since[outgoing]) * isTask[outgoing];
      if (timeNs[at] >= fromNs) switches[outgoing] += counts;
      status[outgoing] = kind[at];
      since[outgoing] = now;
      lastCpu[outgoing] = cpu[at];
    }
    const next = target[at];
    if (next === NONE) continue;
    const was = status[next];
    if (!isSwitch && was <= QUEUED) continue;
    nanoseconds[next * STATUS_COUNT + was] += (now - since[next]) * cpus[was === QUEUED ? cpu[at] : lastCpu[next]];
    status[next] = isSwitch ? RUNNING : QUEUED;
    since[next] = now;
    if (isSwitch || was === ABSENT) lastCpu[next] = cpu[at];
  }
  for (let each = 0; each < threads; each++) {
    nanoseconds[each * STATUS_COUNT + status[each]] += Math.max(0, toNs - since[each]) * cpus[lastCpu[each]];
  }
  return new ThreadClocks(nanoseconds, switches, busyNs);
}

export function totalSeconds(times: ThreadTimes): number {
  return times.runSeconds + times.runQueueSeconds + times.sleepSeconds;
}
