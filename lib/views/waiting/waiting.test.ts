import { readFileSync } from 'node:fs';
import Papa from 'papaparse';
import { describe, expect, test } from 'vitest';
import { query, reportOf } from '@/tests/support/diagram';
import { corpusArchive, loadReport, mixedArchive } from '@/tests/support/reports';
import { corpus, hasCorpus } from '@/tests/support/shared';
import type { FlameGraph } from '../flame/flame';
import { syscallNamer } from '@/lib/profile/syscall-names';
import { offCpuFlameView, waitingView, type Waiting } from './waiting';

const report = reportOf(
  `
  @1 PREEMPTED tid=0 to=7
  @2 WAKEUP tid=8 to=7
  @3 PREEMPTED tid=7 to=8
  @4 EXIT tid=8 to=7
  @5 SLEEP tid=7 to=0 syscall=202: main | futex_wait
  @7 WAKEUP tid=9 to=7 cpu=1
  @8 PREEMPTED tid=0 to=7 cpu=1
  @9 UNINTERRUPTIBLE tid=7 to=0 syscall=0 cpu=1: main | io_schedule
  @12 WAKEUP tid=0 to=7
  @12 PREEMPTED tid=0 to=7
  @13 SLEEP tid=7 to=0 syscall=0: | kthread
  @14 PREEMPTED tid=0 to=7
  @15 SLEEP tid=7 to=0 syscall=202: main | futex_wait`,
  { recording: { durationNs: 20e9 }, host: { architecture: 'x86_64' } },
);
const waiting = (text = '', of = report) => waitingView.answer(of, query(text)) as Waiting;
const times = (text: string) =>
  waiting(text).rows.map((row) => [
    row.tid,
    row.runSeconds,
    row.runQueueSeconds,
    row.sleepSeconds,
    row.uninterruptibleSeconds,
  ]);

test('clocks start at a thread’s first record, stop at its exit, and ignore a wakeup while it runs', () => {
  expect(times('')).toEqual([
    [7, 6, 2, 11, 3],
    [8, 1, 0, 0, 0],
  ]);
});

test('times are cut to the filter', () => {
  expect(times('from=6&to=10')).toEqual([[7, 1, 1, 2, 1]]);
  expect(times('cpu=1')).toEqual([[7, 1, 1, 3, 3]]);
  expect(times('tid=8')).toEqual([[8, 1, 0, 0, 0]]);
  expect(times('from=30')).toEqual([]);
});

test('splits sleep by system call, and names who ended it', () => {
  const { syscalls, rows } = waiting();
  expect(syscalls.map(Object.values)).toEqual([
    [202, 'futex', 2, 7, 0],
    [0, 'read', 1, 3, 3],
    [null, 'no system call', 1, 1, 0],
  ]);
  expect(rows[0].wakers).toEqual([
    { pid: 9, name: 'app', wakeups: 1 },
    { pid: null, name: 'interrupt', wakeups: 1 },
  ]);
});

test.each([
  ['', ['all 11 3', 'kthread 1 0', 'main 10 3', 'futex_wait 7 0', 'io_schedule 3 3']],
  ['sleep=uninterruptible', ['all 3 3', 'main 3 3', 'io_schedule 3 3']],
  ['syscall=futex&to=16', ['all 3 0', 'main 3 0', 'futex_wait 3 0']],
  ['syscall=no system call&inverted=1', ['all 1 0', 'kthread 1 0']],
])('the off-CPU graph is weighted by time asleep: %s', (text, expected) => {
  const { nodes, labels } = offCpuFlameView.answer(report, query(text)) as FlameGraph;
  const seconds = (node: number) => `${nodes.total[node] / 1e9} ${nodes.uninterruptible![node] / 1e9}`;
  expect(nodes.label.map((label, node) => `${labels[label].name} ${seconds(node)}`)).toEqual(expected);
});

test.each([
  ['x86_64', [202, 232, 441], ['futex', 'epoll_wait', 'epoll_pwait2']],
  ['aarch64', [98, 63, 260, 441], ['futex', 'read', 'wait4', 'epoll_pwait2']],
  ['ppc64le', [221, 3], ['futex', 'read']],
  ['s390x', [238, 3], ['futex', 'read']],
  [undefined, [202], ['syscall 202']],
])('names the system calls of %s', (architecture, numbers, names) => {
  expect(numbers.map(syscallNamer(architecture))).toEqual(names);
});

test('a sleep keeps the call that its switch names, where calls were logged only later', async () => {
  // As in the text of kiinfo -kitrace. 33 of them are in the sample’s first 3.9 s.
  const fdatasync = waiting('', await loadReport(mixedArchive)).syscalls.find(({ name }) => name === 'fdatasync');
  expect(fdatasync).toMatchObject({ sleeps: 217, sleepSeconds: expect.closeTo(1.727, 2) });
});

describe.skipIf(!hasCorpus)('against kiinfo', () => {
  test.each(['mixed', 'postgres'])('the long-lived threads of %s are within 0.1 s of kipid.csv', async (folder) => {
    const real = await loadReport(corpusArchive(folder));
    const { rows, totals, syscalls } = waiting('limit=10000', real);
    const csv = readFileSync(corpus(`linuxki/${folder}/kipid.csv`), 'utf8');
    const key = new Map(Papa.parse<any>(csv, { header: true }).data.map((row) => [Number(row.PID), row]));
    const { kind, thread } = real.profile.tables.scheduler!.columns;
    const exited = new Set(
      Array.from(
        thread.filter((_, at) => kind[at] === 4),
        (at) => real.profile.threads[at].tid,
      ),
    );
    // kiinfo itself is on a CPU when the trace begins, and leaves out its time before that CPU's first switch.
    const longLived = rows.filter(({ tid, name }) => !exited.has(tid) && key.has(tid!) && name !== 'kiinfo');
    expect(longLived.length).toBeGreaterThan(20);
    for (const row of longLived) {
      const { runtime, runqtime, sleeptime } = key.get(row.tid!);
      const errors = [row.runSeconds - runtime, row.runQueueSeconds! - runqtime, row.sleepSeconds! - sleeptime];
      expect(Math.max(...errors.map(Math.abs)), `${row.name} ${row.tid}`).toBeLessThan(0.1);
    }
    expect(syscalls.reduce((sum, row) => sum + row.sleepSeconds, 0)).toBeCloseTo(totals.sleepSeconds!, 3);
    expect((offCpuFlameView.answer(real, query()) as FlameGraph).nodes.total[0] / 1e9).toBeCloseTo(
      totals.sleepSeconds!,
      3,
    );
  });
});
