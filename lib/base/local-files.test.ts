import { randomBytes } from 'node:crypto';
import { readFileSync, rmSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, expect, test } from 'vitest';
import { temporaryFolder } from '@/tests/support/server';
import { writePartsDuring } from './local-files';

const folder = temporaryFolder();
afterAll(() => rmSync(folder, { recursive: true }));
const parts = [5, 0, 3_000_000, 1, 70_000].map((length) => randomBytes(length));
const whole = Buffer.concat(parts);

test('parts are written, each in its place, while this thread does not yield', async () => {
  const path = join(folder, 'whole');
  let bytesMeanwhile = 0;
  await writePartsDuring(path, parts, () => {
    const deadline = Date.now() + 20_000;
    while (bytesMeanwhile < whole.length && Date.now() < deadline) bytesMeanwhile = statSync(path).size;
  });
  expect(bytesMeanwhile).toBe(whole.length);
  expect(readFileSync(path).equals(whole)).toBe(true);
});

test('a failure of the other work is passed on, once the writing has ended', async () => {
  const path = join(folder, 'interrupted');
  const failing = () => {
    throw new Error('No names.');
  };
  await expect(writePartsDuring(path, parts, failing)).rejects.toThrow('No names.');
  expect(readFileSync(path).equals(whole)).toBe(true);
});
