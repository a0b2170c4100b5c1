import { readFileSync } from 'node:fs';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { InputError } from '@/lib/base/errors';
import { Seen } from '@/lib/profile/event-kinds';
import { NO_FILTER } from '@/lib/query/filter';
import { threadClocks } from '@/lib/views/waiting/thread-times';
import { profileOf } from '@/tests/support/importers';
import { runkiArchive } from '@/tests/support/linuxki';
import { corpusArchive, loadReport } from '@/tests/support/reports';
import { corpus, hasCorpus } from '@/tests/support/shared';
import {
  enter,
  exit,
  fired,
  formatText,
  leave,
  recordBytes,
  schedulerLinesOf,
  STATES,
  sumOf,
  TRACEPOINTS,
  wake,
  wholeCallsOf,
  wholeRequestsOf,
  type Fired,
} from '@/tests/support/tracepoints';

/** Far enough from 0 that a double would lose nanoseconds. */
const BOOTED_NS = 2n ** 55n;
const [READ, WRITE, MUNMAP, EXECVE] = [0, 1, 11, 59];
const [RUNNING, ASLEEP, DEAD] = [0, 1, 16];

function words(...values: number[]) {
  return Buffer.from(Uint32Array.from(values).buffer);
}

function page(records: Fired[], stampNs = records[0].timeNs) {
  const body = records.flatMap((record, at) => {
    const step = record.timeNs - (records[at - 1]?.timeNs ?? stampNs);
    const bytes = recordBytes(record);
    if (step < 2 ** 27) return [words(step * 32 + bytes.length / 4), bytes];
    return [words((step % 2 ** 27) * 32 + 30, Math.floor(step / 2 ** 27), 0, bytes.length + 4), bytes];
  });
  const header = Buffer.alloc(16);
  header.writeBigUInt64LE(BOOTED_NS + BigInt(stampNs));
  header.writeUInt32LE(Buffer.concat(body).length, 8);
  return Buffer.concat([header, ...body]);
}

function read(files: Buffer[], others: Record<string, string> = {}, states = STATES) {
  return profileOf(
    runkiArchive({
      ...Object.fromEntries(files.map((bytes, cpu) => [`ki.bin.00${cpu}`, bytes])),
      ...Object.fromEntries(TRACEPOINTS.map((name) => [`${name}.fmt`, formatText(name, states)])),
      'uname-a': 'Linux host1 6.1.0 #1 SMP x86_64 GNU/Linux\n',
      ...others,
    }),
  );
}
const namesOf = async (records: Fired[], others = {}) =>
  wholeCallsOf(await read([page(records)], others)).map(({ name }) => name);
const marker = (timeNs: number, side: string, tag = '0101_1200') =>
  fired('print', timeNs, 7, { buf: `kitrace_marker_${side}_${tag}\n` });

