// Files and sockets: the system calls on each, by process.
import { markedRows } from '@/lib/base/columns';
import { resourceLabel, UNNAMED_REASONS, type Resource, type Socket } from '@/lib/profile/resources';
import type { Filter } from '@/lib/query/filter';
import type { IndexedReport } from '@/lib/query/indexed-report';
import { PAGE_PARAMETERS, pageOf, sortsBy, type SortedTable } from '@/lib/query/paging';
import { choiceParameter } from '@/lib/query/parameters';
import { processOfEachThread, processTask, type Task } from '@/lib/query/tasks';
import { CallGroups } from '../syscalls/call-groups';
import { CallTally, type CallTotals, type Transfers } from '../syscalls/call-tally';
import { wholeCallBatches } from '../syscalls/select-calls';
import { declareView } from '../view';

export interface Traffic extends CallTotals, Transfers {
  task: Task;
  /** The path or peer, or else what little is known. */
  label: string;
}

export interface FileRow extends Traffic {
  kind: 'file' | 'special' | 'unnamed';
  path: string | null;
  /** For a descriptor that cannot be named. */
  reason: string | null;
}

export type SocketRow = Traffic & Omit<Socket, 'kind'>;

function trafficTable<Row extends Traffic>(texts: (row: Row) => (string | null)[]): SortedTable<Row> {
  return {
    sorts: {
      ...sortsBy<Traffic>('seconds', 'calls', 'errors', 'label', 'maxSeconds', 'readBytes', 'writtenBytes'),
      task: ({ task }) => task.name.toLowerCase(),
    },
    texts: (row) => [row.label, row.task.name, `${row.task.pid}`, ...row.errnos.map(({ name }) => name), ...texts(row)],
  };
}

export const FILE_TABLE = trafficTable<FileRow>(() => []);
export const SOCKET_TABLE = trafficTable<SocketRow>(({ local, protocol }) => [local, protocol]);

/** For each resource, the first that is the same file. One path can be reached by several spellings. */
function firstOfEachFile({ profile: { resources } }: IndexedReport): Int32Array {
  const firstOfPath = new Map<string, number>();
  return Int32Array.from(resources, (resource, index) => {
    if (resource.kind !== 'file') return index;
    if (!firstOfPath.has(resource.path)) firstOfPath.set(resource.path, index);
    return firstOfPath.get(resource.path)!;
  });
}

/** The longest in all comes first. */
function trafficOf(report: IndexedReport, filter: Filter): [Resource, Traffic][] {
  const { profile } = report;
  const calls = profile.tables.syscalls!;
  const { resource: column, thread } = calls.columns;
  const subjects = report.remember(firstOfEachFile);
  const tally = new CallTally(
    calls,
    new CallGroups({ column, subjects, thread, owners: processOfEachThread(profile) }),
  );
  const isDescriptor = Uint8Array.from(profile.resources, ({ kind }) => Number(kind !== 'lock'));
  for (const rows of wholeCallBatches(report, filter)) tally.addWithTransfers(markedRows(rows, column, isDescriptor));
  const all = tally.totals().map(({ group, subject, owner, totals }): [Resource, Traffic] => {
    const resource = profile.resources[subject];
    const identity = { task: processTask(profile, owner), label: resourceLabel(resource) };
    return [resource, Object.assign(identity, totals, tally.transfersOf(group))];
  });
  return all.sort(([, a], [, b]) => b.seconds - a.seconds);
}

export function fileRows(report: IndexedReport, filter: Filter): FileRow[] {
  return report.remember(trafficOf, filter).flatMap(([resource, traffic]) => {
    if (resource.kind === 'socket' || resource.kind === 'lock') return [];
    // Time in `epoll_wait` is spent waiting for other descriptors, and would lead the table of every server.
    if (resource.kind === 'special' && resource.what === 'eventpoll') return [];
    const reason = resource.kind === 'unnamed' ? UNNAMED_REASONS[resource.reason] : null;
    return Object.assign(traffic, {
      kind: resource.kind,
      path: resource.kind === 'file' ? resource.path : null,
      reason,
    });
  });
}

export function socketRows(report: IndexedReport, filter: Filter): SocketRow[] {
  return report
    .remember(trafficOf, filter)
    .flatMap(([resource, traffic]) =>
      resource.kind === 'socket'
        ? { ...traffic, protocol: resource.protocol, local: resource.local, remote: resource.remote }
        : [],
    );
}

export const openFilesView = declareView(
  {
    parameters: PAGE_PARAMETERS,
    needs: ['syscalls'],
    tab: {
      id: 'io',
      label: 'I/O',
      shownWhen: (has) => has.syscalls || has.requests || has.interrupts,
      alwaysFiltered: true,
      parameters: { part: choiceParameter(['disks', 'files', 'sockets', 'interrupts']) },
    },
  },
  (report, query) => pageOf(report.remember(fileRows, query.filter), query, FILE_TABLE),
);

export const socketsView = declareView({ parameters: PAGE_PARAMETERS, needs: ['syscalls'] }, (report, query) =>
  pageOf(report.remember(socketRows, query.filter), query, SOCKET_TABLE),
);
