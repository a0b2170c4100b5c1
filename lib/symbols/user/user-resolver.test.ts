import { beforeAll, describe, expect, test } from 'vitest';
import type { SymbolFile } from '@/lib/profile/symbol-file';
import { workshop } from '@/tests/support/binaries';
import { leafFunction, leaves, mapsFile, named, stacksOf, symbolFile } from '@/tests/support/naming';
import { fixture } from '@/tests/support/shared';
import { hasTools } from '@/tests/support/tools';
import { inspectAddress } from '../inspect';

const BASE = 0x7f0000000000;
const at = (...addresses: (number | bigint)[]) => addresses.map((address) => ({ user: [address] }));

function symbolAt(address: number, files: SymbolFile[]) {
  const { symbol, stopped } = inspectAddress(named(at(address), files), files, { frame: 0 });
  return symbol ? `${symbol.name}+${symbol.offset}` : `(${stopped?.reason})`;
}

describe('reasons', () => {
  const maps = mapsFile({
    10: `00005000-00006000 rwxp 00000000 00:00 0
00010000-00011000 r-xp 00000000 fe:00 7 /opt/my app/lib.so (deleted)
00020000-00021000 r-xs 00000000 00:01 8 /memfd:jit (deleted)
00030000-00031000 r-xp 00000000 fe:00 9 /opt/app
00031000-00032000 rw-p 00001000 fe:00 9 /opt/app
7ffd005e7000-7ffd005e9000 r-xp 00000000 00:00 0 [vdso]
ffffffffff600000-ffffffffff601000 --xp 00000000 00:00 0 [vsyscall]
`,
    11: '',
  });

  test('each kind of mapping has its own, and keeps its whole path', () => {
    const report = named(at(0x5010, 0x10010, 0x20010, 0x30010, 0x31010, 0x7ffd005e7010, 0xffffffffff600400n, 0x40), [
      maps,
    ]);
    const objects = leaves(report).map(
      (leaf, row) => `${leaf} ${report.names.objects[leafFunction(report, row).object]?.path}`,
    );
    expect(objects).toEqual([
      '(jit) null',
      '(deleted-file) /opt/my app/lib.so',
      '(jit) null',
      '(no-symbols) /opt/app',
      '(unmapped) undefined',
      '(vdso) [vdso]',
      '(vdso) [vdso]',
      '(unmapped) undefined',
    ]);
  });

  test('no maps at all is not the same as none for this process', () => {
    const samples = [11, 12].map((pid) => ({ pid, user: [0x30010] }));
    expect(leaves(named(samples, []))).toEqual(['(no-maps)', '(no-maps)']);
    expect(leaves(named(samples, [maps]))).toEqual(['(process-exited)', '(process-exited)']);
  });

  test('reused JIT space takes the last name as a guess, whose spaces are kept', () => {
    const map = symbolFile('perf-10.map', '5000 40 old\n5000 40 new fn\n5100 100 wide\n5180 10 late\n', 'attached');
    expect(symbolAt(0x5010, [maps, map])).toBe('new fn+0x10');
    expect(leaves(named(at(0x5040, 0x5185, 0x5195), [maps, map]))).toEqual(['(jit)', 'late?', 'wide']);
  });

  test('a JIT map names code that was generated into a file', () => {
    expect(symbolAt(0x10010, [maps, symbolFile('perf-10.map', '10000 40 stub\n')])).toBe('stub+0x10');
  });

  test('a JIT map is found by process, not by thread', () => {
    const files = (name: string) => [
      mapsFile({ 4312: '5000-6000 rwxp 00000000 00:00 0\n' }),
      symbolFile(name, '5000 40 run\n', 'attached'),
    ];
    const report = (name: string) =>
      named([{ pid: 4312, user: [0x5010] }], files(name), { threads: [{ tid: 4313, name: 'worker', process: 0 }] });
    expect(leaves(report('perf-4312.map'))).toEqual(['run']);
    expect(leaves(report('4312.map'))).toEqual(['run']);
    expect(leaves(report('perf-4313.map'))).toEqual(['(jit)']);
    expect(report('perf-4313.map').names.warnings).toEqual([expect.stringContaining('process 4313')]);
  });
});

