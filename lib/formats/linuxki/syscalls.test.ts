import { readFileSync } from 'node:fs';
import { describe, expect, test } from 'vitest';
import { argumentOf, passedPathOf, resultOf } from '@/lib/profile/calls';
import { Seen } from '@/lib/profile/event-kinds';
import { STATE_NAMES, type Profile } from '@/lib/profile/profile';
import { readUpload } from '@/lib/reading/read-upload';
import { KERNEL, runkiArchive, traceFile, USER, type TraceRecord } from '@/tests/support/linuxki';
import { corpusArchive, inputOf } from '@/tests/support/reports';
import { hasCorpus } from '@/tests/support/shared';

const [READ, MMAP, CLONE, OPENAT] = [0, 9, 56, 257];
const uname = (machine: string) => ({ 'uname-a': `Linux host1 6.1.0 #1 SMP ${machine} GNU/Linux\n` });

async function profileOf(archive: { name: string; bytes: Buffer }) {
  const upload = await readUpload([inputOf(archive)]);
  upload.close();
  return upload.captures[0].profile;
}
function read(records: TraceRecord[], others: object = uname('x86_64')) {
  const cpus = [...new Set(records.map(({ cpu = 0 }) => cpu))];
  const files = cpus.map((each) => [`ki.bin.00${each}`, traceFile(records.filter(({ cpu = 0 }) => cpu === each))]);
  return profileOf(runkiArchive({ ...Object.fromEntries(files), ...others }));
}

const record = (kind: string, timeNs: number, rest: object) => ({ kind, timeNs, tid: 7, ...rest }) as TraceRecord;
const enter = (timeNs: number, syscall: number, rest = {}) => record('entry', timeNs, { syscall, ...rest });
const exit = (timeNs: number, syscall: number, result: number, rest = {}) =>
  record('exit', timeNs, { syscall, result, ...rest });
const tick = (timeNs: number, rest = {}) => record('hardclock', timeNs, { state: 'USER', stack: [USER, 64n], ...rest });
const kernelTick = (timeNs: number) => tick(timeNs, { state: 'SYS', stack: [KERNEL, 64n] });
const leave = (timeNs: number, rest = {}) => record('switch', timeNs, { name: 'dd', state: 0, next: 0, ...rest });

function rowsOf(profile: Profile) {
  const { syscalls } = profile.tables;
  return Array.from({ length: syscalls?.length ?? 0 }, (_, row) => ({
    ...Object.fromEntries(Object.entries(syscalls!.columns).map(([name, column]) => [name, column[row]])),
    ...Object.fromEntries([0, 1, 5].map((at) => [`argument${at}`, argumentOf(syscalls!, row, at)])),
    result: resultOf(syscalls!, row),
    path: passedPathOf(profile, row),
  }));
}
const statesOf = ({ events }: Profile) => [...events[0].samples.state].map((state) => STATE_NAMES[state]);

describe('the table of system calls', () => {
  test('has a row for each call, with its arguments, path and result', async () => {
    const profile = await read([
      kernelTick(0),
      enter(10, OPENAT, { args: [-100], path: '/opt/café' }),
      exit(15, OPENAT, -2),
      enter(20, READ),
      exit(21, READ, 1),
      enter(30, MMAP, { args: [0, 4096, 5, 2, 3, 2 ** 33] }),
      exit(37, MMAP, 0x7f12_3456_7000),
    ]);
    expect(rowsOf(profile)).toMatchObject([
      { timeNs: 10, durationNs: 5, number: OPENAT, argument0: -100, path: '/opt/café', error: 2, result: 0 },
      { timeNs: 20, durationNs: 1, number: READ, result: 1 },
      { timeNs: 30, durationNs: 7, argument1: 4096, argument5: 2 ** 33, error: 0, result: 0x7f12_3456_7000 },
    ]);
    expect(profile.recording.callGaps).toEqual([]);
  });

  test('pairs across CPUs, also where the thread comes back in another call of that number', async () => {
    const profile = await read([
      ...[enter(0, MMAP), leave(1), exit(40, MMAP, 8192), exit(50, CLONE, 0, { tid: 8 }), enter(60, MMAP)],
      ...[exit(10, MMAP, 4096, { cpu: 1 }), enter(20, MMAP, { cpu: 1 })],
    ]);
    expect(rowsOf(profile)).toMatchObject([
      { timeNs: 0, durationNs: 10, result: 4096, seen: Seen.BOTH },
      { timeNs: 20, durationNs: 20, result: 8192, seen: Seen.BOTH },
      { timeNs: 50, number: CLONE, seen: Seen.EXIT },
      { timeNs: 60, seen: Seen.ENTRY },
    ]);
  });

  test('does so too in a trace without switches, where nothing shows that the thread left', async () => {
    const profile = await read([
      ...[enter(0, READ), exit(3e6, READ, 2)],
      ...[exit(1e6, READ, 1, { cpu: 1 }), enter(1.5e6, READ, { cpu: 1 })],
    ]);
    expect(rowsOf(profile)).toMatchObject([
      { timeNs: 0, durationNs: 1e6, result: 1, seen: Seen.BOTH },
      { timeNs: 1.5e6, durationNs: 1.5e6, result: 2, seen: Seen.BOTH },
    ]);
  });

  test('without uname, the number of openat tells the architecture', async () => {
    const records = [enter(0, 9), enter(1, 222)];
    expect((await read(records, {})).recording.callGaps).toBeUndefined();
    const bare = await read([...records, enter(2, 56, { args: [-100], path: '/x' })], {});
    expect([bare.host.architecture, rowsOf(bare).at(-1)]).toMatchObject(['aarch64', { number: 56, path: '/x' }]);
  });
});

