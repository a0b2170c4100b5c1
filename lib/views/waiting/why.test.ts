import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import type { Report } from '@/lib/profile/report';
import { NO_FILTER, parseFilter } from '@/lib/query/filter';
import { query, reportOf } from '@/tests/support/diagram';
import { lanesOf } from '@/tests/support/lanes';
import type { FlameGraph } from '../flame/flame';
import { chainFlameView } from './chain-flame';
import type { ChainGraph } from './chain-graph';
import { ChainSums } from './chain-sums';
import { causeLabel, stepLabel } from './describe';
import { followChains } from './follow';
import { stretchesOf } from './stretches';
import { sumBy } from '../sums';
import { threadClocks, totalSeconds } from './thread-times';
import { choiceOf, TimeSplit } from './time-split';
import { waitingView, type Waiting } from './waiting';
import { wakeupChain } from './wakeup-chain';
import { whyStepView, whyView, type StepEvidence, type Why } from './why';

const why = (report: Report, text = 'tid=1') => whyView.answer(report, query(text)) as Why & { graph: ChainGraph };
/** Seconds by cause. */
const split = (...given: Parameters<typeof why>) =>
  Object.fromEntries(why(...given).causes.map((cause) => [causeLabel(cause), Number(cause.seconds.toFixed(6))]));
const CONNECTION = 'local=10.0.0.2:40000 remote=10.0.0.9:5432';

describe('a sleep is charged to', () => {
  test.each<[string, string, Record<string, number>]>([
    [
      'its waker’s time over the same span, and so on',
      `client |#------s.#|
       server |##--k.###-|
       kernel |==D.##----|`,
      {
        'client running': 2,
        'client waiting for a CPU': 1,
        'server running': 3,
        'server waiting for a CPU': 1,
        'disk sda': 1,
        'kernel waiting for a CPU': 1,
        'kernel running': 1,
      },
    ],
    ['the disk whose request completed in the interrupt', 'app |#==D#|', { 'disk sda': 3, 'app running': 2 }],
    [
      'the peer whose packet ended it',
      `app |#--N#|
       @0.5..4.5 CALL tid=1 name=read result=9 ${CONNECTION}`,
      { 'network peer 10.0.0.9:5432': 3, 'app running': 2 },
    ],
    [
      'the peer of the socket that it read after its poll',
      `app |#--N#|
       @0.5..4.2 CALL tid=1 name=epoll_wait result=1
       @4.3..4.4 CALL tid=1 name=read result=9 ${CONNECTION}`,
      { 'network peer 10.0.0.9:5432': 3, 'app running': 2 },
    ],
    [
      'the thread that was sending when the packet came',
      `app    |#---#|
       server |#####|
       @0.5..4.5 CALL tid=1 name=read result=9 local=127.0.0.1:40000 remote=127.0.0.1:80
       @3.9..4.1 CALL tid=2 name=write result=9 local=127.0.0.1:80 remote=127.0.0.1:40000 cpu=2
       @3.99..4.01 INTERRUPT kind=soft number=3 cpu=2
       @3.995 WAKEUP tid=irq to=1 cpu=2`,
      { 'server running': 2.995, 'app running': 2, 'app waiting for a CPU': 0.005 },
    ],
    [
      'unknown, and not the network, where a local sender is not seen',
      `app |#--N#|
       @0.5..4.5 CALL tid=1 name=read result=9 local=127.0.0.1:40000 remote=127.0.0.1:80`,
      { 'unknown: a sender that is not known': 3, 'app running': 2 },
    ],
    ['the timer, by its soft interrupt', 'app |#--T#|', { 'app on a timer': 3, 'app running': 2 }],
    [
      'the timer, by a timed sleep, although that ended inside the disk’s interrupt',
      `app |#--D#|
       @0.5..4.5 CALL tid=1 name=clock_nanosleep`,
      { 'app on a timer': 3, 'app running': 2 },
    ],
    [
      'the timer, by a call that timed out',
      `app |#--N#|
       @0.5..4.5 CALL tid=1 name=futex op=wait lock=0x10 error=110`,
      { 'app on a timer': 3, 'app running': 2 },
    ],
    [
      'the thread whose signal cut a timed sleep short',
      `app    |#--k#|
       killer |#####|
       @0.5..4.5 CALL tid=1 name=clock_nanosleep error=4`,
      { 'killer running': 3, 'app running': 2 },
    ],
    [
      'unknown, after another interrupt',
      'app |#--O#|',
      { 'unknown: an interrupt of no disk, network or timer': 3, 'app running': 2 },
    ],
    [
      'unknown, after one that is not logged',
      'app |#--I#|',
      { 'unknown: an interrupt that was not logged': 3, 'app running': 2 },
    ],
    ['unknown, without a wakeup', 'app |#---#|', { 'unknown: no wakeup was logged': 3, 'app running': 2 }],
    ['unknown, if it never ends', 'app |##---|', { 'unknown: asleep until the trace ended': 3, 'app running': 2 }],
    [
      'unknown, where two sleepers seem to wake each other',
      `app   |#--b#|
       buddy |#--a#|`,
      { 'unknown: records are missing': 3, 'app running': 2 },
    ],
  ])('%s', (_, diagram, expected) => {
    expect(split(lanesOf(diagram))).toEqual(expected);
  });
});

