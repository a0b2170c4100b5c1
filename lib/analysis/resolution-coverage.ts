import { NONE, State } from '@/lib/profile/profile';
import type { NamedFunction } from '@/lib/profile/report';
import { cellsOf } from './cells';
import type { Selection } from './selection';

// Coverage is always of busy samples: nobody needs symbols for the idle loop.

export const BUSY_STATES = State.IDLE;

export interface LeafCoverage {
  total: number;
  /** Unverified ones included. */
  named: number;
  unverified: number;
}

/** The busy samples' values by their leaf's function and their state: entry `function * BUSY_STATES + state`. */
export function valuesByLeaf(selection: Selection): Float64Array {
  const { report, samples } = selection;
  const byCell = selection.weigh();
  const { frame } = report.profile.stacks;
  const { func } = report.names.frames;
  const { state, stack } = cellsOf(report.profile, samples);
  const sums = new Float64Array(report.names.functions.length * BUSY_STATES);
  for (let cell = 0; cell < byCell.length; cell++) {
    if (state[cell] >= BUSY_STATES || stack[cell] === NONE) continue;
    sums[func[frame[stack[cell]]] * BUSY_STATES + state[cell]] += byCell[cell];
  }
  return sums;
}

export function leafCoverage(selection: Selection, byLeaf = valuesByLeaf(selection)): LeafCoverage {
  const coverage = { total: 0, named: 0, unverified: 0 };
  byLeaf.forEach((value, at) => {
    const func = selection.report.names.functions[Math.floor(at / BUSY_STATES)];
    coverage.total += value;
    if (!func.unknown) coverage.named += value;
    if (func.unverified) coverage.unverified += value;
  });
  return coverage;
}

/** The busy samples, spread over the stack table. */
export class StackValues {
  /** Of the samples that end in each stack. */
  readonly self: Float64Array;
  /** Of those that end in it or pass through it. */
  readonly through: Float64Array;
  private readonly functionOfStack: Int32Array;

  constructor(private readonly selection: Selection) {
    const { report, samples } = selection;
    const byCell = selection.weigh();
    const { length, parent, frame } = report.profile.stacks;
    const cells = cellsOf(report.profile, samples);
    const self = (this.self = new Float64Array(length));
    for (let cell = 0; cell < cells.length; cell++) {
      if (cells.state[cell] < BUSY_STATES) self[cells.stack[cell]] += byCell[cell];
    }
    const through = (this.through = self.slice());
    for (let stack = length - 1; stack >= 0; stack--)
      if (parent[stack] !== NONE) through[parent[stack]] += through[stack];
    this.functionOfStack = frame.map((index) => report.names.frames.func[index]);
  }

  functionAt(stack: number): NamedFunction {
    return this.selection.report.names.functions[this.functionOfStack[stack]];
  }

  /** For each class of functions, the samples with one anywhere in their stack. `classOf` gives NONE for no class. */
  anywhere(classCount: number, classOf: (func: NamedFunction, index: number) => number): Float64Array {
    const classOfFunction = Int32Array.from(this.selection.report.names.functions, classOf);
    return this.anywhereBy(
      classCount,
      this.functionOfStack.map((func) => classOfFunction[func]),
    );
  }

  anywhereBy(classCount: number, classOfStack: Int32Array): Float64Array {
    const { parent } = this.selection.report.profile.stacks;
    const sums = new Float64Array(classCount);
    for (let stack = 0; stack < classOfStack.length; stack++) {
      const own = classOfStack[stack];
      if (own === NONE || this.through[stack] === 0) continue;
      let above = parent[stack];
      while (above !== NONE && classOfStack[above] !== own) above = parent[above];
      if (above === NONE) sums[own] += this.through[stack];
    }
    return sums;
  }
}
