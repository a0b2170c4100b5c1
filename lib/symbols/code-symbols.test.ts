import { readFileSync } from 'node:fs';
import { describe, expect, test } from 'vitest';
import { memorySource } from '@/lib/base/byte-source';
import { workshop } from '@/tests/support/binaries';
import { corpus, fixture, hasCorpus } from '@/tests/support/shared';
import { compareWithLlvm, listedFunctions, symbolsOf } from '@/tests/support/symbolizer';
import { hasTools } from '@/tests/support/tools';
import { describeElf } from './describe-elf';
import { Dwarf } from './dwarf/dwarf';
import { ElfFile } from './elf/elf-file';

const TOOLS = ['gcc', 'g++', 'clang', 'ld.lld', 'objcopy', 'llvm-nm', 'llvm-readelf', 'llvm-symbolizer'];
const shop = workshop();
const sample = fixture('symbols/sample.c');
const cross = (target: string) => `clang --target=${target} -fuse-ld=lld -nostdlib -shared -fPIC`;

function expectAsLlvm(reference: string, symbols?: Parameters<typeof compareWithLlvm>[2], count = 300) {
  const { wrongFunction, otherPlace, inlined } = compareWithLlvm(reference, count, symbols);
  expect([...wrongFunction, ...otherPlace].slice(0, 3)).toEqual([]);
  expect(inlined).toBeGreaterThan(0);
}

describe.skipIf(!hasTools(...TOOLS))('DWARF reads as llvm-symbolizer reads it', () => {
  test.each([
    'gcc -gdwarf-2',
    'gcc -gdwarf-4',
    'gcc -gdwarf-5',
    'gcc -gdwarf-5 -gdwarf64',
    'gcc -g -gz=zlib',
    'gcc -g -flto',
    'clang -gdwarf-4 -ffunction-sections',
    'clang -gdwarf-5 -ffunction-sections',
    `${cross('i386-linux-gnu')} -g`,
    `${cross('aarch64-linux-gnu')} -g`,
    `${cross('powerpc-linux-gnu')} -gdwarf-4`,
    `${cross('aarch64_be-linux-gnu')} -gdwarf-5`,
  ])('%s', (compiler) => {
    shop.run(`${compiler} -O2 ${sample} -o program`);
    expectAsLlvm(shop.path('program'));
  });

  test.each(['zlib-gnu', 'zstd'])('sections compressed with %s', (method) => {
    shop.run(`gcc -O2 -g ${sample} -o program; objcopy --compress-debug-sections=${method} program packed`);
    expectAsLlvm(shop.path('program'), symbolsOf([shop.path('packed')]));
  });

  test('C++', () => {
    shop.run(`g++ -O2 -g ${fixture('symbols/sample.cpp')} -o program`);
    expectAsLlvm(shop.path('program'), undefined, 2000);
  });

  test.skipIf(!hasTools('rustc'))('Rust', () => {
    shop.run(`rustc -O -g ${fixture('symbols/sample.rs')} -o program`);
    expectAsLlvm(shop.path('program'), undefined, 1000);
  });

  test.skipIf(!hasCorpus)('libc with its debug file', () => {
    const debug = corpus('symbols/debug/.build-id/93/ac61ec5a8eb1396f9fbd350e3169a558528a40.debug');
    expectAsLlvm(debug, symbolsOf([corpus('symbols/system/libc.so.6'), debug]), 1000);
  });

  test('code that the linker discarded does not cover what it kept', () => {
    shop.write('unused.c', `volatile int n; void unused(void) { ${'n++;'.repeat(2000)} }`);
    shop.run(`gcc -O2 -g -ffunction-sections -Wl,--gc-sections unused.c ${sample} -o program`);
    const found = symbolsOf([shop.path('program')]).lookup(shop.addressOf('program', 'beta'));
    expect(found?.place).toMatchObject({ file: sample, functionName: 'beta' });
  });

  test('it gives the name where there is no symbol', () => {
    shop.run(`gcc -O1 -g ${sample} -o program; objcopy --strip-symbol=hidden program fewer`);
    const found = symbolsOf([shop.path('fewer')]).lookup(shop.addressOf('program', 'hidden'));
    expect(found).toMatchObject({ name: 'hidden', symbolSource: { table: 'DWARF' } });
  });

  test.skipIf(!hasTools('dwz'))('names that dwz moved to a shared file', () => {
    shop.run(`gcc -O2 -g ${sample} -o program; cp program one; cp program two; dwz -m shared one two`);
    expectAsLlvm(shop.path('program'), symbolsOf([shop.path('one')], shop.path('shared')));
  });

  test.skipIf(!hasCorpus)('one address costs a small part of a large file', () => {
    const debug = corpus('symbols/debug/.build-id/93/ac61ec5a8eb1396f9fbd350e3169a558528a40.debug');
    shop.run(`objcopy --decompress-debug-sections ${debug} libc.debug`);
    const whole = memorySource(readFileSync(shop.path('libc.debug')));
    let bytesRead = 0;
    const read = (offset: number, length: number) => ((bytesRead += length), whole.read(offset, length));
    const place = new Dwarf(new ElfFile({ size: whole.size, read })).locate(shop.addressOf('libc.debug', 'getpid'));
    expect(place?.line).toBeGreaterThan(0);
    expect(bytesRead).toBeLessThan(whole.size / 10);
  });
});

