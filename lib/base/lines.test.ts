import fc from 'fast-check';
import { afterEach, expect, test, vi } from 'vitest';
import { forEachLine } from './lines';

afterEach(() => vi.unstubAllEnvs());

async function linesIn(text: string, step: number) {
  const bytes = Buffer.from(text);
  const chunks = Array.from({ length: Math.ceil(bytes.length / step) }, (_, at) =>
    bytes.subarray(at * step, (at + 1) * step),
  );
  const lines: string[] = [];
  await forEachLine(chunks, 'notes.txt', (line) => lines.push(line));
  return lines;
}

test('lines are the same for any ending and any chunking', async () => {
  const lines = fc.array(fc.string({ unit: fc.constantFrom('a', ' ', 'é', '€') }));
  const property = fc.asyncProperty(
    lines,
    fc.constantFrom('\n', '\r\n'),
    fc.boolean(),
    fc.integer({ min: 1, max: 30 }),
    async (some, ending, isEnded, step) => {
      expect(await linesIn([...some, 'last'].join(ending) + (isEnded ? ending : ''), step)).toEqual([...some, 'last']);
    },
  );
  await fc.assert(property, { seed: 5 });
});

test.each([3, 1000])('a line past the limit is refused, in chunks of %d', async (step) => {
  vi.stubEnv('TICKSCOPE_MAX_LINE_BYTES', '10');
  expect(await linesIn('a\n0123456789\nb\n', step)).toHaveLength(3);
  for (const text of ['a\n0123456789x\nb\n', 'a\n0123456789x']) {
    await expect(linesIn(text, step)).rejects.toThrow(
      'notes.txt: past the limit on line length (10 B). TICKSCOPE_MAX_LINE_BYTES raises it.',
    );
  }
});
