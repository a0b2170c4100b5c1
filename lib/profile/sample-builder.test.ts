import { expect, it } from 'vitest';
import { SampleBuilder } from './sample-builder';

it('keeps every row as it grows, and widens the weights for one that does not fit', () => {
  const weights = Array.from({ length: 40_000 }, (_, row) => (row === 2000 ? 2 ** 40 : row));
  const builder = new SampleBuilder({ time: true, weight: true });
  weights.forEach((weight, row) => builder.add(0, row, 0, 100 + row, 0, weight));
  const { length, stack, timeNs, cpu, weight } = builder.finish(100);
  const rows = [...weights.keys()];
  expect([length, [...stack], [...timeNs!], cpu, [...weight!]]).toEqual([40_000, rows, rows, null, weights]);
});
