import { beforeAll, describe, expect, test } from 'vitest';
import { workshop } from '@/tests/support/binaries';
import { candidatesOf, leafFrame, leafFunction, leaves, named, symbolFile } from '@/tests/support/naming';
import { fixture } from '@/tests/support/shared';
import { compareWithLlvm, listedFunctions } from '@/tests/support/symbolizer';
import { hasTools } from '@/tests/support/tools';
import { inspectAddress } from '../inspect';

const at = (...addresses: bigint[]) => addresses.map((address) => ({ kernel: [address] }));
const kallsyms = (text: string) => symbolFile('kallsyms', text);
const later = (text: string) => symbolFile('later/kallsyms', text, 'attached');

const CORE = `ffffffff81000000 T _stext
ffffffff81000000 T startup
ffffffff81000100 t __do_work
ffffffff81000100 T do_work
ffffffff81000200 D table
ffffffff81000300 W arch_hook
ffffffff81000400 T _etext
ffffffff82000000 D data
`;
const MODULE = 'ffffffffc0001000 t first\t[m]\nffffffffc0001100 t cleanup_module\t[m]\n';
const GUARD = 'ffffffffc0006000 t guard_scan\t[guard]\nffffffffc0006800 t guard_exit\t[guard]\n';

function symbolAt(address: bigint, files: Parameters<typeof named>[1], parts?: Parameters<typeof named>[2]) {
  const { symbol } = inspectAddress(named(at(address), files, parts), files, { frame: 0 });
  return `${symbol?.name}+${symbol?.offset}`;
}

describe('kallsyms', () => {
  test('a symbol ends at the next of any type, and markers are no functions', () => {
    const report = named(
      at(
        0xffffffff81000010n,
        0xffffffff810001ffn,
        0xffffffff81000200n,
        0xffffffff81000300n,
        0xffffffff81000410n,
        0x1000n,
      ),
      [kallsyms(CORE)],
    );
    expect(leaves(report)).toEqual([
      'startup',
      'do_work',
      '(not-in-kallsyms)',
      'arch_hook',
      '(not-in-kallsyms)',
      '(not-in-kallsyms)',
    ]);
  });

  test('a caller is looked up one byte back', () => {
    const { names, profile } = named([{ kernel: [0xffffffff81000100n, 0xffffffff81000100n] }], [kallsyms(CORE)]);
    expect([...profile.stacks.frame].map((frame) => names.functions[names.frames.func[frame]].name)).toEqual([
      'startup',
      'do_work',
    ]);
  });

  test('none, and a hidden one, have their own reasons', () => {
    expect(leaves(named(at(0xffffffff81000010n), []))).toEqual(['(no-kallsyms)']);
    for (const zero of ['0000000000000000', '          (null)']) {
      expect(leaves(named(at(0xffffffff81000010n), [kallsyms(`${zero} T a\n${zero} t b\n`)]))).toEqual([
        '(kallsyms-hidden)',
      ]);
    }
  });

  test('another host’s table does not reach past its end', () => {
    const file = kallsyms(`${CORE}ffffffffc0100000 t last\t[m]\n`);
    expect(leaves(named(at(0xffffffffc0900000n, 0xffffffffc0100fffn, 0xffffffffc0101000n), [file]))).toEqual([
      '(not-in-kallsyms)',
      'last',
      '(not-in-kallsyms)',
    ]);
  });

  test('lines need not be sorted', () => {
    const file = kallsyms('ffffffffc0002000 t late [m]\nffffffffc0001000 t early [m]\n');
    expect(symbolAt(0xffffffffc0001010n, [file])).toBe('early+0x10');
  });

  test.each(['other', 'bpf'])('a BPF program does not reach a far symbol of [%s]', (module) => {
    const file = kallsyms(`ffffffffc0010000 t bpf_prog_ab12_x\t[bpf]\nffffffffc0800000 t far\t[${module}]\n`);
    expect(leaves(named(at(0xffffffffc0400000n, 0xffffffffc0010020n), [file]))).toEqual([
      '(not-in-kallsyms)',
      'bpf_prog_ab12_x',
    ]);
  });

  test('a module’s last symbol ends with the module, and the remedy names those without symbols', () => {
    const lsmod = symbolFile('lsmod', 'Module Size Used by\nguard 16384 0\nm 16384 0\n');
    const report = named(at(0xffffffffc0004fffn, 0xffffffffc0006010n), [kallsyms(CORE + MODULE), lsmod], {
      host: { kernelRelease: '6.3.13' },
    });
    expect(leaves(report)).toEqual(['cleanup_module', '(not-in-kallsyms)']);
    expect(leafFunction(report, 1).unknown?.remedy.summary).toContain('no symbols for guard,');
    expect(report.profile.kernel.modules).toEqual([
      { name: 'guard', size: 16384, lacksSymbols: true },
      { name: 'm', size: 16384 },
    ]);
  });

  test.each(['6.4.0-1-amd64', '7.0.1', undefined])(
    'on Linux %s, a module’s size and data do not bound its code',
    (kernelRelease) => {
      for (const data of ['', 'ffffffffc0009000 d settings\t[m]\n']) {
        const files = [kallsyms(CORE + MODULE + data), symbolFile('lsmod', 'm 65536 0\n')];
        const report = named(at(0xffffffffc00020ffn, 0xffffffffc0002100n), files, { host: { kernelRelease } });
        expect(leaves(report)).toEqual(['cleanup_module', '(not-in-kallsyms)']);
      }
    },
  );

  test('code does not reach over another module to its own module’s data', () => {
    const split = kallsyms(`${CORE}${MODULE}ffffffffc0900000 d settings\t[m]\n`);
    expect(leaves(named(at(0xffffffffc0006010n), [split, symbolFile('lsmod', 'm 16384 0\n')]))).toEqual([
      '(not-in-kallsyms)',
    ]);
  });

  test('32-bit addresses, and those of ppc64, keep every bit', () => {
    expect(symbolAt(0xc0100104n, [kallsyms('c0100000 T one\nc0100100 T two\nc0100200 T _etext\n')])).toBe('two+0x4');
    const power = kallsyms('c000000000001000 T one\nc000000000001004 T two\nc000000000001008 T three\n');
    expect(symbolAt(0xc000000000001005n, [power])).toBe('two+0x1');
  });
});

