import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { SchedulerKind } from '@/lib/profile/event-kinds';
import { frameAddress, framesOfStack, SPACE_NAMES, STATE_NAMES, type Profile } from '@/lib/profile/profile';
import { readUpload } from '@/lib/reading/read-upload';
import { KERNEL, runkiArchive, traceFile, USER, type TraceRecord } from '@/tests/support/linuxki';
import { inputOf } from '@/tests/support/reports';

const K = 0xffffffff81000000n;

async function read(members: Record<string, Uint8Array | string>) {
  const upload = await readUpload([inputOf(runkiArchive(members))]);
  upload.close();
  return upload.captures[0].profile;
}
const readRecords = (records: TraceRecord[], others = {}, version = 9) =>
  read({ 'ki.bin.000': traceFile(records, version), ...others });

const tick = (timeNs: number | bigint, rest: object = {}): TraceRecord => ({
  kind: 'hardclock',
  timeNs,
  tid: 7,
  state: 'SYS',
  stack: [KERNEL, K],
  ...rest,
});
const ticks = (count: number, rest: object = {}) => Array.from({ length: count }, (_, at) => tick(1000 + at, rest));
const leave = (timeNs: number, tid: number, rest: object = {}): TraceRecord => ({
  kind: 'switch',
  timeNs,
  tid,
  name: `t${tid}`,
  state: 1,
  next: 0,
  ...rest,
});

const statesOf = ({ events }: Profile) => [...events[0].samples.state].map((state) => STATE_NAMES[state]);
function stackText({ stacks, frames }: Profile, stack: number) {
  const text = (frame: number) =>
    `${SPACE_NAMES[frames.space[frame]]} ${frameAddress(frames, frame).toString(16)}${frames.flags[frame] ? '-1' : ''}`;
  return framesOfStack(stacks, stack).map(text);
}
const sampleStack = (profile: Profile, row = 0) => stackText(profile, profile.events[0].samples.stack[row]);

describe('samples', () => {
  test.each([
    [-1, 7, 'USER'],
    [-1, 0, 'USER'],
    [0x20000, 7, 'INTR'],
    [0x10100, 0, 'INTR'],
    [0x10000, 0, 'IDLE'],
    [0x10002, 7, 'SYS'],
    [0x80010000, 7, 'SYS'],
  ])('preempt count %d on thread %d is %s', async (preemptCount, tid, state) => {
    expect(statesOf(await readRecords([tick(1, { preemptCount, tid })]))).toEqual([state]);
  });

  test('the marker picks the space, every bit of an address is kept, and -1 ends the stack', async () => {
    const profile = await readRecords([tick(1, { stack: [KERNEL, K + 1n, K + 2n, USER, 0x401000n, -1n, 0x99n] })]);
    expect(sampleStack(profile)).toEqual(['kernel ffffffff81000001', 'kernel ffffffff81000002-1', 'user 401000-1']);
  });

  test('a stack of 127 entries is whole', async () => {
    const stack = [USER, ...Array.from({ length: 126 }, (_, at) => BigInt(0x1000 + at))];
    expect(sampleStack(await readRecords([tick(1, { state: 'USER', stack })]))).toHaveLength(126);
  });

  test('one address in two processes is two frames', async () => {
    const user = { state: 'USER', stack: [USER, 0x1000n] };
    const { frames } = await readRecords([
      tick(1, { ...user, pid: 7 }),
      tick(2, { ...user, tid: 8, pid: 7 }),
      tick(3, { ...user, tid: 9 }),
    ]);
    expect(frames.length).toBe(2);
  });

  test('times keep their nanoseconds after years of uptime', async () => {
    const uptime = 10n ** 17n;
    const profile = await readRecords([
      tick(uptime + 1n),
      { kind: 'start-up', timeNs: uptime + 2n, tid: 7, wallSeconds: 1_700_000_000 },
      tick(uptime + 4n),
    ]);
    expect([...profile.events[0].samples.timeNs!]).toEqual([0, 3]);
    expect(profile.recording).toMatchObject({ durationNs: 3, startedAtMs: 1_700_000_000_000 });
  });

  test('any stacks come back as they were written', async () => {
    const addresses = fc.array(
      fc.oneof(fc.bigInt({ min: 1n, max: 4n }), fc.bigInt({ min: 1n, max: 2n ** 64n - 5000n })),
      { maxLength: 20 },
    );
    const property = fc.asyncProperty(
      fc.array(fc.tuple(addresses, addresses), { minLength: 1, maxLength: 40 }),
      async (samples) => {
        const profile = await readRecords(
          samples.map(([kernel, user], at) => tick(at + 1, { stack: [KERNEL, ...kernel, USER, ...user] })),
        );
        samples.forEach(([kernel, user], row) => {
          const expected = [
            ...kernel.map((address) => `kernel ${address.toString(16)}`),
            ...user.map((address) => `user ${address.toString(16)}`),
          ];
          expect(sampleStack(profile, row)).toEqual(expected.map((text, depth) => (depth > 0 ? `${text}-1` : text)));
        });
      },
    );
    await fc.assert(property, { seed: 2, numRuns: 40 });
  });
});

