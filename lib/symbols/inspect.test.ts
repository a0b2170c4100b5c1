import { beforeAll, describe, expect, test } from 'vitest';
import { UsageError } from '@/lib/base/errors';
import { formatAddress } from '@/lib/base/format';
import type { Report } from '@/lib/profile/report';
import type { SymbolFile } from '@/lib/profile/symbol-file';
import { workshop } from '@/tests/support/binaries';
import { mapsFile, named, symbolFile } from '@/tests/support/naming';
import { hasTools } from '@/tests/support/tools';
import { inspectAddress } from './inspect';

const SOURCE = `volatile int sink;
inline __attribute__((always_inline)) void store(int value) { sink = value; }
void checkout(int value) {
  store(value);
}
int main() {}`;

describe.skipIf(!hasTools('g++', 'llvm-nm', 'llvm-readelf'))('the inspector', () => {
  const shop = workshop();
  let [address, files, report] = [0, [] as SymbolFile[], {} as Report];

  beforeAll(() => {
    shop.write('shop.cpp', SOURCE);
    shop.run('g++ -O1 -g -no-pie -fcf-protection=none shop.cpp -o shop');
    address = shop.addressOf('shop', '_Z8checkouti') + 1;
    const maps = `${shop.maps('shop', '/srv/shop')}00900000-00901000 r-xp 00002000 fe:00 2 /srv/other\n`;
    files = [mapsFile({ 10: maps }), shop.attach('shop'), symbolFile('kallsyms', 'ffffffff81000000 T start\n')];
    report = named([{ user: [address] }, { pid: 11, user: [address] }], files);
  });

  test('gives every step from a frame to its line', () => {
    expect(JSON.parse(JSON.stringify(inspectAddress(report, files, { frame: 0 })))).toMatchObject({
      address: formatAddress(address),
      process: { pid: 10 },
      mapping: { start: '0x401000', offset: '0x1000', path: '/srv/shop' },
      fileOffset: formatAddress(address - 0x400000),
      elfAddress: formatAddress(address),
      symbol: {
        name: 'checkout(int)',
        mangledName: '_Z8checkouti',
        offset: '0x1',
        file: 'shop',
        table: '.symtab',
        unverified: true,
      },
      source: { file: shop.path('shop.cpp'), line: 2 },
      inlined: [{ name: 'store(int)', callLine: 4 }],
      stopped: null,
    });
  });

  test('without the files, gives what the report knows', () => {
    expect(inspectAddress(report, [], { frame: 0 })).toMatchObject({
      symbol: { name: 'checkout(int)', file: null },
      source: { line: 2 },
      mapping: { path: '/srv/shop' },
    });
  });

  test('takes addresses that were never sampled', () => {
    const caller = inspectAddress(report, files, {
      space: 'user',
      address: (address + 2).toString(16),
      returnAddress: true,
    });
    expect(caller.symbol).toMatchObject({ name: 'checkout(int)', offset: '0x2' });
    expect(inspectAddress(report, files, { space: 'kernel', address: '0xFFFFFFFF81000001' }).symbol).toMatchObject({
      name: 'start',
      offset: '0x1',
    });
  });

  test('says at which step it stopped', () => {
    const inspect = (text: string, pid: number) => inspectAddress(report, files, { space: 'user', address: text, pid });
    expect(inspect('10', 11).stopped).toMatchObject({ step: 'process', reason: 'process-exited' });
    expect(inspect('10', 10).stopped).toMatchObject({ step: 'mapping', reason: 'unmapped' });
    expect(inspect('900010', 10)).toMatchObject({
      fileOffset: '0x2010',
      stopped: { step: 'file', remedy: { commands: ['cp /srv/other .'] } },
    });
  });

  test('refuses what is no address, frame or process', () => {
    for (const query of [
      { frame: 99 },
      { space: 'user', address: 'main' },
      { space: 'user', address: '10', pid: 99 },
    ] as const) {
      expect(() => inspectAddress(report, files, query)).toThrow(UsageError);
    }
  });
});
