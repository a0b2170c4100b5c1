import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import type { Report } from '@/lib/profile/report';
import { NO_FILTER } from '@/lib/query/filter';
import { query, reportOf } from '@/tests/support/diagram';
import { loadReport, slowOrdersArchive } from '@/tests/support/reports';
import { flushingServer } from '@/tests/support/timeline';
import { views } from '../views';
import { threadClocks } from '../waiting/thread-times';
import { COLUMN_PIXELS, FULL_COLUMN, sliceCaption, Tone, type LaneName } from './describe';
import { laneOf } from './lanes';
import type { TrackList } from './track-list';
import { allTracks } from './track-ids';

const report = flushingServer();
const orders = await loadReport(slowOrdersArchive);

const listOf = (text = '', of: Report = report) => views.tracks.answer(of, query(text)) as TrackList;
const idsOf = (text = '', of: Report = report) =>
  listOf(text, of).groups.flatMap(({ tracks }) => tracks.map(({ id }) => id));
const sliceAt = (text: string, of: Report = report) => views.slice.answer(of, query(text)).slice!;
const stackAt = (text: string) => sliceAt(text).stack!.frames.map(({ name }) => name);

/** The wide slices of a lane, as "0-1 Running". */
function drawn(track: string, lane: LaneName, of: Report = report, window = '') {
  const { tracks, labels } = views.slices.answer(of, query(`tracks=${track}&${window}`));
  const { startNs, endNs, label } = tracks[track][lane]!.wide;
  return label.map((index, at) => {
    const { tone, name } = labels[index];
    return `${startNs[at] / 1e9}-${endNs[at] / 1e9} ${name === 'Unknown' ? tone : sliceCaption(labels[index])}`;
  });
}

function charted(track: string, of: Report, window = '') {
  const { rows, labels } = views.flameChart.answer(of, query(`track=${track}&${window}`));
  return rows.map(({ startNs, endNs, label }) =>
    label.map((index, at) => `${startNs[at] / 1e9}-${endNs[at] / 1e9} ${labels[index].name}`),
  );
}

describe('the list of tracks', () => {
  test('has CPUs, disks, and then processes, the busiest first, without the idle task', () => {
    expect(
      listOf().groups.map(({ name, tracks }) => [name, ...tracks.map(({ id, lanes }) => `${id}: ${lanes}`)]),
    ).toEqual([
      ['CPUs', 'cpu0: state,samples', 'cpu1: state,hard,soft,samples'],
      ['Disks', 'disk0: requests'],
      ['server', '9: state,calls,samples'],
      ['batch', '20: state,samples'],
      ['client', '7: state,calls,samples'],
    ]);
  });

  test('follows the search and the filter, and keeps pinned tracks whatever they say', () => {
    expect(idsOf('search=SERV')).toEqual(['9']);
    expect(idsOf('search=vdb')).toEqual(['disk0']);
    expect(idsOf('pid=8&cpu=1')).toEqual(['cpu1', 'disk0', '9']);
    expect(listOf('search=serv&keep=7&keep=nonsense&from=1&to=99')).toMatchObject({
      kept: [{ id: '7' }],
      startNs: 1e9,
      endNs: 8e9,
    });
  });

  test('says why an input without times has none', () => {
    const folded = reportOf('3 USER: main');
    expect(views.tracks.answer(folded)).toEqual({ unavailable: expect.stringContaining('when its samples') });
    expect(views.about.answer(folded).tabs.map(({ id }) => id)).not.toContain('tracks');
  });

  test('tells apart two threads that had one id, and a link finds the one of its moment', () => {
    const reused = reportOf('4 USER pid=7 comm=first t=0..1: one\n4 USER pid=8 comm=second t=5..6: two');
    reused.profile.threads[1].tid = 7;
    expect(idsOf('', reused)).toEqual(['7', '7.2']);
    expect(sliceAt('track=7&at=5.25', reused)).toMatchObject({ track: '7.2', trackName: 'second' });
  });
});

