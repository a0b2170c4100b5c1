import { expect, test } from 'vitest';
import { highlight } from './highlight';
import { LANES, layOutJumps } from './jumps';

const lanesOf = (targets: (number | undefined)[]) =>
  Object.fromEntries(layOutJumps(targets.map((jumpTo) => ({ jumpTo }))).map(({ from, lane }) => [from, lane]));

test('an inner loop has the inner lane, and jumps to one place share theirs', () => {
  const _ = undefined;
  expect(lanesOf([_, _, 1, 0, 0, 6, _])).toEqual({ 2: 0, 3: 1, 4: 1, 5: 0 });
});

test('jumps for which no lane is left are set aside', () => {
  const nested = Array.from({ length: 20 }, (_, row) => (row < 10 ? 19 - row : undefined));
  expect(Object.values(lanesOf(nested))).toEqual([LANES, LANES, LANES, LANES, 5, 4, 3, 2, 1, 0]);
});

test('highlighting keeps every line’s text, also in a comment over several', () => {
  const lines = ['/* <b>one', '', 'two */ return "&amp;";'];
  const tokens = highlight('a.c', lines)!;
  expect(tokens.map((line) => line.map(({ text }) => text).join(''))).toEqual(lines);
  expect(tokens[2].map(({ kind }) => kind).filter(Boolean)).toEqual(['comment', 'keyword', 'string']);
  expect(highlight('a.constructor', lines)).toBeNull();
});
