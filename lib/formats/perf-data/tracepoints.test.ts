import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { InputError } from '@/lib/base/errors';
import { syscallNamer } from '@/lib/profile/syscall-names';
import { profileOf } from '@/tests/support/importers';
import {
  enter,
  exit,
  fired,
  leave,
  schedulerLinesOf,
  TracepointWriter,
  wake,
  wholeCallsOf,
  wholeRequestsOf,
} from '@/tests/support/tracepoints';
import { RecordType } from './records';

const [READ, RUNNING, ASLEEP] = [0, 0, 1];
const [IN, OUT, OUT_PREEMPTED] = [0, 1 << 13, 3 << 13];
const read = (writer: TracepointWriter) => profileOf({ name: 'perf.data', bytes: writer.pipe() });
const withCalls = () => new TracepointWriter(['sched_switch', 'sched_waking', 'sys_enter', 'sys_exit']);
const onCpu1 = { cpu: 1 };

describe('tracepoints in perf.data', () => {
  test('pairs records across CPUs, which perf writes in turn, and keeps none as a sample', async () => {
    const profile = await read(
      withCalls()
        .fire(leave(40, 0, RUNNING, 7, onCpu1), exit(50, 7, READ, -11, onCpu1))
        .fire(leave(0, 0, RUNNING, 7), enter(10, 7, READ), leave(20, 7, ASLEEP, 0), wake(30, 0, 7, { flags: 8 })),
    );
    expect(wholeCallsOf(profile)).toEqual([{ tid: 7, name: 'read', durationNs: 40, error: 11, result: 0 }]);
    expect(schedulerLinesOf(profile)).toEqual(['0 0 preempted 7', '20 7 sleep 0', '30 - wakes 7', '40 0 preempted 7']);
    expect(profile.events.map(({ samples }) => samples.length)).toEqual([0]);
    expect(profile.warnings).toEqual([expect.stringContaining('no samples of CPU time')]);
  });

  test.each([
    ['no switches', ['sys_enter', 'sys_exit'], []],
    [
      'only the switches that a filter let through',
      ['sched_switch', 'sys_enter', 'sys_exit'],
      [leave(0, 0, RUNNING, 7)],
    ],
  ])('with %s, a thread that comes back to a CPU in its next call has made two', async (_, names, switches) => {
    const profile = await read(
      new TracepointWriter(names)
        .fire(...switches, enter(1e6, 7, READ), exit(4e6, 7, READ, 2))
        .fire(exit(2e6, 7, READ, 1, onCpu1), enter(2.5e6, 7, READ, undefined, onCpu1)),
    );
    expect(wholeCallsOf(profile)).toMatchObject([
      { durationNs: 1e6, result: 1 },
      { durationNs: 1.5e6, result: 2 },
    ]);
  });

  test('keeps as samples the entries that have no exits', async () => {
    const profile = await read(new TracepointWriter(['sys_enter']).fire(enter(0, 7, READ)));
    expect(profile.events.map(({ name, samples }) => [name, samples.length])).toEqual([['raw_syscalls:sys_enter', 1]]);
    expect(profile.tables.syscalls).toBeUndefined();
  });

  test('pairs nothing of which perf kept only some firings', async () => {
    const writer = withCalls().fire(enter(0, 7, READ), exit(9, 7, READ));
    writer.isByFrequency = true;
    const { tables, warnings } = await read(writer);
    expect(tables.syscalls).toBeUndefined();
    expect(warnings.join()).toContain('only some firings of sched:sched_switch');
  });

  test('reads block requests, and the tracepoints of single calls', async () => {
    const request = { dev: (254 << 20) + 16, nr_sector: 8, sector: 4096, rwbs: 'FWS' };
    const profile = await read(
      new TracepointWriter(['block_rq_issue', 'block_rq_complete', 'sys_enter_newfstat', 'sys_exit_newfstat']).fire(
        ...[fired('sys_enter_newfstat', 0, 7, { fd: 3 }), fired('block_rq_issue', 5, 7, request)],
        ...[fired('block_rq_complete', 25, 0, request, { flags: 8 }), fired('sys_exit_newfstat', 30, 7, {})],
      ),
    );
    expect(wholeRequestsOf(profile)).toMatchObject([
      { disk: '254:16', operation: 'write', bytes: 4096, durationNs: 20 },
    ]);
    expect(wholeCallsOf(profile)).toMatchObject([{ name: 'fstat', durationNs: 30 }]);
  });

  test('follows a thread whose id in perf’s container is another thread’s in the kernel', async () => {
    const profile = await read(
      withCalls().fire(
        ...[{ ...leave(0, 7, ASLEEP, 900), seenAs: 0 }],
        ...[enter(1, 900, READ), exit(2, 900, READ), leave(3, 900, ASLEEP, 7)].map((each) => ({ ...each, seenAs: 7 })),
      ),
    );
    const { thread, target } = profile.tables.scheduler!.columns;
    expect([target[0], target[1]]).toEqual([thread[1], thread[0]]);
    expect(profile.threads[thread[0]].name).toBe('task7');
    expect(profile.tables.syscalls!.columns.thread[0]).toBe(thread[1]);
  });

  test('reads the switch records of whole CPUs', async () => {
    const writer = new TracepointWriter(['sched_waking']);
    const change = (timeNs: number, from: number, misc: number, to: number, seenAs = from) =>
      writer
        .other(RecordType.SWITCH_ON_CPU, misc, { timeNs, tid: seenAs }, writer.int(4, to, to))
        .other(RecordType.SWITCH_ON_CPU, IN, { timeNs: timeNs + 1, tid: to }, writer.int(4, from, from));
    change(0, 0, OUT, 7);
    change(10, 7, OUT_PREEMPTED, 8);
    change(20, 8, OUT, 7);
    change(30, 7, OUT, 0, -1);
    expect(schedulerLinesOf(await read(writer))).toEqual([
      '0 0 preempted 7',
      '10 7 preempted 8',
      '20 8 sleep 7',
      '30 7 exit 0',
    ]);
  });

  test('passes over the switch records from before perf turned sched_switch on', async () => {
    const writer = withCalls();
    writer.other(RecordType.SWITCH_ON_CPU, IN, { timeNs: 0, tid: 5 }, writer.int(4, 0, 0));
    const profile = await read(writer.fire(leave(100, 0, RUNNING, 7), leave(110, 7, ASLEEP, 0)));
    expect([schedulerLinesOf(profile), profile.recording.durationNs]).toEqual([
      ['0 0 preempted 7', '10 7 sleep 0'],
      10,
    ]);
  });

  test('gives the last records of a compressed recording, which the inflater holds back', async () => {
    const [writer, inner] = [withCalls(), withCalls().fire(enter(0, 7, READ), exit(1, 7, READ), enter(2, 7, READ))];
    const [RAW_BLOCK, RUN_BLOCK, PADDING] = [0, 2, 60_000];
    const blocks = inner.records.slice(-3).flatMap((record) => {
      record.writeUInt16LE(record.length + PADDING, 6);
      return [
        writer.int(3, record.length * 8 + RAW_BLOCK),
        record,
        writer.int(3, PADDING * 8 + RUN_BLOCK),
        Buffer.of(0),
      ];
    });
    const profile = await read(writer.record(RecordType.COMPRESSED, 0, Buffer.from('28b52ffd0058', 'hex'), ...blocks));
    expect([profile.tables.syscalls!.length, profile.warnings.join()]).toEqual([2, expect.not.stringContaining('cut')]);
  });

  describe('makes no call of two halves', () => {
    const [before, after] = [[leave(0, 0, RUNNING, 7), enter(10, 7, READ)], exit(9e6, 7, READ)];
    const lose = (writer: TracepointWriter, cpu: number) =>
      writer.other(RecordType.LOST, 0, { timeNs: 8e6, cpu }, writer.int(8, 1, 2));

    test('across lost records', async () => {
      const profile = await read(lose(withCalls().fire(...before), 0).fire(after));
      expect([wholeCallsOf(profile), profile.recording.losses]).toEqual([[], [{ cpu: 0, fromNs: 10, toNs: 8e6 }]]);
    });

    test('on another CPU, unless switches show that the thread stayed', async () => {
      const calls = new TracepointWriter(['sys_enter', 'sys_exit']).fire(before[1], after);
      expect(wholeCallsOf(await read(lose(calls, 1)))).toEqual([]);
      expect(wholeCallsOf(await read(lose(withCalls().fire(...before, after), 1)))).toHaveLength(1);
    });

    test('where -C left a CPU out', async () => {
      const slept = [...before, leave(20, 7, ASLEEP, 0), leave(8e6, 0, RUNNING, 7), after];
      const callsWith = async (cpus: string) => {
        const writer = withCalls().command(`perf record -C ${cpus} -- make -C 1`);
        return wholeCallsOf(await read(writer.fire(...slept))).length;
      };
      expect([await callsWith('0'), await callsWith('0-1')]).toEqual([0, 1]);
    });
  });

  test.each([
    ['x86_64', 257, 'openat'],
    ['x86_64', 1024 + 295, 'openat'],
    ['aarch64', 56, 'openat'],
    ['ppc64le', 286, 'openat'],
  ])('on %s, call %i is %s', async (architecture, number, name) => {
    const writer = withCalls();
    writer.feature(6, writer.int(4, 8), writer.text(architecture));
    // Only a 32-bit program has its vDSO this low.
    const vdsoAt = number >= 1024 ? 0xf7f00000 : 0x7ffff7f00000;
    writer.other(
      RecordType.MMAP,
      2,
      { tid: 7 },
      writer.int(4, 7, 7),
      writer.int(8, vdsoAt, 4096, 0),
      writer.text('[vdso]'),
    );
    const profile = await read(writer.fire(enter(1, 7, number % 1024, [3, 4]), exit(2, 7, number % 1024)));
    expect(wholeCallsOf(profile).map((call) => call.name)).toEqual([name]);
    expect(syscallNamer(architecture)(number)).toBe(name);
  });

  test('survives any damage', async () => {
    const whole = withCalls()
      .fire(enter(1, 7, READ), leave(2, 7, ASLEEP, 0), wake(3, 0, 7), exit(4, 7, READ))
      .pipe();
    const changes = fc.array(fc.tuple(fc.integer({ min: 16, max: whole.length - 1 }), fc.nat(255)), { maxLength: 8 });
    await fc.assert(
      fc.asyncProperty(changes, async (list) => {
        const bytes = Buffer.from(whole);
        for (const [at, value] of list) bytes[at] = value;
        const profile = await profileOf({ name: 'perf.data', bytes }).catch(
          (error) => void expect(error).toBeInstanceOf(InputError),
        );
        for (const time of profile?.tables.scheduler?.columns.timeNs ?? []) expect(time).toBeGreaterThanOrEqual(0);
      }),
      { seed: 1, numRuns: 150 },
    );
  });
});
