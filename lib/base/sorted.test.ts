import fc from 'fast-check';
import { expect, test } from 'vitest';
import { allRows } from './columns';
import { sortRows } from './sorted';
import { WINDOW_ROWS } from './window-sort';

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

test('sorts runs that fill several windows, whether their keys are even, bunched, equal or endless', () => {
  const run = fc.record({
    first: fc.constantFrom(-Infinity, -5, 0, 1e3, 1e15),
    length: fc.integer({ min: WINDOW_ROWS / 4, max: WINDOW_ROWS }),
    gaps: fc.array(fc.constantFrom(0, 0.5, 1, 7, 1e3), { minLength: 1, maxLength: 5 }),
    leapEvery: fc.constantFrom(100, 3000, Infinity),
    last: fc.constantFrom(1e16, Infinity),
  });
  fc.assert(
    fc.property(fc.array(run, { minLength: 5, maxLength: 12 }), (runs) => {
      const keys = Float64Array.from(
        runs.flatMap(({ first: key, length, gaps, leapEvery, last }) => [
          ...Array.from({ length }, (_, at) => (key += (at + 1) % leapEvery === 0 ? 1e9 : gaps[at % gaps.length])),
          last,
        ]),
      );
      const expected = [...keys.keys()].sort((a, b) => keys[a] - keys[b] || a - b);
      expect(sortRows(allRows(keys.length), keys).findIndex((row, at) => row !== expected[at])).toBe(-1);
    }),
    { seed: 3, numRuns: 40 },
  );
});

test('loses no row to a key that is no number', () => {
  const keys = Float64Array.from({ length: 3 * WINDOW_ROWS }, (_, row) => (row % 3000 === 0 ? NaN : row % 1500));
  expect(sortRows(allRows(keys.length), keys).sort()).toEqual(allRows(keys.length));
});
