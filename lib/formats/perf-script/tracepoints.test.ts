import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { InputError } from '@/lib/base/errors';
import { argumentOf } from '@/lib/profile/calls';
import { CallFlag } from '@/lib/profile/event-kinds';
import { pasted, profileOf, savedForms } from '@/tests/support/importers';
import { schedulerLinesOf, wholeCallsOf, wholeRequestsOf } from '@/tests/support/tracepoints';

const HEADER = '# captured on : Mon Jan  5 10:00:00 2026\n# arch : x86_64\n';
const AT = 'ffffffff9aba37f3 [unknown] ([kernel.kallsyms])';
const line = (tid: number, microseconds: number, text: string, cpu = 0) =>
  `  a b ${tid} [00${cpu}] ${(1 + microseconds / 1e6).toFixed(6)}: ${text}\n`;
const enter = (at: number, tid = 7) =>
  line(tid, at, `raw_syscalls:sys_enter: NR 0 (3, 7ffd00001000, 1, 0, 0, 0) ${AT}`);
const exit = (at: number, tid = 7) => line(tid, at, `raw_syscalls:sys_exit: NR 0 = -11 ${AT}`);
const leave = (at: number, tid: number, state: string, next: number) =>
  line(
    tid,
    at,
    `sched:sched_switch: prev_comm=a b prev_pid=${tid} prev_prio=120 prev_state=${state} ==> next_comm=c pid=1 next_pid=${next} next_prio=120`,
  );
const wake = (at: number, tid: number, woken: number, cpu = 0) =>
  line(tid, at, `sched:sched_waking: comm=x pid=${woken} prio=120 target_cpu=00${cpu}`);
const read = (...lines: string[]) => profileOf(pasted(HEADER + lines.join('')));

const WHOLE = [
  ...[leave(0, 0, 'R', 7), enter(1), line(7, 2, 'block:block_rq_issue: 254,16 WS 1024 () 18434 + 2 0x2,0,4 [a b]')],
  ...[leave(3, 7, 'D', 8), line(8, 4, `irq:irq_handler_entry: irq=28 name=virtio2 req.0 ${AT}`)],
  line(8, 5, 'block:block_rq_complete: 254,16 WS () 18434 + 2 0x2,0,4 [0]'),
  ...[line(8, 6, 'irq:irq_handler_exit: irq=28 ret=handled'), wake(7, 8, 7), leave(8, 8, 'R+', 7), exit(9)],
];