test('threads that wake each other in turn make no endless chain', () => {
  const report = lanesOf(`
    app   |#-b##-b#|
    buddy |a##-a##-|`);
  expect(split(report)).toEqual({ 'app running': 4, 'buddy running': 4 });
});

test('time in which any CPU’s records are missing is unknown, unless the thread was seen running', () => {
  const report = lanesOf('app |###=====D#|', {
    recording: { durationNs: 10e9, losses: [{ cpu: 7, fromNs: 2e9, toNs: 6e9 }] },
  });
  expect(split(report)).toEqual({ 'app running': 4, 'unknown: records are missing': 3, 'disk sda': 3 });
  expect(why(report).blindSpots[0]).toMatch(/^Records of CPU 7 are missing for 4.00 s/);
});

test('a cause is stated as a lower bound beside unknown time', () => {
  const { story } = why(lanesOf('app |#=====D#--|'));
  expect(story!.headline).toBe('app spends at least 60% of its time waiting for disk sda');
  expect(story!.detail).toContain('does not show what another 20% ends in');
});

test('a trace without wakeups says so', () => {
  expect(why(lanesOf('app |#---#|')).blindSpots).toEqual([expect.stringContaining('switches but no wakeups')]);
});

test('a run queue names who had the CPU', () => {
  const report = reportOf(`
    @0 PREEMPTED tid=1 comm=app to=2
    @3 SLEEP tid=2 comm=hog to=3
    @4 SLEEP tid=3 comm=cron to=1
    @5 SLEEP tid=1 to=0`);
  const heldBy = [
    { thread: 'hog', seconds: 3 },
    { thread: 'cron', seconds: 1 },
  ];
  expect(why(report).causes[0]).toMatchObject({ kind: 'run-queue', heldBy });
});

test('each turn on a crowded CPU counts once for each thread that queued through it', () => {
  const names = ['app', 'app', 'app', 'hog', 'cron'];
  const turn = fc.record({
    skip: fc.integer({ min: 1, max: names.length - 1 }),
    seconds: fc.integer({ min: 1, max: 9 }),
  });
  const property = fc.property(fc.array(turn, { maxLength: 40, size: 'max' }), (later) => {
    // Each has a turn at the start and at the end, and is always ready to run.
    const round = names.map(() => ({ skip: 1, seconds: 1 }));
    let [now, running] = [0, 0];
    const turns = [...round, ...later, ...round].map(({ skip, seconds }) => {
      const before = running;
      running = (running + skip) % names.length;
      return { before, running, start: (now += seconds) - seconds, seconds };
    });
    const lines = turns.map(({ before, running, start }) => {
      return `@${start} PREEMPTED tid=${before + 1} comm=${names[before]} to=${running + 1}`;
    });
    const [from, to] = [round.length + 0.5, now - 1];
    const expected = { app: 0, hog: 0, cron: 0 };
    for (const { running, start, seconds } of turns) {
      const inSight = Math.max(0, Math.min(start + seconds, to) - Math.max(start, from));
      expected[names[running]] += inSight * (names[running] === 'app' ? 2 : 3);
    }
    const { causes } = why(reportOf(lines.join('\n')), `comm=app&from=${from}&to=${to}`);
    const { heldBy } = causes.find(({ kind }) => kind === 'run-queue')!;
    const found = Object.fromEntries(heldBy.map(({ thread, seconds }) => [thread, seconds]));
    expect({ app: 0, hog: 0, cron: 0, ...found }).toEqual(expected);
  });
  fc.assert(property, { seed: 9, numRuns: 100 });
});

