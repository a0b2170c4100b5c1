import { describe, expect, it } from 'vitest';
import { CallFlag, SchedulerKind } from '@/lib/profile/event-kinds';
import { essenceOf, importChecked, jsonOf, pasted, profileOf, savedForms, stacksOf } from '@/tests/support/importers';
import { loadReport } from '@/tests/support/reports';
import { wholeCallsOf } from '@/tests/support/tracepoints';

const BANNER = `kiinfo (7.11)

Linux db1 6.1.0-59-amd64 #1 SMP Debian x86_64 GNU/Linux

`;
const TRACE = `${BANNER}    0.000000 cpu=1 pid=11 tgid=10 read [0] entry fd=3
    0.010000 cpu=1 pid=11 tgid=10 hardclock state=SYS cleanup_module[acme]+0x4fbe acme_read[acme]+0xa vfs_read+0xa5 |  [libc.so.6]:0x7f00000012ad  [app]:main+0x1b
    0.020000 cpu=1 pid=11 tgid=10 hardclock state=USER  [libc.so.6]:operator new+0x14 0x7f0000009000
    0.020001 cpu=0 pid=0 tgid=0 hardclock state=IDLE
    0.030000 cpu=1 pid=11 tgid=10 sched_switch syscall=read prio=120 state=WAKING|SSLEEP next_pid=0 next_prio=120 next_tgid=n/a policy=n/a vss=1 rss=1 io_schedule+0x42 |  [app]:main+0x1b
    0.530000 cpu=0 pid=-1 tgid=-1 sched_wakeup target_pid=11 prio=120 target_cpu=1 success=1
    0.540000 cpu=0 pid=0 tgid=0 hardclock state=INTR net_rx_action+0x10 0xffffffffc0001000
    0.550000 cpu=1 pid=0 tgid=0 sched_switch syscall=idle prio=n/a state=n/a next_pid=11 next_prio=120 next_tgid=10 policy=SCHED_NORMAL vss=0 rss=0
    1.000000 cpu=1 pid=11 tgid=10 sched_switch syscall=[231] prio=120 state=WAKEKILL| next_pid=0 next_prio=120 next_tgid=n/a policy=n/a vss=0 rss=0

Total time captured (secs): 1.00
`;
const summary = (unknownRow: string) => `${BANNER}  Count   USER%    SYS%   INTR%   IDLE%
1139513   2.36%   0.60%   0.00%  97.04%

   Count     Pct  State  Function
${unknownRow}
     351   0.03%  SYS    __schedule
     251   0.02%  SYS    cleanup_module
`;
const SUMMARY = summary('   26853   2.36%  USER   UNKNOWN');
const load = (text: Uint8Array | string) => loadReport(pasted(text));
const rowsOf = (json: any) =>
  json.functions.map((row: any) => `${row.state} ${row.name} ${row.self}${row.unverified ? '?' : ''}`);

