import { expect, test } from 'vitest';
import { PairMap } from './pair-map';

test('each pair keeps its number as the table grows, and no other pair has one', () => {
  const map = new PairMap();
  const values = [-(2 ** 31), 2 ** 31 - 1, ...Array.from({ length: 60 }, (_, at) => at - 30)];
  const pairs = values.flatMap((first) => values.map((second) => [first, second] as const));
  for (const [at, pair] of pairs.entries()) {
    expect(map.get(...pair)).toBeUndefined();
    map.add(...pair, at - 1);
  }
  expect(pairs.map((pair) => map.get(...pair))).toEqual(pairs.map((_, at) => at - 1));
});
