import { allRows } from '@/lib/base/columns';
import { NONE } from '@/lib/profile/profile';
import { NO_FILTER, type Filter } from '@/lib/query/filter';
import type { IndexedReport } from '@/lib/query/indexed-report';
import { spreadOf } from '@/lib/query/latencies';
import { tracedRange } from '@/lib/query/events';
import { PAGE_PARAMETERS, pageOf, sortsBy, type SortedTable } from '@/lib/query/paging';
import { choiceParameter, textsParameter } from '@/lib/query/parameters';
import { findCells, PercentileFinder, type DurationCells, type Percentiles } from '@/lib/query/percentiles';
import { processOfEachThread, processTask, threadTask, type Task } from '@/lib/query/tasks';
import { declareView } from '../view';
import { CallGroups } from './call-groups';
import { CallTally, type CallTotals, type TalliedGroup } from './call-tally';
import { findCallWaits, splitOf, type CallWaits, type TimeSplit } from './call-waits';
import { callNames, countDoubtfulCalls, wholeCallBatches } from './select-calls';

export const CALL_GROUPINGS = ['name', 'process', 'thread'] as const;
export type CallGrouping = (typeof CALL_GROUPINGS)[number];

export interface CallSums extends CallTotals {
  name: string;
  /** Null where calls are grouped by name alone. */
  task: Task | null;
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

/** By thread. */
function ownersOf({ profile }: IndexedReport, per: CallGrouping): Int32Array {
  if (per === 'process') return processOfEachThread(profile);
  return per === 'thread' ? allRows(profile.threads.length) : new Int32Array(profile.threads.length);
}

function newGroups(report: IndexedReport, per: CallGrouping): CallGroups {
  const { number: column, thread } = report.profile.tables.syscalls!.columns;
  const names = report.remember(callNames);
  const firstOfName = new Map(Array.from(names, (name, number) => [name, number] as const).reverse());
  const subjects = Int32Array.from(names, (name) => firstOfName.get(name)!);
  return new CallGroups({ column, subjects, thread, owners: ownersOf(report, per) });
}

function tallyByThread(report: IndexedReport, filter: Filter): CallTally {
  const tally = new CallTally(report.profile.tables.syscalls!, newGroups(report, 'thread'));
  for (const rows of wholeCallBatches(report, filter)) tally.add(rows);
  return tally;
}

function sumsOf(report: IndexedReport, tallied: TalliedGroup[], per: CallGrouping): CallSums[] {
  const names = report.remember(callNames);
  return tallied.map(({ subject, owner, totals }) => ({
    name: names[subject],
    task: per === 'name' ? null : (per === 'thread' ? threadTask : processTask)(report.profile, owner),
    ...totals,
  }));
}

/** Without the figures that take longer to work out. The longest in all comes first. */
export function callSums(report: IndexedReport, filter: Filter, per: CallGrouping): CallSums[] {
  const byThread = report.remember(tallyByThread, filter);
  const tally = per === 'thread' ? byThread : byThread.regrouped(ownersOf(report, per));
  return sumsOf(report, tally.totals(), per).sort((a, b) => b.seconds - a.seconds);
}

/** What no filter changes: each call's group, and its band of duration. */
function sortIntoCells(report: IndexedReport, per: CallGrouping): { groups: CallGroups; cells: DurationCells } {
  const { length, columns } = report.profile.tables.syscalls!;
  const groups = newGroups(report, per);
  const groupOfRow = new Int32Array(length).fill(NONE);
  for (const rows of wholeCallBatches(report, NO_FILTER)) {
    const own = groups.of(rows);
    for (let at = 0; at < rows.length; at++) groupOfRow[rows[at]] = own[at];
  }
  return { groups, cells: findCells(columns.durationNs, groupOfRow, groups.count) };
}

/** By group: how long the calls that were given to `finder` spent off their CPUs. */
function sumWaits(
  { call, asleepNs, queuedNs }: CallWaits,
  finder: PercentileFinder,
  groupCount: number,
): Pick<CallWaits, 'asleepNs' | 'queuedNs'> {
  const sums = { asleepNs: new Float64Array(groupCount), queuedNs: new Float64Array(groupCount) };
  for (let wait = 0; wait < call.length; wait++) {
    const group = finder.groupOf(call[wait]);
    if (group === NONE) continue;
    sums.asleepNs[group] += asleepNs[wait];
    sums.queuedNs[group] += queuedNs[wait];
  }
  return sums;
}

export function callRows(report: IndexedReport, filter: Filter, per: CallGrouping): CallRow[] {
  const { groups, cells } = report.remember(sortIntoCells, per);
  const tally = new CallTally(report.profile.tables.syscalls!, groups);
  const finder = new PercentileFinder(cells);
  for (const rows of wholeCallBatches(report, filter)) tally.add(rows, finder.add(rows));
  const tallied = tally.totals();
  const percentiles = finder.finish(tallied.map(({ group, totals }) => ({ group, size: totals.calls })));
  const { asleepNs, queuedNs } = sumWaits(report.remember(findCallWaits), finder, groups.count);
  return sumsOf(report, tallied, per).map((row, at) => {
    const { group } = tallied[at];
    return Object.assign(row, percentiles[at], splitOf(report, row.seconds, asleepNs[group], queuedNs[group]));
  });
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
      wholeCallBatches(report, filter, { names: syscall }),
      report.profile.tables.syscalls!.columns,
      tracedRange(report.profile, filter),
    ),
);
