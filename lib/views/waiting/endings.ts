// Who or what ended each sleep. The rules are in docs/waiting.md.
import { CallFlag, Seen, type SchedulerEvents } from '@/lib/profile/event-kinds';
import { NONE } from '@/lib/profile/profile';
import { deviceLabel, type Resource } from '@/lib/profile/resources';
import { allSyscallNames } from '@/lib/profile/syscall-names';
import type { IndexedReport } from '@/lib/query/indexed-report';
import { Purpose, purposesOf } from './call-purposes';
import { cpuTurnsOf, type CpuTurns } from './cpu-turns';
import { UNKNOWN_WAITS, type UnknownWait } from './describe';
import { Handling, InterruptContext } from './interrupt-context';
import { NeedJudge } from './needs';
import { PollTransfers } from './poll-transfers';
import { areTwoEnds, isLoopback, peerOf, socketSidesOf } from './sockets';
import { markKernelOnlyStacks, markTimedSleepStacks } from './stack-marks';
import { Status, stretchesOf, type Stretches } from './stretches';
import { ThreadCalls } from './thread-calls';

/** What time ends in: indexes into CAUSE_KINDS. A sleep can also end in another THREAD, and the chain then goes on. */
export const Ending = { CPU: 0, RUN_QUEUE: 1, DISK: 2, NETWORK: 3, TIMER: 4, UNKNOWN: 5, THREAD: 6 } as const;

export const UNKNOWN_REASONS = Object.keys(UNKNOWN_WAITS) as UnknownWait[];

/** Columns by wait: see `Stretches.wait`. */
export interface Endings {
  ending: Uint8Array;
  /** By the ending: a thread, a device, a socket or NONE, or an index into UNKNOWN_REASONS. */
  source: Int32Array;
  /** Where it went to sleep, or NONE. */
  stack: Int32Array;
  /** The number of the system call that it slept in, or NONE. */
  syscall: Int16Array;
  /** The file, socket or lock that it waited on, or NONE. For a poll, the one that it then read or wrote. */
  resource: Int32Array;
  /** How much the thread needed what it waited for: see ./needs. */
  need: Uint8Array;
}

export function endingsOf(report: IndexedReport): Endings {
  return report.remember(findEndings);
}

/** The disk, the peer or the reason behind an ending's `source`. */
export function detailOf(report: IndexedReport, ending: number, source: number): string | null {
  const { profile } = report;
  if (ending === Ending.DISK) return deviceLabel(profile.devices[source]);
  if (ending === Ending.UNKNOWN) return UNKNOWN_WAITS[UNKNOWN_REASONS[source]].label;
  const socket = ending === Ending.NETWORK ? profile.resources[source] : undefined;
  return socket?.kind === 'socket' ? peerOf(socket, socketSidesOf(report)[source]) : null;
}

function findEndings(report: IndexedReport): Endings {
  const stretches = stretchesOf(report);
  const finder = new EndingFinder(report, stretches);
  const { waitsByEnd } = stretches;
  for (let at = 0; at < waitsByEnd.length; at++) finder.settle(waitsByEnd[at]);
  return finder.endings;
}

const Errno = { EINTR: 4, EAGAIN: 11, ETIME: 62, ETIMEDOUT: 110, FIRST_RESTART: 512 } as const;
/** Where interrupts are not logged: a disk's wakeup follows the completion on the same CPU within this time. */
const LONGEST_COMPLETION_NS = 500_000;
/** A network card's packet wakes its reader within this time of the card's interrupt. */
const LONGEST_DELIVERY_NS = 2_000_000;

class EndingFinder {
  readonly endings: Endings;
  private readonly events: SchedulerEvents['columns'];
  private readonly resources: Resource[];
  private readonly isIdleTask: Uint8Array;
  private readonly hasInterrupts: boolean;
  private readonly purposes: Uint8Array;
  private readonly calls: ThreadCalls | null;
  private readonly polls: PollTransfers | null;
  private readonly context: InterruptContext;
  private readonly turns: CpuTurns;
  private readonly needs: NeedJudge;
  private readonly isKernelOnly: Uint8Array;
  private readonly isTimedSleep: Uint8Array;

  constructor(
    report: IndexedReport,
    private readonly stretches: Stretches,
  ) {
    const { profile } = report;
    this.events = { ...profile.tables.scheduler!.columns };
    this.resources = profile.resources;
    this.isIdleTask = Uint8Array.from(profile.threads, ({ tid }) => Number(tid === 0));
    this.hasInterrupts = !!profile.tables.interrupts;
    const { architecture } = profile.host;
    const { length } = stretches.waitsByEnd;
    this.endings = {
      ending: new Uint8Array(length),
      source: new Int32Array(length),
      stack: new Int32Array(length),
      syscall: new Int16Array(length),
      resource: new Int32Array(length),
      need: new Uint8Array(length),
    };
    this.purposes = purposesOf(architecture);
    const isConnect = Uint8Array.from(allSyscallNames(architecture), (name) => Number(name === 'connect'));
    this.calls = profile.tables.syscalls ? new ThreadCalls(profile, isConnect) : null;
    this.polls = profile.tables.syscalls ? new PollTransfers(profile, this.purposes) : null;
    this.context = new InterruptContext(profile.tables);
    this.turns = cpuTurnsOf(report);
    this.needs = new NeedJudge(profile, this.calls, socketSidesOf(report));
    this.isKernelOnly = markKernelOnlyStacks(profile);
    this.isTimedSleep = markTimedSleepStacks(report);
  }

