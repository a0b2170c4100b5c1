import { expect, test } from 'vitest';
import { withLoadedReport } from '@/lib/cli/load-report';
import { query } from '@/tests/support/diagram';
import { inputOf, mixedArchive } from '@/tests/support/reports';
import { fixture } from '@/tests/support/shared';
import { addressView } from './inspection';

/** As typed with "Any space" and "Any pid". */
const inspect = (trace: string, symbols: string[], addresses: string[]) =>
  withLoadedReport([inputOf(trace)], { symbols: symbols.map(inputOf) }, ({ report, symbolFiles }) =>
    addresses.map((address) => addressView.answer(report, query({ address }), symbolFiles)),
  );

test('a GPU’s virtual address is known as one, and one past its kernel asks for no file', async () => {
  const [stopped, further, past] = await inspect(
    fixture('debuggers/cricket-checkpoint.log'),
    [fixture('debuggers/kernel.sm_80.cubin')],
    ['0x00007f52c4fae0a0', '7f52c4fae0b0', '+0xfffff'],
  );
  for (const inside of [stopped, further]) expect(inside).toMatchObject({ space: 'gpu', source: { line: 5 } });
  expect(past.stopped!.remedy.summary).toMatch(/^The address is past the end of the nearest kernel, which is 0x1f80/);
});

test('an address is shown under a process only if that maps it, and one past the kernel asks for no file', async () => {
  const [mapped, nowhere, past] = await inspect(mixedArchive, [], ['0x555c1c2e5200', '0x1234', 'ffffffff9fffffff']);
  expect(mapped.process).toMatchObject({ name: 'billing' });
  expect(nowhere).toMatchObject({ process: null, stopped: { reason: 'unmapped' } });
  expect(past.stopped!.remedy).toEqual({ summary: expect.not.stringMatching(/attach/i), commands: [] });
});
