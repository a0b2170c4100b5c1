import { readFileSync } from 'node:fs';
import { beforeAll, describe, expect, test } from 'vitest';
import { workshop } from '@/tests/support/binaries';
import { jsonOf, pasted, stacksOf } from '@/tests/support/importers';
import { loadReport } from '@/tests/support/reports';
import { hasTools } from '@/tests/support/tools';
import { parsePlaceholder } from './placeholders';

test.each<[string, object]>([
  ...['', '?', '??', '???', 'unknown', '[unknown]', '<unknown>', 'n/a', 'unknown (unknown)', '[GC_active]'].map(
    (text): [string, object] => [text, {}],
  ),
  ['0x7f11aa003e1f (?)', { address: 0x7f11aa003e1fn }],
  ['ffffffff81000010', { address: 0xffffffff81000010n }],
  ['0x7f11aa004e03 (libz.so.1:0)', { object: 'libz.so.1', address: 0x7f11aa004e03n }],
  ['[unknown] [libc.so.6]', { object: 'libc.so.6' }],
  ['libc.so.6+0x27675', { object: 'libc.so.6', address: 0x27675n, addressKind: 'load-offset' }],
  ['/usr/bin/tool+0x10', { object: '/usr/bin/tool', address: 0x10n, addressKind: 'load-offset' }],
  ['app+0x1e10', { object: 'app', address: 0x1e10n, addressKind: 'load-offset' }],
  ['./tool(+0x11a9) [0x55d0c2a411a9]', { object: './tool', address: 0x11a9n, addressKind: 'load-offset' }],
  ['*libgame.so[+7a1b2c]', { object: 'libgame.so', address: 0x7a1b2cn, addressKind: 'elf-address' }],
  ['[kernel.kallsyms][+ffffffc010081234]', { object: 'vmlinux', inKernel: true, address: 0xffffffc010081234n }],
  ['[libm.so.6 <1a2b>]', { object: 'libm.so.6', address: 0x1a2bn, addressKind: 'file-offset' }],
  ['mysqld`0x5512ab', { object: 'mysqld', address: 0x5512abn }],
  ['/usr/lib/jvm/jre/bin/java', { object: '/usr/lib/jvm/jre/bin/java' }],
  ['libjvm.so', { object: 'libjvm.so' }],
  ['[mysqld]', { object: 'mysqld' }],
  ['[[vdso]]', { object: '[vdso]' }],
  ['[vdso]', { object: '[vdso]' }],
  ['[[nf_tables]]', { object: 'nf_tables', inKernel: true }],
  ['[perf-7.map]', { jit: true }],
  ['[break_compiled]', { advice: expect.stringContaining('async-profiler') }],
  ['[Missed Kernel Stack]', { inKernel: true, advice: expect.stringContaining('bcc') }],
])('"%s" is no name', (text, facts) => {
  expect(parsePlaceholder(text, 'app')).toEqual(facts);
});

test.each([
  'unknown_handler',
  'deadbeef',
  'main+0x10',
  'deflate (libz.so.1)',
  '<module> (job.py:6)',
  'libc.so.6`read',
  'java/lang/Thread.run',
  'java.util.TreeMap.node',
  'os.exe',
  'operator[]',
  '[main tid=7]',
  '[CPU-3]',
  '/api/cart',
  '/opt/app/main.py',
  '-[View draw]',
])('"%s" is a name', (text) => {
  expect(parsePlaceholder(text, 'app')).toBeNull();
});

describe.skipIf(!hasTools('gcc', 'ld.lld', 'llvm-readelf'))('with symbols attached', () => {
  const shop = workshop();
  const attach = (name: string) => ({ name, bytes: readFileSync(shop.path(name)) });
  const at = (file: string, symbol: string, base = 0) => (base + shop.addressOf(file, symbol) + 4).toString(16);

  beforeAll(() => {
    shop.write('hot.c', 'int hot(int x) { return x * x; }\nint main(int n) { return hot(n); }\n');
    // lld puts code at other offsets in the file than in memory.
    shop.run('gcc -shared -fPIC -fuse-ld=lld -o libhot.so hot.c; gcc -no-pie -Wl,--build-id -o app hot.c');
  });

  test('an offset in folded stacks is named', async () => {
    const hot = at('libhot.so', 'hot');
    const text = `app;libhot.so+0x${hot} 1\napp;libhot.so[+${hot}] 2\napp;app+0x${at('app', 'hot', -0x400000)} 4\n`;
    expect(stacksOf(await loadReport(pasted(text)))).toEqual({ 'USER app > ?no-symbols': 7 });
    const report = await loadReport(pasted(text), [attach('libhot.so'), attach('app')]);
    expect(stacksOf(report)).toEqual({ 'USER app > hot': 7 });
    expect((await jsonOf(report)).functions[0]).toMatchObject({ name: 'hot', unverified: true });
  });

  test('an address in memory is named only with the maps', async () => {
    const base = 0x7f11aa000000;
    const text = pasted(`main (job.py:1);0x${at('libhot.so', 'hot', base)} (libhot.so) 3\n`);
    const maps = { name: 'maps', bytes: shop.maps('libhot.so', '/lib/libhot.so', base) };
    expect(stacksOf(await loadReport(text, [attach('libhot.so')]))).toEqual({ 'USER main (job.py:1) > ?no-maps': 3 });
    expect(stacksOf(await loadReport(text, [attach('libhot.so'), maps]))).toEqual({ 'USER main (job.py:1) > hot': 3 });
  });

  test('a core dump’s frame is named by its offset, and proved or refused by its build id', async () => {
    const frameWith = async (buildId: string) => {
      const text = `Process 7 (app) of user 0 dumped core.\n\nModule app with build-id ${buildId}
Stack trace of thread 7:\n#0  0x0000000000${at('app', 'hot')} n/a (app + 0x${at('app', 'hot', -0x400000)})\n`;
      return (await jsonOf(await loadReport(pasted(text), [attach('app')]))).debugger.backtraces[0].frames[0];
    };
    const proved = await frameWith(shop.buildId('app'));
    expect([proved.name, Boolean(proved.unverified)]).toEqual(['hot', false]);
    expect(await frameWith('ab'.repeat(20))).toMatchObject({ unknown: { reason: 'symbols-mismatch' } });
  });
});

test('a kernel address is named from kallsyms', async () => {
  const bytes = 'ffffffff81000000 T _stext\nffffffff81000100 T vfs_read\nffffffff81000300 T _etext\n';
  const report = await loadReport(pasted('app;read;0xffffffff81000110_[k] 2\n'), [{ name: 'kallsyms', bytes }]);
  expect(stacksOf(report)).toEqual({ 'SYS app > read > vfs_read': 2 });
});
