import { describe, expect, test } from 'vitest';
import { reportOf } from '@/tests/support/diagram';
import { runkiArchive, traceFile } from '@/tests/support/linuxki';
import { corpusArchive, loadReport, mixedArchive } from '@/tests/support/reports';
import { corpus, hasCorpus } from '@/tests/support/shared';
import { views } from '../views';
import { aboutOf } from './about';

const about = (report: Awaited<ReturnType<typeof loadReport>>) => aboutOf(report, report.profile.events[0]);

test.each([
  ['perf record -a -g -- sleep 2', 800],
  ['perf record -F 99 -ag sleep 2', 800],
  ['perf record -C 0 -- sleep 2', 200],
  ['perf record --sample-cpu -g -p 4312', null],
  ['perf record --sample-cpu -- ls -a', null],
  ['perf record -a -G web', null],
])('%s is expected to give %s samples', (command, expected) => {
  const report = reportOf('150 USER cpu=0 t=0..2: f', {
    recording: { durationNs: 2e9, frequencyHz: 100, command },
    host: { cpuCount: 4 },
  });
  expect(about(report).impliedSamples).toBe(expected);
});

test.each([
  [0, 30],
  [2, null],
])('a LinuxKI trace with the filter bits %d is expected to give %s samples', async (features, expected) => {
  const ticks = Array.from({ length: 30 }, (_, at) => ({
    kind: 'hardclock' as const,
    timeNs: (at + 1) * 16e6,
    tid: 7,
    state: 'USER' as const,
    stack: [],
  }));
  const trace = traceFile([{ kind: 'start-up', timeNs: 1, tid: 0, wallSeconds: 1, features }, ...ticks]);
  expect(about(await loadReport(runkiArchive({ 'ki.bin.000': trace }))).impliedSamples).toBe(expected);
});

test.each([
  ['', 29],
  ['pid=7', null],
])('kiinfo -kitrace %s is expected to give %s samples', async (filter, expected) => {
  const ticks = Array.from(
    { length: 30 },
    (_, at) => `${(at * 0.016).toFixed(6)} cpu=0 pid=7 tgid=7 hardclock state=USER 0x10\n`,
  );
  const bytes = `Command line: kiinfo -kitrace ${filter}\n${ticks.join('')}`;
  expect(about(await loadReport({ name: 'trace.txt', bytes })).impliedSamples).toBe(expected);
});

test('LinuxKI’s rate is measured, and its start-up is not counted', async () => {
  expect(about(await loadReport(mixedArchive))).toMatchObject({
    recording: { frequencyHz: 62.5 },
    impliedSamples: 5000,
  });
});

describe.skipIf(!hasCorpus)('real captures', () => {
  test.each(['postgres', 'network', 'idle', 'short-lived'])('%s holds what its rate implies', async (folder) => {
    const { recording, heldSamples, impliedSamples } = about(await loadReport(corpusArchive(folder)));
    expect(recording.frequencyHz).toBe(62.5);
    expect(Math.abs(heldSamples / impliedSamples! - 1)).toBeLessThan(0.04);
  });

  test('a saturated CPU fills its heat map', async () => {
    const query = new URLSearchParams('buckets=10&idle=1');
    const { rows, full } = views.cpuHeatmap.answer(await loadReport(corpusArchive('network')), query);
    expect(rows[0].values[4] / full!).toBeCloseTo(1, 1);
  });

  test('the text of a trace has the rate of its archive', async () => {
    const { recording, impliedSamples } = about(await loadReport(corpus('linuxki/mixed/kitrace.txt.gz')));
    expect(recording.frequencyHz).toBe(62.5);
    expect(impliedSamples! / 5000).toBeCloseTo(1, 1);
  });
});
