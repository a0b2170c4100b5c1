import { readFileSync, writeFileSync } from 'node:fs';
import { basename } from 'node:path';
import { describe, expect, test } from 'vitest';
import { HOT_SAMPLING } from '../support/hot-program';
import { perfCanRecord, perfWorkshop } from '../support/perf-recording';
import { corpusArchive } from '../support/reports';
import { tickscope } from '../support/server';
import { corpus, fixture, hasCorpus } from '../support/shared';
import { hasTools } from '../support/tools';

const shop = perfWorkshop();
const HOT = fixture('perf/hot.cpp');
/** perf takes its lines from addr2line, which in binutils 2.40 finds none in this build. */
const UNREAD_BY_PERF = 'g++ -gdwarf-5 -gsplit-dwarf';
const annotate = async (...args: string[]) =>
  JSON.parse((await tickscope(['annotate', ...args, '--format', 'json'])).stdout);

function sums(pairs: [string, number][]) {
  const byKey: Record<string, number> = {};
  for (const [key, count] of pairs) if (count > 0) byKey[key] = (byKey[key] ?? 0) + count;
  return byKey;
}

describe.skipIf(!perfCanRecord() || !hasTools('g++', 'clang++', 'objdump', 'addr2line', 'llvm-addr2line'))(
  'on the same recording',
  () => {
    test.each(['g++ -g', 'clang++ -g', 'g++ -gdwarf-4 -gsplit-dwarf', UNREAD_BY_PERF, 'clang++ -g -gsplit-dwarf'])(
      'lines equal perf report’s, and addresses perf annotate’s: %s',
      async (build) => {
        const [compiler, ...flags] = build.split(' ');
        shop.run(compiler, '-O2', ...flags, '-c', HOT, '-o', 'hot.o');
        shop.run(compiler, 'hot.o', '-o', 'hot');
        shop.run('perf', 'record', ...HOT_SAMPLING, '-o', 'perf.data', './hot');
        const perf = (...args: string[]) => String(shop.run('perf', ...args, '-i', 'perf.data', '--stdio', '-n'));
        const symbols = ['hot', ...(build.includes('split') ? ['hot.dwo'] : [])].flatMap((name) => [
          '--symbols',
          shop.path(name),
        ]);
        const of = (name: string) => annotate(shop.path('perf.data'), '--function', name, '--source', HOT, ...symbols);

        const main = await of('main');
        const annotated = perf('annotate', '-s', 'main').matchAll(/^ +(\d+) +: +([0-9a-f]+): /gm);
        const byAddress = Array.from(annotated, ([, count, address]) => [`0x${address}`, Number(count)] as const);
        expect(main.instructions.map(({ address, self }: any) => [address, self])).toEqual(byAddress);

        const reported = perf('report', '--sort', 'srcline', '--dsos', 'hot', '--symbols', 'main');
        const lineAt = (address: string) =>
          basename(String(shop.run('llvm-addr2line', '-e', 'hot', address))).split(/\s/)[0];
        const byLine: [string, number][] =
          build === UNREAD_BY_PERF
            ? byAddress.filter(([, count]) => count > 0).map(([address, count]) => [lineAt(address), count])
            : Array.from(reported.matchAll(/^ +[\d.]+% +(\d+) +(\S+)/gm), ([, count, line]) => [line, Number(count)]);
        const ours = sums(main.lines.map(({ file, line, self }: any) => [`${basename(file)}:${line}`, self]));
        expect(ours).toEqual(sums(byLine));
        expect(Object.keys(ours).length).toBeGreaterThan(2);

        const division = main.lines.find(({ file, line }: any) => file === HOT && line === 7);
        expect(division.text).toContain('k % n');
        expect(division.inlined.at(-1)).toMatchObject({ name: expect.stringContaining('bucket'), line: 20 });
        expect((await of('bucket')).function.self).toBe(division.self);
      },
    );
  },
);

describe.skipIf(!hasCorpus)('scale_image of slow-orders', () => {
  const args = () => [corpusArchive('slow-orders'), '--function', 'scale_image'];
  const symbols = ['--symbols', corpus('symbols/orders')];

  test('has its 196 samples by line and by instruction', async () => {
    const { lines, instructions } = await annotate(...args(), ...symbols, '--source', corpus('sources'));
    expect(lines).toMatchObject([{ file: '/build/acme/thumbs.c', line: 3, self: 196, text: 'BUSY(scale_image, 7)' }]);
    expect(instructions).toHaveLength(17);
    expect(instructions.filter(({ self }: any) => self > 0)).toMatchObject([
      { address: '0x1159', text: 'mov -0x8(%rbp),%rax', self: 196, file: '/build/acme/thumbs.c', line: 3 },
    ]);
  });

  test('has line numbers without source, and asks for the binary without that', async () => {
    expect((await annotate(...args(), ...symbols)).lines).toMatchObject([{ line: 3, self: 196, text: null }]);
    const bare = await annotate(...args());
    expect(bare).toMatchObject({ function: { self: 196 }, lines: [], instructions: [] });
    expect(bare.warnings).toContainEqual(expect.stringContaining('Attach the binary /opt/acme/thumbs'));
  });

  test('as text follows the filter, and source cannot steer the terminal', async () => {
    writeFileSync(
      shop.path('thumbs.c'),
      readFileSync(corpus('sources/thumbs.c'), 'utf8').replace('BUSY(scale', '\x1b[2JBUSY(scale'),
    );
    const { stdout } = await tickscope([
      'annotate',
      ...args(),
      ...symbols,
      '--source',
      shop.path('thumbs.c'),
      '--state',
      'USER',
    ]);
    expect(stdout).toMatch(/196 +100\.0% +196 +thumbs\.c:3 +\\x1b\[2JBUSY/);
    expect(stdout).toMatch(/196 +100\.0% +196 +> 0x1159 +mov/);
    expect(stdout).toMatch(/skid[^]*thumbs\.c is unverified/);
  });

  test('a wrong name, or an output that is an input, is a wrong call', async () => {
    await expect(tickscope(['annotate', corpusArchive('slow-orders'), '--function', 'scale'])).rejects.toMatchObject({
      code: 2,
      stderr: expect.stringContaining('scale_image'),
    });
    writeFileSync(shop.path('kept.c'), 'kept');
    const overwriting = tickscope(['annotate', ...args(), '--source', shop.path('kept.c'), '-o', shop.path('kept.c')]);
    await expect(overwriting).rejects.toMatchObject({ code: 2 });
  });
});
