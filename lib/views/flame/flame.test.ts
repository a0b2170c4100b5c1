import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { describeKey, encodePath, functionKey } from '@/lib/query/keys';
import { query, reportOf } from '@/tests/support/diagram';
import { functionsView } from '../cpu/functions';
import { flameByStateView, flameView, type FlameGraph } from './flame';

const key = (name: string) => functionKey('user', '/bin/app', name);
const pathTo = (...names: string[]) => encodePath(names.map(key));

/** "main work" → [total, self], for each node below the root. */
function pathsOf({ nodes, labels }: FlameGraph) {
  const paths = [''];
  for (let node = 1; node < nodes.length; node++) {
    paths[node] = `${paths[nodes.parent[node]]} ${labels[nodes.label[node]].name}`.trim();
  }
  expect(new Set(paths).size).toBe(paths.length);
  return Object.fromEntries(paths.map((path, node) => [path, [nodes.total[node], nodes.self[node]]]).slice(1));
}

test('agrees with a plain count of paths, for any stacks, filter and shape', () => {
  const name = fc.constantFrom(...'abcde');
  const line = fc.record({
    count: fc.integer({ min: 1, max: 5 }),
    state: fc.constantFrom('USER', 'SYS'),
    pid: fc.integer({ min: 1, max: 3 }),
    calls: fc.array(name, { minLength: 1, maxLength: 6 }),
  });
  const options = fc.record({
    state: fc.constantFrom('', 'USER'),
    inverted: fc.constantFrom('', '1'),
    collapse: fc.constantFrom('', '1'),
    group: fc.constantFrom('', 'process'),
    hide: fc.constantFrom('', 'b'),
    focus: fc.constantFrom('', 'c'),
  });
  const check = fc.property(fc.array(line, { minLength: 1, maxLength: 15 }), options, (lines, shape) => {
    const report = reportOf(
      lines.map((at) => `${at.count} ${at.state} pid=${at.pid}: ${at.calls.join(' > ')}`).join('\n'),
    );
    const expected = {};
    let matched = 0;
    for (const { count, state, pid, calls } of lines) {
      if ((shape.state && state !== shape.state) || (shape.focus && !calls.includes(shape.focus))) continue;
      let path = calls.slice(shape.focus ? calls.indexOf(shape.focus) : 0).filter((call) => call !== shape.hide);
      if (shape.collapse) path = path.filter((call, at) => call !== path[at - 1]);
      if (path.includes('d')) matched += count;
      if (shape.inverted) path.reverse();
      if (shape.group) path.unshift(`app (${pid})`);
      for (let depth = 1; depth <= path.length; depth++) {
        const sums = (expected[path.slice(0, depth).join(' ')] ??= [0, 0]);
        sums[0] += count;
        if (depth === path.length) sums[1] += count;
      }
    }
    const given = {
      ...shape,
      hide: shape.hide && key(shape.hide),
      focus: shape.focus && key(shape.focus),
      search: 'D',
    };
    const graph = flameView.answer(report, query(given));
    expect(pathsOf(graph)).toEqual(expected);
    expect(graph.pruned).toBe(false);
    const { USER = [], SYS = [] } = graph.nodes.states;
    expect(graph.nodes.total.map((_, node) => (USER[node] ?? 0) + (SYS[node] ?? 0))).toEqual(graph.nodes.total);
    expect(graph.search?.matched).toBe(matched);
    expect(flameView.answer(report, query({ ...given, nodes: '3' })).search?.matched).toBe(matched);

    for (const row of functionsView.answer(report, query()).rows) {
      const sum = (test: (calls: string[]) => boolean) =>
        lines.reduce((n, at) => n + (test(at.calls) ? at.count : 0), 0);
      expect([row.self, row.total]).toEqual([
        sum((calls) => calls.at(-1) === row.name),
        sum((calls) => calls.includes(row.name)),
      ]);
    }
  });
  fc.assert(check, { seed: 4, numRuns: 400 });
});

describe('a graph too large to send', () => {
  const report = reportOf(`
    50000 USER: main > hot
        2 USER: main > cold > left
        1 USER: main > cold > right`);

  test('leaves out narrow nodes, but still counts and searches them', () => {
    const graph = flameView.answer(report, query('search=right'));
    expect(pathsOf(graph)).toEqual({ main: [50003, 0], 'main hot': [50000, 50000] });
    expect(graph).toMatchObject({ pruned: true, search: { matched: 1, labels: [] } });
  });

  test('shows them when zoomed', () => {
    const graph = flameView.answer(report, query({ zoom: pathTo('main', 'cold') }));
    expect(Object.keys(pathsOf(graph))).toEqual(['main', 'main cold', 'main cold left', 'main cold right']);
    expect(graph).toMatchObject({ zoom: 2, pruned: false });
    const inverted = flameView.answer(report, query({ inverted: '1', zoom: pathTo('right'), search: 'main' }));
    expect(pathsOf(inverted)).toEqual({ right: [1, 0], 'right cold': [1, 0], 'right cold main': [1, 1] });
    expect(inverted.search?.matched).toBe(1);
  });

  test('keeps the widest nodes, up to 50,000', () => {
    const lines = Array.from(
      { length: 15_000 },
      (_, at) => `1 USER: f${at % 100} > g${Math.floor(at / 100)} > a > b > c`,
    );
    const { nodes, pruned } = flameView.answer(reportOf(lines.join('\n')), query('nodes=50000'));
    expect([nodes.length, pruned]).toEqual([50_000, true]);
    expect(nodes.parent.filter((parent) => parent === 0)).toHaveLength(100);
  });
});

