import type { Loss } from '@/lib/profile/profile';

/** A collector turns its events on and off one CPU after another, and some exits are missing meanwhile. */
const SWITCHING_NS = 100e6;

interface Moment {
  timeNs: number;
  cpu: number;
}

/** Finds where a text lacks records, which it seldom says. Its lines come in order of time. */
export class PrintedLosses {
  private readonly told: Loss[] = [];
  /** Each is between two entries of one thread, with no exit between them. */
  private readonly unpaired: Loss[] = [];
  private readonly latestNs = new Map<number, number>();
  private readonly losingCpus = new Set<number>();
  private readonly wakeupCpus = new Set<number>();
  private readonly openCalls = new Map<number, Moment>();
  private firstExitNs = Infinity;
  private lastExitNs = -Infinity;

  /** Records are missing from this CPU's last one until its next. */
  noteLoss(cpu: number): void {
    this.losingCpus.add(cpu);
  }

  noteRecord(timeNs: number, cpu: number): void {
    if (this.losingCpus.delete(cpu)) this.told.push({ cpu, fromNs: this.latestNs.get(cpu) ?? -Infinity, toNs: timeNs });
    this.latestNs.set(cpu, timeNs);
  }

  /** The CPU that a woken thread is to run on. */
  noteWakeupFor(cpu: number): void {
    this.wakeupCpus.add(cpu);
  }

  noteEntry(timeNs: number, cpu: number, thread: number): void {
    const open = this.openCalls.get(thread);
    for (const each of open ? new Set([open.cpu, cpu]) : []) {
      this.unpaired.push({ cpu: each, fromNs: open!.timeNs, toNs: timeNs });
    }
    this.openCalls.set(thread, { timeNs, cpu });
  }

  noteExit(timeNs: number, thread: number): void {
    this.openCalls.delete(thread);
    this.firstExitNs = Math.min(this.firstExitNs, timeNs);
    this.lastExitNs = timeNs;
  }

  /** The losses that the text tells of. */
  announced(endNs: number): Loss[] {
    const last = [...this.losingCpus].map((cpu) => ({ cpu, fromNs: this.latestNs.get(cpu) ?? -Infinity, toNs: endNs }));
    return [...this.told, ...last];
  }

  /** Where a call's exit is missing. Ask only a text that has every call of its threads, and announces no loss. */
  inferred(): Loss[] {
    const [onNs, offNs] = [this.firstExitNs + SWITCHING_NS, this.lastExitNs - SWITCHING_NS];
    return this.unpaired.filter(({ fromNs, toNs }) => toNs > onNs && fromNs < offNs && fromNs >= this.firstExitNs);
  }

  /** For the CPUs that threads were woken for, and that have no line. Ask only a text of whole CPUs. */
  unseenCpus(fromNs: number, toNs: number): Loss[] {
    return [...this.wakeupCpus].filter((cpu) => !this.latestNs.has(cpu)).map((cpu) => ({ cpu, fromNs, toNs }));
  }
}

/** Completes "FILE: ". */
export const UNPAIRED_NOTE =
  'some system calls have no exit, so records are missing. What was under way there is not counted.';

/** In the profile's times, and in order. */
export function lossesFrom(startNs: number, losses: Loss[]): Loss[] {
  const since = (timeNs: number): number => Math.max(timeNs - startNs, 0);
  return losses
    .map(({ cpu, fromNs, toNs }) => ({ cpu, fromNs: since(fromNs), toNs: since(toNs) }))
    .sort((a, b) => a.fromNs - b.fromNs);
}
