import { mapColumns, picked } from '@/lib/base/columns';
import { mapTables, type EventTables } from '@/lib/profile/event-kinds';
import { withStacks } from '@/lib/profile/event-table';
import { defaultEvent, NONE } from '@/lib/profile/profile';
import type { Report } from '@/lib/profile/report';
import type { CallTree } from './call-tree';
import { indexed, IndexedReport } from './indexed-report';
import { orderByKey } from './order-by-key';
import { samplesOf } from './sample-index';
import { PLAIN_SHAPE } from './shape';
import { INDEX_VERSION, type StoredIndex } from './stack-index';
import type { Track } from './tracks';

/** Below this, all that a query touches fits in the processor's caches in any order. */
const LEAST_STACKS = 100_000;

/**
 * The same report with its stacks in the order of the call tree, and its samples in the order of their tracks.
 * Queries then run through memory from front to back, which on a large report is several times as fast.
 * For a report that is stored, and so read many times; it also gets a query index. Frames keep their numbers.
 */
export function inQueryOrder(named: Report, leastStacks = LEAST_STACKS): IndexedReport {
  const report = indexed(named);
  const { profile, names } = report;
  const { stacks } = profile;
  // These two point at stacks and samples in ways of their own.
  if (stacks.length < leastStacks || profile.debugger || profile.savedStacks) return report;

  const order = stacksInTreeOrder(report);
  const newNumbers = new Int32Array(stacks.length);
  order.forEach((stack, at) => (newNumbers[stack] = at));
  const renumber = (stack: number): number => (stack === NONE ? NONE : newNumbers[stack]);
  const events = profile.events.map((event) => {
    const rows = concatenated(samplesOf(report, event).tracks, event.samples.length);
    const samples = mapColumns(event.samples, (column) => picked(column, rows));
    return { ...event, samples: { ...samples, stack: samples.stack.map(renumber) } };
  });
  return withStoredIndex({
    names,
    profile: {
      ...profile,
      stacks: {
        length: stacks.length,
        frame: picked(stacks.frame, order),
        parent: picked(stacks.parent, order).map(renumber),
      },
      events,
      tables: mapTables(profile.tables, (table, kind) => withStacks(table, kind, renumber)) as EventTables,
    },
  });
}

function plainTreeOf(report: IndexedReport): CallTree {
  return samplesOf(report, defaultEvent(report.profile)).tree(PLAIN_SHAPE);
}

function withStoredIndex(report: Report): IndexedReport {
  const { bins, length, parent, end, label, frame, nodeOfBin, slot } = plainTreeOf(indexed(report));
  const tree = { length, parent, end, label, frame, nodeOfBin, slot };
  const plainBins = { length: bins.length, stack: bins.stack, state: bins.state, ofRow: bins.ofRow };
  const queryIndex: StoredIndex = { version: INDEX_VERSION, bins: plainBins, tree };
  return new IndexedReport({ ...report, queryIndex });
}

function concatenated(tracks: Track[], length: number): Int32Array {
  const all = new Int32Array(length);
  let filled = 0;
  for (const { rows } of tracks) {
    all.set(rows, filled);
    filled += rows.length;
  }
  return all;
}

/** Stacks that are not in the tree go last, in their old order, so that parents still come before their children. */
function stacksInTreeOrder(report: IndexedReport): Int32Array {
  const { length, parent } = report.profile.stacks;
  const tree = plainTreeOf(report);
  const notInTree = tree.length;
  const nodeOf = new Int32Array(length).fill(notInTree);
  tree.bins.stack.forEach((stack, bin) => (nodeOf[stack] = tree.nodeOfBin[bin]));
  for (let stack = length - 1; stack >= 0; stack--) {
    if (parent[stack] !== NONE && nodeOf[stack] !== notInTree) nodeOf[parent[stack]] = tree.parent[nodeOf[stack]];
  }
  return orderByKey(nodeOf, notInTree + 1);
}
