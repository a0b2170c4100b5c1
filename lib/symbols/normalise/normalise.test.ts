import { describe, expect, test } from 'vitest';
import { framesOfStack } from '@/lib/profile/profile';
import { workshop } from '@/tests/support/binaries';
import { KERNEL, runkiArchive, traceFile, USER } from '@/tests/support/linuxki';
import { leafFunction, mapsFile, named, stacksOf, symbolFile, type TestSample } from '@/tests/support/naming';
import { corpusArchive, loadReport } from '@/tests/support/reports';
import { hasCorpus } from '@/tests/support/shared';
import { hasTools } from '@/tests/support/tools';

const inKernel = (names: string) => names.split(' ').map((name) => ({ name, object: 'vmlinux' }));
const times = (count: number, names: string, more: TestSample = {}): TestSample[] =>
  Array(count).fill({ kernel: names ? inKernel(names) : [], state: 'SYS', ...more });
const distinct = (samples: TestSample[], parts = {}) => [...new Set(stacksOf(named(samples, [], parts)))];
const user = [{ name: 'work' }];

describe('a collector that drops too few frames', () => {
  const paths = [
    'call_timer_fn __run_timers run_timer_softirq handle_softirqs __irq_exit_rcu sysvec_apic_timer_interrupt asm_sysvec_apic_timer_interrupt',
    'run_timer_softirq __do_softirq call_softirq do_softirq irq_exit smp_apic_timer_interrupt apic_timer_interrupt',
    '__do_softirq ____do_softirq call_on_irq_stack do_softirq_own_stack irq_exit_rcu el1_interrupt el1h_64_irq_handler el1h_64_irq',
    'irq_exit_rcu el0_interrupt __el0_irq_handler_common el0t_64_irq_handler el0t_64_irq',
    'run_timer_base handle_softirqs __irq_exit_rcu fred_sysvec_apic_timer_interrupt fred_extint fred_entry_from_kernel asm_fred_entrypoint_kernel',
  ].map((path) => path.split(' '));

  test.each(paths.flatMap((path) => path.map((_, skip) => path.slice(skip).join(' '))))(
    'is repaired from %s',
    (rest) => {
      expect(distinct([...times(20, `${rest} clear_page`), ...times(5, rest, { user })])).toEqual([
        'SYS clear_page',
        'USER work',
      ]);
    },
  );

  test('is not taken for the cause of a few ticks in real interrupts', () => {
    const samples = [...times(100, 'clear_page'), ...times(30, 'irq_exit_rcu el1_interrupt el1h_64_irq vfs_read')];
    expect(distinct(samples)[1]).toBe('SYS irq_exit_rcu < el1_interrupt < el1h_64_irq < vfs_read');
  });
});

describe('a tick whose timer was put off', () => {
  test.each([
    ['ret_from_fork', 'ret_from_fork'],
    ['ret_from_fork ret_from_fork_asm', 'ret_from_fork < ret_from_fork_asm'],
    ['__run_timers handle_softirqs run_ksoftirqd kthread', 'run_ksoftirqd < kthread'],
    [
      '__run_timers do_softirq __local_bh_enable_ip asm_fred_entrypoint_user',
      '__local_bh_enable_ip < asm_fred_entrypoint_user',
    ],
  ])('has no leaf in %s, and says why', (recorded, callers) => {
    const report = named(times(1, recorded), []);
    expect(stacksOf(report)).toEqual([`SYS (no-stack) < ${callers}`]);
    expect(leafFunction(report).unknown!.remedy.summary).toContain('ksoftirqd');
    expect(report.names.warnings).toContainEqual(expect.stringMatching(/^1 tick has no leaf.*ksoftirqd/));
  });

  test('is not one in a new process, nor one of perf', () => {
    expect(distinct(times(1, 'ret_from_fork', { user }))).toEqual(['SYS ret_from_fork < work']);
    expect(distinct(times(1, 'ret_from_fork'), { collector: null })).toEqual(['SYS ret_from_fork']);
  });

  test('casts no doubt on true leaves where it leaves an empty stack', () => {
    const threads = [{ tid: 10, name: 'ksoftirqd/0', process: 0 }];
    const report = named([...times(30, ''), ...times(100, 'clear_page_erms do_fault')], [], { threads });
    expect(report.names.repairs).toMatchObject({ putOffTicks: 30, lostLeaves: 0, cutLeaves: 0 });
  });
});

describe('a collector that drops too many frames', () => {
  test.each([
    ['empty stacks', times(30, '')],
    ['an idle task that never waits', times(30, 'do_idle cpu_startup_entry', { state: 'IDLE' })],
  ])('is known by %s, and its kernel leaves are marked', (_, sign) => {
    const samples = [
      ...times(100, 'vfs_read ksys_read'),
      ...times(1, '', { user, state: 'USER' }),
      ...times(1, ''),
      ...sign,
    ];
    const report = named(samples, []);
    expect([...new Set(stacksOf(report))].slice(0, 3)).toEqual([
      'SYS vfs_read? < ksys_read',
      'USER work',
      'SYS (no-stack)',
    ]);
    expect(leafFunction(report).doubt).toBe('cut-leaf');
    expect(leafFunction(report, 101).unknown!.remedy.summary).toContain('Lower HARDCLOCK_STACK_SKIP');
    expect(report.names.warnings.filter((warning) => warning.includes('unverified'))).toEqual([
      expect.stringContaining('HARDCLOCK_STACK_SKIP'),
    ]);
  });

  test('is not blamed where the kernel was never unwound', () => {
    expect(leafFunction(named(times(100, '', { user }), [])).unknown!.remedy.summary).toMatch(
      /^Where LinuxKI cannot unwind/,
    );
  });
});

