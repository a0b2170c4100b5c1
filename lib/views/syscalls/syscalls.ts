import type { Filter } from '@/lib/query/filter';
import type { IndexedReport } from '@/lib/query/indexed-report';
import {
  groupRows,
  percentilesOf,
  spreadOf,
  sumDurations,
  type Grouped,
  type Percentiles,
} from '@/lib/query/latencies';
import { tracedRange } from '@/lib/query/events';
import { PAGE_PARAMETERS, pageOf, sortsBy, type SortedTable } from '@/lib/query/paging';
import { choiceParameter, textsParameter } from '@/lib/query/parameters';
import { processOfEachThread, processTask, threadTask, type Task } from '@/lib/query/tasks';
import { declareView } from '../view';
import { findCallWaits, splitOf, type TimeSplit } from './call-waits';
import { callNames, callsNamed, countDoubtfulCalls, countFailures, wholeCalls, type Failures } from './select-calls';

export const CALL_GROUPINGS = ['name', 'process', 'thread'] as const;
export type CallGrouping = (typeof CALL_GROUPINGS)[number];

export interface CallSums extends Failures {
  name: string;
  /** Null where calls are grouped by name alone. */
  task: Task | null;
  calls: number;
  seconds: number;
  maxSeconds: number;
}

export type CallRow = CallSums & Percentiles & TimeSplit;

export const CALL_PARAMETERS = {
  /** By name. */
  syscall: textsParameter('plain'),
};

export const CALL_TABLE_PARAMETERS = { ...PAGE_PARAMETERS, per: choiceParameter(CALL_GROUPINGS) };

export const CALL_TABLE: SortedTable<CallRow> = {
  sorts: {
    ...sortsBy<CallRow>('seconds', 'calls', 'errors', 'name', 'medianSeconds', 'p99Seconds', 'maxSeconds'),
    ...sortsBy<CallRow>('runningSeconds', 'queuedSeconds', 'asleepSeconds'),
    task: ({ task }) => task?.name.toLowerCase() ?? '',
  },
  texts: ({ name, task, errnos }) => [
    name,
    ...errnos.map((each) => each.name),
    ...(task ? [task.name, `${task.pid}`, `${task.tid ?? ''}`] : []),
  ],
};

function groupCalls(report: IndexedReport, filter: Filter, per: CallGrouping): Grouped {
  const { thread, number } = report.profile.tables.syscalls!.columns;
  const names = report.remember(callNames);
  const firstOfName = Int32Array.from(names, (name) => names.indexOf(name));
  const processOf = processOfEachThread(report.profile);
  const owners =
    per === 'thread' ? processOf.map((_, index) => index) : per === 'process' ? processOf : processOf.fill(0);
  return groupRows(
    report.remember(wholeCalls, filter),
    (row) => firstOfName[number[row]],
    (row) => owners[thread[row]],
  );
}

function sumsOf(report: IndexedReport, grouped: Grouped, per: CallGrouping): CallSums[] {
  const { profile } = report;
  const names = report.remember(callNames);
  const failures = countFailures(report, grouped);
  const { first: number, second: owner } = grouped.keys;
  return sumDurations(grouped, profile.tables.syscalls!.columns.durationNs).map(({ count, ...times }, group) => ({
    name: names[number[group]],
    task: per === 'name' ? null : (per === 'thread' ? threadTask : processTask)(profile, owner[group]),
    calls: count,
    ...failures[group],
    ...times,
  }));
}

/** Without the figures that take longer to work out. The longest in all comes first. */
export function callSums(report: IndexedReport, filter: Filter, per: CallGrouping): CallSums[] {
  return sumsOf(report, groupCalls(report, filter, per), per).sort((a, b) => b.seconds - a.seconds);
}

export function callRows(report: IndexedReport, filter: Filter, per: CallGrouping): CallRow[] {
  const grouped = groupCalls(report, filter, per);
  const sums = sumsOf(report, grouped, per);
  const counts = sums.map(({ calls, seconds, maxSeconds }) => ({ count: calls, seconds, maxSeconds }));
  const percentiles = percentilesOf(grouped, counts, report.profile.tables.syscalls!.columns.durationNs);

  // Both lists are in the order of the calls.
  const waits = report.remember(findCallWaits);
  const [asleepNs, queuedNs] = [new Float64Array(sums.length), new Float64Array(sums.length)];
  const { rows, groups } = grouped;
  for (let wait = 0, at = 0; wait < waits.call.length; wait++) {
    while (rows[at] < waits.call[wait]) at++;
    if (rows[at] !== waits.call[wait]) continue;
    asleepNs[groups[at]] += waits.asleepNs[wait];
    queuedNs[groups[at]] += waits.queuedNs[wait];
  }
  return sums.map((row, group) => ({
    ...row,
    ...percentiles[group],
    ...splitOf(report, row.seconds, asleepNs[group], queuedNs[group]),
  }));
}

export const syscallsView = declareView(
  {
    parameters: CALL_TABLE_PARAMETERS,
    needs: ['syscalls'],
    tab: {
      id: 'syscalls',
      label: 'System calls',
      alwaysFiltered: true,
      parameters: { part: choiceParameter(['calls', 'slowest', 'stuck', 'locks']) },
    },
  },
  (report, query) => {
    const rows = report.remember(callRows, query.filter, query.per ?? 'name');
    return { ...pageOf(rows, query, CALL_TABLE), doubtfulCalls: countDoubtfulCalls(report, query.filter) };
  },
);

export const callLatencyView = declareView(
  { parameters: CALL_PARAMETERS, needs: ['syscalls'] },
  (report, { filter, syscall }) =>
    spreadOf(
      callsNamed(report, filter, syscall),
      report.profile.tables.syscalls!.columns,
      tracedRange(report.profile, filter),
    ),
);