describe('a later kallsyms', () => {
  const samples = at(0xffffffffc0006010n, 0xffffffffc0001010n);

  test('from the same boot adds to the first', () => {
    const report = named(samples, [kallsyms(CORE + MODULE), later(CORE + GUARD)]);
    expect(leaves(report)).toEqual(['guard_scan', 'first']);
    expect(candidatesOf(report, 'guard')).toEqual(['later/kallsyms used same-boot']);
    expect(report.names.warnings).toEqual([]);
  });

  test('from another boot is refused', () => {
    const report = named(samples, [kallsyms(CORE + MODULE), later(CORE.replaceAll('ffffffff8', 'ffffffff9') + GUARD)]);
    expect(leaves(report)).toEqual(['(not-in-kallsyms)', 'first']);
    expect(report.names.warnings).toEqual([
      expect.stringMatching(/^later\/kallsyms was refused.*another boot.*0xffffffff91000000/),
    ]);
  });

  test('from another boot without KASLR is told by its modules', () => {
    const many = (base: bigint) =>
      Array.from({ length: 40 }, (_, n) => `${(base + BigInt(n * 16)).toString(16)} t f${n}\t[m]\n`).join('');
    const report = named(at(0xffffffffc0006010n), [
      kallsyms(CORE + many(0xffffffffc0001000n)),
      later(CORE + many(0xffffffffc0006000n)),
    ]);
    expect(leaves(report)).toEqual(['(not-in-kallsyms)']);
  });

  test('alone cannot be proved, and says how to prove it', () => {
    const report = named(samples, [later(CORE + MODULE + GUARD)]);
    expect(leaves(report)).toEqual(['guard_scan?', 'first?']);
    expect(report.names.warnings).toEqual([expect.stringMatching(/guard and m are unverified.*To prove/)]);
  });

  test('is proved or refused by perf’s anchor', () => {
    const anchored = (address: bigint) =>
      leaves(
        named(samples, [later(CORE + GUARD)], { kernel: { modules: [], anchor: { symbol: '_stext', address } } }),
      )[0];
    expect(anchored(0xffffffff81000000n)).toBe('guard_scan');
    expect(anchored(0xffffffff85000000n)).toBe('(no-kallsyms)');
  });

  test('is proved or refused by the names that the input has', () => {
    const withCaller = (address: bigint) => {
      const frames = [{ address: 0xffffffffc0006010n }, { name: 'do_work', object: 'vmlinux', offset: 8, address }];
      return leaves(named([{ kernel: frames }], [later(CORE + GUARD)]))[0];
    };
    expect(withCaller(0xffffffff81000108n)).toBe('guard_scan');
    expect(withCaller(0xffffffff91000108n)).toBe('(no-kallsyms)');
  });

  test('/proc/modules from another boot is refused', () => {
    const modules = symbolFile('modules', 'm 16384 0 - Live 0xffffffffc0300000\n', 'attached');
    const report = named(samples, [kallsyms(CORE + MODULE), modules]);
    expect(report.profile.kernel.modules).toEqual([]);
    expect(report.names.warnings).toEqual([expect.stringContaining('modules was refused')]);
  });
});

