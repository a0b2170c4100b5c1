import { NONE } from '@/lib/profile/profile';
import type { IndexedReport } from '@/lib/query/indexed-report';
import { CAUSE_KINDS, type CauseKind } from './describe';
import { detailOf, Ending, endingsOf } from './endings';
import { Status, stretchAt, stretchesOf } from './stretches';

/** One sleep, and what ended it. */
export interface WakeupLink {
  /** Index into `profile.threads`. */
  sleeper: number;
  sleptNs: number;
  wokenNs: number;
  /** The row of the wakeup among the scheduler's events, or NONE. */
  wakeup: number;
  /** The thread that woke it, or that sent the packet which did. NONE if `cause` says what else it was. */
  waker: number;
  cause: { kind: CauseKind; detail: string | null } | null;
}

const MOST_LINKS = 64;

/**
 * The wakeups behind the sleep that `thread` was in at `timeNs`: its own, then the last that its waker got during that
 * sleep, and so on back. For a thread that was awake, those behind its last sleep. Empty if it had not slept.
 */
export function wakeupChain(report: IndexedReport, thread: number, timeNs: number): WakeupLink[] {
  const stretches = stretchesOf(report);
  const { first, startNs, wait: waitOfRow, status, wakeupOfWait } = stretches;
  const { ending, source } = endingsOf(report);
  const lastSleep = (sleeper: number, latest: number): number => {
    for (let row = latest; row >= first[sleeper] && status[row] !== Status.UNKNOWN; row--) {
      if (waitOfRow[row] !== NONE) return row;
    }
    return NONE;
  };

  const links: WakeupLink[] = [];
  let sleeper = thread;
  let row = lastSleep(sleeper, stretchAt(stretches, sleeper, timeNs));
  while (row !== NONE && links.length < MOST_LINKS) {
    const wait = waitOfRow[row];
    const wokenNs = startNs[row + 1];
    const isBehind = links.length === 0 || (wokenNs > links[0].sleptNs && wakeupOfWait[wait] < links.at(-1)!.wakeup);
    if (!isBehind) break;
    const waker = ending[wait] === Ending.THREAD ? source[wait] : NONE;
    const cause =
      waker === NONE ? { kind: CAUSE_KINDS[ending[wait]], detail: detailOf(report, ending[wait], source[wait]) } : null;
    links.push({ sleeper, sleptNs: startNs[row], wokenNs, wakeup: wakeupOfWait[wait], waker, cause });
    if (waker === NONE) break;
    sleeper = waker;
    const atWakeup = stretchAt(stretches, waker, wokenNs);
    row = lastSleep(waker, atWakeup - 1);
  }
  return links;
}
