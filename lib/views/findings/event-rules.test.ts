import { describe, expect, test } from 'vitest';
import { query, reportOf } from '@/tests/support/diagram';
import { views } from '../views';
import { EVENT_RULES } from './event-rules';
import { findingsOf } from './findings';

type Case = [diagram: string, parts?: Parameters<typeof reportOf>[1]];

/** `count` times over one second. */
const repeated = (count: number, lines: (at: number) => string) =>
  Array.from({ length: count }, (_, index) => lines(index / count)).join('\n');
const lasting = (count: number, seconds: number, line: string) =>
  repeated(count, (at) => `@${at}..${at + seconds} ${line}`);
const cpus = (cpuCount: number, recording = {}) => ({
  host: { cpuCount },
  recording: { durationNs: 1e9, ...recording },
});
const write = 'REQUEST tid=7 comm=db device=sda op=write';
const netRx = 'INTERRUPT kind=soft number=3';

/** One call of thread 1 wakes ten workers, each of which then runs for `seconds` and does `work`. */
const herd = (seconds: number, work: (at: number, tid: number) => string = () => '', callSeconds = 0.001) =>
  repeated(25, (at) =>
    [
      `@${at}..${at + callSeconds} CALL tid=1 name=futex op=wake lock=64`,
      ...Array.from({ length: 10 }, (_, index) => {
        const [tid, start] = [10 + index, at + 0.002 + index * 0.003];
        return `@${at + 0.0001 + index * 1e-5} WAKEUP tid=1 to=${tid}
          @${start} PREEMPTED tid=0 to=${tid} cpu=1
          ${work(start, tid)}
          @${start + seconds} SLEEP tid=${tid} pid=10 comm=pool to=0 cpu=1`;
      }),
    ].join('\n'),
  );

/** A thread sleeps with this kernel stack `count` times over one second. */
const asleep = (stack: string, seconds = 0.01, count = 40): Case => [
  repeated(
    count,
    (at) => `@${at} UNINTERRUPTIBLE tid=7 comm=db to=0: main | ${stack}
      @${at + seconds} WAKEUP tid=irq to=7
      @${at + seconds} PREEMPTED tid=0 to=7`,
  ),
];
const sleepPath = (stacks: string[], lookalike: string) => ({
  fires: stacks.map((stack) => asleep(stack)),
  says: /40 times, for 400 ms in all. Most of that was in db \(400 ms\)/,
  silent: [asleep(stacks[0], 0.001), asleep(stacks[0], 0.05, 10), asleep(lookalike)],
});
/** Thread 7 is woken at 1 s, and gets its CPU at `seconds`. */
const keptWaiting = (seconds: number) => `@0.5 SLEEP tid=7 comm=db to=8
  @1 WAKEUP tid=8 to=7
  @${seconds} SLEEP tid=8 to=7
  @2 SLEEP tid=7 to=0`;

