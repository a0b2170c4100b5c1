import { NO_FILTER, type Filter } from '@/lib/query/filter';
import { CPU_NUMBERS, markCpus, rangeNs } from '@/lib/query/filter-marks';
import { IndexedReport } from '@/lib/query/indexed-report';
import { Status, STATUS_COUNT, stretchAt, stretchesOf } from './stretches';

/** What the records vouch for. All but `uninterruptibleSeconds` add up to the thread's time in the trace. */
export interface MeasuredTimes {
  runSeconds: number;
  runQueueSeconds: number;
  /** Ordinary and uninterruptible together. */
  sleepSeconds: number;
  uninterruptibleSeconds: number;
  /** In lost records, or on CPUs that were not traced. */
  unknownSeconds: number;
}

/** The same to be shown: times off the CPU are null where so much is unknown that they would mislead. */
export interface ThreadTimes extends Pick<MeasuredTimes, 'runSeconds' | 'unknownSeconds'> {
  runQueueSeconds: number | null;
  sleepSeconds: number | null;
  uninterruptibleSeconds: number | null;
}

const MOST_UNKNOWN_SHARE = 0.05;

export function totalSeconds(times: MeasuredTimes): number {
  return times.runSeconds + times.runQueueSeconds + times.sleepSeconds + times.unknownSeconds;
}

export function isMostlyKnown(times: MeasuredTimes): boolean {
  return times.unknownSeconds <= totalSeconds(times) * MOST_UNKNOWN_SHARE;
}

export function shownTimes(times: MeasuredTimes): ThreadTimes {
  const { runSeconds, runQueueSeconds, sleepSeconds, uninterruptibleSeconds, unknownSeconds } = times;
  return isMostlyKnown(times)
    ? { runSeconds, runQueueSeconds, sleepSeconds, uninterruptibleSeconds, unknownSeconds }
    : { runSeconds, runQueueSeconds: null, sleepSeconds: null, uninterruptibleSeconds: null, unknownSeconds };
}

export function sumTimes(all: MeasuredTimes[]): MeasuredTimes {
  const sum = (name: keyof MeasuredTimes): number => all.reduce((total, times) => total + times[name], 0);
  return {
    runSeconds: sum('runSeconds'),
    runQueueSeconds: sum('runQueueSeconds'),
    sleepSeconds: sum('sleepSeconds'),
    uninterruptibleSeconds: sum('uninterruptibleSeconds'),
    unknownSeconds: sum('unknownSeconds'),
  };
}

/** Run, wait and sleep times of every thread. */
class ThreadClocks {
  private readonly nanoseconds: Float64Array;
  readonly switches: Int32Array;
  /** By CPU number: the time from switching to a thread other than the idle task until switching away. */
  readonly busyNs = new Float64Array(CPU_NUMBERS);

  constructor(
    private readonly report: IndexedReport,
    filter: Filter,
  ) {
    const { length } = report.profile.threads;
    this.nanoseconds = new Float64Array(length * STATUS_COUNT);
    this.switches = new Int32Array(length);
    const { fromNs, toNs } = rangeNs(filter);
    const cpus = markCpus(filter);
    for (let thread = 0; thread < length; thread++) this.addThread(thread, fromNs, toNs, cpus);
  }

  timesOf(thread: number): MeasuredTimes {
    const seconds = (status: number): number => this.nanoseconds[thread * STATUS_COUNT + status] / 1e9;
    return {
      runSeconds: seconds(Status.RUNNING),
      runQueueSeconds: seconds(Status.QUEUED),
      sleepSeconds: seconds(Status.ASLEEP) + seconds(Status.UNINTERRUPTIBLE),
      uninterruptibleSeconds: seconds(Status.UNINTERRUPTIBLE),
      unknownSeconds: seconds(Status.UNKNOWN),
    };
  }

  private addThread(thread: number, fromNs: number, toNs: number, cpus: Uint8Array | null): void {
    const stretches = stretchesOf(this.report);
    const { end, startNs, status, cpu, followsSwitch } = stretches;
    const { busyNs } = this;
    const ownNs = this.nanoseconds.subarray(thread * STATUS_COUNT);
    const endRow = end[thread];
    let switches = 0;
    for (let row = stretchAt(stretches, thread, fromNs); row < endRow; row++) {
      const beganNs = startNs[row];
      if (beganNs >= toNs) break;
      if (cpus !== null && cpus[cpu[row]] === 0) continue;
      const lastedNs = Math.min(startNs[row + 1], toNs) - Math.max(beganNs, fromNs);
      if (beganNs >= fromNs) switches += followsSwitch[row];
      if (lastedNs <= 0) continue;
      ownNs[status[row]] += lastedNs;
      if (status[row] === Status.RUNNING) busyNs[cpu[row]] += lastedNs;
    }
    this.switches[thread] = switches;
  }
}

/** Within the filter's time and CPUs. Running and waiting belong to the CPU the thread ran on, sleep to the one it left. */
export function threadClocks(report: IndexedReport, { from, to, cpus }: Filter): ThreadClocks {
  return report.remember(readClocks, { ...NO_FILTER, from, to, cpus });
}

function readClocks(report: IndexedReport, filter: Filter): ThreadClocks {
  return new ThreadClocks(report, filter);
}
