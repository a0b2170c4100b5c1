import { describe, expect, test } from 'vitest';
import { exportReport } from '@/lib/export/export';
import { decodeReport, encodeReport } from '@/lib/profile/encoding';
import { memorySource } from '@/lib/base/byte-source';
import { redactReport } from '@/lib/team/redact';
import { query, reportOf } from '@/tests/support/diagram';
import { jsonOf } from '@/tests/support/importers';
import { call, enter, exit, leave, open, resume, traced } from '@/tests/support/traced-host';
import { views } from '../views';
import { NO_FILTER } from '@/lib/query/filter';
import { indexed } from '@/lib/query/indexed-report';
import { CALL_GROUPINGS, callRows, callSums } from './syscalls';

const answer = (name: keyof typeof views, report, search = ''): any => views[name].answer(report, query(search));
const near = (value: number) => expect.closeTo(value, 6);

describe('totals', () => {
  const report = reportOf(`
    @0..0.1 CALL tid=7 name=read result=5
    @1..5 CALL tid=7 name=read error=4
    @1.5 SLEEP tid=7 to=0: main | pipe_read
    @3.5 WAKEUP tid=8 pid=7 to=7
    @4.5 PREEMPTED tid=0 to=7
    @6..6.2 CALL tid=8 name=read error=11
    @7..7.3 CALL tid=9 name=write
    @8.. CALL tid=9 name=fsync file=/log
    @8.5 UNINTERRUPTIBLE tid=9 to=0: main | io_schedule
    @..10 CALL tid=5 name=write`);

  test('split a call’s time, and leave out those that the trace cuts', () => {
    expect(answer('syscalls', report).rows).toMatchObject([
      {
        ...{ name: 'read', calls: 3, errors: 2, errnos: [{ name: 'EINTR' }, { name: 'EAGAIN' }] },
        ...{ seconds: near(4.3), medianSeconds: 0.2, p99Seconds: 4, maxSeconds: 4 },
        ...{ runningSeconds: near(1.3), queuedSeconds: 1, asleepSeconds: 2 },
      },
      { name: 'write', calls: 1 },
    ]);
  });

  test('group by process and thread, and follow the filter', () => {
    const calls = (search: string) =>
      answer('syscalls', report, search).rows.map((row) => `${row.name} ${row.task?.tid ?? '-'} ${row.calls}`);
    expect(calls('per=thread')).toEqual(['read 7 2', 'write 9 1', 'read 8 1']);
    expect(calls('per=process&pid=7')).toEqual(['read - 3']);
    expect([calls('to=2'), calls('from=2')]).toEqual([['read - 2'], ['write - 1', 'read - 1']]);
  });

  test.each(CALL_GROUPINGS)('the sums by %s that findings use are those of the table', (per) => {
    const whole = indexed(report);
    const rows = callRows(whole, NO_FILTER, per).sort((a, b) => b.seconds - a.seconds);
    expect(rows).toMatchObject(callSums(whole, NO_FILTER, per));
  });

  test('the histogram and the heat map hold each call once', () => {
    const { bands } = answer('callLatency', report, 'syscall=read');
    const used = bands.filter(({ count }) => count > 0);
    expect(used.map(({ fromSeconds, overTime }) => [fromSeconds, overTime.indexOf(1)])).toEqual([
      [0.065536, 0],
      [0.131072, 72],
      [2.097152, 12],
    ]);
  });

  test('the slowest has the stack where it slept, and a stuck one lasts to the end', () => {
    expect(answer('slowCalls', report).rows[0]).toMatchObject({
      startSeconds: 1,
      result: 'EINTR',
      stack: [{ name: 'pipe_read' }, { name: 'main' }],
    });
    expect(answer('stuckCalls', report, 'from=9').rows).toMatchObject([
      { name: 'fsync', on: { name: '/log' }, seconds: 2, asleepSeconds: 1.5, uninterruptible: true },
    ]);
  });

  test('a report without such records has neither the tabs nor zeros', async () => {
    const plain = reportOf('5 USER: main');
    expect(answer('about', plain).tabs.filter(({ id }) => id === 'syscalls' || id === 'io')).toEqual([]);
    expect(await jsonOf(plain)).toMatchObject({
      syscalls: null,
      disks: null,
      locks: null,
    });
    await expect(exportReport(plain, 'csv', query('table=disks'))).rejects.toThrow('no block request records');
  });
});

describe('two halves never make a call', () => {
  const halves = (rest = {}) => [
    call('write', [1], 1),
    enter('read'),
    leave(),
    resume(7, { after: 500, ...rest }),
    exit('read', 1),
    call('write', [1], 1),
  ];
  const counted = async (...given: Parameters<typeof traced>) => {
    const { rows, doubtfulCalls } = answer('syscalls', await traced(...given));
    return [rows.map(({ name, calls }) => `${name} ${calls}`), doubtfulCalls];
  };

  test('in a whole trace they are one', async () =>
    expect(await counted(halves())).toEqual([['read 1', 'write 2'], 0]));
  test('across lost records', async () => expect(await counted(halves({ sequence: 40 }))).toEqual([['write 2'], 1]));
  test('with a CPU missing', async () =>
    expect(await counted(halves(), { lscpu: 'CPU(s): 2\n' })).toEqual([['write 2'], 1]));

  test('a doubtful call is counted only under a filter that would hold it', async () => {
    const report = await traced(halves({ sequence: 40 }));
    const filters = ['tid=7', 'tid=8', 'cpu=0', 'cpu=1', 'to=100', 'from=100'];
    expect(filters.map((filter) => answer('syscalls', report, filter).doubtfulCalls)).toEqual([1, 0, 1, 0, 1, 0]);
  });

  test('nor is a call stuck whose exit may have been lost', async () => {
    expect(answer('stuckCalls', await traced([enter('read'), leave(), leave({ tid: 9, sequence: 40 })])).rows).toEqual(
      [],
    );
  });
});

