// The tables of a trace's other records, as the CSV export and the text report lay them out.
import type { EventKindName } from '@/lib/profile/event-kinds';
import { markedName } from '@/lib/profile/marks';
import { displayName } from '@/lib/query/function-index';
import type { IndexedReport } from '@/lib/query/indexed-report';
import { arrange } from '@/lib/query/paging';
import { FILE_TABLE, fileRows, SOCKET_TABLE, socketRows } from '@/lib/views/io/descriptors';
import { DISK_TABLE, diskRows } from '@/lib/views/io/disks';
import { INTERRUPT_TABLE, interruptRows } from '@/lib/views/io/interrupts';
import { LOCK_TABLE, lockRows } from '@/lib/views/syscalls/locks';
import type { Failures } from '@/lib/views/syscalls/call-tally';
import { SINGLE_CALL_TABLE, slowCalls, stuckCalls, type SingleCall } from '@/lib/views/syscalls/single-calls';
import { CALL_TABLE, callRows } from '@/lib/views/syscalls/syscalls';
import { shownTimes } from '@/lib/views/waiting/thread-times';
import { foundThreads } from '@/lib/views/waiting/waiting';
import type { EventTableName } from './formats';
import type { ExportQuery } from './query';

/** A column whose name ends in `seconds` or `bytes` holds those. */
export type TableRow = Record<string, string | number | boolean | null>;

interface ExportedTable {
  needs: EventKindName;
  columns: string[];
  /** Searched and sorted as the query says. */
  rows(report: IndexedReport, query: ExportQuery): TableRow[];
}

const errnosOf = ({ errnos }: Failures): string => errnos.map(({ name, count }) => `${name}=${count}`).join(' ');

/** `extra` adds to the row's own fields. Only those that `columns` lists are exported. */
function table<Row extends object>(
  needs: EventKindName,
  columns: string,
  rowsOf: (report: IndexedReport, query: ExportQuery) => Row[],
  extra: (row: Row) => TableRow,
): ExportedTable {
  return {
    needs,
    columns: columns.split(' '),
    rows: (report, query) => rowsOf(report, query).map((row) => ({ ...(row as TableRow), ...extra(row) })),
  };
}

function singleCalls(find: typeof slowCalls): ExportedTable {
  return table<SingleCall>(
    'syscalls',
    'startSeconds pid tid thread name on arguments result seconds runningSeconds queuedSeconds asleepSeconds stack',
    (report, query) => arrange(report.remember(find, query.filter, query.syscall), query, SINGLE_CALL_TABLE),
    ({ task, on, stack }) => ({
      pid: task.pid,
      tid: task.tid,
      thread: task.name,
      on: on && markedName(on.name, on),
      stack: stack.map((info) => markedName(displayName(info), info)).join(' < '),
    }),
  );
}

export const EVENT_TABLES: Record<EventTableName, ExportedTable> = {
  syscalls: table(
    'syscalls',
    'name pid tid task calls errors errnos seconds medianSeconds p99Seconds maxSeconds runningSeconds queuedSeconds asleepSeconds',
    (report, query) => arrange(report.remember(callRows, query.filter, query.per ?? 'name'), query, CALL_TABLE),
    (row) => ({
      pid: row.task?.pid ?? null,
      tid: row.task?.tid ?? null,
      task: row.task?.name ?? null,
      errnos: errnosOf(row),
    }),
  ),
  'slow-calls': singleCalls(slowCalls),
  'stuck-calls': singleCalls(stuckCalls),
  locks: table(
    'syscalls',
    'pid process address name unverified use waiters waits seconds maxSeconds',
    (report, query) => arrange(report.remember(lockRows, query.filter), query, LOCK_TABLE),
    (row) => ({
      pid: row.task.pid,
      process: row.task.name,
      unverified: row.unverified ?? false,
      lock: markedName(row.name ?? row.address ?? '-', row),
    }),
  ),
  files: table(
    'syscalls',
    'pid process path label calls errors errnos readBytes writtenBytes seconds maxSeconds reason',
    (report, query) => arrange(report.remember(fileRows, query.filter), query, FILE_TABLE),
    (row) => ({ pid: row.task.pid, process: row.task.name, errnos: errnosOf(row) }),
  ),
  sockets: table(
    'syscalls',
    'pid process protocol local remote calls errors errnos receivedBytes sentBytes seconds maxSeconds',
    (report, query) => arrange(report.remember(socketRows, query.filter), query, SOCKET_TABLE),
    (row) => ({
      pid: row.task.pid,
      process: row.task.name,
      errnos: errnosOf(row),
      receivedBytes: row.readBytes,
      sentBytes: row.writtenBytes,
    }),
  ),
  disks: table(
    'requests',
    'device name label members operation requests perSecond bytes queueSeconds seconds medianSeconds p99Seconds maxSeconds requeues',
    (report, query) => arrange(report.remember(diskRows, query.filter), query, DISK_TABLE),
    (row) => ({
      members: row.members.join(' '),
      meanQueueSeconds: row.queueSeconds / row.requests,
      meanSeconds: row.seconds / row.requests,
    }),
  ),
  'thread-times': table(
    'scheduler',
    'pid tid name process runSeconds runQueueSeconds sleepSeconds uninterruptibleSeconds unknownSeconds switches wakeups',
    foundThreads,
    (row) => ({ ...shownTimes(row) }),
  ),
  interrupts: table(
    'interrupts',
    'kind number name count seconds maxSeconds cpus',
    (report, query) => arrange(report.remember(interruptRows, query.filter), query, INTERRUPT_TABLE),
    (row) => ({ cpus: row.cpus.map(({ cpu, count }) => `${cpu}=${count}`).join(' ') }),
  ),
};