describe('runki -f', () => {
  test('keeps what lies between its own markers, to the nanosecond, across long steps', async () => {
    const profile = await read([
      page([
        marker(1, 'BEGIN', 'earlier'),
        ...[enter(2, 7, WRITE), exit(3, 7, WRITE), marker(10, 'BEGIN'), enter(11, 7, READ)],
        ...[exit(3e9 + 12, 7, READ, -11), marker(4e9, 'END'), enter(4e9 + 1, 7, WRITE), exit(4e9 + 2, 7, WRITE)],
      ]),
    ]);
    expect(wholeCallsOf(profile)).toEqual([{ tid: 7, name: 'read', durationNs: 3e9 + 1, error: 11, result: 0 }]);
    expect(profile.recording).toMatchObject({ durationNs: 4e9 - 10, records: 4 });
    expect(profile.recording.losses).toBeUndefined();
  });

  test('reads states by the format’s own bits', async () => {
    const trace = [page([leave(0, 1, 64, 2), leave(1, 2, 1026, 3), leave(2, 3, 130, 4), leave(3, 4, 2048, 0)])];
    const old = '{ 1, "S"} , { 2, "D" }, { 64, "x" }, { 128, "K" }, { 1024, "N" }';
    expect(schedulerLinesOf(await read(trace, {}, old))).toEqual([
      '0 1 exit 2',
      '1 2 sleep 3',
      '2 3 blocked 4',
      '3 4 preempted 0',
    ]);
    expect(schedulerLinesOf(await read(trace))[0]).toBe('0 1 sleep 2');
  });

  test('gives a wakeup in an interrupt no waker', async () => {
    const wakeups = [wake(1, 7, 8), wake(2, 7, 9, { flags: 8 }), wake(3, 7, 10, { flags: 16 })];
    expect(schedulerLinesOf(await read([page([leave(0, 0, RUNNING, 7), ...wakeups])])).slice(1)).toEqual([
      '1 7 wakes 8',
      '2 - wakes 9',
      '3 - wakes 10',
    ]);
  });

  test('puts a wakeup that overtook its sleeper at the start of the sleep', async () => {
    const first = page([leave(0, 0, RUNNING, 7), leave(20, 7, ASLEEP, 0), leave(50, 0, RUNNING, 7)]);
    const second = page([leave(0, 0, RUNNING, 8), wake(15, 8, 7), leave(50, 8, ASLEEP, 0)]);
    expect(schedulerLinesOf(await read([first, second])).slice(2, 4)).toEqual(['20 7 sleep 0', '21 8 wakes 7']);
  });

  test('gives ps’s process only to the last thread that had an id', async () => {
    const reborn = fired('sched_wakeup_new', 20, 5, { comm: 'new', pid: 7 });
    const trace = page([leave(0, 5, ASLEEP, 7), leave(10, 7, DEAD, 5), reborn, leave(30, 5, ASLEEP, 7)]);
    const { threads, processes } = await read([trace], { 'ps-eo': 'PID TID COMMAND\n5 5 shop\n5 7 shop\n' });
    expect(threads.filter(({ tid }) => tid === 7).map(({ process }) => processes[process].pid)).toEqual([7, 5]);
  });

  describe('makes no call of two halves', () => {
    const [before, after] = [[leave(0, 0, RUNNING, 7), enter(1, 7, READ)], [exit(9000, 7, READ)]];

    test('but pairs them where nothing is missing', async () => {
      expect(wholeCallsOf(await read([Buffer.concat([page(before), page(after)])]))).toHaveLength(1);
    });

    test('across a part of a page that runki dropped', async () => {
      const callsWithStamp = async (stampNs: number) =>
        wholeCallsOf(await read([Buffer.concat([page(before), page(after, stampNs)])])).length;
      expect([await callsWithStamp(1), await callsWithStamp(5000)]).toEqual([1, 0]);
    });

    test('across an overrun', async () => {
      const profile = await read([Buffer.concat([page(before), page([leave(8000, 8, ASLEEP, 7), ...after])])]);
      expect(wholeCallsOf(profile)).toEqual([]);
      expect(profile.recording.losses).toEqual([{ cpu: 0, fromNs: 1, toNs: 8000 }]);
      expect(profile.warnings.join()).toContain('buffer are missing in 1 place');
    });

    test('across a silence on a CPU that overran elsewhere', async () => {
      const filler = (timeNs: number) => Array(180).fill(wake(timeNs, 7, 9));
      const pages = [[...before, ...filler(1)], [...after, ...filler(9000)], [exit(9001, 8, WRITE)]].map((each) =>
        page(each),
      );
      expect(wholeCallsOf(await read([Buffer.concat(pages)]))).toEqual([]);
    });

    const slept = page([...before, leave(2, 7, ASLEEP, 0), leave(8000, 0, RUNNING, 7), ...after]);
    test('where a CPU’s file is missing', async () => {
      const profile = await read([slept], { lscpu: 'CPU(s): 2\n' });
      expect([wholeCallsOf(profile), profile.recording.losses]).toEqual([[], [{ cpu: 1, fromNs: 0, toNs: 9000 }]]);
    });

    test('a host has at least the CPUs that were traced', async () => {
      expect((await read([slept, slept, slept], { lscpu: 'CPU(s): 2\n' })).host.cpuCount).toBe(3);
    });

    test('where a CPU’s file is cut', async () => {
      const profile = await read([slept, page([leave(0, 9, ASLEEP, 0), wake(5, 0, 9)]).subarray(0, -8)]);
      expect(wholeCallsOf(profile)).toEqual([]);
      expect(profile.warnings.join()).toContain('ki.bin.001.0101_1200 is cut short');
    });
  });

  describe('names a call only where the width of its program is proved', () => {
    const narrowCall = (timeNs: number, id: number) => [enter(timeNs, 7, id, [3, 0xffd01000]), exit(timeNs + 1, 7, id)];

    test('by nothing', async () => {
      const profile = await read([page(narrowCall(0, 3))]);
      expect(wholeCallsOf(profile)[0].name).toBe('syscall 3');
      expect(profile.warnings.join()).toContain('32-bit or 64-bit');
    });

    test('by a wide argument of any of its calls', async () => {
      expect(await namesOf([...narrowCall(0, 3), enter(5, 7, MUNMAP), exit(6, 7, MUNMAP)])).toEqual([
        'close',
        'munmap',
      ]);
    });

    test('by the number with which an exec returns', async () => {
      const [toNarrow, toWide] = [
        [enter(0, 7, EXECVE), exit(1, 7, 11)],
        [enter(4, 7, 11, [0xffd01000]), exit(5, 7, EXECVE)],
      ];
      const names = await namesOf([...toNarrow, ...narrowCall(2, 3), ...toWide, ...narrowCall(6, 3)]);
      expect(names).toEqual(['execve', 'read', 'execve', 'close']);
    });

    test('by its maps', async () => {
      const maps = '/proc/7/maps\nffd00000-ffd21000 rw-p 00000000 00:00 0 [stack]\n';
      expect(await namesOf(narrowCall(0, 3), { maps, 'ps-eo': 'PID TID COMMAND\n7 7 old\n' })).toEqual(['read']);
    });
  });

  test('says that the formats are missing', async () => {
    const { warnings } = await profileOf(runkiArchive({ 'ki.bin.000': page([enter(0, 7, READ)]) }));
    expect(warnings[1]).toContain('sched_switch.fmt, are missing');
  });

  test('survives any damage', async () => {
    const whole = page([marker(0, 'BEGIN'), enter(1, 7, READ), leave(2, 7, ASLEEP, 0), wake(3e9, 0, 7)]);
    const changes = fc.array(fc.tuple(fc.nat(whole.length - 1), fc.nat(255)), { maxLength: 6 });
    await fc.assert(
      fc.asyncProperty(changes, async (list) => {
        const bytes = Buffer.from(whole);
        for (const [at, value] of list) bytes[at] = value;
        const profile = await read([bytes]).catch((error) => void expect(error).toBeInstanceOf(InputError));
        for (const time of profile?.tables.scheduler?.columns.timeNs ?? []) expect(time).toBeGreaterThanOrEqual(0);
      }),
      { seed: 1, numRuns: 80 },
    );
  });
});

