import { existsSync, rmSync } from 'node:fs';
import { writeFile } from 'node:fs/promises';
import { afterAll, expect, it, vi } from 'vitest';
import { temporaryFolder, until } from '@/tests/support/server';
import { BlobCache } from './blob-cache';

const folder = temporaryFolder();
afterAll(() => rmSync(folder, { recursive: true }));

it('fetches a blob once, and drops the longest unused past its size, but never one in use', async () => {
  const cache = new BlobCache(folder, 25);
  const fill = vi.fn((path: string) => writeFile(path, '0123456789'));
  const [held, heldAgain] = await Promise.all([cache.checkOut('held', fill), cache.checkOut('held', fill)]);
  expect(fill).toHaveBeenCalledOnce();
  heldAgain.release();
  const unused = await cache.checkOut('unused', fill);
  unused.release();
  const newest = await cache.checkOut('newest', fill);
  await until(() => !existsSync(unused.path));
  expect([existsSync(held.path), existsSync(newest.path)]).toEqual([true, true]);
});

it('does not remember a fetch that failed', async () => {
  const cache = new BlobCache(folder, 25);
  await expect(cache.checkOut('key', () => Promise.reject(new Error('down')))).rejects.toThrow('down');
  expect(existsSync((await cache.checkOut('key', (path) => writeFile(path, 'up'))).path)).toBe(true);
});
