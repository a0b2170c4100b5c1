import { expect, test } from 'vitest';
import { ListMemo } from './list-memo';

const COUNT = 100_000;

/** Neighbours differ only in their key, in the high word of an address, or in their length. */
function listOf(number: number): [number, Int32Array, number, number] {
  const words = Int32Array.of(0, number >> 3, number & 1, 7, 0);
  return [(number >> 1) & 1, words, 1, number & 4 ? 4 : 2];
}

function filled(memo: ListMemo) {
  let early = 0;
  for (let number = 0; number < COUNT; number++) {
    if (memo.get(...listOf(number)) !== undefined) early++;
    memo.set(...listOf(number), number);
  }
  expect(early).toBe(0);
  return Array.from({ length: COUNT }, (_, number) => memo.get(...listOf(number)));
}

test('keeps similar lists apart as it grows', () => {
  expect(filled(new ListMemo()).findIndex((value, number) => value !== number)).toBe(-1);
});

test('at its limit it forgets, and never answers wrongly', () => {
  const values = filled(new ListMemo(2 ** 19));
  expect([values[0], values.at(-1)]).toEqual([undefined, COUNT - 1]);
  expect(values.findIndex((value, number) => value !== undefined && value !== number)).toBe(-1);
});