describe.each([1, 3, 5, 7, 9])('version %d', (version) => {
  test('gives the same samples, switches and processes', async () => {
    const records = [
      tick(10, { state: 'USER', tid: 8, pid: 7, stack: [USER, 0x401000n, 0x402000n] }),
      leave(20, 8, { pid: 7, name: 'worker', state: 2, next: 9, syscall: 74, stack: [KERNEL, K + 5n] }),
      { kind: 'wakeup', timeNs: 30, tid: 9, woken: 8 } as const,
    ];
    const ps = 'UID PID PPID LWP C NLWP STIME TTY TIME CMD\napp 7 1 8 0 2 08:00 ? 00:00:01 /opt/app --fast\n';
    const profile = await readRecords(records, { 'ps-eLf': ps }, version);
    const {
      tables: { scheduler },
      threads,
      processes,
      addressSpaces,
      frames,
    } = profile;
    expect(sampleStack(profile)).toEqual(['user 401000', 'user 402000-1']);
    const leaf = profile.stacks.frame[profile.events[0].samples.stack[0]];
    expect(processes[addressSpaces[frames.addressSpace[leaf]].process]).toMatchObject({
      pid: 7,
      name: 'app',
      commandLine: '/opt/app --fast',
    });
    expect(threads[scheduler!.columns.thread[0]]).toMatchObject({ tid: 8, name: 'worker' });
    expect([...scheduler!.columns.target].map((thread) => threads[thread].tid)).toEqual([9, 8]);
    expect([...scheduler!.columns.kind, scheduler!.columns.syscall[0]]).toEqual([
      SchedulerKind.UNINTERRUPTIBLE,
      SchedulerKind.WAKEUP,
      74,
    ]);
    expect(stackText(profile, scheduler!.columns.stack[0])).toEqual(['kernel ffffffff81000005']);
    expect(profile.warnings).toEqual([]);
  });
});

describe('scheduler events', () => {
  test('are merged by time across CPUs', async () => {
    const property = fc.asyncProperty(
      fc.array(
        fc.array(fc.oneof(fc.integer({ min: 1, max: 500 }), fc.integer({ min: 1, max: 2 ** 31 - 1 })), {
          minLength: 1,
        }),
        { minLength: 1, maxLength: 7 },
      ),
      async (cpus) => {
        const files = cpus.map((times, cpu) => [
          `ki.bin.00${cpu}`,
          traceFile(times.toSorted((a, b) => a - b).map((time) => leave(time, time, { cpu }))),
        ]);
        const {
          tables: { scheduler },
          threads,
        } = await read(Object.fromEntries(files));
        const sorted = cpus.flat().sort((a, b) => a - b);
        expect([...scheduler!.columns.thread].map((thread) => threads[thread].tid)).toEqual(sorted);
        expect([...scheduler!.columns.timeNs]).toEqual(sorted.map((time) => time - sorted[0]));
      },
    );
    await fc.assert(property, { seed: 3, numRuns: 30 });
  });

  test.each([
    [0, '6.1.0', 'PREEMPTED'],
    [8193, '6.1.0', 'SLEEP'],
    [258, '6.1.0', 'UNINTERRUPTIBLE'],
    [1026, '6.1.0', 'SLEEP'],
    [128, '6.1.0', 'EXIT'],
    [64, '6.1.0', 'SLEEP'],
    [64, '3.10.0', 'EXIT'],
  ] as const)('state %d on Linux %s is %s', async (state, release, kind) => {
    const {
      tables: { scheduler },
    } = await readRecords([leave(1, 7, { state })], {
      'uname-a': `Linux h ${release} #1 x86_64 GNU/Linux\n`,
    });
    expect(scheduler!.columns.kind[0]).toBe(SchedulerKind[kind]);
  });

  test('a reused thread id is another thread, and a wakeup finds the right one', async () => {
    const wake = (timeNs: number): TraceRecord => ({ kind: 'wakeup', timeNs, tid: -1, woken: 8 });
    const {
      tables: { scheduler },
      threads,
      processes,
    } = await readRecords([
      wake(1),
      leave(2, 0, { next: 8, nextPid: 5 }),
      wake(3),
      leave(4, 0, { next: 8, nextPid: 6 }),
    ]);
    expect([...scheduler!.columns.target].map((thread) => processes[threads[thread].process].pid)).toEqual([
      5, 5, 6, 6,
    ]);
  });

  test('a thread has its last name, whichever CPU is read last', async () => {
    const { threads } = await read({
      'ki.bin.000': traceFile([leave(9, 7, { name: 'after exec' })]),
      'ki.bin.001': traceFile([leave(1, 7, { cpu: 1, name: 'bash' })]),
    });
    expect(threads.find(({ tid }) => tid === 7)!.name).toBe('after exec');
  });
});

