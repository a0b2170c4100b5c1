import { allRows, picked } from '@/lib/base/columns';
import { sortRows } from '@/lib/base/sorted';
import { measuresCpuTime } from '@/lib/profile/event-names';
import { defaultEvent, NONE } from '@/lib/profile/profile';
import type { IndexedReport } from '@/lib/query/indexed-report';
import { Bookmarks } from './bookmarks';
import type { Piece } from './follow';
import type { Sums } from '../sums';

/** The samples of CPU time, in a range for each thread and in order of time: what a thread ran while others waited. */
export class ThreadSamples {
  /** By thread: its first sample. The next thread's is its end. */
  private readonly first: Int32Array;
  private readonly timeNs: Float64Array;
  private readonly stack: Int32Array;
  private readonly bookmarks: Bookmarks;

  constructor({ profile }: IndexedReport) {
    const { name, samples } = defaultEvent(profile);
    const timeNs = (measuresCpuTime(name) && samples.timeNs) || new Float64Array();
    const first = (this.first = new Int32Array(profile.threads.length + 1));
    for (let row = 0; row < timeNs.length; row++) first[samples.thread[row] + 1]++;
    for (let thread = 1; thread < first.length; thread++) first[thread] += first[thread - 1];
    const next = first.slice();
    const rows = new Int32Array(timeNs.length);
    for (const row of sortRows(allRows(timeNs.length), timeNs)) rows[next[samples.thread[row]]++] = row;
    this.timeNs = picked(timeNs, rows);
    this.stack = picked(samples.stack, rows);
    this.bookmarks = new Bookmarks(this.timeNs, profile.threads.length);
  }

  /** Counts the samples within a piece, by `key` and stack. */
  count({ thread, fromNs, toNs }: Piece, key: number, sums: Sums): void {
    const { timeNs, stack } = this;
    const end = this.first[thread + 1];
    for (let at = this.bookmarks.find(thread, this.first[thread], end, fromNs); at < end && timeNs[at] < toNs; at++) {
      if (timeNs[at] >= fromNs && stack[at] !== NONE) sums.add(key, stack[at], 0, 1);
    }
  }
}

export function threadSamplesOf(report: IndexedReport): ThreadSamples {
  return report.remember(sortSamples);
}

function sortSamples(report: IndexedReport): ThreadSamples {
  return new ThreadSamples(report);
}
