import { describe, expect, test } from 'vitest';
import { decodeReport, encodeProfile, encodeReport } from '@/lib/profile/encoding';
import { memorySource } from '@/lib/base/byte-source';
import {
  candidatesOf,
  leafFrame,
  leafFunction,
  leaves,
  mapsFile,
  named,
  profileOf,
  stacksOf,
  symbolFile,
} from '@/tests/support/naming';
import { inspectAddress } from './inspect';
import { nameProfile } from './name-profile';

const KERNEL_NAMES = [
  'hardclock_timer',
  '__run_timers.part.0',
  'asm_sysvec_apic_timer_interrupt',
  'asm_common_interrupt',
  'vfs_read',
  'default_idle',
  'el1h_64_irq',
];
const startOf = (name: string) => 0xffffffff81000000n + BigInt(KERNEL_NAMES.indexOf(name) * 0x100);
const inside = (...names: string[]) => names.map((name) => startOf(name) + 8n);
const files = [
  symbolFile('kallsyms', KERNEL_NAMES.map((name) => `${startOf(name).toString(16)} T ${name}\n`).join('')),
  mapsFile({ 10: '5000-6000 r-xp 00000000 00:00 0\n' }),
  symbolFile('perf-10.map', '5000 40 main\n5040 40 work\n'),
];
const TIMER = inside('hardclock_timer', '__run_timers.part.0', 'asm_sysvec_apic_timer_interrupt');

describe('the collector’s timer', () => {
  test('is dropped through its interrupt entry, and the next frame is an exact leaf', () => {
    const report = named(
      [
        { kernel: [...TIMER, startOf('vfs_read')], user: [0x5010] },
        { kernel: TIMER, user: [0x5040, 0x5040] },
        { kernel: [...TIMER, ...inside('default_idle')], state: 'IDLE' },
        { kernel: [...TIMER, ...inside('asm_common_interrupt', 'vfs_read')] },
        { kernel: inside('hardclock_timer', 'el1h_64_irq', 'vfs_read') },
      ],
      files,
    );
    expect(stacksOf(report)).toEqual([
      'SYS vfs_read < main',
      'USER work < main',
      'IDLE default_idle',
      'SYS asm_common_interrupt < vfs_read',
      'SYS vfs_read',
    ]);
    expect(report.names.repairs).toMatchObject({ timerFrames: 5, movedToUser: 1, lostLeaves: 0 });
    expect(report.names.warnings).toEqual([expect.stringMatching(/5 stacks.*1 sample .* to USER/)]);
  });

  test('stays where the stack does not start in it and in other formats, and is no leaf where it has no entry', () => {
    const samples = [{ kernel: [...inside('vfs_read'), ...TIMER] }, { kernel: inside('hardclock_timer', 'vfs_read') }];
    expect(leaves(named(samples, files))).toEqual(['vfs_read', '(no-stack)']);
    expect(
      leaves(named([{ kernel: TIMER, user: [0x5010] }], files, { collector: null, stateRule: 'from-stack' })),
    ).toEqual(['hardclock_timer']);
  });
});

test('a sample without a frame on its own side gets a no-stack leaf there', () => {
  const report = named(
    [
      { state: 'SYS', user: [0x5010] },
      { state: 'USER' },
      { state: 'IDLE' },
      { state: 'USER', kernel: inside('vfs_read') },
    ],
    files,
  );
  expect(stacksOf(report)).toEqual([
    'SYS (no-stack) < main',
    'USER (no-stack)',
    'IDLE (no-stack)',
    'USER (no-stack) < vfs_read',
  ]);
  expect([0, 1].map((row) => leafFunction(report, row).space)).toEqual(['kernel', 'user']);
  expect(report.names.repairs.lostLeaves).toBe(3);
});

