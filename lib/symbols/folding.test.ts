import { describe, expect, test } from 'vitest';
import { jsonOf } from '@/tests/support/importers';
import { perfCanRecord, perfWorkshop } from '@/tests/support/perf-recording';
import { loadReport } from '@/tests/support/reports';
import { corpus, fixture, hasCorpus } from '@/tests/support/shared';
import { hasTools } from '@/tests/support/tools';
import { bestAlias } from './aliases';
import { foldedWith } from './folding';

/** A name that ends in `~` is weak, or of an old version. */
function othersOf(...names: string[]) {
  const symbols = names.map((name) => {
    return { name: name.replace('~', ''), visibility: +name.endsWith('~'), isDeclaredAlias: name.endsWith('~') };
  });
  return foldedWith(bestAlias(symbols).name, symbols);
}

test.each([
  ['malloc', '__libc_malloc', '__GI___libc_malloc'],
  ['fopen', '_IO_fopen', '_IO_new_fopen', 'fopen64'],
  ['free', 'cfree~'],
  ['pack', 'pack.localalias', 'pack.lto_priv.0'],
  ['_ZN4CartC1Ev', '_ZN4CartC2Ev'],
])('%s and %s are names of one function', (...names) => {
  expect(othersOf(...names)).toEqual([]);
});

test('different functions are each listed once, even where one name holds the other', () => {
  expect(othersOf('parse', 'parse_request', '__parse_request', 'encrypt')).toEqual(['encrypt', 'parse_request']);
  expect(othersOf('_Z3getIiEvv', '_Z3getIlEvv')).toEqual(['_Z3getIlEvv']);
});

describe.skipIf(!perfCanRecord() || !hasTools('ld.gold', 'ld.lld', 'clang', 'g++'))('recorded with perf', () => {
  const shop = perfWorkshop();
  const source = fixture('perf/folded.c');

  async function leavesOf(name: string, build: string, callGraph = '--call-graph=dwarf,1024') {
    shop.run('sh', '-ec', `${build} -Wl,--build-id -o ${name}`);
    shop.run('perf', 'record', '-e', 'cpu-clock:u', '-F', '499', callGraph, '-o', `${name}.data`, `./${name}`);
    const { functions } = await jsonOf(await loadReport(shop.path(`${name}.data`), [shop.path(name)]));
    return functions
      .filter((row: any) => row.self > 2 && row.object === shop.path(name))
      .map(({ name, otherNames }: any) => [name, ...(otherNames ?? [])].join(' or '));
  }

  const linked = (linker: string) => `-O1 -ffunction-sections -fuse-ld=${linker} -Wl,--icf=all ${source}`;
  const BUILDS = {
    gold: `gcc ${linked('gold')}`,
    lld: `clang ${linked('lld')}`,
    lto: `gcc -O2 -flto ${source}`,
    dwarf4: `gcc -gdwarf-4 -g0 -O2 -flto ${source}`,
  };

  test.each(Object.entries(BUILDS))('%s: the caller’s debug information says which ran', async (name, build) => {
    expect(await leavesOf(name, `${build} -g`)).toEqual(['parse_request']);
  });

  test.each(['gold', 'lto'] as const)('%s: without it, either may have', async (name) => {
    expect(await leavesOf(`${name}-bare`, BUILDS[name])).toEqual(['encrypt or parse_request']);
  });

  test('without callers, too', async () => {
    expect(await leavesOf('flat', `${BUILDS.lld} -g`, '-d')).toEqual(['encrypt or parse_request']);
  });

  test.skipIf(!hasCorpus)('the reference program that g++ folds', async () => {
    const leaves = await leavesOf('hot', `g++ -O2 -g -flto ${corpus('cases/programs/hot.cpp')}`);
    expect(leaves.sort()).toEqual(['main', 'sum_refunds(Row const*, unsigned long)']);
  });
});
