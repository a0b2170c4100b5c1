import { execFileSync } from 'node:child_process';
import { existsSync } from 'node:fs';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { corpus, hasCorpus } from '@/tests/support/shared';
import { symbolsOf } from '@/tests/support/symbolizer';
import { has, hasTools } from '@/tests/support/tools';
import { decodeArm64 } from './arm64';
import { disassemble } from './disassemble';
import { decodeX86 } from './x86';

const ARM64_LIBC = '/usr/aarch64-linux-gnu/lib/libc.so.6';
const output = (tool: string, ...args: string[]) => execFileSync(tool, args, { encoding: 'utf8', maxBuffer: 2 ** 28 });

/** Every exported function, against objdump's instructions and the targets of their branches. */
async function compareWithObjdump(prefix: string, path: string) {
  const rows = [...output(`${prefix}objdump`, '-dz', '--no-show-raw-insn', path).matchAll(/^ +([0-9a-f]+):\t(.*)$/gm)];
  const theirs = rows.map(([, address, text]) => {
    const [, target] =
      /^(?:bnd |addr32 )?(?:j\w+|call|loop\w*|xbegin|bl?|b\.\w+|[ct]bn?z)\s+(?:[\w#]+, )*([0-9a-f]+) </.exec(text) ??
      [];
    return { address: parseInt(address, 16), target: target && parseInt(target, 16) };
  });
  const indexAt = new Map(theirs.map(({ address }, index) => [address, index]));
  const listed = output(`${prefix}nm`, '-DS', '--defined-only', path).matchAll(/^(\w+) (\w+) [TWi] /gm);
  const sizes = new Map(Array.from(listed, ([, start, size]) => [parseInt(start, 16), parseInt(size, 16)]));

  const symbols = symbolsOf([path]);
  const differing: string[] = [];
  for (const [start, size] of sizes) {
    const ours = (await disassemble(symbols, start, symbols.bodyOf(symbols.extentAt(start)!)!, 'att'))!;
    const first = indexAt.get(start)!;
    const wanted = theirs.slice(first, first + size).filter(({ address }) => address < start + size);
    const found = ours.map(({ address, branch }) => ({ address, target: branch?.target }));
    if (JSON.stringify(found) !== JSON.stringify(wanted)) differing.push(symbols.symbolAt(start)!.name);
  }
  return { functions: sizes.size, differing };
}

describe('instruction bounds and branch targets equal objdump’s', () => {
  test.skipIf(!hasCorpus || !hasTools('objdump', 'nm'))('in libc for x86-64', async () => {
    const { functions, differing } = await compareWithObjdump('', corpus('symbols/system/libc.so.6'));
    expect(functions).toBeGreaterThan(2000);
    expect(differing).toEqual([]);
  });

  const hasArm64 = hasTools('aarch64-linux-gnu-objdump') && has(ARM64_LIBC, existsSync(ARM64_LIBC));
  test.skipIf(!hasArm64)('in libc for arm64', async () => {
    const { functions, differing } = await compareWithObjdump('aarch64-linux-gnu-', ARM64_LIBC);
    expect(functions).toBeGreaterThan(2000);
    expect(differing).toEqual([]);
  });
});

const KERNEL = 0xffffffffn << 32n;
const codeOf = (hex: string, origin = 0n) => ({ bytes: Buffer.from(hex, 'hex'), start: 0x81000000, origin });
const texts = (rows: { mnemonic: string; operands: string }[]) =>
  rows.map((row) => `${row.mnemonic} ${row.operands}`.trim());

test('x86 in both syntaxes, at a kernel’s addresses, and in step again after a byte that means nothing', () => {
  const code = codeOf('f048ff4708' + '06' + '62f17c481006' + 'ebf2', KERNEL);
  expect(texts(decodeX86(64, code, 'att'))).toEqual([
    'lock incq 0x8(%rdi)',
    '.byte 0x6',
    'vmovups (%rsi),%zmm0',
    'jmp 0xffffffff81000000',
  ]);
  const intel = decodeX86(64, code, 'intel');
  expect(texts(intel)[0]).toBe('lock inc qword ptr [rdi+0x8]');
  expect(intel.at(-1)!.branch).toEqual({ kind: 'jump', target: 0x81000000 });
});

test('arm64 with signed pointers, a bit test, and data among the code', async () => {
  const rows = await decodeArm64(codeOf('3f2303d5' + '41002836' + 'ffffffff' + 'fdffff97', KERNEL));
  expect(texts(rows)).toEqual([
    'paciasp',
    'tbz w1, #5, 0xffffffff8100000c',
    '.byte 0xff, 0xff, 0xff, 0xff',
    'bl 0xffffffff81000000',
  ]);
  expect(rows.at(-1)!.branch).toEqual({ kind: 'call', target: 0x81000000 });
});

test('any bytes are covered once, in order', async () => {
  const coversAll = fc.asyncProperty(fc.uint8Array({ maxLength: 200 }), async (bytes) => {
    const code = { bytes, start: 64, origin: 0n };
    for (const rows of [decodeX86(64, code, 'att'), decodeX86(32, code, 'intel'), await decodeArm64(code)]) {
      const ends = [64, ...rows.map(({ address, size }) => address + size)];
      expect([...rows.map(({ address }) => address), 64 + bytes.length]).toEqual(ends);
    }
  });
  await fc.assert(coversAll, { seed: 1, numRuns: 200 });
});
