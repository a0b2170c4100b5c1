import { NONE } from '@/lib/profile/profile';
import type { NamedFunction, Report } from '@/lib/profile/report';
import { createPairCache } from './cache';
import { cellsOf, type Cells } from './cells';
import { BUSY_STATES } from './resolution-coverage';
import type { Selection } from './selection';

/** The rows of the stack table whose frame has no name, in its order. They are known by their place in this list. */
interface UnknownRows {
  stack: Int32Array;
  frame: Int32Array;
  func: Int32Array;
  /** The nearest of them among its callers, or NONE. */
  above: Int32Array;
  /** For each cell: the nearest of them at or above its leaf, or NONE. */
  ofCell: Int32Array;
}

const rowsOfReport = createPairCache<UnknownRows>();

function findUnknownRows({ profile, names }: Report, cells: Cells): UnknownRows {
  const { length, parent, frame: frameOf } = profile.stacks;
  const isUnknown = Uint8Array.from(names.functions, ({ unknown }) => Number(!!unknown));
  const funcOf = names.frames.func;
  const nearest = new Int32Array(length);
  const found = new Int32Array(length);
  let count = 0;
  for (let stack = 0; stack < length; stack++) {
    if (isUnknown[funcOf[frameOf[stack]]]) found[(nearest[stack] = count++)] = stack;
    else nearest[stack] = parent[stack] === NONE ? NONE : nearest[parent[stack]];
  }
  const nearestTo = (stack: number): number => (stack === NONE ? NONE : nearest[stack]);
  const stack = found.slice(0, count);
  const frame = stack.map((each) => frameOf[each]);
  return {
    stack,
    frame,
    func: frame.map((each) => funcOf[each]),
    above: stack.map((each) => nearestTo(parent[each])),
    ofCell: cells.stack.map(nearestTo),
  };
}

/** The busy samples, spread over the stacks that end in a frame without a name. */
export class UnknownStacks {
  readonly rows: UnknownRows;
  /** By row: the samples that end in it. */
  readonly self: Float64Array;
  /** Those that end in it or pass through it. */
  readonly through: Float64Array;
  /** By frame, the sum of `through`. */
  readonly byFrame: Float64Array;

  constructor(private readonly selection: Selection) {
    const { report, samples } = selection;
    const cells = cellsOf(report.profile, samples);
    this.rows = rowsOfReport(report, cells, () => findUnknownRows(report, cells));
    const { stack, frame, above, ofCell } = this.rows;
    const self = (this.self = new Float64Array(stack.length));
    const through = (this.through = new Float64Array(stack.length));
    const byCell = selection.weigh(cells);
    for (let cell = 0; cell < ofCell.length; cell++) {
      const row = ofCell[cell];
      if (row === NONE || cells.state[cell] >= BUSY_STATES) continue;
      through[row] += byCell[cell];
      if (stack[row] === cells.stack[cell]) self[row] += byCell[cell];
    }
    const byFrame = (this.byFrame = new Float64Array(report.profile.frames.length));
    for (let row = stack.length - 1; row >= 0; row--) {
      if (above[row] !== NONE) through[above[row]] += through[row];
      byFrame[frame[row]] += through[row];
    }
  }

  /** For each class of nameless functions, the samples with one anywhere in their stack. */
  anywhere(classCount: number, classOf: (func: NamedFunction, index: number) => number): Float64Array {
    const { functions } = this.selection.report.names;
    const classes = new Int32Array(functions.length);
    for (let at = 0; at < classes.length; at++) if (functions[at].unknown) classes[at] = classOf(functions[at], at);
    return this.anywhereBy(classCount, classes, this.rows.func);
  }

  /** A row's class is `classes[keys[row]]`, which is NONE for no class. */
  anywhereBy(classCount: number, classes: Int32Array, keys: Int32Array): Float64Array {
    const { through } = this;
    const { above } = this.rows;
    const sums = new Float64Array(classCount);
    for (let row = 0; row < keys.length; row++) {
      if (through[row] === 0) continue;
      const own = classes[keys[row]];
      if (own === NONE) continue;
      let caller = above[row];
      while (caller !== NONE && classes[keys[caller]] !== own) caller = above[caller];
      if (caller === NONE) sums[own] += through[row];
    }
    return sums;
  }
}
