import { isDeepStrictEqual } from 'node:util';
import { NONE } from '@/lib/profile/profile';
import { findBins, type Bins, type StackRows } from './bins';
import { cutOut, labelsOf, mergeStacks, underGroups, type CallTree } from './call-tree';
import { IndexedReport } from './indexed-report';
import { Remembering } from './remembering';
import { PLAIN_SHAPE, type Shape } from './shape';
import type { SlottedNodes } from './tree-builder';

/** The part of an index that takes seconds to work out for a large report, and so is stored with it. */
export interface StoredIndex {
  version: number;
  bins: Bins;
  tree: SlottedNodes;
}

/** Raise it when bins, labels or the merging of stacks change. An index of another version is worked out again. */
export const INDEX_VERSION = 2;

/** The bins and call trees of a table with stacks, such as samples or sleeps. No filter changes them. */
export class StackIndex<Table extends StackRows = StackRows> extends Remembering {
  constructor(
    readonly report: IndexedReport,
    readonly table: Table,
    readonly stored?: StoredIndex,
  ) {
    super();
  }

  get bins(): Bins {
    return this.stored?.bins ?? this.remember(binsOf);
  }

  /** By bin: the function of its leaf, as an index into `names.functions`, or NONE. */
  get leaves(): Int32Array {
    return this.remember(leavesOf);
  }

  tree(wanted: Shape): CallTree {
    const { inlinedCalls, functions } = this.report.names;
    const shape = {
      ...wanted,
      inlined: wanted.inlined && inlinedCalls.length > 0,
      unnamedCode: wanted.unnamedCode || !functions.some(({ code }) => code),
    };
    // Nearly every view needs the plain tree, so no number of other shapes pushes it out.
    return isDeepStrictEqual(shape, PLAIN_SHAPE) ? this.remember(plainTree) : this.remember(shapedTree, shape);
  }
}

function binsOf({ report, table }: StackIndex): Bins {
  return findBins(table, report.profile.stacks.length);
}

function leavesOf({ report: { profile, names }, bins }: StackIndex): Int32Array {
  const [{ stack }, { frame }, { func }] = [bins, profile.stacks, names.frames];
  const leaves = new Int32Array(stack.length);
  for (let bin = 0; bin < stack.length; bin++) leaves[bin] = stack[bin] === NONE ? NONE : func[frame[stack[bin]]];
  return leaves;
}

function plainTree({ report, bins, stored }: StackIndex): CallTree {
  return stored ? { ...stored.tree, bins, ...labelsOf(report) } : mergeStacks(report, bins, PLAIN_SHAPE);
}

function shapedTree(index: StackIndex, shape: Shape): CallTree {
  const { report, table } = index;
  if (shape.subtree) return cutOut(index.tree({ ...shape, subtree: null }), shape.subtree);
  if (shape.group) return underGroups(report, table, index.tree({ ...shape, group: null, groupByName: false }), shape);
  return mergeStacks(report, index.bins, shape);
}
