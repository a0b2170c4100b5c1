import { afterEach, describe, expect, it, vi } from 'vitest';
import { essenceOf, importChecked, jsonOf, pasted, savedForms, stacksOf } from '@/tests/support/importers';
import { loadReport } from '@/tests/support/reports';
import { splitFrames } from './split-frames';

const TEXT = `java;main;App.run_[j];App.add_[i] 2.5
java;main;[libc.so.6];vfs_read_[k] 12
java;[unknown];operator new 2 3
swapper;do_idle_[k] 40
swapper;do_idle_[k];__do_softirq_[k];net_rx_action_[k] 4
`;
const load = (text: Uint8Array | string) => loadReport(pasted(text));

afterEach(() => vi.unstubAllEnvs());

describe('folded stacks', () => {
  it('takes states from the suffixes', async () => {
    const report = await importChecked('folded', TEXT.replace('2.5', '2'));
    expect(stacksOf(report)).toEqual({
      'USER java > main > App.run > App.add': 2,
      'SYS java > main > ?unresolved-upstream > vfs_read': 12,
      'USER java > ?unresolved-upstream > operator new 2': 3,
      'IDLE swapper > do_idle': 40,
      'INTR swapper > do_idle > __do_softirq > net_rx_action': 4,
    });
    expect(await jsonOf(report)).toMatchObject({ samples: 61, durationSeconds: null, cpus: [], warnings: [] });
  });

  it('counts all as USER, and says so, where no frame is marked', async () => {
    expect(await jsonOf(await load('main;work 3'))).toMatchObject({
      states: { USER: 3 },
      warnings: [expect.stringContaining('counts as USER')],
    });
  });

  it.each(Object.entries(savedForms(TEXT)))('reads the same with %s', async (_, saved) => {
    expect(essenceOf(await load(saved))).toEqual(essenceOf(await load(TEXT)));
  });

  it.each([
    [['1,250', '0,5'], [1.25, 0.5], false],
    [['1,250', '1,000,000'], [1250, 1e6], false],
    [['1.234,5', '2'], [1234.5, 2], false],
    [['1e3', '2'], [1000, 2], false],
    [['1,250', '7'], [1250, 7], true],
    [['1,250', '7,000'], [1.25, 7], true],
    [['1.250', '7'], [1250, 7], true],
    [['1.250', '7.000'], [1.25, 7], true],
    [['1.250', '48211'], [1.25, 48_211], true],
    [['1.250', '0.125'], [1.25, 0.125], false],
    [['1.250', '2.000.000'], [1250, 2e6], false],
    [['1,250', '2.5'], [1250, 2.5], false],
    [['12,34,567', '1'], [1_234_567, 1], false],
    [["1'250", '7'], [1250, 7], false],
    [['1 250', '7'], [1250, 7], true],
    [['1\u202f250', '2\u202f000\u202f000'], [1250, 2e6], false],
  ])('reads the counts %j', async (counts, expected, warns) => {
    const { profile } = await load(`a;b_[k] ${counts[0]}\na;c ${counts[1]}\n`);
    expect([...profile.events[0].samples.count!]).toEqual(expected);
    expect(profile.warnings.length > 0).toBe(warns);
  });

  it('keeps a number at the end of a name, where other counts show that none is grouped', async () => {
    expect(stacksOf(await load('pool;worker 1 250\npool;main 48211\n'))).toEqual({
      'USER pool > worker 1': 250,
      'USER pool > main': 48_211,
    });
  });

  it('takes bcc’s divider for the way into the kernel, not for a frame', async () => {
    const text = `app;main;read;-;entry_SYSCALL_64;vfs_read 5
app;main 3
app;[Missed User Stack];-;[Missed Kernel Stack] 2
kworker/0:1;ret_from_fork;kthread 1
`;
    const report = await importChecked('folded', text);
    expect(stacksOf(report)).toEqual({
      'SYS app > main > read > entry_SYSCALL_64 > vfs_read': 5,
      'USER app > main': 3,
      'SYS app > ?unresolved-upstream > ?unresolved-upstream': 2,
      'SYS kworker/0:1 > ret_from_fork > kthread': 1,
    });
    expect(report.profile.warnings).toEqual([expect.stringContaining('--stack-storage-size')]);
  });

  it('does not call waiting CPU time, nor a waker a callee', async () => {
    const report = await load('app;read;schedule;finish_task_switch.isra.0;--;try_to_wake_up;write;feeder 90000\n');
    expect(Object.keys(stacksOf(report))).toEqual(['SYS app > read > schedule > finish_task_switch.isra.0']);
    expect(await jsonOf(report)).toMatchObject({ event: 'off-cpu', findings: [] });
    expect(await jsonOf(await load('app;main;schedule 9\n'))).toMatchObject({ event: 'samples' });
  });

  it('counts a function’s offsets as one function', async () => {
    expect(stacksOf(await load('app;main+44;vfs_read+0x1c/0x90 1\napp;main+60;vfs_read+0x20 2\n'))).toEqual({
      'USER app > main > vfs_read': 3,
    });
  });

  it.each([
    'La/B;::c',
    'La/B$1;.<init>(ILjava/lang/String;[[La/C;)La/D;',
    'La/B;c(I)V',
    'La/B;::c->La/D;::e_[j]',
    'La/B;.c(La/D;La/Cut',
    'La/B;.c(I)Ljava/lang/Cut',
    'core::ptr::drop_in_place<[u8; 32]>',
    'Loop',
  ])('keeps %s whole', (frame) => {
    const frames = ['java', frame, 'Lx/Y;::z', frame, 'Interpreter', frame];
    expect(splitFrames(frames.join(';'))).toEqual(frames);
  });

  it('counts and shows the lines that it cannot read', async () => {
    const { profile } = await load(`Filtering for events of type: cycles\n${TEXT}java;cut_of\njava;main -3\n`);
    expect(profile.warnings).toEqual([
      expect.stringMatching(/3 lines could not be read \(line 1: .*line 7: "java;cut_of"/),
    ]);
  });

  it('does not take a coloured prompt for a stack', async () => {
    expect(stacksOf(await load('\u001b[01;32mroot@db1\u001b[00m:~# ./fold | head -n 5\nmain;work 3\n'))).toEqual({
      'USER main > work': 3,
    });
  });

  it('reads the second count of a comparison', async () => {
    expect(stacksOf(await load('a;b 1 2\na;c 3 4\n'))).toEqual({ 'USER a > b': 2, 'USER a > c': 4 });
  });

  it('takes lines of one frame only from a file that is named as folded', async () => {
    const bytes = 'nr_free_pages 120\nnr_mlock 3\n';
    await expect(load(bytes)).rejects.toThrow(/Tickscope reads/);
    expect(stacksOf(await loadReport({ name: 'a.folded', bytes }))).toEqual({
      'USER nr_free_pages': 120,
      'USER nr_mlock': 3,
    });
  });

  it.each([
    ['trace.folded', 2, 'main'],
    ['out.txt', 30, '[unknown]'],
  ])('reads %s, whose first line is too long to see though it has %d frames', async (name, frames, root) => {
    const template = `${'Outer<'.repeat(20_000 / frames)}int${'>'.repeat(20_000 / frames)}::run`;
    const bytes = `${[root, ...Array(frames - 1).fill(template)].join(';')} 7\n`;
    const { stacks, events } = (await loadReport({ name, bytes })).profile;
    expect([stacks.length, [...events[0].samples.count!]]).toEqual([frames, [7]]);
  });

  it('reads a stack that is longer than what detection sees, up to the limit', async () => {
    const deep = `${'a_long_function_name;'.repeat(9000)}leaf 1\n`;
    expect((await load(deep)).profile.stacks.length).toBe(9001);
    vi.stubEnv('TICKSCOPE_MAX_STACK_DEPTH', '9000');
    await expect(load(deep)).rejects.toThrow(/stack depth/);
  });
});