test.each([
  ['INTR', 'SYS', 'net_rx_action __do_softirq do_softirq vfs_write'],
  ['INTR', 'SYS', 'handle_softirqs run_ksoftirqd kthread'],
  ['INTR', 'IDLE', 'tick_sched_timer sysvec_apic_timer_interrupt asm_sysvec_apic_timer_interrupt default_idle'],
  ['INTR', 'SYS', 'e1000_intr do_IRQ ret_from_intr'],
  ['INTR', 'IDLE', 'gic_handle_irq el1h_64_irq cpu_do_idle'],
  ['INTR', 'SYS', 'uart_irq __irq_svc'],
  ['SYS', 'SYS', 'finish_task_switch.isra.0 schedule exit_to_user_mode_prepare asm_sysvec_reschedule_ipi'],
  ['SYS', 'SYS', 'handle_mm_fault asm_exc_page_fault'],
  ['SYS', 'SYS', 'task_numa_work task_work_run irqentry_exit sysvec_apic_timer_interrupt'],
  ['SYS', 'SYS', 'task_numa_work do_notify_resume el0_interrupt el0t_64_irq'],
  ['INTR', 'SYS', 'asm_common_interrupt task_work_run asm_sysvec_apic_timer_interrupt'],
  ['SYS', 'SYS', 'vfs_read do_syscall_64 asm_fred_entrypoint_user'],
  ['INTR', 'SYS', 'fred_extint asm_fred_entrypoint_user'],
  ['IDLE', 'IDLE', 'default_idle do_idle'],
] as const)('perf: %s for a %s sample in %s', (settled, state, names) => {
  const kernel = names.split(' ').map((name) => ({ name, object: 'vmlinux' }));
  expect(stacksOf(named([{ state, kernel }], [], { collector: null, stateRule: 'from-stack' }))[0].split(' ')[0]).toBe(
    settled,
  );
});

test('the input is not changed, and what needs no repair is shared with it', () => {
  const repaired = profileOf([{ kernel: TIMER, user: [0x5040] }, { state: 'SYS' }]);
  const before = Buffer.concat([...encodeProfile(repaired)]);
  const report = nameProfile(repaired, files);
  expect(Buffer.concat([...encodeProfile(repaired)])).toEqual(before);
  expect(stacksOf(decodeReport(memorySource(Buffer.concat([...encodeReport(report)]))))).toEqual([
    'USER work',
    'SYS (no-stack)',
  ]);
  expect(report.profile.stacks.frame.subarray(0, repaired.stacks.length)).toEqual(repaired.stacks.frame);

  const sound = profileOf([{ kernel: inside('vfs_read'), user: [0x5040] }]);
  const { profile } = nameProfile(sound, files);
  for (const part of ['stacks', 'frames'] as const) expect(profile[part]).toBe(sound[part]);
  expect(profile.events[0]).toBe(sound.events[0]);
});

test('thousands of repairs outgrow the tables without loss', () => {
  const samples = Array.from({ length: 3000 }, (_, index) => ({
    kernel: TIMER,
    user: [0x5000 + (index % 0x80), 0x9000 + index],
  }));
  expect(leaves(named(samples, files))).toEqual(samples.map(({ user }) => (user[0] < 0x5040 ? 'main' : 'work')));
});