const CASES: Record<string, { fires: Case[]; says: RegExp; silent: Case[] }> = {
  'slow-disk': {
    fires: [[lasting(60, 0.013, write)]],
    says: /Disk sda takes 13 ms a write.*60 writes of 4 KiB.*db issued 100%/,
    silent: [[lasting(60, 0.002, write)], [lasting(10, 0.05, write)], [lasting(60, 0.013, `${write} bytes=4194304`)]],
  },
  'disk-stalls': {
    fires: [[`${lasting(500, 0.001, write)}\n@1..3 ${write}`]],
    says: /Disk sda stalls for up to 2.00 s.*501 writes/,
    silent: [
      [`${lasting(500, 0.001, write)}\n@1..1.1 ${write}`],
      [lasting(60, 0.6, write)],
      [`${lasting(500, 0.001, write)}\n@1..3 ${write}`.replaceAll('op=write', 'op=discard')],
    ],
  },
  'flush-waits': sleepPath(
    ['xfs_file_fsync > blkdev_issue_flush > submit_bio_wait', 'md_mod`md_flush_request > schedule'],
    'xfs_file_fsync > folio_wait_writeback',
  ),
  'file-lock-waits': sleepPath(
    [
      'xfs`xfs_ilock > down_read > rwsem_down_read_slowpath',
      'xfs`xfs_file_dio_write_unaligned > inode_dio_wait',
      'ext4_buffered_write_iter > down_write',
    ],
    'ext4_buffered_write_iter > do_user_addr_fault > down_read',
  ),
  'migration-waits': sleepPath(['do_swap_page > migration_entry_wait_on_locked'], 'do_swap_page > folio_wait_bit'),
  'run-queue-stalls': {
    fires: [[keptWaiting(1.3)]],
    says: /db once waited 300 ms for a CPU.*from 1.000 s on.*1 wait of 100 ms/,
    silent: [
      [keptWaiting(1.05)],
      // It may have run meanwhile, in the records that are missing.
      [keptWaiting(1.3), cpus(2, { durationNs: 2e9, losses: [{ cpu: 1, fromNs: 0, toNs: 2e9 }] })],
      ['@0.5 SLEEP tid=7 to=8\n@1 WAKEUP tid=8 to=7', cpus(1, { durationNs: 2e9 })],
    ],
  },
  'empty-polls': {
    fires: [[lasting(6000, 1e-6, 'CALL tid=7 comm=db name=poll')], [lasting(6000, 1e-6, 'CALL tid=7 name=epoll_wait')]],
    says: /6,000 of the 6,000 polls of db \(pid 7\) found nothing/,
    silent: [
      [lasting(6000, 1e-6, 'CALL tid=7 name=poll result=1')],
      [lasting(6000, 1e-4, 'CALL tid=7 name=poll')],
      [lasting(600, 1e-6, 'CALL tid=7 name=poll')],
      // A busy event loop looks once more before it sleeps.
      [`${lasting(6000, 1e-6, 'CALL tid=7 name=poll')}\n${lasting(6000, 1e-6, 'CALL tid=7 name=poll result=1')}`],
    ],
  },
  'queued-disk': {
    fires: [[lasting(60, 0.001, `${write} queue=0.02`)]],
    says: /waited 20 ms each.*against 1 ms/,
    silent: [[lasting(60, 0.0001, `${write} queue=0.001`)], [lasting(60, 0.05, `${write} queue=0.01`)]],
  },
  'disk-requeues': {
    fires: [[lasting(60, 0.001, `${write} requeues=1`)]],
    says: /60 times/,
    silent: [[`${lasting(60, 0.001, write)}\n@1..1.1 ${write} requeues=3`]],
  },
  'contended-lock': {
    fires: [[lasting(50, 0.01, 'CALL tid=7 comm=db name=futex op=mutex lock=4096')]],
    says: /queue for the lock at 0x1000.*50 times, for 500 ms/,
    silent: [
      [lasting(50, 0.019, 'CALL tid=7 name=futex op=wait lock=4096')],
      [lasting(50, 0.0001, 'CALL tid=7 name=futex op=mutex lock=4096')],
    ],
  },
  'thundering-herd': {
    fires: [
      [herd(0.00002)],
      [herd(0.00002, (at, tid) => `@${at}..${at + 1e-6} CALL tid=${tid} pid=10 name=accept error=11`)],
    ],
    says: /25 times, one event woke about 10.*100% went back/,
    silent: [
      [herd(0.002)],
      [herd(0.00002, (at, tid) => `@${at}..${at + 1e-6} CALL tid=${tid} name=read result=9`)],
      // The wakeups are not of one call.
      [herd(0.00002, undefined, 0.00001)],
    ],
  },
  'interrupts-on-one-cpu': {
    fires: [[lasting(200, 0.002, `${netRx} cpu=2`), cpus(4)]],
    says: /pile up on CPU 2.*40% of its time.*NET_RX \(200\)/,
    silent: [
      [lasting(200, 0.002, netRx), cpus(1)],
      [lasting(200, 0.0001, netRx), cpus(4)],
      [`${lasting(200, 0.002, netRx)}\n${lasting(200, 0.001, `${netRx} cpu=1`)}`, cpus(2)],
      [lasting(200, 0.002, netRx), cpus(2, { losses: [{ cpu: 1, fromNs: 0, toNs: 1e9 }] })],
    ],
  },
  'tiny-io': {
    fires: [[lasting(6000, 1e-5, 'CALL tid=7 comm=dd name=write file=/out result=1')]],
    says: /dd writes 1 B at a time.*6,000 writes on \/out/,
    silent: [
      [lasting(6000, 1e-5, 'CALL tid=7 name=write file=/out result=8192')],
      [lasting(600, 1e-5, 'CALL tid=7 name=write file=/out result=1')],
      [lasting(6000, 1e-5, 'CALL tid=7 name=write remote=10.0.0.1:80 result=40')],
    ],
  },
  'failing-calls': {
    fires: [
      [lasting(1500, 1e-5, 'CALL tid=7 comm=watch name=openat file=/gone error=2')],
      [lasting(6000, 1e-5, 'CALL tid=7 name=read error=11')],
    ],
    says: /1,500 of the 1,500 openat calls of watch \(pid 7\) failed with ENOENT, most of them on \/gone/,
    silent: [
      [lasting(1500, 1e-5, 'CALL tid=7 name=read error=11')],
      [lasting(100, 1e-5, 'CALL tid=7 name=openat error=2')],
    ],
  },
};

test('every rule has its cases', () => {
  expect(Object.keys(CASES).sort()).toEqual(Object.keys(EVENT_RULES).sort());
});

describe.each(Object.entries(CASES))('%s', (id, { fires, says, silent }) => {
  const find = (report) => findingsOf(report).find((finding) => finding.id === id);

  test('fires, with evidence and a link to a tab that the report has', () => {
    const { title, evidence } = find(reportOf(...fires[0]))!;
    expect(`${title}. ${evidence}`).toMatch(says);
    for (const given of fires) {
      const report = reportOf(...given);
      const { link } = find(report)!;
      expect(views.about.answer(report, query(link.query)).tabs.map((tab) => tab.id)).toContain(link.tab);
    }
  });

  test('does not fire', () => {
    expect(silent.map((given) => find(reportOf(...given)))).toEqual(silent.map(() => undefined));
  });
});
