import { CallFlag, Seen, type SyscallEvents } from '@/lib/profile/event-kinds';
import { NONE, type Profile } from '@/lib/profile/profile';

/** Finds the system call that a thread was in. It must be moved through the trace in order of time. */
export class ThreadCalls {
  readonly columns: SyscallEvents['columns'];
  /** By call: the same thread's next, where the trace has only the exit of that. */
  private readonly loneExitAfter = new Map<number, number>();
  /** By thread: its first call, and the last that has begun. Either can be NONE. */
  private readonly first: Int32Array;
  private readonly begun: Int32Array;
  private nextCall = 0;
  /** By thread: the resource that it last wrote to so far, or NONE. */
  readonly lastWritten: Int32Array;
  /** By resource: whether anything was written to it, and whether it was the subject of a `connect`. */
  readonly wasWritten: Uint8Array;
  readonly wasConnected: Uint8Array;

  constructor({ tables, threads, resources }: Profile, connectNumbers: Uint8Array) {
    const { length, columns } = tables.syscalls!;
    this.columns = { ...columns };
    this.begun = new Int32Array(threads.length).fill(NONE);
    this.lastWritten = new Int32Array(threads.length).fill(NONE);
    const first = (this.first = new Int32Array(threads.length).fill(NONE));
    const wasWritten = (this.wasWritten = new Uint8Array(resources.length));
    const wasConnected = (this.wasConnected = new Uint8Array(resources.length));
    const { thread, number, seen, flags, resource } = columns;
    for (let call = length - 1; call >= 0; call--) {
      const next = first[thread[call]];
      if (next !== NONE && seen[next] === Seen.EXIT) this.loneExitAfter.set(call, next);
      first[thread[call]] = call;
      if (resource[call] === NONE) continue;
      if (flags[call] & CallFlag.WRITES) wasWritten[resource[call]] = 1;
      else if (connectNumbers[number[call]]) wasConnected[resource[call]] = 1;
    }
  }

  moveTo(nowNs: number): void {
    const { begun, lastWritten } = this;
    const { timeNs, thread, flags, resource } = this.columns;
    let call = this.nextCall;
    for (; call < timeNs.length && timeNs[call] <= nowNs; call++) {
      begun[thread[call]] = call;
      if (flags[call] & CallFlag.WRITES) lastWritten[thread[call]] = resource[call];
    }
    this.nextCall = call;
  }

  /** A row of the table of system calls, or NONE. The moment is not later than the one that it was moved to. */
  callAt(thread: number, nowNs: number): number {
    const { timeNs, durationNs, seen, flags, thread: threadOf } = this.columns;
    let begun = this.begun[thread];
    while (begun !== NONE && timeNs[begun] > nowNs) {
      begun = begun === this.first[thread] ? NONE : threadOf.lastIndexOf(thread, begun - 1);
    }
    const upcoming = begun === NONE ? this.first[thread] : (this.loneExitAfter.get(begun) ?? NONE);
    // A call whose entry is not in the trace has the time of its exit.
    if (upcoming !== NONE && seen[upcoming] === Seen.EXIT) return upcoming;
    if (begun === NONE || flags[begun] & CallFlag.SPANS_LOSS) return NONE;
    return seen[begun] === Seen.ENTRY || nowNs < timeNs[begun] + durationNs[begun] ? begun : NONE;
  }
}
