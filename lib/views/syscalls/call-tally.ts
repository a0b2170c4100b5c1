// System calls, summed up by what they are about and whose they are.
import { allRows, GrowingTable, rowsWhere } from '@/lib/base/columns';
import { errnoName } from '@/lib/profile/errno-names';
import { CallFlag, type SyscallEvents } from '@/lib/profile/event-kinds';
import { sumBy, Sums } from '../sums';
import { CallGroups } from './call-groups';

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

export interface TalliedGroup {
  group: number;
  subject: number;
  owner: number;
  totals: CallTotals;
}

export class CallTally {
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

  constructor(
    private readonly calls: SyscallEvents,
    private readonly groups: CallGroups,
  ) {}

  /** `groups` has the group of each of `rows`. */
  add(rows: Int32Array, groups = this.groups.of(rows)): void {
    this.makeRoom();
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
  }

  /** The same, and counts what they read and wrote. */
  addWithTransfers(rows: Int32Array): void {
    const groups = this.groups.of(rows);
    this.add(rows, groups);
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
    const { groups } = this;
    const owners = groups.grouping.owners.map((owner) => newOwners[owner]);
    const coarser = new CallTally(this.calls, new CallGroups({ ...groups.grouping, owners }));
    const newGroups = Int32Array.from({ length: groups.count }, (_, group) =>
      coarser.groups.with(groups.subjectOf(group), newOwners[groups.ownerOf(group)]),
    );
    coarser.makeRoom();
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

  /** Of the groups that have any calls. */
  totals(): TalliedGroup[] {
    const { groups } = this;
    const { calls, ns, longestNs } = this.sums.columns;
    const failuresByGroup = this.failures.byFirst();
    const used = rowsWhere(allRows(this.sums.length), (group) => calls[group] > 0);
    return Array.from(used, (group) => {
      const failures = failuresByGroup.get(group) ?? [];
      const totals = {
        calls: calls[group],
        errors: sumBy(failures, ({ value }) => value),
        errnos: failures.map(({ second: errno, value }) => ({ name: errnoName(errno), count: value })),
        seconds: ns[group] / 1e9,
        maxSeconds: longestNs[group] / 1e9,
      };
      return { group, subject: groups.subjectOf(group), owner: groups.ownerOf(group), totals };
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

  private makeRoom(): void {
    while (this.sums.length < this.groups.count) this.sums.addRow();
  }
}
