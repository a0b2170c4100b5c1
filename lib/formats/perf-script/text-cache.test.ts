import { expect, it } from 'vitest';
import { TextCache } from './text-cache';

it('never answers for other bytes, also after it has filled up', () => {
  const cache = new TextCache<number>();
  const bytes = Buffer.alloc(16);
  const view = new DataView(bytes.buffer, bytes.byteOffset, bytes.length);
  const count = 400_000;
  for (let number = 0; number < count; number++) cache.set(view, 0, bytes.write(String(number)), number);
  const answers = Array.from({ length: count + 1000 }, (_, number) =>
    cache.get(view, 1, 1 + bytes.write(String(number), 1)),
  );
  expect(answers.filter((answer, number) => answer !== undefined && answer !== number)).toEqual([]);
  expect([answers[0], answers[count - 1], answers[count]]).toEqual([undefined, count - 1, undefined]);
});
