import { rowsWhere } from '@/lib/base/columns';
import { EVENT_KINDS, INTERRUPT_KINDS, InterruptKind, type InterruptEvents } from '@/lib/profile/event-kinds';
import { EventBuilder } from '@/lib/profile/event-table';
import type { Losses } from '@/lib/profile/losses';
import { NONE } from '@/lib/profile/profile';
import { renumberThreads, type ThreadAt } from './renumber-threads';

const UNFINISHED = -1;

/** Pairs the entries and exits of interrupts. Each CPU's records must come in order of time. */
export class InterruptBuilder {
  private readonly builder = new EventBuilder(EVENT_KINDS.interrupts);
  /** By CPU and kind: the row of the interrupt that is being handled. No kind falls inside itself. */
  private readonly openRows: number[] = [];

  /** What `enter` takes for a handler's name. */
  nameIndex(name: string): number {
    return this.builder.text('name', name);
  }

  /** `kind` is an InterruptKind. `thread` was interrupted, and may be NONE. */
  enter(timeNs: number, cpu: number, thread: number, kind: number, number: number, name = NONE): void {
    const row = this.builder.add(timeNs, cpu, thread);
    const { columns } = this.builder;
    columns.kind[row] = kind;
    columns.number[row] = number;
    columns.name[row] = name;
    columns.durationNs[row] = UNFINISHED;
    const slots = cpu * INTERRUPT_KINDS.length;
    while (this.openRows.length < slots + INTERRUPT_KINDS.length) this.openRows.push(NONE);
    this.openRows[slots + kind] = row;
  }

  exit(timeNs: number, cpu: number, kind: number, number: number): void {
    const slots = cpu * INTERRUPT_KINDS.length;
    const row = this.openRows[slots + kind] ?? NONE;
    if (row === NONE) return;
    this.openRows[slots + kind] = NONE;
    const { columns } = this.builder;
    if (columns.number[row] !== number || timeNs < columns.timeNs[row]) return;
    columns.durationNs[row] = timeNs - columns.timeNs[row];
    const soft = this.openRows[slots + InterruptKind.SOFT];
    if (soft !== NONE && columns.timeNs[soft] <= columns.timeNs[row]) columns.nestedNs[soft] += columns.durationNs[row];
  }

  renumberThreads(threadAt: ThreadAt): void {
    renumberThreads(this.builder, threadAt);
  }

  finish(startNs: number, losses: Losses): InterruptEvents | undefined {
    const { timeNs, durationNs, cpu } = this.builder.columns;
    const isWhole = (row: number): boolean =>
      durationNs[row] !== UNFINISHED && !losses.overlapsOn(cpu[row], timeNs[row], timeNs[row] + durationNs[row]);
    return this.builder.inTimeOrder(startNs, (rows) => rowsWhere(rows, isWhole));
  }
}
