import type { Profile } from '@/lib/profile/profile';
import { parseFilter } from '@/lib/query/filter';
import { markThreads } from '@/lib/query/filter-marks';
import type { IndexedReport } from '@/lib/query/indexed-report';
import { processName, threadName } from '@/lib/query/thread-groups';
import { COLLECTOR_PROCESSES } from '../findings/capture-rules';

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

export function isCollectorThread({ threads, processes }: Profile, thread: number): boolean {
  return COLLECTOR_PROCESSES.includes(processes[threads[thread].process].name);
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

const MOST_LISTED_THREADS = 200;

/** A filter's query. By name where that selects just these threads, since a name is what people would type. */
export function filterOfThreads(profile: Profile, threads: number[]): Record<string, string> {
  const comm = threadName(profile, profile.threads[threads[0]]);
  const isNamed = profile.threads[threads[0]].name !== '';
  const marks = isNamed ? markThreads(profile, parseFilter(new URLSearchParams({ comm }))) : null;
  const namesakes = marks?.reduce((sum, mark) => sum + mark, 0);
  const isExact = namesakes === threads.length || threads.length > MOST_LISTED_THREADS;
  if (marks && isExact && threads.every((thread) => marks[thread])) return { comm };
  const tids = threads.slice(0, MOST_LISTED_THREADS).map((thread) => profile.threads[thread].tid!);
  return { tid: tids.sort((a, b) => a - b).join(',') };
}
