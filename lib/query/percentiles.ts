// Finds percentiles without sorting. It counts each group's events by band of duration, and then looks only at those in
// the bands that hold a percentile. A cell is one band of one group.
import { quickselect } from 'd3-array';
import { NONE } from '@/lib/profile/profile';

/** Each is the duration of a real event: the shortest that at least this share of the group does not exceed. */
export interface Percentiles {
  medianSeconds: number;
  p99Seconds: number;
}

const BANDS = 240;

/** Longer durations never have a lower band. There are eight for each doubling, up to four seconds. */
function bandOf(durationNs: number): number {
  const whole = durationNs < 0xffffffff ? durationNs >>> 0 : 0xffffffff;
  const droppedBits = Math.max(0, 28 - Math.clz32(whole));
  return droppedBits * 8 + (whole >>> droppedBits);
}

/** The cells that hold any event of a table, in order of group and then of band. They serve every filter. */
export interface DurationCells {
  durationNs: Float64Array;
  /** NONE for a row that is in no group. */
  cellOfRow: Int32Array;
  groupOfCell: Int32Array;
  /** By group. */
  firstCell: Int32Array;
}

/** `groupOfRow` becomes the result's `cellOfRow`. */
export function findCells(durationNs: Float64Array, groupOfRow: Int32Array, groupCount: number): DurationCells {
  // By group and band: at first 1 if any event has them, and then the cell.
  const grid = new Int32Array(groupCount * BANDS);
  const cellOfRow = groupOfRow;
  for (let row = 0; row < cellOfRow.length; row++) {
    if (groupOfRow[row] === NONE) continue;
    cellOfRow[row] = groupOfRow[row] * BANDS + bandOf(durationNs[row]);
    grid[cellOfRow[row]] = 1;
  }
  const groupOfCell: number[] = [];
  const firstCell = new Int32Array(groupCount);
  for (let group = 0; group < groupCount; group++) {
    firstCell[group] = groupOfCell.length;
    for (let at = group * BANDS; at < (group + 1) * BANDS; at++) if (grid[at]) grid[at] = groupOfCell.push(group) - 1;
  }
  for (let row = 0; row < cellOfRow.length; row++) if (cellOfRow[row] !== NONE) cellOfRow[row] = grid[cellOfRow[row]];
  return { durationNs, cellOfRow, groupOfCell: Int32Array.from(groupOfCell), firstCell };
}

/** Where an event stands among those of its cell, from the shortest. */
interface Place {
  cell: number;
  rank: number;
}

/** The percentiles of some rows of a table. */
export class PercentileFinder {
  /** By row of the table. */
  private readonly isAdded: Uint8Array;
  /** By cell. */
  private readonly counts: Int32Array;
  private groups = new Int32Array();

  constructor(private readonly cells: DurationCells) {
    this.isAdded = new Uint8Array(cells.cellOfRow.length);
    this.counts = new Int32Array(cells.groupOfCell.length);
  }

  /** Each must be in a group. Returns their groups, valid until the next call. */
  add(rows: Int32Array): Int32Array {
    if (rows.length > this.groups.length) this.groups = new Int32Array(rows.length);
    const { isAdded, counts, groups } = this;
    const { cellOfRow, groupOfCell } = this.cells;
    for (let at = 0; at < rows.length; at++) {
      const cell = cellOfRow[rows[at]];
      isAdded[rows[at]] = 1;
      counts[cell]++;
      groups[at] = groupOfCell[cell];
    }
    return groups.subarray(0, rows.length);
  }

  /** NONE for a row that was not added. */
  groupOf(row: number): number {
    return this.isAdded[row] ? this.cells.groupOfCell[this.cells.cellOfRow[row]] : NONE;
  }

  /** For each of these groups, whose `size` is how many of its rows were added, and is not 0. */
  finish(groups: { group: number; size: number }[]): Percentiles[] {
    const { counts } = this;
    const wanted = groups.map(({ group, size }) => [this.placeOf(group, size, 0.5), this.placeOf(group, size, 0.99)]);
    // By cell: where its durations will end among the candidates, or 0 if they are not wanted.
    const ends = new Int32Array(counts.length);
    let room = 0;
    for (const places of wanted) for (const { cell } of places) ends[cell] ||= room += counts[cell];
    const candidates = this.gather(ends.slice(), room);
    const secondsAt = ({ cell, rank }: Place): number => {
      const first = ends[cell] - counts[cell];
      return quickselect(candidates, first + rank, first, ends[cell] - 1)[first + rank] / 1e9;
    };
    return wanted.map(([median, p99]) => ({ medianSeconds: secondsAt(median), p99Seconds: secondsAt(p99) }));
  }

  private placeOf(group: number, size: number, share: number): Place {
    let cell = this.cells.firstCell[group];
    let rank = Math.ceil(share * size) - 1;
    while (rank >= this.counts[cell]) rank -= this.counts[cell++];
    return { cell, rank };
  }

  /** Fills each wanted cell's room from its end. Spoils `ends`. */
  private gather(ends: Int32Array, room: number): Float64Array {
    const { isAdded } = this;
    const { cellOfRow, durationNs } = this.cells;
    const gathered = new Float64Array(room);
    for (let row = isAdded.indexOf(1), last = isAdded.lastIndexOf(1); row <= last; row++) {
      if (isAdded[row] === 1 && ends[cellOfRow[row]] > 0) gathered[--ends[cellOfRow[row]]] = durationNs[row];
    }
    return gathered;
  }
}
