import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { memorySource } from '@/lib/base/byte-source';
import { InputError } from '@/lib/base/errors';
import { leafFrame, leafFunction, leaves, named, profileOf, stacksOf, symbolFile } from '@/tests/support/naming';
import { PerfWriter } from '@/tests/support/perf-data';
import { inspectAddress } from '../inspect';
import { nameProfile } from '../name-profile';
import { Jitdump } from './jitdump';

type Line = [offset: number, line: number, file?: string, column?: number];
type Step = { time: number; start: number } & ({ name: string; size: number; lines?: Line[] } | { moves: number });

/** A move names its function by its place among the steps. */
function dumpOf(steps: Step[], { bigEndian = false, pid = 10, padding = 0, flags = 0 } = {}) {
  const { int } = new PerfWriter(bigEndian);
  const [u32, u64] = [4, 8].map(
    (bytes) =>
      (...values: number[]) =>
        int.call({ bigEndian }, bytes, ...values),
  );
  const text = (value: string) => Buffer.from(`${value}\0`);
  const record = (type: number, time: number, ...parts: Buffer[]) =>
    Buffer.concat([u32(type, 16 + Buffer.concat(parts).length), u64(time), ...parts]);
  const records = steps.flatMap((step, index) => {
    const { time, start } = step;
    if ('moves' in step) return [record(1, time, u32(pid, pid), u64(start, 0, start, 0, step.moves))];
    const { name, size, lines = [] } = step;
    const entries = lines.flatMap(([offset, line, file = 'app.js', column = 0]) => [
      u64(start + offset),
      u32(line, column),
      text(file),
    ]);
    return [
      ...(lines.length > 0 ? [record(2, time, u64(start, lines.length), ...entries)] : []),
      record(4, time, u64(0, 0, 0)),
      record(0, time, u32(pid, pid), u64(start, start, size, index), text(name), Buffer.alloc(size, 0x90)),
    ];
  });
  return Buffer.concat([u32(0x4a695444, 1, 40, 62, padding, pid), u64(0, flags), ...records]);
}

const START_NS = 5000;
function timed(samples: { time: number; user: number[]; pid?: number }[], parts = {}) {
  const profile = profileOf(samples, { recording: { durationNs: 1000, monotonicStartNs: START_NS }, ...parts });
  profile.events[0].samples.timeNs = Float64Array.from(samples, ({ time }) => time - START_NS);
  return profile;
}

const BASE = 0x7f0000000000;
const offsets = fc.integer({ min: 0, max: 63 });
const histories = fc
  .array(fc.record({ at: offsets, size: fc.integer({ min: 1, max: 24 }), wait: fc.nat(3), moves: fc.nat(30) }), {
    maxLength: 25,
  })
  .map((drawn) => {
    let time = START_NS;
    const steps: Step[] = [];
    for (const { at, size, wait, moves } of drawn) {
      const where = { time: (time += wait), start: BASE + at };
      const id = steps.length;
      const lines: Line[] = [
        [0, id + 1],
        [size >> 1, id + 101],
      ];
      steps.push(
        steps[moves] && 'name' in steps[moves] ? { ...where, moves } : { ...where, name: `fn ${id} é`, size, lines },
      );
    }
    return steps;
  });

/** Plays the history back. */
function truthAt(steps: Step[], address: number, time: number) {
  let truth = { name: '(no-maps)', line: 0 };
  for (const step of steps) {
    const { name, size, lines } = ('moves' in step ? steps[step.moves] : step) as Step & { name: string };
    const offset = address - step.start;
    if (step.time <= time && offset >= 0 && offset < size)
      truth = { name, line: lines![Number(offset >= size >> 1)][1] };
  }
  return truth;
}

