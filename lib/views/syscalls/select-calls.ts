import { markedRows } from '@/lib/base/columns';
import { partialCalls } from '@/lib/profile/calls';
import { Seen } from '@/lib/profile/event-kinds';
import { allSyscallNames, isOneOf } from '@/lib/profile/syscall-names';
import { batchesBegunIn, joinBatches, keepBegunIn } from '@/lib/query/events';
import type { Filter } from '@/lib/query/filter';
import type { IndexedReport } from '@/lib/query/indexed-report';

/** By number. A call of a 32-bit program has the name of its 64-bit twin. */
export function callNames({ profile }: IndexedReport): string[] {
  return allSyscallNames(profile.host.architecture);
}

/** Narrows calls to those with one of these names, if any are given, and with all of these CallFlag bits. */
export interface CallChoice {
  names?: string[];
  flags?: number;
}

/** The rows of the calls that began within the filter and ended inside the trace. See `batchesBegunIn`. */
export function* wholeCallBatches(
  report: IndexedReport,
  filter: Filter,
  choice: CallChoice = {},
): Generator<Int32Array> {
  const calls = report.profile.tables.syscalls!;
  const isNamed = choice.names?.length ? isOneOf(report.remember(callNames), choice.names) : null;
  const { flags: wanted = 0 } = choice;
  const hasFlags = Uint8Array.from({ length: 256 }, (_, flags) => Number((flags & wanted) === wanted));
  for (const batch of batchesBegunIn(report.profile, calls, filter, report.remember(findPartialCalls))) {
    const named = isNamed ? markedRows(batch, calls.columns.number, isNamed) : batch;
    yield wanted ? markedRows(named, calls.columns.flags, hasFlags) : named;
  }
}

function findPartialCalls({ profile }: IndexedReport): number[] {
  return partialCalls(profile.tables.syscalls!);
}

/** The same in one list. */
export function wholeCalls(report: IndexedReport, filter: Filter, choice: CallChoice = {}): Int32Array {
  return joinBatches(wholeCallBatches(report, filter, choice));
}

/** How many calls are in no count, because records are missing between what looks like their entry and their exit. */
export function countDoubtfulCalls(report: IndexedReport, filter: Filter): number {
  const { profile } = report;
  if (!profile.recording.losses) return 0;
  const calls = profile.tables.syscalls!;
  const doubtful = report.remember(findPartialCalls).filter((row) => calls.columns.seen[row] === Seen.BOTH);
  return keepBegunIn(profile, calls, filter, Int32Array.from(doubtful)).length;
}
