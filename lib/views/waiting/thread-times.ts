import { firstNotBefore } from '@/lib/base/sorted';
import { SchedulerKind, type SchedulerEvents } from '@/lib/profile/event-kinds';
import type { Profile } from '@/lib/profile/profile';
import { NO_FILTER, type Filter } from '@/lib/query/filter';
import { CPU_NUMBERS, markCpus, rangeNs } from '@/lib/query/filter-marks';
import { IndexedReport } from '@/lib/query/indexed-report';

export interface ThreadTimes {
  runSeconds: number;
  runQueueSeconds: number;
  /** Ordinary and uninterruptible together. */
  sleepSeconds: number;
  uninterruptibleSeconds: number;
}

/** What a thread is doing. After a switch that is the switch's kind; no time counts before its first record or after exit. */
const RUNNING = 0;
const QUEUED = SchedulerKind.PREEMPTED;
const { SLEEP, UNINTERRUPTIBLE, EXIT: ABSENT, WAKEUP } = SchedulerKind;
const STATUS_COUNT = 5;
const SLICE = 1024;

/** Run, wait and sleep times of every thread. */
class ThreadClocks {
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

export function endOfTrace({ recording, tables }: Profile): number {
  return Math.max(recording.durationNs ?? 0, tables.scheduler?.columns.timeNs.at(-1) ?? 0);
}

/** Within the filter's time and CPUs. Running and waiting belong to the CPU the thread ran on, sleep to the one it left. */
export function threadClocks(report: IndexedReport, { from, to, cpus }: Filter): ThreadClocks {
  return report.remember(replayScheduler, { ...NO_FILTER, from, to, cpus });
}

function replayScheduler({ profile }: IndexedReport, filter: Filter): ThreadClocks {
  const events = profile.tables.scheduler!.columns;
  const range = rangeNs(filter);
  const [fromNs, toNs] = [Math.max(0, range.fromNs), Math.min(range.toNs, endOfTrace(profile))];
  const replay = new Replay(profile, markCpus(filter) ?? new Uint8Array(CPU_NUMBERS).fill(1));
  const [first, end] = [fromNs, toNs].map((limit) =>
    firstNotBefore(events.timeNs.length, (at) => events.timeNs[at] < limit),
  );
  // What came before the range only says what each thread is doing at its start.
  replay.play(events, 0, first);
  replay.restart(fromNs);
  replay.play(events, first, end);
  return replay.stop(toNs);
}

class Replay {
  private readonly nanoseconds: Float64Array;
  private readonly switches: Int32Array;
  private readonly busyNs = new Float64Array(CPU_NUMBERS);
  private readonly status: Uint8Array;
  private readonly since: Float64Array;
  private readonly lastCpu: Uint16Array;
  private readonly isTask: Uint8Array;

  constructor(
    { threads }: Profile,
    private readonly cpus: Uint8Array,
  ) {
    this.nanoseconds = new Float64Array(threads.length * STATUS_COUNT);
    this.switches = new Int32Array(threads.length);
    this.status = new Uint8Array(threads.length).fill(ABSENT);
    this.since = new Float64Array(threads.length);
    this.lastCpu = new Uint16Array(threads.length);
    this.isTask = Uint8Array.from(threads, ({ tid }) => (tid === 0 ? 0 : 1));
  }

  /** In slices: V8 makes far better code for a function that is called often than for one long loop. */
  play(events: SchedulerEvents['columns'], first: number, end: number): void {
    for (let at = first; at < end; at += SLICE) this.playSlice(events, at, Math.min(end, at + SLICE));
  }

  restart(timeNs: number): void {
    for (const sums of [this.nanoseconds, this.switches, this.busyNs]) sums.fill(0);
    this.since.fill(timeNs);
  }

  stop(timeNs: number): ThreadClocks {
    const { nanoseconds, status, since, cpus, lastCpu } = this;
    for (let each = 0; each < status.length; each++) {
      nanoseconds[each * STATUS_COUNT + status[each]] += Math.max(0, timeNs - since[each]) * cpus[lastCpu[each]];
    }
    return new ThreadClocks(nanoseconds, this.switches, this.busyNs);
  }

  private playSlice(
    { timeNs, kind, cpu, thread, target }: SchedulerEvents['columns'],
    first: number,
    end: number,
  ): void {
    const { nanoseconds, switches, busyNs, status, since, lastCpu, isTask, cpus } = this;
    for (let at = first; at < end; at++) {
      const now = timeNs[at];
      const here = cpu[at];
      const isSwitch = kind[at] !== WAKEUP;
      const outgoing = thread[at];
      if (isSwitch && outgoing >= 0) {
        const lasted = now - since[outgoing];
        nanoseconds[outgoing * STATUS_COUNT + status[outgoing]] += lasted * cpus[here];
        if (status[outgoing] === RUNNING) busyNs[here] += lasted * isTask[outgoing];
        switches[outgoing] += cpus[here];
        status[outgoing] = kind[at];
        since[outgoing] = now;
        lastCpu[outgoing] = here;
      }
      const next = target[at];
      if (next < 0) continue;
      const was = status[next];
      if (!isSwitch && was <= QUEUED) continue;
      nanoseconds[next * STATUS_COUNT + was] += (now - since[next]) * cpus[was === QUEUED ? here : lastCpu[next]];
      status[next] = isSwitch ? RUNNING : QUEUED;
      since[next] = now;
      if (isSwitch || was === ABSENT) lastCpu[next] = here;
    }
  }
}

export function totalSeconds(times: ThreadTimes): number {
  return times.runSeconds + times.runQueueSeconds + times.sleepSeconds;
}