test('a zoom made before symbols were attached opens at the same function afterwards', () => {
  const zoom = encodePath([functionKey('user', '/lib/c.so', 'UNKNOWN', 'no-symbols'), key('main'), key('work')]);
  const named = reportOf(`
    5 USER: /lib/c.so\`start > main + wrapper > work > leaf
    9 USER: /lib/c.so\`start > main > other`);
  const graph = flameView.answer(named, query({ zoom }));
  expect(Object.keys(pathsOf(graph))[graph.zoom - 1]).toBe('start main wrapper work');
  expect(flameView.answer(named, query({ zoom: pathTo('gone') })).zoom).toBe(0);
});

test('focuses on a subtree, also inverted', () => {
  const report = reportOf(`
    1 USER: main > a > x
    2 USER: main > b > x
    4 USER: main > b`);
  const subtree = pathTo('main', 'b');
  expect(pathsOf(flameView.answer(report, query({ subtree })))).toEqual({ b: [6, 4], 'b x': [2, 2] });
  expect(pathsOf(flameView.answer(report, query({ subtree, inverted: '1' })))).toEqual({
    b: [4, 4],
    x: [2, 0],
    'x b': [2, 2],
  });
});

test('shows inlined calls unless switched off, and hides a whole object', () => {
  const report = reportOf('3 USER: main + outer + inner > /lib/c.so`memcpy');
  const graph = flameView.answer(report, query());
  expect(graph.labels.map((label) => label.kind === 'function' && label.inlined)).toEqual([
    false,
    false,
    true,
    true,
    false,
  ]);
  expect(pathsOf(graph)).toHaveProperty('main outer inner memcpy');
  expect(pathsOf(flameView.answer(report, query('inlined=0&hideObject=/lib/c.so')))).toEqual({ main: [3, 3] });
});

test('each node leads to a frame of its function', () => {
  const report = reportOf('1 SYS: main > /bin/x`?no-symbols | read');
  for (const inverted of ['0', '1']) {
    const { nodes, labels } = flameView.answer(report, query({ inverted }));
    const names = nodes.frame.slice(1).map((frame) => report.names.functions[report.names.frames.func[frame]].name);
    expect(names).toEqual(nodes.label.slice(1).map((label) => labels[label].name));
  }
});

test('splits by state, and groups by thread or container', () => {
  const report = reportOf(`
    3 USER pid=1 container=web: main
    2 SYS pid=2 tid=5 thread=io: main | read
    9 IDLE: | idle`);
  const { graphs } = flameByStateView.answer(report, query());
  expect(graphs.map(({ state, graph }) => [state, pathsOf(graph)])).toEqual([
    ['USER', { main: [3, 3] }],
    ['SYS', { main: [2, 0], 'main read': [2, 2] }],
  ]);
  expect(pathsOf(flameView.answer(report, query('group=thread')))).toMatchObject({
    'io (5)': [2, 0],
    'app (1)': [3, 0],
  });
  expect(pathsOf(flameView.answer(report, query('group=container')))).toMatchObject({ web: [3, 0], '(host)': [2, 0] });
});

test('searches by pattern, in linear time, and finds UNKNOWN by its object', () => {
  const report = reportOf(`
    1 USER: main > read_a
    2 USER: main > write_a
    4 USER: main > /opt/billing\`?no-symbols
    8 USER: ${'a'.repeat(80)}!`);
  const matched = (search: string, regex = '1') => flameView.answer(report, query({ search, regex })).search?.matched;
  expect([matched('^(read|write)_'), matched('^(read', '0'), matched('billing'), matched('^(a+)+$')]).toEqual([
    3, 0, 4, 0,
  ]);
  expect(() => matched('(')).toThrow(/not a regular expression/);
});

test('a stack deeper than the call stack of JavaScript is no trouble', () => {
  const report = reportOf(`1 USER: ${Array(20_000).fill('f').join(' > ')}`);
  for (const text of ['search=x', 'search=x&inverted=1&group=process']) {
    expect(flameView.answer(report, query(text)).nodes.length).toBeGreaterThan(20_000);
  }
});

test('a key gives back its name and object', () => {
  expect(describeKey(functionKey('user', '/a|b%7C', 'operator|'))).toEqual({ name: 'operator|', object: '/a|b%7C' });
  expect(describeKey(functionKey('kernel', null, 'UNKNOWN', 'no-kallsyms'))).toEqual({ name: 'UNKNOWN', object: null });
});
