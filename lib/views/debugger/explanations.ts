import { formatList } from '@/lib/base/format';
import type { DebuggerTool, MessageKind } from '@/lib/profile/debugger';
import type { Finding } from '@/lib/profile/finding';

export interface Explanation {
  severity: Finding['severity'];
  title: string;
  cause: string;
  remedy: string;
}

export interface Circumstances {
  tool: DebuggerTool;
  /** What the messages of this kind are about. Empty behind a redacted link. */
  subjects: string[];
  /** The first of these kinds that the log also has, with its line. */
  alongside(...kinds: MessageKind[]): { kind: MessageKind; line: number } | undefined;
  /** The folder of a library, where a frame shows it. */
  folderOf(library: string): string | undefined;
}

const REBUILD_DRIVER =
  'Install every header package of the running kernel, build the amdgpu DKMS module again until "dkms status" lists it as installed, and reboot.';

/** What keeps GPU code from ever loading under the debugger, deepest first, and how to refer to it. */
const BLOCKERS: Partial<Record<MessageKind, string>> = {
  'dkms-failed': 'the driver that DKMS failed to build',
  'debug-ioctl-failed': 'the driver’s refusal to debug',
  'driver-version': 'the unsupported driver version',
  'runtime-version': 'the unsupported ROCm runtime',
  'cuda-backend-missing': 'the missing debugger back end',
  'gpu-unsupported': 'the unsupported GPU',
};

const about = (subjects: string[], fallback: string): string => formatList(subjects, 3) || fallback;
const fileName = (path: string): string => path.slice(path.lastIndexOf('/') + 1);

function pendingBreakpoint({ tool, subjects, alongside }: Circumstances): Explanation {
  const place = about(subjects, 'its place');
  const blocker = alongside(...(Object.keys(BLOCKERS) as MessageKind[]));
  const byName = 'use "set breakpoint pending on" and break on the kernel’s name';
  if (blocker) {
    return {
      severity: 'info',
      title: 'The pending breakpoint is probably a consequence of the failure above',
      cause: `The debugger has no code for ${place}. With ${BLOCKERS[blocker.kind]} (line ${blocker.line}) it cannot see the GPU’s code, so a breakpoint there stays pending.`,
      remedy: `Fix ${BLOCKERS[blocker.kind]} first. If the breakpoint is still pending then, ${byName}: device code loads at the first launch.`,
    };
  }
  const title = 'A breakpoint has no code yet';
  if (tool === 'gdb') {
    return {
      severity: 'info',
      title,
      cause: `The debugger has no code for ${place}. It may be in a library or GPU kernel that loads later, be optimised away, or be misspelt.`,
      remedy: 'Use "set breakpoint pending on", and build with -g -O0. HIP and CUDA kernels need rocgdb or cuda-gdb.',
    };
  }
  const vendor =
    tool === 'rocgdb'
      ? 'Build with -ggdb -O0. HIP_ENABLE_DEFERRED_LOADING=0 loads it at start, but can misplace breakpoints on lines.'
      : 'Build with -g -G.';
  return {
    severity: 'info',
    title,
    cause: `The debugger has no code for ${place}. That is normal in a kernel, whose code is not loaded before the first launch.`,
    remedy: `Leave it pending, or ${byName}. ${vendor}`,
  };
}

function missingLibraries({ tool, subjects, folderOf }: Circumstances): Explanation {
  const libraries = subjects.filter((subject) => !/^linux-(?:vdso|gate)/.test(subject));
  if (subjects.length > 0 && libraries.length === 0) {
    return {
      severity: 'info',
      title: 'The warning about the vDSO’s symbols is harmless',
      cause: 'The kernel supplies the vDSO from memory, so there is no file for the debugger to find.',
      remedy: 'Nothing needs doing.',
    };
  }
  const names = about(libraries.map(fileName), 'a library');
  const isExtension = libraries.length > 0 && libraries.every((library) => /\.(?:cpython-|abi3\.|pypy)/.test(library));
  const folder = libraries.map(folderOf).find(Boolean) ?? 'FOLDER';
  const flags = tool === 'cuda-gdb' ? '-g, and -G or -lineinfo for nvcc' : tool === 'rocgdb' ? '-ggdb' : '-g';
  return {
    severity: 'warning',
    title: isExtension
      ? `The extension module ${names} needs a symbol search path and a debug build`
      : `The debugger could not find ${names}`,
    cause: `The debugger did not find the file of ${names}, so frames in it have no names.`,
    remedy: `Give it a search path to the exact file: "set solib-search-path ${folder}", or "set sysroot" for a copy of the target’s tree. Lines also need a debug build (${flags}).`,
  };
}

