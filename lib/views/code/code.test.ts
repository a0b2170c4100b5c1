import { readFileSync } from 'node:fs';
import { beforeAll, describe, expect, test } from 'vitest';
import { memorySource } from '@/lib/base/byte-source';
import type { Report } from '@/lib/profile/report';
import type { SymbolFile } from '@/lib/profile/symbol-file';
import { NO_FILTER } from '@/lib/query/filter';
import { indexed } from '@/lib/query/indexed-report';
import { functionKey } from '@/lib/query/keys';
import { select } from '@/lib/query/selection';
import { workshop } from '@/tests/support/binaries';
import { query, reportOf } from '@/tests/support/diagram';
import { mapsFile, named, symbolFile, type TestSample } from '@/tests/support/naming';
import { PerfWriter } from '@/tests/support/perf-data';
import { fixture } from '@/tests/support/shared';
import { listedFunctions } from '@/tests/support/symbolizer';
import { hasTools } from '@/tests/support/tools';
import { compareView } from '../compare/compare';
import { views } from '../views';
import { functionsNamed } from './find-function';

const BASE = 0x5500_0000_0000;
const SAMPLE = fixture('symbols/sample.c');
const shop = workshop();
const hex = (address: number | bigint) => `0x${address.toString(16)}`;
const sourceFile = (name: string, text: string | Buffer): SymbolFile => {
  return { kind: 'source', name, origin: 'attached', source: memorySource(Buffer.from(text)) };
};

/** A view of the function that the first sample's leaf is in, or of another. */
async function viewOf(name: 'disassembly' | 'source', report: Report, files: SymbolFile[], asked = {}): Promise<any> {
  const { stacks, events } = report.profile;
  const { key } = indexed(report).functions.infos[report.names.frames.func[stacks.frame[events[0].samples.stack[0]]]];
  return views[name].answer(report, query({ function: key, ...asked }), files);
}

const targetsOf = ({ copies }: any) => copies[0].instructions.flatMap(({ target }: any) => target?.name ?? []);

describe('inlined functions', () => {
  const report = reportOf(`
    6 USER: main + each + mix @a.h:3
    3 USER: main + each @a.h:9
    1 USER: main + each > mix
  `);
  const rowsOf = (text: string) =>
    views.functions
      .answer(report, query(text))
      .rows.map(({ name, self, total, inlined }) => [name, self, total, inlined]);

  test('count for their host, until the switch gives them rows', () => {
    expect(rowsOf('')).toEqual([
      ['main', 9, 10, undefined],
      ['mix', 1, 1, undefined],
    ]);
    expect(rowsOf('inlined=1')).toEqual([
      ['mix', 7, 7, true],
      ['each', 3, 10, true],
      ['main', 0, 10, undefined],
    ]);
    expect([rowsOf('search=each'), rowsOf('search=each&inlined=1')]).toEqual([[], [['each', 3, 10, true]]]);
  });

  test('are compared by the switch, with a warning where one side knows none', () => {
    const after = reportOf('1 USER: main + each + mix\n9 USER: main + each');
    const changes = compareView(report, after, query('inlined=1'));
    expect(changes.rows.map(({ name, delta }) => [name, delta])).toEqual([
      ['each', 60],
      ['main', 0],
      ['mix', -60],
    ]);
    expect(changes.inliningWarning).toBeNull();
    expect(compareView(report, after, query()).rows.map(({ name }) => name)).toEqual(['main', 'mix']);
    expect(compareView(report, reportOf('10 USER: main'), query('inlined=1')).inliningWarning).toContain('/bin/app');
  });

  test('give the innermost lines, with the way there', () => {
    const linesOf = (name: string) =>
      (views.function.answer(report, query({ function: functionKey('user', '/bin/app', name) })) as any).lines.map(
        ({ line, self, ways }: any) => [line, self, ways[0].calls.map((call: any) => call.name)],
      );
    expect(linesOf('main')).toEqual([
      [3, 6, ['each', 'mix']],
      [9, 3, ['each']],
    ]);
    expect(linesOf('each')).toEqual([
      [3, 6, ['mix']],
      [9, 3, []],
    ]);
  });
});

