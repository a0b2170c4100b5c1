import { formatBytes, formatCount, formatDuration, formatPercent, plural } from '@/lib/base/format';
import type { IndexedReport } from '@/lib/query/indexed-report';
import { USUAL_PAGE } from '@/lib/query/paging';
import type { EventChange, EventChanges, EventRates } from '@/lib/views/compare/events';
import { interruptTime } from '@/lib/views/io/interrupts';
import { countDoubtfulCalls } from '@/lib/views/syscalls/select-calls';
import { shownTimes } from '@/lib/views/waiting/thread-times';
import { timedThreads } from '@/lib/views/waiting/waiting';
import { EVENT_TABLES, type TableRow } from './event-tables';
import type { EventTableName } from './formats';
import { alignColumns } from './plain-text';
import type { ExportQuery } from './query';

const ROWS = 10;

/** Each section's title, and its headings with their columns. Text stands last, where it can be of any width. */
const SECTIONS: [EventTableName, title: string, Record<string, string>][] = [
  [
    'syscalls',
    'SYSTEM CALLS',
    {
      Calls: 'calls',
      Errors: 'errors',
      Total: 'seconds',
      Median: 'medianSeconds',
      p99: 'p99Seconds',
      Worst: 'maxSeconds',
      Running: 'runningSeconds',
      'Run queue': 'queuedSeconds',
      Asleep: 'asleepSeconds',
      Call: 'name',
    },
  ],
  [
    'stuck-calls',
    'CALLS UNDER WAY AT THE END',
    { For: 'seconds', TID: 'tid', Thread: 'thread', Call: 'name', On: 'on' },
  ],
  [
    'locks',
    'LOCKS',
    { Waits: 'waits', Total: 'seconds', Worst: 'maxSeconds', PID: 'pid', Process: 'process', Use: 'use', Lock: 'lock' },
  ],
  [
    'disks',
    'DISKS (Queue and Service are means)',
    {
      Requests: 'requests',
      Moved: 'bytes',
      Queue: 'meanQueueSeconds',
      Service: 'meanSeconds',
      p99: 'p99Seconds',
      Worst: 'maxSeconds',
      Operation: 'operation',
      Device: 'label',
    },
  ],
  [
    'files',
    'FILES',
    {
      Calls: 'calls',
      Errors: 'errors',
      Read: 'readBytes',
      Written: 'writtenBytes',
      Total: 'seconds',
      PID: 'pid',
      Process: 'process',
      File: 'label',
    },
  ],
  [
    'sockets',
    'SOCKETS',
    {
      Calls: 'calls',
      Errors: 'errors',
      Received: 'receivedBytes',
      Sent: 'sentBytes',
      Total: 'seconds',
      PID: 'pid',
      Process: 'process',
      Local: 'local',
      Peer: 'remote',
    },
  ],
  [
    'interrupts',
    'INTERRUPTS',
    { Count: 'count', Total: 'seconds', Worst: 'maxSeconds', Number: 'number', Kind: 'kind', Name: 'name' },
  ],
];

function cellText(column: string, value: TableRow[string]): string {
  if (typeof value !== 'number') return String(value ?? '-');
  if (/seconds$/i.test(column)) return formatDuration(value * 1e9);
  if (/bytes$/i.test(column)) return formatBytes(value);
  return /^(pid|tid|number)$/.test(column) ? String(value) : formatCount(value);
}

function notesOf(name: EventTableName, report: IndexedReport, { filter }: ExportQuery): string[] {
  if (name === 'interrupts') {
    const { seconds, spanSeconds, cpuCount } = report.remember(interruptTime, filter);
    return [
      `  Together they took ${formatPercent(seconds, spanSeconds * cpuCount)} of the time of ${plural(cpuCount, 'CPU')}.`,
    ];
  }
  const doubtful = name === 'syscalls' ? countDoubtfulCalls(report, filter) : 0;
  return doubtful > 0 ? [`  Not counted: ${plural(doubtful, 'call')} during which records are missing.`] : [];
}

/** The threads that wanted a CPU for longest. */
export function threadTimesText(report: IndexedReport, { filter, limit: given }: ExportQuery): string[] {
  const limit = given ?? ROWS;
  const threads = timedThreads(report, filter).sort(
    (a, b) => b.runSeconds + b.runQueueSeconds - (a.runSeconds + a.runQueueSeconds),
  );
  if (threads.length === 0) return [];
  const rows = threads.slice(0, limit).map((thread) => {
    const { runSeconds, runQueueSeconds, sleepSeconds } = shownTimes(thread);
    const times = [runSeconds, runQueueSeconds, sleepSeconds].map((seconds) => cellText('seconds', seconds));
    return [...times, formatCount(thread.switches), cellText('tid', thread.tid), thread.name];
  });
  return [
    'THREADS, by the scheduler’s records',
    ...alignColumns('rrrrrl', [['Running', 'Run queue', 'Asleep', 'Switches', 'TID', 'Thread'], ...rows]),
    ...(threads.length > limit ? [`  and ${plural(threads.length - limit, 'more thread')}`] : []),
  ];
}

/** A section for each table that has rows. */
export function eventsText(report: IndexedReport, query: ExportQuery): string[][] {
  const limit = query.limit ?? ROWS;
  return SECTIONS.map(([name, title, headings]) => {
    const { needs, rows: rowsOf } = EVENT_TABLES[name];
    const rows = report.profile.tables[needs] ? rowsOf(report, { ...query, ...USUAL_PAGE, per: null }) : [];
    if (rows.length === 0) return [];
    const columns = Object.values(headings);
    const alignments = columns
      .map((column) => (rows.some((row) => typeof row[column] === 'string') ? 'l' : 'r'))
      .join('');
    const cells = rows.slice(0, limit).map((row) => columns.map((column) => cellText(column, row[column])));
    return [
      title,
      ...alignColumns(alignments, [Object.keys(headings), ...cells]),
      ...(rows.length > limit ? [`  and ${plural(rows.length - limit, 'more row')}`] : []),
      ...notesOf(name, report, query),
    ];
  });
}

/** For `tickscope diff`. */
export function eventChangesText({ syscalls, disks }: EventChanges, limit: number): string[] {
  const cells = (rates: EventRates | null): string[] =>
    rates ? [rates.perSecond.toFixed(1), formatDuration(rates.meanSeconds * 1e9)] : ['0.0', '-'];
  const section = (title: string, changes: EventChange[] | null): string[] => {
    if (!changes?.length) return [];
    const rows = changes.slice(0, limit).map(({ name, before, after }) => [...cells(before), ...cells(after), name]);
    return [
      '',
      `${title}, by the change in their time`,
      ...alignColumns('rrrrl', [['Before/s', 'Mean', 'After/s', 'Mean', 'Name'], ...rows]),
    ];
  };
  return [...section('SYSTEM CALLS', syscalls), ...section('DISKS', disks)];
}
