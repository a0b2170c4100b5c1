import { NONE } from '@/lib/profile/profile';
import type { NamedFunction } from '@/lib/profile/report';
import { SampleIndex } from '@/lib/query/sample-index';
import type { Selection } from '@/lib/query/selection';
import { BUSY_STATES } from './coverage';

/** The rows of the stack table whose frame has no name, in its order. They are known by their place in this list. */
interface UnknownRows {
  stack: Int32Array;
  frame: Int32Array;
  func: Int32Array;
  /** The nearest of them among its callers, or NONE. */
  above: Int32Array;
  /** For each bin: the nearest of them at or above its leaf, or NONE. */
  ofBin: Int32Array;
}

function findUnknownRows({ report: { profile, names }, bins }: SampleIndex): UnknownRows {
  const { length, parent, frame: frameOf } = profile.stacks;
  const isUnknown = Uint8Array.from(names.functions, ({ unknown }) => Number(!!unknown));
  const funcOf = names.frames.func;
  const nearest = new Int32Array(length);
  const found = new Int32Array(length);
  let count = 0;
  for (let stack = 0; stack < length; stack++) {
    if (isUnknown[funcOf[frameOf[stack]]]) {
      nearest[stack] = count;
      found[count++] = stack;
    } else nearest[stack] = parent[stack] === NONE ? NONE : nearest[parent[stack]];
  }
  const nearestTo = (stack: number): number => (stack === NONE ? NONE : nearest[stack]);
  const stack = found.slice(0, count);
  const frame = stack.map((each) => frameOf[each]);
  return {
    stack,
    frame,
    func: frame.map((each) => funcOf[each]),
    above: stack.map((each) => nearestTo(parent[each])),
    ofBin: bins.stack.map(nearestTo),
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
    const { report, index } = selection;
    const { bins } = index;
    this.rows = index.remember(findUnknownRows);
    const { stack, frame, above, ofBin } = this.rows;
    const self = (this.self = new Float64Array(stack.length));
    const through = (this.through = new Float64Array(stack.length));
    const byBin = selection.weigh(bins);
    for (let bin = 0; bin < ofBin.length; bin++) {
      const row = ofBin[bin];
      if (row === NONE || bins.state[bin] >= BUSY_STATES) continue;
      through[row] += byBin[bin];
      if (stack[row] === bins.stack[bin]) self[row] += byBin[bin];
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
