import fc from 'fast-check';
import { afterEach, describe, expect, it, vi } from 'vitest';
import { InputError, LimitError } from '@/lib/base/errors';
import { frameAddress } from '@/lib/profile/profile';
import {
  essenceOf,
  importChecked,
  jsonOf,
  pasted,
  profileOf,
  rowsOf,
  savedForms,
  stacksOf,
} from '@/tests/support/importers';
import { loadReport } from '@/tests/support/reports';
import { parseFrame, parseUntimed, parseWho } from './fields';

const TEXT = `# hostname : db1
# arch : x86_64
journal writer   141 [000]    21.306548:   10101010 cpu-clock: 
\tffffffffb6e8eb93 vfs_write+0x103 ([kernel.kallsyms])
\t           fed0a write+0x3a (/usr/lib/libc.so.6)
\t            14c8 [unknown] (/opt/my app/orders)

swapper     0 [001]    21.316548:   10101010 cpu-clock: 
\tffffffffb6e8eb10 net_rx_action+0x10 ([kernel.kallsyms])
\tffffffffb6e8ec10 __do_softirq+0x10 ([kernel.kallsyms])
\tffffffffb6e8ed10 do_idle+0x10 ([kernel.kallsyms])

dd   150 [001]    21.326548:   20202020 cpu-clock: 
\t    7f0000005010 [unknown] (/tmp/perf-149.map)
\t               0 [unknown] ([unknown])
\tffffffffffffff00 [unknown] ([unknown])

swapper     0 [000]    22.306548:   10101010 cpu-clock: 
\tffffffffb6e8ed10 do_idle+0x10 ([kernel.kallsyms])

`;
const UNTIMED = TEXT.replace(/ \[\d+\] +[\d.]+: +\d+/g, '');
const FLAT = `              dd   150 [001]    21.326548:     250000 cycles:u:      7f0000005010 read+0x1 (/lib/libc.so.6)
              dd   150 [001]    21.336548:     250000 cycles:u:  ffffffffb6e8eb93 vfs_read+0x3 ([kernel.kallsyms])
`;
const load = (text: Uint8Array | string) => loadReport(pasted(text));

afterEach(() => vi.unstubAllEnvs());

