import {
  declareEvents,
  indexField,
  numberField,
  REGISTERS_FIELD,
  textField,
  type EventKind,
  type EventTable,
} from './event-table';

/** Values of the scheduler's `kind`: a wakeup, or a switch by what became of the outgoing thread. */
export const SchedulerKind = { WAKEUP: 0, PREEMPTED: 1, SLEEP: 2, UNINTERRUPTIBLE: 3, EXIT: 4 } as const;

/** Values of `seen`: which of the two records of a call or request the trace has. Only BOTH has a duration. */
export const Seen = { ENTRY: 1, EXIT: 2, BOTH: 3 } as const;

/** Bits of a system call's `flags`. */
export const CallFlag = {
  /** Records are missing during the call, so its entry and its exit may be of two calls. Or it may have ended unseen. */
  SPANS_LOSS: 1,
  /** A futex call that waits. */
  WAITS: 2,
  /** It waits in the way that only a mutex does. */
  MUTEX: 4,
  /** `result` is the bytes that a call such as `read` got, or that one such as `write` gave. */
  READS: 8,
  WRITES: 16,
  /** The result is an address, or too wide for `result`, and stands in the registers. */
  WIDE_RESULT: 32,
} as const;

export const DISK_OPERATIONS = ['read', 'write', 'flush', 'discard', 'other'] as const;
export type DiskOperationName = (typeof DISK_OPERATIONS)[number];
/** Values of a request's `operation`: indexes into DISK_OPERATIONS. */
export const DiskOperation = { READ: 0, WRITE: 1, FLUSH: 2, DISCARD: 3, OTHER: 4 } as const;

export const INTERRUPT_KINDS = ['hard', 'soft', 'cross-cpu'] as const;
export type InterruptKindName = (typeof INTERRUPT_KINDS)[number];
/** Values of an interrupt's `kind`: indexes into INTERRUPT_KINDS. */
export const InterruptKind = { HARD: 0, SOFT: 1, CROSS_CPU: 2 } as const;

/** By vector. */
export const SOFT_INTERRUPTS = [
  'HI',
  'TIMER',
  'NET_TX',
  'NET_RX',
  'BLOCK',
  'IRQ_POLL',
  'TASKLET',
  'SCHED',
  'HRTIMER',
  'RCU',
];

const DURATION_FIELD = numberField<Float64Array>(Float64Array, 'nothing');
const BYTE_FIELD = numberField<Uint8Array>(Uint8Array, 'nothing');
const TO_RECORD = 'A LinuxKI trace has them, and so does a recording by `tickscope collector -w`.';

export const EVENT_KINDS = {
  /**
   * Switches and wakeups. `thread` and `stack` are those of the thread that a switch takes off the CPU. A wakeup has no
   * stack, and its `thread` is the waker, or NONE for an interrupt.
   */
  scheduler: declareEvents(
    {
      stack: indexField('stack'),
      kind: BYTE_FIELD,
      /** The next thread of a switch, or the woken thread. */
      target: indexField('thread'),
      /** The number of the system call that the outgoing thread is in, or NONE. */
      syscall: numberField<Int16Array>(Int16Array, 'nothing'),
    },
    `This input has no switch and wakeup records. ${TO_RECORD}`,
  ),
  /**
   * System calls. `timeNs` and `cpu` are the entry's, or the exit's where only that was seen, as in a
   * child's return from `fork`. Read arguments and results through ./calls.
   */
  syscalls: declareEvents(
    {
      durationNs: DURATION_FIELD,
      /** In the numbering of the host's architecture: see ./syscall-names. */
      number: numberField<Int16Array>(Int16Array, 'nothing'),
      seen: BYTE_FIELD,
      flags: BYTE_FIELD,
      /** The errno of a call that failed. */
      error: numberField<Uint16Array>(Uint16Array, 'nothing'),
      /** 0 for a call that failed, and with WIDE_RESULT. */
      result: numberField<Int32Array>(Int32Array, 'nothing'),
      registers: REGISTERS_FIELD,
      resource: indexField('resource'),
    },
    `This input has no system call records. ${TO_RECORD}`,
  ),
  /**
   * Block requests, from issue to completion. `thread` queued the request, and is often a kernel worker. Where only the
   * completion was seen, `timeNs` is its time.
   */
  requests: declareEvents(
    {
      durationNs: DURATION_FIELD,
      /** Before `timeNs`: since it was put in the device's queue. 0 if it was issued at once. */
      queueNs: DURATION_FIELD,
      device: indexField('device'),
      operation: BYTE_FIELD,
      bytes: numberField<Uint32Array>(Uint32Array, 'nothing'),
      seen: BYTE_FIELD,
      /** How often the driver handed it back. */
      requeues: BYTE_FIELD,
      /** The CPU on which it completed. */
      endCpu: numberField<Uint16Array>(Uint16Array, 'nothing'),
    },
    `This input has no block request records. ${TO_RECORD}`,
  ),
  /** Interrupts whose entry and exit were both seen. `thread` is the one that was interrupted, or NONE. */
  interrupts: declareEvents(
    {
      /** With any hard interrupts that fell inside it. */
      durationNs: DURATION_FIELD,
      /** The part of that which those took. */
      nestedNs: DURATION_FIELD,
      kind: BYTE_FIELD,
      /** A hard interrupt's number, or a vector. */
      number: numberField<Int32Array>(Int32Array, 'nothing'),
      /** A hard interrupt's handler. */
      name: textField('name'),
    },
    'This input has no interrupt records. A LinuxKI trace has them.',
  ),
} satisfies Record<string, EventKind>;

export type EventKindName = keyof typeof EVENT_KINDS;

/** A table for each kind that the capture has events of. */
export type EventTables = { [Name in EventKindName]?: EventTable<(typeof EVENT_KINDS)[Name]> };

export type SchedulerEvents = NonNullable<EventTables['scheduler']>;

export type SyscallEvents = NonNullable<EventTables['syscalls']>;

export type RequestEvents = NonNullable<EventTables['requests']>;

export type InterruptEvents = NonNullable<EventTables['interrupts']>;

export function mapTables<Result>(
  tables: EventTables,
  change: (table: EventTable, kind: EventKind, name: EventKindName) => Result,
): Partial<Record<EventKindName, Result>> {
  const present = (Object.keys(EVENT_KINDS) as EventKindName[]).filter((name) => tables[name]);
  return Object.fromEntries(present.map((name) => [name, change(tables[name]!, EVENT_KINDS[name], name)]));
}
