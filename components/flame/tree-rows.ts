import { pathStep } from '@/lib/query/keys';
import { childrenOf, labelOf, matchesUnder, ROOT, widestChild, type FlameLayout } from './layout';

export interface TreeRow {
  node: number;
  /** Tells the node from all others, also under another filter. */
  id: string;
  /** Null for a leaf. */
  open: boolean | null;
}

const MOST_MATCHES_OPENED = 50;

/** Nodes that start open: the callers of the widest matches, or without a search the heaviest stack. */
export function openAtFirst(layout: FlameLayout, matches: ReadonlySet<number> | null): Set<number> {
  const open = new Set<number>();
  if (!matches) {
    for (let node: number | null = ROOT; node !== null; node = widestChild(layout, node)) open.add(node);
    return open;
  }
  for (const match of matchesUnder(layout, ROOT, matches).slice(0, MOST_MATCHES_OPENED)) {
    for (let node = layout.nodes.parent[match]; node > ROOT; node = layout.nodes.parent[node]) open.add(node);
  }
  return open;
}

/** The rows in sight, the widest sibling first. The root has no row. */
export function treeRows(layout: FlameLayout, isOpen: (node: number, id: string) => boolean): TreeRow[] {
  const rows: TreeRow[] = [];
  const pending: { node: number; id: string }[] = [];
  function queueChildren(parent: number, parentId: string): void {
    for (const node of childrenOf(layout, parent)
      .reverse()
      .sort((a, b) => layout.nodes.total[a] - layout.nodes.total[b])) {
      const label = labelOf(layout, node);
      pending.push({ node, id: pathStep(`${parentId} ${label.kind === 'function' && label.inlined} ${label.key}`) });
    }
  }
  queueChildren(ROOT, '');
  while (pending.length > 0) {
    const { node, id } = pending.pop()!;
    const open = layout.after[node] > node + 1 ? isOpen(node, id) : null;
    rows.push({ node, id, open });
    if (open) queueChildren(node, id);
  }
  return rows;
}
