import type { FlameNodes } from './flame';

/** Every array in `columns`, at any depth, with its rows in the given order. */
function permuted<Columns extends object>(columns: Columns, order: number[]): Columns {
  const entries = Object.entries(columns).map(([name, column]) => {
    if (Array.isArray(column)) return [name, order.map((row) => column[row])];
    return [name, typeof column === 'object' ? permuted(column, order) : column];
  });
  return Object.fromEntries(entries);
}

/** The same nodes, still depth first, with the widest of each node's children first. */
export function heaviestFirst<Nodes extends FlameNodes>(nodes: Nodes): Nodes {
  const children = Array.from({ length: nodes.length }, (): number[] => []);
  for (let node = nodes.length - 1; node > 0; node--) children[nodes.parent[node]].push(node);
  const order: number[] = [];
  const newIndex = new Int32Array(nodes.length);
  for (const pending = [0]; pending.length > 0;) {
    const node = pending.pop()!;
    newIndex[node] = order.push(node) - 1;
    for (const child of children[node].sort((a, b) => nodes.total[a] - nodes.total[b])) pending.push(child);
  }
  return { ...permuted(nodes, order), parent: order.map((node) => (node === 0 ? -1 : newIndex[nodes.parent[node]])) };
}
