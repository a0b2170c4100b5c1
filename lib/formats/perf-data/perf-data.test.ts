import { readFileSync } from 'node:fs';
import fc from 'fast-check';
import { afterEach, describe, expect, it, vi } from 'vitest';
import { memorySource } from '@/lib/base/byte-source';
import { InputError, LimitError } from '@/lib/base/errors';
import { defaultEvent, frameAddress, FrameFlag, framesOfStack, State, type Profile } from '@/lib/profile/profile';
import { readUpload } from '@/lib/reading/read-upload';
import { importChecked, jsonOf, pasted, stacksOf } from '@/tests/support/importers';
import { runkiArchive, traceFile } from '@/tests/support/linuxki';
import { KERNEL, PerfWriter, USER } from '@/tests/support/perf-data';
import { inputOf, loadReport } from '@/tests/support/reports';
import { fixture } from '@/tests/support/shared';
import { Field } from './attributes';
import { readPerfData } from './perf-data';

const read = (bytes: Uint8Array) => readPerfData(memorySource(bytes), 'perf.data', 'perf.data');
const compressed = readFileSync(fixture('perf/perf-z.data'));
const TEXT = 0xffffffff81000000n;
const KALLSYMS = `ffffffff81000000 T _text
ffffffff81000000 T _stext
ffffffff81000100 T vfs_read
ffffffff81000200 T __do_softirq
ffffffff81000300 T net_rx_action
ffffffff81000400 T do_idle
ffffffff81000500 T _etext
`;

/** For each sample, its thread and the file under each frame, leaf first. */
function placesOf({ events, stacks, frames, addressSpaces, threads }: Profile) {
  const { length, stack, thread } = events[0].samples;
  return Array.from({ length }, (_, row) => {
    const paths = framesOfStack(stacks, stack[row]).map((frame) => {
      const address = frameAddress(frames, frame);
      const space = addressSpaces[frames.addressSpace[frame]];
      if (!space) return 'kernel';
      return space.mappings
        ? (space.mappings.find(({ start, end }) => address >= start && address < end)?.path ?? 'unmapped')
        : 'no maps';
    });
    return `${threads[thread[row]].name}: ${paths.join(' ')}`;
  });
}

const addressesOf = ({ events, stacks, frames }: Profile) =>
  framesOfStack(stacks, events[0].samples.stack[0]).map(
    (frame) => frameAddress(frames, frame).toString(16) + (frames.flags[frame] & FrameFlag.RETURN_ADDRESS ? '-1' : ''),
  );

const withApp = (writer = new PerfWriter()) => writer.comm(0, 10, 'app').mmap(0, 10, 0x1000, 0x1000, '/bin/app');

afterEach(() => vi.unstubAllEnvs());

