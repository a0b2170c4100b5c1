// Other tools' output, in the shapes in which people bring it.
import { readFileSync } from 'node:fs';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { InputError } from '@/lib/base/errors';
import { exportReport } from '@/lib/export/export';
import { views } from '@/lib/views/views';
import { essenceOf, importChecked, jsonOf, pasted, quotedForms, stacksOf } from './support/importers';
import { loadReport } from './support/reports';
import { fixture } from './support/shared';
import { schedulerLinesOf } from './support/tracepoints';

const textOf = (name: string) => readFileSync(fixture(`cases/${name}`), 'utf8');
const load = (name: string) => loadReport(pasted(textOf(name)));

describe('events', () => {
  test('one event on both kinds of core is one event', async () => {
    const json = await jsonOf(await load('hybrid-cores.txt'));
    expect(json).toMatchObject({ event: 'cycles:P', samples: 10, events: [{ name: 'cycles:P', unit: 'cycles' }] });
    expect(json.functions[0]).toMatchObject({ name: 'solve', selfWeight: 999_000 });
    expect(json.stateWeights.USER).toBe(1_000_000);
  });

  test('the text report names the event shown and the others', async () => {
    const report = await loadReport(pasted(textOf('hybrid-cores.txt').replace('cpu_atom/cycles/P', 'page-faults')));
    const { body } = await exportReport(report, 'text', new URLSearchParams());
    expect(body).toMatch(/Event +cpu_core\/cycles\/P\n +Other events +page-faults \(1 sample\)/);
  });
});

test('perf script’s switches are no CPU samples', async () => {
  const report = await load('sched-script.txt');
  expect(schedulerLinesOf(report.profile)).toEqual(['0 4100 sleep 0', '800000 0 preempted 4100']);
  expect(await jsonOf(report)).toMatchObject({ samples: 0, durationSeconds: 0.0008 });
  const { body } = await exportReport(report, 'text', new URLSearchParams());
  expect(body).toMatch(/Running +Run queue +Asleep +Switches.*\n +0 ns +0 ns +800 µs +1 +4100 /);
  expect(body).not.toMatch(/Event +cpu-clock/);
  expect(views.waiting.answer(report)).toMatchObject({ syscalls: [{ name: 'not recorded', sleeps: 1 }] });
});

test('no-break spaces read as plain ones', async () => {
  const report = await load('no-break-spaces.txt');
  const plain = await loadReport(pasted(textOf('no-break-spaces.txt').replaceAll('\u00a0', ' ')));
  expect(await jsonOf(report)).toMatchObject({ samples: 10, warnings: [] });
  expect(essenceOf(report)).toEqual(essenceOf(plain));
});

describe('placeholders', () => {
  const unknownOf = async (format: string, name: string) => {
    const { samples, unknown } = await jsonOf(await importChecked(format, textOf(name)));
    return [samples, ...unknown.map((row: any) => [row.samples, row.reason, row.object])];
  };

  test('py-spy’s', async () => {
    expect(await unknownOf('folded', 'placeholder-pyspy.txt')).toEqual([
      100,
      [50, 'no-maps', 'libz.so.1'],
      [30, 'unresolved-upstream', null],
    ]);
  });

  test('async-profiler’s', async () => {
    expect(await unknownOf('folded', 'placeholder-java.folded')).toEqual([
      100,
      [40, 'unresolved-upstream', null],
      [20, 'unresolved-upstream', '/usr/lib/jvm/jre/lib/server/libjvm.so'],
    ]);
  });

  test('simpleperf’s', async () => {
    expect(await unknownOf('perf-script', 'placeholder-simpleperf.txt')).toEqual([
      2,
      [1, 'no-symbols', '/data/app/lib/arm64/libgame.so'],
      [1, 'unresolved-upstream', null],
    ]);
    const { profile } = await load('placeholder-simpleperf.txt');
    const leaf = profile.stacks.frame[profile.events[0].samples.stack[0]];
    expect(profile.frames.addressLow[leaf]).toBe(0x7a1b2c);
    expect(profile.labels[profile.frames.label[leaf]].addressKind).toBe('elf-address');
  });
});

