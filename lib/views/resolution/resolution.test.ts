import { beforeAll, expect, test } from 'vitest';
import type { Report } from '@/lib/profile/report';
import { KERNEL, runkiArchive, traceFile, USER } from '@/tests/support/linuxki';
import { mapsFile, named } from '@/tests/support/naming';
import { loadReport, mixedArchive } from '@/tests/support/reports';
import { resolutionView } from './resolution';

const view = (report: Report, query = '') => resolutionView.answer(report, new URLSearchParams(query));
let mixed: Report;
beforeAll(async () => void (mixed = await loadReport(mixedArchive)));

test('every busy sample flows to a name or to one reason', () => {
  const { flows, leaves, reasons } = view(mixed);
  expect(leaves).toEqual({ total: 3190, named: 1781, unverified: 0 });
  expect(flows.map(({ state, space, outcome, value }) => `${state} ${space} ${outcome} ${value}`)).toEqual([
    'SYS kernel named 1013',
    'USER user no-symbols 911',
    'USER user named 768',
    'SYS kernel no-stack 122',
    'USER user deleted-file 116',
    'USER user jit 103',
    'SYS kernel not-in-kallsyms 102',
    'USER user process-exited 50',
    'USER user symbol-gap 5',
  ]);
  expect(reasons.reduce((sum, { self }) => sum + self, 0)).toBe(3190 - 1781);
});

test('objects are ordered by what attaching each would name', () => {
  const top = view(mixed).objects.slice(0, 5);
  expect(top.map(({ path, unknown }) => [path, unknown.self])).toEqual([
    ['/usr/lib/x86_64-linux-gnu/libc.so.6', 553],
    ['/opt/acme/api-server', 116],
    ['/opt/acme/report gen', 108],
    ['/opt/acme/billing', 107],
    [null, 103],
  ]);
});

test('the late module’s addresses form one range, with its caller and likely owner', () => {
  const [range] = view(mixed).kernelRanges;
  expect(range).toMatchObject({
    self: 102,
    modules: [{ name: 'acmeguard', holds: false }],
    first: expect.stringMatching(/^0xffffffffc0560/),
  });
  expect(range.callers[0].name).toMatch(/^proc_reg_/);
});

test('the filter applies, and idle samples never count', () => {
  expect(view(mixed, 'pid=148&state=USER').leaves).toEqual({ total: 107, named: 0, unverified: 0 });
  expect(view(mixed, 'idle=1').leaves.total).toBe(3190);
});

test('a sample counts once for a reason however many of its frames have it, and far addresses are ranges apart', async () => {
  const [named, near, far] = [0xffffffff81000010n, 0xffffffffc0001000n, 0xffffffffc0900000n];
  const stacks = [
    [named],
    [named, USER, 0x1000n, 0x2000n],
    [near, near + 64n, named],
    [named, near + 8n, named],
    [far],
  ];
  const records = stacks.map((stack, at) => ({
    kind: 'hardclock' as const,
    timeNs: at + 1,
    tid: 7,
    state: 'SYS' as const,
    stack: [KERNEL, ...stack],
  }));
  const kallsyms = 'ffffffff81000000 T entry\nffffffff81000100 T other\nffffffff81000200 T _etext\n';
  const { leaves, wholeStacks, reasons, kernelRanges } = view(
    await loadReport(runkiArchive({ 'ki.bin.000': traceFile(records), kallsyms })),
  );
  expect([leaves.named, wholeStacks]).toEqual([3, 1]);
  expect(reasons.map(({ reason, self, anywhere }) => [reason, self, anywhere])).toEqual([
    ['not-in-kallsyms', 2, 3],
    ['no-maps', 0, 1],
  ]);
  expect(kernelRanges).toMatchObject([
    {
      first: '0xffffffffc0001000',
      last: '0xffffffffc0001040',
      addresses: 3,
      self: 1,
      anywhere: 2,
      callers: [{ name: 'entry', value: 2 }],
    },
    { first: '0xffffffffc0900000', self: 1, callers: [] },
  ]);
});

test('a table that is cut short has the count of all objects', () => {
  const pids = Array.from({ length: 2100 }, (_, at) => 10 + at);
  const maps = mapsFile(
    Object.fromEntries(pids.map((pid) => [pid, `5000-6000 r-xp 00000000 fe:00 7 /opt/app${pid}\n`])),
  );
  const { objects, objectCount } = view(
    named(
      pids.map((pid) => ({ pid, user: [0x5010] })),
      [maps],
    ),
  );
  expect([objects.length, objectCount]).toEqual([2000, 2100]);
});
