import { TripleInterner } from '@/lib/base/triple-interner';
import { NONE } from '@/lib/profile/profile';
import type { IndexedReport } from '@/lib/query/indexed-report';
import { processName } from '@/lib/query/thread-groups';
import { detailOf, Ending, endingsOf } from './endings';
import { indexSleeps, type SelectedSleeps } from './sleeps';
import { Sources } from './steps';
import { stretchesOf } from './stretches';
import { Sums, type Sum } from '../sums';

/** A process, or without a pid a disk, a peer, a timer or an interrupt. */
export interface Waker {
  pid: number | null;
  name: string;
  wakeups: number;
}

/** Numbers the triples of a sleeper, an ending and a waker, and gives each sleep its own, or NONE without a wakeup. */
function pairWithWakers(report: IndexedReport): { pairs: TripleInterner; pairOfSleep: Int32Array } {
  const { thread, wait: waitOfSleep } = report.remember(indexSleeps).table;
  const { wakeupOfWait } = stretchesOf(report);
  const { ending, source } = endingsOf(report);
  const sources = new Sources(report);
  const pairs = new TripleInterner();
  const pairOfSleep = waitOfSleep.map((wait, sleep) => {
    if (wakeupOfWait[wait] === NONE) return NONE;
    let waker = sources.merged(ending[wait], source[wait]);
    if (ending[wait] === Ending.THREAD) waker = report.profile.threads[waker].process;
    return pairs.intern(thread[sleep], ending[wait], ending[wait] === Ending.UNKNOWN ? NONE : waker);
  });
  return { pairs, pairOfSleep };
}

/** How many of each thread's sleeps each waker ended. */
export class Wakers {
  private readonly byThread: Map<number, Sum[]>;

  constructor(
    private readonly report: IndexedReport,
    { index: { table: sleeps }, rows }: SelectedSleeps,
    toNs: number,
  ) {
    const { timeNs, durationNs } = sleeps;
    const { pairs, pairOfSleep } = report.remember(pairWithWakers);
    const wakeups = new Int32Array(pairs.count);
    for (let at = 0; at < rows.length; at++) {
      const sleep = rows[at];
      if (pairOfSleep[sleep] !== NONE && timeNs[sleep] + durationNs[sleep] < toNs) wakeups[pairOfSleep[sleep]]++;
    }
    const counts = new Sums();
    wakeups.forEach(
      (count, pair) => count && counts.add(pairs.first[pair], pairs.second[pair], pairs.third[pair], count),
    );
    this.byThread = counts.byFirst();
  }

  count(thread: number): number {
    return (this.byThread.get(thread) ?? []).reduce((sum, { value }) => sum + value, 0);
  }

  /** All of them, the most frequent first. */
  of(thread: number): Waker[] {
    return (this.byThread.get(thread) ?? []).map(({ second: ending, third: source, value: wakeups }) => {
      if (ending !== Ending.THREAD) return { pid: null, name: this.nameOf(ending, source), wakeups };
      const process = this.report.profile.processes[source];
      return { pid: process.pid, name: processName(process), wakeups };
    });
  }

  private nameOf(ending: number, source: number): string {
    if (ending === Ending.TIMER) return 'timer';
    if (ending === Ending.UNKNOWN) return 'interrupt';
    const detail = detailOf(this.report, ending, source);
    return ending === Ending.DISK ? `disk ${detail}` : (detail ?? 'network');
  }
}
