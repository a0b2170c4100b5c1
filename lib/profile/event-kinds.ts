import { declareEvents, numberField, textField, THREAD_FIELD, type EventKind, type EventTable } from './event-table';

/** Values of the scheduler's `kind`: a wakeup, or a switch by what became of the outgoing thread. */
export const SchedulerKind = { WAKEUP: 0, PREEMPTED: 1, SLEEP: 2, UNINTERRUPTIBLE: 3, EXIT: 4 } as const;

/** Values of a system call's `seen`: which of its two records the trace has. */
export const SyscallSeen = { ENTRY: 1, EXIT: 2, BOTH: 3 } as const;

/** The calls that the table holds. A trace has millions of others, so add one only when something reads it. */
export const KEPT_SYSCALLS = [
  ...['fork', 'vfork', 'clone', 'clone3', 'execve', 'execveat', 'exit_group'],
  ...['open', 'openat', 'close', 'close_range', 'dup2', 'dup3'],
  ...['mmap', 'munmap', 'mremap', 'mprotect', 'pkey_mprotect'],
  ...['unshare', 'setns', 'chroot', 'pivot_root'],
];

/** A signed 64-bit value, exact for every user address. Any argument or result can be one. */
const REGISTER_FIELD = numberField<Float64Array>(Float64Array, 'address');

export const EVENT_KINDS = {
  /**
   * Switches and wakeups. `thread` and `stack` are those of the thread that a switch takes off the CPU. A wakeup has no
   * stack, and its `thread` is the waker, or NONE for an interrupt.
   */
  scheduler: declareEvents(
    {
      kind: numberField<Uint8Array>(Uint8Array, 'nothing'),
      /** The next thread of a switch, or the woken thread. */
      target: THREAD_FIELD,
      /** The number of the system call that the outgoing thread is in, or NONE. */
      syscall: numberField<Int16Array>(Int16Array, 'nothing'),
    },
    'This input has no switch and wakeup records. A LinuxKI trace has them.',
  ),
  /**
   * The KEPT_SYSCALLS of 64-bit code, without stacks. `timeNs` and `cpu` are the entry's, or the exit's where only that
   * was seen, as in a child's return from `fork`. The fields of a record that was not seen are 0.
   */
  syscalls: declareEvents(
    {
      durationNs: numberField<Float64Array>(Float64Array, 'nothing'),
      /** In the numbering of the host's architecture: see ./syscall-names. */
      number: numberField<Int16Array>(Int16Array, 'nothing'),
      seen: numberField<Uint8Array>(Uint8Array, 'nothing'),
      /** The errno of a call that failed, whose `result` is then 0. */
      error: numberField<Uint16Array>(Uint16Array, 'nothing'),
      result: REGISTER_FIELD,
      argument0: REGISTER_FIELD,
      argument1: REGISTER_FIELD,
      argument2: REGISTER_FIELD,
      argument3: REGISTER_FIELD,
      argument4: REGISTER_FIELD,
      argument5: REGISTER_FIELD,
      /** As it was passed, so it can be relative or a link. */
      path: textField('path'),
    },
    'This input has no system call records. A LinuxKI trace has them.',
  ),
} satisfies Record<string, EventKind>;

export type EventKindName = keyof typeof EVENT_KINDS;

/** A table for each kind that the capture has events of. */
export type EventTables = { [Name in EventKindName]?: EventTable<(typeof EVENT_KINDS)[Name]> };

export type SchedulerEvents = NonNullable<EventTables['scheduler']>;

export type SyscallEvents = NonNullable<EventTables['syscalls']>;

export function mapTables<Result>(
  tables: EventTables,
  change: (table: EventTable, kind: EventKind) => Result,
): Partial<Record<EventKindName, Result>> {
  const present = (Object.keys(EVENT_KINDS) as EventKindName[]).filter((name) => tables[name]);
  return Object.fromEntries(present.map((name) => [name, change(tables[name]!, EVENT_KINDS[name])]));
}
