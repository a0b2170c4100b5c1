import { declareEvents, numberField, THREAD_FIELD, type EventKind, type EventTable } from './event-table';

/** Values of the scheduler's `kind`: a wakeup, or a switch by what became of the outgoing thread. */
export const SchedulerKind = { WAKEUP: 0, PREEMPTED: 1, SLEEP: 2, UNINTERRUPTIBLE: 3, EXIT: 4 } as const;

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
} satisfies Record<string, EventKind>;

export type EventKindName = keyof typeof EVENT_KINDS;

/** A table for each kind that the capture has events of. */
export type EventTables = { [Name in EventKindName]?: EventTable<(typeof EVENT_KINDS)[Name]> };

export type SchedulerEvents = NonNullable<EventTables['scheduler']>;

export function mapTables<Result>(
  tables: EventTables,
  change: (table: EventTable, kind: EventKind) => Result,
): Partial<Record<EventKindName, Result>> {
  const present = (Object.keys(EVENT_KINDS) as EventKindName[]).filter((name) => tables[name]);
  return Object.fromEntries(present.map((name) => [name, change(tables[name]!, EVENT_KINDS[name])]));
}