describe('a client of a worker that waits for a lock', () => {
  const report = lanesOf(`
    client   |#------w##|: main > ask | schedule
    worker-1 |#--h#=D###|: main > commit | schedule
    holder   |==D#------|: main > flush | io_schedule
    @0.5..8.5 CALL tid=1 name=read special=pipe result=1
    @0.9..4 CALL tid=2 name=futex lock=0x10
    2 USER tid=2 pid=2 comm=worker thread=worker-1 t=6..8: main > encode`);

  test('is cut to the filter’s time', () => {
    expect(split(report, 'tid=1&from=3.5&to=6')).toEqual({
      'holder running': 0.5,
      'worker-1 running': 1,
      'disk sda': 1,
    });
  });

  test('has a diagram whose links carry the call and its place', () => {
    const { nodes, links } = why(report).graph;
    const labelled = links
      .filter(({ source }) => nodes[source].kind === 'threads')
      .map(
        ({ source, target, step, seconds }) =>
          `${nodes[source].label} -${stepLabel(step!)} ${seconds}-> ${nodes[target].label}`,
      );
    expect(labelled.sort()).toEqual([
      'client -read pipe 7-> worker-1',
      'client -running 3-> ',
      'holder -asleep 2-> ',
      'holder -running 1-> ',
      'worker-1 -asleep 2-> ',
      'worker-1 -futex 0x10 3-> holder',
      'worker-1 -running 2-> ',
    ]);
  });

  test('has evidence for each step', () => {
    const evidenceOf = (label: string) => {
      const { step } = why(report).graph.links.find(({ step }) => `${step?.thread} ${stepLabel(step!)}` === label)!;
      return (whyStepView.answer(report, query({ tid: '1', step: step!.key })) as { evidence: StepEvidence }).evidence;
    };
    expect(evidenceOf('worker-1 futex 0x10')).toMatchObject({
      seconds: 3,
      share: 30,
      stacks: [{ frames: [{ name: 'schedule' }, { name: 'commit' }, { name: 'main' }], share: 100 }],
      moments: [{ task: { tid: 2 }, startSeconds: 1, seconds: 3 }],
    });
    expect(evidenceOf('worker-1 running').functions).toMatchObject([{ info: { name: 'encode' }, samples: 1 }]);
    expect(whyStepView.answer(report, query('tid=1&step=none'))).toEqual({ evidence: null });
  });

  const leaves = (text: string) => {
    const { nodes, labels } = chainFlameView.answer(report, query(`tid=1&${text}`)) as FlameGraph;
    const path = (node: number): string[] =>
      node > 0 ? [...path(nodes.parent[node]), labels[nodes.label[node]].name] : [];
    return nodes.self.flatMap((self, node) => (self > 0 ? `${path(node).join(' > ')} ${self / 1e9}` : []));
  };

  test('has a flame graph in which each sleeper’s stack continues into its waker’s', () => {
    const asking = 'client > main > ask > schedule > read pipe > woken by worker-1';
    const locking = `${asking} > main > commit > schedule > futex 0x10 > woken by holder`;
    expect(leaves('').sort()).toEqual([
      `${asking} > main > commit > schedule > asleep > disk sda 2`,
      `${locking} > main > flush > io_schedule > asleep > disk sda 2`,
      `${locking} > running, not sampled 1`,
      `${asking} > main > encode 2`,
      'client > running, not sampled 3',
    ]);
    expect(leaves('focus=user|/bin/app|flush&hide=kernel|vmlinux|io_schedule')).toEqual([
      'flush > asleep > disk sda 2',
    ]);
    expect(chainFlameView.answer(report, query('tid=1&inverted=1&search=ask'))).toMatchObject({
      search: { matched: 7e9 },
    });
  });

  test('has the wakeups behind one sleep', () => {
    const client = report.profile.threads.findIndex(({ name }) => name === 'client');
    expect(wakeupChain(report, client, 5e9)).toMatchObject([
      { sleptNs: 1e9, wokenNs: 8e9, cause: null },
      { wokenNs: 7e9, cause: { kind: 'disk', detail: 'sda' } },
    ]);
  });
});

describe('like threads', () => {
  const report = lanesOf(`
    app    |#s#t#s#T#D#|
    srv-1  |###########|
    tool   |###########|
    srv-2  |###########|
    @0.5..0.6 CALL tid=1 name=getpid`);

  test('are merged', () => {
    expect(split(report, 'comm=srv')).toEqual({ 'srv-* running': 22 });
  });

  test('wake others as their process, and no waker is left out', () => {
    const { rows } = waitingView.answer(report, query('tid=1')) as Waiting;
    expect(rows[0].wakers.map(({ name, wakeups }) => `${name} ${wakeups}`)).toEqual([
      'srv 2',
      'tool 1',
      'timer 1',
      'disk sda 1',
    ]);
  });

  test('have totals that follow the search', () => {
    expect(waitingView.answer(report, query('search=srv'))).toMatchObject({
      totals: { runSeconds: 22, sleepSeconds: 0 },
      syscalls: [],
    });
  });
});

test('slices of the time stand for all of it where the chains are too many', () => {
  const report = lanesOf(`app |${'#==D'.repeat(200)}|`);
  const { visitor, isEstimate } = followChains(report, choiceOf(report, NO_FILTER), () => new ChainSums(report), 100);
  const { seconds, causes } = new TimeSplit(report, visitor, isEstimate);
  expect([isEstimate, causes[0].kind]).toEqual([true, 'disk']);
  expect(seconds).toBeCloseTo(800);
  expect(Math.abs(causes[0].share - 75)).toBeLessThan(10);
});

