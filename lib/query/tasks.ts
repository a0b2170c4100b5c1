import { NONE, type Profile } from '@/lib/profile/profile';
import { processName, threadName } from './thread-groups';

/** Who did something, for a row of a table. */
export interface Task {
  pid: number | null;
  /** Null where the row is of a whole process, or of an interrupt. */
  tid: number | null;
  name: string;
}

export function threadTask(profile: Profile, index: number): Task {
  if (index === NONE) return { pid: null, tid: null, name: 'interrupt' };
  const thread = profile.threads[index];
  return { pid: profile.processes[thread.process].pid, tid: thread.tid, name: threadName(profile, thread) };
}

export function processTask({ processes }: Profile, index: number): Task {
  return { pid: processes[index].pid, tid: null, name: processName(processes[index]) };
}

export function processOfEachThread({ threads }: Profile): Int32Array {
  return Int32Array.from(threads, ({ process }) => process);
}
