import fc from 'fast-check';
import { expect, test } from 'vitest';
import type { Report } from '@/lib/profile/report';
import type { Span } from '@/lib/views/tracks/describe';
import { reportOf } from '@/tests/support/diagram';
import { exportedText, loadReport, slowOrdersArchive } from '@/tests/support/reports';
import { flushingServer } from '@/tests/support/timeline';
import { nested } from './nest-slices';

const report = flushingServer();

async function eventsOf(of: Report, text = ''): Promise<any[]> {
  return JSON.parse(await exportedText(of, 'trace-event', text)).traceEvents;
}

const spanOf = ({ ts, dur = 0 }: any): Span => ({
  startNs: Math.round(ts * 1000),
  endNs: Math.round(ts * 1000) + Math.round(dur * 1000),
});

/** How deep each lies. Throws where a viewer would drop a slice: one that is out of order, or sticks out of its parent. */
function depthsOf(spans: Span[]) {
  const open: Span[] = [];
  return spans.map((span, at) => {
    if (span.startNs < spans[at - 1]?.startNs) throw new Error(`Out of order at ${span.startNs}.`);
    while (open.length > 0 && open.at(-1)!.endNs <= span.startNs) open.pop();
    if (open.length > 0 && span.endNs > open.at(-1)!.endNs) throw new Error(`An overlap at ${span.startNs}.`);
    return open.push(span) - 1;
  });
}

function outline(events: any[], row: string) {
  const { tid } = events.find(({ name, args }) => name === 'thread_name' && args.name === row);
  const slices = events.filter((event) => event.tid === tid && event.ph === 'X');
  const depths = depthsOf(slices.map(spanOf));
  return slices.map(({ ts, dur, name }, at) => `${'  '.repeat(depths[at])}${ts / 1e6}-${(ts + dur) / 1e6} ${name}`);
}

test('a thread’s states and calls nest, under its own ids', async () => {
  const events = await eventsOf(report);
  expect(outline(events, 'client')).toEqual([
    '0-0.9 Running',
    '  0.2-0.3 openat /etc/missing',
    '0.9-6.6 read 10.0.0.1:7000',
    '  0.9-1 Running',
    '  1-6 Asleep',
    '  6-6.5 Waiting for a CPU',
    '  6.5-6.6 Running',
    '6.6-8 Running',
  ]);
  expect(events).toContainEqual({ ph: 'M', name: 'process_name', pid: 8, args: { name: 'server' } });
  expect(events.find(({ name }) => name === 'Uninterruptible sleep')).toMatchObject({
    pid: 8,
    tid: 9,
    args: { wokenBy: 'disk vdb', stack: 'io_schedule\nflush\nserve' },
  });
  expect(events.find(({ ph, tid }) => ph === 'i' && tid === 9)).toMatchObject({
    name: 'encode [unverified]',
    ts: 1.5e6,
  });
});

test('a wakeup is a flow, and CPUs and disks have rows', async () => {
  const events = await eventsOf(report);
  expect(events.filter(({ cat }) => cat === 'wakeup')).toMatchObject([
    { ph: 's', id: 1, tid: 9, ts: 6e6 },
    { ph: 'f', id: 1, tid: 7, ts: 6e6, bp: 'e' },
  ]);
  expect(outline(events, 'CPU 1')).toEqual(['0-2 writer', '5.1-7 writer']);
  expect(outline(events, 'CPU 1 hard interrupts')).toEqual(['4.9-5.05 virtio0']);
  expect(outline(events, 'vdb')).toEqual(['2-4.95 write 1 KiB']);
});

test('follows the filter', async () => {
  const events = await eventsOf(report, 'pid=7&from=2&to=6.25');
  expect(outline(events, 'client')).toEqual([
    '2-6.25 read 10.0.0.1:7000',
    '  2-6 Asleep',
    '  6-6.25 Waiting for a CPU',
  ]);
  expect(events.filter(({ name }) => name === 'thread_name').map(({ args }) => args.name)).toEqual(['vdb', 'client']);
  expect(events.filter(({ cat }) => cat === 'wakeup' || cat === 'samples')).toEqual([]);
  expect((await eventsOf(report, 'from=99')).filter(({ ph }) => ph !== 'M')).toEqual([]);
});

test('a thread with only samples is a flame chart, and names stay text', async () => {
  const sampled = reportOf('2 USER pid=7 comm=a"b t=1..3: main > say"\\\n1 USER pid=7 t=3: main > ?jit', {
    recording: { durationNs: 4e9, frequencyHz: 1 },
  });
  expect(outline(await eventsOf(sampled), 'a"b')).toEqual([
    '0.5-3.5 main',
    '  0.5-2.5 say"\\',
    '  2.5-3.5 UNKNOWN (jit)',
  ]);
});

test('any number of requests can be in flight', async () => {
  const disk = reportOf(Array.from({ length: 9 }, (_, at) => `@${at}..${at + 10} REQUEST tid=7 device=sda`).join('\n'));
  const requests = (await eventsOf(disk)).filter(({ cat }) => cat === 'requests');
  expect(new Set(requests.map(({ tid }) => tid)).size).toBe(9);
});

test('an input without times is refused', async () => {
  await expect(eventsOf(reportOf('3 USER: main'))).rejects.toThrow(/no timeline .* does not say when/);
});

test('every row of a real trace nests, and has each of its calls', async () => {
  const orders = await loadReport(slowOrdersArchive);
  const events = await eventsOf(orders);
  for (const { tid } of events.filter(({ name }) => name === 'thread_name')) {
    depthsOf(events.filter((event) => event.tid === tid && event.ph === 'X').map(spanOf));
  }
  expect(events.filter(({ cat }) => cat === 'calls')).toHaveLength(orders.profile.tables.syscalls!.length);
});

test('nesting keeps every call and all of the states’ time', () => {
  const steps = (leastLength: number) => fc.array(fc.tuple(fc.nat(2), fc.integer({ min: leastLength, max: 6 })));
  function laidOut(gapsAndLengths: [number, number][], isCall: boolean) {
    let endNs = 0;
    return gapsAndLengths.map(([gap, length]) => ({ startNs: endNs + gap, endNs: (endNs += gap + length), isCall }));
  }
  const timeOf = (spans: Span[]) => spans.reduce((sum, { startNs, endNs }) => sum + endNs - startNs, 0);
  const property = fc.property(steps(1), steps(0), (ofStates, ofCalls) => {
    const [states, calls] = [laidOut(ofStates, false), laidOut(ofCalls, true)];
    const merged = [...nested(states, calls)];
    expect(Math.max(...depthsOf(merged))).toBeLessThan(2);
    expect(merged.filter(({ isCall }) => isCall)).toEqual(calls);
    expect(timeOf(merged.filter(({ isCall }) => !isCall))).toBe(timeOf(states));
  });
  fc.assert(property, { seed: 16, numRuns: 2000 });
});
