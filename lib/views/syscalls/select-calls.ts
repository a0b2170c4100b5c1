import { rowsWhere } from '@/lib/base/columns';
import { isWholeCall } from '@/lib/profile/calls';
import { errnoName } from '@/lib/profile/errno-names';
import { CallFlag, Seen } from '@/lib/profile/event-kinds';
import { allSyscallNames, isOneOf } from '@/lib/profile/syscall-names';
import { eventsBegunIn } from '@/lib/query/events';
import type { Filter } from '@/lib/query/filter';
import type { IndexedReport } from '@/lib/query/indexed-report';
import type { Grouped } from '@/lib/query/latencies';

/** By number. A call of a 32-bit program has the name of its 64-bit twin. */
export function callNames({ profile }: IndexedReport): string[] {
  return allSyscallNames(profile.host.architecture);
}

/** The rows of the calls that began within the filter and ended inside the trace. */
export function wholeCalls({ profile }: IndexedReport, filter: Filter): Int32Array {
  const calls = profile.tables.syscalls!;
  const { columns } = calls;
  return eventsBegunIn(profile, calls, filter, (row) => isWholeCall(columns, row));
}

/** The same, narrowed to the calls with these names if any are given. */
export function callsNamed(report: IndexedReport, filter: Filter, wanted: string[]): Int32Array {
  const rows = report.remember(wholeCalls, filter);
  if (wanted.length === 0) return rows;
  const isWanted = isOneOf(report.remember(callNames), wanted);
  const { number } = report.profile.tables.syscalls!.columns;
  return rowsWhere(rows, (row) => isWanted[number[row]] === 1);
}

/** How many calls are in no count, because records are missing between what looks like their entry and their exit. */
export function countDoubtfulCalls({ profile }: IndexedReport, filter: Filter): number {
  if (!profile.recording.losses) return 0;
  const calls = profile.tables.syscalls!;
  const { seen, flags } = calls.columns;
  return eventsBegunIn(
    profile,
    calls,
    filter,
    (row) => seen[row] === Seen.BOTH && (flags[row] & CallFlag.SPANS_LOSS) !== 0,
  ).length;
}

export interface Failures {
  errors: number;
  /** The most frequent first. */
  errnos: { name: string; count: number }[];
}

/** For each group. */
export function countFailures({ profile }: IndexedReport, { rows, groups, keys }: Grouped): Failures[] {
  const { error } = profile.tables.syscalls!.columns;
  const counts: (Map<number, number> | undefined)[] = Array.from({ length: keys.count });
  for (let at = 0; at < rows.length; at++) {
    const errno = error[rows[at]];
    if (errno === 0) continue;
    const own = (counts[groups[at]] ??= new Map());
    own.set(errno, (own.get(errno) ?? 0) + 1);
  }
  return counts.map((own = new Map<number, number>()) => {
    const errnos = Array.from(own, ([errno, count]) => ({ name: errnoName(errno), count }));
    return {
      errors: errnos.reduce((sum, { count }) => sum + count, 0),
      errnos: errnos.sort((a, b) => b.count - a.count),
    };
  });
}
