import { defaultEvent } from '@/lib/profile/profile';
import type { Report } from '@/lib/profile/report';
import { callTreeOf, presetPlainTree } from './call-tree';
import { cellsOf, type Cells } from './cells';
import { PLAIN_SHAPE } from './shape';
import type { SlottedNodes } from './tree-builder';

/** Raise it when cells, labels or the merging of stacks change. An index of another version is worked out again. */
const VERSION = 1;

/** What every query needs first, and what takes seconds to work out for a large report. */
interface QueryIndex {
  version: number;
  cells: Cells;
  tree: SlottedNodes;
}

/** Changes the report and not a copy, which would have to work the tree out again. */
export function withQueryIndex(report: Report): Report {
  const { samples } = defaultEvent(report.profile);
  const { cells, length, parent, end, label, frame, nodeOfCell, slot } = callTreeOf(report, samples, PLAIN_SHAPE);
  const tree = { length, parent, end, label, frame, nodeOfCell, slot };
  return Object.assign(report, { queryIndex: { version: VERSION, cells, tree } satisfies QueryIndex });
}

/** Has later queries of this report use the index that was stored with it, if there is one. */
export function adoptQueryIndex(report: Report): Report {
  const index = report.queryIndex as QueryIndex | undefined;
  if (index?.version !== VERSION) return report;
  const { samples } = defaultEvent(report.profile);
  presetPlainTree(report, samples, cellsOf(report.profile, samples, index.cells), index.tree);
  return report;
}