describe('slices', () => {
  test('of a thread are its states and its calls', () => {
    expect(drawn('7', 'state')).toEqual(['0-1 Running', '1-6 Asleep', '6-6.5 Waiting for a CPU', '6.5-8 Running']);
    expect(drawn('7', 'calls')).toEqual(['0.2-0.3 openat /etc/missing', '0.9-6.6 read 10.0.0.1:7000']);
    expect(sliceAt('track=7&at=0.25&lane=calls').label.tone).toBe('failed');
  });

  test('of a CPU are who ran and its interrupts, and of a disk its requests', () => {
    expect(drawn('cpu1', 'state')).toEqual(['0-2 writer', '2-5.1 Idle', '5.1-7 writer', '7-8 Idle']);
    expect(drawn('cpu1', 'hard')).toEqual(['4.9-5.05 virtio0']);
    expect(drawn('disk0', 'requests')).toEqual(['2-4.95 write 1 KiB']);
  });

  test('that are in flight together lie in lanes below one another', () => {
    const disk = reportOf(['0..3', '1..2', '2.5..4'].map((span) => `@${span} REQUEST tid=7 device=sda`).join('\n'));
    expect(drawn('disk0', 'requests', disk)).toEqual(['0-3 read 4 KiB']);
    expect(drawn('disk0', 'requests2', disk)).toEqual(['1-2 read 4 KiB', '2.5-4 read 4 KiB']);
  });

  test('of samples follow the filter’s states and objects', () => {
    const mixed = reportOf('1 USER t=1: main\n2 USER t=2..4: main > /lib/z.so`pack\n4 SYS t=4..8: main | read');
    const countOf = (filter: string) =>
      views.slices.answer(mixed, query(`tracks=1&width=1&${filter}`)).tracks[1].samples!.narrow!.count[0];
    expect(['', 'state=USER', 'object=z.so'].map(countOf)).toEqual([7, 3, 2]);
  });

  test('keep their true ends in a window of a microsecond', () => {
    expect(drawn('7', 'state', report, 'start=3&end=3.000001')).toEqual(['1-6 Asleep']);
  });

  test('are unknown, with the reason, where records were lost', () => {
    const lossy = flushingServer({ losses: [{ cpu: 1, fromNs: 3e9, toNs: 4e9 }] });
    expect(drawn('cpu1', 'state', lossy).slice(1, 3)).toEqual(['2-3 Idle', '3-5.1 lost']);
    expect(drawn('cpu0', 'state', lossy)).toEqual(drawn('cpu0', 'state'));
    expect(drawn('7', 'state', lossy).slice(1, 4)).toEqual(['1-3 Asleep', '3-4 lost', '4-6 Asleep']);
    expect(sliceAt('track=7&at=3.5', lossy)).toMatchObject({
      note: expect.stringContaining('lost'),
      stack: null,
      chain: null,
    });
  });

  test('are unknown where two switches do not fit together', () => {
    const gap = reportOf('@1 SLEEP tid=7 to=0\n@3 SLEEP tid=8 to=7\n@4 SLEEP tid=7 to=0');
    expect(drawn('cpu0', 'state', gap)).toEqual(['0-1 app', '1-3 unlogged', '3-4 app']);
  });

  test('too narrow to see are summed by column', () => {
    const { narrow, wide } = views.slices.answer(report, query(`tracks=9&width=${2 * COLUMN_PIXELS}`)).tracks[9].state!;
    const inSixteenths = (...seconds: number[]) => seconds.map((each) => Math.round((each / 4) * FULL_COLUMN));
    expect(wide.label).toEqual([]);
    expect(narrow).toMatchObject({
      count: [2, 4],
      shares: { running: inSixteenths(2, 1.9), uninterruptible: inSixteenths(2, 1), queued: [0, 1] },
    });
  });

  test('never outnumber the pixels', () => {
    const tracks = idsOf('', orders).join();
    const windows = fc.record({
      start: fc.double({ min: 0, max: 10, noNaN: true }),
      power: fc.integer({ min: -6, max: 1 }),
      width: fc.integer({ min: 1, max: 300 }),
    });
    const property = fc.property(windows, ({ start, power, width }) => {
      const asked = { tracks, start: start.toFixed(9), end: (start + 10 ** power).toFixed(9), width: `${width}` };
      const answer = views.slices.answer(orders, query(asked));
      for (const { wide, narrow } of Object.values(answer.tracks).flatMap((lanes) => Object.values(lanes))) {
        expect(wide.label.length).toBeLessThanOrEqual(answer.columnCount + 2);
        expect(narrow?.count.length ?? answer.columnCount).toBe(Math.ceil(width / COLUMN_PIXELS));
      }
    });
    fc.assert(property, { seed: 16, numRuns: 30 });
  });

  test('of threads and of CPUs add up to the times of the Waiting tab', () => {
    const { threads, cpus } = allTracks(orders);
    const secondsIn = (tone: number, tracks: typeof threads, source?: number) =>
      tracks
        .map((track) => laneOf(orders, NO_FILTER, track, 'state'))
        .flatMap((lane) =>
          [...lane.endNs].map((endNs, at) =>
            lane.tone[at] === tone && (source ?? lane.source[at]) === lane.source[at] ? endNs - lane.startNs[at] : 0,
          ),
        )
        .reduce((sum, lengthNs) => sum + lengthNs / 1e9, 0);
    const busy = threads.filter(({ name }) => /storefront|checkout-io|thumbs/.test(name));
    expect(busy).toHaveLength(9);
    for (const track of busy) {
      const { runSeconds, runQueueSeconds } = threadClocks(orders, NO_FILTER).timesOf(track.index);
      expect(secondsIn(Tone.running, [track])).toBeCloseTo(runSeconds, 6);
      expect(secondsIn(Tone.running, cpus, track.index)).toBeCloseTo(runSeconds, 6);
      expect(secondsIn(Tone.queued, [track])).toBeCloseTo(runQueueSeconds, 6);
    }
  });

  test.each([
    ['tracks=nobody', /no track "nobody"/],
    ['tracks=7&start=2&end=2', /must be later/],
    ['tracks=7&width=100000', /width/],
    [`tracks=${Array.from({ length: 201 }, (_, at) => at)}`, /200 tracks at most/],
  ])('refuse bad request %#', (text, message) => {
    expect(() => views.slices.answer(report, query(text))).toThrow(message);
  });
});