describe('perf.data', () => {
  it('reads a zstd-compressed recording', async () => {
    const report = await importChecked('perf-data', compressed);
    expect(await jsonOf(report)).toMatchObject({
      samples: 804,
      states: { USER: 448, IDLE: 259 },
      host: { hostname: 'shop1', architecture: 'x86_64', cpuCount: 2 },
    });
    expect(report.profile.warnings).toEqual([]);
    expect(report.profile.recording.frequencyHz).toBe(99);
  });

  it.each([
    ['file', false],
    ['pipe', false],
    ['file', true],
    ['pipe', true],
  ] as const)('gives states by the leaf’s side and the stack, in %s mode (big-endian: %s)', async (mode, bigEndian) => {
    const writer = withApp(new PerfWriter(bigEndian))
      .mmap(0, -1, TEXT, 0x1000, '[kernel.kallsyms]_text', TEXT)
      .sample(1, 10, [USER, 0x1010])
      .sample(2, 10, [KERNEL, TEXT + 0x110n, USER, 0x1010])
      .sample(3, 0, [KERNEL, TEXT + 0x410n])
      .sample(4, 0, [KERNEL, TEXT + 0x310n, TEXT + 0x210n, TEXT + 0x410n]);
    const report = await importChecked('perf-data', writer[mode](), [{ name: 'kallsyms', bytes: KALLSYMS }]);
    expect(stacksOf(report)).toEqual({
      'USER ?no-symbols': 1,
      'SYS ?no-symbols > vfs_read': 1,
      'IDLE do_idle': 1,
      'INTR do_idle > __do_softirq > net_rx_action': 1,
    });
    expect(report.profile.recording.durationNs).toBe(3);
  });

  it('slides a System.map to where the kernel was loaded', async () => {
    const slid = TEXT + 0x4c00000n;
    const writer = new PerfWriter()
      .mmap(0, -1, slid, 0x1000, '[kernel.kallsyms]_text', slid)
      .sample(1, 7, [KERNEL, slid + 0x110n]);
    expect(stacksOf(await loadReport(pasted(writer.file()), [{ name: 'System.map', bytes: KALLSYMS }]))).toEqual({
      'SYS vfs_read': 1,
    });
  });

  it('applies records in time order, whatever their order in the file', async () => {
    const writer = withApp()
      .sample(15, 11, [USER, 0x1010])
      .sample(35, 11, [USER, 0x1010])
      .sample(65, 11, [USER, 0x1010])
      .sample(25, 11, [KERNEL, TEXT, USER, 0x1010])
      .sample(26, 11, [USER, 0x1010])
      .fork(60, 20, 11)
      .exit(40, 11)
      .mmap(30, 11, 0x1000, 0x1000, '/bin/ls')
      .comm(20, 11, 'ls', { exec: true })
      .fork(10, 10, 11)
      .comm(0, 20, 'cron')
      .mmap(0, 20, 0x1000, 0x1000, '/bin/cron');
    expect(placesOf(await read(writer.file()))).toEqual([
      'app: /bin/app',
      'ls: /bin/ls',
      'cron: /bin/cron',
      'ls: kernel /bin/app',
      'ls: unmapped',
    ]);
  });

  it('follows a library that is replaced by another at the same address', async () => {
    const writer = withApp()
      .sample(5, 10, [USER, 0x5010, 0x1010])
      .mmap(10, 10, 0x5000, 0x3000, '/a.so')
      .sample(15, 10, [USER, 0x6010, 0x1010])
      .mmap(20, 10, 0x6000, 0x1000, '/b.so')
      .sample(25, 10, [USER, 0x6010, 0x7010]);
    const profile = await read(writer.file());
    expect(placesOf(profile)).toEqual(['app: unmapped /bin/app', 'app: /a.so /bin/app', 'app: /b.so /a.so']);
    for (const { mappings } of profile.addressSpaces) {
      expect(mappings!.every((mapping, at) => at === 0 || mappings![at - 1].end <= mapping.start)).toBe(true);
    }
  });

  it('places the same callers by their process and moment, in whatever order they come', async () => {
    const writer = withApp()
      .mmap(1, 10, 0x5000, 0x1000, '/lib/old.so')
      .mmap(5, 10, 0x5000, 0x1000, '/lib/new.so')
      .comm(0, 11, 'other');
    for (const time of [2, 3, 7, 4, 8]) writer.sample(time, 10, [USER, 0x1010 + time, 0x5010, 0x1020]);
    writer.sample(8, 11, [USER, 0x1010, 0x5010, 0x1020]).sample(9, 10, [USER, 0x5010, 0x5010, 0x1020]);
    expect(placesOf(await read(writer.file()))).toEqual([
      ...['old', 'old', 'new', 'old', 'new'].map((name) => `app: /bin/app /lib/${name}.so /bin/app`),
      'other: no maps no maps no maps',
      'app: /lib/new.so /lib/new.so /bin/app',
    ]);
  });

  it('keeps a child’s mappings from its parent, and shares a process’s among its threads', async () => {
    const writer = withApp()
      .fork(1, 10, 11)
      .fork(2, 10, 10, 12)
      .comm(3, 10, 'worker 2', { tid: 12 })
      .mmap(4, 10, 0x5000, 0x1000, '/late.so')
      .sample(5, 11, [USER, 0x5010])
      .sample(6, 10, [USER, 0x5010], { tid: 12 });
    expect(placesOf(await read(writer.file()))).toEqual(['app: unmapped', 'worker 2: /late.so']);
  });

  it('gives a child only those of its parent’s files that it ran in', async () => {
    const writer = withApp();
    for (let at = 0; at < 100; at++) writer.mmap(1, 10, 0x10000 + at * 0x1000, 0x1000, `/lib${at}.so`);
    writer.fork(3, 10, 11).mmap(4, 11, 0x5000, 0x1000, '/own.so').sample(5, 11, [USER, 0x20010]);
    const profile = await read(writer.file());
    expect(placesOf(profile)).toEqual(['app: /lib16.so']);
    expect(profile.addressSpaces[0].mappings!.map(({ path }) => path)).toEqual(['/own.so', '/lib16.so']);
  });

  it('does not give a dead process’s mappings to a later one whose fork was lost', async () => {
    const writer = withApp().exit(10, 10).sample(20, 10, [KERNEL, TEXT, USER, 0x1010]).sample(9e9, 10, [USER, 0x1010]);
    expect(placesOf(await read(writer.file()))).toEqual(['app: kernel /bin/app', ': no maps']);
  });

  it('goes by the order in the file where records have no times', async () => {
    const writer = withApp(Object.assign(new PerfWriter(), { hasTrailer: false, marksExec: false }))
      .sample(9, 10, [USER, 0x1010])
      .comm(0, 10, 'ls')
      .mmap(0, 10, 0x1000, 0x1000, '/bin/ls')
      .sample(1, 10, [USER, 0x1010]);
    expect(placesOf(await read(writer.file()))).toEqual(['app: /bin/app', 'ls: /bin/ls']);
  });

  it('marks callers, and takes a precise event’s own address as the leaf', async () => {
    const writer = withApp().sample(1, 10, [KERNEL, TEXT + 9n, TEXT + 32n, USER, 0x1010, 0x1020], { ip: TEXT + 4n });
    expect(addressesOf(await read(writer.file()))).toEqual([
      'ffffffff81000004',
      'ffffffff81000020-1',
      '1010',
      '1020-1',
    ]);
  });

  it('takes user callers from the branch recorder', async () => {
    const writer = withApp(Object.assign(new PerfWriter(), { branchType: 1 << 11 }));
    writer.sampleType |= Field.BRANCH_STACK;
    writer.sample(1, 10, [USER, 0x1010, 0x9999], { after: [2, 0x1100, 0x1000, 0, 0x1200, 0x10f0, 0] });
    expect(addressesOf(await read(writer.file()))).toEqual(['1010', '1100', '1200']);
  });

  it('gives each member of a group what it counted since the last sample', async () => {
    const writer = Object.assign(new PerfWriter(), { events: [0, 2], readFormat: 4 | 8 });
    writer.sampleType |= Field.READ | Field.IDENTIFIER;
    [0, 5, 5, 12].forEach((faults, at) =>
      writer.sample(at + 1, 10, [USER, 0x1010], { read: [2, 100 * (at + 1), 1, faults, 2] }),
    );
    expect((await read(writer.file())).events.map(({ name, samples }) => [name, [...samples.weight!]])).toEqual([
      ['cpu-clock', [100, 100, 100, 100]],
      ['page-faults', [5, 7]],
    ]);
  });

  it('joins an event that each kind of core counts, and opens on CPU time', async () => {
    const on = (core: bigint, event: bigint) => (core << 32n) | event;
    const events = [on(4n, 3n), on(8n, 3n), on(4n, 0n), on(8n, 0n), on(4n, 0n), on(8n, 0n)];
    const writer = Object.assign(new PerfWriter(), { events, eventType: 0 });
    writer.sampleType |= Field.IDENTIFIER;
    [1, 1, 2, 2, 3, 4, 4, 6].forEach((id, at) => writer.sample(at + 1, 10, [USER, 0x1010], { id }));
    const profile = await read(writer.file());
    expect(profile.events.map(({ name, samples }) => [name, samples.length])).toEqual([
      ['cache-misses', 4],
      ['cycles', 3],
      ['cycles #2', 1],
    ]);
    expect(defaultEvent(profile).name).toBe('cycles');
  });

  it('names BPF programs from perf’s records, and never a guest’s code from the host’s symbols', async () => {
    const writer = new PerfWriter();
    const program = 0xffffffffc0010000n;
    const announce = (time: number, flags: number) =>
      writer.side(
        time,
        17,
        0,
        writer.int(8, program),
        writer.int(4, 64),
        writer.int(2, 1, flags),
        writer.text('bpf_prog_ab_filter'),
      );
    announce(1, 0).sample(2, 7, [KERNEL, program + 8n]);
    announce(3, 1)
      .sample(4, 7, [KERNEL, program + 8n])
      .sample(5, 7, [-2176n, TEXT + 0x110n], { mode: 4 });
    expect(stacksOf(await loadReport(pasted(writer.file()), [{ name: 'kallsyms', bytes: KALLSYMS }]))).toEqual({
      'SYS bpf_prog_ab_filter': 1,
      'SYS ?not-in-kallsyms': 1,
      'SYS ?unresolved-upstream': 1,
    });
  });

  it('counts lost samples once', async () => {
    const writer = withApp().sample(1, 10, [USER, 0x1010]);
    writer.side(2, 2, 0, writer.int(8, 1, 3)).side(3, 13, 0, writer.int(8, 3));
    expect(await read(writer.file())).toMatchObject({
      recording: { lostRecords: 3 },
      warnings: [expect.stringContaining('lost 3 samples (75.0%)')],
    });
  });

  it('makes the perf_dat of a runki archive a capture of its own, with that archive’s kallsyms and facts', async () => {
    const archive = runkiArchive({
      kallsyms: KALLSYMS,
      'ki.bin.000': traceFile([
        { kind: 'hardclock', timeNs: 1, cpu: 0, tid: 7, pid: 7, state: 'SYS', stack: [KERNEL, TEXT + 0x410n] },
      ]),
      perf_dat: new PerfWriter().sample(1, 7, [KERNEL, TEXT + 0x110n]).file(),
      clocksource: 'hpet\n',
    });
    const upload = await readUpload([inputOf(archive)]);
    upload.close();
    expect(upload.captures.map(({ profile }) => profile.format)).toEqual(['linuxki', 'perf-data']);
    expect(upload.captures[1].profile).toMatchObject({ name: 'perf_dat.0101_1200', host: { clockSource: 'hpet' } });
    expect(upload.captures[1].symbolFiles.map(({ kind, origin }) => [kind, origin])).toEqual([['kallsyms', 'capture']]);
  });
});