test('a function is found with or without its scope and parameters, the hottest first', () => {
  const names = ['bool db::Table<int>::find(int) const', 'find(char*)', 'db::Table<int>::operator()(int)', 'finder'];
  const report = named(
    [0, 1, 2, 3, 0].map((index) => ({ user: [{ name: names[index], object: `/lib/${index}.so` }] })),
    [],
  );
  const found = (name: string, object?: string) =>
    functionsNamed(select(indexed(report), NO_FILTER), name, object).map((info) => names.indexOf(info.name));
  expect([names[0], 'db::Table::find', 'Table::find', 'find', 'operator()'].map((name) => found(name))).toEqual([
    [0],
    [0],
    [0],
    [1],
    [2],
  ]);
  expect(found('find', '0.so')).toEqual([0]);
  expect(() => found('inder')).toThrow('No sample is in a function named inder. There is finder.');
});

describe.skipIf(!hasTools('gcc', 'clang', 'ld', 'ld.lld', 'objcopy', 'llvm-nm', 'llvm-readelf', 'llvm-objdump'))(
  'code',
  () => {
    /** The addresses of a function's instructions, as llvm-objdump has them. */
    const instructionsOf = (file: string, name: string) =>
      [...shop.run(`llvm-objdump -d --disassemble-symbols=${name} ${file}`).matchAll(/^ *([0-9a-f]+): /gm)].map(
        ([, at]) => BigInt(`0x${at}`),
      );

    /** `layout` gives the process's maps. */
    function run(layout: string, files: SymbolFile[], samples?: TestSample[]) {
      const all = [mapsFile({ 10: shop.maps(layout, '/opt/app', BASE) }), ...files];
      return [named(samples ?? [{ user: [BASE + shop.addressOf(layout, 'beta')] }], all), all] as const;
    }

    beforeAll(() => {
      shop.run(
        `gcc -O2 -g -Wl,--build-id ${SAMPLE} -o app; objcopy --only-keep-debug app app.debug; objcopy -S app stripped`,
      );
    });

    test('a leaf counts for its instruction, a caller for its call, and targets have names', async () => {
      const addresses = instructionsOf('app', 'beta').map(Number);
      const bare = await viewOf('disassembly', ...run('app', [shop.attach('app')]));
      const call = bare.copies[0].instructions.findIndex(({ target }: any) => target?.name === 'hidden');
      const inHidden = { user: [BASE + shop.addressOf('app', 'hidden'), BASE + addresses[call + 1]] };
      const samples = [{ user: [BASE + addresses[2]] }, inHidden, inHidden];
      const { copies, missing, notes } = await viewOf('disassembly', ...run('app', [shop.attach('app')], samples));
      const [{ instructions }] = copies;
      expect([missing, notes]).toEqual([null, []]);
      expect(
        instructions.flatMap(({ heat }: any, index: number) => (heat ? [[index, heat.self, heat.total]] : [])),
      ).toEqual([
        [2, 1, 1],
        [call, 0, 2],
      ]);
      expect(targetsOf({ copies })).toEqual(['strcmp@plt', 'hidden']);
      expect(instructions[call].target).toMatchObject({ key: 'user|/opt/app|hidden', unverified: true });
      const jumps = instructions.filter(({ mnemonic }: any) => mnemonic.startsWith('j'));
      expect(jumps.length).toBeGreaterThan(1);
      for (const { operands, jumpTo } of jumps) expect(instructions[jumpTo].address).toBe(operands);
    });

    test('a sample inside an instruction casts doubt on the file', async () => {
      const addresses = instructionsOf('app', 'beta').map(Number);
      const long = addresses.find((address, index) => addresses[index + 1] > address + 1)!;
      const { notes } = await viewOf('disassembly', ...run('app', [shop.attach('app')], [{ user: [BASE + long + 1] }]));
      expect(notes).toEqual([expect.stringContaining('inside an instruction')]);
    });

    test('a call through the GOT has its name', async () => {
      shop.run(`gcc -O2 -fno-plt ${SAMPLE} -o direct`);
      expect(targetsOf(await viewOf('disassembly', ...run('direct', [shop.attach('direct', 'app')])))).toContain(
        'strcmp',
      );
    });

    test('a stripped function is listed by its bounds', async () => {
      const code = await viewOf('disassembly', ...run('app', [shop.attach('stripped', 'app')]));
      const { start, size } = listedFunctions(shop.path('app')).find(({ name }) => name === 'beta')!;
      const wanted = instructionsOf('app', 'beta').filter((address) => address < start + BigInt(size));
      expect(code.copies[0].instructions.map(({ address }: any) => address)).toEqual(wanted.map(hex));
      expect(targetsOf(code)).toEqual(['strcmp@plt', `UNKNOWN app+${hex(shop.addressOf('app', 'hidden'))}`]);
    });

    test('a skeleton or a debug file has none, and the binary is asked for; with it, they give names and lines', async () => {
      for (const [file, label] of [
        [shop.skeleton('app', '/opt/app'), 'skeleton'],
        [shop.attach('app.debug'), 'app.debug'],
      ] as const) {
        expect(await viewOf('disassembly', ...run('app', [file]))).toMatchObject({
          copies: [],
          missing: expect.stringContaining(`${label} has symbols, but not the code. Attach the binary /opt/app`),
        });
      }
      const both = await viewOf(
        'disassembly',
        ...run('app', [shop.attach('app.debug'), shop.attach('stripped', 'app')]),
      );
      expect(both).toMatchObject({ files: [SAMPLE], copies: [{ suppliedAs: 'app', function: { name: 'beta' } }] });
    });

    test('an inlined function has its own instructions in each host', async () => {
      const samples = ['beta', 'hidden'].flatMap((name) =>
        instructionsOf('app', name).map((at) => ({ user: [BASE + Number(at)] })),
      );
      const { copies } = await viewOf('disassembly', ...run('app', [shop.attach('app')], samples), {
        function: 'user|/opt/app|innermost',
      });
      expect(copies.map((copy: any) => copy.function.name).sort()).toEqual(['beta', 'hidden']);
      for (const { instructions, self } of copies) {
        expect(instructions).toHaveLength(self);
        expect(new Set(instructions.map(({ line }: any) => line))).toContain(6);
      }
    });

    test('arm64', async () => {
      shop.run(`clang --target=aarch64-linux-gnu -fuse-ld=lld -nostdlib -shared -fPIC -O2 -g ${SAMPLE} -o arm`);
      const code = await viewOf('disassembly', ...run('arm', [shop.attach('arm', 'app')]));
      expect(code.copies[0].instructions.map(({ address }: any) => address)).toEqual(
        instructionsOf('arm', 'beta').map(hex),
      );
      expect(targetsOf(code)).toEqual(['strcmp@plt', 'hidden']);
    });

    test('a frame that the input has named is listed only if the file agrees', async () => {
      const address = BASE + Number(instructionsOf('app', 'beta')[1]);
      const offset = address - BASE - shop.addressOf('app', 'beta');
      const labelled = (at: number) =>
        run('app', [shop.attach('app')], [{ user: [{ address, name: 'beta', object: '/opt/app', offset: at }] }]);
      expect((await viewOf('disassembly', ...labelled(offset))).copies[0].instructions[1].heat.self).toBe(1);
      expect(await viewOf('disassembly', ...labelled(offset + 5))).toMatchObject({
        copies: [],
        missing: expect.stringContaining('raw recording'),
      });
    });

    describe('of the kernel', () => {
      const MODULE_BASE = 0xffffffffc0100000n;
      const SLIDE = 0x4c00000n;

      test('vmlinux has its addresses as linked', async () => {
        shop.write('head.c', 'void _stext(void) {} int strcmp(const char *a, const char *b) { return *a - *b; }');
        shop.run(
          `gcc -O2 -g -mcmodel=kernel -fno-pic -c head.c ${SAMPLE}; ld -n -Ttext=0xffffffff81000000 -e _stext head.o sample.o -o vmlinux`,
        );
        const listed = listedFunctions(shop.path('vmlinux')).filter(({ name }) => !name.startsWith('_G'));
        const kallsyms = symbolFile(
          'kallsyms',
          listed.map(({ name, start }) => `${(start + SLIDE).toString(16)} T ${name}\n`).join(''),
        );
        const [, second] = instructionsOf('vmlinux', 'beta');
        const samples = [{ kernel: [second + SLIDE] }];
        const files = [kallsyms, shop.attach('vmlinux')];
        const code = await viewOf('disassembly', named(samples, files), files);
        expect(code.copies[0].instructions[1]).toMatchObject({ address: hex(second), heat: { self: 1 } });
        expect(targetsOf(code)).toEqual(['strcmp', 'hidden']);
        expect(code.notes).toEqual([expect.stringContaining('patches')]);
        expect((await viewOf('disassembly', named(samples, [kallsyms]), [kallsyms])).missing).toContain(
          'Attach the vmlinux',
        );
      });

      test.each(['gcc -mcmodel=kernel', 'clang --target=aarch64-linux-gnu'])(
        'a module’s targets are those of its relocations: %s',
        async (compiler) => {
          shop.run(`${compiler} -O2 -g -fno-pic -ffunction-sections -c ${SAMPLE} -o guard.ko`);
          const modules = symbolFile('modules', `guard 16384 0 - Live 0x${MODULE_BASE.toString(16)}\n`);
          const files = [modules, shop.attach('guard.ko')];
          const report = named(
            Array.from({ length: 80 }, (_, word) => ({ kernel: [MODULE_BASE + BigInt(4 * word)] })),
            files,
          );
          const code = await viewOf('disassembly', report, files, { function: 'kernel|guard|beta' });
          const calls = code.copies[0].instructions.filter(({ mnemonic }: any) => ['call', 'bl'].includes(mnemonic));
          expect(calls).toMatchObject([
            { operands: '', target: { name: 'strcmp' } },
            { target: { name: 'hidden', offset: 0 } },
          ]);
        },
      );
    });

    describe('source', () => {
      const text = readFileSync(SAMPLE, 'utf8');
      const sourceWith = async (file: string, files: SymbolFile[], asked = {}) =>
        viewOf('source', ...run(file, [shop.attach(file, 'app'), ...files]), asked);

      test('is never read from the disk, though the path exists', async () => {
        expect(await sourceWith('app', [])).toMatchObject({
          wanted: { path: SAMPLE },
          text: { missing: 'sample.c has not been supplied.' },
          quotes: [],
        });
      });

      test('is unverified without a checksum, and only the function’s own files are given', async () => {
        const files = [sourceFile('src/sample.c', text), sourceFile('src/secret.c', 'key')];
        expect((await sourceWith('app', files)).text).toMatchObject({ proof: null, lines: text.trimEnd().split('\n') });
        expect(await sourceWith('app', files, { sourceFile: 'src/secret.c' })).toEqual({
          unavailable: expect.any(String),
        });
      });

      test('is proved or refused by clang’s checksum', async () => {
        shop.run(`clang -O2 -gdwarf-5 ${SAMPLE} -o summed`);
        expect((await sourceWith('summed', [sourceFile('sample.c', text)])).text.proof).toBe('checksum');
        expect((await sourceWith('summed', [sourceFile('sample.c', `\n${text}`)])).text.missing).toContain(
          'checksum differs',
        );
      });

      test('can be embedded in the debug information', async () => {
        shop.run(`clang -O2 -gdwarf-5 -gembed-source ${SAMPLE} -o embedded`);
        expect((await sourceWith('embedded', [])).text).toMatchObject({
          proof: 'embedded',
          lines: text.trimEnd().split('\n'),
        });
      });

      test('of a long file comes in stretches', async () => {
        const long = sourceFile('sample.c', Array.from({ length: 40_000 }, (_, line) => `line ${line + 1}`).join('\n'));
        const { firstLine, lines, lineCount } = (await sourceWith('app', [long], { near: '20000' })).text;
        expect([lines[20_000 - firstLine], lines.length, lineCount]).toEqual(['line 20000', 15_000, 40_000]);
      });
    });
  },
);

