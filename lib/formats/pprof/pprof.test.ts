import { gzipSync } from 'node:zlib';
import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { InputError } from '@/lib/base/errors';
import { importChecked, jsonOf, pasted, stacksOf } from '@/tests/support/importers';
import { loadReport } from '@/tests/support/reports';
import { corpus, hasCorpus } from '@/tests/support/shared';

type Value = number | bigint | string | Message;
type Message = [field: number, value: Value][];

/** Strings become indexes into the string table, which is written last, as Go does. */
function encode(profile: Message) {
  const strings = [''];
  const varint = (value: bigint): number[] =>
    value < 128n ? [Number(value)] : [Number(value & 127n) | 128, ...varint(value >> 7n)];
  const nested = (field: number, bytes: number[]) => [field * 8 + 2, ...varint(BigInt(bytes.length)), ...bytes];
  const fields = (message: Message): number[] =>
    message.flatMap(([field, value]) => {
      if (Array.isArray(value)) return nested(field, fields(value));
      if (typeof value === 'string' && !strings.includes(value)) strings.push(value);
      return [
        field * 8,
        ...varint(BigInt.asUintN(64, BigInt(typeof value === 'string' ? strings.indexOf(value) : value))),
      ];
    });
  return Buffer.from([...fields(profile), ...strings.flatMap((text) => nested(6, [...Buffer.from(text)]))]);
}

/** A message whose fields are numbered from 1. */
const numbered = (field: number, ...values: Value[]): Message[0] => [field, values.map((value, at) => [at + 1, value])];
const sample = (locations: Value[], values: number[], labels: Record<string, string | number> = {}): Message[0] => [
  2,
  [
    ...locations.map((id): Message[0] => [1, id]),
    ...values.map((value): Message[0] => [2, value]),
    ...Object.entries(labels).map(([key, value]): Message[0] => [
      3,
      [
        [1, key],
        [typeof value === 'string' ? 2 : 3, value],
      ],
    ]),
  ],
];
const KERNEL = 0xffffffff81000110n;
const TABLES: Message = [
  numbered(1, 'samples', 'count'),
  numbered(1, 'cpu', 'nanoseconds'),
  numbered(3, 1, 0x1000, 0x2000, 0, '/bin/app', 'AB12CD34'),
  numbered(5, 1, 'main', 'main', 'app.c'),
  numbered(5, 2, '', '_Z3addi', 'app.c'),
  [4, [[1, 1], [2, 1], [3, 0x1010], numbered(4, 2, 7), numbered(4, 1, 20)]],
  numbered(4, 2, 1, 0x1800),
  numbered(4, KERNEL, 0, KERNEL),
  numbered(4, KERNEL + 0x100n, 0, KERNEL + 0x100n),
];
const PROFILE = encode([
  ...TABLES,
  sample([1], [3, 30], { pid: 7, comm: 'app', handler: '/cart' }),
  sample([2, 1], [2, 20], { pid: 7, comm: 'app', bytes: 64 }),
  sample([KERNEL, 1], [1, 10]),
  sample([KERNEL + 0x100n], [1, 10]),
]);
const KALLSYMS =
  'ffffffff81000000 T _stext\nffffffff81000100 T vfs_read\nffffffff81000200 T vfs_write\nffffffff81000300 T _etext\n';

describe('pprof', () => {
  it('reads named, inlined and unsymbolised locations', async () => {
    const report = await importChecked('pprof', gzipSync(PROFILE), [{ name: 'kallsyms', bytes: KALLSYMS }]);
    expect(stacksOf(report)).toEqual({
      'USER main > add(int)': 3,
      'USER main > add(int) > ?no-symbols': 2,
      'SYS main > add(int) > vfs_read': 1,
      'SYS vfs_write': 1,
    });
    expect(report.names.objects).toContainEqual(expect.objectContaining({ path: '/bin/app', buildId: 'ab12cd34' }));
  });

  it.skipIf(!hasCorpus)('names an unsymbolised location from the file with its mapping’s build id', async () => {
    const billing = numbered(
      3,
      1,
      0x55001000,
      0x55002000,
      0x1000,
      '/srv/renamed',
      'b4f30e16aa9e0742845e7688bebed774f38be2c5',
    );
    const bytes = encode([numbered(1, 'samples', 'count'), billing, numbered(4, 1, 1, 0x550011a8), sample([1], [4])]);
    const stacksWith = async (file: string) => stacksOf(await loadReport(pasted(bytes), [corpus(`symbols/${file}`)]));
    expect(await stacksWith('debug/billing.debug')).toEqual({ 'USER compute_tax': 4 });
    expect(await stacksWith('other-build/billing.debug')).toEqual({ 'USER ?no-symbols': 4 });
  });

  it('makes an event of each sample type, and threads of labels', async () => {
    const report = await loadReport(pasted(PROFILE));
    expect(await jsonOf(report)).toMatchObject({ event: 'cpu', samples: 7, cpus: [] });
    expect(await jsonOf(report, 'event=cpu&pid=7')).toMatchObject({
      samples: 5,
      weightUnit: 'nanoseconds',
      stateWeights: { USER: 50 },
    });
    expect(report.profile.threads.map(({ name }) => name)).toEqual(['app handler=/cart', 'app', '']);
  });

  it.each([
    ['the last sample type', [], [1, 10], 'cpu'],
    ['the sample type that the profile names', [[14, 'samples']], [1, 10], 'samples'],
    ['the last where the named one does not exist', [[14, 'nothing']], [1, 10], 'cpu'],
    ['another where the default has no samples', [[14, 'samples']], [0, 10], 'cpu'],
  ] as [string, Message, number[], string][])('opens on %s', async (_, more, values, event) => {
    const report = await loadReport(pasted(encode([...TABLES, ...more, sample([1], values)])));
    expect(await jsonOf(report)).toMatchObject({ event });
  });

  it('says what it leaves out', async () => {
    const { profile } = await loadReport(
      pasted(encode([...TABLES, sample([1], [1, 1]), sample([9], [1, 1]), sample([1], [1]), sample([1], [-1, -1])])),
    );
    expect(profile.events[0].samples.length).toBe(1);
    expect(profile.warnings).toEqual([
      expect.stringContaining('2 damaged samples'),
      expect.stringContaining('negative values of 1 sample'),
      expect.stringContaining('counts as USER'),
    ]);
  });

  it('gives a report or a message, whichever byte changes and wherever it is cut', async () => {
    const position = fc.nat(PROFILE.length - 1);
    const property = fc.asyncProperty(position, fc.nat(255), fc.option(position), (at, value, end) =>
      loadReport(
        pasted(
          Buffer.from(PROFILE)
            .fill(value, at, at + 1)
            .subarray(0, end ?? undefined),
        ),
      ).then(
        ({ profile }) => profile.events.length > 0,
        (error) => error instanceof InputError,
      ),
    );
    await fc.assert(property, { seed: 6, numRuns: 300 });
  });
});