describe('gaps in the calls', () => {
  const calls = [enter(0, READ), kernelTick(5), exit(10, READ, 1)];
  const gapsOf = async (...inputs: Parameters<typeof read>) => (await read(...inputs)).recording.callGaps;

  test('lie between the records around a loss', async () => {
    expect(await gapsOf([...calls, enter(70, READ, { sequence: 9 }), tick(90)])).toEqual([{ fromNs: 10, toNs: 70 }]);
  });

  test('run from where a file is cut to the end', async () => {
    const cut = traceFile([...calls, tick(20), tick(30)].map((each) => ({ ...each, cpu: 1 }))).subarray(0, -8);
    expect(await gapsOf([...calls, tick(90)], { ...uname('x86_64'), 'ki.bin.001': cut })).toEqual([
      { fromNs: 20, toNs: 90 },
    ]);
  });

  test('cover a trace that lacks a CPU, and a process that makes 32-bit calls', async () => {
    expect(await gapsOf(calls, { ...uname('x86_64'), lscpu: 'CPU(s): 2\n' })).toEqual([{ fromNs: 0, toNs: 10 }]);
    expect(await gapsOf([...calls, enter(20, 4, { is32Bit: true })])).toEqual([{ fromNs: 0, toNs: 20, pid: 7 }]);
  });

  test('cover a trace that runki filtered, and the report says so', async () => {
    const profile = await read([...calls, record('start-up', 20, { wallSeconds: 1, features: 0x22 })]);
    expect(profile.recording.callGaps).toEqual([{ fromNs: 0, toNs: 20 }]);
    expect(profile.warnings).toEqual([
      expect.stringContaining('limited this trace to some processes and system calls'),
    ]);
  });
});

describe('where the collector cannot unwind the kernel', () => {
  test('ticks in a system call move to SYS, wherever the call began', async () => {
    const profile = await read([
      ...[tick(0), exit(1, READ, 1), tick(2), enter(3, READ), exit(4, READ, 1), enter(5, READ), tick(6), leave(7)],
      ...[tick(8, { tid: 9 }), exit(20, READ, 1), enter(21, READ), exit(22, READ, 1), tick(23)],
      ...[tick(10, { cpu: 1 }), leave(11, { cpu: 1 })],
    ]);
    expect(statesOf(profile)).toEqual(['SYS', 'USER', 'SYS', 'USER', 'USER', 'SYS']);
    expect(profile.warnings).toEqual([expect.stringContaining('3 samples moved from USER to SYS')]);
  });

  test('a tick stays where the exit may have been lost, or the collector did unwind', async () => {
    expect(statesOf(await read([enter(0, READ), tick(9, { sequence: 5 })]))).toEqual(['USER']);
    expect(statesOf(await read([enter(0, READ), tick(1), kernelTick(2)]))).toEqual(['USER', 'SYS']);
  });

  test.skipIf(!hasCorpus)('dd is SYS, and the program that computes stays USER', async () => {
    const profile = await profileOf({ name: 'ki.tgz', bytes: readFileSync(corpusArchive('no-kernel-stacks')) });
    const states = statesOf(profile);
    const count = (name: string, state: string) =>
      profile.events[0].samples.thread.filter((at, row) => profile.threads[at].name === name && states[row] === state)
        .length;
    expect([count('dd', 'SYS'), count('dd', 'USER'), count('thumbs', 'SYS'), count('thumbs', 'USER')]).toEqual([
      246, 4, 0, 106,
    ]);
  });
});