describe('a selection', () => {
  const chainAt = (text: string, of: Report = report) =>
    sliceAt(text, of).chain?.wakeups.map(({ by, source, sleeper, wokenNs, call }) => [
      by,
      source?.track.id,
      sleeper.id,
      wokenNs / 1e9,
      call?.name,
    ]);
  const THROUGH_THE_SERVER = [
    ['writer', '9', '7', 6, 'read'],
    ['disk vdb', 'disk0', '9', 5, 'fdatasync'],
  ];

  test('of a sleep has its stack, its call and the chain of its wakeups', () => {
    expect(sliceAt('track=7&at=3')).toMatchObject({
      startNs: 1e9,
      endNs: 6e9,
      related: [{ role: 'In the call', label: { name: 'read' } }],
    });
    expect(stackAt('track=7&at=3')).toEqual(['sk_wait_data', 'ask', 'main']);
    expect(chainAt('track=7&at=3')).toEqual(THROUGH_THE_SERVER);
  });

  test.each([
    'track=7&at=6.2',
    'track=7&at=7',
    'track=7&at=1&lane=calls',
    'track=cpu0&at=7',
    'track=7&at=3&lane=chart',
  ])('%s leads to the same chain', (text) => expect(chainAt(text)).toEqual(THROUGH_THE_SERVER));

  test('of a wait for a CPU says who had it', () => {
    expect(sliceAt('track=7&at=6.2').related.at(-1)).toMatchObject({ track: 'cpu0', label: { name: 'batch' } });
    expect(stackAt('track=7&at=6.2')).toEqual(stackAt('track=7&at=3'));
  });

  test('of a run has its nearest sample, with its marks, and no chain before any sleep', () => {
    expect(sliceAt('track=9&at=0.1')).toMatchObject({
      chain: null,
      stack: { frames: [{ name: 'encode', unverified: true }, {}] },
    });
  });

  test('of a sleep that never ends has no arrow', () => {
    expect(sliceAt('track=9&at=7.5').chain!.wakeups).toMatchObject([
      { source: null, by: expect.stringContaining('until the trace ended') },
    ]);
  });

  test('steps to its neighbours, and picks the longest of slices too narrow to aim at', () => {
    expect(sliceAt('track=7&at=3')).toMatchObject({ previous: { atNs: 0.5e9 }, next: { atNs: 6.25e9 } });
    expect(sliceAt('track=7&at=0.5').previous).toBeNull();
    expect(sliceAt('track=9&at=4.99&within=0.06').label.tone).toBe('queued');
  });

  test('of a moment without records is empty', () => {
    expect(views.slice.answer(report, query('track=disk0&at=7'))).toMatchObject({
      track: { name: 'vdb' },
      slice: null,
    });
  });

  test('leads from a client of the slow host through its server to the disk', () => {
    const [toClient, ...earlier] = sliceAt('track=319&at=5', orders).chain!.wakeups;
    expect(toClient).toMatchObject({ by: 'checkout-io', call: { resource: { name: '127.0.0.1:7000' } } });
    expect(earlier.at(-1)).toMatchObject({ by: 'disk vdb', source: { track: { name: 'vdb' } } });
  });
});

