import { allRows } from '@/lib/base/columns';
import { NONE } from '@/lib/profile/profile';
import type { Filter } from '@/lib/query/filter';
import type { IndexedReport } from '@/lib/query/indexed-report';
import { spreadOf } from '@/lib/query/latencies';
import { tracedRange } from '@/lib/query/events';
import { PAGE_PARAMETERS, pageOf, sortsBy, type SortedTable } from '@/lib/query/paging';
import { choiceParameter, textsParameter } from '@/lib/query/parameters';
import { PercentileFinder, type Percentiles } from '@/lib/query/percentiles';
import { processOfEachThread, processTask, threadTask, type Task } from '@/lib/query/tasks';
import { declareView } from '../view';
import { CallTally, type CallTotals } from './call-tally';
import { findCallWaits, splitOf, type TimeSplit } from './call-waits';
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

function newTally(report: IndexedReport, per: CallGrouping): CallTally {
  const calls = report.profile.tables.syscalls!;
  const names = report.remember(callNames);
  const firstOfName = new Map(Array.from(names, (name, number) => [name, number] as const).reverse());
  const subjects = Int32Array.from(names, (name) => firstOfName.get(name)!);
  return new CallTally(calls, { column: calls.columns.number, subjects, owners: ownersOf(report, per) });
}

function tallyByThread(report: IndexedReport, filter: Filter): CallTally {
  const tally = newTally(report, 'thread');
  for (const rows of wholeCallBatches(report, filter)) tally.add(rows);
  return tally;
}

function sumsOf(report: IndexedReport, tally: CallTally, per: CallGrouping): CallSums[] {
  const names = report.remember(callNames);
  return tally.totals().map(({ subject, owner, totals }) => ({
    name: names[subject],
    task: per === 'name' ? null : (per === 'thread' ? threadTask : processTask)(report.profile, owner),
    ...totals,
  }));
}

/** Without the figures that take longer to work out. The longest in all comes first. */
export function callSums(report: IndexedReport, filter: Filter, per: CallGrouping): CallSums[] {
  const byThread = report.remember(tallyByThread, filter);
  const tally = per === 'thread' ? byThread : byThread.regrouped(ownersOf(report, per));
  return sumsOf(report, tally, per).sort((a, b) => b.seconds - a.seconds);
}

export function callRows(report: IndexedReport, filter: Filter, per: CallGrouping): CallRow[] {
  const tally = newTally(report, per);
  const finder = new PercentileFinder(report.profile.tables.syscalls!.columns.durationNs);
  for (const rows of wholeCallBatches(report, filter)) finder.add(rows, tally.add(rows), tally.groupCount);
  const sums = sumsOf(report, tally, per);
  const percentiles = finder.finish(sums.map(({ calls }) => calls));

  const waits = report.remember(findCallWaits);
  const [asleepNs, queuedNs] = [new Float64Array(sums.length), new Float64Array(sums.length)];
  for (let wait = 0; wait < waits.call.length; wait++) {
    const group = finder.groupOf(waits.call[wait]);
    if (group === NONE) continue;
    asleepNs[group] += waits.asleepNs[wait];
    queuedNs[group] += waits.queuedNs[wait];
  }
  return sums.map((row, group) =>
    Object.assign(row, percentiles[group], splitOf(report, row.seconds, asleepNs[group], queuedNs[group])),
  );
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
