// Findings from the scheduler's records: where threads sleep in the kernel, and single long waits for a CPU.
import { sum } from 'd3-array';
import { formatDuration, formatList, plural } from '@/lib/base/format';
import { NONE } from '@/lib/profile/profile';
import type { FunctionInfo } from '@/lib/query/function-index';
import type { IndexedReport } from '@/lib/query/indexed-report';
import { largest } from '@/lib/query/paging';
import { threadTask } from '@/lib/query/tasks';
import { processName } from '@/lib/query/thread-groups';
import { markStacksThrough } from '../waiting/stack-marks';
import { endOfTrace, isAsleep, Status, stretchesOf } from '../waiting/stretches';
import { runQueueWaits } from './load-rules';
import { add, inKernel, LEAST_HITS, type Rule } from './trace';

/** A rule that fires when threads sleep for long enough under some kernel functions. */
interface SleepPath {
  title: string;
  matches(info: FunctionInfo): boolean;
  /** Only their calls of those functions count. */
  calledFrom?(info: FunctionInfo): boolean;
  /** It follows "waited". */
  waitedFor: string;
  remedy: string;
}

/** Of the trace's length. */
const LEAST_SLEEP = 0.2;
const STALL_NS = 100e6;

/** The sleeps whose stacks are marked. `selectSleeps` would first sort and index all sleeps. */
function sleepsOn(report: IndexedReport, isOnPath: Uint8Array): { count: number; nsOfThread: Float64Array } {
  const { stack, thread: threadOf } = report.profile.tables.scheduler!.columns;
  const { first, end, startNs, status, event } = stretchesOf(report);
  const nsOfThread = new Float64Array(first.length);
  // Few threads sleep on any one path, and the events are quicker to go through than the stretches.
  const sleepers = new Set<number>();
  for (let row = 0; row < stack.length; row++)
    if (stack[row] !== NONE && isOnPath[stack[row]]) sleepers.add(threadOf[row]);
  let count = 0;
  for (const thread of sleepers) {
    for (let row = first[thread]; row < end[thread]; row++) {
      if (!isAsleep(status[row]) || startNs[row + 1] === startNs[row]) continue;
      if (stack[event[row]] === NONE || !isOnPath[stack[event[row]]]) continue;
      nsOfThread[thread] += startNs[row + 1] - startNs[row];
      count++;
    }
  }
  return { count, nsOfThread };
}

function sleepPath({ title, matches, calledFrom, waitedFor, remedy }: SleepPath): Rule {
  return ({ report }) => {
    const { profile } = report;
    if (!profile.tables.scheduler || !report.functions.infos.some(matches)) return null;
    const { count, nsOfThread } = sleepsOn(report, markStacksThrough(report, matches, calledFrom));
    const sleptNs = sum(nsOfThread);
    if (count < LEAST_HITS || sleptNs < LEAST_SLEEP * endOfTrace(profile)) return null;

    const byCommand = new Map<string, number>();
    profile.threads.forEach(({ process }, thread) => {
      if (nsOfThread[thread] > 0) add(byCommand, processName(profile.processes[process]), nsOfThread[thread]);
    });
    const longest = largest(byCommand, 3, ([, ns]) => ns);
    return {
      severity: 'warning',
      title,
      evidence:
        `Threads waited ${waitedFor} ${plural(count, 'time')}, for ${formatDuration(sleptNs)} in all. ` +
        `Most of that was in ${formatList(longest.map(([name, ns]) => `${name} (${formatDuration(ns)})`))}.`,
      remedy,
      link: { tab: 'waiting', query: { comm: longest[0][0], sleep: 'uninterruptible' } },
    };
  };
}

export const flushWaits = sleepPath({
  title: 'Threads wait for disks to flush their caches',
  matches: inKernel(/blkdev_issue_flush|md_flush_request/),
  waitedFor: 'for a flush',
  remedy:
    'Each fsync or synchronous write has the device empty its write cache. Sync less often, or commit several changes ' +
    'at once. A cache that survives a power cut needs no flush: see /sys/block/DEVICE/queue/write_cache.',
});

export const fileLockWaits = sleepPath({
  title: 'Threads queue for a file’s lock in the kernel',
  matches: inKernel(/down_(read|write)|(call_)?rwsem_down_\w+|mutex_lock|inode_dio_wait/),
  // Deeper down, the same functions take other locks, such as the address space's in a page fault.
  calledFrom: inKernel(
    /xfs_ilock\w*|xfs_file_\w{0,40}(read|write)\w*|ext4_(file|buffered|dio)_(read|write)_\w+|btrfs_inode_lock|generic_file_write_iter/,
  ),
  waitedFor: 'for another’s use of the same file',
  remedy:
    'A buffered write takes the whole file’s lock, and so may a direct one that extends the file or is not aligned to ' +
    'its blocks. Align and preallocate, do not mix direct and buffered I/O, or spread the work over several files.',
});

export const migrationWaits = sleepPath({
  title: 'Threads wait for pages that are being moved',
  matches: inKernel(/\b\w{0,40}migration_entry_wait\w*|softleaf_entry_wait_on_locked/),
  waitedFor: 'for a page’s migration',
  remedy:
    'Automatic NUMA balancing or memory compaction moves pages that are in use. Bind the workload to its nodes and try ' +
    'sysctl kernel.numa_balancing=0, or set /sys/kernel/mm/transparent_hugepage/defrag to defer or never.',
});

/** Where threads wait all the time, `run-queue-waits` has said so. */
export const runQueueStalls: Rule = (trace) => {
  const { profile } = trace.report;
  if (!profile.tables.scheduler || runQueueWaits(trace)) return null;
  const { first, end, startNs, status } = stretchesOf(trace.report);
  const stalls: { thread: number; fromNs: number; waitNs: number }[] = [];
  for (let thread = 0; thread < first.length; thread++) {
    // Only a wait that was seen to end in a run has a known length. The last row is the end of the trace.
    for (let row = first[thread]; row < end[thread] - 2; row++) {
      const waitNs = startNs[row + 1] - startNs[row];
      if (waitNs >= STALL_NS && status[row] === Status.QUEUED && status[row + 1] === Status.RUNNING)
        stalls.push({ thread, fromNs: startNs[row], waitNs });
    }
  }
  const [worst] = largest(stalls, 1, ({ waitNs }) => waitNs);
  if (!worst) return null;
  const { name, tid } = threadTask(profile, worst.thread);
  return {
    severity: 'info',
    title: `${name} once waited ${formatDuration(worst.waitNs)} for a CPU`,
    evidence:
      `Thread ${tid} was ready to run from ${(worst.fromNs / 1e9).toFixed(3)} s on. ` +
      `The trace has ${plural(stalls.length, 'wait')} of ${formatDuration(STALL_NS)} or more.`,
    remedy:
      'That is expected of a thread with a low priority. Otherwise look for a real-time thread or a long kernel path on ' +
      'its CPU, for a narrow affinity, and for throttling in its cgroup’s cpu.stat.',
    link: { tab: 'waiting', query: { tid: String(tid ?? '') } },
  };
};