test('a semicolon in a Java class’s name parts no frames', async () => {
  expect(stacksOf(await importChecked('folded', textOf('java-names.folded')))).toEqual({
    'USER java > call_stub > shop.Cart.total > shop.Item.price': 60,
    'USER java > call_stub > shop.Cart.total > shop.Tax.price': 40,
  });
});

test.each([
  ['thousands-dot.folded', [expect.stringContaining('were read as thousands')]],
  ['thousands-space.folded', []],
])('%s has grouped counts', async (name, warnings) => {
  expect(await jsonOf(await load(name))).toMatchObject({ samples: 13_330, states: { SYS: 1250 }, warnings });
});

test.each([
  ['bcc', 'SYS load_page > read > do_syscall_64 > vfs_read > copy_user_generic'],
  ['bpftrace', 'SYS main > read > do_syscall_64 > vfs_read'],
])('%s’s stacks have their states', async (tool, inKernel) => {
  const report = await importChecked(tool, textOf(`${tool}-stacks.txt`));
  expect(stacksOf(report)).toEqual({ 'USER main > hash_row': 30, [inKernel]: 12 });
  expect(report.profile.processes.map(({ name }) => name)).toEqual(['shopd']);
  expect(report.profile.warnings).toEqual([]);
});

describe('debuggers', () => {
  const groupsOf = async (name: string) => (await jsonOf(await load(name))).debugger.backtraces;
  const namesOf = (group: any) => group.frames.map(({ name }: any) => name);

  test('each snapshot of pstack is a sample', async () => {
    const report = await load('pstack-loop.txt');
    expect(stacksOf(report)).toEqual({ 'USER main > solve': 3, 'USER main > load': 1 });
    expect(report.profile.debugger!.backtraces.map(({ stop }) => stop)).toEqual([0, 1, 2, 3]);
    const { body } = await exportReport(report, 'text', new URLSearchParams());
    expect(body).toMatch(/3 +75.00% +USER +solve[^]*1 thread, seen 3 times/);
  });

  test('a later stop does not erase an earlier one', async () => {
    const groups = await groupsOf('cuda-two-stops.log');
    expect(groups.map((group: any) => [group.side, group.threads[0].stop, ...namesOf(group)])).toEqual([
      ['gpu', 1, 'blur(float*)'],
      ['host', 2, 'nanosleep'],
    ]);
  });

  test('gdb’s frames under a frame filter', async () => {
    const groups = await groupsOf('gdb-frame-filter.log');
    expect(groups.map(namesOf)).toEqual([
      ['UNKNOWN', '__libc_start_main'],
      ['UNKNOWN', 'ppoll'],
    ]);
    expect(groups[1].frames[0].object).toBe('/usr/lib/libc.so.6');
  });

  test('coredumpctl’s threads and fault', async () => {
    const { debugger: log, warnings } = await jsonOf(await load('coredumpctl.log'));
    expect(log.backtraces.map(namesOf)).toEqual([
      ['draw_row', 'UNKNOWN', '__libc_start_main'],
      ['UNKNOWN', 'ppoll', 'Loop::run()'],
    ]);
    expect(log.faults).toMatchObject([{ signal: 'SIGSEGV', at: { name: 'draw_row' }, thread: { tid: 4100 } }]);
    expect(log.backtraces[0].frames[1]).toMatchObject({
      object: 'libc.so.6',
      address: 'libc.so.6+0x27675',
      unknown: { reason: 'no-symbols' },
    });
    expect(warnings).toEqual([]);
  });
});

