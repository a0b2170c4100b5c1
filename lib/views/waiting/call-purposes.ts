// What a thread is waiting for, as far as the name of its system call tells.
import { allSyscallNames } from '@/lib/profile/syscall-names';

export const Purpose = {
  OTHER: 0,
  /** Time to pass. */
  SLEEP: 1,
  /** Any of several descriptors. It returns 0 when its time is up. */
  POLL: 2,
  /** Something that may never come, such as a connection, a signal or a child's exit. */
  STAND_BY: 3,
  /** A file lock or a semaphore. */
  LOCK: 4,
  /** Room for what it sends, or the answer to its `connect`. */
  SEND: 5,
  /** Its asynchronous requests. */
  COMPLETION: 6,
} as const;

const CALLS: Record<Exclude<keyof typeof Purpose, 'OTHER'>, string> = {
  SLEEP: 'nanosleep clock_nanosleep clock_nanosleep_time64',
  POLL: 'poll ppoll ppoll_time64 select _newselect pselect6 pselect6_time64 epoll_wait epoll_pwait epoll_pwait2',
  STAND_BY: 'accept accept4 pause rt_sigsuspend sigsuspend rt_sigtimedwait wait4 waitid waitpid vfork clone clone3',
  LOCK: 'flock fcntl fcntl64 semop semtimedop',
  SEND: `write writev pwrite64 pwritev pwritev2 send sendto sendmsg sendmmsg sendfile sendfile64 connect msgsnd
    mq_timedsend`,
  COMPLETION: 'io_getevents io_pgetevents io_uring_enter',
};

/** By the call's number. */
export function purposesOf(architecture: string | undefined): Uint8Array {
  const byName = new Map(
    Object.entries(CALLS).flatMap(([purpose, names]) =>
      names.split(/\s+/).map((name) => [name, Purpose[purpose as keyof typeof CALLS]] as const),
    ),
  );
  return Uint8Array.from(allSyscallNames(architecture), (name) => byName.get(name) ?? Purpose.OTHER);
}
