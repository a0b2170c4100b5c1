import { describe, expect, test } from 'vitest';
import { functionKey } from '@/lib/query/keys';
import { inQueryOrder } from '@/lib/query/query-order';
import { query, reportOf } from '@/tests/support/diagram';
import { loadReport, mixedArchive } from '@/tests/support/reports';
import { summarise } from './overview/summary';
import { LINK_PARAMETERS, views } from './views';

const report = reportOf(
  `
  30 USER pid=1 comm=db cpu=0 t=0..1: main > walk @db.c:7 > walk @db.c:9
  10 USER pid=1 tid=2 thread=writer cpu=1 t=1..2: main > /lib/c.so\`?no-symbols > /lib/z.so\`?no-symbols
   5 USER pid=3 comm=vm container=web cpu=1 t=1..2: main > jit\`?jit
  20 SYS pid=1 cpu=0 t=1..2: main > walk @db.c:7 > /lib/c.so\`?no-symbols | read~
   2 SYS pid=3 cpu=1 t=0: | ?not-in-kallsyms
  33 IDLE cpu=2 t=0..2: | idle`,
  {
    recording: { durationNs: 2e9, frequencyHz: 100 },
    host: {
      hostname: 'shop',
      cpuCount: 4,
      numaNodes: [
        { node: 0, cpus: [0, 2] },
        { node: 1, cpus: [1, 3] },
      ],
    },
  },
);
const view = (name: keyof typeof views, text: string | Record<string, string> = '', of = report): any =>
  views[name].answer(of, query(text));
const OTHER_VIEWS = [
  'kernels',
  'kernel',
  'dispatches',
  'roofline',
  'backtraces',
  'frame',
  'address',
  'source',
  'disassembly',
  'codeAhead',
];
const CPU_VIEWS = Object.keys(views).filter((name) => !OTHER_VIEWS.includes(name));
const pick = (rows: any[], ...fields: string[]) => rows.map((row) => fields.map((field) => row[field]));

test.each(['', 'idle=1', 'pid=1', 'from=1'])('the top functions under "%s" are the first of the table', (filter) => {
  const withSelf = view('functions', filter).rows.filter(({ self }) => self > 0);
  expect(view('overview', filter).topFunctions).toEqual(withSelf);
});

test('overview', () => {
  const overview = view('overview');
  expect(overview).toMatchObject({
    samples: 100,
    impliedSamples: 800,
    measure: { unit: 'samples', total: 67 },
    states: { USER: 45, SYS: 22, INTR: 0, IDLE: 33 },
    naming: { named: 50, unverified: 20, unknown: { USER: 15, SYS: 2 } },
    has: { times: true, cpus: true, containers: true, lines: true, scheduler: false, gpu: false },
  });
  expect(pick(overview.cpus, 'cpu', 'node', 'USER', 'IDLE')).toEqual([
    [0, 0, 30, 0],
    [1, 1, 15, 0],
    [2, 0, 0, 33],
    [3, 1, 0, 0],
  ]);
  expect(pick(overview.naming.reasons, 'state', 'reason', 'value', 'objects')).toEqual([
    ['USER', 'no-symbols', 10, ['/lib/z.so']],
    ['USER', 'jit', 5, []],
    ['SYS', 'not-in-kallsyms', 2, []],
  ]);
  expect(pick(overview.topProcesses, 'name', 'value', 'named', 'threads')).toEqual([
    ['db', 60, 50, 2],
    ['vm', 7, 0, 1],
  ]);
  expect(view('overview', 'idle=1').topFunctions[0]).toMatchObject({ name: 'idle', self: 33 });
});

test.each(['', 'cpu=1', 'state=SYS&idle=1'])('the splits are those of the overview, with the filter "%s"', (filter) => {
  const { measure, states, cpus, naming } = view('overview', filter);
  expect(view('stateSplit', filter)).toEqual({ measure, states, unknown: naming.unknown });
  expect(view('cpuSplit', filter)).toEqual({ measure, cpus });
});

