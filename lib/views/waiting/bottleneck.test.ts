import { readFileSync } from 'node:fs';
import { gunzipSync } from 'node:zlib';
import { describe, expect, test } from 'vitest';
import { exportWhy } from '@/lib/export/why';
import type { Report } from '@/lib/profile/report';
import { redactReport } from '@/lib/team/redact';
import { REDACTIONS } from '@/lib/team/redactions';
import { query } from '@/tests/support/diagram';
import { corpusArchive, exportedText, loadReport, mixedArchive } from '@/tests/support/reports';
import { corpus, hasCorpus } from '@/tests/support/shared';
import { bustlingHost, Lock, Pipe, Sleepers, type Host, type Thread } from '@/tests/support/waiting-host';
import { findingsOf } from '../findings/findings';
import { summarise } from '../overview/summary';
import { views } from '../views';

const bottleneck = (report: Report) => findingsOf(report).find(({ id }) => id === 'bottleneck');
const why = (report: Report, text = '') => JSON.parse(exportWhy(report, 'json', query(text)));
const reportOn = (host: Host) => loadReport(host.archive());

function contending(lock: Lock, hold: (thread: Thread) => Generator<void>) {
  return function* (thread: Thread) {
    yield* lock.holding(thread, hold(thread));
    yield* thread.compute(0.1);
  };
}

/** Four processes that take turns with a file lock. */
function lockingFile(hold: (thread: Thread) => Generator<void>) {
  const work = contending(new Lock('/var/lock/stock'), hold);
  return [1, 2, 3, 4].reduce((host) => host.start('stocktake', 1, work), bustlingHost());
}

function piping(produce: (thread: Thread) => Generator<void>, consume: (thread: Thread) => Generator<void>) {
  const pipe = new Pipe();
  return bustlingHost()
    .start('dump', 1, function* (thread) {
      yield* produce(thread);
      yield* pipe.write(thread);
    })
    .start('squeeze', 1, function* (thread) {
      yield* pipe.read(thread);
      yield* consume(thread);
    });
}

const calling = (remote: string) =>
  bustlingHost().start('quotes', 3, function* (thread) {
    yield* thread.exchange(`10.0.0.2:${41000 + thread.tid}`, remote, 45);
    yield* thread.compute(5);
  });

describe('on a host with much else going on, the first finding is', () => {
  test.each<[string, () => Host, RegExp, RegExp, object]>([
    [
      'a file lock whose holder sleeps',
      () => lockingFile((thread) => thread.nap(20)),
      /^stocktake spends 7[45]% of its time waiting for the lock on \/var\/lock\/stock while its holder sleeps$/,
      /^It waits for the lock on \/var\/lock\/stock, held across clock_nanosleep\.$/,
      { kind: 'timer', thread: 'stocktake', chain: [{ syscall: 'flock', on: '/var/lock/stock' }, {}] },
    ],
    [
      'the disk behind a file lock',
      () => lockingFile((thread) => thread.syncFile('/data/stock', 20)),
      /^stocktake spends 9\d% of its time waiting for disk 8:0$/,
      /the lock on \/var\/lock\/stock, held across fsync of \/data\/stock, at 20 ms a write\.$/,
      { kind: 'disk', detail: '8:0' },
    ],
    [
      'a busy holder',
      () =>
        bustlingHost().start(
          'pricer',
          4,
          contending(new Lock(), (thread) => thread.compute(7, 'reprice')),
        ),
      /^pricer spends 7[45]% of its time waiting for the lock at 0x5000 while its holder computes$/,
      /held by one that is running\. The samples of pricer are above all in reprice/,
      { kind: 'cpu', detail: 'reprice', thread: 'pricer', chain: [{ syscall: 'futex' }, { doing: 'running' }] },
    ],
    [
      'the slow reader of a pipe',
      () =>
        piping(
          (thread) => thread.compute(1),
          (thread) => thread.compute(10, 'deflate'),
        ),
      /^dump spends 9\d% of its time waiting for the CPU work of squeeze$/,
      /^It waits for squeeze on a pipe, which is running\. The samples of squeeze are above all in deflate/,
      { kind: 'cpu', detail: 'deflate', thread: 'squeeze', chain: [{ syscall: 'write', on: 'pipe' }, {}] },
    ],
    [
      'the reader of a pipe that sleeps between reads',
      () =>
        piping(
          (thread) => thread.compute(1),
          (thread) => thread.nap(10),
        ),
      /^dump spends (89|90)% of its time waiting for squeeze to end a sleep$/,
      /^It waits for squeeze on a pipe, which waits in clock_nanosleep\.$/,
      { kind: 'timer', thread: 'squeeze' },
    ],
    [
      'the slow writer of a pipe, with a doubt',
      () =>
        piping(
          (thread) => thread.compute(10, 'select_rows'),
          (thread) => thread.compute(1),
        ),
      /^squeeze spends (89|90)% of its time waiting for the CPU work of dump$/,
      /select_rows.* matter only if that is wanted sooner\.$/,
      { kind: 'cpu', detail: 'select_rows', thread: 'dump' },
    ],
    [
      'a remote peer',
      () => calling('10.0.0.9:5432'),
      /^quotes spends (89|90)% of its time waiting for network peer 10\.0\.0\.9:5432$/,
      /^It waits in read of 10\.0\.0\.9:5432\.$/,
      { kind: 'network', detail: '10.0.0.9:5432', thread: 'quotes' },
    ],
    [
      'a remote peer on a high port',
      () => calling('10.0.0.9:50051'),
      /waiting for network peer 10\.0\.0\.9:50051$/,
      /^It waits in read/,
      { kind: 'network' },
    ],
  ])('%s', async (_, host, title, evidence, cause) => {
    const report = await reportOn(host());
    const [first] = findingsOf(report);
    expect(first).toMatchObject({ id: 'bottleneck', title: expect.stringMatching(title) });
    expect(first.evidence).toMatch(evidence);
    expect(why(report, query(first.link!.query).toString()).causes[0]).toMatchObject(cause);
    expect(why(report).summary).toContain(first.title);
  });
});