describe('frames that another tool has been at', () => {
  test('keep their names, demangled', () => {
    const names = [
      '_ZN4shop5countEi',
      '_ZN4shop5countEi@plt',
      '_ZN4core3fmt5write17h0123456789abcdefE',
      '_RNvCs1234_4shop5count',
      'main',
      '_Zzz',
      'i',
    ];
    const report = named(
      names.map((name) => ({ user: [{ name, object: '/srv/shop' }] })),
      [],
    );
    expect(leaves(report)).toEqual([
      'shop::count(int)',
      'shop::count(int)@plt',
      'core::fmt::write',
      'shop::count',
      'main',
      '_Zzz',
      'i',
    ]);
    expect(leafFunction(report).mangledName).toBe(names[0]);
    expect(candidatesOf(report, '/srv/shop')).toEqual(['test used upstream']);
  });

  test.each([
    ['_ZN4RingILj8ELm4096EE4pushEv', 'Ring<8u, 4096ul>::push()'],
    ['_ZN4Pass3runER7ManagerI6ModuleJEE', 'Pass::run(Manager<Module>&)'],
    ['_ZThn16_N4Cart3addEi', 'non-virtual thunk to Cart::add(int)'],
    ['_ZTv0_n24_N4CartD1Ev', 'virtual thunk to Cart::~Cart()'],
    ['_ZN4shop5countEi.cold', 'shop::count(int) [clone .cold]'],
  ])('%s is spelled as c++filt spells it', (name, demangled) => {
    expect(leaves(named([{ user: [{ name }] }], []))).toEqual([demangled]);
  });

  test('a name that would expand without bound stays mangled, and the next is still demangled', () => {
    const doublings = Array.from(
      { length: 40 },
      (_, index) => `S0_I${`S${(index + 1).toString(36).toUpperCase()}_`.repeat(2)}E`,
    );
    const endless = `_Z1f1A1BIS_S_E${doublings.join('')}`;
    expect(
      leaves(
        named(
          [endless, '_Z1fi'].map((name) => ({ user: [{ name }] })),
          [],
        ),
      ),
    ).toEqual([endless, 'f(int)']);
  });

  test('symbols that read the same are one function', () => {
    const report = named(
      ['_ZN4CartC1Ev', '_ZN4CartC2Ev'].map((name) => ({ user: [{ name }] })),
      [],
    );
    expect(leafFunction(report, 0)).toBe(leafFunction(report, 1));
  });

  test('are unverified where they look stretched', () => {
    const kernel = [
      ['cleanup_module', 0x4fbe],
      ['crypt_block', 0x1100],
      ['_etext', 8],
    ] as const;
    const report = named(
      [
        ...kernel.map(([name, offset]) => ({ kernel: [{ name, offset, object: 'm' }] })),
        { user: [{ name: '_init', offset: 0x34 }] },
      ],
      [],
    );
    expect(leaves(report)).toEqual(['cleanup_module?', 'crypt_block', '_etext?', '_init?']);
    expect(report.names.warnings).toEqual([expect.stringContaining('cleanup_module')]);
  });

  test('without a name have the reason that their object allows', () => {
    const offset = { address: 0x1234, addressKind: 'file-offset' } as const;
    const labels = [
      { address: 1 },
      { object: '/srv/app' },
      { ...offset, object: '/srv/app' },
      { ...offset, object: '/srv/app (deleted)' },
      { ...offset, object: '[vdso]' },
      { address: 1, jit: true },
      { reason: 'symbol-gap' },
    ];
    const report = named(
      labels.map((label) => ({ user: [label] })),
      [],
      { collector: null, stateRule: 'from-stack' },
    );
    expect(leaves(report)).toEqual([
      '(unresolved-upstream)',
      '(unresolved-upstream)',
      '(no-symbols)',
      '(deleted-file)',
      '(vdso)',
      '(jit)',
      '(symbol-gap)',
    ]);
  });

  test('without a name get one from kallsyms or a JIT map', () => {
    const samples = [{ kernel: [{ address: startOf('vfs_read') }] }, { user: [{ address: 0x5050, jit: true }] }];
    expect(leaves(named(samples, [files[0], files[2]], { collector: null, stateRule: 'from-stack' }))).toEqual([
      'vfs_read',
      'work',
    ]);
  });

  test('that were inlined count for the function that they are in', () => {
    const user = [
      { address: 0x10, name: 'inner', inlined: true, file: 'b.h', line: 3 },
      { address: 0x10, name: 'middle', inlined: true, file: 'a.h', line: 2 },
      { address: 0x10, name: 'outer', file: 'a.c', line: 1 },
      { address: 0x20, name: 'alone', inlined: true },
      { address: 0x30, name: 'main' },
    ];
    const report = named([{ user }], []);
    expect(stacksOf(report)).toEqual(['USER outer < alone < main']);
    const { frames, inlinedCalls, functions, sourceFiles } = report.names;
    const innermost = inlinedCalls[frames.inlinedCall[leafFrame(report)]];
    const chain = [innermost, inlinedCalls[innermost.parent]];
    expect(
      chain.map(({ func, callFile, callLine }) => `${functions[func].name} ${sourceFiles[callFile]}:${callLine}`),
    ).toEqual(['inner a.h:2', 'middle a.c:1']);
    expect(frames.line[leafFrame(report)]).toBe(3);
  });
});