describe('a damaged perf.data', () => {
  const three = () =>
    withApp().sample(1, 10, [USER, 0x1010]).sample(2, 10, [USER, 0x1010]).sample(3, 10, [USER, 0x1010]);

  it('gives what came before a cut', async () => {
    const profile = await read(three().file().subarray(0, -10));
    expect(profile.events[0].samples.length).toBe(2);
    expect(profile.warnings).toEqual([expect.stringMatching(/^perf.data is cut short at byte \d+/)]);
  });

  it('reads to the end of a file that perf never finished', async () => {
    const profile = await read(three().file().fill(0, 48, 56));
    expect([...profile.events[0].samples.state]).toEqual([State.USER, State.USER, State.USER]);
    expect(profile.warnings).toEqual([expect.stringContaining('did not finish')]);
  });

  it('leaves out a sample whose chain is longer than its record', async () => {
    const writer = three();
    writer.records[3].writeBigUInt64LE(2n ** 60n, 48);
    expect(await read(writer.file())).toMatchObject({
      events: [{ samples: { length: 2 } }],
      warnings: ['perf.data: 1 damaged record left out.'],
    });
  });

  it('doubts a time that lies years from the rest', async () => {
    expect(
      (
        await read(
          three()
            .sample(2 ** 60, 10, [USER, 0x1010])
            .file(),
        )
      ).warnings,
    ).toEqual([expect.stringContaining('times are damaged')]);
  });

  it('stops at a record of no size', async () => {
    const writer = three();
    writer.records[3].writeUInt16LE(0, 6);
    expect(await read(writer.file())).toMatchObject({
      events: [{ samples: { length: 1 } }],
      warnings: [expect.stringContaining('is damaged at byte')],
    });
  });

  it('is refused, by name, when its header is cut', async () => {
    await expect(read(three().file().subarray(0, 60))).rejects.toThrow(/^perf.data: .* in its header/);
  });

  it('is refused past the limits on stack depth and inflated size', async () => {
    vi.stubEnv('TICKSCOPE_MAX_STACK_DEPTH', '2');
    await expect(read(withApp().sample(1, 10, [USER, 1, 2, 3]).file())).rejects.toThrow(LimitError);
    vi.unstubAllEnvs();
    vi.stubEnv('TICKSCOPE_MAX_INFLATED_BYTES', '10K');
    await expect(read(compressed)).rejects.toThrow(/inflated size/);
  });

  it('takes a zstd window that no level of perf has for damage', async () => {
    const warningsWith = async (windowLog: number) => {
      const bytes = Buffer.from(compressed);
      bytes[bytes.indexOf('28b52ffd', 0, 'hex') + 5] = (windowLog - 10) << 3;
      try {
        return (await read(bytes)).warnings.join();
      } catch (error) {
        return String(error);
      }
    };
    expect(await warningsWith(27)).not.toMatch(/damaged/);
    expect(await warningsWith(28)).toMatch(/damaged compressed data/);
  });

  it('gives a profile or a message, whichever bytes change', async () => {
    const seeds = [three().fork(4, 10, 11).exit(5, 11).file(), three().pipe(), compressed];
    const edits = fc.array(fc.tuple(fc.nat(), fc.constantFrom(0, 1, 0x7f, 0x80, 0xff)), { minLength: 1, maxLength: 6 });
    const property = fc.asyncProperty(fc.constantFrom(...seeds), edits, async (seed, changes) => {
      const bytes = Buffer.from(seed);
      for (const [at, value] of changes) bytes[8 + (at % (bytes.length - 8))] = value;
      try {
        const { events, stacks, threads } = await read(bytes);
        return events.every(
          ({ samples }) =>
            samples.stack.every((stack) => stack < stacks.length) &&
            samples.thread.every((thread) => thread in threads),
        );
      } catch (error) {
        return error instanceof InputError;
      }
    });
    await fc.assert(property, { seed: 6, numRuns: 300 });
  });
});
