import { describe, expect, it } from 'vitest';
import { objectPathOf } from '@/lib/profile/report';
import { jsonOf, pasted, stacksOf } from '@/tests/support/importers';
import { loadReport } from '@/tests/support/reports';

const load = (text: string) => loadReport(pasted(text));
const block = (frames: string[], figure: number, task = 'app (7)') =>
  `${frames.map((frame) => `    ${frame}\n`).join('')}    -                ${task}\n        ${figure}\n\n`;

const SAMPLING = 'Sampling at 49 Hertz of all threads by user + kernel stack for 5 secs.\n\n';
const TRACING = 'Tracing off-CPU time (us) of all threads by user + kernel stack... Hit Ctrl-C to end.\n^C\n';
const ASLEEP = ['finish_task_switch.isra.0', 'schedule', 'do_syscall_64', 'poll', 'main'];

describe('bcc', () => {
  it.each([
    ['a divider', ['nic_send', '--', 'main']],
    ['annotations', ['nic_send_[k]', 'main']],
    ['modules and offsets', ['nic_send+0x1c [kernel]', 'main+0x2c [app]']],
    ['addresses', ['0xffffffffc0a01234   nic_send', '0x0000000000401100 main']],
    [
      'libbpf’s verbose form',
      ['#0  0xffffffffc0a01234 nic_send+0x1c', '#1  0x0000000000401100 main+0x2c (/bin/app+0x1100)'],
    ],
    ['user frames first', ['0000000000401100 main', 'ffffffffc0a01234 nic_send']],
    ['Python’s bytes', ["b'nic_send'", '--', "b'main'"]],
  ])('tells kernel from user code by %s', async (_, frames) => {
    const report = await load(SAMPLING + block(frames, 3));
    expect(stacksOf(report)).toEqual({ 'SYS main > nic_send': 3 });
    expect(report.profile.warnings).toEqual([]);
  });

  it('has idle time, and says what the tool lost', async () => {
    const lost = block(['[Missed Kernel Stack]', '[unknown]', '[unknown] [libc.so.6]'], 2);
    const report = await load(
      `${SAMPLING}${block(['intel_idle'], 9, 'swapper/1 (0)')}${lost}WARNING: 2 stack traces could not be displayed.\n`,
    );
    expect(stacksOf(report)).toEqual({
      'IDLE intel_idle': 9,
      'SYS ?unresolved-upstream > ?unresolved-upstream > ?unresolved-upstream': 2,
    });
    expect(report.names.functions.map((func) => objectPathOf(report.names, func))).toContain('libc.so.6');
    expect(report.profile.warnings).toEqual([
      expect.stringContaining('2 stack traces could not'),
      expect.stringContaining('--stack-storage-size'),
    ]);
  });

  it('keeps time off the CPU apart from samples', async () => {
    const report = await load(TRACING + block(ASLEEP, 5_000_000) + SAMPLING + block(['work', 'main'], 3));
    expect(await jsonOf(report)).toMatchObject({ event: 'cpu-clock', samples: 3, warnings: [] });
    expect(await jsonOf(report, 'event=off-cpu')).toMatchObject({
      weightUnit: 'nanoseconds',
      functions: expect.arrayContaining([expect.objectContaining({ name: 'poll', totalWeight: 5e9 })]),
    });
  });

  it('knows waiting without its banner, and finds no fault with the CPU in it', async () => {
    const text = Array.from({ length: 200 }, (_, at) => block(['[unknown]', ...ASLEEP], 900, `app (${at + 1})`)).join(
      '',
    );
    expect(await jsonOf(await load(text))).toMatchObject({
      event: 'off-cpu',
      findings: [],
      warnings: [expect.stringContaining('microseconds off the CPU')],
    });
  });

  it('reads the sleeper of offwaketime, and the waker of wakeuptime', async () => {
    const offwake = `Tracing blocked time (us) by user + kernel off-CPU and waker stack for 5 secs.\n
    waker:           feeder 9\n    write\n    try_to_wake_up\n    --               --
    finish_task_switch\n    do_syscall_64\n    read\n    target:          app 7\n        40\n`;
    const report = await load(offwake);
    expect(stacksOf(report)).toEqual({ 'SYS read > do_syscall_64 > finish_task_switch': 1 });
    expect(report.profile.processes).toEqual([{ pid: 7, name: 'app' }]);

    const wakeup = await load(`Tracing blocked time (us) by kernel stack\n
    target:          app\n    ffffffff810df082 try_to_wake_up\n    ffffffff81200000 pipe_write\n    waker:           feeder\n        40\n`);
    expect(stacksOf(wakeup)).toEqual({ 'SYS pipe_write > try_to_wake_up': 1 });
    expect(await jsonOf(wakeup)).toMatchObject({ event: 'waking', warnings: [] });
  });

  it('reads the calls of stackcount', async () => {
    const report = await load(
      'Tracing 1 functions for "submit_bio"... Hit Ctrl-C to end.\n^C\n  submit_bio\n  do_syscall_64\n  fsync\n    app [7]\n    12\n\nDetaching...\n',
    );
    expect(stacksOf(report)).toEqual({ 'SYS fsync > do_syscall_64 > submit_bio': 12 });
    expect(await jsonOf(report)).toMatchObject({ event: 'calls of submit_bio', warnings: [] });
  });

  it('reads only the last list of memleak', async () => {
    const list = (bytes: number) =>
      `[11:16:33] Top 10 stacks with outstanding allocations:\n\t${bytes} bytes in 5 allocations from stack\n\t\tgrow+0x6d [app]\n\t\tmain+0x10 [app]\n`;
    expect(await jsonOf(await load(`Attaching to pid 7, Ctrl+C to quit.\n${list(80)}${list(160)}`))).toMatchObject({
      samples: 5,
      stateWeights: { USER: 160 },
      warnings: [],
    });
  });

  it('counts the lines of a stack that has no figure', async () => {
    const report = await load(`${SAMPLING}    a\n    -                app (7)\n${block(['b'], 2)}    cut\n`);
    expect(stacksOf(report)).toEqual({ 'USER b': 2 });
    expect(report.profile.warnings).toEqual([expect.stringContaining('3 lines could not be read')]);
  });

  it('leaves folded stacks under a banner to their importer', async () => {
    expect((await load(`${SAMPLING}app;main;work 3\n`)).profile.format).toBe('folded');
  });
});