describe('functions', () => {
  test('UNKNOWN has a row for each state and space, which counts a sample once and opens into reasons', () => {
    const { rows } = view('functions', 'search=unknown');
    expect(pick(rows, 'state', 'space', 'self', 'total')).toEqual([
      ['USER', 'user', 15, 15],
      ['SYS', 'kernel', 2, 2],
      ['SYS', 'user', 0, 20],
    ]);
    expect(pick(rows[0].reasons, 'reason', 'object', 'self', 'total')).toEqual([
      ['no-symbols', '/lib/z.so', 10, 10],
      ['jit', null, 5, 5],
      ['no-symbols', '/lib/c.so', 0, 10],
    ]);
    expect(rows[0].reasons[0].remedy.summary).toBe('Remedy for no-symbols.');
  });

  test('a named function is one row, with its split by state', () => {
    const split = [
      { state: 'USER', self: 30, total: 30 },
      { state: 'SYS', self: 0, total: 20 },
    ];
    expect(view('functions', 'search=walk').rows).toMatchObject([{ state: 'USER', self: 30, total: 50, split }]);
    expect(view('functions', 'search=walk&state=SYS').rows[0]).not.toHaveProperty('split');
  });

  test.each([
    ['/lib/z.so', 10],
    ['z.so, vmlinux', 30],
    ['(JIT code)', 5],
    ['(unknown kernel code)', 2],
    ['c.so', 0],
    ['z', 0],
  ])('the object %s selects the samples whose leaf is in it', (object, samples) => {
    const { measure, rows } = view('functions', { object });
    expect([measure.total, rows.reduce((sum, { self }) => sum + self, 0)]).toEqual([samples, samples]);
  });

  test('sorts and pages', () => {
    const page = view('functions', 'sort=total&offset=1&limit=2');
    expect([page.rowCount, ...pick(page.rows, 'name', 'total')]).toEqual([6, ['walk', 50], ['read', 20]]);
    expect(view('functions', 'sort=name').rows[0].name).toBe('main');
    expect(view('functions', 'sort=name&order=desc').rows[0]).toMatchObject({ name: 'walk', self: 30 });
    expect(() => view('functions', 'sort=constructor')).toThrow(/sort must be one of/);
  });

  test('shares use weights, while samples stay counted', () => {
    const weighted = reportOf(`
      9 USER weight=1: often
      1 USER weight=100: heavy`);
    const { rows, measure } = view('functions', '', weighted);
    expect(measure).toMatchObject({ unit: 'cycles', total: 109 });
    expect(pick(rows, 'name', 'self', 'selfSamples')).toEqual([
      ['heavy', 100, 1],
      ['often', 9, 9],
    ]);
  });

  test('a row that stands for many samples counts as many', () => {
    const folded = reportOf('2 USER: f');
    folded.profile.events[0].samples.count = Float64Array.of(5, 7);
    expect(view('overview', '', folded)).toMatchObject({
      samples: 12,
      heldSamples: 12,
      topFunctions: [{ selfSamples: 12 }],
    });
  });
});

