import { describe, expect, test } from 'vitest';
import type { HostCounters, TcpCounters } from '@/lib/profile/host-counters';
import { query, reportOf } from '@/tests/support/diagram';
import { corpusArchive, loadReport } from '@/tests/support/reports';
import { corpus, hasCorpus } from '@/tests/support/shared';
import { views } from '../views';
import { EVENT_RULES } from './event-rules';
import { findingsOf, RULES } from './findings';

type Case = [diagram: string, parts?: Parameters<typeof reportOf>[1]];

const timed = (cpuCount: number) => ({ recording: { durationNs: 10e9, frequencyHz: 100 }, host: { cpuCount } });
const untraced = (cpuCount: number, ...cpus: number[]) => {
  const { recording, host } = timed(cpuCount);
  return { host, recording: { ...recording, losses: cpus.map((cpu) => ({ cpu, fromNs: 0, toNs: 10e9 })) } };
};
const linuxki = { collector: 'linuxki', stateRule: 'logged' } as const;
const modules = (name: string, taint: string) => ({ kernel: { modules: [{ name, taint }] } });
/** 1,000 busy samples, of which `count` have this stack. */
const busy = (count: number, stack: string, head = 'SYS') =>
  `${count} ${head}: ${stack}\n${1000 - count} USER: main > work`;
/** Two threads that take turns, and spend the other's turn in this way. */
const turns = (kind: string, count: number) =>
  Array.from({ length: count }, (_, at) => `@${(at * 10) / count} ${kind} tid=${1 + (at % 2)} to=${2 - (at % 2)}`).join(
    '\n',
  );

/** A command that perf ran for 10 s. */
const command = (diagram: string, recording = {}): Case => [
  diagram,
  { recording: { durationNs: 10e9, commandNs: 10e9, frequencyHz: 100, ...recording } },
];

const GIB = 2 ** 30;
/** No samples, but these counters of a host with two nodes. */
const counted = (hostCounters: HostCounters, durationNs = 10e9): Case => [
  '',
  { hostCounters, recording: { durationNs }, host: { numaNodes: [0, 1].map((node) => ({ node, cpus: [node] })) } },
];
const stolen = (...seconds: number[]) => ({ steal: seconds.map((each, cpu) => ({ cpu, stolenNs: each * 1e9 })) });
const tcp = (counts: Partial<TcpCounters>) =>
  counted({ tcp: { sent: 10_000, retransmitted: 0, timeouts: 0, listenOverflows: 0, isPartial: false, ...counts } });
/** Each node's total, free and reclaimable gibibytes. */
const memory = (...nodes: number[][]) =>
  counted({
    nodeMemory: nodes.map(([total, free = total, reclaimable = 0], node) => ({
      node,
      totalBytes: total * GIB,
      freeBytes: free * GIB,
      reclaimableBytes: reclaimable * GIB,
    })),
  });
/** A rule for a hot kernel path, and a stack that looks like it. */
const hot = (stack: string, evidence: RegExp, lookalike: string) => ({
  fires: [[busy(120, `| ${stack}`)]] as Case[],
  evidence,
  silent: [[busy(15, `| ${stack}`)], [busy(120, `| ${lookalike}`)], [busy(120, stack, 'USER')]] as Case[],
});

