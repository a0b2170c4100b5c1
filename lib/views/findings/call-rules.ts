// Findings from the trace's system calls.
import { rollup, sum } from 'd3-array';
import { formatBytes, formatCount, formatDuration, formatPercent, plural } from '@/lib/base/format';
import { markedName } from '@/lib/profile/marks';
import { NO_FILTER } from '@/lib/query/filter';
import { largest } from '@/lib/query/paging';
import { processTask, type Task } from '@/lib/query/tasks';
import { fileRows } from '../io/descriptors';
import { lockRows } from '../syscalls/locks';
import { wholeCallBatches } from '../syscalls/select-calls';
import { callSums } from '../syscalls/syscalls';
import { findHerds } from './herds';
import { add, type Rule, type Trace } from './trace';

/** How programs learn that there is nothing to do yet, or that a signal came. */
const ROUTINE_ERRNOS = /^(EAGAIN|EINTR|ETIMEDOUT|EINPROGRESS|ERESTART.*)$/;

const described = ({ name, pid }: Task): string => (pid === null ? name : `${name} (pid ${pid})`);

/** 0 without system calls, since no rule here can then fire. */
function tracedSeconds({ report: { profile } }: Trace): number {
  return profile.tables.syscalls ? (profile.recording.durationNs ?? 0) / 1e9 : 0;
}

export const contendedLock: Rule = (trace) => {
  const seconds = tracedSeconds(trace);
  const lock =
    seconds > 0 &&
    trace.report.remember(lockRows, NO_FILTER).find(({ use, waits }) => use === 'contended' && waits >= 20);
  if (!lock || lock.seconds < 0.2 * seconds) return null;
  const name = lock.name ? markedName(lock.name, lock) : lock.address ? `the lock at ${lock.address}` : 'a lock';
  return {
    severity: 'warning',
    title: `Threads of ${lock.task.name} queue for ${name}`,
    evidence:
      `${plural(lock.waiters, 'thread')} of ${described(lock.task)} waited for it ${plural(lock.waits, 'time')}, for ` +
      `${formatDuration(lock.seconds * 1e9)} in all. On average ${(lock.seconds / seconds).toFixed(1)} were waiting at any moment.`,
    remedy:
      'See what its holders do while they have it. Move slow work such as I/O out from under it, or split it into several locks.',
    link: { tab: 'syscalls', query: { part: 'locks', lock: String(lock.id) } },
  };
};

export const failingCalls: Rule = (trace) => {
  const seconds = tracedSeconds(trace);
  if (seconds === 0) return null;
  const storms = trace.report.remember(callSums, NO_FILTER, 'process').flatMap((row) =>
    row.errnos.flatMap((errno) => {
      // A routine one counts only where the program spins on it.
      const [leastRate, leastShare] = ROUTINE_ERRNOS.test(errno.name) ? [5000, 0.95] : [200, 0.5];
      return errno.count >= Math.max(1000, leastRate * seconds, leastShare * row.calls) ? { row, errno } : [];
    }),
  );
  const [storm] = largest(storms, 1, ({ errno }) => errno.count);
  if (!storm) return null;
  const { row, errno } = storm;
  const task = row.task!;
  const file = trace.report
    .remember(fileRows, NO_FILTER)
    .find(
      (each) =>
        each.task.pid === task.pid &&
        each.path &&
        each.errnos.some(({ name, count }) => name === errno.name && count > errno.count / 2),
    );
  return {
    severity: 'warning',
    title: `${task.name} fails ${formatCount(errno.count / seconds)} system calls a second`,
    evidence:
      `${formatCount(errno.count)} of the ${formatCount(row.calls)} ${row.name} calls of ${described(task)} failed with ${errno.name}` +
      `${file ? `, most of them on ${file.path}` : ''}. These calls took ${formatDuration(row.seconds * 1e9)}.`,
    remedy:
      'It retries without a pause. Fix what makes the call fail, or have the program back off or wait for an event.',
    link: { tab: 'syscalls', query: { pid: String(task.pid ?? ''), syscall: row.name } },
  };
};

const POLLS = ['poll', 'ppoll', 'select', 'pselect6', 'epoll_wait', 'epoll_pwait', 'epoll_pwait2'];
/** A poll that finds nothing in less than this did not wait. */
const INSTANT_NS = 50e3;

