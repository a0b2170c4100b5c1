import { readFileSync } from 'node:fs';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { memorySource } from '@/lib/base/byte-source';
import { leaves, named, symbolFile } from '@/tests/support/naming';
import { corpus, hasCorpus } from '@/tests/support/shared';
import { classifySymbolFile } from './classify';
import { decompress } from './elf/decompress';
import { Intervals } from './intervals';
import { Kallsyms } from './text/kallsyms';
import { MapsFile } from './text/maps';

const TEXTS = {
  kallsyms: 'ffffffff81000000 T _stext\nffffffffc0001000 t first\t[m]\nffffffffc0001100 t last\t[m]\n',
  modules: 'ext4 983040 1 - Live 0xffffffffc0451000\nm 16384 0 - Live 0xffffffffc0001000 (OE)\n',
  maps: '/proc/10/maps\n7f1b8abda000-7f1b8ac00000 r--p 00000000 fe:00 4302 /lib/a b.so\n7f1b8adbd000-7f1b8adbf000 rwxp 00000000 00:00 0 \n',
  'jit-map': '7f1b8adbd100 12 Rule::score\n7f1b8adbd000 12 Rule::match fraud (tier 2)\n',
};

const SAVED_AS: Record<string, (text: string) => string> = {
  'as it is': (text) => text,
  CRLF: (text) => text.replaceAll('\n', '\r\n'),
  'no final newline': (text) => text.trimEnd(),
  indented: (text) => text.replace(/^(?=.)/gm, '    '),
  'spaces for tabs, and blank lines': (text) => text.replaceAll('\t', '   ').replaceAll('\n', ' \n\n'),
  'between prompts': (text) => `root@db1:~# cat file\n${text}[root@db1 ~]# \n`,
  fenced: (text) => `\`\`\`\n$ sudo cat file\n[sudo] password for ops: \n${text}\`\`\`\n`,
};

const kindOf = (name: string, text: string) => classifySymbolFile(name, Buffer.from(text));
const SAMPLES = [{ kernel: [0xffffffffc0004000n] }, { user: [0x7f1b8adbd004] }];

describe.each(Object.entries(SAVED_AS))('text saved %s', (_, save) => {
  test('is known by its content', () => {
    for (const [kind, text] of Object.entries(TEXTS)) expect(kindOf('paste.txt', save(text))).toBe(kind);
  });

  test('reads the same', () => {
    const report = named(
      SAMPLES,
      Object.entries(TEXTS).map(([kind, text]) => symbolFile(kind === 'jit-map' ? 'perf-10.map' : kind, save(text))),
      { host: { kernelRelease: '6.1.0' } },
    );
    expect([leaves(report), report.names.warnings]).toEqual([['last', 'Rule::match fraud (tier 2)'], []]);
  });
});

test('lines that cannot be read are counted and shown', () => {
  for (const text of Object.values(TEXTS)) {
    const { warnings } = named(SAMPLES, [symbolFile('file', `${text}${text}what is this\n`)]).names;
    expect(warnings).toContainEqual(
      expect.stringMatching(/^file: 1 line could not be read \(line \d: "what is this"\)/),
    );
  }
});

test.each([
  ['numa_maps', '/proc/1/numa_maps\n5639e38ef000 default file=/usr/bin/bash mapped=47\n'],
  ['stacks', '/proc/1/stack\n[<0>] do_wait+0x114/0x320\n'],
  ['proc_cgroup', '/proc/1/cgroup\n0::/init.scope\n'],
  ['kallsyms', 'cat: /proc/kallsyms: Permission denied\n'],
  ['lsmod', 'runki: line 7: lsmod: command not found\n'],
  ['maps', '/proc/1/maps\ncat: /proc/1/maps: Permission denied\n'],
  ['ipcs-m', '0x00000000 32768      postgres   600        56         6\n'],
  ['segments', '0x0052e2c1  32768      postgres   600        56         6\n'],
  ['devices', '  1 mem\n  4 tty\n'],
  ['counts', 'reads 1204 17\nwrites 77 3\n'],
  ['empty', ''],
])('%s with %j is no symbol file', (name, text) => {
  expect(kindOf(name, text)).toBeNull();
});

