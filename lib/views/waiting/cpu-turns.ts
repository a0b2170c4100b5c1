import { firstNotBefore } from '@/lib/base/sorted';
import { SchedulerKind } from '@/lib/profile/event-kinds';
import { NONE } from '@/lib/profile/profile';
import { CPU_NUMBERS } from '@/lib/query/filter-marks';
import type { IndexedReport } from '@/lib/query/indexed-report';
import { Bookmarks } from './bookmarks';

/** Who had each CPU. A turn lasts from one switch to the next, and each CPU has a range of turns in order of time. */
export class CpuTurns {
  /** By CPU: its first turn. The next CPU's is its end. */
  private readonly first = new Int32Array(CPU_NUMBERS + 1);
  readonly startNs: Float64Array;
  readonly thread: Int32Array;
  private readonly bookmarks: Bookmarks;

  constructor({ profile }: IndexedReport) {
    const { length, columns } = profile.tables.scheduler!;
    const { timeNs, kind, cpu, thread, target } = columns;
    const { first } = this;
    for (let row = 0; row < length; row++) if (kind[row] !== SchedulerKind.WAKEUP) first[cpu[row] + 1]++;
    // Whoever leaves a CPU at its first switch had a turn too.
    for (let each = 1; each <= CPU_NUMBERS; each++) first[each] += first[each - 1] + Math.sign(first[each]);
    this.startNs = new Float64Array(first[CPU_NUMBERS]);
    this.thread = new Int32Array(first[CPU_NUMBERS]);
    this.bookmarks = new Bookmarks(this.startNs, CPU_NUMBERS);
    const next = first.slice();
    for (let row = 0; row < length; row++) {
      if (kind[row] === SchedulerKind.WAKEUP) continue;
      if (next[cpu[row]] === first[cpu[row]]) this.thread[next[cpu[row]]++] = thread[row];
      const turn = next[cpu[row]]++;
      this.startNs[turn] = timeNs[row];
      this.thread[turn] = target[row];
    }
  }

  /** NONE for a CPU that never switched. */
  threadOn(cpu: number, timeNs: number): number {
    return this.first[cpu] === this.first[cpu + 1] ? NONE : this.thread[this.turnAt(cpu, timeNs)];
  }

  /** False also past the CPU's last turn. */
  beginsBefore(cpu: number, turn: number, timeNs: number): boolean {
    return turn < this.first[cpu + 1] && this.startNs[turn] < timeNs;
  }

  /** The last turn that begins before `timeNs`, where `turn` is one that does. Mostly it is that one or the next. */
  lastBefore(cpu: number, turn: number, timeNs: number): number {
    if (!this.beginsBefore(cpu, turn + 1, timeNs)) return turn;
    if (!this.beginsBefore(cpu, turn + 2, timeNs)) return turn + 1;
    return firstNotBefore(this.first[cpu + 1], (later) => this.startNs[later] < timeNs, turn) - 1;
  }

  turnAt(cpu: number, timeNs: number): number {
    return this.bookmarks.find(cpu, this.first[cpu], this.first[cpu + 1], timeNs);
  }
}

export function cpuTurnsOf(report: IndexedReport): CpuTurns {
  return report.remember(findTurns);
}

function findTurns(report: IndexedReport): CpuTurns {
  return new CpuTurns(report);
}
