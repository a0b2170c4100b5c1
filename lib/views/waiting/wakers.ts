import { NONE } from '@/lib/profile/profile';
import type { IndexedReport } from '@/lib/query/indexed-report';
import { processName } from '@/lib/query/thread-groups';
import { detailOf, Ending, endingsOf } from './endings';
import type { SelectedSleeps } from './sleeps';
import { Sources } from './steps';
import { stretchesOf } from './stretches';
import { Sums, type Sum } from '../sums';

/** A process, or without a pid a disk, a peer, a timer or an interrupt. */
export interface Waker {
  pid: number | null;
  name: string;
  wakeups: number;
}

/** How many of each thread's sleeps each waker ended. */
export class Wakers {
  private readonly byThread: Map<number, Sum[]>;

  constructor(
    private readonly report: IndexedReport,
    { index: { table: sleeps }, rows }: SelectedSleeps,
    toNs: number,
  ) {
    const { wakeup, startNs } = stretchesOf(report);
    const { ending, source } = endingsOf(report);
    const sources = new Sources(report);
    const counts = new Sums();
    for (let at = 0; at < rows.length; at++) {
      const row = sleeps.stretch[rows[at]];
      if (wakeup[row] === NONE || startNs[row + 1] >= toNs) continue;
      let waker = sources.merged(ending[row], source[row]);
      if (ending[row] === Ending.THREAD) waker = report.profile.threads[waker].process;
      counts.add(sleeps.thread[rows[at]], ending[row], ending[row] === Ending.UNKNOWN ? NONE : waker, 1);
    }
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