const JIT = {
  maps: '/proc/10/maps\n5000-6000 r-xp 00000000 00:00 0\n',
  symbols: '5000 100 main\n5100 100 outer\n5200 100 caller\n5300 100 leaf\n5400 100 earlier\n',
};

describe('on POWER', () => {
  const files = [mapsFile({ 10: '5000-6000 r-xp 00000000 00:00 0\n' }), symbolFile('perf-10.map', JIT.symbols)];
  const host = { architecture: 'ppc64le' };

  test('LinuxKI’s user leaf is a return address, and is marked with the slot after it', () => {
    expect(stacksOf(named([{ user: [0x5300, 0x5110, 0x5010] }], files, { host }))).toEqual([
      'USER caller? < outer? < main',
    ]);
  });

  test.each([
    ['the register is from a call that returned', [0x5340, 0x5210], 'leaf < caller < main'],
    ['the register has been saved', [0x5210, 0x5210], 'leaf < caller < main'],
    ['the slot is from the caller’s call before', [0x5210, 0x5208], 'leaf < caller < main'],
    ['the kernel zeroed the slot', [0x5210, 0], 'leaf < caller < main'],
    ['the kernel zeroed the register', [0, 0x5210], 'leaf < caller < main'],
    ['nothing proves the slot', [0x5210, 0x5110], 'leaf < caller < outer? < main'],
  ])('perf’s call chain is right where %s', (_, registerAndSlot, stack) => {
    const samples = [{ user: [0x5320, ...registerAndSlot, 0x5010] }];
    expect(stacksOf(named(samples, files, { host, format: 'perf-data', collector: null }))).toEqual([`USER ${stack}`]);
  });

  describe.skipIf(!hasTools('clang', 'ld.lld', 'llvm-readelf'))('with the binary', () => {
    const shop = workshop();
    const code = (name: string, body = '.skip 16') =>
      `.type ${name},@function\n${name}:\n${body}\n.size ${name},.-${name}\n`;

    test('call frame information decides between the register and the slot', () => {
      const leaf =
        '.cfi_startproc\nmflr 0\nstdu 1,-32(1)\n.cfi_def_cfa_offset 32\nstd 0,48(1)\n.cfi_offset 65,16\nnop\n.cfi_endproc';
      shop.write('app.s', code('leaf', leaf) + ['in_register', 'in_slot', 'main'].map((name) => code(name)).join(''));
      shop.run('clang --target=powerpc64le-linux-gnu -fuse-ld=lld -nostdlib -static -Wl,-e,0 app.s -o app');
      const callers = ['in_register', 'in_slot', 'main'].map((name) => shop.addressOf('app', name) + 4);
      const samples = [0, 8, 12].map((offset) => ({ user: [shop.addressOf('app', 'leaf') + offset, ...callers] }));
      const supplied = [mapsFile({ 10: shop.maps('app', '/opt/app') }), shop.attach('app')];
      const report = named(samples, supplied, { host, format: 'perf-data', collector: null });
      expect(stacksOf(report).map((stack) => stack.replaceAll('?', ''))).toEqual([
        'USER leaf < in_register < in_slot < main',
        'USER leaf < in_register < main',
        'USER leaf < in_slot < main',
      ]);
      expect(report.names.warnings.join()).not.toContain('POWER');
    });
  });

  test('and nowhere else, a function that calls itself loses a frame', () => {
    const parts = { host: { architecture: 'x86_64' }, format: 'perf-data', collector: null };
    expect(stacksOf(named([{ user: [0x5320, 0x5340, 0x5010] }], files, parts))).toEqual(['USER leaf < leaf < main']);
  });
});

test('a thread that sleeps in a fault is named at the instruction that faulted', async () => {
  const stack = [KERNEL, 0xffffffff81000010n, 0xffffffff81000110n, USER, 0x5300n, 0x5300n];
  const { profile, names } = await loadReport(
    runkiArchive({
      'ki.bin.000': traceFile([
        { kind: 'switch', timeNs: 1, tid: 10, name: 'app', state: 2, next: 0, stack },
        { kind: 'wakeup', timeNs: 2, tid: 0, woken: 10 },
      ]),
      kallsyms: 'ffffffff81000000 T io_schedule\nffffffff81000100 T asm_exc_page_fault\nffffffff81000200 T _etext\n',
      maps: JIT.maps,
      '10.map': JIT.symbols,
    }),
  );
  const stacks = Array.from(profile.tables.scheduler!.columns.stack, (each) =>
    framesOfStack(profile.stacks, each).map((frame) => names.functions[names.frames.func[frame]].name),
  );
  expect(stacks).toEqual([['io_schedule', 'asm_exc_page_fault', 'leaf', 'caller'], []]);
});

test.skipIf(!hasCorpus).each([
  ['postgres', { putOffTicks: 184, lostLeaves: 0, cutLeaves: 0 }],
  ['timer-frames', { putOffTicks: 4, timerFrames: 771, movedToUser: 142, cutLeaves: 0 }],
  ['lost-leaf', { putOffTicks: 0, lostLeaves: 240 }],
])('in %s, no kernel leaf that did not run is unmarked', async (folder, repairs) => {
  const report = await loadReport(corpusArchive(folder));
  expect(report.names.repairs).toMatchObject(repairs);
  const wrong = folder === 'lost-leaf' ? /^SYS [\w.]+( |$)/ : /^SYS (ret_from_fork|__run_timers)( |$)/;
  expect(stacksOf(report).filter((stack) => wrong.test(stack))).toEqual([]);
});
