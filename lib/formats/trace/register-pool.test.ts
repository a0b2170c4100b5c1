import fc from 'fast-check';
import { expect, test } from 'vitest';
import { NONE } from '@/lib/profile/profile';
import { RegisterPool } from './register-pool';

const setAt = (pool: RegisterPool, start: number) => [...pool.values.subarray(start, start + 7)];

test('equal arguments share a set, and others never do', () => {
  const value = fc.constantFrom(0, 1, -1, 2 ** 32, 2 ** 32 + 1, 2 ** 47, -(2 ** 63));
  fc.assert(
    fc.property(fc.array(fc.array(value, { minLength: 6, maxLength: 6 })), (lists) => {
      const pool = new RegisterPool();
      for (const given of lists) {
        const start = pool.share(Float64Array.from(given));
        expect(setAt(pool, start)).toEqual([...given, 0]);
        expect(pool.share(Float64Array.from(given))).toBe(start);
      }
    }),
    { seed: 3 },
  );
});

test.each([1, 2 ** 32])('keeps more sets than it can share, %d apart', (step) => {
  const pool = new RegisterPool();
  const starts = Array.from({ length: 150_000 }, (_, at) => pool.share(Float64Array.of(3, at * step, 0, 0, 0, 0)));
  expect(starts.filter((start, at) => pool.values[start + 1] !== at * step)).toEqual([]);
  expect(pool.finish()).toHaveLength(150_000 * 7);
});

test('a result goes into a set of its own, also where the pool grows', () => {
  const pool = new RegisterPool();
  const shared = pool.share(Float64Array.of(1, 2, 3, 4, 5, 6));
  for (let result = 1; result < 3000; result++) {
    expect(setAt(pool, pool.withResult(shared, result))).toEqual([1, 2, 3, 4, 5, 6, result]);
  }
  expect(setAt(pool, shared)).toEqual([1, 2, 3, 4, 5, 6, 0]);
  expect(setAt(pool, pool.withResult(NONE, 9))).toEqual([0, 0, 0, 0, 0, 0, 9]);
});
