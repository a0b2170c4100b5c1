// Tracepoints as perf really records and prints them.
import { spawnSync } from 'node:child_process';
import { readFileSync, writeFileSync } from 'node:fs';
import { beforeAll, describe, expect, test } from 'vitest';
import { NO_FILTER } from '@/lib/query/filter';
import type { IndexedReport } from '@/lib/query/indexed-report';
import { threadClocks } from '@/lib/views/waiting/thread-times';
import { jsonOf } from '@/tests/support/importers';
import { perfCanTrace, perfWorkshop } from '@/tests/support/perf-recording';
import { loadReport } from '@/tests/support/reports';
import { corpus, fixture, hasCorpus, sharedTool } from '@/tests/support/shared';
import { hasTools } from '@/tests/support/tools';
import { schedulerLinesOf, sumOf, wholeCallsOf } from '@/tests/support/tracepoints';

const { run, path } = perfWorkshop();

function printed(recording: string, ...options: string[]) {
  writeFileSync(path('script.txt'), run('perf', 'script', '-f', '--header', '-F', '+pid', '-i', recording, ...options));
  return loadReport(path('script.txt'));
}

describe.skipIf(!hasCorpus)('the corpus', () => {
  async function differences(report: IndexedReport, folder: string) {
    const key = corpus(`${folder}/expected-events.json`);
    const input = JSON.stringify(await jsonOf(report));
    return spawnSync('python3', [sharedTool('check-events'), key], { input, encoding: 'utf8' }).stdout;
  }

  test('perf/slow-orders agrees with its key, and opens on its CPU samples', async () => {
    const report = await loadReport(corpus('perf/slow-orders/perf.data.zst'));
    expect(await differences(report, 'perf/slow-orders')).toMatch(/^0 differences/);
    expect(report.profile.warnings).toEqual([]);
    expect(await jsonOf(report)).toMatchObject({ event: expect.stringMatching(/^cpu-clock/), events: { length: 2 } });
  });

  test.skipIf(!hasTools('perf', 'zstd'))('so does its text', { timeout: 120_000 }, async () => {
    run('zstd', '-d', corpus('perf/slow-orders/perf.data.zst'), '-o', 'orders.data');
    expect(await differences(await printed('orders.data'), 'perf/slow-orders')).toMatch(/^0 differences/);
  });

  test('the text of kiinfo -kitrace agrees with its archive’s key', async () => {
    const report = await loadReport(corpus('linuxki/mixed/kitrace.txt.gz'));
    expect(await differences(report, 'linuxki/mixed')).toMatch(/^0 differences/);
  });

  test('perf sched record agrees with perf sched timehist', async () => {
    const report = await loadReport(corpus('perf/slow-orders/perf-sched.data.zst'));
    const summary = readFileSync(corpus('perf/slow-orders/perf-sched.summary.txt'), 'utf8');
    const rows = [...summary.matchAll(/^ *(\S+)\[(\d+)(?:\/(\d+))?\] +\d+ +(\d+) +([\d.]+)/gm)];
    const { threads, processes, events } = report.profile;
    const clocks = threadClocks(report, NO_FILTER);
    expect(rows).toHaveLength(29);
    expect(events.map(({ samples }) => samples.length)).toEqual([0]);
    expect(schedulerLinesOf(report.profile).filter((line) => !line.includes('wakes'))).toHaveLength(2038);
    for (const [, name, tid, pid = tid, switches, runMs] of rows) {
      const thread = threads.findLastIndex((each) => each.tid === Number(tid));
      expect.soft([threads[thread].name, processes[threads[thread].process].pid]).toEqual([name, Number(pid)]);
      expect.soft(clocks.switches[thread], `switches of ${tid}`).toBe(Number(switches));
      // perf itself ran first, and timehist counts nothing before a CPU's first switch.
      const places = name === 'perf' ? 0 : 2;
      expect.soft(clocks.timesOf(thread).runSeconds * 1000, `running of ${tid}`).toBeCloseTo(Number(runMs), places);
    }
  });
});

describe.skipIf(!perfCanTrace())('a program of two threads', () => {
  beforeAll(() => void run('gcc', '-pthread', fixture('perf/relay.c'), '-o', 'relay'));

  /** As perf.data, and as text. */
  async function recorded(...options: string[]) {
    run('perf', ...options, '-o', 'relay.data', './relay');
    return [
      await loadReport(path('relay.data')),
      await printed('relay.data', '--show-switch-events', '--show-task-events'),
    ];
  }
  const readerOf = ({ profile: { threads, processes } }: IndexedReport) =>
    threads.findIndex(({ tid, name, process }) => name === 'relay' && tid !== processes[process].pid);

  test.each([
    ['perf trace record', ['trace', 'record']],
    ['single calls', ['record', '-e', 'syscalls:sys_*_read,syscalls:sys_*_write']],
  ])('%s gives its calls', async (_, options) => {
    for (const report of await recorded(...options)) {
      const { tid } = report.profile.threads[readerOf(report)];
      const reads = wholeCallsOf(report.profile).filter((call) => call.tid === tid && call.name === 'read');
      expect(reads.map(({ result }) => result)).toEqual(Array(20).fill(1));
      expect(wholeCallsOf(report.profile).filter(({ name }) => name === 'write')).toHaveLength(20);
    }
  });

  test.each([
    ['alone', ['-e', 'dummy']],
    ['beside samples', ['-e', 'cpu-clock', '-g']],
    ['beside tracepoints', ['-e', 'sched:sched_switch,sched:sched_waking']],
  ])('--switch-events %s gives its sleep', async (_, options) => {
    for (const report of await recorded('record', '--switch-events', ...options)) {
      const clocks = threadClocks(report, NO_FILTER);
      const times = report.profile.threads.map((_, thread) => clocks.timesOf(thread));
      // The writer alone sleeps 20 times for 10 ms.
      expect(sumOf(times, ({ sleepSeconds }) => sleepSeconds)).toBeGreaterThan(0.19);
      expect(sumOf(times, ({ unknownSeconds }) => unknownSeconds)).toBe(0);
      expect(schedulerLinesOf(report.profile).filter((line) => line.includes('exit'))).toHaveLength(2);
    }
  });
});
