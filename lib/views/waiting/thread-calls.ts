import { CallFlag, Seen, type SyscallEvents } from '@/lib/profile/event-kinds';
import { NONE, type Profile } from '@/lib/profile/profile';

/** A loop that polls may look at the clock or the like before it reads. */
const CALLS_AFTER_A_POLL = 4;

/** Finds the system call that a thread was in. It must be moved through the trace in order of time. */
export class ThreadCalls {
  readonly columns: SyscallEvents['columns'];
  /** By call: the same thread's next, or NONE. */
  private readonly following: Int32Array;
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
    const following = (this.following = new Int32Array(length));
    const wasWritten = (this.wasWritten = new Uint8Array(resources.length));
    const wasConnected = (this.wasConnected = new Uint8Array(resources.length));
    const { thread, number, flags, resource } = columns;
    for (let call = length - 1; call >= 0; call--) {
      following[call] = first[thread[call]];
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
    const upcoming = begun === NONE ? this.first[thread] : this.following[begun];
    // A call whose entry is not in the trace has the time of its exit.
    if (upcoming !== NONE && seen[upcoming] === Seen.EXIT) return upcoming;
    if (begun === NONE || flags[begun] & CallFlag.SPANS_LOSS) return NONE;
    return seen[begun] === Seen.ENTRY || nowNs < timeNs[begun] + durationNs[begun] ? begun : NONE;
  }

  /** The read or write that soon follows a call such as `poll`, which tells what that was waiting for. Or NONE. */
  transferAfter(poll: number): number {
    const { number, flags } = this.columns;
    let call = this.following[poll];
    for (let left = CALLS_AFTER_A_POLL; left > 0 && call !== NONE && number[call] !== number[poll]; left--) {
      if (flags[call] & (CallFlag.READS | CallFlag.WRITES)) return call;
      call = this.following[call];
    }
    return NONE;
  }
}
