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

  /** Where space was reused, the last line wins. */
  find(address: number): { name: string; offset: number } | null {
    const last = this.ranges.covering(address).reduce((a, b) => Math.max(a, b), -1);
    return last < 0 ? null : { name: this.names[last], offset: address - this.starts[last] };
  }
}