describe.skipIf(!hasTools(...TOOLS, 'objdump', 'llvm-objdump', 'xz'))('names without a symbol table', () => {
  const nameAt = (file: string, address: number) => {
    const found = symbolsOf([shop.path(file)]).lookup(address);
    return found && `${found.name}+${found.offset}`;
  };

  test.each([
    ['gcc', 'objdump'],
    ['gcc -fcf-protection -Wl,-z,ibtplt', 'objdump'],
    ['gcc -fuse-ld=lld', 'llvm-objdump'],
    [cross('i386-linux-gnu'), 'llvm-objdump'],
    [cross('aarch64-linux-gnu'), 'llvm-objdump'],
    [`${cross('aarch64-linux-gnu')} -Wl,-z,force-bti`, 'llvm-objdump'],
  ])('PLT stubs of %s are those that %s finds', (compiler, disassembler) => {
    shop.run(`${compiler} -O1 ${sample} -o program`);
    const stubs = [...shop.run(`${disassembler} -d program`).matchAll(/^(\w+) <(\w+@plt)>:/gm)];
    expect(stubs.map(([, , name]) => name)).toContain('strcmp@plt');
    for (const [, address, name] of stubs) expect(nameAt('program', parseInt(address, 16) + 4)).toBe(`${name}+4`);
    // Its first entry calls the dynamic linker, and is not part of _init.
    expect(nameAt('program', shop.section('program', '.plt').address + 4)).toBeNull();
  });

  test('PLT stubs on Arm are counted off', () => {
    shop.run(`${cross('armv7-linux-gnueabihf')} -O1 -Wl,-Bsymbolic ${sample} -o program`);
    expect(nameAt('program', shop.section('program', '.plt').address + 36)).toBe('strcmp@plt+4');
  });

  test('an IRELATIVE slot is named after its indirect function; a skeleton’s stubs have no name', () => {
    shop.write(
      'ifunc.c',
      'static int fast(void) { return 0; } static void *pick(void) { return fast; }\nint work(void) __attribute__((ifunc("pick"))); int main(void) { return work(); }',
    );
    shop.run('gcc -O1 ifunc.c -o program');
    const stub = shop.section('program', '.plt').address + 20;
    expect(nameAt('program', stub)).toBe('work@plt+4');
    const { source } = shop.skeleton('program', '/program');
    shop.write('skeleton', source.read(0, source.size));
    expect(nameAt('skeleton', stub)).toBeNull();
    expect(describeElf(source)).toEqual({ buildId: null, contents: '.symtab' });
  });

  test('MiniDebugInfo', () => {
    shop.run(`gcc -O1 ${sample} -o program; objcopy --only-keep-debug program mini; xz -f mini
      objcopy --strip-all --add-section .gnu_debugdata=mini.xz program stripped`);
    expect(nameAt('stripped', shop.addressOf('program', 'hidden') + 2)).toBe('hidden+2');
    const description = describeElf(memorySource(readFileSync(shop.path('stripped'))));
    expect(description).toEqual({ buildId: shop.buildId('program'), contents: '.gnu_debugdata' });
  });

  test.skipIf(!hasTools('go'))('a stripped Go program has the functions and lines of the whole one', () => {
    shop.run(`go build -o program ${fixture('symbols/sample.go')}; objcopy --strip-all program stripped`);
    expectAsLlvm(shop.path('program'), undefined, 1000);
    const [whole, stripped] = ['program', 'stripped'].map((name) => symbolsOf([shop.path(name)]));
    const functions = listedFunctions(shop.path('program')).filter(
      ({ name, size }) => /^(main|sort|os)\.\w+$/.test(name) && size > 8,
    );
    const middles = functions
      .map(({ start, size }) => Number(start) + (size >> 1))
      .filter((address) => whole.lookup(address));
    expect(middles.length).toBeGreaterThan(3);
    for (const address of middles) {
      const { name, place } = whole.lookup(address)!;
      expect(stripped.lookup(address)).toMatchObject({ name, place: { file: place!.file, line: place!.line } });
    }
  });
});
