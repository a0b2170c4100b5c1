// System calls, summed up in one pass by what they are about and whose they are.
import { grown } from '@/lib/base/columns';
import { TripleInterner } from '@/lib/base/triple-interner';
import { errnoName } from '@/lib/profile/errno-names';
import { CallFlag, type SyscallEvents } from '@/lib/profile/event-kinds';
import { NONE } from '@/lib/profile/profile';
import { Sums } from '../sums';

export interface Failures {
  errors: number;
  /** The most frequent first. */
  errnos: { name: string; count: number }[];
}

export interface CallTotals extends Failures {
  calls: number;
  seconds: number;
  maxSeconds: number;
}

/** Of the calls that succeeded. */
export interface Transfers {
  reads: number;
  writes: number;
  readBytes: number;
  writtenBytes: number;
}

export interface CallGroup {
  subject: number;
  owner: number;
  totals: CallTotals;
  transfers: Transfers;
}

export interface Grouping {
  /** What a call is about, such as its number or its resource. */
  column: Int16Array | Int32Array;
  /** By the column's value. A call for which either is NONE is left out. */
  subjects: Int32Array;
  /** By thread. */
  owners: Int32Array;
}

/** A group's sums lie side by side, so that adding a call waits for memory only once. */
const Sum = { CALLS: 0, NS: 1, LONGEST_NS: 2, READS: 3, READ_BYTES: 4, WRITES: 5, WRITTEN_BYTES: 6 } as const;
const SUM_COUNT = 7;

/** Groups are numbered in the order of their first calls. */
export class CallTally {
  /** (subject, owner). */
  private readonly keys = new TripleInterner();
  private sums = new Float64Array(1024 * SUM_COUNT);
  /** Calls by group and errno. */
  private readonly failures = new Sums();

  /** `groupOfCall`, if given, gets the group of each of `rows`. */
  add({ columns }: SyscallEvents, rows: Int32Array, grouping: Grouping, groupOfCall?: Int32Array): void {
    const { durationNs, thread, flags, error, result } = columns;
    const { column, subjects, owners } = grouping;
    for (let at = 0; at < rows.length; at++) {
      const row = rows[at];
      const subject = column[row] === NONE ? NONE : subjects[column[row]];
      if (subject === NONE) continue;
      const group = this.groupOf(subject, owners[thread[row]]);
      if (groupOfCall) groupOfCall[at] = group;

      const { sums } = this;
      const first = group * SUM_COUNT;
      sums[first + Sum.CALLS]++;
      sums[first + Sum.NS] += durationNs[row];
      if (durationNs[row] > sums[first + Sum.LONGEST_NS]) sums[first + Sum.LONGEST_NS] = durationNs[row];
      if (error[row] !== 0) this.failures.add(group, error[row], 0, 1);
      else if (flags[row] & CallFlag.READS) {
        sums[first + Sum.READS]++;
        sums[first + Sum.READ_BYTES] += result[row];
      } else if (flags[row] & CallFlag.WRITES) {
        sums[first + Sum.WRITES]++;
        sums[first + Sum.WRITTEN_BYTES] += result[row];
      }
    }
  }

  /** The same calls with coarser owners, such as processes in place of threads. `newOwners` are by owner. */
  regrouped(newOwners: Int32Array): CallTally {
    const coarser = new CallTally();
    const { first: subjects, second: owners, count } = this.keys;
    const newGroups = Int32Array.from({ length: count }, (_, at) =>
      coarser.groupOf(subjects[at], newOwners[owners[at]]),
    );
    newGroups.forEach((newGroup, group) => {
      for (let sum = 0; sum < SUM_COUNT; sum++) {
        const [at, added] = [newGroup * SUM_COUNT + sum, this.sums[group * SUM_COUNT + sum]];
        coarser.sums[at] = sum === Sum.LONGEST_NS ? Math.max(coarser.sums[at], added) : coarser.sums[at] + added;
      }
    });
    for (const { first: group, second: errno, value } of this.failures.list()) {
      coarser.failures.add(newGroups[group], errno, 0, value);
    }
    return coarser;
  }

  groups(): CallGroup[] {
    const failuresByGroup = this.failures.byFirst();
    return Array.from({ length: this.keys.count }, (_, group) => {
      const sum = (which: number): number => this.sums[group * SUM_COUNT + which];
      const errnos = (failuresByGroup.get(group) ?? []).map(({ second, value }) => ({
        name: errnoName(second),
        count: value,
      }));
      return {
        subject: this.keys.first[group],
        owner: this.keys.second[group],
        totals: {
          calls: sum(Sum.CALLS),
          errors: errnos.reduce((errors, { count }) => errors + count, 0),
          errnos,
          seconds: sum(Sum.NS) / 1e9,
          maxSeconds: sum(Sum.LONGEST_NS) / 1e9,
        },
        transfers: {
          reads: sum(Sum.READS),
          writes: sum(Sum.WRITES),
          readBytes: sum(Sum.READ_BYTES),
          writtenBytes: sum(Sum.WRITTEN_BYTES),
        },
      };
    });
  }

  private groupOf(subject: number, owner: number): number {
    const group = this.keys.intern(subject, owner, 0);
    if (group * SUM_COUNT === this.sums.length) this.sums = grown(this.sums, this.sums.length * 2);
    return group;
  }
}
