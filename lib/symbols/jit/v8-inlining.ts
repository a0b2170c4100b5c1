// Where V8 inlines a function of another script, its jitdump has that function's line under the outer script's name.
// Unoptimised code has nothing inlined, so its lines and columns tell which script a position is in.
import type { SourcePosition } from './line-entries';
import { v8FunctionOf } from './v8';

const keyOf = ({ line, column }: SourcePosition): number => line * 2 ** 32 + column;

export class UnoptimisedPositions {
  /** By line and column: the scripts that have code there. */
  private readonly scripts = new Map<number, string[]>();
  private readonly byFunction = new Map<string, Set<number>>();

  add(name: string, positions: SourcePosition[]): void {
    if (positions.length === 0) return;
    const own = this.byFunction.get(v8FunctionOf(name)) ?? new Set();
    this.byFunction.set(v8FunctionOf(name), own);
    // The prologue of optimised code is at the function's start, which only its name gives.
    const [, line = 0, column = 0] = /:(\d+):(\d+)$/.exec(name) ?? [];
    const start = { file: positions[0].file, line: Number(line), column: Number(column) };
    for (const position of [start, ...positions]) {
      const key = keyOf(position);
      own.add(key);
      const scripts = this.scripts.get(key) ?? [];
      if (!scripts.includes(position.file)) this.scripts.set(key, [...scripts, position.file]);
    }
  }

  /** The script that a position of this optimised function is in, or null if that cannot be told. */
  scriptOf(name: string, position: SourcePosition): string | null {
    const own = this.byFunction.get(v8FunctionOf(name));
    const scripts = this.scripts.get(keyOf(position)) ?? [];
    if (own?.has(keyOf(position))) return position.file;
    if (own) return scripts.length === 1 ? scripts[0] : null;
    // Nothing tells this function's own positions, so another script's could be a coincidence.
    return scripts.length === 0 || scripts.includes(position.file) ? position.file : null;
  }
}
