// Every place that shows a name, or a stripped function, is walked here.
import { beforeAll, describe, expect, test } from 'vitest';
import { exportDiff } from '@/lib/export/diff';
import { EXPORT_FORMATS, exportReport } from '@/lib/export/export';
import type { Report } from '@/lib/profile/report';
import { indexed } from '@/lib/query/indexed-report';
import { redactReport } from '@/lib/team/redact';
import { compareView } from '@/lib/views/compare/compare';
import { summarise } from '@/lib/views/overview/summary';
import type { View } from '@/lib/views/view';
import { views } from '@/lib/views/views';
import { workshop } from './support/binaries';
import { query } from './support/diagram';
import { jsonOf } from './support/importers';
import { leafFrame, mapsFile, named, type TestSample } from './support/naming';
import { exportedText, loadReport, wholeBody } from './support/reports';
import { fixture } from './support/shared';
import { hasTools } from './support/tools';

const BASE = 0x5500_0000_0000;
const shop = workshop();
const times = (count: number, sample: TestSample) => Array.from({ length: count }, () => sample);

/** With a sample each millisecond. */
function timed({ profile, names }: Report): Report {
  const [event] = profile.events;
  const timeNs = Float64Array.from(event.samples.stack, (_, row) => row * 1e6);
  const recording = { ...profile.recording, durationNs: timeNs.length * 1e6 };
  return { names, profile: { ...profile, recording, events: [{ ...event, samples: { ...event.samples, timeNs } }] } };
}

function* objectsIn(value: unknown): Generator<Record<string, any>> {
  if (typeof value !== 'object' || value === null) return;
  yield value;
  for (const held of Object.values(value)) yield* objectsIn(held);
}

