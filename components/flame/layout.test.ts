import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import type { FlameGraph } from '@/lib/views/flame/flame';
import { views } from '@/lib/views/views';
import { heaviestFirst } from '@/lib/views/flame/heaviest-first';
import { reportOf } from '@/tests/support/diagram';
import { labelOf, layOut, lineageOf, matchesUnder, neighbour, nodeAt, nodeOfPath, pathOf, rowsUnder } from './layout';
import { captionOf, shortenMiddle } from './text';
import { openAtFirst, treeRows } from './tree-rows';

const graphOf = (diagram: string, query = '') => views.flame.answer(reportOf(diagram), new URLSearchParams(query));

const DIAGRAM = `
  2 USER: main > alpha > leaf
  1 USER: main > alpha
  6 SYS: main > beta | sys_read
  1 USER: other > leaf
`;
const graph = graphOf(DIAGRAM);
const layout = layOut(graph.nodes, graph.labels);
const nameOf = (node: number | null) => (node === null ? null : labelOf(layout, node).name);
const find = (name: string) => graph.nodes.label.findIndex((label) => graph.labels[label].name === name);

const stack = fc.array(fc.constantFrom('a', 'b', 'c'), { minLength: 1, maxLength: 6 });
const anyGraph = fc
  .array(fc.tuple(fc.integer({ min: 1, max: 9 }), fc.constantFrom('USER', 'SYS'), stack), {
    minLength: 1,
    maxLength: 12,
  })
  .map((lines) =>
    lines.map(([count, state, frames]) => `${count} ${state}: ${state === 'SYS' ? '| ' : ''}${frames.join(' > ')}`),
  )
  .map((lines) => graphOf(lines.join('\n')));
const SEEDED = { seed: 4, numRuns: 60 };

describe('the layout', () => {
  it('finds the frame under a point, and nothing above a frame’s own time', () => {
    expect([0.5, 2.5, 3, 9.5].map((value) => nameOf(nodeAt(layout, value, 3)))).toEqual([
      'leaf',
      null,
      'sys_read',
      null,
    ]);
    expect(nameOf(nodeAt(layout, 10, 0))).toBeNull();
  });

  it('finds each node again by its middle and by its path', () => {
    const check = ({ nodes, labels }: FlameGraph) => {
      const laid = layOut(nodes, labels);
      for (let node = 0; node < nodes.length; node++) {
        expect(nodeAt(laid, laid.start[node] + nodes.total[node] / 2, laid.depth[node])).toBe(node);
        expect(nodeOfPath(laid, pathOf(laid, node))).toBe(node);
      }
    };
    fc.assert(fc.property(anyGraph, check), SEEDED);
  });

  it('follows a path as far as a filtered graph has it', () => {
    const user = graphOf(DIAGRAM, 'state=USER');
    const laid = layOut(user.nodes, user.labels);
    expect(labelOf(laid, nodeOfPath(laid, pathOf(layout, find('sys_read')))).name).toBe('main');
  });

  it('steps sideways only among the zoomed frames that can be seen', () => {
    expect(nameOf(neighbour(layout, find('beta'), 1, 0, 0))).toBe('leaf');
    expect(neighbour(layout, find('beta'), 1, find('main'), 0)).toBeNull();
    expect(neighbour(layout, find('beta'), -1, 0, 4)).toBeNull();
  });

  it('counts only the rows that hold something wide enough', () => {
    expect([rowsUnder(layout, 0, 1), rowsUnder(layout, 0, 7), rowsUnder(layout, find('other'), 0)]).toEqual([4, 2, 3]);
  });
});

it('puts the widest sibling first and keeps every stack’s figures', () => {
  const figuresOf = ({ nodes, labels }: FlameGraph) => {
    const laid = layOut(nodes, labels);
    return nodes.parent
      .map((_, node) => [pathOf(laid, node), nodes.total[node], nodes.self[node], nodes.states.SYS?.[node]].join())
      .sort();
  };
  const check = (original: FlameGraph) => {
    const nodes = heaviestFirst(original.nodes);
    expect(figuresOf({ ...original, nodes })).toEqual(figuresOf(original));
    const { after } = layOut(nodes, original.labels);
    for (let node = 1; node < nodes.length; node++) {
      if (nodes.parent[after[node]] === nodes.parent[node])
        expect(nodes.total[after[node]]).toBeLessThanOrEqual(nodes.total[node]);
    }
  };
  fc.assert(fc.property(anyGraph, check), SEEDED);
});

describe('the call tree', () => {
  const outline = (matches: Set<number> | null) => {
    const open = openAtFirst(layout, matches);
    return treeRows(layout, (node) => open.has(node)).map(({ node }) =>
      lineageOf(layout, node).slice(1).map(nameOf).join('/'),
    );
  };

  it('opens along the heaviest stack', () => {
    expect(outline(null)).toEqual(['main', 'main/beta', 'main/beta/sys_read', 'main/alpha', 'other']);
  });

  it('opens down to what a search matches', () => {
    const matches = new Set([graph.nodes.label[find('leaf')]]);
    expect(matchesUnder(layout, 0, matches).map((node) => graph.nodes.total[node])).toEqual([2, 1]);
    expect(outline(matches)).toEqual(['main', 'main/beta', 'main/alpha', 'main/alpha/leaf', 'other', 'other/leaf']);
  });
});

describe('captions', () => {
  it('say what is unknown, unverified or inlined', () => {
    const { labels } = graphOf('1 USER: guess~ > outer + inner > /lib/libc.so`?no-symbols > jit`?jit');
    expect(labels.map((label) => captionOf(label))).toEqual(
      expect.arrayContaining(['≈ guess', 'outer', 'inner (inlined)', 'UNKNOWN in libc.so', 'UNKNOWN in JIT code']),
    );
    expect(labels.map((label) => captionOf(label, true))).toContain('? libc.so');
  });

  it('lose their middle', () => {
    expect([30, 12, 5, 2].map((room) => shortenMiddle('pricing::Engine::quote', room))).toEqual([
      'pricing::Engine::quote',
      'pricing…uote',
      'pric…',
      '',
    ]);
  });
});
