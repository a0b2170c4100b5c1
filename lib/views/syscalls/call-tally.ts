// System calls, summed up by what they are about and whose they are.
import { GrowingTable } from '@/lib/base/columns';
import { TripleInterner } from '@/lib/base/triple-interner';
import { errnoName } from '@/lib/profile/errno-names';
import { CallFlag, type SyscallEvents } from '@/lib/profile/event-kinds';
import { NONE } from '@/lib/profile/profile';
import { sumBy, Sums } from '../sums';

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

export interface Grouping {
  /** What a call is about, such as its number or its resource. */
  column: Int16Array | Int32Array;
  /** By the column's value: the first value that means the same. */
  subjects: Int32Array;
  /** By thread. */
  owners: Int32Array;
}

/** A group has one subject and one owner. Groups are numbered in the order of their first calls. */
export class CallTally {
  /** (subject, owner). */
  private readonly keys = new TripleInterner();
  private readonly sums = new GrowingTable({
    calls: new Float64Array(),
    ns: new Float64Array(),
    longestNs: new Float64Array(),
    reads: new Float64Array(),
    writes: new Float64Array(),
    readBytes: new Float64Array(),
    writtenBytes: new Float64Array(),
  });
  /** Calls by group and errno. */
  private readonly failures = new Sums();
  /** By subject: its latest call's owner and group, which the next one mostly shares. */
  private readonly latestOwners: Int32Array;
  private readonly latestGroups: Int32Array;
  private groups = new Int32Array();

  constructor(
    private readonly calls: SyscallEvents,
    private readonly grouping: Grouping,
  ) {
    this.latestOwners = new Int32Array(grouping.subjects.length).fill(NONE);
    this.latestGroups = new Int32Array(grouping.subjects.length);
  }

  get groupCount(): number {
    return this.keys.count;
  }

  /** Returns the group of each of `rows`, valid until the next call. */
  add(rows: Int32Array): Int32Array {
    const groups = this.groupsOf(rows);
    const { durationNs, error } = this.calls.columns;
    const { calls, ns, longestNs } = this.sums.columns;
    for (let at = 0; at < rows.length; at++) {
      const group = groups[at];
      const lasted = durationNs[rows[at]];
      calls[group]++;
      ns[group] += lasted;
      if (lasted > longestNs[group]) longestNs[group] = lasted;
      if (error[rows[at]] !== 0) this.failures.add(group, error[rows[at]], 0, 1);
    }
    return groups;
  }

  /** The same, and counts what they read and wrote. */
  addWithTransfers(rows: Int32Array): void {
    const groups = this.add(rows);
    const { flags, error, result } = this.calls.columns;
    const { reads, writes, readBytes, writtenBytes } = this.sums.columns;
    for (let at = 0; at < rows.length; at++) {
      const row = rows[at];
      if (error[row] !== 0 || !(flags[row] & (CallFlag.READS | CallFlag.WRITES))) continue;
      const isRead = flags[row] & CallFlag.READS;
      (isRead ? reads : writes)[groups[at]]++;
      (isRead ? readBytes : writtenBytes)[groups[at]] += result[row];
    }
  }

  /** The same totals with coarser owners, such as processes in place of threads. `newOwners` are by owner. */
  regrouped(newOwners: Int32Array): CallTally {
    const owners = this.grouping.owners.map((owner) => newOwners[owner]);
    const coarser = new CallTally(this.calls, { ...this.grouping, owners });
    const { keys } = this;
    const newGroups = keys.first
      .slice(0, keys.count)
      .map((subject, at) => coarser.groupOf(subject, newOwners[keys.second[at]]));
    const [from, to] = [this.sums.columns, coarser.sums.columns];
    newGroups.forEach((newGroup, group) => {
      to.calls[newGroup] += from.calls[group];
      to.ns[newGroup] += from.ns[group];
      to.longestNs[newGroup] = Math.max(to.longestNs[newGroup], from.longestNs[group]);
    });
    for (const { first: group, second: errno, value } of this.failures.list()) {
      coarser.failures.add(newGroups[group], errno, 0, value);
    }
    return coarser;
  }

  /** By group. */
  totals(): { subject: number; owner: number; totals: CallTotals }[] {
    const { calls, ns, longestNs } = this.sums.columns;
    const failuresByGroup = this.failures.byFirst();
    return Array.from({ length: this.keys.count }, (_, group) => {
      const failures = failuresByGroup.get(group) ?? [];
      const totals = {
        calls: calls[group],
        errors: sumBy(failures, ({ value }) => value),
        errnos: failures.map(({ second: errno, value }) => ({ name: errnoName(errno), count: value })),
        seconds: ns[group] / 1e9,
        maxSeconds: longestNs[group] / 1e9,
      };
      return { subject: this.keys.first[group], owner: this.keys.second[group], totals };
    });
  }

  transfersOf(group: number): Transfers {
    const { reads, writes, readBytes, writtenBytes } = this.sums.columns;
    return {
      reads: reads[group],
      writes: writes[group],
      readBytes: readBytes[group],
      writtenBytes: writtenBytes[group],
    };
  }

  private groupsOf(rows: Int32Array): Int32Array {
    const { latestOwners, latestGroups } = this;
    const { column, subjects, owners } = this.grouping;
    const { thread } = this.calls.columns;
    if (rows.length > this.groups.length) this.groups = new Int32Array(rows.length);
    const groups = this.groups.subarray(0, rows.length);
    for (let at = 0; at < rows.length; at++) {
      const subject = subjects[column[rows[at]]];
      const owner = owners[thread[rows[at]]];
      if (owner !== latestOwners[subject]) {
        latestOwners[subject] = owner;
        latestGroups[subject] = this.groupOf(subject, owner);
      }
      groups[at] = latestGroups[subject];
    }
    return groups;
  }

  private groupOf(subject: number, owner: number): number {
    const group = this.keys.intern(subject, owner, 0);
    return group === this.sums.length ? this.sums.addRow() : group;
  }
}
