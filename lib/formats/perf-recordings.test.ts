import { readFileSync, rmSync, writeFileSync } from 'node:fs';
import { beforeAll, describe, expect, it } from 'vitest';
import type { Report } from '@/lib/profile/report';
import { importChecked, pasted, profileOf, rowsOf, stacksOf, tally } from '@/tests/support/importers';
import { perfCanRecord, perfWorkshop } from '@/tests/support/perf-recording';
import { loadReport } from '@/tests/support/reports';

/** Real recordings of tests/fixtures/perf/workload.c, with perf's own reading of them as the reference. */
describe.skipIf(!perfCanRecord())('what perf records here', () => {
  const { run, path, build } = perfWorkshop();
  const record = (name: string, flags: string, ...command: string[]) => {
    const output = String(
      run(
        'perf',
        'record',
        '-e',
        'cpu-clock',
        '-F',
        '499',
        '--no-bpf-event',
        '-o',
        name,
        ...flags.split(' '),
        '--',
        ...command,
      ),
    );
    if (command.includes('jit')) {
      writeFileSync(path(output.trim().replace('/tmp/', '')), readFileSync(output.trim()));
      rmSync(output.trim());
    }
    return path(name);
  };
  const script = (file: string, ...flags: string[]) => String(run('perf', 'script', '-i', file, ...flags));
  const countIn = (file: string) => script(file, '-F', 'tid', '-G').trim().split('\n').length;
  const leavesOf = (report: Report) =>
    tally(
      rowsOf(report).filter(({ functions }) => /^spin(_second)?$/.test(functions.at(-1)!.name)),
      ({ functions }) => functions.at(-1)!.name,
    );
  const spinStacksOf = (report: Report) => Object.keys(stacksOf(report)).filter((stack) => stack.endsWith('> spin'));
  let first: string, second: string, bare: string, libc: string, forked: string;

  beforeAll(() => {
    first = build('first', '-fno-omit-frame-pointer', '-no-pie', '-g');
    second = build('second', '-fno-omit-frame-pointer', '-no-pie', '-DLEAF=spin_second');
    bare = build('bare', '-fomit-frame-pointer');
    libc = /=> (\S+\/libc\.so\S+)/.exec(String(run('ldd', bare)))![1];
    forked = record('forked.data', '-g --sample-cpu', first, 'fork', second);
  });

  it('names both programs of a fork and exec, though they lie at one address', async () => {
    const report = await importChecked('perf-data', readFileSync(forked), [first, second]);
    const expected = tally(script(forked, '-F', 'ip,sym', '-G').match(/\bspin(_second)?$/gm)!, String);
    expect(Object.keys(expected).sort()).toEqual(['spin', 'spin_second']);
    expect(leavesOf(report)).toEqual(expected);
    const owners = rowsOf(report).filter(({ functions }) => functions.at(-1)!.name === 'spin_second');
    expect(new Set(owners.map(({ thread }) => thread.name))).toEqual(new Set(['second']));
  });

  it('takes the bundle of perf archive as symbols', async () => {
    run('perf', 'archive', forked);
    const report = await loadReport(forked, [`${forked}.tar.bz2`]);
    expect(leavesOf(report)).toEqual(leavesOf(await loadReport(forked, [first, second])));
    expect(report.names.functions.filter(({ name, unverified }) => name === 'spin' && !unverified)).toHaveLength(1);
  });

  it.each([
    '-z',
    '-z --call-graph dwarf',
    '--buildid-mmap -g',
    '-k CLOCK_MONOTONIC -d',
    '--per-thread --no-timestamp -g',
  ])('reads a recording made with %s', async (flags) => {
    const file = record('flags.data', flags, first);
    const report = await loadReport(file, [first]);
    expect(report.profile.events[0].samples.length).toBe(countIn(file));
    expect(leavesOf(report).spin).toBeGreaterThan(countIn(file) / 2);
    if (flags.startsWith('-k'))
      expect(Math.abs(report.profile.recording.startedAtMs! - Date.now())).toBeLessThan(60_000);
  });

  it('reads pipe mode, with a tracepoint’s description between the records', async () => {
    const tracepoint = String(run('perf', 'list', 'sched:sched_process_exec')).includes('sched:')
      ? ['-e', 'sched:sched_process_exec']
      : [];
    writeFileSync(path('piped.data'), run('perf', 'record', '-e', 'cpu-clock', ...tracepoint, '-g', '-o', '-', first));
    const report = await loadReport(path('piped.data'), [first]);
    expect(report.profile.warnings).toEqual([]);
    expect(report.profile.events.reduce((sum, { samples }) => sum + samples.length, 0)).toBe(countIn('piped.data'));
    expect(spinStacksOf(report)).toContainEqual(expect.stringMatching(/main > outer > middle > spin$/));
  });

  it.each(['page-faults/period=1/', '{task-clock,page-faults}:S'])(
    'weighs several events as perf does, with %s',
    async (events) => {
      const file = record('events.data', `-e ${events}`, first);
      const lines = script(file, '-F', 'period,event').trim().split('\n');
      const expected = tally(lines, (line) => /(\S+):\s*$/.exec(line)![1], parseInt);
      for (const input of [file, pasted(script(file))]) {
        const weights = (await profileOf(input)).events.map(({ name, samples }) => [
          name,
          samples.weight!.reduce((a, b) => a + b),
        ]);
        expect(Object.fromEntries(weights)).toEqual(expected);
      }
    },
  );

  it.each([
    '--header -I',
    // Not --show-round-events: with it perf stops ordering records by time, and its own names go wrong.
    '--ns --show-mmap-events --show-task-events',
    '-F +pid,+misc',
    '-F +srcline',
    '-F ip,sym',
    '-F ip,sym,dso',
    '-F comm,ip,sym,dso',
    '-F comm,tid,period,ip,sym,symoff',
    '-F comm,pid,tid,cpu,event,ip,sym,dso',
    '-F time,ip,sym',
    '-F tid,time,period,event,ip,dso',
  ])('reads perf script %s, with call chains and without', async (flags) => {
    const expected = await loadReport(forked, [first, second]);
    const statesOf = (report: Report) =>
      rowsOf(report)
        .map(({ state }) => state === 'USER')
        .sort();
    for (const chains of [[], ['-G']]) {
      const report = await loadReport(pasted(script(forked, ...flags.split(' '), ...chains)), [first, second]);
      expect(report.profile.warnings).toEqual([]);
      expect(statesOf(report)).toEqual(statesOf(expected));
      expect(leavesOf(report)).toEqual(leavesOf(expected));
      if (chains.length === 0)
        expect(spinStacksOf(report)).toContainEqual(expect.stringMatching(/main > outer > middle > spin$/));
    }
  });

  describe.skipIf(process.arch !== 'x64')('with --call-graph dwarf', () => {
    const endsOf = (report: Report) => report.names.warnings.filter((warning) => warning.includes('ended early'));
    const unwound = async (mode: string, symbols: string[], program = bare) => {
      const report = await loadReport(record('dwarf.data', '--call-graph dwarf,16384', program, mode), symbols);
      return { report, stacks: spinStacksOf(report).filter((stack) => stack.startsWith('USER')) };
    };

    it('unwinds code without frame pointers to its root', async () => {
      expect((await unwound('', [bare, libc])).stacks).toEqual([
        expect.stringMatching(/^USER _start > .* > main > outer > middle > spin$/),
      ]);
    });

    it('unwinds through a signal handler', async () => {
      const { stacks } = await unwound('signal', [bare, libc]);
      expect(stacks).toEqual([
        expect.stringMatching(/^USER _start > .* > main > .* > on_signal > outer > middle > spin$/),
      ]);
    });

    it('unwinds through generated code by its frame pointer', async () => {
      const { stacks } = await unwound('jit', [bare, libc]);
      expect(stacks).toEqual([
        expect.stringMatching(/^USER _start > .* > main > run_generated > \?jit > outer > middle > spin$/),
      ]);
    });

    it('uses .debug_frame where there is no .eh_frame', async () => {
      const program = build('debug-frame', '-g', '-fomit-frame-pointer', '-fno-asynchronous-unwind-tables');
      expect((await unwound('', [program, libc], program)).stacks).toEqual([
        expect.stringMatching(/main > outer > middle > spin$/),
      ]);
    });

    it('finds .eh_frame in a binary without section headers', async () => {
      const headless = { name: 'bare', bytes: readFileSync(bare).fill(0, 40, 48).fill(0, 60, 64) };
      const report = await loadReport(record('dwarf.data', '--call-graph dwarf', bare), [headless, libc]);
      expect(Object.keys(stacksOf(report))).toContainEqual(
        expect.stringMatching(/__libc_start_main.*( > \?[a-z-]+){4}$/),
      );
    });

    it('says that a stack ends for want of a binary', async () => {
      const { report, stacks } = await unwound('', [bare]);
      expect(stacks).toEqual(['USER ?no-symbols > main > outer > middle > spin']);
      expect(endsOf(report)[0]).toMatch(/binary was not supplied: \S*libc\.so/);
    });

    it('says that a stack ends for want of call frame information', async () => {
      const program = build('no-tables', '-fomit-frame-pointer', '-fno-asynchronous-unwind-tables');
      expect(endsOf((await unwound('', [program, libc], program)).report)[0]).toMatch(
        /no call frame information: \S*no-tables/,
      );
    });

    it('says that a stack is deeper than what was saved', async () => {
      const { report, stacks } = await unwound('deep', [bare, libc]);
      expect(stacks).toEqual([expect.stringMatching(/^USER (descend > ){15,16}spin$/)]);
      expect(endsOf(report)[0]).toMatch(/deeper than the part that perf saved/);
    });
  });
});