describe('the flame chart', () => {
  test('has exact sleeps, and a sample is one period wide', () => {
    expect(charted('7', report)).toEqual([
      ['0.4-0.6 main', '1-6.5 main'],
      ['0.4-0.6 prepare', '1-6.5 ask'],
      ['1-6.5 sk_wait_data'],
    ]);
  });

  test('draws no sample over a sleep', () => {
    const short = reportOf('1 USER pid=7 t=0.9: work\n@1 SLEEP tid=7 to=0', {
      recording: { durationNs: 2e9, frequencyHz: 1 },
    });
    expect(charted('7', short)).toEqual([['0.4-1 work']]);
  });

  const sampled = reportOf(
    `2 USER pid=7 t=1..3: main > parse
     2 USER pid=7 t=3..5: main > render + blend
     1 USER pid=7 t=9: main > parse`,
    { recording: { durationNs: 10e9, frequencyHz: 1 } },
  );

  test('of samples alone is in order of time, with shared callers joined and gaps left open', () => {
    expect(charted('7', sampled)).toEqual([
      ['0.5-4.5 main', '8.5-9.5 main'],
      ['0.5-2.5 parse', '2.5-4.5 render', '8.5-9.5 parse'],
      ['2.5-4.5 blend'],
    ]);
    expect(sliceAt('track=7&at=3.2&lane=chart', sampled).stack!.frames).toMatchObject([
      { name: 'blend', inlined: true },
      {},
      {},
    ]);
  });

  test('has at most two boxes for a column in each row', () => {
    const { rows } = views.flameChart.answer(orders, query(`track=328&width=${20 * COLUMN_PIXELS}`));
    expect(rows.length).toBeGreaterThan(5);
    for (const { label } of rows) expect(label.length).toBeLessThanOrEqual(40);
  });

  test('is only of threads', () => {
    expect(() => charted('cpu0', report)).toThrow(/of a thread/);
  });
});
