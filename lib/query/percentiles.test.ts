import fc from 'fast-check';
import { expect, test } from 'vitest';
import { NONE } from '@/lib/profile/profile';
import { PercentileFinder } from './percentiles';

test('gives what sorting each group gives, from nanoseconds to hours', () => {
  const durationNs = fc.tuple(fc.nat(40), fc.nat(42)).map(([few, bits]) => Math.floor((few * 2 ** bits) / 8));
  const events = fc.array(fc.record({ durationNs, group: fc.integer({ min: NONE, max: 3 }) }), { size: 'large' });
  fc.assert(
    fc.property(events, (all) => {
      const numbers = [...new Set(all.map(({ group }) => group))].filter((group) => group !== NONE);
      const groups = all.map(({ group }) => numbers.indexOf(group));
      const finder = new PercentileFinder(Float64Array.from(all, (event) => event.durationNs));
      groups.forEach((group, row) => group !== NONE && finder.add(Int32Array.of(row), Int32Array.of(group), group + 1));

      const sorted = numbers.map((number) =>
        all.flatMap((event) => (event.group === number ? event.durationNs / 1e9 : [])).sort((a, b) => a - b),
      );
      expect(finder.finish(sorted.map(({ length }) => length))).toEqual(
        sorted.map((own) => ({
          medianSeconds: own[Math.ceil(own.length / 2) - 1],
          p99Seconds: own[Math.ceil(own.length * 0.99) - 1],
        })),
      );
      expect(all.map((_, row) => finder.groupOf(row))).toEqual(groups);
    }),
    { seed: 5 },
  );
});
