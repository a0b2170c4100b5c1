import { append } from '@/lib/base/lists';
import { firstNotBefore, lastAtOrBelow } from '@/lib/base/sorted';
import { rowsOfCalls } from './calls';
import { SchedulerKind, Seen, type SchedulerEvents, type SyscallEvents } from './event-kinds';
import { NONE, type Profile } from './profile';

const FORKS = ['fork', 'vfork', 'clone', 'clone3'];

/** A child runs within this time of its fork. */
const LONGEST_WAIT_NS = 2e9;

export interface Birth {
  process: number;
  timeNs: number;
  /** The parent's call, or NONE. */
  fork: number;
}

/**
 * When each new process appeared, and when each process's first thread ended. A fork's result alone proves no child:
 * it may be a thread's id, or an id in the parent's own namespace that some other process has on the host.
 */
export function birthsAndDeaths(
  { threads, processes, tables: { scheduler, syscalls } }: Pick<Profile, 'threads' | 'processes' | 'tables'>,
  names: (string | undefined)[],
): { births: Birth[]; deaths: Omit<Birth, 'fork'>[] } {
  const isLeader = Uint8Array.from(threads, ({ tid, process }) => Number(tid! > 0 && tid === processes[process].pid));
  const firstRuns = new Map<number, number[]>();
  const forksByResult = new Map<number, number[]>();
  const deaths: Omit<Birth, 'fork'>[] = [];

  if (scheduler) {
    const { thread, target, timeNs } = scheduler.columns;
    const { arrivals, exits } = arrivalsAndExits(scheduler, threads.length);
    for (const row of arrivals) if (isLeader[target[row]]) append(firstRuns, target[row], timeNs[row]);
    for (const row of exits) {
      if (isLeader[thread[row]]) deaths.push({ process: threads[thread[row]].process, timeNs: timeNs[row] });
    }
  }

  if (syscalls) {
    const { thread, seen, result, timeNs } = syscalls.columns;
    const lastCallNs = new Float64Array(threads.length).fill(-Infinity);
    const unseenRuns: number[] = [];
    let passed = 0;
    for (const row of rowsOfCalls(syscalls, names, FORKS)) {
      const caller = thread[row];
      if (seen[row] === Seen.BOTH) append(forksByResult, result[row], row);
      else if (seen[row] === Seen.EXIT && result[row] === 0 && isLeader[caller]) {
        // The child's own return, which some architectures log.
        noteLastCalls(syscalls, passed, row, lastCallNs);
        passed = row;
        const runs = firstRuns.get(caller) ?? [];
        const latestRunNs = runs[lastAtOrBelow(runs, timeNs[row])] ?? -Infinity;
        if (latestRunNs <= lastCallNs[caller]) unseenRuns.push(row);
      }
    }
    for (const row of unseenRuns) append(firstRuns, thread[row], timeNs[row]);
  }

  const timeNs = syscalls?.columns.timeNs;
  const births = [...firstRuns].flatMap(([child, runs]) =>
    runs
      .sort((a, b) => a - b)
      .map((runNs, at): Birth => {
        const { tid, process } = threads[child];
        const earliestNs = Math.max(runs[at - 1] ?? -Infinity, runNs - LONGEST_WAIT_NS);
        const forks = forksByResult.get(tid!) ?? [];
        const countBy = (untilNs: number): number =>
          firstNotBefore(forks.length, (each) => timeNs![forks[each]] <= untilNs);
        const first = countBy(earliestNs);
        return countBy(runNs) - first === 1
          ? { process, timeNs: timeNs![forks[first]], fork: forks[first] }
          : { process, timeNs: runNs, fork: NONE };
      }),
  );
  return { births, deaths };
}

const Status = { UNSEEN: 0, ALIVE: 1, DEAD: 2 } as const;

/** The rows whose `target` may be a new thread, and those whose `thread` ends. */
function arrivalsAndExits(
  { length, columns: { kind, thread, target } }: SchedulerEvents,
  threadCount: number,
): Record<'arrivals' | 'exits', number[]> {
  const status = new Uint8Array(threadCount);
  const arrivals: number[] = [];
  const exits: number[] = [];
  for (let row = 0; row < length; row++) {
    const next = target[row];
    if (next !== NONE && status[next] !== Status.ALIVE) {
      // A thread that was asleep before the trace is woken first, and a new one is not.
      if (kind[row] !== SchedulerKind.WAKEUP || status[next] === Status.DEAD) arrivals.push(row);
      status[next] = Status.ALIVE;
    }
    if (thread[row] === NONE) continue;
    status[thread[row]] = kind[row] === SchedulerKind.EXIT ? Status.DEAD : Status.ALIVE;
    if (kind[row] === SchedulerKind.EXIT) exits.push(row);
  }
  return { arrivals, exits };
}

function noteLastCalls({ columns }: SyscallEvents, firstRow: number, endRow: number, lastCallNs: Float64Array): void {
  const { thread, timeNs } = columns;
  for (let row = firstRow; row < endRow; row++) lastCallNs[thread[row]] = timeNs[row];
}