describe('bpftrace', () => {
  const stack = (...frames: string[]) => `\n${frames.map((frame) => `    ${frame}\n`).join('')}`;
  const KERNEL = stack('vfs_read+12', 'entry_SYSCALL_64_after_hwframe+118');

  it('finds the kernel’s stack wherever it stands in the key', async () => {
    const report = await load(
      `Attached 1 probe\n@[app, 7, ${stack('read+20')}, ${KERNEL}]: 4\n@[app, 7, ${stack('work+1')}, ]: 6\n`,
    );
    expect(stacksOf(report)).toEqual({ 'SYS read > entry_SYSCALL_64_after_hwframe > vfs_read': 4, 'USER work': 6 });
    expect(report.profile.threads.map(({ name }) => name)).toEqual(['app 7']);
  });

  it('counts an empty kernel stack as user time without a frame', async () => {
    expect(stacksOf(await load(`@[]: 30\n@[${KERNEL}]: 4\n`))).toMatchObject({ 'USER ?no-stack': 30 });
  });

  it('reads the perf mode, inlined calls, source lines and bare addresses', async () => {
    const report = await load(
      `@[${stack('401100 work+4 (/bin/app)', '7f11aa004e03 0x7f11aa004e03 ([unknown])')}]: 1
@[${stack('[inlined] add+0@/src/a.c:3', 'main+9@/src/a.c:20', '0x7f11aa004e03')}]: 2\n`,
    );
    expect(stacksOf(report)).toEqual({
      'USER ?unresolved-upstream > work': 1,
      'USER ?unresolved-upstream > main > add': 2,
    });
    expect(report.names.sourceFiles).toEqual(['/src/a.c']);
    expect(report.profile.warnings).toEqual([expect.stringContaining('counts as USER')]);
  });

  it('makes an event of each map, and never opens on waiting', async () => {
    const asleep = stack('finish_task_switch+1', 'schedule+2');
    const report = await load(
      `@ns[${asleep}]: 9000\n@ns[${stack('__schedule+7')}]: 1\n@cpu[${KERNEL}]: 4\n@start[7]: 1\n`,
    );
    expect(await jsonOf(report)).toMatchObject({
      event: '@cpu',
      events: [{ name: 'off-cpu @ns' }, { name: '@cpu', samples: 4 }],
      warnings: [expect.stringContaining('@start has no stacks'), expect.stringContaining('not of CPU samples')],
    });
  });

  it('warns of a map that was printed twice, and refuses histograms', async () => {
    const { profile } = await load(`@[${KERNEL}]: 4\n@[${KERNEL}]: 9\n`);
    expect(profile.warnings).toEqual([expect.stringContaining('printed more than once')]);
    await expect(load(`@us[${KERNEL}]:\n[1K, 2K)  3 |@@@|\n`)).rejects.toThrow(/no stack with a count.*5 lines/);
  });
});
