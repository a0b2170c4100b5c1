import { SchedulerKind, Seen } from './event-kinds';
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
  const noteFirstRun = (thread: number, timeNs: number): void => {
    firstRuns.set(thread, firstRuns.get(thread) ?? []);
    firstRuns.get(thread)!.push(timeNs);
  };
  const deaths: Omit<Birth, 'fork'>[] = [];

  if (scheduler) {
    const [UNSEEN, ALIVE, DEAD] = [0, 1, 2];
    const status = new Uint8Array(threads.length);
    const { kind, thread, target, timeNs } = scheduler.columns;
    for (let row = 0; row < scheduler.length; row++) {
      const next = target[row];
      if (status[next] !== ALIVE) {
        // A thread that was asleep before the trace is woken first, and a new one is not.
        if (isLeader[next] && (status[next] !== UNSEEN || kind[row] !== SchedulerKind.WAKEUP)) {
          noteFirstRun(next, timeNs[row]);
        }
        status[next] = ALIVE;
      }
      if (thread[row] === NONE) continue;
      status[thread[row]] = kind[row] === SchedulerKind.EXIT ? DEAD : ALIVE;
      if (kind[row] === SchedulerKind.EXIT && isLeader[thread[row]]) {
        deaths.push({ process: threads[thread[row]].process, timeNs: timeNs[row] });
      }
    }
  }

  const forksByResult = new Map<number, number[]>();
  const { thread, number, seen, result, timeNs } = syscalls?.columns ?? {};
  const isFork = Array.from(names, (name) => FORKS.includes(name!));
  const lastCallNs = new Float64Array(threads.length).fill(-Infinity);
  for (let row = 0; syscalls && row < syscalls.length; row++) {
    const caller = thread![row];
    if (isFork[number![row]]) {
      if (seen![row] === Seen.BOTH) {
        forksByResult.set(result![row], forksByResult.get(result![row]) ?? []);
        forksByResult.get(result![row])!.push(row);
      } else if (seen![row] === Seen.EXIT && result![row] === 0 && isLeader[caller]) {
        // The child's own return, which some architectures log.
        const isKnown = firstRuns.get(caller)?.some((runNs) => runNs > lastCallNs[caller] && runNs <= timeNs![row]);
        if (!isKnown) noteFirstRun(caller, timeNs![row]);
      }
    }
    lastCallNs[caller] = timeNs![row];
  }

  const births = [...firstRuns].flatMap(([child, runs]) =>
    runs
      .sort((a, b) => a - b)
      .map((runNs, at): Birth => {
        const { tid, process } = threads[child];
        const earliestNs = Math.max(runs[at - 1] ?? -Infinity, runNs - LONGEST_WAIT_NS);
        const forks = forksByResult.get(tid!)?.filter((row) => timeNs![row] > earliestNs && timeNs![row] <= runNs);
        return forks?.length === 1
          ? { process, timeNs: timeNs![forks[0]], fork: forks[0] }
          : { process, timeNs: runNs, fork: NONE };
      }),
  );
  return { births, deaths };
}
