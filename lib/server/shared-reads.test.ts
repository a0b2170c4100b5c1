import { expect, test } from 'vitest';
import { sharedReads } from './shared-reads';

test('those who ask at once share a read, but only for the same key', async () => {
  const shared = sharedReads<number>();
  let reads = 0;
  const read = async () => ++reads;
  expect(await Promise.all([shared(['a'], read), shared(['b'], read), shared(['a'], read)])).toEqual([1, 2, 1]);
  expect(await shared(['a'], read)).toBe(3);
});

test('nobody gets a read that began before they asked', async () => {
  const shared = sharedReads<string>();
  let stored = 'old';
  let later: Promise<string> | undefined;
  const earlier = shared('key', async () => {
    const seen = stored;
    stored = 'new';
    later = shared('key', async () => stored);
    return seen;
  });
  expect([await earlier, await later]).toEqual(['old', 'new']);
});

test('a failure reaches all who shared the read, and nobody after them', async () => {
  const shared = sharedReads<string>();
  const fail = () => Promise.reject(new Error('busy'));
  const results = await Promise.allSettled([shared('key', fail), shared('key', async () => 'unused')]);
  expect(results.map(({ status }) => status)).toEqual(['rejected', 'rejected']);
  expect(await shared('key', async () => 'fine')).toBe('fine');
});
