import fc from 'fast-check';
import { expect, test } from 'vitest';
import { NONE } from '@/lib/profile/profile';
import { findCells, PercentileFinder } from './percentiles';

test('gives what sorting each group gives, from nanoseconds to hours, for one choice of rows after another', () => {
  const durationNs = fc.tuple(fc.nat(40), fc.nat(42)).map(([few, bits]) => Math.floor((few * 2 ** bits) / 8));
  const event = fc.record({ durationNs, group: fc.integer({ min: NONE, max: 3 }), cpu: fc.nat(2) });
  fc.assert(
    fc.property(fc.array(event, { size: 'large' }), (all) => {
      const durations = Float64Array.from(all, (each) => each.durationNs);
      const cells = findCells(
        durations,
        Int32Array.from(all, ({ group }) => group),
        4,
      );
      for (const leftOutCpu of [0, 1, 3]) {
        const groups = all.map(({ group, cpu }) => (cpu === leftOutCpu ? NONE : group));
        const finder = new PercentileFinder(cells);
        groups.forEach((group, row) => group !== NONE && expect([...finder.add(Int32Array.of(row))]).toEqual([group]));

        const sorted = [0, 1, 2, 3]
          .map((group) => ({ group, own: durations.filter((_, row) => groups[row] === group).sort() }))
          .filter(({ own }) => own.length > 0);
        expect(finder.finish(sorted.map(({ group, own }) => ({ group, size: own.length })))).toEqual(
          sorted.map(({ own }) => ({
            medianSeconds: own[Math.ceil(own.length / 2) - 1] / 1e9,
            p99Seconds: own[Math.ceil(own.length * 0.99) - 1] / 1e9,
          })),
        );
        expect(all.map((_, row) => finder.groupOf(row))).toEqual(groups);
      }
    }),
    { seed: 5 },
  );
});