  /** Waits must come in the order in which they ended. */
  settle(row: number): void {
    const { stretches, endings, calls, events } = this;
    const wait = stretches.wait[row];
    const wakeup = stretches.wakeupOfWait[wait];
    const switchOut = stretches.event[row];
    const sleeper = wakeup === NONE ? events.thread[switchOut] : events.target[wakeup];
    const stack = switchOut === NONE ? NONE : events.stack[switchOut];
    calls?.moveTo(stretches.startNs[row + 1]);
    const call = this.callOfSleep(sleeper, row, switchOut);

    const isKernelOnly = stack !== NONE && this.isKernelOnly[stack] === 1;
    let syscall = call !== NONE ? calls!.columns.number[call] : switchOut === NONE ? NONE : events.syscall[switchOut];
    // A kernel thread's saved registers are blank, which reads as system call 0.
    if (call === NONE && syscall === 0 && (isKernelOnly || stack === NONE)) syscall = NONE;
    const purpose = syscall === NONE ? Purpose.OTHER : this.purposes[syscall];
    const transfer = purpose === Purpose.POLL && call !== NONE ? this.polls!.after(call) : call;
    endings.stack[wait] = stack;
    endings.syscall[wait] = syscall;
    endings.resource[wait] = transfer === NONE ? NONE : calls!.columns.resource[transfer];

    const waker = wakeup === NONE ? NONE : events.thread[wakeup];
    // The idle task wakes nobody itself: it was only on the CPU when the interrupt came.
    const isByThread = waker !== NONE && !this.isIdleTask[waker];
    const isTimed = call !== NONE ? this.timedOut(row, call, purpose) : !isByThread && this.isTimed(purpose, stack);
    if (isTimed && stretches.status[row] !== Status.UNINTERRUPTIBLE) this.end(row, Ending.TIMER, NONE);
    else if (isByThread) this.end(row, Ending.THREAD, waker);
    else if (wakeup !== NONE) this.settleInterrupt(row, events.cpu[wakeup], events.timeNs[wakeup], purpose, transfer);
    else this.giveUp(row, this.whyNoWakeup(row, sleeper));
    endings.need[wait] = this.needs.judge(sleeper, stretches.status[row], syscall, purpose, transfer);
  }

  /** A call whose entry is not in the trace may have begun after this sleep, and the switch then names another. */
  private callOfSleep(sleeper: number, row: number, switchOut: number): number {
    const call = this.calls?.callAt(sleeper, this.stretches.startNs[row]) ?? NONE;
    if (call === NONE || switchOut === NONE || this.calls!.columns.seen[call] !== Seen.EXIT) return call;
    const logged = this.events.syscall[switchOut];
    return logged === NONE || logged === this.calls!.columns.number[call] ? call : NONE;
  }

  /** V8 looks up a negative index as a property's name, which is many times slower. */
  private resourceAt(index: number): Resource | undefined {
    return index === NONE ? undefined : this.resources[index];
  }

  private end(row: number, ending: number, source: number): void {
    const wait = this.stretches.wait[row];
    this.endings.ending[wait] = ending;
    this.endings.source[wait] = source;
  }

  /** The resource that this sleep waited on, or NONE. */
  private awaitedIn(row: number): number {
    return this.endings.resource[this.stretches.wait[row]];
  }

  private giveUp(row: number, reason: UnknownWait): void {
    this.end(row, Ending.UNKNOWN, UNKNOWN_REASONS.indexOf(reason));
  }

  private whyNoWakeup(row: number, sleeper: number): UnknownWait {
    if (row + 1 === this.stretches.end[sleeper]) return 'still-asleep';
    return this.stretches.status[row + 1] === Status.UNKNOWN ? 'missing-records' : 'no-wakeup';
  }

  private isTimed(purpose: number, stack: number): boolean {
    return purpose === Purpose.SLEEP || (stack !== NONE && this.isTimedSleep[stack] === 1);
  }

  /** The timer's interrupt is not logged and can land inside another, so the sleeper's call outranks the context. */
  private timedOut(row: number, call: number, purpose: number): boolean {
    const { seen, error, result } = this.calls!.columns;
    if (purpose === Purpose.SLEEP) return error[call] !== Errno.EINTR && error[call] < Errno.FIRST_RESTART;
    if (!(seen[call] & Seen.EXIT)) return false;
    const resource = this.resourceAt(this.awaitedIn(row));
    const hasExpired =
      error[call] === Errno.ETIMEDOUT ||
      error[call] === Errno.ETIME ||
      error[call] === Errno.EAGAIN ||
      (purpose === Purpose.POLL && error[call] === 0 && result[call] === 0) ||
      (resource?.kind === 'special' && resource.what === 'timerfd');
    return hasExpired && this.isLastSleepOf(call, row);
  }

