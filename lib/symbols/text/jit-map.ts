import { max } from 'd3-array';
import type { SymbolFile } from '@/lib/profile/symbol-file';
import { Intervals } from '../intervals';
import { readDataLines } from './data-lines';
import { JIT_LINE } from './line-shapes';

/** The process that a file called `perf-PID.map` or `PID.map` is of. Copies such as `perf-7 (1).map` count. */
export function pidOfJitMap(name: string): number | undefined {
  const found = /(?:^|\/|perf-)(\d+)(?: ?\(\d+\))?\.map[^/]*$/.exec(name);
  return found ? Number(found[1]) : undefined;
}

/** The functions that a runtime generated, in perf's map format. */
export class JitMap {
  readonly warnings: string[];
  private readonly starts: number[] = [];
  private readonly names: string[] = [];
  private readonly ranges: Intervals;

  constructor(file: SymbolFile) {
    const ends: number[] = [];
    this.warnings = readDataLines(file, JIT_LINE, ([, start, size, name]) => {
      this.starts.push(parseInt(start, 16));
      ends.push(parseInt(start, 16) + parseInt(size, 16));
      this.names.push(name);
    });
    this.ranges = new Intervals(this.starts, ends);
  }

  /** The last line for an address. `isReused`: an earlier one gave that space another name. */
  find(address: number): { name: string; offset: number; isReused: boolean } | undefined {
    const lines = this.ranges.covering(address);
    const last = max(lines);
    if (last === undefined) return undefined;
    const name = this.names[last];
    return { name, offset: address - this.starts[last], isReused: lines.some((line) => this.names[line] !== name) };
  }
}