describe('GPU profilers', () => {
  test('the plain table of nsys stats', async () => {
    expect(await jsonOf(await load('nsys-table.txt'))).toMatchObject({
      format: 'nsys',
      warnings: [],
      gpu: {
        kernels: [
          { name: 'blur(float *, int)', calls: 30, totalNs: 3e6, minNs: 99_000 },
          { name: 'sharpen(float *, int)', calls: 10, totalNs: 1e6 },
        ],
      },
    });
  });

  test('rocprofiler-compute’s traceback is a run without kernels', async () => {
    expect(await jsonOf(await load('empty-gpu-run.txt'))).toMatchObject({
      format: 'rocprofiler-compute',
      gpu: { dispatches: 0 },
      findings: [{ id: 'gpu-no-kernels', remedy: expect.stringContaining('filter matched nothing') }],
    });
  });
});

describe.each([
  'hybrid-cores.txt',
  'placeholder-simpleperf.txt',
  'placeholder-pyspy.txt',
  'java-names.folded',
  'thousands-space.folded',
  'bcc-stacks.txt',
  'bpftrace-stacks.txt',
  'pstack-loop.txt',
  'cuda-two-stops.log',
  'gdb-frame-filter.log',
  'coredumpctl.log',
  'nsys-table.txt',
  'empty-gpu-run.txt',
  'kitrace-exit.txt',
  'sched-script.txt',
])('%s', (name) => {
  const text = textOf(name);
  const meaningOf = async (bytes: Uint8Array | string) => {
    const report = await loadReport(pasted(bytes));
    const { gpu, findings } = await jsonOf(report);
    const switches = report.profile.tables.scheduler?.length;
    return { ...essenceOf(report), switches, kernels: gpu?.kernels, findings: findings.map(({ id }: any) => id) };
  };

  // A table's numbers change their grouping with their decimal mark, which the GPU importer's own tests do.
  const forms = Object.entries(quotedForms(text)).filter(
    ([form]) => !(name.startsWith('nsys') && form === 'decimal commas'),
  );
  test.each(forms)('reads the same with %s', async (_, saved) => {
    expect(await meaningOf(saved)).toEqual(await meaningOf(text));
  });

  test('gives a report or a message, whatever is cut out of it', async () => {
    const property = fc.asyncProperty(fc.nat(text.length), fc.nat(60), fc.string(), (at, length, inserted) =>
      meaningOf(text.slice(0, at) + inserted + text.slice(at + length)).then(
        () => true,
        (error) => error instanceof InputError,
      ),
    );
    await fc.assert(property, { seed: 18, numRuns: 40 });
  });
});

describe('formats that are not read', () => {
  const message = (key: number, ...parts: number[][]) => [key, parts.flat().length, ...parts.flat()];
  const resource = message(0x0a, message(0x0a), message(0x12, message(0x12, message(0x0a, [8, 1, 16, 2]))));
  const dictionary = message(0x12, message(0x2a), message(0x2a, [...Buffer.from('cpu')]));

  test.each([
    ['JFR', Buffer.from('FLR\0\0\x02\0\x01\0\0\0\0\0\x03'), /Flight Recorder.*jfrconv/],
    ['OTLP', Buffer.from([...resource, ...dictionary]), /OTLP.*asprof -o collapsed/],
    ['OTLP with its dictionary first', Buffer.from([...dictionary, ...resource]), /OTLP/],
    ['OTLP of many processes', Buffer.from([...Array(30).fill(resource).flat(), ...dictionary]), /is an OpenTelemetry/],
    ['OTLP as JSON', '{"resourceProfiles":[{"scopeProfiles":[]}]}', /OTLP/],
    [
      'Firefox',
      '{"meta":{"interval":1,"preprocessedProfileVersion":47},"libs":[],"threads":[]}',
      /Firefox.*perf\.data/,
    ],
    ['a Chrome trace', '{"traceEvents":[{"args":{"nodes":[{"callFrame":{}}]}}]}', /Chrome trace.*speedscope/],
  ])('%s is called what it is', async (_, bytes, said) => {
    await expect(loadReport(pasted(bytes))).rejects.toThrow(said);
  });
});