describe('records', () => {
  test.each([[['ki.bin', 'ki.bin.000', 'ki.bin.001']], [['ki.bin.000', 'ki.bin', 'ki.bin.001']]])(
    'count once when read as %j',
    async (order) => {
      const [first, second] = [ticks(50), ticks(30, { cpu: 1 })];
      const files: Record<string, Buffer> = {
        'ki.bin.000': traceFile(first.slice(0, 20)),
        'ki.bin.001': traceFile(second),
        'ki.bin': traceFile([...first, ...second]),
      };
      const { recording, events } = await read(Object.fromEntries(order.map((name) => [name, files[name]])));
      expect([events[0].samples.length, recording.records, recording.lostRecords]).toEqual([80, 80, 0]);
    },
  );

  test('of other kinds count as records, as time, and in the sequence', async () => {
    const other = (timeNs: number, sequence?: number): TraceRecord => ({ kind: 'other', timeNs, tid: 7, sequence });
    const { recording } = await readRecords([other(1), other(2), tick(3), other(4), other(5, 9), other(6), other(8)]);
    expect(recording).toMatchObject({ records: 7, lostRecords: 5, durationNs: 7 });
  });

  test('a gap in the sequence counts lost records', async () => {
    const profile = await readRecords([tick(1, { sequence: 10 }), tick(2), tick(3, { sequence: 20 })]);
    expect(profile.recording.lostRecords).toBe(8);
    expect(profile.warnings).toEqual([expect.stringContaining('8 records (72.7%) are missing')]);
  });

  test('an empty chunk is passed over, and one that is written again counts once', async () => {
    const trace = traceFile(ticks(10_000));
    const chunk = trace.subarray(0, 262_144);
    const empty = Buffer.from(chunk).fill(0, 8, 12);
    const profile = await read({
      'ki.bin.000': Buffer.concat([empty, trace.subarray(0, 524_288), chunk, trace.subarray(524_288)]),
    });
    expect([profile.events[0].samples.length, profile.warnings]).toEqual([10_000, []]);
  });

  test.each([
    ['a size that runs past the chunk', 12, 300_000],
    ['a size smaller than any record', 12, 8],
    ['an odd size', 12, 73],
    ['a CPU that cannot exist', 20, 2 ** 31],
    ['a time years away', 4, 2 ** 30],
  ])('%s costs the rest of its chunk', async (_, field, value) => {
    const trace = traceFile(ticks(5000));
    trace.writeUInt32LE(value, 24 + 10 * 72 + field);
    const profile = await read({ 'ki.bin.000': trace });
    expect(profile.events[0].samples.length).toBe(10 + 5000 - Math.floor(262_120 / 72));
    expect(profile.warnings[0]).toContain('1 damaged chunk, the first at byte 0');
  });

  test('a depth that overstates the record stays inside it', async () => {
    const trace = traceFile(ticks(2));
    trace.writeUInt32LE(2 ** 31, 24 + 48);
    expect(sampleStack(await read({ 'ki.bin.000': trace }))).toEqual(['kernel ffffffff81000000']);
  });

  test('a cut file gives its whole records', async () => {
    const profile = await read({ 'ki.bin.000': traceFile(ticks(10)).subarray(0, 24 + 3 * 72 + 50) });
    expect(profile.events[0].samples.length).toBe(3);
    expect(profile.warnings).toEqual([expect.stringMatching(/^ki.bin.000.0101_1200 is cut short/)]);
  });

  test('a file that only has the name is refused', async () => {
    await expect(read({ 'ki.bin.000': Buffer.alloc(5000, 0x9d).fill(1, 0, 900) })).rejects.toThrow(
      /ki.bin.000.0101_1200: named like a LinuxKI trace/,
    );
  });
});

