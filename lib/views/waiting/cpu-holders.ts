import { allRows, GrowingTable } from '@/lib/base/columns';
import { sortRows } from '@/lib/base/sorted';
import { NONE } from '@/lib/profile/profile';
import { Sums } from '../sums';
import type { CpuTurns } from './cpu-turns';
import type { Piece } from './follow';

/**
 * Who had the CPU while threads queued for it. On an overloaded host each wait lasts for hundreds of turns, and as many
 * threads wait through each turn. So of a wait's whole turns only the two ends are noted, and all are summed in one sweep.
 */
export class CpuHolders {
  private readonly sums = new Sums();
  /** From `turn` on, a step's waits weigh that much more, or less. */
  private changes = newChanges();

  constructor(
    private readonly turns: CpuTurns,
    private readonly groupOfThread: Int32Array,
  ) {}

  noteWait(step: number, cpu: number, { fromNs, toNs, weightNs }: Piece): void {
    const { turns } = this;
    const weight = weightNs / (toNs - fromNs);
    const first = turns.turnAt(cpu, fromNs);
    if (!turns.beginsBefore(cpu, first, toNs)) return;
    const last = turns.lastBefore(cpu, first, toNs);
    const beganNs = Math.max(turns.startNs[first], fromNs);
    if (last === first) return this.add(step, first, (toNs - beganNs) * weight);
    this.add(step, first, (turns.startNs[first + 1] - beganNs) * weight);
    this.add(step, last, (toNs - turns.startNs[last]) * weight);
    if (last === first + 1) return;
    this.noteChange(step, first + 1, weight);
    this.noteChange(step, last, -weight);
  }

  /** Nanoseconds by a queued step and the like threads that had its CPU. */
  finish(): Sums {
    const { startNs } = this.turns;
    const changes = this.changes.finish();
    this.changes = newChanges();
    const places = Float64Array.from(changes.step, (step, row) => step * startNs.length + changes.turn[row]);
    let [turn, weight, waits] = [0, 0, 0];
    for (const row of sortRows(allRows(places.length), places)) {
      // Counting the waits keeps what rounding leaves of their weights out of the sums.
      if (waits === 0) [turn, weight] = [changes.turn[row], 0];
      for (; turn < changes.turn[row]; turn++) {
        this.add(changes.step[row], turn, (startNs[turn + 1] - startNs[turn]) * weight);
      }
      weight += changes.weight[row];
      waits += Math.sign(changes.weight[row]);
    }
    return this.sums;
  }

  private add(step: number, turn: number, nanoseconds: number): void {
    const holder = this.turns.thread[turn];
    if (holder !== NONE) this.sums.add(step, this.groupOfThread[holder], 0, nanoseconds);
  }

  private noteChange(step: number, turn: number, weight: number): void {
    const row = this.changes.addRow();
    const { columns } = this.changes;
    columns.step[row] = step;
    columns.turn[row] = turn;
    columns.weight[row] = weight;
  }
}

function newChanges(): GrowingTable<{ step: Int32Array; turn: Int32Array; weight: Float64Array }> {
  return new GrowingTable({ step: new Int32Array(), turn: new Int32Array(), weight: new Float64Array() });
}