function missingDebugPackages({ subjects }: Circumstances): Explanation {
  const isBuildId = (subject: string): boolean => /^[\da-f]{2}\/[\da-f]+$/.test(subject);
  const packages = subjects.filter((subject) => !isBuildId(subject)).join(' ');
  const buildIds = subjects.filter(isBuildId).map((subject) => subject.replace('/', ''));
  const wanted = [
    packages && `"${/\.(el[5-7]|amzn[12])(?!\d)/.test(packages) ? '' : 'dnf '}debuginfo-install ${packages}"`,
    buildIds.length > 0 && `build id ${formatList(buildIds)}`,
  ];
  return {
    severity: 'info',
    title: 'Debug packages are not installed',
    cause:
      'Some system libraries have no debug package here. Their frames lack names or lines; debugging otherwise works.',
    remedy: `Enable the distribution’s debug repositories, and install the exact version: ${wanted.filter(Boolean).join(', and ') || 'the one that the debugger names'}.`,
  };
}

/** In the order of their rank: a cause comes before whatever it can cause. */
export const EXPLANATIONS: Record<MessageKind, (circumstances: Circumstances) => Explanation> = {
  'dkms-failed': () => ({
    severity: 'critical',
    title: 'DKMS failed to build AMD’s GPU driver for the running kernel',
    cause:
      'Without that build the kernel’s own amdgpu driver is loaded instead, which is the usual reason that rocgdb cannot debug the GPU.',
    remedy: REBUILD_DRIVER,
  }),
  'driver-version': ({ subjects }) => ({
    severity: 'critical',
    title: 'The GPU driver’s version does not suit this debugger',
    cause: `The amdgpu driver (${about(subjects, 'its debug interface')}) is older or newer than the debugger supports.`,
    remedy: 'Install the driver that belongs to this ROCm release, and reboot.',
  }),
  'debug-ioctl-failed': ({ alongside }) => {
    const dkms = alongside('dkms-failed');
    return {
      severity: dkms ? 'warning' : 'critical',
      title: 'The loaded amdgpu driver refuses GPU debugging',
      cause: dkms
        ? `The driver rejected the debugger’s first request, most likely because of the failed DKMS build (line ${dkms.line}).`
        : 'The driver rejected the debugger’s first request. In one solved report, AMD’s DKMS driver had failed to build and the kernel’s own was loaded.',
      remedy: dkms
        ? 'Fix the DKMS build first.'
        : `See whether "dkms status" lists amdgpu for the running kernel. If not: ${REBUILD_DRIVER}`,
    };
  },
  'runtime-version': () => ({
    severity: 'critical',
    title: 'The program uses a ROCm runtime that this debugger does not support',
    cause: 'It loaded a runtime of another release, such as the copy inside a Python wheel.',
    remedy: 'Find which libhsa-runtime64 it loads with ldd, and use the debugger of the same release.',
  }),
  'cuda-backend-missing': () => ({
    severity: 'critical',
    title: 'cuda-gdb cannot find its back end',
    cause: 'Since CUDA 11.8 it needs the driver’s libcudadebugger.so.1, which is missing here.',
    remedy:
      'Install that library with the driver, or add it to the container. CUDBG_USE_LEGACY_DEBUGGER=1 was a stopgap in 2023, and may no longer work.',
  }),
  'ptrace-denied': () => ({
    severity: 'critical',
    title: 'The debugger is not allowed to attach',
    cause: 'Yama or a container’s policy forbids ptrace on this process.',
    remedy: 'Start the program from the debugger instead of attaching, or ask the administrator for ptrace rights.',
  }),
  'agent-busy': () => ({
    severity: 'critical',
    title: 'Another process is being debugged on this GPU',
    cause: 'This GPU takes one debugger at a time.',
    remedy: 'End the other session, or give each its own GPU.',
  }),
  'checkpoint-no-room': () => ({
    severity: 'critical',
    title: 'Cricket found no room in the kernel, so it cannot checkpoint it',
    cause:
      'To restore a running kernel, Cricket needs free slots in the kernel’s code, and this one has none. Cricket’s maintainer called this in-kernel mode broken in 2023.',
    remedy: 'Use Cricket’s CPU-side checkpoint instead.',
  }),
  'binary-mismatch': ({ subjects }) => ({
    severity: 'critical',
    title: 'The debugger has the wrong binary, so its names may be false',
    cause: `It seems that ${about(subjects, 'the file that it loaded')} is not the build that ran.`,
    remedy: 'Load the exact executable and libraries that ran, and take the backtrace again.',
  }),
  'gpu-unsupported': ({ subjects }) => ({
    severity: 'warning',
    title: 'One GPU cannot be debugged',
    cause: `The debugger does not support its ${about(subjects, 'firmware or architecture')}. Other GPUs are not affected.`,
    remedy:
      'Update its firmware, or use a ROCm release that supports it. If it is an integrated GPU that the program does not use, this is probably harmless.',
  }),
  'code-object-version': () => ({
    severity: 'warning',
    title: 'A GPU code object is too old to debug',
    cause: 'The debugger reads code objects from version 3 on.',
    remedy: 'Build it again with a current compiler.',
  }),
  'pid-namespace': () => ({
    severity: 'warning',
    title: 'The debugger attached from outside the program’s container',
    cause: 'They are in different PID namespaces, so the list of threads may be wrong.',
    remedy: 'Run gdbserver inside the container, and connect to it.',
  }),
  'debuginfo-mismatch': ({ subjects }) => ({
    severity: 'warning',
    title: 'A debug file is from another build',
    cause: `The checksum of ${about(subjects, 'the debug file')} is not the one that its binary asks for.`,
    remedy: 'Get the debug file of the same build. Do not attach this one: its names would be wrong.',
  }),
  'gpu-debugging-restricted': () => ({
    severity: 'warning',
    title: 'GPU debugging could not be turned on',
    cause:
      'Something in this set-up is not supported; in one report it was the GPU model. Host code can still be debugged.',
    remedy: 'Look for the reason in the warnings before this line.',
  }),
  'attach-failed': () => ({
    severity: 'warning',
    title: 'rocgdb could not attach to the GPU side of the process',
    cause: 'The return code alone does not say why: several faults give the same one.',
    remedy: 'Look for the reason in the lines before this one, and check that the driver and ROCm are of one release.',
  }),
  'library-symbols-missing': missingLibraries,
  'cuda-backend-crashed': () => ({
    severity: 'warning',
    title: 'The SIGPIPE comes from the debugger’s back end, not from the program',
    cause:
      'cuda-gdb lost its back end, a helper process that has probably crashed. It says nothing about the program, and no cause has been confirmed.',
    remedy:
      'Try a cuda-gdb that matches the driver, a smaller case, or a GPU core dump (CUDA_ENABLE_COREDUMP_ON_EXCEPTION=1).',
  }),
  'imprecise-memory-fault': () => ({
    severity: 'warning',
    title: 'The fault may be earlier than the line shown',
    cause: 'Precise memory reporting is off by default, for speed, so a wave runs on for a while after a bad access.',
    remedy: 'Use "set amdgpu precise-memory on", and run again.',
  }),
  'no-debug-symbols': ({ subjects }) => ({
    severity: 'info',
    title: 'The debugger had no debug symbols',
    cause: `Most likely ${about(subjects, 'the program')} is stripped or was built without -g, or no file was loaded.`,
    remedy: 'Load the unstripped file in the debugger, or attach it to this report.',
  }),
  'debuginfo-missing': missingDebugPackages,
  'breakpoint-pending': pendingBreakpoint,
};