describe('function', () => {
  test('has callers, callees, threads, a time course and lines, and counts recursion once', () => {
    const detail = view('function', { function: functionKey('user', '/bin/app', 'walk'), buckets: '2' });
    expect(detail).toMatchObject({
      self: 30,
      total: 50,
      states: { USER: 30, SYS: 20 },
      threads: [{ tid: 1, total: 50 }],
    });
    const nodes = ({ nodes, labels }) => nodes.label.map((label, node) => `${labels[label].name} ${nodes.total[node]}`);
    expect(nodes(detail.callers)).toEqual(['all 50', 'walk 50', 'main 50']);
    expect(nodes(detail.callees)).toEqual(['all 50', 'walk 50', 'UNKNOWN 20', 'read 20', 'walk 30']);
    expect(detail.timeline.states).toMatchObject({ USER: [30, 0], SYS: [0, 20] });
    expect(pick(detail.lines, 'file', 'line', 'self', 'total')).toEqual([
      ['db.c', 9, 30, 30],
      ['db.c', 7, 0, 50],
    ]);
  });

  test('can be a whole UNKNOWN bucket, or a function that only runs inlined', () => {
    expect(view('function', { function: functionKey('user', null, 'UNKNOWN') })).toMatchObject({ self: 15, total: 35 });
    const inlined = view(
      'function',
      { function: functionKey('user', '/bin/app', 'min') },
      reportOf('4 USER: f + min @a.h:3'),
    );
    expect(inlined).toMatchObject({ self: 4, total: 4, lines: [{ file: 'a.h', line: 3 }] });
  });

  test('says so when the report no longer has it', () => {
    expect(view('function', { function: functionKey('user', '/x', 'gone') }).unavailable).toMatch(/no gone in \/x/);
  });
});

test('threads, containers and objects have the state split and the named share', () => {
  expect(view('threads').rows[2]).toMatchObject({ tid: 3, states: { USER: 5, SYS: 2 }, filter: { tid: '3' } });
  expect(pick(view('containers').rows, 'name', 'value', 'named')).toEqual([
    ['(host)', 60, 50],
    ['web', 7, 0],
  ]);
  expect(pick(view('objects').rows, 'name', 'value', 'named', 'total', 'unverified')).toEqual([
    ['app', 30, 30, 65, false],
    ['vmlinux', 20, 20, 20, true],
    ['z.so', 10, 0, 10, false],
    ['(JIT code)', 5, 0, 5, false],
    ['(unknown kernel code)', 2, 0, 2, false],
    ['c.so', 0, 0, 30, false],
  ]);
  for (const name of ['processes', 'threads', 'containers'] as const) {
    for (const row of view(name).rows) expect(view('overview', row.filter).measure.total).toBe(row.value);
  }
});

describe('time', () => {
  test('the timeline follows every filter but time', () => {
    expect(view('timeline', 'buckets=2&pid=1&from=1.5')).toMatchObject({
      bucketSeconds: 1,
      states: { USER: [30, 10], SYS: [0, 20], IDLE: [0, 0] },
    });
  });

  test('a steady load shows no stripes', () => {
    const steady = reportOf('1000 USER t=0.001..10.001: f', { recording: { durationNs: 10e9, frequencyHz: 100 } });
    expect(new Set(view('timeline', 'buckets=240', steady).states.USER)).toEqual(new Set([5]));
  });

  test('the CPU heat map is of the selected time, by NUMA node', () => {
    const heatmap = view('cpuHeatmap', 'from=1&buckets=2');
    expect(heatmap).toMatchObject({ fromSeconds: 1, bucketSeconds: 0.5, full: 50, largest: 10 });
    expect(pick(heatmap.rows, 'cpu', 'values')).toEqual([
      [0, [10, 10]],
      [2, [0, 0]],
      [1, [8, 7]],
      [3, [0, 0]],
    ]);
  });

  test('the sub-second heat map lines up what recurs each second', () => {
    const ticking = reportOf('3 USER t=0.3..3.3: tick');
    expect(view('subsecondHeatmap', 'rows=4', ticking).columns).toEqual([...Array(3).fill([0, 1, 0, 0]), [0, 0, 0, 0]]);
  });
});

test('a view that the input cannot feed says why', () => {
  const bare = reportOf('1 USER: main');
  const unavailable = (of) =>
    CPU_VIEWS.filter((name: any) => view(name, { function: 'user|/bin/app|main' }, of).unavailable);
  expect(unavailable(bare)).toEqual(
    expect.arrayContaining(['containers', 'timeline', 'cpuHeatmap', 'waiting', 'syscalls', 'locks', 'disks']),
  );
  for (const fed of ['overview', 'flame', 'functions']) expect(unavailable(bare)).not.toContain(fed);
  expect(view('overview', '', bare)).toMatchObject({ cpus: null, impliedSamples: null });
  expect(unavailable(reportOf(''))).toEqual(expect.arrayContaining([...unavailable(bare), 'processes']));
});