describe('there is no bottleneck', () => {
  test('where threads only stand by', async () => {
    expect(bottleneck(await reportOn(bustlingHost()))).toBeUndefined();
  });

  test('in a busy thread that now and then signals a helper', async () => {
    const helpers = new Sleepers();
    const host = bustlingHost()
      .start('logger', 1, (thread) => thread.call('futex', [0x7000, 137, 0], helpers.join(thread)))
      .start('solver', 1, function* (thread) {
        yield* thread.compute(50);
        yield* helpers.wakeOne(thread);
      });
    expect(bottleneck(await reportOn(host))).toBeUndefined();
  });

  test('in a pipe whose writer has little to say', async () => {
    const host = piping(
      (thread) => thread.nap(50),
      (thread) => thread.compute(1),
    );
    expect(bottleneck(await reportOn(host))).toBeUndefined();
  });
});

describe('one CPU of the sample’s four gives no finding about waits or load, and no time off the CPU', () => {
  const firstFile = () => {
    const tar = gunzipSync(readFileSync(mixedArchive));
    let at = 0;
    const size = () => parseInt(tar.toString('latin1', at + 124, at + 135), 8);
    while (!tar.toString('latin1', at, at + 100).includes('ki.bin.000')) at += 512 + Math.ceil(size() / 512) * 512;
    return tar.subarray(at + 512, at + 512 + size());
  };
  test.each([
    [
      'in an archive that breaks off',
      () => ({ name: 'cut.tgz', bytes: readFileSync(mixedArchive).subarray(0, 1_200_000) }),
    ],
    ['as a file alone', () => ({ name: 'ki.bin.000', bytes: firstFile() })],
  ])('%s', async (_, input) => {
    const report = await loadReport(input());
    const ids = summarise(report).findings.map(({ id }) => id);
    expect(ids.filter((id) => /bottleneck|run-queue|cpu/.test(id))).toEqual([]);
    expect(views.waiting.answer(report)).toMatchObject({ totals: { runQueueSeconds: null, sleepSeconds: null } });
    const { causes, missing } = why(report, 'all=1');
    expect(causes[0]).toMatchObject({ kind: 'unknown', reason: 'missing-records' });
    expect(causes.filter(({ kind }: any) => kind !== 'unknown' && kind !== 'cpu')).toEqual([]);
    expect(missing[0]).toMatch(/^Records of CPU 1-3 are missing/);
  });
});

test('no control character of a thread’s name reaches a terminal from `why` or the timeline’s export', async () => {
  const name = 'x\x9b2J\x1b[2J';
  const work = contending(new Lock('/var/lock/stock'), (thread) => thread.compute(5));
  const report = await reportOn(bustlingHost().start(name, 4, work));
  const texts = [exportWhy(report, 'json', query()), await exportedText(report, 'trace-event')];
  for (const text of texts) expect(JSON.stringify(JSON.parse(text))).toContain(JSON.stringify(name).slice(1, -1));
  for (const text of [...texts, exportWhy(report, 'text', query())])
    expect(text.replaceAll('\n', '')).not.toMatch(/\p{Cc}/u);
});

