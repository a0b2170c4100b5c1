import { formatCount, formatPercent } from '@/lib/base/format';
import { State, STATE_NAMES } from '@/lib/profile/profile';
import { UNKNOWN } from '@/lib/profile/report';
import type { FunctionRow, Split } from './kiprof-tables';

/** Percentages have two places, so each is off by up to this share of the whole. */
const ROUNDING = 0.00005;

/** Samples by state, and how far each may be off. */
interface StateCounts {
  total: number;
  counts: number[];
  margin: number;
}

function sum(numbers: number[]): number {
  return numbers.reduce((total, number) => total + number, 0);
}

function listedIn(rows: FunctionRow[], state: number): number {
  return sum(rows.filter((row) => row.state === state).map((row) => row.count));
}

/** Each CPU has fewer samples, so its percentages give whole counts where those of the host no longer can. */
export function countStates(split: Split, cpuSplits: Split[]): StateCounts {
  const parts = sum(cpuSplits.map(({ count }) => count)) === split.count ? cpuSplits : [split];
  return {
    total: split.count,
    counts: STATE_NAMES.map((_, state) =>
      sum(parts.map(({ count, percents }) => Math.round((count * percents[state]) / 100))),
    ),
    margin: sum(parts.map(({ count }) => (count * ROUNDING < 0.5 ? 0 : Math.ceil(count * ROUNDING)))),
  };
}

/**
 * Before 7.7, kiinfo added unknown user and kernel samples into one row, under either state. Its table names no user
 * function, so the row's USER part is all of the USER state.
 */
export function splitMergedUnknown(
  rows: FunctionRow[],
  { total, counts, margin }: StateCounts,
): { rows: FunctionRow[]; warnings: string[] } {
  const unknown = rows.filter((row) => row.name === UNKNOWN);
  const [merged] = unknown;
  if (unknown.length !== 1 || merged.state > State.SYS) return { rows, warnings: [] };
  const overflows = listedIn(rows, merged.state) > counts[merged.state] + margin;
  const unlistedUser =
    counts[State.USER] -
    listedIn(
      rows.filter((row) => row !== merged),
      State.USER,
    );
  // A row for so many USER samples would have made the table, had they one of their own.
  const hidesUser =
    merged.state === State.SYS && unlistedUser - margin > rows.at(-1)!.count && merged.count >= unlistedUser - margin;
  if (!overflows && !hidesUser) return { rows, warnings: [] };

  const user = Math.max(0, Math.min(merged.count, unlistedUser));
  const system = merged.count - user;
  const parts = [
    { ...merged, state: State.USER, count: user },
    { ...merged, state: State.SYS, count: system },
  ];
  const describe = (count: number): string => `${formatCount(count)} (${formatPercent(count, total, 2)})`;
  const warning =
    `This kiinfo merged unknown user and kernel samples into one ${STATE_NAMES[merged.state]} UNKNOWN row of ${describe(merged.count)}. ` +
    `From the state split, its parts are estimated at ${describe(user)} USER and ${describe(system)} SYS` +
    `${margin > 0 ? `, give or take ${formatCount(margin)}` : ''}. Upload the ki_all archive for exact counts and names.`;
  return { rows: rows.flatMap((row) => (row === merged ? parts : [row])), warnings: [warning] };
}

/** The samples of each state that no row lists. With the rows, they add up to the total. */
export function countUnlisted(rows: FunctionRow[], { total, counts, margin }: StateCounts): number[] {
  const unlisted = counts.map((count, state) => {
    const listed = listedIn(rows, state);
    return listed > 0 && count - listed <= margin ? 0 : count - listed;
  });
  const largest = unlisted.indexOf(Math.max(...unlisted));
  unlisted[largest] = Math.max(0, unlisted[largest] + total - sum(unlisted) - sum(rows.map((row) => row.count)));
  return unlisted;
}