test('sleeps in one call from two places are one step of the diagram, and two paths of the flame graph', () => {
  const report = reportOf(`
    @0 SLEEP tid=1 comm=app cpu=1 to=0: main > ask
    @2 WAKEUP tid=2 to=1 cpu=2
    @2 PREEMPTED tid=0 to=1 cpu=1
    @3 SLEEP tid=1 comm=app cpu=1 to=0: main > tell
    @6 WAKEUP tid=2 to=1 cpu=2
    @6 PREEMPTED tid=0 to=1 cpu=1
  `);
  expect(why(report).graph.links.filter(({ step }) => step?.doing === 'waiting')).toMatchObject([{ seconds: 5 }]);
  const { nodes, labels } = chainFlameView.answer(report, query('tid=1')) as FlameGraph;
  const secondsIn = (name: string) => nodes.total[nodes.label.findIndex((label) => labels[label].name === name)] / 1e9;
  expect([secondsIn('ask'), secondsIn('tell')]).toEqual([2, 3]);
});

test('time on other CPUs does not count towards the steps that a chain may take', () => {
  const report = lanesOf(`app |${'#==D'.repeat(200)}|`);
  const { cpu, first, end } = stretchesOf(report);
  const [thread] = choiceOf(report, NO_FILTER).threads;
  for (let row = first[thread]; row < end[thread]; row++) cpu[row] = row % 9;
  const choice = choiceOf(report, parseFilter(new URLSearchParams('cpu=3')));
  expect(followChains(report, choice, () => new ChainSums(report), 100).isEstimate).toBe(false);
});

describe('the shares add up to the threads’ own time', () => {
  const turn = fc.tuple(
    fc.constantFrom('#', '##', '#.#'),
    fc.constantFrom('', '-', '==', '---'),
    fc.constantFrom(...'abcdDNTOI-'),
    fc.constantFrom('', '.'),
  );
  const lanes = fc
    .array(fc.array(turn, { minLength: 1, maxLength: 8 }), { minLength: 4, maxLength: 4 })
    .map((all) => all.map((turns, at) => `${'abcd'[at]}-thread |${turns.flat().join('')}|`).join('\n'));
  const record = fc.tuple(
    fc.constantFrom('WAKEUP', 'WAKEUP', 'SLEEP', 'PREEMPTED', 'UNINTERRUPTIBLE', 'EXIT'),
    fc.nat(4),
    fc.nat(4),
    fc.nat(1),
  );
  const noise = fc
    .array(record, { minLength: 1, maxLength: 60 })
    .map((all) =>
      all
        .map(([kind, tid, to, cpu], at) => `@${at >> 1} ${kind} tid=${tid} comm=c${tid} to=${to} cpu=${cpu}`)
        .join('\n'),
    );
  const loss = fc
    .tuple(fc.nat(4), fc.nat(30), fc.nat(9))
    .map(([cpu, from, length]) => ({ cpu, fromNs: from * 1e9, toNs: (from + length) * 1e9 }));
  const filter = fc
    .subarray(['tid=1,2', 'from=3.5', 'to=17.25', 'cpu=1'])
    .map((parts) => ['all=1', ...parts].join('&'));

  test.each([
    ['of any threads', lanes, lanesOf],
    ['of records that contradict one another', noise, reportOf],
  ])('%s', (_, diagrams, build) => {
    const property = fc.property(diagrams, fc.array(loss, { maxLength: 3 }), filter, (diagram, losses, text) => {
      const report = build(diagram, { recording: { durationNs: 80e9, losses } });
      const { seconds, causes, graph } = why(report, text);
      const { rows } = waitingView.answer(report, query(text)) as Waiting;
      const clocks = threadClocks(report, parseFilter(query(text)));
      const threadOf = (tid: number | null) => report.profile.threads.findIndex((thread) => thread.tid === tid);
      expect(seconds).toBeCloseTo(sumBy(rows, ({ tid }) => totalSeconds(clocks.timesOf(threadOf(tid)))));
      expect(sumBy(causes, ({ share }) => share)).toBeCloseTo(seconds > 0 ? 100 : 0);
      expect((chainFlameView.answer(report, query(text)) as FlameGraph).nodes.total[0] / 1e9).toBeCloseTo(seconds);
      const flow = (end: 'source' | 'target', test: (node: ChainGraph['nodes'][number]) => boolean) =>
        sumBy(graph.links, (link) => (test(graph.nodes[link[end]]) ? link.seconds : 0));
      expect(flow('source', ({ column }) => column === 0)).toBeCloseTo(seconds);
      expect(flow('target', ({ kind }) => kind === 'cause')).toBeCloseTo(seconds);
    });
    fc.assert(property, { seed: 16, numRuns: 150 });
  });
});
