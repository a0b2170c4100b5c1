import { execFileSync } from 'node:child_process';
import { expect, it } from 'vitest';
import { hasTools } from '@/tests/support/tools';
import { parcelOf } from './parcel';

const picked = (path: string, content: string, lastModified = 1e12) => ({
  path,
  file: new File([content], path.split('/').at(-1)!, { lastModified }),
});

it('sends one file as it is', () => {
  const only = picked('case/perf.data', 'x');
  expect(parcelOf([only])).toMatchObject({ name: 'perf.data', body: only.file });
});

it.skipIf(!hasTools('tar'))('packs several files into a tar that keeps every path and byte', async () => {
  // Path lengths on both sides of the point where a pax record's length gains a digit.
  const paths = [...Array(12).keys()].map((extra) => `case/${'n'.repeat(80 + extra)}`);
  const files = [...paths, `case/größe/${'deep/'.repeat(60)}maps`].map((path) => picked(path, path.repeat(7)));
  const { name, body } = parcelOf([...files, picked('case/empty', '')]);
  const input = Buffer.from(await body.arrayBuffer());
  expect(name).toBe('case.tar');
  for (const { path } of files)
    expect(String(execFileSync('tar', ['-xOf', '-', path], { input }))).toBe(path.repeat(7));
});

it('knows the same files again in any order, and not after one has changed', () => {
  const [a, b] = [picked('a', '1'), picked('b', '2')];
  expect(parcelOf([a, b]).name).toBe('a and 1 more.tar');
  expect(parcelOf([b, a]).fingerprint).toBe(parcelOf([a, b]).fingerprint);
  expect(parcelOf([a, picked('b', '3', 2e12)]).fingerprint).not.toBe(parcelOf([a, b]).fingerprint);
});
