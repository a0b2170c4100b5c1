import { expect, test } from 'vitest';
import { redactReport } from '@/lib/team/redact';
import { loadReport } from '@/tests/support/reports';
import { fixture } from '@/tests/support/shared';
import { findingsOf } from '../findings/findings';
import { debuggerFindings } from './findings';

const findingsIn = async (bytes: string) => findingsOf(await loadReport({ name: 'upload', bytes }));
const findingsOfLog = async (name: string) => findingsOf(await loadReport(fixture(`debuggers/${name}.log`)));

test.each([
  ['amd-dbgapi: fatal error: KFD_IOC_DBG_TRAP_GET_VERSION failed', 'debug-ioctl-failed', /dkms status/],
  ['Could not attach to process 7 (rc=-2)', 'attach-failed', /lines before/],
  ['No compiled code for line 14 in file "a.cpp".', 'breakpoint-pending', /set breakpoint pending on/],
  ['Function "k" not defined.', 'breakpoint-pending', /-g -O0/],
  [
    "amd-dbgapi: warning: AMD GPU driver's version 1.6 not supported (version 2.x where x >= 1 required)",
    'driver-version',
    /reboot/,
  ],
  ["amd-dbgapi: AMD GPU driver's debug support version 9.0 not supported", 'driver-version', /reboot/],
  ['amd-dbgapi: warning: os_agent_id 9: firmware version 12 not supported', 'gpu-unsupported', /firmware/],
  ['amd-dbgapi: warning: os_agent_id 9: architecture gfx1036 not supported.', 'gpu-unsupported', /integrated/],
  ["amd-dbgapi: warning: AMD GPU runtime's r_debug::r_version 5 not supported", 'runtime-version', /ldd/],
  [
    'amd-dbgapi: warning: At least one agent is busy (debugging may be enabled by another process)',
    'agent-busy',
    /other session/,
  ],
  [
    'amd-dbgapi: unable to enable GPU debugging due to a restriction error',
    'gpu-debugging-restricted',
    /warnings before/,
  ],
  ['Warning: precise memory violation signal reporting is not enabled', 'imprecise-memory-fault', /precise-memory on/],
  ['Error: ELF file ABI version (0) is not supported.', 'code-object-version', /Build it again/],
  ['ptrace: Operation not permitted.', 'ptrace-denied', /from the debugger/],
  [
    'Could not find CUDA Debugger back-end. Please try upgrading the driver',
    'cuda-backend-missing',
    /CUDBG_USE_LEGACY_DEBUGGER/,
  ],
  [
    'warning: Could not load shared library symbols for 3 libraries, e.g. /lib/libm.so.6.',
    'library-symbols-missing',
    /solib-search-path/,
  ],
  ['warning: Could not load shared library symbols for linux-vdso.so.1.', 'library-symbols-missing', /^Nothing/],
  [
    'Missing separate debuginfos, use: dnf debuginfo-install glibc-2.28-1.el8.x86_64 zlib-1.2-3.el8.x86_64',
    'debuginfo-missing',
    /install glibc-2.28-1.el8.x86_64 zlib-1.2-3.el8.x86_64"/,
  ],
  [
    "Missing separate debuginfo for /lib64/a.so Try: yum --enablerepo='*debug*' install /usr/lib/debug/.build-id/ab/cdef01.debug",
    'debuginfo-missing',
    /build id abcdef01/,
  ],
  [
    'warning: the debug information found in "/d/a.debug" does not match "/a" (CRC mismatch).',
    'debuginfo-mismatch',
    /same build/,
  ],
  [
    'warning: .dynamic section for "/lib/a.so" is not at the expected address (wrong library or version mismatch?)',
    'binary-mismatch',
    /exact/,
  ],
  ['warning: core file may not match specified executable file.', 'binary-mismatch', /exact/],
  ['warning: File "/d/a.debug" has a different build-id, file skipped', 'binary-mismatch', /exact/],
  ['(No debugging symbols found in ./app)', 'no-debug-symbols', /unstripped/],
  ['Reading symbols from app...(no debugging symbols found)...done.', 'no-debug-symbols', /unstripped/],
  [
    'Missing separate debuginfos, use: debuginfo-install glibc-2.17-326.el7_9.x86_64',
    'debuginfo-missing',
    /"debuginfo-install glibc/,
  ],
  ['No symbol table is loaded.  Use the "file" command.', 'no-debug-symbols', /unstripped/],
  [
    'warning: Target and debugger are in different PID namespaces; thread lists are likely unreliable.',
    'pid-namespace',
    /gdbserver/,
  ],
  ['WARNING: amdgpu dkms failed for running kernel', 'dkms-failed', /header/],
  [
    'Error: A SIGPIPE has been received, this is likely due to a crash from the CUDA backend.',
    'cuda-backend-crashed',
    /core dump/,
  ],
  ['DEBUG: function "k" has no room (0 slots)', 'checkpoint-no-room', /CPU-side/],
])('%s', async (line, id, remedy) => {
  const quoted = line.replace(/\s+/g, ' ').slice(0, 200);
  expect(await findingsIn(`${line}\n`)).toMatchObject([
    { id, evidence: expect.stringContaining(`Line 1: “${quoted}`), remedy: expect.stringMatching(remedy) },
  ]);
  const wrapped = line.replace(/(.{25,}?) /g, '$1\n> ');
  expect((await findingsIn(`> ${wrapped}\n`)).map((finding) => finding.id)).toEqual([id]);
});

test('the failed DKMS build comes first, and the pending breakpoint follows from it', async () => {
  expect(await findingsOfLog('rocgdb-driver')).toMatchObject([
    { id: 'dkms-failed', severity: 'critical' },
    { id: 'debug-ioctl-failed', evidence: expect.stringMatching(/rc=-2.*because of the failed DKMS build/) },
    {
      id: 'breakpoint-pending',
      title: expect.stringContaining('consequence'),
      remedy: expect.stringMatching(/^Fix the driver that DKMS failed to build first/),
    },
  ]);
});

test('with a working driver, a pending breakpoint is only early', async () => {
  expect(await findingsIn('GNU gdb (rocm-rel-6.0-131) 13.2\nFunction "k" not defined.\n')).toMatchObject([
    { title: 'A breakpoint has no code yet', remedy: expect.stringContaining('HIP_ENABLE_DEFERRED_LOADING=0') },
  ]);
});

test('a CUDA fault, an extension module and the back end', async () => {
  expect(await findingsOfLog('cuda-gdb-python')).toMatchObject([
    { title: 'Warp Illegal Address at render.cu:17' },
    {
      title: expect.stringMatching(/splat.*search path and a debug build/),
      remedy: expect.stringContaining('solib-search-path /home/dev/env/lib/python3.9/site-packages'),
    },
    { title: expect.stringContaining('debugger’s back end') },
  ]);
});

test('a session that went well has no findings, nor has a message inside an argument', async () => {
  expect(await findingsOfLog('gdb-threads')).toEqual([]);
  expect(await findingsIn('#0  0x10 in puts (s=0x20 "ptrace: Operation not permitted.")\n')).toEqual([]);
});

test('without the log’s text, findings still stand and quote nothing', async () => {
  const report = await loadReport(fixture('debuggers/rocgdb-driver.log'));
  const findings = debuggerFindings(redactReport(report, { hidden: ['host'], aliasKey: 'key' }));
  expect(findings).toHaveLength(3);
  expect(JSON.stringify(findings)).not.toMatch(/stencil|20417/);
});