test('lsmod needs no heading, and maps may open with thousands of kernel threads', () => {
  expect(kindOf('x', 'ext4 983040 1\ncrc16 16384 1 ext4\njbd2 167936 1 ext4\n')).toBe('modules');
  expect(kindOf('x', Array.from({ length: 6000 }, (_, pid) => `/proc/${pid}/maps\n`).join('') + TEXTS.maps)).toBe(
    'maps',
  );
});

test('/proc/self is skipped, and smaps reads as maps', () => {
  const text = `${TEXTS.maps}Size:   8 kB\nVmFlags: rd ex\n/proc/self/maps\n00400000-00401000 r-xp 00000000 fe:00 1 /usr/bin/cat\n`;
  const maps = new MapsFile(symbolFile('maps', text));
  expect([maps.pids, maps.mappingsOf(10)?.length, maps.warnings]).toEqual([[10], 1, []]);
});

test.skipIf(!hasCorpus)('a real 32-bit kallsyms and a large maps file read without loss', () => {
  const text = Buffer.from(decompress('xz', readFileSync(corpus('public/proc/kallsyms.xz'))));
  const table = new Kallsyms(symbolFile('x', text));
  const symbols = text
    .toString()
    .split('\n')
    .filter((line) => /^\w+ \w (?!\$|\.L)/.test(line));
  expect([table.length, table.warnings]).toEqual([symbols.length, []]);
  const lines = readFileSync(corpus('public/proc/proc-maps-large'), 'utf8');
  const maps = new MapsFile(symbolFile('x', lines));
  expect(maps.mappingsOf(null)?.filter(({ executable }) => executable).length).toBe(lines.match(/^\S+ ..x/gm)!.length);
  expect(maps.warnings).toEqual([]);
});

test('kallsyms in any order is sorted by its whole 64-bit addresses', () => {
  const property = fc.property(fc.array(fc.bigInt(1n, 2n ** 64n - 1n), { minLength: 1 }), (addresses) => {
    const table = new Kallsyms(
      symbolFile('x', addresses.map((address) => `${address.toString(16).padStart(16, '0')} T f\n`).join('')),
    );
    expect(addresses.map((_, position) => table.addressAt(position))).toEqual(
      addresses.toSorted((a, b) => (a < b ? -1 : 1)),
    );
  });
  fc.assert(property, { seed: 1 });
});

test('damaged text never throws', () => {
  const kinds = Object.keys(TEXTS) as (keyof typeof TEXTS)[];
  const property = fc.property(
    fc.constantFrom(...kinds),
    fc.nat(120),
    fc.nat(20),
    fc.string({ unit: 'binary-ascii' }),
    (kind, at, cut, text) => {
      const source = memorySource(Buffer.from(TEXTS[kind].slice(0, at) + text + TEXTS[kind].slice(at + cut)));
      expect(leaves(named(SAMPLES, [{ kind, name: 'perf-10.map', origin: 'capture', source }]))).toHaveLength(2);
    },
  );
  fc.assert(property, { seed: 1, numRuns: 300 });
});

test('intervals find what a search of all of them finds', () => {
  const property = fc.property(fc.array(fc.tuple(fc.nat(60), fc.nat(30))), fc.nat(90), (ranges, value) => {
    const intervals = new Intervals(
      ranges.map(([start]) => start),
      ranges.map(([start, size]) => start + size),
    );
    const holding = [...ranges.keys()].filter(
      (index) => value >= ranges[index][0] && value < ranges[index][0] + ranges[index][1],
    );
    expect(intervals.covering(value).sort((a, b) => a - b)).toEqual(holding);
  });
  fc.assert(property, { seed: 1 });
});
