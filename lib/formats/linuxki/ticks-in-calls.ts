import { allRows, GrowingTable } from '@/lib/base/columns';
import { sortRows } from '@/lib/base/sorted';
import { Spans } from '@/lib/profile/losses';
import { NONE, State, type CallGap, type SampleTable } from '@/lib/profile/profile';

/**
 * Where the collector cannot unwind the kernel, it logs each tick in a system call as USER. The thread's entry and exit
 * records tell better. Only those next to a tick or a switch can matter, so only those are kept.
 */
export class TicksInCalls {
  private readonly edges = new GrowingTable({
    timeNs: new Float64Array(),
    thread: new Int32Array(),
    isEntry: new Uint8Array(),
  });
  /** How many records have come since the last tick or switch. The first stays; each later one replaces the last. */
  private inRun = 0;

  noteCall(timeNs: number, thread: number, isEntry: boolean): void {
    const { edges } = this;
    if (edges.columns.thread[edges.length - 1] !== thread) this.inRun = 0;
    const row = this.inRun++ < 2 ? edges.addRow() : edges.length - 1;
    edges.columns.timeNs[row] = timeNs;
    edges.columns.thread[row] = thread;
    edges.columns.isEntry[row] = Number(isEntry);
  }

  noteTickOrSwitch(): void {
    this.inRun = 0;
  }

  /** Makes SYS of each USER sample that follows an entry or leads up to an exit, with no gap between. Returns how many. */
  moveToSys(samples: SampleTable, startNs: number, gaps: CallGap[]): number {
    const { timeNs, thread, isEntry } = this.edges.columns;
    const edges = sortRows(allRows(this.edges.length), timeNs);
    const times = samples.timeNs!;
    const ticks = sortRows(allRows(samples.length), times);
    const lost = new Spans(gaps.filter(({ pid }) => pid === undefined));
    const isWhole = (a: number, b: number): boolean => !lost.overlaps(Math.min(a, b), Math.max(a, b));
    let moved = 0;
    for (const direction of [1, -1]) {
      const nearest = new Map<number, number>();
      let passed = 0;
      for (const tick of ticks) {
        while (passed < edges.length && (timeNs[edges[passed]] - startNs - times[tick]) * direction < 0) {
          nearest.set(thread[edges[passed]], edges[passed++]);
        }
        const edge = nearest.get(samples.thread[tick]) ?? NONE;
        if (samples.state[tick] !== State.USER || isEntry[edge] !== Number(direction === 1)) continue;
        if (!isWhole(timeNs[edge] - startNs, times[tick])) continue;
        samples.state[tick] = State.SYS;
        moved++;
      }
      edges.reverse();
      ticks.reverse();
    }
    return moved;
  }
}