describe('kiinfo -kitrace', () => {
  it('gives stacks and states, and marks a stretched name and those that rest on later maps', async () => {
    const report = await importChecked('kitrace', TRACE);
    expect(stacksOf(report)).toEqual({
      'SYS main > ?no-symbols > vfs_read > acme_read > cleanup_module': 1,
      'USER ?no-maps > operator new': 1,
      'IDLE ?no-stack': 1,
      'INTR ?no-kallsyms > net_rx_action': 1,
    });
    const json = await jsonOf(report);
    expect(json.functions.filter((row: any) => row.unverified)).toMatchObject([
      { name: 'cleanup_module', object: 'acme' },
      { name: 'operator new', space: 'user' },
      { name: 'main', space: 'user' },
    ]);
    expect(json).toMatchObject({ durationSeconds: 1, host: { hostname: 'db1', architecture: 'x86_64' } });
    expect(report.profile.warnings).toEqual([]);
  });

  it('gives switches and wakeups', async () => {
    const report = await load(TRACE);
    const { kind, syscall } = report.profile.tables.scheduler!.columns;
    expect([...kind]).toEqual([
      SchedulerKind.UNINTERRUPTIBLE,
      SchedulerKind.WAKEUP,
      SchedulerKind.PREEMPTED,
      SchedulerKind.EXIT,
    ]);
    expect([...syscall]).toEqual([0, -1, -1, 231]);
    expect((await jsonOf(report)).threads).toContainEqual(
      expect.objectContaining({ tid: 11, name: 'app', sleepSeconds: 0.5, runQueueSeconds: 0.02 }),
    );
  });

  const traceOf = (...lines: string[]) =>
    profileOf(
      pasted(
        BANNER +
          lines.map((line, at) => (line[0] === '-' ? line : `${at}.000000 cpu=0 pid=11 tgid=10 ${line}`)).join('\n'),
      ),
    );

  it('gives calls with their files, sockets and locks', async () => {
    const profile = await traceOf(
      'openat [257] entry dirfd=-100 *pathname=0x7f9541cfb3ce flags=RDONLY mode=00 filename: /a b=1',
      'openat [257] ret=3 syscallbeg=    1.000000 dirfd=-100',
      'fcntl [72] entry fd=9 cmd=F_GETFD arg2=0x0 arg3=0x0',
      'fcntl [72] ret=0x3',
      'read [0] entry fd=3 *buf=0x55b1c5de32b0 count=1024',
      'read [0] ret=-11/EAGAIN',
      'sendmmsg [307] entry sockfd=4',
      'sendmmsg [307] ret=0x2 sockfd=4 bytes=90 family=INET type=UDP L=10.0.0.1:5 R=10.0.0.2:53',
      'futex [202] entry *uaddr=0x5000 op=FUTEX_WAIT_PRIVATE val=0x2',
      'futex [202] ret=0x0',
    );
    const { resource, result, error, flags } = profile.tables.syscalls!.columns;
    expect([...resource].map((index) => profile.resources[index])).toMatchObject([
      { path: '/a b=1' },
      { descriptor: 9 },
      { path: '/a b=1' },
      { protocol: 'udp', remote: '10.0.0.2:53' },
      { address: 0x5000 },
    ]);
    expect([error[2], result[3], flags[4]]).toEqual([11, 90, CallFlag.WAITS | CallFlag.MUTEX]);
  });

  it('tells a 32-bit call by its name', async () => {
    const calls = ['read [3]', 'old_mmap [90]', 'close [3]'].flatMap((call) => [`${call} entry`, `${call} ret=0x0`]);
    expect(wholeCallsOf(await traceOf(...calls)).map(({ name }) => name)).toEqual(['read', 'mmap', 'close']);
  });

  it('makes no call across missed events', async () => {
    const missed = '---------- CPU[0] Missed 9 events (prev_seqno: 1  seqno: 11) ----------';
    const profile = await traceOf('read [0] entry fd=3', missed, 'read [0] ret=0x1');
    expect([wholeCallsOf(profile), profile.recording.losses]).toEqual([[], [{ cpu: 0, fromNs: 0, toNs: 2e9 }]]);
  });

  it('goes on counting where kiinfo sets its clock back', async () => {
    const { profile } = await load(
      `${TRACE}    0.000000 cpu=1 pid=0 tgid=0 hardclock state=IDLE\n    0.250000 cpu=1 pid=0 tgid=0 hardclock state=IDLE`,
    );
    expect(profile.recording.durationNs).toBe(1.25e9);
  });

  it('reads times written as dates', async () => {
    const dated = TRACE.replace(/^ {4}(\d\.)/gm, 'Fri Dec 25 08:23:0$1');
    expect(essenceOf(await load(dated))).toEqual(essenceOf(await load(TRACE)));
  });

  it('keeps the state of a sample whose stack is cut, and counts the line', async () => {
    const json = await jsonOf(await load(`${TRACE}    1.000000 cpu=1 pid=11 tgid=10 hardclock state=SYS vfs_re`));
    expect(json.states.SYS).toBe(2);
    expect(json.warnings).toContainEqual(expect.stringContaining('1 line could not be read'));
  });
});

describe('kiinfo -kiprof', () => {
  it('gives the split and the table, with a row for what the table leaves out', async () => {
    const json = await jsonOf(await importChecked('kiprof', SUMMARY));
    expect(json).toMatchObject({
      samples: 1139513,
      states: { USER: 26853, SYS: 6837, INTR: 0 },
      cpus: [],
      threads: [],
    });
    expect(rowsOf(json)).toEqual([
      'USER UNKNOWN 26853',
      'SYS (not in kiinfo’s table) 6235',
      'SYS __schedule 351',
      'SYS cleanup_module 251?',
    ]);
    expect(json.warnings.join()).not.toMatch(/merged/);
  });

  it.each(['SYS ', 'USER'])(
    'estimates the parts of an UNKNOWN row that an old version merged under %s',
    async (state) => {
      const json = await jsonOf(await load(summary(`   27505   2.41%  ${state}   UNKNOWN`)));
      expect(rowsOf(json)).toEqual(expect.arrayContaining(['USER UNKNOWN 26893', 'SYS UNKNOWN 612']));
      expect(json.samples).toBe(1139513);
      expect(json.warnings).toContainEqual(
        expect.stringMatching(/merged .* 26,893 \(2.36%\) USER and 612 \(0.05%\) SYS, give or take 57/),
      );
    },
  );

  it('finds a merged row that is smaller than its state', async () => {
    const text =
      '  Count USER% SYS% INTR% IDLE%\n 1000 10.00% 90.00% 0.00% 0.00%\n Count Pct State Function\n 130 13.00% SYS UNKNOWN\n 20 2.00% SYS dput\n';
    expect(rowsOf(await jsonOf(await load(text)))).toEqual(
      expect.arrayContaining(['USER UNKNOWN 100', 'SYS UNKNOWN 30']),
    );
  });
});

describe.each(Object.entries({ kitrace: TRACE, kiprof: SUMMARY }))('the text of %s', (_, text) => {
  it.each(Object.entries(savedForms(text)))('reads the same with %s', async (_, saved) => {
    expect(essenceOf(await load(saved))).toEqual(essenceOf(await load(text)));
  });
});