describe('names and arguments', () => {
  test.each([
    ['x86_64', 75, false, 'fdatasync'],
    ['x86_64', 4, true, 'write'],
    ['aarch64', 83, false, 'fdatasync'],
    ['aarch64', 4, true, '32-bit syscall 4'],
    ['ppc64le', 148, false, 'fdatasync'],
    ['sparc64', 3, false, 'syscall 3'],
  ])('%s call %i', async (machine, syscall, is32Bit, name) => {
    const steps = [
      { kind: 'entry', syscall, is32Bit },
      leave({ syscall }),
      resume(),
      { kind: 'exit', syscall, is32Bit, result: 0 },
    ];
    const report = await traced(steps, { 'uname-a': `Linux host1 6.1.0 #1 SMP ${machine} GNU/Linux\n` });
    expect([answer('syscalls', report).rows[0].name, answer('waiting', report).syscalls[0].name]).toEqual([name, name]);
  });

  test('rt_sigreturn exits without a number', async () => {
    const report = await traced([enter('rt_sigreturn'), { kind: 'exit', syscall: -1, result: -4 }]);
    expect(answer('syscalls', report).rows).toMatchObject([{ name: 'rt_sigreturn', calls: 1, errors: 0 }]);
  });

  test('a link hides arguments with paths or addresses, and keeps the bytes', async () => {
    const report = await traced([
      open('/srv/secret', 3),
      call('pread64', [3, 0x7f00, 512, 4096, 99], 512),
      call('brk', [0], 0x60_1000),
    ]);
    const shown = (...hidden) =>
      answer(
        'slowCalls',
        redactReport(report, { hidden, extras: ['events'], aliasKey: 'key' }),
        'sort=startSeconds&order=asc',
      ).rows.map((row) => `${row.arguments} = ${row.result}`);
    expect(shown()).toEqual([
      'folder_fd=-100, path="/srv/secret", flags=0x0 = 3',
      'fd=3, buffer=0x7f00, count=512, offset=4096 = 512 bytes',
      'address=0x0 = 0x601000',
    ]);
    for (const hidden of ['paths', 'addresses'])
      expect(shown(hidden)).toEqual(['null = 3', 'null = 512 bytes', 'null = null']);
  });

  test('calls that never repeat their arguments take under 50 bytes, and the slowest keep theirs', async () => {
    const steps = Array.from({ length: 170_000 }, (_, at) => [
      enter('pread64', [3, 0, 1, at]),
      exit('pread64', 1, { after: at === 77 ? 9 : 1 + (at % 7) }),
    ]);
    const report = await traced(steps);
    const { length, columns, registers } = report.profile.tables.syscalls!;
    expect(
      [...Object.values(columns), registers!].reduce((sum, { byteLength }) => sum + byteLength, 0) / length,
    ).toBeLessThan(50);
    expect(answer('slowCalls', report).rows[0].arguments).toContain('offset=77');
  });
});

test('a contended lock, an idle pool and a handshake are told apart', () => {
  const report = reportOf(`
    @0..9 CALL tid=3 pid=1 name=futex op=wait lock=48
    @1..2 CALL tid=1 name=futex op=wait lock=16
    @1.1 SLEEP tid=1 to=0: main > save | futex_wait
    @1.9 WAKEUP tid=2 pid=1 to=1
    @3..4 CALL tid=2 name=futex op=wait lock=16
    @3.1 SLEEP tid=2 to=0: main > save | futex_wait
    @3.9 WAKEUP tid=1 to=2
    @5..5.5 CALL tid=1 name=futex op=wait lock=32
    @6..7 CALL tid=1 name=futex op=wake lock=64`);
  const { rows } = answer('locks', report);
  expect(rows.map(({ address, use, waiters }) => [address, use, waiters])).toEqual([
    ['0x10', 'contended', 2],
    ['0x20', 'signalled', 1],
    ['0x30', 'idle', 1],
  ]);
  expect(answer('lock', report, `lock=${rows[0].id}&tid=1`)).toMatchObject({
    waiters: [{ tid: 1, waits: 1 }],
    waiterCount: 1,
    wakers: [{ tid: 2 }],
    stacks: [{ stack: [{ name: 'futex_wait' }, { name: 'save' }, { name: 'main' }] }],
  });
});

test('the views of the first screen that are not stored load none of the tables', async () => {
  const whole = await traced([open('/a', 3), { kind: 'hardclock', state: 'USER', stack: [-512n, 64n] }]);
  const stored = decodeReport(memorySource(Buffer.concat([...encodeReport(whole)])));
  for (const name of ['about', 'overview', 'timeline', 'flame'] as const) answer(name, stored);
  const isUnread = (holder: object, field: string) => !!Object.getOwnPropertyDescriptor(holder, field)!.get;
  expect([isUnread(stored.profile.tables.syscalls!, 'columns'), isUnread(stored.profile, 'resources')]).toEqual([
    true,
    true,
  ]);
});
