// What system calls do with descriptors, by name.

const words = (text: string): string[] => text.trim().split(/\s+/);

/** Their result is the bytes that they moved through the descriptor in their first argument. */
export const READING_CALLS = words('read readv pread64 preadv preadv2 recv recvfrom recvmsg');
export const WRITING_CALLS = words('write writev pwrite64 pwritev pwritev2 send sendto sendmsg sendfile sendfile64');

/** LinuxKI logs a socket's addresses at their exit. */
export const SOCKET_CALLS = [...READING_CALLS, ...WRITING_CALLS, 'sendmmsg', 'recvmmsg'];

/** Their first argument is the descriptor that they act on. */
export const DESCRIPTOR_CALLS = [
  ...SOCKET_CALLS,
  ...words(`close fstat fstat64 fstatfs fstatfs64 lseek _llseek ioctl fcntl fcntl64 flock fsync fdatasync syncfs
    sync_file_range sync_file_range2 ftruncate ftruncate64 fallocate fadvise64 readahead getdents getdents64 fchmod fchown
    fgetxattr fsetxattr flistxattr fremovexattr connect accept accept4 bind listen shutdown getsockname getpeername
    getsockopt setsockopt epoll_wait epoll_pwait epoll_pwait2 epoll_ctl timerfd_settime timerfd_gettime splice tee
    vmsplice copy_file_range io_uring_enter`),
];

/** LinuxKI logs the path that they are given. */
export const PATH_CALLS = new Set(words('open creat access stat lstat statfs unlink execve openat unlinkat'));

/** They return a descriptor of the file at a path, which the trace may hold. */
export const OPENING_CALLS = words('open creat openat openat2 open_by_handle_at');

/** Their first argument is the folder from which a relative path starts. */
export const FOLDER_CALLS = words('openat openat2 unlinkat');

/** They return a descriptor without a path, of this kind. */
export const SPECIAL_CALLS: Record<string, string> = {
  epoll_create: 'eventpoll',
  epoll_create1: 'eventpoll',
  eventfd: 'eventfd',
  eventfd2: 'eventfd',
  signalfd: 'signalfd',
  signalfd4: 'signalfd',
  timerfd_create: 'timerfd',
  inotify_init: 'inotify',
  inotify_init1: 'inotify',
  memfd_create: 'memfd',
  pidfd_open: 'pidfd',
  perf_event_open: 'perf_event',
  io_uring_setup: 'io_uring',
  userfaultfd: 'userfaultfd',
};