describe.skipIf(!hasCorpus)('slow-orders-ftrace', () => {
  function csv(name: string) {
    const lines = readFileSync(corpus(`linuxki/slow-orders-ftrace/${name}`), 'utf8')
      .trim()
      .split('\n');
    const [titles, ...rows] = lines.map((line) => line.split(',').map((cell) => cell.trim()));
    return rows.map((row) => Object.fromEntries(titles.map((title, at) => [title, row[at]])));
  }
  const within = (got: number, expected: number, slack: number, what: string) =>
    expect.soft(Math.abs(got - expected), `${what}: ${got} against ${expected}`).toBeLessThanOrEqual(slack);

  test('agrees with kiinfo on disks', async () => {
    const profile = await profileOf(corpusArchive('slow-orders-ftrace'));
    // runki dropped two pages. The first held a completion, whose absence would shift every later pair.
    expect(profile.recording.losses).toEqual([
      { cpu: 1, fromNs: 117_074_850, toNs: 144_184_337 },
      { cpu: 0, fromNs: 911_826_324, toNs: 926_950_923 },
    ]);
    for (const row of csv('kidsk.csv').filter(({ rwt }) => rwt !== 'Total')) {
      const own = wholeRequestsOf(profile).filter(
        ({ disk, operation }) => disk === row.devname && operation === row.rwt.toLowerCase(),
      );
      within(own.length, Number(row.tot), 2, row.devname);
      // A read of vdc that took 4.4 ms spans a dropped page, and is counted only by kiinfo.
      const meanMs = sumOf(own, ({ durationNs }) => durationNs) / 1e6 / (own.length || 1);
      within(meanMs, Number(row.avserv), 0.025 * Number(row.avserv), row.devname);
    }
  });

  // kiinfo has up to four switches and eight calls fewer than the pages hold. It also
  // reads across the dropped pages, where we count no call and call the time unknown.
  test('agrees with kiinfo on threads', async () => {
    const report = await loadReport(corpusArchive('slow-orders-ftrace'));
    const { threads, processes, tables } = report.profile;
    const clocks = threadClocks(report, NO_FILTER);
    const calls = tables.syscalls!.columns;
    expect(wholeCallsOf(report.profile).filter(({ name }) => name.includes(' '))).toEqual([]);
    for (const row of csv('kipid.csv')) {
      const thread = threads.findIndex(({ tid }) => tid === Number(row.PID));
      const { runSeconds, runQueueSeconds, sleepSeconds, unknownSeconds } = clocks.timesOf(thread);
      if (row.TGID !== '0') expect(processes[threads[thread].process].pid).toBe(Number(row.TGID));
      within(clocks.switches[thread], Number(row.switch), 4, `switches of ${row.PID}`);
      const paired = calls.thread.filter((each, call) => each === thread && calls.seen[call] === Seen.BOTH).length;
      within(paired, Number(row.syscalls), Math.max(2, 0.025 * paired), `calls of ${row.PID}`);
      within(runSeconds, Number(row.runtime), 0.03, `running of ${row.PID}`);
      within(runQueueSeconds, Number(row.runqtime), 0.065 + unknownSeconds, `waiting of ${row.PID}`);
      within(sleepSeconds, Number(row.sleeptime), 0.065 + unknownSeconds, `sleep of ${row.PID}`);
      if (Number(row.switch) > 50) expect(unknownSeconds).toBeLessThan(0.2);
    }
  });
});