describe('perf script', () => {
  it('gives states, weights, threads and times', async () => {
    const report = await importChecked('perf-script', TEXT);
    expect(stacksOf(report)).toEqual({
      'SYS ?no-symbols > write > vfs_write': 1,
      'INTR do_idle > __do_softirq > net_rx_action': 1,
      'USER ?unresolved-upstream > ?unresolved-upstream > ?jit': 1,
      'IDLE do_idle': 1,
    });
    const json = await jsonOf(report);
    expect(json).toMatchObject({
      durationSeconds: 1,
      host: { hostname: 'db1' },
      stateWeights: { USER: 20202020 },
      warnings: [],
    });
    expect(json.functions.filter((row: any) => row.state === 'USER').map((row: any) => row.space)).toEqual(['user']);
  });

  it('keeps an unknown frame’s address and object, and names it from a JIT map attached later', async () => {
    const { frames, labels } = await profileOf(pasted(TEXT));
    const frame = frames.label.findIndex((label) => labels[label].object === '/opt/my app/orders');
    expect([frameAddress(frames, frame), labels[frames.label[frame]].addressKind]).toEqual([0x14c8n, 'file-offset']);
    const report = await loadReport(pasted(TEXT), [{ name: 'perf-149.map', bytes: '7f0000005000 40 hot loop\n' }]);
    expect(Object.keys(stacksOf(report))).toContainEqual(expect.stringMatching(/^USER .* > hot loop$/));
  });

  describe.each(Object.entries({ chains: TEXT, 'no times': UNTIMED, 'no chains': FLAT }))('with %s', (_, text) => {
    it.each(Object.entries(savedForms(text)))('reads the same with %s', async (_, saved) => {
      expect(essenceOf(await load(saved))).toEqual(essenceOf(await load(text)));
    });
  });

  describe('named from kallsyms, maps and a JIT map', () => {
    const text =
      'w 15 1.000000: cycles:\n\tffffffff81000110 [unknown] ([unknown])\n\t    7f0000005010 [unknown] ([unknown])\n\t    7f0000001010 [unknown] ([unknown])\n';
    const files = {
      kallsyms: 'ffffffff81000000 T _stext\nffffffff81000200 T _etext\nffffffff81000100 T vfs_read\n',
      maps: '/proc/15/maps\n7f0000005000-7f0000006000 rwxp 00000000 00:00 0\n7f0000001000-7f0000002000 r-xp 00001000 08:01 12   /opt/my app/w\n',
      'perf-15.map': '7f0000004000 40 cold\n7f0000005000 40 hot loop\n',
    };
    const loadWith = (save: (text: string) => Uint8Array | string) =>
      loadReport(
        pasted(text),
        Object.entries(files).map(([name, contents]) => ({ name, bytes: save(contents) })),
      );

    it.each(Object.keys(savedForms('')))('reads them the same with %s', async (form) => {
      expect(stacksOf(await loadWith((contents) => savedForms(contents)[form]))).toEqual({
        'SYS ?no-symbols > hot loop > vfs_read': 1,
      });
    });

    it('counts their unreadable lines', async () => {
      const { names } = await loadWith((contents) => `${contents}what is this\n`);
      expect(names.warnings.filter((warning) => warning.includes('1 line could not be read'))).toHaveLength(3);
    });
  });

  it('counts and shows the lines that it cannot read', async () => {
    const lines = TEXT.split('\n');
    const damaged = [
      lines[4],
      '',
      ...lines.slice(2, 7),
      'Check IO/CPU overload!',
      ...lines.slice(7, 19),
      '\tffffffffb6e8ed10 do_i',
    ].join('\n');
    const report = await load(damaged);
    expect(report.profile.warnings).toEqual([
      expect.stringMatching(/3 lines could not be read \(line 1: .*line 8: "Check IO/),
    ]);
    expect(stacksOf(report)).toEqual(stacksOf(await load(TEXT)));
  });

  it('reads a chain that it has seen before as it did the first time', async () => {
    const callers = '\t    7f0000001010 [unknown] (/lib/a.so)\n\t            1020 main (/bin/w)\n';
    const sample = (pid: number, leaf: string, more = '') =>
      `w ${pid} 1.000000: cycles:\n\t${leaf}\n${callers}${more}\n`;
    const [user, kernel] = ['1030 f (/bin/w)', 'ffffffff81000010 g ([kernel.kallsyms])'];
    const samples = [sample(1, user), sample(2, user), sample(1, kernel), sample(1, user, '\t???\n')].join('');
    const { events, stacks, frames, warnings } = await profileOf(pasted(samples + samples));
    const stack = [...events[0].samples.stack];
    expect(stack.slice(4)).toEqual(stack.slice(0, 4));
    const caller = stack.slice(0, 3).map((leaf) => stacks.frame[stacks.parent[leaf]]);
    expect(caller.map((frame) => [frames.addressSpace[frame], frames.flags[frame]])).toEqual([
      [0, 1],
      [1, 1],
      [0, 0],
    ]);
    expect(warnings).toEqual([expect.stringMatching(/2 lines could not be read \(line 20: .*line 41: /)]);
  });

  it.each([
    ['with times', (who, cpu, at) => `${who} [00${cpu}] 1.00000${at}: cycles:  401000 f+0x1 (/bin/w)\n`],
    ['without', (who, cpu) => `${who} [00${cpu}] cycles:  401000 f+0x1 (/bin/w)\n`],
  ])('puts a thread under its process’s name of the moment, on whichever CPU, %s', async (_, line) => {
    const names = ['sh', 'worker', 'app', 'worker', 'worker', 'sh', 'worker'];
    const lines = names.map((name, at) => line(`${name} 7/${name === 'worker' ? 8 : 7}`, Number(at === 4), at));
    const { events, threads, processes } = await profileOf(pasted(lines.join('')));
    const named = Array.from(events[0].samples.thread, (thread) => processes[threads[thread].process].name);
    expect(named).toEqual(['sh', 'sh', 'app', 'app', 'app', 'sh', 'sh']);
  });

  it('keeps events apart, and perf’s other records out', async () => {
    const profile = await profileOf(
      pasted(`  w 15 [000] 1.000000: PERF_RECORD_COMM exec: w:15/15
  w 15 [000] 1.000001: sched:sched_switch: prev_comm=w prev_pid=15 ==> next_comm=a (b)
  w 15 [000] 1.000002: PERF_RECORD_LOST lost 7
  w 15 [000] 1.000003:          1 page-faults:      7f0000005010 main+0x1 (/bin/w)
`),
    );
    expect(profile.events.map(({ name, samples }) => [name, ...samples.state])).toEqual([
      ['sched:sched_switch', 1],
      ['page-faults', 0],
    ]);
    expect(profile.recording.lostRecords).toBe(7);
  });

  it('gives a line that recurs its own event, state, thread and period', async () => {
    const ends = [
      'cycles:  ffffffff81000110 vfs_read+0x10 ([kernel.kallsyms])',
      'page-faults:      7f0000005010 main+0x1 (/bin/w)',
    ];
    const lines = [1, 2, 3, 4, 5, 6].map((at) => `  w ${at} [000] 1.00000${at}:         ${at}0 ${ends[at % 2]}\n`);
    const report = await importChecked('perf-script', lines.join(''));
    const rows = report.profile.events.map((event) =>
      rowsOf(report, event).map(
        ({ state, functions, thread, value }) => `${state} ${functions[0].name} ${thread.tid} ${value}`,
      ),
    );
    expect(rows).toEqual([
      ['USER main 1 10', 'USER main 3 30', 'USER main 5 50'],
      ['SYS vfs_read 2 20', 'SYS vfs_read 4 40', 'SYS vfs_read 6 60'],
    ]);
  });

  it('counts inlined calls for their function, and keeps source lines', async () => {
    const report = await importChecked(
      'perf-script',
      `w 15 1.000000: cycles: 
\t            1158 mix+0x8
  w.c:6 (inlined)
\t            1158 leaf+0x8 (/bin/w)
  w.c:7
\t           27304 __libc_start_main_impl+0x84
  libc-start.c:360 (inlined)
\t            1080 _start+0x20 (/bin/w)
  w[1080]
`,
    );
    expect(stacksOf(report)).toEqual({ 'USER _start > __libc_start_main_impl > leaf > mix': 1 });
    expect((await jsonOf(report)).functions[0]).toMatchObject({ name: 'leaf', object: '/bin/w', self: 1 });
    expect(report.names.sourceFiles).toContain('w.c');
  });

  it('marks a name that perf stretched past the end of a module', async () => {
    const report = await load(
      'w 15 1.000000: cycles: \n\tffffffffc0004fbe cleanup_module+0x4fbe (/lib/modules/6.1/acme-crypt.ko)\n',
    );
    expect((await jsonOf(report)).functions).toMatchObject([
      { name: 'cleanup_module', object: 'acme_crypt', unverified: true },
    ]);
  });

  it('is refused past the limits on stack depth and line length', async () => {
    vi.stubEnv('TICKSCOPE_MAX_STACK_DEPTH', '2');
    await expect(load(TEXT)).rejects.toThrow(/stack depth/);
    vi.stubEnv('TICKSCOPE_MAX_LINE_BYTES', '20');
    await expect(load(FLAT)).rejects.toThrow(LimitError);
  });

  it('gives a report or a message, whatever is cut out of it', async () => {
    const property = fc.asyncProperty(
      fc.constantFrom(TEXT, UNTIMED, FLAT),
      fc.nat(900),
      fc.nat(60),
      fc.string(),
      (text, at, cut, put) =>
        load(text.slice(0, at) + put + text.slice(at + cut)).then(
          ({ profile }) => profile.events.length > 0,
          (error) => error instanceof InputError,
        ),
    );
    await fc.assert(property, { seed: 6, numRuns: 150 });
  });
});

describe('the fields of perf script', () => {
  it.each([
    ['[IO pool 2] 310 [001]', { comm: '[IO pool 2]', pid: null, tid: 310, cpu: 1 }],
    ['t 311', { comm: 't', tid: 311, cpu: null }],
    ['  kworker/0:1 27409/28744 [000] K ', { comm: 'kworker/0:1', pid: 27409, tid: 28744, cpu: 0 }],
    ['w 15 [002] 2026-12-25 09:00:00.123456', { comm: 'w', tid: 15, cpu: 2 }],
    [':-1    -1 [-01]', { comm: '', tid: -1, cpu: null }],
    ['Thread U', { comm: 'Thread U', tid: null }],
  ])('reads %j', (text, who) => expect(parseWho(text)).toMatchObject(who));

  it.each([
    ['9c10 A.run(int) ([JIT code area])', { symbol: 'A.run(int)', object: '[JIT code area]' }],
    ['9c20 f (/a/b.so (deleted))', { symbol: 'f', object: '/a/b.so (deleted)' }],
    ['9c20 Rule::match (tier 2)', { symbol: 'Rule::match (tier 2)', object: null }],
    ['9c20  (/lib/libc.so)', { symbol: null, object: '/lib/libc.so' }],
    ['d70 _start+0xffff018fd5dce000 (/lib/ld.so)', { symbol: '_start' }],
    ['7f00009c20 f+0x4 (/a.so+0x9c20) insn: 48 89', { symbol: 'f', offset: 4, object: '/a.so', objectOffset: '9c20' }],
  ])('reads the frame %j', (text, frame) => expect(parseFrame(text)).toMatchObject(frame));

  it.each([
    ['worker 2   140 cpu-clock:', { comm: 'worker 2', tid: 140, period: -1, event: 'cpu-clock' }],
    ['w 15627    5000000', { comm: 'w', tid: 15627, period: 5000000, event: null }],
    ['15680            401136 main', { tid: 15680, period: -1, frame: { address: '401136', symbol: 'main' } }],
  ])('reads %j without a time', (text, fields) => expect(parseUntimed(text)).toMatchObject(fields));
});
