import { describe, expect, test } from 'vitest';
import { NO_FILTER } from '@/lib/query/filter';
import { query, reportOf } from '@/tests/support/diagram';
import { findingsOf } from '../findings/findings';
import type { FlameGraph } from '../flame/flame';
import { bottleneckOf } from './bottleneck';
import { chainFlameView } from './chain-flame';
import { ChainSums } from './chain-sums';
import { stepKey, stepLabel } from './describe';
import { Ending } from './endings';
import { followChains } from './follow';
import { LONGEST_PATH } from './paths';
import { choiceOf, TimeSplit } from './time-split';
import { whyStepView, whyView, type Why } from './why';

const inLetters = (number: number) => `t${number}`.replace(/\d/g, (digit) => 'abcdefghij'[Number(digit)]);

interface QueueOptions {
  nameOf?(thread: number): string;
  futexOf?(thread: number): number;
  stackOf?(thread: number): string;
  op?: string;
  /** Of the trace, after which nothing happens. */
  share?: number;
}

/** Threads take a lock in turn, for a second each, and the last quarter of that they wait for a CPU. */
function queueOf(threads: number, rounds: number, options: QueueOptions = {}) {
  const {
    nameOf = (at) => `pool-${at}`,
    futexOf = () => 16,
    stackOf = () => 'main',
    op = 'mutex',
    share = 1,
  } = options;
  const who = (at: number) => `tid=${at + 1} pid=1 comm=server thread=${nameOf(at)} cpu=1`;
  const sleep = (at: number, from: number, to: number) => [
    `@${from}..${to} CALL ${who(at)} name=futex op=${op} lock=0x${futexOf(at).toString(16)}`,
    `@${from} SLEEP ${who(at)} to=0: ${stackOf(at)}`,
  ];
  const lines = [`@0 PREEMPTED ${who(0)} to=0`];
  for (let at = 1; at < threads; at++) lines.push(...sleep(at, 0, at + 0.25));
  for (let turn = 0; turn < threads * rounds; turn++) {
    const at = turn % threads;
    lines.push(`@${turn + 0.25} PREEMPTED tid=0 cpu=1 to=${at + 1}`);
    lines.push(`@${turn + 1} WAKEUP ${who(at)} to=${((at + 1) % threads) + 1}`);
    lines.push(...sleep(at, turn + 1, turn + threads + 0.25));
  }
  return reportOf(lines.join('\n'), { recording: { durationNs: (threads * rounds * 1e9) / share } });
}

const why = (report, text: string) => whyView.answer(report, query(text)) as Why;

describe('a queue of a thousand threads', () => {
  const threads = 1000;
  const report = queueOf(threads, 3);

  test('is estimated in steps that do not grow with the square of that', () => {
    let steps = 0;
    class Counting extends ChainSums {
      override wait(...given: Parameters<ChainSums['wait']>) {
        steps++;
        return super.wait(...given);
      }
    }
    const followed = followChains(report, choiceOf(report, NO_FILTER), () => new Counting(report), 100_000);
    const { seconds, causes, chosen } = new TimeSplit(report, followed.visitor, followed.isEstimate);
    expect(followed).toMatchObject({ isEstimate: true, isSparse: true });
    // Each of 32 slices of each thread's time has 500 threads ahead of it.
    expect(steps).toBeLessThan((32 * threads * 500) / 20);
    expect(chosen.count).toBe(threads);
    expect(seconds / (threads * threads * 3)).toBeCloseTo(1, 1);

    // In the last round, a thread's last sleep has no end.
    const shareOf = (kind: string) => causes.find((cause) => cause.kind === kind)!.share / 100;
    expect(shareOf('cpu')).toBeCloseTo((5 / 6) * 0.75, 1);
    expect(shareOf('run-queue')).toBeCloseTo((5 / 6) * 0.25, 1);
    expect(shareOf('unknown')).toBeCloseTo(1 / 6, 1);
  });

  test('is the bottleneck', () => {
    expect(bottleneckOf(report)).toMatchObject({ ending: Ending.CPU, heldUp: [{ name: 'pool-*' }] });
  });
});

test('a pool that waits for work counts as one thread, also where few of its chains are followed', () => {
  expect(bottleneckOf(queueOf(4000, 2, { op: 'wait', share: 0.3 }))).toBeNull();
  expect(bottleneckOf(queueOf(4000, 2, { op: 'wait' }))).toMatchObject({ areAsking: false });
});

describe('threads that each sleep on a futex of their own', () => {
  const stepsOf = (report) => why(report, 'tid=5').causes[0].chain.map(stepLabel);
  const futexOf = (at: number) => 16 * (at + 1);

  test('are one step, without an address', () => {
    expect(stepsOf(queueOf(20, 2, { futexOf }))).toEqual(['futex', 'running']);
  });

  test('keep their addresses where they are few, and so does a futex that many share', () => {
    expect(stepsOf(queueOf(7, 2, { futexOf }))[0]).toBe('futex 0x50');
    expect(stepsOf(queueOf(20, 2))).toEqual(['futex 0x10', 'running']);
  });
});

test('like threads that queue from many places are still one step', () => {
  const { causes } = why(queueOf(40, 1, { stackOf: inLetters }), 'tid=40&from=0.25&to=1');
  expect(causes[0].chain.map(stepLabel)).toEqual(['futex 0x10', 'running']);
});

describe('a queue of unlike threads', () => {
  const report = queueOf(40, 1, { nameOf: inLetters });
  const asked = 'tid=40&from=0.25&to=1';

  test('keeps the start of its chain and the end, and says that there is more between them', () => {
    const { causes, story } = why(report, asked);
    const chain = causes[0].chain.map(({ thread, doing }) => `${thread} ${doing}`);
    const kept = Array.from({ length: LONGEST_PATH - 2 }, (_, at) => `${inLetters(39 - at)} waiting`);
    expect(chain).toEqual([...kept, `${inLetters(25)} further`, 'ta running']);
    expect(story!.detail).toContain('waits through further threads for ta, which is running');
    expect(whyStepView.answer(report, query(`${asked}&step=${stepKey(causes[0].chain.at(-2)!)}`))).toMatchObject({
      evidence: { seconds: 0.75, stacks: [], moments: [] },
    });
    const { labels } = chainFlameView.answer(report, query(asked)) as FlameGraph;
    expect(labels.map(({ name }) => name)).toContain('further waits');
  });

  test('has no bottleneck that takes less than a hundredth of anyone’s time', () => {
    const [short, long] = [5, 150].map((threads) => queueOf(threads, 2, { nameOf: inLetters }));
    expect(findingsOf(short).map(({ id }) => id)).toContain('bottleneck');
    expect(findingsOf(long).map(({ id }) => id)).not.toContain('bottleneck');
    expect([why(short, '').chosenBy, why(long, '').chosenBy]).toEqual(['bottleneck', 'all']);
  });
});
