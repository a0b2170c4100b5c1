// One system call as a line of text, much as strace writes it.
import { plural } from '@/lib/base/format';
import { argumentOf, ARGUMENT_COUNT, hasArguments, passedPathOf, resultOf } from '@/lib/profile/calls';
import { errnoName } from '@/lib/profile/errno-names';
import { CallFlag, Seen } from '@/lib/profile/event-kinds';
import type { IndexedReport } from '@/lib/query/indexed-report';
import { callNames } from './select-calls';

/** The arguments of the calls that traces are full of. The registers beyond a call's own hold leftovers. */
const SIGNATURES: Record<string, string> = {
  'getpid getppid gettid getuid geteuid getgid getegid fork vfork pause sync sched_yield rt_sigreturn restart_syscall setsid':
    '',
  'read write getdents64 getdents': 'fd buffer count',
  'pread64 pwrite64': 'fd buffer count offset',
  'readv writev': 'fd vectors count',
  'preadv pwritev preadv2 pwritev2': 'fd vectors count offset',
  'close fsync fdatasync syncfs dup fchdir': 'fd',
  'sendto recvfrom': 'fd buffer count flags',
  'sendmsg recvmsg': 'fd message flags',
  'sendmmsg recvmmsg': 'fd messages count flags',
  sendfile: 'fd from_fd position count',
  'connect bind': 'fd address length',
  'accept accept4 getsockname getpeername': 'fd address',
  'getsockopt setsockopt': 'fd level option',
  socket: 'family type protocol',
  'listen shutdown flock': 'fd value',
  'ioctl fcntl': 'fd command argument',
  lseek: 'fd offset whence',
  'fstat fstatfs': 'fd buffer',
  ftruncate: 'fd length',
  fallocate: 'fd mode offset length',
  sync_file_range: 'fd offset length flags',
  fadvise64: 'fd offset length advice',
  'dup2 dup3': 'fd new_fd',
  'open creat access': 'path flags',
  'openat faccessat faccessat2 unlinkat mkdirat': 'folder_fd path flags',
  'newfstatat readlinkat statx openat2': 'folder_fd path',
  'stat lstat statfs unlink execve chdir mkdir rmdir readlink': 'path',
  futex: 'address operation value',
  poll: 'fds count timeout_ms',
  ppoll: 'fds count timeout',
  'select pselect6': 'count',
  'epoll_wait epoll_pwait': 'fd events count timeout_ms',
  epoll_ctl: 'fd operation target_fd',
  nanosleep: 'timeout',
  clock_nanosleep: 'clock flags timeout',
  mmap: 'address length protection flags fd offset',
  'munmap mlock munlock': 'address length',
  'mprotect madvise msync': 'address length flags',
  mremap: 'address length new_length flags',
  brk: 'address',
  clone: 'flags',
  wait4: 'pid status flags',
  kill: 'pid signal',
  tgkill: 'pid tid signal',
  'exit exit_group': 'value',
  io_submit: 'context count',
  'io_getevents io_pgetevents': 'context least count events timeout',
  io_uring_enter: 'fd count least flags',
  'semop semtimedop': 'id operations count',
};

const ARGUMENTS_OF = new Map(
  Object.entries(SIGNATURES).flatMap(([calls, signature]) =>
    calls.split(' ').map((call): [string, string[]] => [call, signature.split(' ').filter(Boolean)]),
  ),
);

/** C's `int`, whose upper half holds leftovers; and the wider numbers. All else is shown in hexadecimal. */
const INTEGER =
  /^(.*fd|pid|tid|id|signal|value|level|option|family|type|protocol|whence|advice|clock|operation|timeout_ms)$/;
const WIDE_NUMBER = /^(count|least|offset|.*length)$/;

const hexadecimal = (value: number): string => `0x${BigInt.asUintN(64, BigInt(value)).toString(16)}`;

/** Such as `fd=4, buffer=0x7f12, count=512`. Null where they are not known, or are hidden. */
export function argumentsText(report: IndexedReport, row: number): string | null {
  const calls = report.profile.tables.syscalls!;
  if (!hasArguments(calls, row)) return null;
  const labels = ARGUMENTS_OF.get(report.remember(callNames)[calls.columns.number[row]]);
  const values = Array.from({ length: labels?.length ?? ARGUMENT_COUNT }, (_, position) =>
    argumentOf(calls, row, position),
  );
  // A double has lost the lowest bits of a larger one.
  const exact = (value: number, text: (value: number) => string): string =>
    Number.isSafeInteger(value) ? text(value) : '?';
  if (!labels) return `registers ${values.map((value) => exact(value, hexadecimal)).join(' ')}`;
  const path = passedPathOf(report.profile, row);
  const textOf = (label: string, value: number): string => {
    if (label === 'path' && path !== undefined) return JSON.stringify(path);
    return exact(
      value,
      INTEGER.test(label) ? (whole) => String(whole | 0) : WIDE_NUMBER.test(label) ? String : hexadecimal,
    );
  };
  return labels.map((label, position) => `${label}=${textOf(label, values[position])}`).join(', ');
}

/** Such as `512 bytes`, `0x7f1200` or `ENOENT`. Null where the trace has no exit, or the result is hidden. */
export function resultText({ profile }: IndexedReport, row: number): string | null {
  const calls = profile.tables.syscalls!;
  const { seen, error, flags, result } = calls.columns;
  if (seen[row] === Seen.ENTRY) return null;
  if (error[row] !== 0) return errnoName(error[row]);
  if (flags[row] & (CallFlag.READS | CallFlag.WRITES)) return plural(result[row], 'byte');
  if (result[row] !== 0) return String(result[row]);
  const wide = resultOf(calls, row);
  if (wide !== 0) return hexadecimal(wide);
  return flags[row] & CallFlag.WIDE_RESULT ? null : '0';
}
