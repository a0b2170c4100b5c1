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

  /** The lines for an address, the last first. There are several where its space was reused. */
  covering(address: number): { name: string; offset: number }[] {
    const lines = this.ranges.covering(address).sort((a, b) => b - a);
    return lines.map((line) => ({ name: this.names[line], offset: address - this.starts[line] }));
  }
}
