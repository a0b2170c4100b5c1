import { allRows } from '@/lib/base/columns';
import { sortRows } from '@/lib/base/sorted';
import { InterruptKind, Seen, SOFT_INTERRUPTS, type EventTables } from '@/lib/profile/event-kinds';
import { NONE } from '@/lib/profile/profile';
import { CPU_NUMBERS } from '@/lib/query/filter-marks';

/** What a CPU was handling. UNLOGGED is also the local timer's interrupt, which no trace logs. */
export const Handling = { UNLOGGED: 0, NETWORK: 1, TIMERS: 2, OTHER: 3 } as const;

const NET_RX = SOFT_INTERRUPTS.indexOf('NET_RX');
const TIMER_VECTORS = [SOFT_INTERRUPTS.indexOf('TIMER'), SOFT_INTERRUPTS.indexOf('HRTIMER')];

/** Tells what interrupt a CPU was in. It must be moved through the trace in order of time. */
export class InterruptContext {
  /** By CPU: the latest of each to have begun, as rows of their tables. A cross-CPU call counts as hard. */
  private readonly lastHard = new Int32Array(CPU_NUMBERS).fill(NONE);
  private readonly lastSoft = new Int32Array(CPU_NUMBERS).fill(NONE);
  private readonly lastCompleted = new Int32Array(CPU_NUMBERS).fill(NONE);
  private readonly completedNs: Float64Array;
  private readonly byCompletion: Int32Array;
  private nextInterrupt = 0;
  private nextCompletion = 0;
  private cpu = 0;
  /** The innermost interrupt that holds the moment, or NONE. */
  private current = NONE;

  constructor(private readonly tables: EventTables) {
    const { timeNs, durationNs, seen } = tables.requests?.columns ?? {};
    this.completedNs = timeNs?.map((issuedNs, row) => issuedNs + durationNs![row]) ?? new Float64Array();
    const completed = allRows(this.completedNs.length).filter((row) => seen![row] & Seen.EXIT);
    this.byCompletion = sortRows(completed, this.completedNs);
  }

  moveTo(cpu: number, nowNs: number): void {
    const { interrupts, requests } = this.tables;
    const { byCompletion, completedNs } = this;
    this.cpu = cpu;
    while (this.nextCompletion < byCompletion.length && completedNs[byCompletion[this.nextCompletion]] <= nowNs) {
      const request = byCompletion[this.nextCompletion++];
      this.lastCompleted[requests!.columns.endCpu[request]] = request;
    }
    if (!interrupts) return;
    const { timeNs, durationNs, kind, cpu: cpuOf } = interrupts.columns;
    while (this.nextInterrupt < interrupts.length && timeNs[this.nextInterrupt] <= nowNs) {
      const row = this.nextInterrupt++;
      (kind[row] === InterruptKind.SOFT ? this.lastSoft : this.lastHard)[cpuOf[row]] = row;
    }
    const hard = this.lastHard[cpu];
    const soft = this.lastSoft[cpu];
    if (hard !== NONE && nowNs <= timeNs[hard] + durationNs[hard]) this.current = hard;
    else this.current = soft !== NONE && nowNs <= timeNs[soft] + durationNs[soft] ? soft : NONE;
  }

  get handling(): number {
    if (this.current === NONE) return Handling.UNLOGGED;
    const { kind, number } = this.tables.interrupts!.columns;
    if (kind[this.current] !== InterruptKind.SOFT) return Handling.OTHER;
    if (number[this.current] === NET_RX) return Handling.NETWORK;
    return TIMER_VECTORS.includes(number[this.current]) ? Handling.TIMERS : Handling.OTHER;
  }

  /** When the interrupt began; Infinity outside any. */
  get startNs(): number {
    return this.current === NONE ? Infinity : this.tables.interrupts!.columns.timeNs[this.current];
  }

  /** The device of the last request to complete on this CPU since then, or NONE. */
  deviceCompletedSince(sinceNs: number): number {
    const request = this.lastCompleted[this.cpu];
    return request !== NONE && this.completedNs[request] >= sinceNs
      ? this.tables.requests!.columns.device[request]
      : NONE;
  }

  /** Whether a device interrupted this CPU between then and the soft interrupt, and so may have raised it. */
  followsDeviceSince(sinceNs: number): boolean {
    const hard = this.lastHard[this.cpu];
    if (hard === NONE) return false;
    const { timeNs, kind } = this.tables.interrupts!.columns;
    return kind[hard] === InterruptKind.HARD && timeNs[hard] >= sinceNs && timeNs[hard] <= this.startNs;
  }
}
