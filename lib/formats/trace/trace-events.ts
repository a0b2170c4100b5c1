// LinuxKI, ftrace and perf log the same facts in different forms. Their readers hand each record to a builder here, one
// CPU after another or merged, and get the same tables.
import { callsAtEvents } from '@/lib/profile/calls-at-events';
import { EVENT_KINDS, SchedulerKind, Seen, type EventTables } from '@/lib/profile/event-kinds';
import { EventBuilder } from '@/lib/profile/event-table';
import { Losses } from '@/lib/profile/losses';
import { NONE, type Loss, type Profile } from '@/lib/profile/profile';
import { NARROW_CALLS } from '@/lib/profile/syscall-names';
import { CallBuilder } from './call-builder';
import { followDescriptors } from './descriptors';
import { describeDevices } from './devices';
import { InterruptBuilder } from './interrupt-builder';
import { readOpenFiles } from './open-files';
import { keepRegisters } from './register-budget';
import type { ThreadAt } from './renumber-threads';
import { RequestBuilder } from './request-builder';

/** What the reader knows once it has read everything. */
export interface TraceFacts extends Pick<Profile, 'threads' | 'processes'> {
  /** Taken off every time. */
  startNs: number;
  /** As `uname -m` spells it. Without it, calls have only numbers. */
  architecture: string | undefined;
  /** In times from which `startNs` has been taken off. */
  losses: Loss[];
  /** The collector was told to log only some system calls. */
  lacksSomeCalls?: boolean;
  /** The lines of a companion such as `lsof`; none if it is missing. */
  linesOf?: (name: string) => string[];
  /** Processes that ran another program by the time of `lsof`. */
  replacedPids?: number[];
}

export class TraceEvents {
  readonly scheduler = new EventBuilder(EVENT_KINDS.scheduler);
  readonly calls = new CallBuilder();
  readonly requests = new RequestBuilder();
  readonly interrupts = new InterruptBuilder();

  /** `kind` is a SchedulerKind. Without `syscall`, it is taken from the thread's own calls. Returns the row. */
  addSwitch(
    timeNs: number,
    cpu: number,
    thread: number,
    stack: number,
    kind: number,
    next: number,
    syscall = NONE,
  ): number {
    this.calls.noteSwitch();
    const row = this.scheduler.add(timeNs, cpu, thread);
    const { columns } = this.scheduler;
    columns.stack[row] = stack;
    columns.kind[row] = kind;
    columns.target[row] = next;
    columns.syscall[row] = syscall;
    return row;
  }

  /** `waker` is NONE in an interrupt. Returns the row. */
  addWakeup(timeNs: number, cpu: number, waker: number, woken: number): number {
    const row = this.scheduler.add(timeNs, cpu, waker);
    const { columns } = this.scheduler;
    columns.stack[row] = NONE;
    columns.kind[row] = SchedulerKind.WAKEUP;
    columns.target[row] = woken;
    columns.syscall[row] = NONE;
    return row;
  }

  /** For a source that knows its threads only at the end. The scheduler's events are left as they are. */
  renumberThreads(threadAt: ThreadAt): void {
    for (const builder of [this.calls, this.requests, this.interrupts]) builder.renumberThreads(threadAt);
  }

  /** A reader that has more to settle in the scheduler's events takes their `inTimeOrder` itself, and passes it. */
  finish(
    facts: TraceFacts,
    scheduler = this.scheduler.inTimeOrder(facts.startNs),
  ): Pick<Profile, 'tables' | 'resources' | 'devices'> {
    const { startNs, architecture, linesOf = () => [] } = facts;
    const losses = new Losses(facts.losses);
    const syscalls = this.calls.finish(startNs, architecture, losses, scheduler !== undefined);
    const tables: EventTables = {
      scheduler,
      syscalls,
      requests: this.requests.finish(startNs, losses),
      interrupts: this.interrupts.finish(startNs, losses),
    };
    const devices = describeDevices(this.requests.deviceNumbers, linesOf);
    if (!syscalls) return { tables, devices, resources: [] };

    if (scheduler) noteCallsAtSwitches({ threads: facts.threads, tables });
    const openFiles = readOpenFiles(linesOf('lsof'));
    for (const pid of facts.replacedPids ?? []) openFiles.delete(pid);
    const resources = followDescriptors({ ...facts, tables, losses, openFiles, logged: this.calls.resources });
    keepRegisters(syscalls, architecture);
    return { tables, devices, resources };
  }
}

/** The calls tell better than a switch does, which may have no number, or a 32-bit one that is not marked as such. */
function noteCallsAtSwitches(trace: Pick<Profile, 'threads' | 'tables'>): void {
  const { length, columns } = trace.tables.scheduler!;
  const { timeNs, durationNs, thread, number, seen } = trace.tables.syscalls!.columns;
  const latestCalls = callsAtEvents(trace);
  // Until its first record, a thread is in the call that this record ends, if it is an exit.
  const firstExits = new Int32Array(trace.threads.length).fill(NONE);
  for (let call = seen.length - 1; call >= 0; call--) firstExits[thread[call]] = seen[call] === Seen.EXIT ? call : NONE;
  for (let row = 0; row < length; row++) {
    if (columns.kind[row] === SchedulerKind.WAKEUP || columns.thread[row] === NONE) continue;
    const now = columns.timeNs[row];
    const call = latestCalls[row] === NONE ? firstExits[columns.thread[row]] : latestCalls[row];
    if (call === NONE) continue;
    // A collector may log switches for seconds before it logs calls, and the thread then goes through many.
    const logged = columns.syscall[row];
    if (seen[call] === Seen.EXIT && logged !== NONE && logged !== number[call] % NARROW_CALLS) continue;
    const isInside = seen[call] === Seen.ENTRY ? logged === NONE : now < timeNs[call] + durationNs[call];
    if (isInside) columns.syscall[row] = number[call];
  }
}
