import { describe, expect, test } from 'vitest';
import { writeFileSync } from 'node:fs';
import { leaves } from '@/tests/support/naming';
import { perfCanRecord, perfWorkshop } from '@/tests/support/perf-recording';
import { loadReport } from '@/tests/support/reports';

/** Spins where there is no call frame information, just before a thread's first instruction if `next` says so. */
const program = (name: string, next: string) => `
  .globl _start
  _start: mov $200000000, %ecx
  jmp ${name}
  .type ${name}, @function
  ${name}: dec %ecx
  jnz ${name}
  jmp leave
  .size ${name}, . - ${name}
  .cfi_startproc
  ${next}
  .skip 32, 0x90
  leave: mov $60, %eax
  xor %edi, %edi
  syscall
  .cfi_endproc
`;

describe.skipIf(process.arch !== 'x64' || !perfCanRecord())('a saved stack that cannot be unwound further', () => {
  const { run, path } = perfWorkshop();

  test.each([
    ['__clone', '', true],
    ['before_a_thread', '.cfi_undefined rip', true],
    ['other', '', false],
  ])('in %s %s is whole: %s', async (name, next, isWhole) => {
    writeFileSync(path('app.s'), program(name, next));
    run('gcc', '-nostdlib', '-static', '-Wl,--build-id', 'app.s', '-o', 'app');
    run('perf', 'record', '-e', 'cpu-clock:u', '--call-graph', 'dwarf,512', '-o', 'app.data', './app');
    const report = await loadReport(path('app.data'), [path('app')]);
    expect(leaves(report)).toContainEqual(expect.stringContaining(name));
    expect(report.names.warnings.some((warning) => warning.includes('ended early'))).toBe(!isWhole);
  });
});