describe.skipIf(!hasTools('gcc', 'clang', 'ld.lld', 'ld.gold', 'objcopy', 'llvm-nm', 'llvm-readelf'))(
  'real binaries',
  () => {
    const shop = workshop();
    const sample = fixture('symbols/sample.c');
    const filesFor = (name: string, base = BASE) => [
      mapsFile({ 10: shop.maps(name, `/srv/${name}`, base) }),
      shop.attach(name),
    ];
    const assemble = (name: string, source: string, options: string) => {
      shop.write(`${name}.s`, source);
      shop.run(`clang -nostdlib -fuse-ld=lld ${options} ${name}.s -o ${name}`);
    };
    const functionOf = (name: string, size: number) =>
      `.type ${name},%function\n${name}: .skip ${size}\n.size ${name}, ${size}\n`;

    beforeAll(() => void shop.run(`gcc -O1 -g -fPIE -c ${sample} -o sample.o; gcc -pie sample.o -o pie`));

    test('processes share the names of one file, each by its own mappings', () => {
      const [beta, main] = ['beta', 'main'].map((name) => shop.addressOf('pie', name) + 1);
      const bases = [BASE, BASE + 0x5000, BASE];
      const maps = mapsFile(Object.fromEntries(bases.map((base, at) => [10 + at, shop.maps('pie', '/srv/pie', base)])));
      const samples = bases.flatMap((base, at) =>
        [main, beta, main + 1].map((address) => ({ pid: 10 + at, user: [base + address] })),
      );
      const report = named([...samples, { pid: 11, user: [BASE + beta] }], [maps, shop.attach('pie')]);
      const names = leaves(report).map((name) => name.replace('?', ''));
      expect(names).toEqual([...bases.flatMap(() => ['main', 'beta', 'main']), '(unmapped)']);
      expect(report.names.objects[leafFunction(report).object].processes).toEqual([0, 1, 2]);
    });

    describe.each([
      ['GNU ld', '-pie', BASE],
      ['lld', '-pie -fuse-ld=lld', BASE],
      ['gold', '-pie -fuse-ld=gold', BASE],
      ['one segment for code and data', '-pie -Wl,-z,noseparate-code', BASE],
      ['a fixed address', '-no-pie', 0],
      ['prelinking', '-shared -Wl,-Ttext-segment=0x41000000', 0],
    ])('%s', (_, options, base) => {
      let address = 0;
      beforeAll(() => {
        shop.run(
          `gcc ${options.includes('shared') ? `-O1 -fPIC ${sample}` : 'sample.o'} ${options} -o app; objcopy --only-keep-debug app app.debug`,
        );
        address = base + shop.addressOf('app', 'beta') + 0x10;
      });

      test('is named from the binary, its skeleton or its debug file alone', () => {
        const maps = mapsFile({ 10: shop.maps('app', '/srv/app', base) });
        for (const file of [shop.attach('app'), shop.skeleton('app', '/srv/app'), shop.attach('app.debug')]) {
          expect(symbolAt(address, [maps, file])).toBe('beta+0x10');
        }
      });

      test('is named where only the executable mapping, or only a file offset, is known', () => {
        const code = shop
          .maps('app', '/srv/app', base)
          .split('\n')
          .find((line) => line.includes('r-xp'))!;
        const segment = shop.segments('app').find(({ flags }) => flags.includes('E'))!;
        const offset = {
          object: '/srv/app',
          addressKind: 'file-offset',
          address: address - base - segment.address + segment.offset,
        } as const;
        for (const file of [shop.attach('app'), shop.attach('app.debug')]) {
          expect(symbolAt(address, [mapsFile({ 10: code }), file])).toBe('beta+0x10');
          expect(leaves(named([{ user: [offset] }], [file]))).toEqual(['beta?']);
        }
      });
    });

    test('one PIE at two bases is one function; a third process has exited', () => {
      const beta = shop.addressOf('pie', 'beta');
      const maps = mapsFile({
        10: shop.maps('pie', '/srv/pie', BASE),
        11: shop.maps('pie', '/srv/pie', 0x550000000000),
      });
      const samples = [BASE, 0x550000000000, BASE].map((base, index) => ({ pid: 10 + index, user: [base + beta] }));
      const report = named(samples, [maps, shop.skeleton('pie', '/srv/pie')]);
      expect(leaves(report)).toEqual(['beta', 'beta', '(process-exited)']);
      expect(leafFunction(report, 0)).toBe(leafFunction(report, 1));
      expect(report.names.objects[leafFunction(report).object].processes).toEqual([0, 1]);
    });

    test('a fault on a function’s first byte is of that function; a system call’s return address is of its caller', () => {
      const kallsyms = symbolFile(
        'kallsyms',
        'ffffffff81000000 T asm_exc_page_fault\nffffffff81000100 T entry_SYSCALL_64\n',
      );
      const user = [BASE + shop.addressOf('pie', 'beta')];
      const samples = [0xffffffff81000010n, 0xffffffff81000110n].map((entry) => ({ kernel: [entry], user }));
      const maps = mapsFile({ 10: shop.maps('pie', '/srv/pie', BASE) });
      expect(stacksOf(named(samples, [kallsyms, maps, shop.skeleton('pie', '/srv/pie')]))).toEqual([
        'SYS asm_exc_page_fault < beta',
        'SYS entry_SYSCALL_64 < hidden',
      ]);
    });

    test('text that was moved to huge pages is inferred from its neighbours', () => {
      assemble(
        'huge',
        `.globl _start\n_start: nop\n.org 0x2ff000\n${functionOf('hot', 0x40)}.org 0x6fe800\n`,
        '-static -Wl,--image-base=0x400000,--no-rosegment,-Ttext=0x401000',
      );
      const maps = mapsFile({
        10: '400000-600000 r-xp 00000000 fe:00 5 /srv/huge\n600000-a00000 r-xp 00000000 00:00 0\na00000-b00000 r-xp 00600000 fe:00 5 /srv/huge\nb00000-b01000 r-xp 00000000 00:00 0\n',
      });
      const files = [maps, shop.attach('huge')];
      expect(symbolAt(0x700020, files)).toBe('hot+0x20');
      const report = named(at(0x700020, 0xb00010), files);
      expect(leafFunction(report).inferred).toBe(true);
      expect(leaves(report)[1]).toBe('(jit)');
    });

    test('a symbol without a size ends at the next, or with its section; a label ends with its function', () => {
      const source = `.globl asm_copy\n.type asm_copy,@function\nasm_copy: .skip 0x80\n.type next,@function\nnext: .skip 8\ninner: .skip 8\n.size next, 16\n.skip 16\ntail: .skip 16\n.section .more,"ax"\n.skip 16\n`;
      assemble('unsized', source, '-shared');
      const start = BASE + shop.addressOf('unsized', 'asm_copy');
      const symbols = [0x10, 0x8c, 0x94, 0xa4, 0xb4].map((offset) => symbolAt(start + offset, filesFor('unsized')));
      expect(symbols).toEqual(['asm_copy+0x10', 'next+0xc', '(symbol-gap)', 'tail+0x4', '(symbol-gap)']);
    });

    test('a stripped library’s few exports do not stretch, and lose their versions', () => {
      shop.write('versions', 'V1 { global: c_free; };');
      assemble(
        'full',
        `.globl c_free\n${functionOf('c_free', 0x20)}${functionOf('inner', 0x90000)}`,
        '-shared -Wl,--version-script=versions',
      );
      shop.run('objcopy --strip-all full few');
      const start = BASE + shop.addressOf('full', 'c_free');
      expect([4, 0x8f000].map((offset) => symbolAt(start + offset, filesFor('few')))).toEqual([
        'c_free+0x4',
        '(symbol-gap)',
      ]);
    });

    test('aliases: global, weak, local; then fewer underscores; then the shorter', () => {
      const groups = [
        ['__GI_pack', 'pack'],
        ['pack2', '__GI_pack2'],
        ['w', '__global'],
        ['__a', '_ab'],
        ['longer', 'short'],
      ];
      const source = groups.map(
        (names) =>
          `${names.map((name) => `.type ${name},@function\n${name}:\n.size ${name}, 16\n`).join('')}.skip 16\n`,
      );
      assemble('aliases', `.weak pack, pack2, w\n.globl __global\n${source.join('')}`, '-shared');
      const report = named(at(...groups.map(([name]) => BASE + shop.addressOf('aliases', name))), filesFor('aliases'));
      expect(leaves(report)).toEqual(['pack?', 'pack2?', '__global?', '_ab?', 'short?']);
    });

    test('arm64: a return address loses its signature, but a garbage one on x86 does not', () => {
      assemble('arm64', `.skip 0x234\n${functionOf('caller', 16)}`, '--target=aarch64-linux-gnu -shared');
      const address = BigInt(0xaaaad8000000 + shop.addressOf('arm64', 'caller') + 8);
      const samples = [{ user: [address, (0x54n << 48n) | address] }];
      const files = [
        mapsFile({ 10: shop.maps('arm64', '/srv/arm64', 0xaaaad8000000) }),
        shop.skeleton('arm64', '/srv/arm64'),
      ];
      expect(stacksOf(named(samples, files, { host: { architecture: 'aarch64' } }))).toEqual(['USER caller < caller']);
      expect(stacksOf(named(samples, files, { host: { architecture: 'x86_64' } }))).toEqual([
        'USER caller < (unmapped)',
      ]);
    });

    test('ELF32 Thumb functions start one below their symbol', () => {
      assemble(
        'thumb',
        `.thumb\n.thumb_func\n${functionOf('f', 16)}.thumb_func\n${functionOf('g', 16)}`,
        '--target=armv7-linux-gnueabihf -shared',
      );
      const g = 0xf7700000 + shop.section('thumb', '.text').address + 16;
      expect([g - 1, g].map((address) => symbolAt(address, filesFor('thumb', 0xf7700000)))).toEqual(['f+0xf', 'g+0x0']);
    });

    test('big-endian ppc64 functions are found through their descriptors', () => {
      const source =
        '.text\n.skip 32\n.Lf: .skip 64\n.section .opd,"aw"\n.globl f\n.type f,@function\nf: .quad .Lf, 0, 0\n.size f, 64\n';
      assemble('power', source, '--target=powerpc64-linux-gnu -static -Wl,-e,f');
      expect(symbolAt(shop.section('power', '.text').address + 0x30, filesFor('power', 0))).toBe('f+0x10');
    });

    test('the vDSO is named from its image', () => {
      assemble('vdso.so', `.globl __vdso_time\n${functionOf('__vdso_time', 16)}`, '-shared -Wl,--no-rosegment');
      const maps = mapsFile({ 10: '7ffd005e7000-7ffd005e9000 r-xp 00000000 00:00 0 [vdso]\n' });
      const start = 0x7ffd005e7000 + shop.addressOf('vdso.so', '__vdso_time');
      expect(leaves(named(at(start, start + 0x20), [maps, shop.attach('vdso.so')]))).toEqual([
        '__vdso_time?',
        '(vdso)',
      ]);
    });

    test('a library that gdb lists by its .text', () => {
      const text = shop.section('pie', '.text');
      const listed = (size: number) => [
        {
          start: BigInt(BASE + text.address),
          end: BigInt(BASE + text.address + size),
          offset: 0n,
          executable: true,
          path: '/srv/pie',
          startsAtText: true,
        },
      ];
      const samples = at(BASE + shop.addressOf('pie', 'beta'));
      expect(leaves(named(samples, [shop.attach('pie')], { mappings: listed(text.size) }))).toEqual(['beta?']);
      expect(leaves(named(samples, [shop.attach('pie')], { mappings: listed(text.size + 16) }))).toEqual([
        '(symbols-mismatch)',
      ]);
    });

    test('maps attached later: by the process that they name, else by where the addresses fall', () => {
      const lines = shop.maps('pie', '/srv/pie', BASE);
      const samples = [
        { pid: 10, user: [BASE + shop.addressOf('pie', 'beta')] },
        { pid: 11, user: [0x1234] },
      ];
      const withMaps = (name: string, text: string) =>
        named(samples, [symbolFile(name, text, 'attached'), shop.skeleton('pie', '/srv/pie')]);
      expect(leaves(withMaps('maps', `$ cat /proc/10/maps\n${lines}`))).toEqual(['beta', '(process-exited)']);
      expect(leaves(withMaps('10.maps', lines))[0]).toBe('beta');
      expect(leaves(withMaps('maps.txt', lines))).toEqual(['beta?', '(process-exited)']);
      const stale = withMaps('maps', `/proc/10/maps\n${shop.maps('pie', '/srv/pie', 0x550000000000)}`);
      expect(leaves(stale)[0]).toBe('(no-maps)');
      expect(stale.names.warnings).toEqual([expect.stringContaining('not used for process 10')]);
    });
  },
);

test('attached maps complete the trace’s own, unless they are of another boot', () => {
  const init = (vdso: string) => `${vdso}000-${vdso}fff r-xp 00000000 00:00 0 [vdso]\n`;
  const program = '00400000-00401000 r-xp 00000000 fe:00 9 /opt/app\n';
  const own = mapsFile({ 1: init('7ffd005e7') });
  const withAttached = (vdso: string) =>
    named(at(0x400100), [own, mapsFile({ 1: init(vdso), 10: program }, 'attached')]).names;
  expect(withAttached('7ffd005e7').objects).toMatchObject([{ path: '/opt/app' }]);
  expect(withAttached('7ffc11223')).toMatchObject({
    objects: [],
    warnings: [expect.stringContaining('maps was refused: it is from another boot')],
  });
});