test('generated code comes from its jitdump, with the names of what it calls; a map has none', async () => {
  const writer = new PerfWriter(false);
  const load = (index: number, name: string, start: number, code: string) => {
    const body = [
      writer.int(4, 10, 10),
      writer.int(8, start, start, code.length / 2, index),
      Buffer.from(`${name}\0`),
      Buffer.from(code, 'hex'),
    ];
    return Buffer.concat([writer.int(4, 0, 16 + Buffer.concat(body).length), writer.int(8, 1), ...body]);
  };
  const header = [writer.int(4, 0x4a695444, 1, 40, 62, 0, 10), writer.int(8, 0, 0)];
  const dump = Buffer.concat([
    ...header,
    load(0, 'callee', BASE, 'c3'),
    load(1, 'caller', BASE + 16, '55e8eaffffff5dc3'),
  ]);
  const samples = [{ user: [BASE + 22] }];
  const files = [symbolFile('jit-10.dump', dump)];
  expect((await viewOf('disassembly', named(samples, files), files)).copies[0].instructions).toMatchObject([
    { address: hex(BASE + 16), mnemonic: 'push' },
    { mnemonic: 'call', target: { name: 'callee' } },
    { mnemonic: 'pop', heat: { self: 1 } },
    { mnemonic: 'ret' },
  ]);
  const map = [symbolFile('perf-10.map', `${(BASE + 16).toString(16)} 8 caller\n`)];
  expect((await viewOf('disassembly', named(samples, map), map)).missing).toContain('jit-PID.dump');
});
