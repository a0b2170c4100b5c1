import { readFileSync } from 'node:fs';
import fc from 'fast-check';
import { beforeAll, describe, expect, test } from 'vitest';
import { workshop } from '@/tests/support/binaries';
import { mapsFile, named, symbolFile } from '@/tests/support/naming';
import { fixture } from '@/tests/support/shared';
import { compareWithLlvm, listedFunctions, symbolsOf } from '@/tests/support/symbolizer';
import { hasTools } from '@/tests/support/tools';
import type { SymbolFile } from '@/lib/profile/symbol-file';

const BASE = 0x5500_0000_0000;
const shop = workshop();

/** Two units, so that the second's tables do not start at 0. */
function build(compiler: string, output = 'program') {
  shop.run(`${compiler} -O2 -Dmain=other -c ${fixture('perf/hot.cpp')} -o first.o
    ${compiler} -O2 -c ${fixture('symbols/sample.cpp')} -o second.o
    g++ first.o second.o -o ${output}`);
}

describe.skipIf(!hasTools('g++', 'clang++', 'dwp', 'llvm-dwp', 'llvm-nm', 'llvm-readelf', 'llvm-symbolizer'))(
  'split DWARF',
  () => {
    test.each([
      ['g++ -gdwarf-4', 'dwp'],
      ['g++ -gdwarf-5', null],
      ['g++ -gdwarf-5 -gdwarf64 -fdebug-types-section', null],
      ['clang++ -gdwarf-4 -ffunction-sections', 'llvm-dwp'],
      ['clang++ -gdwarf-5 -ffunction-sections', 'llvm-dwp'],
    ])('of %s reads as llvm-symbolizer reads the same build unsplit', (compiler, packager) => {
      build(compiler, 'whole');
      build(`${compiler} -gsplit-dwarf`);
      if (packager) shop.run(`${packager} first.dwo second.dwo -o program.dwp`);
      for (const files of [['first.dwo', 'second.dwo'], ...(packager ? [['program.dwp']] : [])]) {
        const symbols = symbolsOf([shop.path('program')], undefined, files.map(shop.path));
        const { wrongFunction, otherPlace, inlined } = compareWithLlvm(shop.path('whole'), 600, symbols);
        expect([...wrongFunction, ...otherPlace].slice(0, 3)).toEqual([]);
        expect(inlined).toBeGreaterThan(100);
      }
    });

    describe('in a report', () => {
      function reportWith(...files: SymbolFile[]) {
        const { start, size } = listedFunctions(shop.path('app')).find(({ name }) => name === 'beta')!;
        const samples = Array.from({ length: size }, (_, offset) => ({ user: [BASE + Number(start) + offset] }));
        const { names } = named(samples, [maps, shop.attach('app'), ...files]);
        return {
          inlined: [...new Set(names.inlinedCalls.map(({ func }) => names.functions[func].name))].sort(),
          hasLines: names.frames.line.some(Boolean),
          warnings: names.warnings.filter((warning) => /dw[op]/.test(warning)),
        };
      }
      let maps: SymbolFile;

      beforeAll(() => {
        const compile = `clang -O2 -g -gsplit-dwarf -c ${fixture('symbols/sample.c')}`;
        shop.run(`${compile} -DOTHER_BUILD -o app.o; mv app.dwo stale.dwo; ${compile} -o app.o; clang app.o -o app
        llvm-dwp app.dwo -o app.dwp`);
        maps = mapsFile({ 10: shop.maps('app', '/opt/app', BASE) });
      });

      test('is found by its id under any name, and files that are not needed are no news', () => {
        const files = [shop.attach('stale.dwo', 'app.dwo'), shop.attach('app.dwo', 'renamed')];
        expect(reportWith(...files)).toEqual({ inlined: ['innermost', 'middle'], hasLines: true, warnings: [] });
      });

      test('is asked for when it is missing, and the lines remain', () => {
        expect(reportWith()).toEqual({
          inlined: [],
          hasLines: true,
          warnings: [expect.stringMatching(/^Split DWARF is missing: app\.dwo\..*Attach the \.dwo files/)],
        });
      });

      test('of another build is refused', () => {
        expect(reportWith(shop.attach('stale.dwo', 'old/app.dwo'))).toMatchObject({
          inlined: [],
          warnings: [expect.stringContaining('old/app.dwo is from another build')],
        });
      });

      test.each(['app.dwo', 'app.dwp'])('%s with damage never costs the lines', (name) => {
        const whole = readFileSync(shop.path(name));
        const changes = fc.array(fc.tuple(fc.integer({ min: 64, max: whole.length - 1 }), fc.nat(255)), {
          maxLength: 8,
        });
        const keepsLines = fc.property(changes, (drawn) => {
          const bytes = Buffer.from(whole);
          for (const [at, value] of drawn) bytes[at] = value;
          return reportWith(symbolFile(name, bytes, 'attached')).hasLines;
        });
        fc.assert(keepsLines, { seed: 1, numRuns: 60 });
      });
    });
  },
);
