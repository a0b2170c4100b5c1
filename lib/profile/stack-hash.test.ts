import { expect, test } from 'vitest';
import { StackHash } from './stack-hash';

test('sequences that differ in a single bit, a seed or their length have different hashes', () => {
  const hash = new StackHash();
  const hashes: string[] = [];
  const note = (words: Int32Array, firstSeed: number, secondSeed: number): void => {
    hash.start(firstSeed, secondSeed);
    hash.add(words, 0, words.length);
    hashes.push(`${hash.first} ${hash.second}`);
  };
  for (let seeds = 0; seeds < 128; seeds++) {
    for (const length of [2, 4, 6]) {
      note(new Int32Array(length), seeds >> 1, seeds & 1);
      for (let bit = 0; bit < length * 32; bit++) {
        const words = new Int32Array(length);
        words[bit >> 5] = 1 << (bit & 31);
        note(words, seeds >> 1, seeds & 1);
      }
    }
  }
  expect(new Set(hashes).size).toBe(hashes.length);
});