describe('tracepoints in perf script’s text', () => {
  test('fill the tables, however the text was saved', async () => {
    const text = HEADER + WHOLE.join('');
    for (const bytes of [text, ...Object.values(savedForms(text))]) {
      const profile = await profileOf(pasted(bytes));
      expect(wholeCallsOf(profile)).toEqual([{ tid: 7, name: 'read', durationNs: 8000, error: 11, result: 0 }]);
      expect(wholeRequestsOf(profile)).toMatchObject([{ disk: '254:16', bytes: 1024, durationNs: 3000, tid: 7 }]);
      expect(schedulerLinesOf(profile)).toEqual([
        '0 0 preempted 7',
        '3000 7 blocked 8',
        '7000 8 wakes 7',
        '8000 8 preempted 7',
      ]);
      expect(profile.tables.interrupts!.texts!.name).toEqual(['virtio2 req.0']);
      expect(profile.events.map(({ samples }) => samples.length)).toEqual([0]);
    }
  });

  test('reads the form of libtraceevent’s plug-in', async () => {
    const profile = await read(
      line(0, 0, 'sched:sched_switch: swapper/0:0 [120] R ==> a:b:7 [120]'),
      line(7, 1, 'sched:sched_wakeup: kworker/0:1:9 [120] success=1 CPU:000'),
      line(7, 2, 'sched:sched_switch: a:b:7 [120] S ==> kworker/0:1:9 [120]'),
    );
    expect(schedulerLinesOf(profile)).toEqual(['0 0 preempted 7', '1000 7 wakes 9', '2000 7 sleep 9']);
    expect(profile.threads.at(-1)!.name).toBe('kworker/0:1');
  });

  test('gives no waker to a wakeup inside an interrupt, or between two calls, and doubts the rest', async () => {
    const soft = (at: number, side: string) => line(7, at, `irq:softirq_${side}: vec=3 [action=NET_RX]`);
    const lines = [leave(0, 0, 'R', 7), enter(1), soft(2, 'entry'), soft(3, 'exit'), wake(4, 7, 8)];
    const profile = await read(...lines, soft(5, 'entry'), wake(6, 7, 9), soft(7, 'exit'), exit(8), wake(9, 7, 10));
    expect(schedulerLinesOf(profile).slice(1)).toEqual(['4000 7 wakes 8', '6000 - wakes 9', '9000 - wakes 10']);
    expect(profile.warnings.join()).toContain('which wakeups came from interrupts');
  });

  test('reads single calls in each form that perf prints', async () => {
    const { tables, resources } = await read(
      line(7, 0, 'syscalls:sys_enter_write: [FAILED TO PARSE] __syscall_nr=1 fd=5 buf=0x10 count=1 __buf_val=a=9'),
      line(7, 1, 'syscalls:sys_exit_write: 0xffffffffffffffe0'),
      line(7, 2, 'syscalls:sys_enter_futex: op=FUTEX_WAIT|FUTEX_PRIVATE_FLAG uaddr=0x5000 val=0x00000002 utime=0x0'),
      line(7, 3, 'syscalls:sys_exit_futex: 0x0'),
      line(7, 4, 'syscalls:sys_enter_futex: uaddr: 0x00006000, op: 0x00000080, val: 0x00000002, utime: 0x00000000'),
      line(7, 5, 'syscalls:sys_exit_futex: 0x0'),
    );
    const { error, flags } = tables.syscalls!.columns;
    expect([argumentOf(tables.syscalls!, 0, 0), error[0]]).toEqual([5, 32]);
    expect([...flags.subarray(1)]).toEqual(Array(2).fill(CallFlag.WAITS | CallFlag.MUTEX));
    expect(resources.slice(1)).toMatchObject([{ address: 0x5000 }, { address: 0x6000 }]);
  });

  test('says what to print where the fields or the architecture are missing', async () => {
    const bare = await read(line(7, 0, 'sched:sched_switch: '));
    expect([bare.events[0].samples.length, bare.warnings.join()]).toEqual([
      1,
      expect.stringContaining('event and trace'),
    ]);
    const headless = await profileOf(pasted(enter(0) + exit(1)));
    expect(wholeCallsOf(headless)[0].name).toBe('syscall 0');
    expect(headless.warnings.join()).toContain('Print it with --header');
  });

  describe('makes no call of two halves', () => {
    const around = (...lines: string[]) => [exit(0, 9), enter(200_000), ...lines, exit(900_000), exit(1_200_000, 9)];

    test('but pairs them where nothing is missing', async () => {
      expect(wholeCallsOf(await read(...around()))).toHaveLength(1);
    });

    test('across records that perf says it lost', async () => {
      const profile = await read(...around(line(7, 800_000, 'PERF_RECORD_LOST lost 7')));
      expect([wholeCallsOf(profile), profile.recording.losses]).toEqual([[], [{ cpu: 0, fromNs: 2e8, toNs: 8e8 }]]);
    });

    test('where another thread’s exit is missing', async () => {
      const profile = await read(...around(enter(300_000, 8), enter(400_000, 8)));
      expect([wholeCallsOf(profile), profile.warnings.join()]).toEqual([[], expect.stringContaining('have no exit')]);
    });

    test('where a thread was woken for a CPU that has no lines', async () => {
      const callsWith = async (cpu: number) =>
        wholeCallsOf(
          await read(...around(leave(300_000, 7, 'S', 0), wake(400_000, 0, 7, cpu), leave(800_000, 0, 'R', 7))),
        );
      expect([(await callsWith(0)).length, (await callsWith(1)).length]).toEqual([1, 0]);
    });
  });

  test('survives any cut of its lines', async () => {
    const cuts = fc.array(fc.nat(170), { minLength: WHOLE.length, maxLength: WHOLE.length });
    await fc.assert(
      fc.asyncProperty(cuts, async (lengths) => {
        const profile = await read(...WHOLE.map((each, at) => `${each.slice(0, 30 + lengths[at])}\n`)).catch(
          (error) => void expect(error).toBeInstanceOf(InputError),
        );
        for (const { durationNs } of profile ? wholeCallsOf(profile) : []) expect(durationNs).toBe(8000);
      }),
      { seed: 1, numRuns: 80 },
    );
  });
});