describe.skipIf(!hasTools('gcc', 'ld.lld', 'llvm-readelf', 'llvm-nm'))(
  'a folded name from a file that only fits',
  () => {
    const KEY = 'user|/opt/app|encrypt';
    const MARKS = { unverified: true, otherNames: ['parse_request'] };
    let report: Report;
    let files: ReturnType<typeof mapsFile>[];

    beforeAll(() => {
      shop.run(`gcc -O1 -ffunction-sections -fuse-ld=lld -Wl,--icf=all ${fixture('perf/folded.c')} -o app`);
      files = [mapsFile({ 10: shop.maps('app', '/opt/app', BASE) }), shop.attach('app')];
      const user = ['encrypt', 'main'].map((name) => BASE + shop.addressOf('app', name) + 4);
      report = named(times(200, { user }), files);
    });

    test('keeps both marks in every view that names it', async () => {
      const asked = query({ function: KEY, frame: String(leafFrame(report)) });
      const answers = {
        ...Object.fromEntries(
          await Promise.all(
            Object.entries<View>(views).map(async ([name, view]) => [name, await view.answer(report, asked, files)]),
          ),
        ),
        ...Object.fromEntries(
          (['slices', 'slice', 'flameChart'] as const).map((name) => [
            name,
            views[name].answer(timed(report), query({ tracks: '10', track: '10', at: '0.1' })),
          ]),
        ),
        comparison: compareView(report, report, query()),
        summary: summarise(indexed(report)),
      };
      const naming = Object.entries(answers).flatMap(([view, answer]) => {
        const holders = [...objectsIn(answer)].filter((holder) =>
          Object.values(holder).some((held) => typeof held === 'string' && held.includes('encrypt')),
        );
        for (const holder of holders) expect(holder, view).toMatchObject(MARKS);
        return holders.length > 0 ? view : [];
      });
      const some = [
        'overview',
        'flame',
        'functions',
        'function',
        'disassembly',
        'frame',
        'address',
        'comparison',
        'summary',
      ];
      expect(naming).toEqual(expect.arrayContaining([...some, 'slices', 'slice', 'flameChart']));
      expect(views.marks.answer(report, asked)).toEqual({ ...MARKS, doubt: 'likely-file' });
    });

    test.each(EXPORT_FORMATS)('and in the export %s', async (format) => {
      if (['folded', 'pprof', 'speedscope'].includes(format)) {
        const bytes = await wholeBody(await exportReport(report, format, query()));
        const { functions } = await jsonOf(await loadReport({ name: 'exported', bytes }));
        expect(functions.find(({ name }: any) => name === 'encrypt')).toMatchObject(MARKS);
        return;
      }
      const lines = (await exportedText(format === 'trace-event' ? timed(report) : report, format))
        .split('\n')
        .filter((line) => line.includes('encrypt'));
      expect(lines).not.toEqual([]);
      for (const line of lines) {
        expect(line).toMatch(/parse\\?_request/);
        expect(line).toMatch(format === 'csv' ? /,true,/ : /unverified/);
      }
    });

    test.each(['text', 'json'])('and in a comparison as %s, though only one side has them', (format) => {
      const other = named(
        times(200, { user: [{ name: 'encrypt', object: '/opt/app' }] }).concat(
          times(200, { user: [{ name: 'idle' }] }),
        ),
        [],
      );
      const { body } = exportDiff(other, report, format, query());
      expect(body.split('\n').find((line) => line.includes('encrypt'))).toMatch(/(?=.*unverified).*parse_request/);
    });

    test('is found by its other name, which a link hides like the first', () => {
      expect(views.functions.answer(report, query('search=parse_req')).rows).toMatchObject([{ name: 'encrypt' }]);
      expect(views.flame.answer(report, query('search=parse_req'))).toMatchObject({ search: { matched: 200 } });
      const hidden = JSON.stringify(
        views.functions.answer(redactReport(report, { hidden: ['functions'], aliasKey: 'key' })),
      );
      expect(hidden).toMatch(/"otherNames":\["function-/);
      expect(hidden).not.toContain('parse_request');
    });
  },
);

describe.skipIf(!hasTools('gcc', 'strip', 'llvm-readelf', 'llvm-nm'))('a stripped program', () => {
  const hex = (address: number) => `0x${address.toString(16)}`;
  let starts: number[];

  function reportOf(file: string, [first, second]: number[], supplied = true) {
    const [encrypt, parse, main] = starts.map((start) => BASE + start + 4);
    const samples = [...times(first, { user: [encrypt, main] }), ...times(second, { user: [parse, encrypt, main] })];
    const maps = mapsFile({ 10: shop.maps(file, '/opt/tool', BASE) });
    return named(samples, supplied ? [maps, shop.attach(file, 'tool')] : [maps]);
  }

  beforeAll(() => {
    shop.run(`gcc -O1 -Wl,--build-id ${fixture('perf/folded.c')} -o whole && strip whole -o tool`);
    shop.run(
      `gcc -O1 -Wl,--build-id=0x1234567890abcdef1234567890abcdef12345678 -s ${fixture('perf/folded.c')} -o rebuilt`,
    );
    starts = ['encrypt', 'parse_request', 'main'].map((name) => shop.addressOf('whole', name));
  });

  test('has a row for each function, and its UNKNOWN keeps its totals', async () => {
    const [split, lumped] = [await jsonOf(reportOf('tool', [30, 70])), await jsonOf(reportOf('tool', [30, 70], false))];
    const bounds = (at: number) => ({ object: '/opt/tool', start: hex(starts[at]), end: hex(starts[at + 1]) });
    expect(split.unnamedCode).toEqual([
      { ...bounds(1), unverified: true, self: 70 },
      { ...bounds(0), unverified: true, self: 30 },
    ]);
    expect(lumped.unnamedCode).toEqual([]);
    expect(split.functions).toEqual(lumped.functions);
    expect(split.unknown).toMatchObject([{ reason: 'no-symbols', object: '/opt/tool', samples: 100 }]);
  });

  test('shows them under its UNKNOWN in the tables, and as frames', async () => {
    const report = reportOf('tool', [30, 70]);
    const [reason, ...others] = views.functions.answer(report).rows[0].reasons!;
    expect([reason, others]).toMatchObject([{ self: 100, total: 100 }, []]);
    expect(reason.unnamedCode.map(({ self, total }) => [self, total])).toEqual([
      [70, 70],
      [30, 100],
      [0, 100],
    ]);
    expect(views.function.answer(report, query({ function: reason.key }))).toMatchObject({ self: 100, total: 100 });
    expect(views.function.answer(report, query({ function: reason.unnamedCode[0].key }))).toMatchObject({ total: 70 });
    expect(views.objects.answer(report)).toMatchObject({ rows: [{ value: 100, total: 100, named: 0 }] });
    expect(views.resolution.answer(report)).toMatchObject({ reasons: [{ cases: [{ self: 100, anywhere: 100 }] }] });
    expect(views.flame.answer(report, query({ search: `tool+${hex(starts[1])}` }))).toMatchObject({
      search: { matched: 70 },
    });
    for (const format of ['text', 'svg'])
      expect(await exportedText(report, format)).toContain(`UNKNOWN tool+${hex(starts[1])}`);
  });

  test('is compared function by function, but only with the same build', () => {
    const before = reportOf('tool', [30, 70]);
    const same = compareView(before, reportOf('tool', [80, 20]), query());
    expect(same.rows).toMatchObject([{ name: 'UNKNOWN', delta: 0 }]);
    expect(same.rows[0].unnamedCode!.map(({ delta }) => delta).sort()).toEqual([-50, 50]);
    expect(same.flame.labels).toHaveLength(4);
    const other = compareView(before, reportOf('rebuilt', [80, 20]), query());
    expect(other.rows[0].unnamedCode).toBeUndefined();
    expect(other.flame.labels).toHaveLength(2);
  });

  test('is one lump again behind a link that hides addresses', async () => {
    const report = redactReport(reportOf('tool', [30, 70]), { hidden: ['addresses'], aliasKey: 'key' });
    expect(await jsonOf(report)).toMatchObject({ unnamedCode: [], unknown: [{ samples: 100 }] });
    expect(views.functions.answer(report).rows[0].reasons).toMatchObject([{ self: 100, total: 100 }]);
    expect(views.resolution.answer(report)).toMatchObject({ reasons: [{ cases: [{ self: 100 }] }] });
  });
});
