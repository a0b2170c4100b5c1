import type { Column } from '@/lib/base/columns';
import { defaultEvent, NONE, type SampleTable, type SchedulerEvents } from '@/lib/profile/profile';
import type { Report } from '@/lib/profile/report';
import { callTreeOf } from './call-tree';
import { lanesOf } from './lanes';
import { withQueryIndex } from './query-index';
import { PLAIN_SHAPE } from './shape';

/** Below this, all that a query touches fits in the processor's caches in any order. */
const LEAST_STACKS = 100_000;

/**
 * The same report with its stacks in the order of the call tree, and its samples in the order of their lanes.
 * Queries then run through memory from front to back, which on a large report is several times as fast.
 * For a report that is stored, and so read many times; it also gets a query index. Frames keep their numbers.
 */
export function inQueryOrder(report: Report, leastStacks = LEAST_STACKS): Report {
  const { profile } = report;
  const { stacks } = profile;
  // These two point at stacks and samples in ways of their own.
  if (stacks.length < leastStacks || profile.debugger || profile.savedStacks) return report;

  const tree = callTreeOf(report, defaultEvent(profile).samples, PLAIN_SHAPE);
  // Stacks that are not in the tree go last, in their old order, so that parents still come before their children.
  const nodeOf = new Int32Array(stacks.length).fill(tree.length);
  tree.cells.stack.forEach((stack, cell) => (nodeOf[stack] = tree.nodeOfCell[cell]));
  for (let stack = stacks.length - 1; stack >= 0; stack--) {
    const parent = stacks.parent[stack];
    if (parent !== NONE && nodeOf[stack] !== tree.length) nodeOf[parent] = tree.parent[nodeOf[stack]];
  }
  const places = placesByKey(nodeOf, tree.length + 1);
  const renumbered = (column: Int32Array): Int32Array => column.map((stack) => (stack === NONE ? NONE : places[stack]));

  const sorted = (samples: SampleTable): SampleTable => {
    const stack = renumbered(samples.stack);
    const rows = new Int32Array(samples.length);
    let place = 0;
    for (const lane of lanesOf(samples)) for (let at = 0; at < lane.rows.length; at++) rows[lane.rows[at]] = place++;
    return {
      length: samples.length,
      state: moved(samples.state, rows),
      stack: moved(stack, rows),
      thread: moved(samples.thread, rows),
      timeNs: samples.timeNs && moved(samples.timeNs, rows),
      cpu: samples.cpu && moved(samples.cpu, rows),
      count: samples.count && moved(samples.count, rows),
      weight: samples.weight && moved(samples.weight, rows),
    };
  };
  const events: SchedulerEvents | null = profile.scheduler;
  return withQueryIndex({
    names: report.names,
    profile: {
      ...profile,
      stacks: {
        length: stacks.length,
        frame: moved(stacks.frame, places),
        parent: moved(renumbered(stacks.parent), places),
      },
      events: profile.events.map((event) => ({ ...event, samples: sorted(event.samples) })),
      scheduler: events && { ...events, stack: renumbered(events.stack) },
    },
  });
}

/** Where each entry goes in a stable sort by keys from NONE up to `keyCount`. */
function placesByKey(keys: Int32Array, keyCount: number): Int32Array {
  const next = new Int32Array(keyCount + 2);
  for (let at = 0; at < keys.length; at++) next[keys[at] + 2]++;
  for (let key = 1; key < next.length; key++) next[key] += next[key - 1];
  const places = new Int32Array(keys.length);
  for (let at = 0; at < keys.length; at++) places[at] = next[keys[at] + 1]++;
  return places;
}

function moved<T extends Column>(column: T, places: Int32Array): T {
  const result = new (column.constructor as new (length: number) => T)(places.length);
  for (let at = 0; at < places.length; at++) result[places[at]] = column[at];
  return result;
}