  /** A call can sleep several times, and its result speaks only of the last. */
  private isLastSleepOf(call: number, row: number): boolean {
    const { timeNs, durationNs, thread } = this.calls!.columns;
    const { startNs, status, end } = this.stretches;
    const exitNs = timeNs[call] + durationNs[call];
    for (let later = row + 1; later < end[thread[call]] && startNs[later] < exitNs; later++) {
      if (status[later] === Status.ASLEEP) return false;
    }
    return true;
  }

  private settleInterrupt(row: number, cpu: number, nowNs: number, purpose: number, transfer: number): void {
    const { context } = this;
    context.moveTo(cpu, nowNs);
    const { handling } = context;
    const device = context.deviceCompletedSince(context.startNs);
    if (device !== NONE) this.end(row, Ending.DISK, device);
    else if (handling === Handling.NETWORK) this.settlePacket(row, cpu, nowNs);
    else if (handling === Handling.TIMERS) this.end(row, Ending.TIMER, NONE);
    else if (handling === Handling.OTHER) this.giveUp(row, 'other-interrupt');
    else if (this.hasInterrupts) this.giveUp(row, 'unlogged-interrupt');
    else this.settleWithoutInterrupts(row, cpu, nowNs, purpose, transfer);
  }

  /** What the sleeper waited on has to stand in for the interrupt. */
  private settleWithoutInterrupts(row: number, cpu: number, nowNs: number, purpose: number, transfer: number): void {
    const mayWaitForDisk = this.stretches.status[row] === Status.UNINTERRUPTIBLE || purpose === Purpose.COMPLETION;
    const device = mayWaitForDisk ? this.context.deviceCompletedSince(nowNs - LONGEST_COMPLETION_NS) : NONE;
    if (device !== NONE) return this.end(row, Ending.DISK, device);
    const resource = this.resourceAt(this.awaitedIn(row));
    if (resource?.kind === 'socket' && resource.protocol !== 'unix') return this.settlePacket(row, cpu, nowNs);
    // No interrupt ends a read of a pipe or a file, so a descriptor without a name is a socket or a device here.
    const sender = resource?.kind === 'unnamed' && !mayWaitForDisk ? this.senderOn(cpu, nowNs, row) : NONE;
    if (sender !== NONE && this.calls!.columns.flags[transfer] & CallFlag.READS) this.end(row, Ending.THREAD, sender);
    else this.giveUp(row, 'unlogged-interrupt');
  }

  private settlePacket(row: number, cpu: number, nowNs: number): void {
    const socket = this.awaitedIn(row);
    const sender = this.senderOn(cpu, nowNs, row);
    if (sender !== NONE) this.end(row, Ending.THREAD, sender);
    else if (isLoopback(this.resourceAt(socket)) || this.mayHideSender(cpu, nowNs, socket)) {
      this.giveUp(row, 'unseen-sender');
    } else this.end(row, Ending.NETWORK, this.resourceAt(socket)?.kind === 'socket' ? socket : NONE);
  }

  /** The thread on the CPU may have been sending in a call that was not logged, unless the packet is known to be from afar. */
  private mayHideSender(cpu: number, nowNs: number, socket: number): boolean {
    const resource = this.resourceAt(socket);
    const hasPeer = resource?.kind === 'socket' && resource.remote !== null;
    if (hasPeer || this.context.followsDeviceSince(nowNs - LONGEST_DELIVERY_NS)) return false;
    return !this.isIdleTask[this.turns.threadOn(cpu, nowNs)];
  }

  /**
   * A packet for this host is received inside the call that sends it, which can also be a read that makes room or a
   * close. NONE if the thread on the CPU was in no such call.
   */
  private senderOn(cpu: number, nowNs: number, row: number): number {
    const { calls } = this;
    const thread = calls ? this.turns.threadOn(cpu, nowNs) : NONE;
    const call = thread === NONE ? NONE : calls!.callAt(thread, nowNs);
    if (call === NONE) return NONE;
    const { resource, number, flags, timeNs } = calls!.columns;
    const sentOn = this.resourceAt(resource[call]);
    const awaited = this.resourceAt(this.awaitedIn(row));
    if (areTwoEnds(sentOn, awaited)) return thread;
    const isTransfer = this.purposes[number[call]] === Purpose.SEND || (flags[call] & CallFlag.READS) !== 0;
    const maySend =
      sentOn?.kind === 'socket' ? sentOn.protocol !== 'unix' : isTransfer && (sentOn?.kind ?? 'unnamed') === 'unnamed';
    return maySend && !this.context.followsDeviceSince(timeNs[call]) ? thread : NONE;
  }
}