describe('System.map', () => {
  const map = symbolFile('System.map-6.1.0', CORE, 'attached');
  const kernel = { modules: [], anchor: { symbol: '_stext', address: 0xffffffff85c00000n } };

  test('is slid to the anchor, and needs one', () => {
    expect(leaves(named(at(0xffffffff85c00110n), [map], { kernel }))).toEqual(['do_work?']);
    const adrift = named(at(0xffffffff81000110n), [map]);
    expect(leaves(adrift)).toEqual(['(no-kallsyms)']);
    expect(adrift.names.warnings[0]).toContain('where the kernel was loaded');
    expect(leaves(named(at(0xffffffff81000110n), [map], { host: { kernelCommandLine: 'ro nokaslr' } }))).toEqual([
      'do_work?',
    ]);
  });

  test('of another release is refused', () => {
    expect(leaves(named(at(0xffffffff85c00110n), [map], { kernel, host: { kernelRelease: '6.2.0' } }))).toEqual([
      '(no-kallsyms)',
    ]);
  });
});

describe.skipIf(!hasTools('gcc', 'ld', 'llvm-nm', 'llvm-readelf', 'llvm-symbolizer'))('vmlinux and modules', () => {
  const shop = workshop();
  const SLIDE = 0x4c00000n;
  const anchor = { symbol: '_stext', address: 0xffffffff85c00000n };
  const listing = (name: string, base: bigint, suffix = '') =>
    listedFunctions(shop.path(name))
      .map(({ name, start }) => `${(start + base).toString(16)} T ${name}${suffix}\n`)
      .join('');

  beforeAll(() => {
    shop.write(
      'head.s',
      '.text\n.globl _stext\n_stext: nop\n.section .text.idle,"ax"\n.globl idle, strcmp\n.type idle,@function\nidle: .skip 64\n.size idle, 64\n.type strcmp,@function\nstrcmp: ret\n.size strcmp, 1\n',
    );
    shop.write(
      'kernel.ld',
      'SECTIONS { .text 0xffffffff81000000 : { *(.text) *(.text.startup*) *(.text.[b-h]*) } .idle 0xffffffff81a00100 : { *(.text.idle) } .bss : { *(.bss) } .notes : { *(.note.gnu.build-id) } /DISCARD/ : { *(.eh_frame) } }',
    );
    shop.write(
      'info.c',
      '__attribute__((section(".modinfo"))) char a[] = "name=guard", b[] __attribute__((section(".modinfo"))) = "vermagic=6.1.0 SMP";',
    );
    const sample = `-O2 -mcmodel=kernel -fno-pic -c ${fixture('symbols/sample.c')}`;
    shop.run(`gcc -c head.s info.c; gcc ${sample} -gdwarf-4 -o four.o; gcc ${sample} -g -o five.o; gcc ${sample} -DOTHER_BUILD -o other.o
      link() { ld -n --build-id -T kernel.ld head.o $1 -o $2; }; link five.o vmlinux; link four.o vmlinux-4; link other.o vmlinux-other
      ld -r --build-id five.o info.o -o guard.ko`);
  });

  test('KASLR: a vmlinux is slid to the running _stext', () => {
    const kernel = { modules: [], anchor, buildId: shop.buildId('vmlinux') };
    expect(symbolAt(0xffffffff86600110n, [shop.attach('vmlinux')], { kernel })).toBe('idle+0x10');
    expect(leaves(named(at(0xffffffff86600110n), [shop.attach('vmlinux')], { kernel }))).toEqual(['idle']);
    const onlyAnchor = kallsyms('ffffffff85c00000 T _stext\n');
    expect(leaves(named(at(0xffffffff86600110n), [onlyAnchor, shop.attach('vmlinux')]))).toEqual(['idle?']);
    expect(leaves(named(at(0xffffffff81a00110n), [shop.attach('vmlinux')]))).toEqual(['(no-kallsyms)']);
  });

  test('a vmlinux of another build is refused, by build id or by kallsyms', () => {
    const other = shop.attach('vmlinux-other', 'vmlinux');
    const byId = named(at(0xffffffff86600110n), [other], {
      kernel: { modules: [], anchor, buildId: shop.buildId('vmlinux') },
    });
    expect(candidatesOf(byId, 'vmlinux')).toEqual(['vmlinux refused']);
    const byTable = named(at(0xffffffff86600110n), [kallsyms(listing('vmlinux', SLIDE)), other]);
    expect(candidatesOf(byTable, 'vmlinux')).toEqual(['kallsyms used capture', 'vmlinux refused']);
  });

  test('a vmlinux that agrees with kallsyms adds lines', () => {
    const beta = listedFunctions(shop.path('vmlinux')).find(({ name }) => name === 'beta')!.start;
    const report = named(at(beta + SLIDE), [kallsyms(listing('vmlinux', SLIDE)), shop.attach('vmlinux')]);
    expect(leaves(report)).toEqual(['beta']);
    expect(report.names.sourceFiles[report.names.frames.file[leafFrame(report)]]).toBe(fixture('symbols/sample.c'));
  });

  test.each(['vmlinux', 'vmlinux-4'])('%s has the lines that llvm-symbolizer finds', (name) => {
    const { wrongFunction, otherPlace, inlined } = compareWithLlvm(shop.path(name), 400);
    expect([...wrongFunction, ...otherPlace]).toEqual([]);
    expect(inlined).toBeGreaterThan(0);
  });

  test('a module is placed by /proc/modules, and has lines through its relocations', () => {
    const base = 0xffffffffc0006000n;
    const startup = Math.ceil(shop.section('guard.ko', '.text').size / 16) * 16;
    const samples = at(base + BigInt(shop.addressOf('guard.ko', 'beta')), base + BigInt(startup));
    const modules = symbolFile('modules', `guard 16384 0 - Live 0x${base.toString(16)} (OE)\n`);
    const report = named(samples, [kallsyms(CORE), modules, shop.attach('guard.ko', 'renamed.ko')]);
    expect(leaves(report)).toEqual(['beta?', 'main?']);
    expect(report.names.frames.line[leafFrame(report, 1)]).toBeGreaterThanOrEqual(27);

    const recorded = { modules: [{ name: 'guard', base, size: 16384, buildId: shop.buildId('guard.ko') }] };
    expect(leaves(named(samples, [shop.attach('guard.ko', 'by-id', 'store')], { kernel: recorded }))).toEqual([
      'beta',
      'main',
    ]);
    const otherKernel = named(samples, [kallsyms(CORE), modules, shop.attach('guard.ko')], {
      host: { kernelRelease: '6.2.0' },
    });
    expect(otherKernel.names.warnings).toEqual([expect.stringContaining('built for kernel 6.1.0')]);
    const unplaced = named(samples, [kallsyms(CORE), symbolFile('lsmod', 'guard 16384 0\n'), shop.attach('guard.ko')]);
    expect(unplaced.names.warnings).toEqual([expect.stringContaining('Attach /proc/modules')]);
  });
});
