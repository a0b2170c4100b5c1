import fc from 'fast-check';
import { expect, test } from 'vitest';
import { memorySource } from '@/lib/base/byte-source';
import { decodeReport, encodeReport } from '@/lib/profile/encoding';
import { STATE_NAMES } from '@/lib/profile/profile';
import { views } from '@/lib/views/views';
import { query, reportOf } from '@/tests/support/diagram';
import { inQueryOrder } from './query-order';

const view = (name, of, text: string | Record<string, string> = ''): any => views[name].answer(of, query(text));
const stored = (report) => decodeReport(memorySource(Buffer.concat([...encodeReport(report)])));

const SECONDS = 4;
const lineOf = (weight) =>
  fc.record({
    count: fc.oneof(fc.integer({ min: 1, max: 3 }), fc.integer({ min: 30, max: 600 })),
    state: fc.constantFrom(...STATE_NAMES),
    pid: fc.integer({ min: 1, max: 3 }),
    cpu: fc.nat(2),
    // Quarters, so that samples lie on the very edges of buckets and ranges.
    seconds: fc.nat(4 * SECONDS - 1).map((quarters) => quarters / 4),
    stack: fc.array(fc.constantFrom('a', 'b', 'c', 'd'), { minLength: 1, maxLength: 4 }),
    weight,
  });
const lines = fc
  .constantFrom(fc.constant(null), fc.integer({ min: 1, max: 1e6 }), fc.constantFrom(0.1, 0.7, 1e-3))
  .chain((weight) => fc.array(lineOf(weight), { minLength: 1, maxLength: 25, size: 'max' }));
const filters = fc.record(
  {
    state: fc.subarray([...STATE_NAMES], { minLength: 1 }),
    cpu: fc.subarray([0, 1, 2], { minLength: 1 }),
    pid: fc.subarray([1, 2, 3], { minLength: 1 }),
    object: fc.subarray(['a', 'b', 'c', 'd'], { minLength: 1 }),
    from: fc.constantFrom(0.25, 1, 1.6),
    to: fc.constantFrom(2, 3.1, 3.75),
  },
  { requiredKeys: [] },
);

test('every filter gives the sums of a plain count, whichever way it takes', () => {
  const check = (all, someFilters, isStored) => {
    const diagram = all.map(
      ({ count, state, pid, cpu, seconds, stack, weight }) =>
        `${count} ${state} pid=${pid} cpu=${cpu} t=${seconds}${weight ? ` weight=${weight}` : ''}: ${stack.map((name) => `/lib/${name}\`${name}`).join(' > ')}`,
    );
    const built = reportOf(diagram.join('\n'), { recording: { durationNs: SECONDS * 1e9 } });
    const report = isStored ? stored(inQueryOrder(built, 0)) : built;
    for (const filter of someFilters) {
      const { from = 0, to = Infinity } = filter;
      const anyTime = all.filter(
        (line) =>
          ['state', 'cpu', 'pid'].every((by) => filter[by]?.includes(line[by]) ?? true) &&
          (filter.object?.includes(line.stack.at(-1)) ?? true),
      );
      const kept = anyTime.filter(({ seconds }) => seconds >= from && seconds < to);
      const sum = (of, passes) => {
        const value = of.filter(passes).reduce((sum, { count, weight }) => sum + count * (weight ?? 1), 0);
        // Nothing left must be exactly nothing, or it would show as a row.
        return value === 0 ? 0 : expect.closeTo(value, 6);
      };
      const ask = (name) => view(name, report, { ...filter, idle: '1', buckets: `${SECONDS}` });

      const { states, cpus } = ask('overview');
      expect(states).toEqual(Object.fromEntries(STATE_NAMES.map((name) => [name, sum(kept, (l) => l.state === name)])));
      for (const row of cpus) expect(row.SYS).toEqual(sum(kept, (l) => l.cpu === row.cpu && l.state === 'SYS'));
      expect(ask('timeline').states.USER).toEqual(
        [0, 1, 2, 3].map((second) => sum(anyTime, (l) => l.state === 'USER' && Math.floor(l.seconds) === second)),
      );
      expect(Object.fromEntries(ask('processes').rows.map(({ pid, value }) => [pid, value]))).toEqual(
        Object.fromEntries(kept.map(({ pid }) => [pid, sum(kept, (l) => l.pid === pid)])),
      );
      const functions = kept.flatMap(({ state, stack }) =>
        stack.map((name) => [
          `${state} ${name}`,
          [
            sum(kept, (l) => l.state === state && l.stack.at(-1) === name),
            sum(kept, (l) => l.state === state && l.stack.includes(name)),
          ],
        ]),
      );
      const byName = (rows) =>
        Object.fromEntries(
          rows.flatMap((row) =>
            (row.split ?? [row]).map((part) => [`${part.state} ${row.name}`, [part.self, part.total]]),
          ),
        );
      expect(byName(ask('functions').rows)).toEqual(Object.fromEntries(functions));
      expect(Object.fromEntries(functions)).toMatchObject(byName(ask('overview').topFunctions));
      const { nodes, labels } = view('flame', report, { ...filter, idle: '1', nodes: '50000' });
      const pathOf = (node) => (node === 0 ? '' : pathOf(nodes.parent[node]) + labels[nodes.label[node]].name);
      expect(nodes.total).toEqual(
        nodes.total.map((_, node) => sum(kept, ({ stack }) => stack.join('').startsWith(pathOf(node)))),
      );
    }
  };
  fc.assert(fc.property(lines, fc.array(filters, { minLength: 4, maxLength: 4 }), fc.boolean(), check), {
    seed: 8,
    numRuns: 150,
  });
});

const DIAGRAM = `
  3 USER pid=1 t=0..1: main > early
  5 USER pid=2 t=1..2: main > late`;

test('a stored index is used, unless it is of another version', () => {
  const totalsWith = (version: number) => {
    const report: any = inQueryOrder(reportOf(DIAGRAM), 0);
    report.queryIndex.version += version;
    // Only a reader that trusts the index sees this.
    report.queryIndex.bins.ofRow.fill(0);
    return view('flame', stored(report)).nodes.total;
  };
  expect(totalsWith(0)).toEqual([8, 8, 8]);
  expect(totalsWith(1)).toEqual([8, 8, 3, 5]);
});
