import fc from 'fast-check';
import { readFileSync } from 'node:fs';
import { beforeAll, describe, expect, test } from 'vitest';
import { memorySource } from '@/lib/base/byte-source';
import { workshop } from '@/tests/support/binaries';
import { leaves, mapsFile, named } from '@/tests/support/naming';
import { fixture } from '@/tests/support/shared';
import { hasTools } from '@/tests/support/tools';

const BASE = 0x550000000000;

describe.skipIf(!hasTools('gcc', 'objcopy', 'xz', 'llvm-nm', 'llvm-readelf'))('a damaged ELF file', () => {
  const shop = workshop();
  let maps: string;
  let addresses: number[];

  beforeAll(() => {
    shop.run(`gcc -O2 -g -pie -fPIE ${fixture('symbols/sample.c')} -o app; objcopy --compress-debug-sections=zlib app packed
      xz -c app > app.xz; objcopy --strip-all --add-section .gnu_debugdata=app.xz app mini`);
    maps = shop.maps('app', '/srv/app', BASE);
    addresses = [shop.addressOf('app', 'beta') + 20, shop.section('app', '.plt').address + 20];
  });

  function attach(bytes: Uint8Array) {
    const file = { kind: 'elf', name: 'app', origin: 'attached', source: memorySource(bytes) } as const;
    const report = named(
      addresses.map((address) => ({ user: [BASE + address] })),
      [mapsFile({ 10: maps }), file],
    );
    return { names: leaves(report), warnings: report.names.warnings.join('\n') };
  }

  function overwritten(name: string, section: string, at: number, bytes: number[]) {
    const file = readFileSync(shop.path(name));
    file.set(bytes, shop.section(name, section).offset + at);
    return file;
  }

  test('that is only a few bytes is left out, by name', () => {
    expect(attach(readFileSync(shop.path('app')).subarray(0, 30)).warnings).toBe(
      'app was left out: its ELF header is damaged.',
    );
  });

  test('that is cut short says so', () => {
    const { names, warnings } = attach(readFileSync(shop.path('app')).subarray(0, 9000));
    expect(names).toEqual(['(no-symbols)', '(no-symbols)']);
    expect(warnings).toMatch(/^app is damaged.*cut short/);
  });

  test.each([
    ['app', '.debug_info', 0, [0xff, 0xff, 0xff, 0x7f], 'runs past the end'],
    ['app', '.debug_info', 4, [9], 'version 9'],
    ['app', '.debug_abbrev', 0, [0], 'is not defined'],
    ['app', '.debug_line', 16, [0], 'header is damaged'],
    ['app', '.debug_aranges', 10, [0], '0 bytes'],
    ['packed', '.debug_info', 8, [0, 0, 0, 0x70], 'claims to inflate to 1.8 GiB'],
    ['packed', '.debug_info', 30, [1, 2, 3, 4, 5, 6], 'zlib data is damaged'],
  ])('%s with bad bytes in %s at %i keeps its names', (name, section, at, bytes, message) => {
    const { names, warnings } = attach(overwritten(name, section, at, bytes));
    expect(names).toEqual(['beta?', 'strcmp@plt?']);
    expect(warnings).toContain(message);
  });

  test('in its MiniDebugInfo keeps its stubs', () => {
    const { names, warnings } = attach(overwritten('mini', '.gnu_debugdata', 200, [1, 2, 3, 4]));
    expect(names).toEqual(['(no-symbols)', 'strcmp@plt?']);
    expect(warnings).toContain('xz data is damaged');
  });

  test('never throws, wherever the damage is', () => {
    const whole = readFileSync(shop.path('app'));
    const tables = shop.section('app', '.debug_aranges').offset;
    const place = fc.oneof(fc.nat(0x700), fc.integer({ min: tables, max: whole.length - 8 }));
    const edit = fc.tuple(place, fc.integer({ min: 1, max: 8 }), fc.oneof(fc.nat(255), fc.constantFrom(0, 0xff)));
    const property = fc.property(fc.array(edit, { minLength: 1 }), (edits) => {
      const bytes = Buffer.from(whole);
      for (const [at, length, value] of edits) bytes.fill(value, at, at + length);
      expect(attach(bytes).names).toHaveLength(2);
    });
    fc.assert(property, { seed: 1, numRuns: 1000 });
  });
});