const CASES: Record<string, { fires: Case[]; evidence: RegExp; silent: Case[] }> = {
  'steal-time': {
    fires: [counted(stolen(0.5, 1.5)), counted(stolen(0, 0, 0, 1.2))],
    evidence: /2 virtual CPUs waited 2.00 s for a real one: 10.0% of the time. CPU 1 lost the most: 15.0%/,
    silent: [counted(stolen(0.3, 0.4)), counted(stolen(0, 0)), counted(stolen(0.2), 0.5e9), counted({})],
  },
  'tcp-retransmits': {
    fires: [
      tcp({ retransmitted: 300, timeouts: 2, isPartial: true }),
      tcp({ timeouts: 25 }),
      tcp({ sent: 0, timeouts: 25 }),
    ],
    evidence: /sent at least 300 segments again \(3.0% on top of 10,000\) and had 2 retransmission time-outs/,
    silent: [
      tcp({ retransmitted: 50 }),
      tcp({ sent: 40, retransmitted: 9, timeouts: 3 }),
      tcp({ sent: 5e6, timeouts: 90 }),
    ],
  },
  'listen-overflows': {
    fires: [tcp({ listenOverflows: 1200 })],
    evidence: /found full 1,200 times/,
    silent: [tcp({ listenOverflows: 2 })],
  },
  'low-node-memory': {
    fires: [memory([64, 0.0625, 0.1875], [64, 40]), memory([8, 0.1, 0.1])],
    evidence: /node 0 had 256 MiB of 64 GiB free or in caches that can be dropped. Node 1 had 40 GiB of 64 GiB/,
    // Full of cache; mostly huge pages; small.
    silent: [memory([64, 0.05, 30], [64, 40]), memory([1024, 20]), memory([1, 0.3])],
  },
  'uneven-node-memory': {
    fires: [memory([96], [128])],
    evidence: /Node 0 has 96 GiB, and node 1 has 128 GiB/,
    // The third node has no CPUs.
    silent: [memory([126], [128]), memory([6], [8]), memory([128], [128], [16])],
  },
  'numa-off': {
    fires: [counted({ isNumaOff: true, sockets: 4 })],
    evidence: /numa=off on a host with 4 sockets/,
    silent: [counted({ isNumaOff: true, sockets: 1 }), counted({ sockets: 4 })],
  },
  'busy-polling': hot('tcp_recvmsg > napi_busy_loop', /12.0%.*napi_busy_loop/, 'net_rx_action > napi_poll'),
  'proc-reads': hot('seq_read > show_stat > kstat_irqs_usr', /12.0%.*show_stat /, 'seq_read > show_state'),
  'semaphore-overhead': hot('do_semtimedop > __do_semtimedop', /12.0%.* do_semtimedop/, 'down_read'),
  'huge-page-faults': hot('hugetlb_fault > huge_pmd_share', /12.0%.*hugetlb_fault/, 'do_huge_pmd_anonymous_page'),
  'guest-page-faults': hot('kvm`kvm_mmu_page_fault', /12.0%.*kvm_mmu_page_fault/, 'kvm`vcpu_enter_guest'),
  'frequency-scaling': hot('od_dbs_timer > pcc_cpufreq_target', /12.0%.*od_dbs_timer/, 'cpufreq_update_util'),
  'disk-entropy': hot('scsi_end_request > add_disk_randomness', /12.0%.*add_disk_randomness/, 'get_random_bytes'),
  'cpu-mitigations': hot('vfs_read > srso_alias_safe_ret', /12.0%.*srso_alias_safe_ret/, 'its_send_single_command'),
  'saturated-cpus': {
    fires: [
      ['960 USER cpu=0: f\n940 USER cpu=1 pid=2 comm=db: f', timed(2)],
      // Half of the ticks were skipped, but the scheduler's records show no idle time.
      [`500 USER cpu=0: f\n${turns('SLEEP', 50)}`, timed(1)],
    ],
    evidence:
      /2 CPUs were busy for 95% of the recorded time. The largest shares of that went to app \(pid 1, 50.5%\) and db/,
    silent: [
      ['700 USER cpu=0: f\n300 IDLE cpu=0: | idle', timed(1)],
      // Idle CPUs logged nothing.
      ['1000 USER cpu=0: f', timed(4)],
    ],
  },
  'pegged-thread': {
    fires: [['500 USER cpu=0 tid=5 thread=poller: f\n480 USER cpu=1 tid=5: f', timed(4)]],
    evidence: /poller \(thread 5, 98%\)/,
    silent: [
      ['600 USER cpu=0: f', timed(4)],
      ['1000 USER cpu=0: f', timed(1)],
      ['1000 USER cpu=0: f\n1000 USER cpu=1: f', timed(4)],
    ],
  },
  'pegged-cpu': {
    fires: [['500 USER cpu=2 tid=5: f\n480 USER cpu=2 tid=6: f', timed(4)]],
    evidence: /CPU 2 was busy for 98% of the recorded time, and the other 3 CPUs for 0%/,
    silent: [
      ['500 USER cpu=0 tid=5: f\n480 USER cpu=0 tid=6: f\n800 USER cpu=1 tid=7: f', timed(2)],
      ['980 USER cpu=2: f', timed(4)],
      ['500 USER cpu=2 tid=5: f\n480 USER cpu=2 tid=6: f', untraced(4, 0, 1, 3)],
    ],
  },
  'run-queue-waits': {
    fires: [[turns('PREEMPTED', 200), timed(1)]],
    evidence: /waited 10.0 s in run queues, against 10.0 s/,
    silent: [
      [turns('SLEEP', 200), timed(1)],
      [turns('PREEMPTED', 20), timed(1)],
      [turns('PREEMPTED', 200), untraced(2, 1)],
    ],
  },
  'mostly-slept': {
    fires: [command('30 USER: main > work'), command('1 USER: main')],
    evidence: /It took 10.0 s, and its 30 samples stand for 3% of that/,
    silent: [
      command('400 USER: main > work'),
      command('3 USER: main > work', { commandNs: 0.5e9 }),
      command('30 USER: main > work', { commandNs: undefined }),
      command('30 USER: main > work', { lostRecords: 900 }),
      command('1 USER: main', { frequencyHz: 1 }),
      command(`1 USER: main\n${turns('SLEEP', 20)}`),
    ],
  },
  'spinlock-contention': {
    fires: [
      [busy(300, '| futex_wake > _raw_spin_lock > native_queued_spin_lock_slowpath')],
      [busy(60, 'main > s_lock', 'USER')],
    ],
    evidence: /30.0% of busy time \(300 samples\).*called from futex_wake \(30.0%\)/,
    silent: [[busy(30, '| f > _raw_spin_lock')], [busy(300, '| f > _raw_spin_unlock_irqrestore')]],
  },
  'third-party-modules': {
    fires: [
      [busy(50, '| do_syscall_64 > guard`hook > d_path')],
      [busy(50, '| security_file_open > falcon_lsm_serviceable`check')],
      [busy(50, '| f > mlx5_core`poll'), modules('mlx5_core', 'OE')],
      [busy(50, '| f > acme`work')],
    ],
    evidence: /guard \(5.0%, which hooks system calls\)/,
    silent: [
      [busy(500, '| do_syscall_64 > guard`hook > __x64_sys_read > vfs_read')],
      [busy(500, '| f > xfs`xfs_file_read_iter > virtio_blk`queue')],
      [busy(500, '| f > rare`work'), modules('rare', '')],
      [busy(500, '| f > likit`trace')],
    ],
  },
  'audit-overhead': {
    fires: [[busy(40, '| __audit_syscall_exit > audit_filter_rules.constprop.0')]],
    evidence: /4.0%.*__audit_syscall_exit/,
    silent: [[busy(10, '| __audit_syscall_exit')], [busy(400, 'audit_order', 'USER')]],
  },
  'slow-clocksource': {
    fires: [[busy(50, '| ktime_get > read_hpet'), { host: { clockSource: 'hpet' } }], [busy(50, '| acpi_pm_read')]],
    evidence: /read_hpet \(5.0%\). The clock source is hpet/,
    silent: [[busy(2, '| read_hpet'), { host: { clockSource: 'hpet' } }], [busy(50, '| ktime_get > read_tsc')]],
  },
  'high-interrupt-time': {
    fires: [
      ['200 INTR cpu=1: | net_rx_action\n800 USER cpu=0: f', timed(2)],
      [
        `600 INTR cpu=0: | irq\n${[1, 2, 3, 4, 5, 6, 7, 8].map((cpu) => `800 USER cpu=${cpu}: f`).join('\n')}`,
        timed(9),
      ],
    ],
    evidence: /20.0% of busy time.*CPU 1 has the most: 20%/,
    silent: [
      ['50 INTR cpu=1: | irq\n950 USER cpu=0: f', timed(2)],
      ['30 INTR cpu=1: | irq\n90 USER cpu=0: f', timed(2)],
    ],
  },
  'numa-balancing': {
    fires: [[busy(80, '| handle_mm_fault > do_numa_page > migrate_misplaced_page')]],
    evidence: /8.0%.*do_numa_page/,
    silent: [[busy(80, '| handle_mm_fault > do_anonymous_page')], [busy(25, '| task_numa_work')]],
  },
  'memory-compaction': {
    fires: [[busy(80, '| try_to_compact_pages > compact_zone')]],
    evidence: /8.0%.*try_to_compact_pages/,
    silent: [[busy(25, '| compact_zone')], [busy(80, 'compact_zone', 'USER')]],
  },
  'memory-reclaim': {
    fires: [[busy(80, '| kswapd > balance_pgdat > shrink_node')]],
    evidence: /8.0%.*balance_pgdat/,
    silent: [[busy(25, '| shrink_node')], [busy(80, '| shrink_dcache_parent')]],
  },
  'collector-overhead': {
    fires: [[`${busy(100, '| likit`trace', 'SYS pid=2 comm=kiinfo')}\n250 SYS pid=2: | write`]],
    evidence: /28.0% of busy time.*8.0% in its kernel module and 20.0% in kiinfo/,
    silent: [[busy(30, '| likit`trace')], [`${busy(100, '| likit`trace')}\n20000 IDLE: | idle`]],
  },
  'lost-records': {
    fires: [['1000 USER: f', { recording: { durationNs: 1e9, records: 9000, lostRecords: 1000 } }]],
    evidence: /1,000 of 10,000 records \(10.0%\)/,
    silent: [['1000 USER: f', { recording: { durationNs: 1e9, records: 9000, lostRecords: 1 } }]],
  },
  'timer-frames': {
    fires: [['1000 USER: f', { ...linuxki, repairs: { timerFrames: 900, movedToUser: 400 } }]],
    evidence: /900 stacks.*400 samples logged as SYS/,
    silent: [['1000 USER: f', { ...linuxki, repairs: { timerFrames: 3 } }]],
  },
  'lost-leaf': {
    fires: [['1000 USER: f', { ...linuxki, repairs: { lostLeaves: 70, cutLeaves: 300 } }]],
    evidence: /300 kernel stacks.*70 samples have no frame/,
    silent: [['1000 USER: f', { ...linuxki, repairs: { lostLeaves: 900, putOffTicks: 90 } }]],
  },
  'missing-frame-pointers': {
    fires: [[`${busy(200, '/lib/z.so`inflate', 'USER')}\n200 USER: ?unmapped > /lib/z.so\`crc`, linuxki]],
    evidence: /33.3% of USER time.*z.so/,
    silent: [
      [busy(50, '/lib/z.so`inflate', 'USER'), linuxki],
      [`${busy(50, '/lib/z.so`inflate', 'USER')}\n400 USER: /lib/libc.so.6\`__clone`, linuxki],
      // Recorded without call chains.
      ['1000 USER: f', { stateRule: 'from-stack' }],
    ],
  },
  'large-unknown-share': {
    fires: [[busy(400, '/opt/x`?no-symbols', 'USER')]],
    evidence: /40.0%.*USER no-symbols/,
    silent: [[busy(50, '/opt/x`?no-symbols', 'USER')], [busy(900, '/opt/x`?no-symbols | read')]],
  },
};

test('every rule has its cases', () => {
  // The bottleneck’s are in ../waiting.
  expect([...Object.keys({ ...CASES, ...EVENT_RULES }), 'bottleneck'].sort()).toEqual(Object.keys(RULES).sort());
});

describe.each(Object.entries(CASES))('%s', (id, { fires, evidence, silent }) => {
  const find = (report) => findingsOf(report).find((finding) => finding.id === id);

  test('fires, with evidence and a link that shows something', () => {
    expect(find(reportOf(...fires[0]))?.evidence).toMatch(evidence);
    for (const given of fires) {
      const report = reportOf(...given);
      const { link } = find(report)!;
      if (link?.tab === 'flame') expect(views.flame.answer(report, query(link.query)).measure.total).toBeGreaterThan(0);
      if (link?.tab === 'function') expect(views.function.answer(report, query(link.query))).toHaveProperty('callers');
    }
  });

  test('does not fire', () => {
    expect(silent.map((given) => find(reportOf(...given)))).toEqual(silent.map(() => undefined));
  });

  // The host’s counters do not rest on samples.
  if (fires[0][1]?.hostCounters) return;
  test('says nothing when the same shares rest on few samples', () => {
    const [diagram, parts] = fires[0];
    const few = diagram
      .replace(/^\d+/gm, (count) => String(Math.ceil(+count / 25)))
      .split('\n')
      .slice(0, 8);
    const recording = parts?.recording && { recording: { ...parts.recording, frequencyHz: 4 } };
    expect(findingsOf(reportOf(few.join('\n'), { ...parts, ...recording }))).toEqual([]);
  });
});

test('a tracepoint’s firings are no busy time, and leave the other rules alone', () => {
  const idsOf = (event: string) =>
    findingsOf(
      reportOf(`2000 SYS cpu=0 event=${event}: | futex_wake > native_queued_spin_lock_slowpath`, {
        ...timed(1),
        hostCounters: stolen(2),
      }),
    ).map(({ id }) => id);
  expect(idsOf('cycles')).toEqual(expect.arrayContaining(['spinlock-contention', 'saturated-cpus']));
  expect(idsOf('probe:1')).toEqual(['steal-time']);
});

test('the most severe comes first', () => {
  const report = reportOf('300 SYS: | shrink_node\n100 SYS: | read_hpet\n50 SYS: | f > acme`g\n550 USER: main > f');
  expect(findingsOf(report).map(({ severity, id }) => `${severity} ${id}`)).toEqual([
    'critical memory-reclaim',
    'warning slow-clocksource',
    'info third-party-modules',
  ]);
});

test('the processes of one command count together', () => {
  const backEnds = [2, 3, 4, 5, 6, 7].map((pid) => `140 USER cpu=0 pid=${pid} comm=postgres: f`);
  const [finding] = findingsOf(reportOf([...backEnds, '160 USER cpu=0 comm=pgbench: f'].join('\n'), timed(1)));
  expect(finding.evidence).toContain('went to postgres (6 processes, 84.0%) and pgbench (pid 1, 16.0%)');
});

test('a collector that is half of the load comes before all else, unless the host is quiet', () => {
  const load = '500 SYS: | likit`trace\n300 SYS: | shrink_node\n200 USER: main > f';
  const idsIn = (diagram: string) => findingsOf(reportOf(diagram)).map(({ id }) => id);
  expect(idsIn(load)).toEqual(['collector-overhead', 'memory-reclaim']);
  expect(idsIn(`${load}\n9000 IDLE: | idle`)).toEqual(['memory-reclaim', 'collector-overhead']);
});

describe.skipIf(!hasCorpus)('real captures', () => {
  const idsIn = async (path: string) => findingsOf(await loadReport(corpus(path))).map(({ id }) => id);

  test('perf', async () => {
    expect(await idsIn('perf/perf-dwarf.data')).toEqual(['large-unknown-share']);
    expect(await idsIn('public/perf-script/perf-numa-stacks-01.txt')).toContain('numa-balancing');
  });

  test.each([
    ['idle', ''],
    ['ftrace', ''],
    ['mixed', 'large-unknown-share run-queue-waits third-party-modules'],
    ['lost-leaf', 'large-unknown-share lost-leaf run-queue-waits third-party-modules'],
    ['timer-frames', 'large-unknown-share third-party-modules timer-frames'],
    ['postgres', 'bottleneck collector-overhead large-unknown-share run-queue-waits saturated-cpus'],
    ['network', 'collector-overhead missing-frame-pointers run-queue-waits saturated-cpus slow-clocksource tiny-io'],
    ['unknown-split', 'large-unknown-share third-party-modules'],
  ])('%s', async (folder, ids) => {
    const findings = findingsOf(await loadReport(corpusArchive(folder)));
    expect(findings[0]?.id === 'collector-overhead').toBe(folder === 'network');
    expect(
      findings
        .map(({ id }) => id)
        .sort()
        .join(' '),
    ).toBe(ids);
  });
});
