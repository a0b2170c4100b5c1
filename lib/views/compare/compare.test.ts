import { describe, expect, test } from 'vitest';
import { exportDiff } from '@/lib/export/diff';
import { encodePath } from '@/lib/query/keys';
import { query, reportOf } from '@/tests/support/diagram';
import { corpusArchive, loadReport, mixedArchive } from '@/tests/support/reports';
import { hasCorpus } from '@/tests/support/shared';
import { compareView } from './compare';

const before = reportOf(`
  500 USER pid=1: main > steady
  200 USER pid=1: main > grows
  300 SYS pid=1: main | vanishes`);
const after = reportOf(`
   980 USER pid=9: main > grows
  1020 USER pid=9: main > steady
  2000 IDLE: | idle`);

test('compares shares, matches by name, and marks what is noise', () => {
  const { rows, states, warnings } = compareView(before, after, query());
  const leaves = rows.filter((row) => row.name !== 'main');
  expect(leaves.map((row) => [row.name, row.before, row.after, row.delta, row.withinNoise])).toEqual([
    ['grows', 20, 49, 29, false],
    ['steady', 50, 51, 1, true],
    ['vanishes', 30, 0, -30, false],
  ]);
  expect(states.map(({ delta }) => delta)).toEqual([-20, -30, 0, 50]);
  expect(warnings).toEqual([]);
});

test('a change of callers alone is a change', () => {
  const [early, late] = [900, 100].map((count) =>
    reportOf(`${count} USER: main > load > copy\n${1000 - count} USER: main > save > copy`),
  );
  const { selfChanged, largestTotalChange, rows } = compareView(early, late, query());
  expect([selfChanged, Math.abs(largestTotalChange!.totalDelta)]).toEqual([false, 80]);
  expect(
    rows
      .slice(0, 2)
      .map(({ name }) => name)
      .sort(),
  ).toEqual(['load', 'save']);
  expect(exportDiff(early, late, 'text', query()).body).toMatch(/other callers.*\d0.00% to \d0.00%/);
  expect(compareView(early, early, query())).toMatchObject({ selfChanged: false, largestTotalChange: null });
});

test('the graph holds both sides’ stacks, and processes match by name', () => {
  const { nodes, labels } = compareView(before, after, query('group=process')).flame;
  expect(
    nodes.label.map((label, at) => [labels[label].name, nodes.before[at], nodes.after[at], nodes.total[at]]),
  ).toEqual([
    ['all', 100, 100, 100],
    ['app', 100, 100, 100],
    ['main', 100, 100, 100],
    ['grows', 20, 49, 34.5],
    ['steady', 50, 51, 50.5],
    ['vanishes', 30, 0, 15],
  ]);
  expect(compareView(before, after, query('inverted=1&search=vanish')).flame.search?.matched).toBe(15);
});

test('a subtree that one side lacks is empty there', () => {
  const subtree = encodePath(['user|/bin/app|main', 'kernel|vmlinux|vanishes']);
  const { nodes } = compareView(before, after, query({ subtree })).flame;
  expect(nodes).toMatchObject({ before: [30, 30], after: [0, 0] });
});

test('compares two time ranges of one report', () => {
  const report = reportOf(`
    200 USER t=0..1: early
    200 USER t=1..2: late`);
  const { rows, flame } = compareView(report, report, query('before.to=1&after.from=1&state=USER'));
  expect(rows.map(({ name, delta }) => [name, delta])).toEqual([
    ['late', 100],
    ['early', -100],
  ]);
  expect(flame.nodes).toMatchObject({ before: [100, 100, 0], after: [100, 0, 100] });
  expect(() => compareView(report, after, query('from=1'))).toThrow(/"after".*no times/);
});

test('warns when symbols could pass for a change, even if the named shares are equal', () => {
  const side = (a: string, b: string) => reportOf(`500 USER: /opt/a\`${a}\n500 USER: /opt/b\`${b}`);
  const { warnings } = compareView(side('f', '?no-symbols'), side('?no-symbols', 'g'), query());
  expect(warnings).toEqual([expect.stringMatching(/coverage differs: 50%.*50%.*symbols for a and b/)]);
  expect(compareView(side('f', '?no-symbols'), side('g', '?no-symbols'), query()).warnings).toEqual([]);
});

test('warns of a side without samples', () => {
  expect(compareView(reportOf(''), after, query()).warnings).toEqual([
    expect.stringMatching(/"before" has no busy samples/),
  ]);
});

test('the command line’s diff lists the largest increase first', () => {
  const json = exportDiff(before, after, 'json', query());
  expect(json.largestIncrease).toBe(29);
  expect(JSON.parse(json.body).functions).toMatchObject([
    { state: 'USER', object: '/bin/app', name: 'grows', before: 20, after: 49, delta: 29 },
    { name: 'steady' },
    { name: 'vanishes' },
  ]);
  expect(exportDiff(before, after, 'text', query()).body).toMatch(/\+29\.00 +USER +grows.*\n.*\+1\.00 ~ +USER +steady/);
});

test('a real report against itself shows no change', async () => {
  const [first, second] = [await loadReport(mixedArchive), await loadReport(mixedArchive)];
  const { rows, flame, warnings } = compareView(first, second, query('limit=10000'));
  expect(rows.length).toBeGreaterThan(200);
  expect(rows.filter((row) => row.delta !== 0 || row.totalDelta !== 0 || !row.withinNoise)).toEqual([]);
  expect([flame.nodes.before, warnings]).toEqual([flame.nodes.after, []]);
  const { largestIncrease, body } = exportDiff(first, second, 'text', query());
  expect([largestIncrease, body]).toEqual([0, expect.stringContaining('No change')]);
});

describe.skipIf(!hasCorpus)('mixed against mixed-after', () => {
  test('puts check_signature first', async () => {
    const [first, second] = [await loadReport(mixedArchive), await loadReport(corpusArchive('mixed-after'))];
    const { rows, warnings } = compareView(first, second, query());
    expect(rows[0]).toMatchObject({ name: 'check_signature', object: '/opt/acme/orders', withinNoise: false });
    expect(warnings).toEqual([]);
  });
});