export const emptyPolls: Rule = (trace) => {
  const seconds = tracedSeconds(trace);
  if (seconds === 0) return null;
  const leastEmpty = 5000 * Math.max(1, seconds);
  const pollSums = trace.report.remember(callSums, NO_FILTER, 'process').filter(({ name }) => POLLS.includes(name));
  const pollsByPid = rollup(
    pollSums,
    (rows) => sum(rows, ({ calls }) => calls),
    ({ task }) => task!.pid,
  );
  // The sums are at hand, and spare most traces a pass over their calls.
  if (![...pollsByPid.values()].some((calls) => calls >= leastEmpty)) return null;

  const { profile } = trace.report;
  const { thread, result, error, durationNs } = profile.tables.syscalls!.columns;
  const [pollsOfThread, emptyOfThread] = [0, 0].map(() => new Int32Array(profile.threads.length));
  for (const batch of wholeCallBatches(trace.report, NO_FILTER, { names: POLLS })) {
    for (const row of batch) {
      pollsOfThread[thread[row]]++;
      if (result[row] === 0 && error[row] === 0 && durationNs[row] < INSTANT_NS) emptyOfThread[thread[row]]++;
    }
  }
  const [polls, empty] = [new Map<number, number>(), new Map<number, number>()];
  profile.threads.forEach(({ process }, index) => {
    add(polls, process, pollsOfThread[index]);
    add(empty, process, emptyOfThread[index]);
  });
  const [worst] = largest(empty, 1, ([process, count]) => (count >= 0.9 * polls.get(process)! ? count : 0));
  if (!worst || worst[1] < leastEmpty) return null;
  const [process, count] = worst;
  const task = processTask(profile, process);
  return {
    severity: 'warning',
    title: `${task.name} polls in vain ${formatCount(count / seconds)} times a second`,
    evidence: `${formatCount(count)} of the ${formatCount(polls.get(process)!)} polls of ${described(task)} found nothing, and came back at once.`,
    remedy:
      'Unless it is meant to trade a CPU for latency, give poll, select or epoll_wait a time-out, so that it sleeps.',
    link: { tab: 'syscalls', query: { pid: String(task.pid ?? '') } },
  };
};

const TINY_BYTES = 512;

export const tinyTransfers: Rule = (trace) => {
  const seconds = tracedSeconds(trace);
  if (seconds === 0) return null;
  // Sockets are left out, since small requests and answers are their ordinary use; and so are counters such as an eventfd.
  const files = trace.report
    .remember(fileRows, NO_FILTER)
    .filter(({ kind, label }) => kind !== 'special' || label === 'pipe');
  const tiny = files.flatMap((file) =>
    [
      { file, verb: 'read', calls: file.reads, bytes: file.readBytes },
      { file, verb: 'write', calls: file.writes, bytes: file.writtenBytes },
    ].filter(({ calls, bytes }) => calls >= Math.max(5000, 2000 * seconds) && bytes > 0 && bytes / calls <= TINY_BYTES),
  );
  const [worst] = largest(tiny, 1, ({ calls }) => calls);
  if (!worst) return null;
  const { file, verb, calls, bytes } = worst;
  return {
    severity: 'warning',
    title: `${file.task.name} ${verb}s ${formatBytes(Math.round(bytes / calls))} at a time`,
    evidence:
      `${described(file.task)} made ${plural(calls, verb)} on ${file.label}, ${formatCount(calls / seconds)} a second, to move ${formatBytes(bytes)}. ` +
      `Its calls on it took ${formatPercent(file.seconds, seconds, 0)} of the trace’s time.`,
    remedy: 'Each call has a fixed cost. Buffer the data, or use a larger block size.',
    link: { tab: 'io', query: { part: 'files', pid: String(file.task.pid ?? '') } },
  };
};

export const thunderingHerd: Rule = (trace) => {
  const seconds = tracedSeconds(trace);
  if (seconds === 0 || !trace.report.profile.tables.scheduler) return null;
  const herds = findHerds(trace.report).filter(
    ({ bursts, woken, inVain }) => bursts >= Math.max(20, seconds) && inVain > woken / 2,
  );
  const [herd] = largest(herds, 1, ({ inVain }) => inVain);
  if (!herd) return null;
  return {
    severity: 'warning',
    title: `Threads of ${herd.name} are woken in herds`,
    evidence:
      `${plural(herd.bursts, 'time')}, one event woke about ${formatCount(Math.round(herd.woken / herd.bursts))} of them at once. ` +
      `${formatPercent(herd.inVain, herd.woken, 0)} went back to sleep at once, without having read, written or accepted anything.`,
    remedy:
      'Wake one waiter for one piece of work: signal in place of broadcast, EPOLLEXCLUSIVE, or a listening socket for each worker with SO_REUSEPORT.',
    link: { tab: 'waiting', query: { comm: herd.name } },
  };
};
