import type { SchedulerEvents, SyscallEvents } from './event-kinds';
import { NONE, type Profile } from './profile';

/** By the scheduler's column of threads, which every later form of a profile shares. */
const found = new WeakMap<Int32Array, Int32Array>();

/**
 * For each of the scheduler's events, the last system call that its `thread` had begun by then, or NONE. That call may
 * have ended already. The profile must have both tables.
 */
export function callsAtEvents({ threads, tables }: Pick<Profile, 'threads' | 'tables'>): Int32Array {
  const { thread } = tables.scheduler!.columns;
  if (!found.has(thread)) found.set(thread, findCalls(tables.scheduler!, tables.syscalls!, threads.length));
  return found.get(thread)!;
}

function findCalls(events: SchedulerEvents, calls: SyscallEvents, threadCount: number): Int32Array {
  const { timeNs: eventNs, thread: threadOfEvent } = events.columns;
  const { timeNs: callNs, thread: threadOfCall } = calls.columns;
  const callAtEvent = new Int32Array(events.length);
  const latestCall = new Int32Array(threadCount).fill(NONE);
  let call = 0;
  for (let event = 0; event < events.length; event++) {
    for (; call < callNs.length && callNs[call] <= eventNs[event]; call++) latestCall[threadOfCall[call]] = call;
    callAtEvent[event] = threadOfEvent[event] === NONE ? NONE : latestCall[threadOfEvent[event]];
  }
  return callAtEvent;
}
