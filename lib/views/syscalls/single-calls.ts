// Calls one by one: the slowest, and those that had not returned when the trace ended.
import { rowsWhere } from '@/lib/base/columns';
import { CallFlag, SchedulerKind, Seen } from '@/lib/profile/event-kinds';
import type { NameMarks } from '@/lib/profile/marks';
import { NONE } from '@/lib/profile/profile';
import { nameOfResource } from '@/lib/profile/report';
import { eventsBegunIn } from '@/lib/query/events';
import type { Filter } from '@/lib/query/filter';
import { rangeNs } from '@/lib/query/filter-marks';
import type { FunctionInfo } from '@/lib/query/function-index';
import type { IndexedReport } from '@/lib/query/indexed-report';
import { functionsOfStack } from '@/lib/query/named-stack';
import { PAGE_PARAMETERS, pageOf, sortsBy, type Page, type SortedTable } from '@/lib/query/paging';
import { threadTask, type Task } from '@/lib/query/tasks';
import { declareView, type Unavailable, type View } from '../view';
import { argumentsText, resultText } from './call-text';
import { findCallWaits, splitOf, waitOfCall, type TimeSplit } from './call-waits';
import { callNames, wholeCallBatches } from './select-calls';
import { CALL_PARAMETERS } from './syscalls';

export interface SingleCall extends TimeSplit {
  /** Its row in the table of system calls. */
  id: number;
  name: string;
  task: Task;
  startSeconds: number;
  /** For a call that has not returned, until the end of the trace. */
  seconds: number;
  /** The file, peer or lock. */
  on: (NameMarks & { name: string }) | null;
  arguments: string | null;
  result: string | null;
  /** Of its longest sleep. */
  uninterruptible: boolean;
  stack: FunctionInfo[];
}

export const MOST_SLOW_CALLS = 1000;
export const SINGLE_CALL_PARAMETERS = { ...PAGE_PARAMETERS, ...CALL_PARAMETERS };

export const SINGLE_CALL_TABLE: SortedTable<SingleCall> = {
  sorts: { ...sortsBy<SingleCall>('seconds', 'startSeconds', 'name'), task: ({ task }) => task.name.toLowerCase() },
  texts: ({ name, task, on, result }) => [name, task.name, `${task.pid}`, `${task.tid}`, on?.name ?? null, result],
};

function describe(report: IndexedReport, row: number, lastedNs: number): SingleCall {
  const { profile } = report;
  const { timeNs, thread, number, resource } = profile.tables.syscalls!.columns;
  const waits = report.remember(findCallWaits);
  const wait = waitOfCall(waits, row);
  const sleep = waits.sleep[wait] ?? NONE;
  const switches = profile.tables.scheduler?.columns;
  return {
    id: row,
    name: report.remember(callNames)[number[row]],
    task: threadTask(profile, thread[row]),
    startSeconds: timeNs[row] / 1e9,
    seconds: lastedNs / 1e9,
    ...splitOf(report, lastedNs / 1e9, waits.asleepNs[wait] ?? 0, waits.queuedNs[wait] ?? 0),
    on: resource[row] === NONE ? null : nameOfResource(report, resource[row]),
    arguments: argumentsText(report, row),
    result: resultText(report, row),
    uninterruptible: switches?.kind[sleep] === SchedulerKind.UNINTERRUPTIBLE,
    stack: functionsOfStack(report, switches?.stack[sleep] ?? NONE),
  };
}

export function slowCalls(report: IndexedReport, filter: Filter, names: string[]): SingleCall[] {
  const { durationNs } = report.profile.tables.syscalls!.columns;
  const slowestFirst = (a: number, b: number): number => durationNs[b] - durationNs[a];
  const kept: number[] = [];
  let leastNs = -1;
  for (const batch of wholeCallBatches(report, filter, { names })) {
    kept.push(...rowsWhere(batch, (row) => durationNs[row] > leastNs));
    if (kept.length < 2 * MOST_SLOW_CALLS) continue;
    kept.sort(slowestFirst).splice(MOST_SLOW_CALLS);
    leastNs = durationNs[kept.at(-1)!];
  }
  return kept
    .sort(slowestFirst)
    .slice(0, MOST_SLOW_CALLS)
    .map((row) => describe(report, row, durationNs[row]));
}

/** For each thread, the call that it was in at the end, or NONE. */
export function lastOpenCalls(report: IndexedReport): Int32Array {
  const { threads, tables } = report.profile;
  const { timeNs, thread, number, seen, flags } = tables.syscalls!.columns;
  const names = report.remember(callNames);
  const last = new Int32Array(threads.length).fill(NONE);
  for (let row = 0; row < thread.length; row++) last[thread[row]] = row;
  const switches = tables.scheduler?.columns;
  for (let row = 0; switches && row < switches.kind.length; row++) {
    const ended = switches.kind[row] === SchedulerKind.EXIT ? switches.thread[row] : NONE;
    if (timeNs[last[ended]] <= switches.timeNs[row]) last[ended] = NONE;
  }
  // Some calls never return, and a thread that runs an exec returns under its process's id.
  const isOpen = (row: number): boolean =>
    seen[row] === Seen.ENTRY &&
    !(flags[row] & CallFlag.SPANS_LOSS) &&
    !/^(exit|execve|(rt_)?sigreturn)/.test(names[number[row]]);
  return last.map((row) => (isOpen(row) ? row : NONE));
}

/** Those that were under way during the filter's time, whenever they began. */
export function stuckCalls(report: IndexedReport, filter: Filter, wanted: string[]): SingleCall[] {
  const { profile } = report;
  const calls = profile.tables.syscalls!;
  const { timeNs, thread, number } = calls.columns;
  const [open, names] = [report.remember(lastOpenCalls), report.remember(callNames)];
  const isStuck = (row: number): boolean =>
    open[thread[row]] === row && (wanted.length === 0 || wanted.includes(names[number[row]]));
  const endNs = profile.recording.durationNs ?? 0;
  if (rangeNs(filter).fromNs > endNs) return [];
  return Array.from(eventsBegunIn(profile, calls, { ...filter, from: null }, isStuck), (row) =>
    describe(report, row, endNs - timeNs[row]),
  );
}

function singleCallsView(find: typeof slowCalls): View<Page<SingleCall> | Unavailable, never> {
  return declareView({ parameters: SINGLE_CALL_PARAMETERS, needs: ['syscalls'] }, (report, query) =>
    pageOf(report.remember(find, query.filter, query.syscall), query, SINGLE_CALL_TABLE),
  );
}

export const slowCallsView = singleCallsView(slowCalls);
export const stuckCallsView = singleCallsView(stuckCalls);
