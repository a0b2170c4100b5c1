// System calls and disks on two sides. The sides can differ in length, so counts and times are for each second traced.
import type { EventKindName } from '@/lib/profile/event-kinds';
import { tracedRange } from '@/lib/query/events';
import type { Selection } from '@/lib/query/selection';
import { diskRows } from '../io/disks';
import { callSums } from '../syscalls/syscalls';

export interface EventRates {
  perSecond: number;
  meanSeconds: number;
  /** How many were under way at an average moment. */
  underWay: number;
}

export interface EventChange {
  /** Such as `fdatasync` or `vdb write`. */
  name: string;
  /** Null on a side that has none. */
  before: EventRates | null;
  after: EventRates | null;
  /** In `underWay`. */
  delta: number;
}

/** Each is null unless both sides have records of its kind. The largest change either way comes first. */
export interface EventChanges {
  syscalls: EventChange[] | null;
  disks: EventChange[] | null;
}

type Sums = { name: string; count: number; seconds: number }[];

export function compareEvents(before: Selection, after: Selection): EventChanges {
  const changesIn = (kind: EventKindName, sumsOf: (side: Selection) => Sums): EventChange[] | null => {
    if (!before.report.profile.tables[kind] || !after.report.profile.tables[kind]) return null;
    const [earlier, later] = [before, after].map((side) => ratesOf(side, sumsOf(side)));
    const changes = [...new Set([...earlier.keys(), ...later.keys()])].map((name) => {
      const [first = null, second = null] = [earlier.get(name), later.get(name)];
      return { name, before: first, after: second, delta: (second?.underWay ?? 0) - (first?.underWay ?? 0) };
    });
    return changes.sort((a, b) => Math.abs(b.delta) - Math.abs(a.delta));
  };
  return {
    syscalls: changesIn('syscalls', ({ report, filter }) =>
      report.remember(callSums, filter, 'name').map(({ name, calls, seconds }) => ({ name, count: calls, seconds })),
    ),
    disks: changesIn('requests', ({ report, filter }) =>
      report.remember(diskRows, filter).map(({ label, operation, requests, seconds }) => ({
        name: `${label} ${operation}`,
        count: requests,
        seconds,
      })),
    ),
  };
}

function ratesOf({ report, filter }: Selection, sums: Sums): Map<string, EventRates> {
  const { fromNs, toNs } = tracedRange(report.profile, filter);
  const traced = Math.max(1, toNs - fromNs) / 1e9;
  return new Map(
    sums.map(({ name, count, seconds }) => [
      name,
      { perSecond: count / traced, meanSeconds: seconds / count, underWay: seconds / traced },
    ]),
  );
}
