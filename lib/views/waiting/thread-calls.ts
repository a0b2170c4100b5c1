import { CallFlag, Seen, type SyscallEvents } from '@/lib/profile/event-kinds';
import { NONE, type Profile } from '@/lib/profile/profile';

/** A loop that polls may look at the clock or the like before it reads. */
const CALLS_AFTER_A_POLL = 4;

/** Finds the system call that a thread was in. Each thread must be asked about in order of time. */
export class ThreadCalls {
  readonly columns: SyscallEvents['columns'];
  /** By call: the same thread's next, or NONE. */
  private readonly following: Int32Array;
  /** By thread: the last call that has begun, and the one after it. Either can be NONE. */
  private readonly begun: Int32Array;
  private readonly upcoming: Int32Array;
  /** By thread: the resource that it last wrote to before the time that was asked about, or NONE. */
  readonly lastWritten: Int32Array;
  /** By resource: whether anything was written to it, and whether it was the subject of a `connect`. */
  readonly wasWritten: Uint8Array;
  readonly wasConnected: Uint8Array;

  constructor({ tables, threads, resources }: Profile, connectNumbers: Uint8Array) {
    const { length, columns } = tables.syscalls!;
    this.columns = columns;
    this.begun = new Int32Array(threads.length).fill(NONE);
    this.lastWritten = new Int32Array(threads.length).fill(NONE);
    const upcoming = (this.upcoming = new Int32Array(threads.length).fill(NONE));
    const following = (this.following = new Int32Array(length));
    const wasWritten = (this.wasWritten = new Uint8Array(resources.length));
    const wasConnected = (this.wasConnected = new Uint8Array(resources.length));
    const { thread, number, flags, resource } = columns;
    for (let call = length - 1; call >= 0; call--) {
      following[call] = upcoming[thread[call]];
      upcoming[thread[call]] = call;
      if (resource[call] === NONE) continue;
      if (flags[call] & CallFlag.WRITES) wasWritten[resource[call]] = 1;
      else if (connectNumbers[number[call]]) wasConnected[resource[call]] = 1;
    }
  }

  /** A row of the table of system calls, or NONE. */
  callAt(thread: number, nowNs: number): number {
    const { timeNs, durationNs, seen, flags, resource } = this.columns;
    let begun = this.begun[thread];
    let upcoming = this.upcoming[thread];
    while (upcoming !== NONE && timeNs[upcoming] <= nowNs) {
      begun = upcoming;
      upcoming = this.following[begun];
      if (flags[begun] & CallFlag.WRITES) this.lastWritten[thread] = resource[begun];
    }
    this.begun[thread] = begun;
    this.upcoming[thread] = upcoming;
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
