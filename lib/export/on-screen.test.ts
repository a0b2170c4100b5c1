import { gunzipSync } from 'node:zlib';
import { Profile } from 'pprof-format';
import { describe, expect, test } from 'vitest';
import { encodePath, functionKey } from '@/lib/query/keys';
import type { FlameGraph } from '@/lib/views/flame/flame';
import { views } from '@/lib/views/views';
import { query, reportOf } from '@/tests/support/diagram';
import { wholeBody } from '@/tests/support/reports';
import { exportReport } from './export';

const report = reportOf(
  `
  30 USER pid=7 comm=db: main > plan > hash
  20 USER pid=7: main > scan > hash
   4 SYS pid=7: main > scan | read
   9 USER pid=8 comm=web: main > zip > hash
  @0 SLEEP tid=7 to=0 syscall=202 cpu=0: main > lock | futex_wait
  @1 UNINTERRUPTIBLE tid=8 to=0 syscall=0 cpu=1: main > load | io_schedule
  @2 WAKEUP tid=irq to=7
  @4 WAKEUP tid=irq to=8`,
  { recording: { durationNs: 5e9 } },
);

const bytesOf = async (format: string, asked: Record<string, string>) =>
  wholeBody(await exportReport(report, format, query(asked)));
const textOf = async (format: string, asked: Record<string, string>) => String(await bytesOf(format, asked));
const pathOf = (...names: string[]) => encodePath(names.map((name) => functionKey('user', '/bin/app', name)));
const countsOf = async (asked: Record<string, string>) =>
  (await textOf('folded', asked))
    .match(/\d+$/gm)!
    .map(Number)
    .sort((a, b) => b - a);

/** By name: where its box is. */
async function boxesOf(asked: Record<string, string>) {
  const boxes = (await textOf('svg', asked)).matchAll(/<g><title>(.*)\n[^<]*<\/title><rect x="([\d.]+)" y="(\d+)"/g);
  return Object.fromEntries(Array.from(boxes, ([, name, x, y]) => [name, { x: Number(x), y: Number(y) }]));
}

describe('a stack file holds the stacks of the zoomed frame', () => {
  test('from the root, or from the leaf', async () => {
    expect(await countsOf({ zoom: pathOf('main', 'scan') })).toEqual([20, 4]);
    expect(await countsOf({ zoom: pathOf('hash'), inverted: '1' })).toEqual([30, 20, 9]);
    expect(await countsOf({ zoom: pathOf('hash', 'scan'), inverted: '1' })).toEqual([20]);
  });

  test('within its group', async () => {
    const { key } = views.flame.answer(report, query('group=process')).labels.find(({ name }) => name.includes('db'))!;
    const zoom = `${encodePath([key])}.${pathOf('hash')}`;
    expect(await countsOf({ zoom, group: 'process', inverted: '1' })).toEqual([30, 20]);
  });

  test('of each state, where those have graphs of their own', async () => {
    expect(await countsOf({ split: '1', 'zoom.USER': pathOf('main', 'plan') })).toEqual([30, 4]);
  });
});

test('the SVG is ordered, laid out and split as asked', async () => {
  const [plain, changed] = [await boxesOf({ pid: '7,8' }), await boxesOf({ heavy: '1', layout: 'icicle' })];
  expect(plain.main.y).toBeGreaterThan(plain.plan.y);
  expect(changed.main.y).toBeLessThan(changed.plan.y);
  const [byName, byWidth] = [
    await boxesOf({ inverted: '1', hide: functionKey('user', '/bin/app', 'hash') }),
    await boxesOf({ inverted: '1', hide: functionKey('user', '/bin/app', 'hash'), heavy: '1' }),
  ];
  expect([byName.read.x < byName.zip.x, byWidth.read.x < byWidth.zip.x]).toEqual([true, false]);
  expect((await textOf('svg', { split: '1' })).match(/>(USER|SYS); \d+ samples/g)).toEqual([
    '>USER; 59 samples',
    '>SYS; 4 samples',
  ]);
});

describe('the graph of sleeps', () => {
  test('is written in nanoseconds, in every format of stacks', async () => {
    const graph = 'sleeps';
    expect(await countsOf({ graph })).toEqual([3e9, 2e9]);
    expect(await textOf('folded', { graph, sleep: 'uninterruptible' })).toMatch(
      /^\[uninterruptible\];main.*;load;io_schedule.* 3000000000\n$/,
    );
    expect(await countsOf({ graph, zoom: pathOf('main', 'lock') })).toEqual([2e9]);
    expect(Object.keys(await boxesOf({ graph, sleep: 'ordinary' }))).toEqual(['all', 'main', 'lock', 'futex_wait']);
    expect(JSON.parse(await textOf('speedscope', { graph })).profiles[0]).toMatchObject({
      unit: 'nanoseconds',
      endValue: 5e9,
    });
    const { sample } = Profile.decode(gunzipSync(await bytesOf('pprof', { graph })));
    expect(sample.map(({ value }) => Number(value[0])).sort()).toEqual([2e9, 3e9]);
  });

  test('is refused for a recording without the scheduler’s records', async () => {
    await expect(exportReport(reportOf('1 USER: main'), 'svg', query('graph=sleeps'))).rejects.toThrow(
      /no switch and wakeup/,
    );
  });
});

test('the graph of wait chains is written with its own frames, and adds up to that on screen', async () => {
  const asked = { graph: 'chains', tid: '8' };
  const { nodes, labels } = views.chainFlame.answer(report, query(asked)) as FlameGraph;
  expect((await countsOf(asked)).reduce((a, b) => a + b)).toBe(nodes.total[0]);
  expect(await textOf('folded', asked)).toMatch(/;web;main.*;load;io_schedule.*; *\S.* 3000000000\n/);
  expect(Object.keys(await boxesOf(asked)).sort()).toEqual([...new Set(labels.map(({ name }) => name))].sort());
});

test('a table is searched and sorted as on its page', async () => {
  const namesIn = async (asked: Record<string, string>) => (await textOf('csv', asked)).match(/\b(db|web)\b(?=.*\n)/g)!;
  expect(await namesIn({ table: 'processes', sort: 'value', order: 'asc' })).toEqual(['web', 'db']);
  expect(await namesIn({ table: 'commands', search: '^d', regex: '1' })).toEqual(['db']);
  expect(await textOf('csv', { table: 'thread-times', search: 'web' })).toMatch(
    /^pid,tid,name,.*\n8,8,web,web,[\d.]+,[\d.]+,3,3,.*\n$/,
  );
});
