import { knownSyscallName } from '@/lib/profile/syscall-names';
import type { Filter } from '@/lib/query/filter';
import type { IndexedReport } from '@/lib/query/indexed-report';
import { fileRows, socketRows } from '@/lib/views/io/descriptors';
import { diskRows } from '@/lib/views/io/disks';
import { interruptRows } from '@/lib/views/io/interrupts';
import { lockRows } from '@/lib/views/syscalls/locks';
import type { Failures } from '@/lib/views/syscalls/call-tally';
import { callSums } from '@/lib/views/syscalls/syscalls';

/** To the nanosecond, without the tail that summing doubles leaves. */
const roundedSeconds = (seconds: number): number => Math.round(seconds * 1e9) / 1e9;

function timesOf({ seconds, maxSeconds }: Record<'seconds' | 'maxSeconds', number>): object {
  return { seconds: roundedSeconds(seconds), maxSeconds: roundedSeconds(maxSeconds) };
}

function failuresOf({ errors, errnos }: Failures): object {
  return {
    errors,
    errnos: errors > 0 ? Object.fromEntries(errnos.map(({ name, count }) => [name, count])) : undefined,
  };
}

/** The JSON report's tables of what the trace logs besides samples. Each is null without records of its kind. */
export function eventsJson(report: IndexedReport, filter: Filter): Record<string, object[] | null> {
  const { syscalls, requests, interrupts } = report.profile.tables;
  const rowsOf = <Row>(
    table: unknown,
    find: (report: IndexedReport, filter: Filter) => Row[],
    toJson: (row: Row) => object,
  ): object[] | null => (table ? report.remember(find, filter).map(toJson) : null);
  return {
    syscalls: !syscalls
      ? null
      : report.remember(callSums, filter, 'thread').map((row) => ({
          pid: row.task!.pid,
          tid: row.task!.tid,
          name: knownSyscallName(row.name),
          label: knownSyscallName(row.name) ? undefined : row.name,
          calls: row.calls,
          ...failuresOf(row),
          ...timesOf(row),
        })),
    files: rowsOf(syscalls, fileRows, (row) => ({
      pid: row.task.pid,
      path: row.path,
      label: row.path === null ? row.label : undefined,
      reason: row.reason ?? undefined,
      calls: row.calls,
      ...failuresOf(row),
      ...timesOf(row),
      readBytes: row.readBytes,
      writtenBytes: row.writtenBytes,
    })),
    disks: rowsOf(requests, diskRows, (row) => ({
      device: row.device,
      name: row.name,
      label: row.label === (row.name ?? row.device) ? undefined : row.label,
      members: row.members.length > 0 ? row.members : undefined,
      operation: row.operation,
      requests: row.requests,
      bytes: row.bytes,
      ...timesOf(row),
      queueSeconds: roundedSeconds(row.queueSeconds),
      requeues: row.requeues,
    })),
    locks: rowsOf(syscalls, lockRows, (row) => ({
      pid: row.task.pid,
      address: row.address,
      name: row.name,
      unverified: row.unverified,
      doubt: row.doubt,
      use: row.use,
      waits: row.waits,
      ...timesOf(row),
    })),
    sockets: rowsOf(syscalls, socketRows, (row) => ({
      pid: row.task.pid,
      protocol: row.protocol,
      local: row.local,
      remote: row.remote,
      sentBytes: row.writtenBytes,
      receivedBytes: row.readBytes,
      calls: row.calls,
      ...failuresOf(row),
      ...timesOf(row),
    })),
    interrupts: rowsOf(interrupts, interruptRows, ({ kind, number, name, count, ...row }) => ({
      kind,
      number,
      name,
      count,
      ...timesOf(row),
    })),
  };
}
