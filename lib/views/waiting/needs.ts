// An idle worker waits longest of all. This tells the waits that hold a thread up from those in which it has no work.
import { CallFlag } from '@/lib/profile/event-kinds';
import { NONE, type Profile } from '@/lib/profile/profile';
import { Purpose } from './call-purposes';
import type { Side } from './sockets';
import { Status } from './stretches';
import type { ThreadCalls } from './thread-calls';

export const Need = {
  /** It has nothing to do: a timed sleep, a server between requests, a kernel worker. */
  IDLE: 0,
  /** It waits on a pipe or the like. That is idleness, unless whoever feeds it is at work meanwhile. */
  INPUT: 1,
  /** The same on a descriptor that it has just written to, so it may be a client that waits for its answer. */
  EXCHANGE: 2,
  /** It cannot go on: a lock, a disk, a full pipe, a server's answer. */
  BLOCKED: 3,
  /** It waits on a condition, which can be a runtime's lock, a queue of work, or how a helper thread stands by. */
  CONDITION: 4,
} as const;

const KTHREADD_PID = 2;
const KERNEL_THREAD = /^(kworker|ksoftirqd|migration|irq|jbd2|cpuhp|xfs\w*)\/|^(rcu[_a-z]|kswapd|kcompactd|kthreadd)/;

export class NeedJudge {
  private readonly isKernelThread: Uint8Array;
  private readonly sides: Side[];

  constructor(
    private readonly profile: Profile,
    private readonly calls: ThreadCalls | null,
    sides: Side[],
  ) {
    this.isKernelThread = Uint8Array.from(profile.threads, ({ name, process }) =>
      Number(profile.processes[process].parentPid === KTHREADD_PID || KERNEL_THREAD.test(name)),
    );
    this.sides = sides.map((side, resource) => (calls?.wasConnected[resource] ? 'client' : side));
  }

  /** `transfer` is the call that it slept in, or for a poll the read or write that followed. It can be NONE. */
  judge(thread: number, status: number, syscall: number, purpose: number, transfer: number): number {
    // A kernel thread works for others, whose own waits lead to it.
    if (this.isKernelThread[thread] || purpose === Purpose.SLEEP || purpose === Purpose.STAND_BY) return Need.IDLE;
    if (status === Status.UNINTERRUPTIBLE || purpose === Purpose.LOCK || purpose === Purpose.SEND) return Need.BLOCKED;
    if (transfer === NONE) return syscall === NONE && this.calls ? Need.IDLE : Need.INPUT;

    const { columns, wasWritten, lastWritten } = this.calls!;
    const flags = columns.flags[transfer];
    const resource = columns.resource[transfer];
    if (flags & CallFlag.MUTEX) return Need.BLOCKED;
    if (flags & CallFlag.WAITS) return Need.CONDITION;
    if (!(flags & CallFlag.READS) || resource === NONE) return Need.INPUT;
    if (this.sides[resource] === 'server') return Need.IDLE;
    // A client that never asks for anything only listens.
    if (this.sides[resource] === 'client') return wasWritten[resource] ? Need.BLOCKED : Need.INPUT;
    const { kind } = this.profile.resources[resource];
    const mayBeSocket = kind === 'socket' || kind === 'unnamed';
    return mayBeSocket && lastWritten[thread] === resource ? Need.EXCHANGE : Need.INPUT;
  }
}
