import type { IndexedReport } from '@/lib/query/indexed-report';
import { processName, threadName } from '@/lib/query/thread-groups';

/** Threads of one program whose names differ at most in their numbers, such as the workers of a pool. */
export interface LikeThreads {
  /** With `*` for the numbers, where its threads have several names. */
  name: string;
  process: string;
  /** Indexes into `profile.threads`. */
  threads: number[];
}

export interface ThreadKinds {
  ofThread: Int32Array;
  groups: LikeThreads[];
}

export function likeThreadsOf(report: IndexedReport): ThreadKinds {
  return report.remember(groupLikeThreads);
}

const withoutNumbers = (name: string): string => name.replace(/\d+/g, '*');

function groupLikeThreads({ profile }: IndexedReport): ThreadKinds {
  const groups: LikeThreads[] = [];
  const byKey = new Map<string, number>();
  const ofThread = Int32Array.from(profile.threads, (thread, index) => {
    const name = threadName(profile, thread);
    const process = processName(profile.processes[thread.process]);
    // A kernel thread is a process of its own. Other programs whose names differ in a number are different programs.
    const key = `${process.includes('/') ? withoutNumbers(process) : process}\0${withoutNumbers(name)}`;
    if (!byKey.has(key)) byKey.set(key, groups.push({ name, process, threads: [] }) - 1);
    const group = groups[byKey.get(key)!];
    group.threads.push(index);
    if (group.name !== name) group.name = withoutNumbers(name);
    if (group.process !== process) group.process = withoutNumbers(process);
    return byKey.get(key)!;
  });
  return { ofThread, groups };
}
