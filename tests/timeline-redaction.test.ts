// The timeline's views answer only when they are asked about a track, so the walk of all views does not reach them.
import { expect, test } from 'vitest';
import { exportReport } from '@/lib/export/export';
import type { Report } from '@/lib/profile/report';
import { indexed } from '@/lib/query/indexed-report';
import { redactReport } from '@/lib/team/redact';
import { REDACTIONS, type Redaction } from '@/lib/team/redactions';
import type { TrackList } from '@/lib/views/tracks/track-list';
import { views } from '@/lib/views/views';
import { query } from './support/diagram';
import { loadReport, slowOrdersArchive, wholeBody } from './support/reports';

const orders = await loadReport(slowOrdersArchive);

const SECRETS: Record<Redaction, RegExp> = {
  host: /127\.0\.0\.1/,
  commands: /checkout-io|"storefront"/,
  paths: /orders\.journal|\/opt\/acme/,
  addresses: /565260e900e0/,
  functions: /serve_client|journal_lock/,
};

async function timelineOf(shared: Report) {
  const report = indexed(shared);
  const window = { start: '4.9', end: '5.1' };
  const list = views.tracks.answer(report) as TrackList;
  const answers = list.groups
    .flatMap(({ tracks }) => tracks)
    .flatMap(({ id: track, kind, lanes }) => [
      views.slices.answer(report, query({ ...window, tracks: track })),
      kind === 'thread' && views.flameChart.answer(report, query({ ...window, track })),
      ...lanes.map((lane) => views.slice.answer(report, query({ track, lane, at: '5' }))),
    ]);
  const exported = await exportReport(report, 'trace-event', query({ from: window.start, to: window.end }));
  return { page: JSON.stringify([list, answers]), exported: String(await wholeBody(exported)) };
}

test.each(REDACTIONS)('a link that hides %s hides them in the timeline and its export', async (redaction) => {
  const whole = await timelineOf(orders);
  const hidden = await timelineOf(redactReport(orders, { hidden: [redaction], extras: ['events'], aliasKey: 'key' }));
  for (const part of ['page', 'exported'] as const) {
    expect(SECRETS[redaction].test(whole[part]), part).toBe(true);
    expect(SECRETS[redaction].exec(hidden[part])?.[0], part).toBeUndefined();
    expect(hidden[part].includes('fdatasync')).toBe(true);
  }
});

test('a link from before the tables of events shows none of them', async () => {
  const old = await timelineOf(redactReport(orders, { hidden: [], aliasKey: 'key' }));
  for (const text of Object.values(old)) {
    expect(
      /"(calls|requests|hard|soft)"|"vdb"|disk vdb|virtio2|orders\.journal|journal_lock|127\.0/.exec(text)?.[0],
    ).toBeUndefined();
    expect(text.includes('Uninterruptible sleep')).toBe(true);
  }
});