describe('remedies', () => {
  const remedy = (path: string, host = {}, name = 'app') => {
    const maps = mapsFile({ 10: `5000-6000 r-xp 00000000 fe:00 7 ${path}\n` });
    return leafFunction(named([{ user: [0x5010] }], [maps], { host, processes: [{ pid: 10, name }] })).unknown!.remedy;
  };
  const running = (id: string) => ({ distribution: { id, version: '9', name: id } });

  test.each([
    ['debian', '/usr/lib/x86_64-linux-gnu/libc.so.6', 'apt-get download libc6-dbg='],
    ['ubuntu', '/usr/sbin/nginx', '-dbgsym'],
    ['rocky', '/usr/sbin/nginx', 'dnf download --debuginfo "$(rpm -qf /usr/sbin/nginx)"'],
    ['sles', '/usr/sbin/nginx', 'zypper'],
  ])('on %s, %s comes from a debug package', (id, path, command) => {
    expect(remedy(path, running(id)).commands.at(-1)).toContain(command);
  });

  test.each([
    [{ distribution: { id: 'rhel', version: '7.9', name: '' } }, 'yum'],
    [{ distribution: { id: 'amzn', version: '2', name: '' } }, 'yum'],
    [{ kernelRelease: '3.10.0-1160.el7.x86_64' }, 'yum'],
    [{ distribution: { id: 'amzn', version: '2023', name: '' } }, 'dnf'],
    [{ distribution: { id: 'rhel', version: '10.0', name: '' } }, 'dnf'],
    [{ kernelRelease: '6.1.49-70.116.amzn2023.x86_64' }, 'dnf'],
  ])('%j has %s', (host, tool) => {
    expect(
      remedy('/usr/sbin/nginx', host)
        .commands.join(' ')
        .match(/yum|dnf/)?.[0],
    ).toBe(tool);
  });

  test('a file that was not supplied is not said to lack symbols', () => {
    const report = named([{ user: [0x5010] }], [mapsFile({ 10: '5000-6000 r-xp 00000000 fe:00 7 /opt/app\n' })]);
    expect(inspectAddress(report, [], { frame: 0 }).stopped).toMatchObject({
      reason: 'no-symbols',
      meaning: 'No symbol table for the file came with the trace',
    });
  });

  test('a program of one’s own has no package, and its path is quoted', () => {
    expect(remedy("/opt/it's $(here)", running('debian')).commands).toEqual([`cp '/opt/it'\\''s $(here)' .`]);
  });

  test('a deleted file is copied out of /proc, and a runtime is told how to write its map', () => {
    expect(remedy('/opt/app (deleted)').commands).toEqual(['sudo cat /proc/10/exe > ./app']);
    expect(remedy('/opt/libz.so (deleted)').commands).toEqual(['sudo cat /proc/10/map_files/5000-6000 > ./libz.so']);
    expect(remedy('/opt/zip.node (deleted)').commands).toEqual(['sudo cat /proc/10/map_files/5000-6000 > ./zip.node']);
    expect(remedy('', {}, 'java').commands[0]).toBe('jcmd 10 Compiler.perfmap');
    expect(remedy('', {}, 'node').summary).toContain('--perf-basic-prof');
  });
});
