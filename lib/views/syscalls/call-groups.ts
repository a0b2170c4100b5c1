import { TripleInterner } from '@/lib/base/triple-interner';
import { NONE } from '@/lib/profile/profile';

export interface Grouping {
  /** What a call is about, such as its number or its resource. */
  column: Int16Array | Int32Array;
  /** By the column's value: the first value that means the same. */
  subjects: Int32Array;
  /** The calls' column of that name. */
  thread: Int32Array;
  /** By thread. */
  owners: Int32Array;
}

/** A group of system calls has one subject and one owner. Groups are numbered in the order of their first calls. */
export class CallGroups {
  /** (subject, owner). */
  private readonly keys = new TripleInterner();
  /** By subject: its latest call's owner and group, which the next one mostly shares. */
  private readonly latestOwners: Int32Array;
  private readonly latestGroups: Int32Array;
  private room = new Int32Array();

  constructor(readonly grouping: Grouping) {
    this.latestOwners = new Int32Array(grouping.subjects.length).fill(NONE);
    this.latestGroups = new Int32Array(grouping.subjects.length);
  }

  get count(): number {
    return this.keys.count;
  }

  subjectOf(group: number): number {
    return this.keys.first[group];
  }

  ownerOf(group: number): number {
    return this.keys.second[group];
  }

  with(subject: number, owner: number): number {
    return this.keys.intern(subject, owner, 0);
  }

  /** The group of each of `rows`, valid until the next call. */
  of(rows: Int32Array): Int32Array {
    const { latestOwners, latestGroups } = this;
    const { column, subjects, thread, owners } = this.grouping;
    if (rows.length > this.room.length) this.room = new Int32Array(rows.length);
    const groups = this.room.subarray(0, rows.length);
    for (let at = 0; at < rows.length; at++) {
      const subject = subjects[column[rows[at]]];
      const owner = owners[thread[rows[at]]];
      if (owner !== latestOwners[subject]) {
        latestOwners[subject] = owner;
        latestGroups[subject] = this.with(subject, owner);
      }
      groups[at] = latestGroups[subject];
    }
    return groups;
  }
}