describe('host facts', () => {
  const id = '3f4e'.repeat(16);
  const members = {
    'uname-a': 'Linux db7 5.14.0-362.el9.aarch64 #1 SMP Tue Nov 7 2023 aarch64 aarch64 aarch64 GNU/Linux\n',
    release: 'NAME="Rocky Linux"\nID="rocky"\nVERSION_ID="9.3"\nPRETTY_NAME="Rocky Linux 9.3"\n',
    lscpu: 'CPU(s):  4\nModel name:  Neoverse-N1\nNUMA node0 CPU(s):  0,2\nNUMA node1 CPU(s):  1,3\n',
    clocksource: 'cat: current_clocksource: No such file or directory\n',
    'ki.err': '=== trace invocation: runki -F 250 -c slow since Monday -d 5\n',
    comment: '=== slow\n',
    proc_cgroup: `/proc/7/cgroup\n0::/system.slice/docker-${id}.scope\n/proc/8/cgroup\n0::/kubepods.slice/kubepods-pod0a1b2c3d_0000_4000_8000_000000000001.slice/crio-${'ab'.repeat(32)}.scope\n/proc/9/cgroup\n0::/init.scope\n`,
    docker_ps: `CONTAINER ID   IMAGE   COMMAND   NAMES\n${id.slice(0, 12)}   nginx   "run it"   web\n`,
    pods: 'shop_cart-5d_0a1b2c3d-0000-4000-8000-000000000001\n',
  };

  test.each([
    ['as they are written', (text: string) => text],
    ['with CRLF and a byte order mark', (text: string) => `\ufeff${text.replaceAll('\n', '\r\n')}`],
    ['with no-break spaces and colour codes', (text: string) => `\x1b[0m${text.replaceAll(' ', '\u00a0')}`],
    ['with no final newline', (text: string) => text.trimEnd()],
  ])('are read %s', async (_, save) => {
    const saved = Object.fromEntries(Object.entries(members).map(([name, text]) => [name, save(text)]));
    const { name, host, recording, processes, warnings } = await readRecords(
      [7, 8, 9].map((tid) => tick(tid, { tid })),
      saved,
    );
    expect(name).toBe('db7.0101_1200');
    expect(host).toEqual({
      hostname: 'db7',
      kernelRelease: '5.14.0-362.el9.aarch64',
      kernelVersion: '#1 SMP Tue Nov 7 2023',
      architecture: 'aarch64',
      distribution: { id: 'rocky', version: '9.3', name: 'Rocky Linux 9.3' },
      cpuModel: 'Neoverse-N1',
      cpuCount: 4,
      numaNodes: [
        { node: 0, cpus: [0, 2] },
        { node: 1, cpus: [1, 3] },
      ],
    });
    expect(recording).toMatchObject({ frequencyHz: 250, comment: 'slow since Monday' });
    expect(processes.map(({ container }) => container?.name)).toEqual(['web', 'shop/cart-5d', undefined]);
    expect(warnings).toEqual(['The trace covers 1 of the host’s 4 CPUs.']);
  });

  test('count the traced CPUs where cpuinfo lists fewer, but not that of a lone record', async () => {
    const ticks = [0, 0, 1, 1, 2, 2, 77].map((cpu, at) => tick(at, { cpu }));
    const { host } = await readRecords(ticks, { cpuinfo: 'processor\t: 0\n\nprocessor\t: 1\n' });
    expect(host.cpuCount).toBe(3);
  });
});
