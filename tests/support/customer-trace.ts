import { KERNEL, runkiArchive, traceFile, USER, type TraceRecord } from './linuxki';

// A small trace with something of every kind that a share link can hide, and in places where it is easy to miss.

const PID = 4242;
const [BINARY, JIT, TEXT] = [0x55d1c0de1000n, 0x7f3a9b1c0000n, 0xffffffff9a400000n];
const [DISPATCH, SETTLE, AUDIT] = [JIT + 0x100n, JIT + 0x200n, JIT + 0x300n];
const [SYSCALL, SPIN, UNLISTED] = [TEXT + 0x1000n, TEXT + 0x2000n, 0xffffffffc0de5000n];

export const HOST = 'zqvault7.corp.example';
export const BINARY_PATH = '/home/svc_payroll/zqvault7/merger plans/closer';

/** What must not be seen, by the redaction that hides it. */
export const SECRETS = {
  host: ['zqvault7'],
  commands: ['svc_payroll', 'hunter2', '--password'],
  paths: ['merger plans', '/home/', 'ledgerbook', 'tariffs.js'],
  addresses: ['55d1c0de', '7f3a9b1c', 'ffffffff9a4', 'ffffffffc0de', String(BINARY + 0x40n), String(SETTLE + 4n)],
  functions: ['dispatch_payouts', 'settle_bonus', 'audit_layoffs'],
};

/** Names the generated code, as an attachment or as a member of the archive. */
export const JIT_MAP = {
  name: `perf-${PID}.map`,
  text: [
    `${DISPATCH.toString(16)} 80 dispatch_payouts`,
    `${SETTLE.toString(16)} 80 settle_bonus`,
    `${AUDIT.toString(16)} 80 JS:*audit_layoffs /home/svc_payroll/ledgerbook/tariffs.js:12`,
    '',
  ].join('\n'),
};

function* records(settling: number): Generator<TraceRecord> {
  const user = (leaf: bigint) => [USER, leaf + 4n, DISPATCH + 8n];
  const kernel = (leaf: bigint) => [KERNEL, leaf + 4n, SYSCALL + 8n, ...user(SETTLE)];
  const samples = [
    { count: settling, state: 'USER', stack: user(SETTLE) },
    { count: 100, state: 'USER', stack: user(AUDIT) },
    { count: 100, state: 'USER', stack: [USER, BINARY + 0x40n] },
    { count: 300, state: 'SYS', stack: kernel(SPIN) },
    { count: 50, state: 'SYS', stack: kernel(UNLISTED) },
  ] as const;
  let timeNs = 1e9;
  for (const { count, state, stack } of samples) {
    for (let tick = 0; tick < count; tick++) {
      yield { kind: 'hardclock', state, stack: [...stack], tid: PID, timeNs: (timeNs += 1e7) };
    }
    const name = 'svc_payroll';
    yield { kind: 'switch', name, state: 1, tid: PID, next: 0, stack: kernel(SPIN), timeNs: (timeNs += 1e6) };
    yield { kind: 'wakeup', tid: 0, woken: PID, timeNs: (timeNs += 1e6) };
    yield { kind: 'switch', name: 'swapper/0', state: 0, tid: 0, next: PID, timeNs: (timeNs += 1e6) };
  }
}

export function customerTrace({ withJitMap = true, settling = 450 } = {}) {
  const range = (start: bigint) => `${start.toString(16)}-${(start + 0x1000n).toString(16)}`;
  const symbols = { _text: TEXT, _stext: TEXT, do_syscall_64: SYSCALL, _raw_spin_lock: SPIN, _etext: TEXT + 0x3000n };
  const command = `${BINARY_PATH} --password hunter2 --peer ${HOST} --book=/srv/ledgerbook`;
  const members = {
    'ki.bin.000': traceFile(records(settling)),
    // Cut short, for a warning that names the file.
    'ki.bin.001': traceFile([{ kind: 'other', tid: PID, cpu: 1, timeNs: 1e9 }]).subarray(0, 60),
    kallsyms: Object.entries(symbols)
      .map(([name, address]) => `${address.toString(16)} T ${name}\n`)
      .join(''),
    maps: `/proc/${PID}/maps\n${range(BINARY)} r-xp 00001000 fe:00 585   ${BINARY_PATH}\n${range(JIT)} rwxp 00000000 00:00 0\n`,
    'uname-a': `Linux ${HOST} 6.1.0-zqvault7 #1 SMP svc_payroll@zqvault7 x86_64 GNU/Linux\n`,
    cmdline: 'root=/dev/ledgerbook ip=:::::zqvault7 --password\n',
    comment: `=== settle_bonus on ${HOST} at 0x55d1c0de1040: ${command}\n`,
    'ps-eLf': `UID        PID  PPID   LWP  C NLWP STIME TTY          TIME CMD\nsvc_payroll ${PID} 1 ${PID} 4 1 08:22 ? 00:00:03 ${command}\n`,
    dmesg: 'only-in-the-upload\n',
    ...(withJitMap && { [JIT_MAP.name]: JIT_MAP.text }),
  };
  return runkiArchive(members, { host: 'zqvault7' });
}
