import { createHash } from 'node:crypto';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { memorySource } from '@/lib/base/byte-source';
import { SourceCatalog } from './source-catalog';
import type { WantedSource } from './source-text';

const PATH = '/build/app/net/util.c';
const md5Of = (text: string) => createHash('md5').update(text).digest('hex');

function find(files: [name: string, text: string][], wanted: Partial<WantedSource> = {}, knownPaths = [PATH]) {
  const supplied = files.map(([name, text]) => {
    return { kind: 'source', name, origin: 'attached', source: memorySource(Buffer.from(text)) } as const;
  });
  return new SourceCatalog(supplied, knownPaths).find({ path: PATH, md5: null, lastLine: 1, buildId: null, ...wanted });
}

test('the longest common path wins, and proves nothing', () => {
  const files: [string, string][] = ['src.tgz/net/util.c', 'util.c', 'src.tgz/db/util.c'].map((name) => [name, name]);
  expect(find(files)).toEqual({ suppliedAs: 'src.tgz/net/util.c', proof: null, lines: ['src.tgz/net/util.c'] });
  expect(find(files, { path: 'C:\\app\\db\\util.c' }, [])).toMatchObject({ suppliedAs: 'src.tgz/db/util.c' });
  expect(find([['myutil.c', 'x']])).toEqual({ missing: 'util.c has not been supplied.' });
});

test('a later file replaces an earlier one of the same path', () => {
  expect(
    find([
      ['util.c', 'old'],
      ['util.c', 'new'],
    ]),
  ).toMatchObject({ lines: ['new'] });
});

test('a file that is another’s, is too short, or has an equal rival is not shown', () => {
  expect(find([['src/db/util.c', 'x']], {}, [PATH, '/build/app/db/util.c'])).toEqual({
    missing: 'src/db/util.c is another file of this name.',
  });
  expect(find([['util.c', 'a\nb\n']], { lastLine: 3 })).toEqual({ missing: expect.stringContaining('it has 2 lines') });
  expect(
    find([
      ['a/util.c', 'x'],
      ['b/util.c', 'y'],
    ]),
  ).toEqual({ missing: expect.stringContaining('fit equally well') });
  expect(
    find([
      ['a/util.c', 'x'],
      ['b/util.c', 'x'],
    ]),
  ).toMatchObject({ lines: ['x'] });
});

test('a checksum picks the file whatever its folder, and refuses any other', () => {
  const md5 = md5Of('compiled');
  const edited: [string, string] = ['net/util.c', 'edited'];
  expect(find([['old/util.c', 'compiled'], edited], { md5 })).toMatchObject({
    suppliedAs: 'old/util.c',
    proof: 'checksum',
  });
  expect(find([edited], { md5 })).toEqual({ missing: expect.stringContaining('its checksum differs') });
});

test('line ends and a byte order mark change neither the lines nor the proof', () => {
  const ending = fc.constantFrom('\n', '\r\n');
  const lines = fc.array(fc.string({ unit: 'grapheme' }), { minLength: 1 });
  const holds = fc.property(lines, ending, ending, fc.constantFrom('', '\ufeff'), (drawn, built, saved, mark) => {
    const spelled = (end: string) => drawn.map((line) => line + end).join('');
    const found = find([['util.c', spelled(saved)]], { md5: md5Of(mark + spelled(built)) });
    expect(found).toEqual({ suppliedAs: 'util.c', proof: 'checksum', lines: drawn });
  });
  fc.assert(holds, { seed: 1 });
});
