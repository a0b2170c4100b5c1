import { expect, test } from 'vitest';
import { condensed } from './warnings';

const cutShort = (cpus: number) =>
  Array.from({ length: cpus }, (_, cpu) => `ki.bin.${cpu} is cut short at ${cpu + 1} MiB.`);

test('a warning about each of many files does not bury another', () => {
  const other = 'No kernel symbols came with the trace.';
  expect(condensed([...cutShort(500), other])).toEqual([
    ...cutShort(5),
    'There are 495 more warnings like the last. The JSON report lists them all.',
    other,
  ]);
});

test('a few of a kind are all shown, and so are those with other causes', () => {
  const refusals = ['boot', 'host', 'build', 'processor', 'process', 'kernel', 'container'].map(
    (cause) => `a.so was refused: it is from another ${cause}.`,
  );
  expect(condensed([...cutShort(6), ...refusals])).toEqual([...cutShort(6), ...refusals]);
});