describe('a jitdump', () => {
  test('gives every frame the function and line of its moment', () => {
    const samples = fc.array(fc.record({ leaf: offsets, caller: fc.nat(3), after: fc.nat(60) }), {
      minLength: 1,
      maxLength: 60,
      size: 'max',
    });
    const property = fc.property(histories, samples, fc.boolean(), (steps, drawn, bigEndian) => {
      const taken = drawn.map(({ leaf, caller, after }) => ({
        time: START_NS + after,
        user: [BASE + (leaf & ~3), BASE + caller * 16],
      }));
      const report = nameProfile(timed(taken), [symbolFile('jit-10.dump', dumpOf(steps, { bigEndian }))]);
      const truths = taken.map(({ time, user }) => [truthAt(steps, user[0], time), truthAt(steps, user[1] - 1, time)]);
      expect(stacksOf(report)).toEqual(truths.map(([leaf, caller]) => `USER ${leaf.name} < ${caller.name}`));
      expect(taken.map((_, row) => report.names.frames.line[leafFrame(report, row)])).toEqual(
        truths.map(([leaf]) => leaf.line),
      );
    });
    fc.assert(property, { seed: 20260101, numRuns: 300 });
  });

  test('that is cut or has changed bytes gives a message, or what can be read', () => {
    const changes = fc.array(fc.tuple(fc.nat(), fc.nat(255)), { maxLength: 6 });
    const property = fc.property(histories, changes, fc.nat(), (steps, changed, cut) => {
      const bytes = dumpOf(steps);
      for (const [at, value] of changed) bytes[at % bytes.length] = value;
      let dump;
      try {
        dump = new Jitdump({ name: 'jit-10.dump', source: memorySource(bytes.subarray(0, bytes.length - (cut % 40))) });
      } catch (error) {
        return void expect(error).toBeInstanceOf(InputError);
      }
      for (let address = BASE; address < BASE + 90; address += 5) {
        for (const placement of dump.history(address)) {
          const { name, offset } = dump.symbolAt(placement, address);
          expect(offset).toBeLessThan(placement.size);
          if (changed.length === 0) expect(name).toMatch(/^fn \d+ é$/);
        }
      }
    });
    fc.assert(property, { seed: 20260102, numRuns: 500 });
  });

  const reused: Step[] = [
    { time: 5000, start: 0x5000, size: 0x40, name: 'old' },
    { time: 5000, start: 0x6000, size: 0x40, name: 'alone' },
    { time: 5500, start: 0x5000, size: 0x40, name: 'new' },
  ];
  const samples = [
    { time: 5100, user: [0x5010] },
    { time: 5600, user: [0x5010] },
    { time: 5600, user: [0x6010] },
  ];
  const file = (options = {}, name = 'jit-10.dump') => symbolFile(name, dumpOf(reused, options));

  test('settles what a map can only guess, also in the inspector', () => {
    const map = symbolFile('perf-10.map', '5000 40 old\n6000 40 alone\n6000 40 alone\n5000 40 new\n');
    const guessed = nameProfile(timed(samples), [map]);
    expect(leaves(guessed)).toEqual(['new?', 'new?', 'alone']);
    expect(leafFunction(guessed).doubt).toBe('reused-jit-space');
    expect(guessed.names.warnings).toEqual([expect.stringMatching(/in new.*guess.*jitdump/)]);

    const settled = nameProfile(timed(samples), [map, file()]);
    expect([leaves(settled), settled.names.warnings]).toEqual([['old', 'new', 'alone'], []]);
    expect(inspectAddress(settled, [file()], { frame: leafFrame(settled) }).symbol).toMatchObject({ name: 'old' });
  });

  test('is a guess too where its clock is not that of the samples', () => {
    expect(leaves(named(samples, [file()]))).toEqual(['new?', 'new?', 'alone']);
    expect(leaves(nameProfile(timed(samples), [file({ flags: 1 })]))).toEqual(['new?', 'new?', 'alone']);
  });

  test('that is cut proves nothing past its end, except what a map bears out', () => {
    const cut = symbolFile('jit-10.dump', dumpOf(reused).subarray(0, -3));
    const map = symbolFile('perf-10.map', '5000 40 old\n6000 40 alone\n5000 40 new\n');
    expect(leaves(nameProfile(timed([{ time: 5000, user: [0x5010] }, ...samples.slice(1)]), [cut, map]))).toEqual([
      'old',
      'new?',
      'alone',
    ]);
    const report = nameProfile(timed(samples), [cut]);
    expect(leaves(report)).toEqual(['old?', 'old?', 'alone?']);
    expect(report.names.warnings).toContainEqual(expect.stringMatching(/^jit-10.dump is cut short or damaged at byte/));
  });

  test('from a container goes to the process that mapped it, or that it was renamed after', () => {
    const mappings = [{ start: 0x9000n, end: 0xa000n, offset: 0n, executable: true, path: '/app/jit-1.dump' }];
    expect(leaves(nameProfile(timed(samples, { mappings }), [file({ pid: 1 }, 'jit-1.dump')]))[0]).toBe('old');
    expect(leaves(nameProfile(timed(samples), [file({ pid: 1 })]))[0]).toBe('old');
    const stranger = nameProfile(timed(samples), [{ ...file({ pid: 1 }, 'jit-1.dump'), origin: 'attached' }]);
    expect([leaves(stranger)[0], stranger.names.warnings]).toEqual([
      '(no-maps)',
      [expect.stringContaining('jit-1.dump was left out')],
    ]);
  });

  test.each<[string, Line[], number]>([
    [
      'JS:*optimised',
      [
        [0x40, 7],
        [0x50, 8],
        [0x60, 9],
      ],
      8,
    ],
    [
      'JS:^baseline',
      [
        [0x40, 7],
        [0x42, 8],
      ],
      0,
    ],
    [
      'JS:*stray',
      [
        [0x40, 7],
        [0x9999, 8],
      ],
      0,
    ],
  ])('has the lines that V8 means for %s', (name, lines, expected) => {
    const dump = dumpOf([{ time: 0, start: 0x5000, size: 0x40, name, lines }], { padding: 0xdeadbeef });
    const report = named([{ user: [0x5010] }], [symbolFile('jit-10.dump', dump)]);
    expect(report.names.frames.line[leafFrame(report)]).toBe(expected);
  });

  test.each([
    ['its own', 'main', 11, 3, 'app.js:11'],
    ['its start', 'main', 10, 14, 'app.js:10'],
    ['its own, which another script has too', 'main', 12, 5, 'app.js:12'],
    ['inlined from its script', 'main', 31, 3, 'app.js:31'],
    ['inlined from another script', 'main', 11, 9, 'lib.js:11'],
    ['inlined from either script', 'main', 32, 5, null],
    ['in no baseline code', 'main', 77, 1, null],
    ['unclaimed, in a function without baseline code', 'other', 77, 1, 'app.js:77'],
    ['another script’s, in a function without baseline code', 'other', 11, 9, null],
  ])('tells the script of a position in V8’s optimised code that is %s', (_, name, line, column, expected) => {
    const baseline = (name: string, file: string, ...positions: number[][]) => ({
      name: `JS:^${name}`,
      lines: positions.map(([line, column]): Line => [0x40, line, file, column]),
    });
    const functions = [
      baseline('main app.js:10:14', 'app.js', [11, 3], [12, 5]),
      baseline('helper app.js:30:16', 'app.js', [31, 3], [32, 5]),
      baseline('mix lib.js:10:13', 'lib.js', [11, 9], [12, 5], [32, 5]),
      { name: `JS:*${name} app.js:10:14`, lines: [[0x40, line, 'app.js', column] as Line] },
    ];
    const steps = functions.map((each, at) => ({ ...each, time: 0, start: 0x5000 + at * 0x100, size: 0x40 }));
    const report = named([{ user: [0x5310] }], [symbolFile('jit-10.dump', dumpOf(steps, { padding: 0xdeadbeef }))]);
    const { frames, sourceFiles } = report.names;
    const leaf = leafFrame(report);
    expect(frames.line[leaf] ? `${sourceFiles[frames.file[leaf]]}:${frames.line[leaf]}` : null).toBe(expected);
  });

  test.each(['app.js', '/my dir/é.js'])('has the lines of %s where V8 wrote stray memory for that name', (script) => {
    const stray = '\x18\0M&'.padEnd(Buffer.byteLength(script), '\0');
    const lines = [0, 1, 2].map((at): Line => [0x40 + at * 0x10, 7 + at, stray]);
    const step = { time: 0, start: 0x5000, size: 0x40, name: `JS:*get total ${script}:6:3`, lines };
    const report = named([{ user: [0x5010] }], [symbolFile('jit-10.dump', dumpOf([step], { padding: 0xdeadbeef }))]);
    expect([report.names.sourceFiles, report.names.frames.line[leafFrame(report)]]).toEqual([[script], 8]);
  });
});
