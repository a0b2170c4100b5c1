import { NONE, SchedulerKind, Space, type Profile, type SchedulerEvents } from '@/lib/profile/profile';
import { createCache } from './cache';
import type { Cells, WeighedRows } from './cells';
import type { Filter } from './filter';
import { markCpus, markThreads, rangeNs } from './rows';
import { STATE_COUNT } from './state-sums';
import { endOfTrace } from './thread-times';

/** Values of `Sleeps.state`. They take the place of a sample's state, so that call trees split sleep in the same way. */
export const SleepKind = { ordinary: 0, uninterruptible: 1 } as const;

/** A row for each time that a thread went to sleep. */
export interface Sleeps {
  length: number;
  state: Uint8Array;
  stack: Int32Array;
  thread: Int32Array;
  /** The number of the system call that it was in, or NONE. */
  syscall: Int32Array;
  /** The switch that began it: an index into the scheduler's events. */
  start: Int32Array;
  /** The wakeup or switch that ended it, or NONE if it lasted to the end of the trace. */
  end: Int32Array;
}

export interface SelectedSleeps extends WeighedRows {
  samples: Sleeps;
  rows: Int32Array;
  /** Nanoseconds within the filter's time. */
  values: Float64Array;
}

const sleepsOfEvents = createCache<Sleeps>();
const selections = createCache<SelectedSleeps>(2);

function sleepsOf(profile: Profile, events: SchedulerEvents): Sleeps {
  return sleepsOfEvents(events, '', () => {
    const { kind, thread, target } = events;
    const isIdle = Uint8Array.from(profile.threads, ({ tid }) => (tid === 0 ? 1 : 0));
    const open = new Int32Array(profile.threads.length).fill(NONE);
    const starts = new Int32Array(events.length);
    const ends = new Int32Array(events.length);
    let length = 0;
    const close = (sleeper: number, at: number): void => {
      if (sleeper === NONE || open[sleeper] === NONE) return;
      ends[open[sleeper]] = at;
      open[sleeper] = NONE;
    };
    for (let at = 0; at < events.length; at++) {
      // A thread that leaves a CPU while it seems asleep was woken in records that were lost.
      if (kind[at] !== SchedulerKind.WAKEUP) close(thread[at], at);
      const isSleep = kind[at] === SchedulerKind.SLEEP || kind[at] === SchedulerKind.UNINTERRUPTIBLE;
      if (isSleep && thread[at] !== NONE && !isIdle[thread[at]]) {
        starts[length] = at;
        ends[length] = NONE;
        open[thread[at]] = length++;
      }
      close(target[at], at);
    }
    const start = starts.slice(0, length);
    const state = new Uint8Array(length);
    for (let row = 0; row < length; row++) state[row] = kind[start[row]] - SchedulerKind.SLEEP;
    const stack = start.map((at) => events.stack[at]);
    const hasUserSide = markUserStacks(profile);
    // A kernel thread's saved registers are blank, which reads as system call 0.
    const syscall = start.map((at, row) =>
      events.syscall[at] === 0 && !hasUserSide[stack[row]] ? NONE : events.syscall[at],
    );
    return { length, state, stack, syscall, thread: start.map((at) => thread[at]), start, end: ends.slice(0, length) };
  });
}

function markUserStacks({ stacks: { length, parent, frame }, frames }: Profile): Uint8Array {
  const marks = new Uint8Array(length);
  for (let stack = 0; stack < length; stack++) {
    marks[stack] = parent[stack] === NONE ? Number(frames.space[frame[stack]] === Space.USER) : marks[parent[stack]];
  }
  return marks;
}

/** `kind` is a SleepKind, and `syscalls` are numbers or NONE; null selects all. */
export function selectSleeps(
  profile: Profile,
  events: SchedulerEvents,
  filter: Filter,
  kind: number | null = null,
  syscalls: number[] | null = null,
): SelectedSleeps {
  return selections(profile, JSON.stringify([filter, kind, syscalls]), () => {
    const sleeps = sleepsOf(profile, events);
    const { start, end, syscall } = sleeps;
    const { timeNs, cpu } = events;
    const { fromNs, toNs } = rangeNs(filter);
    const lastNs = endOfTrace(profile, events);
    const [threads, cpus] = [markThreads(profile, filter), markCpus(filter)];
    const rows = new Int32Array(sleeps.length);
    const values = new Float64Array(sleeps.length);
    let count = 0;
    for (let row = 0; row < sleeps.length; row++) {
      const at = start[row];
      if ((threads && !threads[sleeps.thread[row]]) || (cpus && !cpus[cpu[at]])) continue;
      if ((kind !== null && sleeps.state[row] !== kind) || (syscalls && !syscalls.includes(syscall[row]))) continue;
      values[row] = Math.min(end[row] === NONE ? lastNs : timeNs[end[row]], toNs) - Math.max(timeNs[at], fromNs);
      if (values[row] > 0) rows[count++] = row;
    }
    const weigh = (cells: Cells): Float64Array => {
      const sums = new Float64Array(cells.length);
      for (let at = 0; at < count; at++) sums[cells.ofRow[rows[at]]] += values[rows[at]];
      return sums;
    };
    return { samples: sleeps, rows: rows.subarray(0, count), values, shownStates: STATE_COUNT, weigh };
  });
}