test('a filter that selects nothing gives empty views', () => {
  for (const name of CPU_VIEWS as any[]) {
    const result = view(name, {
      pid: '99',
      function: 'user|/bin/app|main',
      inverted: '1',
      group: 'thread',
      search: 'a',
    });
    expect(result).toEqual(JSON.parse(JSON.stringify(result)));
    expect([name, result.measure?.total ?? 0]).toEqual([name, 0]);
  }
});

test('putting a report in query order changes no answer', async () => {
  const mixed = await loadReport(mixedArchive);
  const ordered = inQueryOrder(mixed, 0);
  const { state } = ordered.profile.events[0].samples;
  expect(state).toEqual(state.toSorted());
  expect(ordered.profile.stacks.parent.every((parent, child) => parent < child)).toBe(true);
  // A node may lead to any of its frames.
  const answer = (name, text, of) =>
    JSON.stringify(view(name, text, of), (key, value) => (key === 'frame' ? 0 : value));
  for (const name of CPU_VIEWS) {
    for (const filter of ['', 'cpu=1-2&from=5&inverted=1&group=thread']) {
      const text = `${filter}&function=user|/opt/acme/orders|walk_tree`;
      expect(answer(name, text, ordered), name).toBe(answer(name, text, mixed));
    }
  }
});

test('filters and tallies agree with a plain count on a real capture', async () => {
  const mixed = await loadReport(mixedArchive);
  const { events, threads, processes } = mixed.profile;
  const { state, cpu, timeNs, thread } = events[0].samples;
  const passes = (row: number) =>
    cpu![row] !== 1 && timeNs![row] >= 3e9 && processes[threads[thread[row]].process].pid === 145;
  const count = (wanted: number) => state.filter((each, row) => each === wanted && passes(row)).length;
  expect(count(1)).toBeGreaterThan(100);
  const { states } = view('overview', 'cpu=0,2-3&from=3&pid=145', mixed);
  expect(states).toEqual({ USER: count(0), SYS: count(1), INTR: 0, IDLE: 0 });
});

test('the summary merges a function’s states and leaves out what has no name', () => {
  const summary = summarise(report);
  expect(summary).toMatchObject({ host: 'shop', durationSeconds: 2, samples: 100, namedShare: 50 / 67 });
  expect(pick(summary.functions, 'name').flat()).toEqual(['main', 'walk', 'read']);
  expect(summary.functions[1].totalShare).toBeCloseTo(50 / 67);
  expect(summary.objects[1]).toEqual({ path: '/lib/c.so', selfShare: 0, totalShare: 30 / 67 });
  expect(summarise(reportOf('')).namedShare).toBeNull();
});

test('a report’s tabs follow from what it holds', () => {
  const tabsOf = (of) =>
    view('about', '', of)
      .tabs.map(({ id }) => id)
      .join(' ');
  expect(tabsOf(report)).toBe('overview flame functions function processes objects heatmap waiting tracks resolution');
  expect(tabsOf(reportOf('@1 SLEEP tid=7 to=0: main'))).toBe('overview waiting tracks resolution');
  expect(tabsOf(reportOf(''))).toBe('overview');
});

test('views agree on what each parameter holds, since a link carries it by its name', () => {
  const shared = Object.values<any>(views).filter(({ usesSymbolFiles }) => !usesSymbolFiles);
  const declared = shared.flatMap((each) => Object.entries<any>({ ...each.parameters, ...each.tab?.parameters }));
  expect(declared.length).toBeGreaterThan(50);
  expect(declared.filter(([name, { holds }]) => LINK_PARAMETERS[name].holds !== holds)).toEqual([]);
  expect(LINK_PARAMETERS).not.toHaveProperty('address');
});
