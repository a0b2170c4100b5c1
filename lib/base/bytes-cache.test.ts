import { expect, it } from 'vitest';
import { BytesCache, BytesNumbers } from './bytes-cache';

const bytes = Buffer.alloc(64);
const view = new DataView(bytes.buffer, bytes.byteOffset, bytes.length);
const ask = (cache: BytesCache<number>, number: number, at = 0, context = 0) =>
  cache.get(view, at, at + bytes.write(`ffffffff8${number} f+0x${number % 97} (a)`, at), context);

it('knows a text wherever it lies, and only in its context', () => {
  const cache = new BytesCache<number>(2 ** 18);
  ask(cache, 7);
  cache.set(7);
  expect([ask(cache, 7, 3), ask(cache, 7, 0, 1), ask(cache, 8)]).toEqual([7, undefined, undefined]);
});

it('keeps similar texts apart, and forgets the oldest', () => {
  const cache = new BytesCache<number>(2 ** 18);
  let mixUps = 0;
  for (let number = 0; number < 600_000; number++) {
    if (ask(cache, number) !== undefined) mixUps++;
    cache.set(number);
  }
  expect([mixUps, ask(cache, 599_999), ask(cache, 0)]).toEqual([0, 599_999, undefined]);
});

it('keeps apart a million stacks that differ in one address, or only in their context', () => {
  const cache = new BytesCache<number>(2 ** 21);
  let mixUps = 0;
  for (let number = 0; number < 1_000_000; number++) {
    for (let depth = 0; depth < 4; depth++) {
      view.setBigUint64(depth * 8, 0xffffffff81000000n + BigInt(((number >> (2 + depth * 5)) & 31) * 16), true);
    }
    if (cache.get(view, 0, 32, number & 3) !== undefined) mixUps++;
    cache.set(number);
  }
  expect(mixUps).toBe(0);
});

it('keeps apart runs of any length that differ in one byte, or only in their length', () => {
  const numbers = new BytesNumbers(2 ** 18);
  let mixUps = 0;
  const add = (length: number): void => {
    if (numbers.get(view, 1, 1 + length) !== undefined) mixUps++;
    numbers.set(length);
  };
  for (let length = 0; length <= 40; length++) {
    bytes.fill(0);
    add(length);
    for (let at = 1; at <= length; at++) {
      for (let value = 1; value < 256; value++) {
        bytes.fill(0)[at] = value;
        add(length);
      }
    }
  }
  expect([mixUps, numbers.get(view, 1, 4), numbers.get(view, 9, 9)]).toEqual([0, 3, 0]);
});

it('gives the same bytes an entry for each narrower context', () => {
  const numbers = new BytesNumbers(100);
  const inContext = (context: number): number | undefined => (numbers.get(view, 0, 20), numbers.narrow(context));
  for (const context of [0, 1]) numbers.set(inContext(context) ?? context + 10);
  expect([numbers.get(view, 0, 20), inContext(0), inContext(1), inContext(2)]).toEqual([undefined, 10, 11, undefined]);
});
