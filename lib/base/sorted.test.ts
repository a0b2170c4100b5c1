import fc from 'fast-check';
import { expect, test } from 'vitest';
import { sortRows } from './sorted';

test('sorts any rows as a stable sort does, however they fall into runs', () => {
  const run = fc.array(fc.nat(20), { maxLength: 40 }).map((keys) => keys.sort((a, b) => a - b));
  fc.assert(
    fc.property(fc.array(run), fc.integer({ min: 2, max: 50 }), (runs, leftOutEvery) => {
      const keys = Float64Array.from(runs.flat());
      const rows = [...keys.keys()].filter((row) => row % leftOutEvery !== 0);
      expect([...sortRows(Int32Array.from(rows), keys)]).toEqual(rows.toSorted((a, b) => keys[a] - keys[b]));
    }),
    { seed: 3, numRuns: 300 },
  );
});