describe.skipIf(!hasCorpus)('real captures', () => {
  test('storefront ends in vdb, and thumbs is blamed only for the CPU that it took', async () => {
    const report = await loadReport(corpusArchive('slow-orders'));
    const title = 'storefront spends 74% of its time waiting for disk vdb';
    expect(summarise(report).findings[0]).toEqual({ id: 'bottleneck', severity: 'critical', title });
    expect(bottleneck(report)!.evidence).toMatch(
      /checkoutd on 127.0.0.1:7000, .* wait for journal_lock, held across fdatasync of \/slow\/orders.journal, at 13 ms a write/,
    );
    const markdown = await exportedText(report, 'markdown');
    expect(markdown.split('\n\n')[1]).toContain(title);

    const { causes } = why(report, 'comm=storefront');
    expect(causes.filter(({ thread }: any) => thread === 'thumbs')).toEqual([]);
    const holders = causes.flatMap(({ heldBy = [] }: any) => heldBy);
    const ofThumbs = holders.reduce((sum: number, each: any) => sum + (each.thread === 'thumbs' ? each.seconds : 0), 0);
    expect(ofThumbs).toBeGreaterThan(0);
    expect(ofThumbs).toBeLessThan(0.6);
  });

  test.each([
    ['ftrace', () => corpusArchive('slow-orders-ftrace'), 'vdb'],
    // perf records no names of devices.
    ['perf', () => corpus('perf/slow-orders/perf.data.zst'), '254:16'],
  ])('and first also in its recording by %s', async (_, path, disk) => {
    const report = await loadReport(path());
    expect(findingsOf(report)[0].title).toMatch(
      new RegExp(`^storefront spends [67]\\d% of its time waiting for disk ${disk}$`),
    );
    expect(why(report, 'comm=storefront').causes[0]).toMatchObject({
      kind: 'disk',
      detail: disk,
      thread: 'checkout-io',
    });
  });

  test('perf sched record says what it lacks, and blames nothing', async () => {
    const report = await loadReport(corpus('perf/slow-orders/perf-sched.data.zst'));
    expect(bottleneck(report)).toBeUndefined();
    expect(why(report, 'comm=storefront')).toMatchObject({
      causes: { 0: { kind: 'unknown' } },
      missing: { length: 3 },
    });
  });

  test('a link that hides everything tells the same story in aliases, and an older link tells none', async () => {
    const report = await loadReport(corpusArchive('slow-orders'));
    const hidden = redactReport(report, { hidden: [...REDACTIONS], extras: ['events'], aliasKey: 'key' });
    const older = redactReport(report, { hidden: [], aliasKey: 'key' });
    const everything = (shown: Report) => {
      const whole = views.why.answer(shown, query('all=1'));
      const steps = 'graph' in whole ? whole.graph.links.flatMap(({ step }) => step?.key ?? []) : [];
      const evidence = steps.map((step) => views.whyStep.answer(shown, query({ step, all: '1' })));
      return JSON.stringify([findingsOf(shown), why(shown), whole, evidence, views.chainFlame.answer(shown)]);
    };
    expect(bottleneck(hidden)!.title).toMatch(/^task-\w+ spends 74% of its time waiting for disk vdb$/);
    expect(everything(report)).toMatch(/(?=.*storefront)(?=.*journal_lock)(?=.*orders\.journal)(?=.*127\.0\.0\.1)/);
    expect(everything(hidden)).not.toMatch(/storefront|checkout|thumbs|journal_lock|orders|127\.0\.0\.1|:7000|0x5652/);
    expect(everything(older)).not.toMatch(/disk vdb|journal_lock|orders\.journal|127\.0\.0\.1/);
  });

  test('pgbench ends in the CPU time and run queue of the back ends', async () => {
    const report = await loadReport(corpusArchive('postgres'));
    expect(findingsOf(report)[0].title).toBe('pgbench spends 70% of its time waiting for the CPU work of postgres');
    expect(why(report, 'comm=pgbench').causes.slice(0, 2)).toMatchObject([
      { kind: 'cpu', thread: 'postgres', share: expect.closeTo(46, 0) },
      { kind: 'run-queue', thread: 'postgres', share: expect.closeTo(24, 0) },
    ]);
  });

  test.each(['idle', 'mixed', 'short-lived'])('%s has no bottleneck', async (folder) => {
    expect(bottleneck(await loadReport(corpusArchive(folder)))).toBeUndefined();
  });
});
