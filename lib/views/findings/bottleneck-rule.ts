import { formatList } from '@/lib/base/format';
import { parseFilter } from '@/lib/query/filter';
import { bottleneckOf } from '../waiting/bottleneck';
import { storyOf, type Story } from '../waiting/story';
import type { Trace, Verdict } from './trace';

/** In percent of the time of the threads that feel it. */
const CRITICAL_SHARE = 50;
const MOST_OTHERS = 3;

export function bottleneck({ report }: Trace): Verdict {
  const found = bottleneckOf(report);
  if (!found) return null;
  const filter = parseFilter(new URLSearchParams(found.waiters));
  const story = storyOf(report, filter, found);
  if (!story) return null;
  const isTold = (name: string): boolean => story.chain.some(({ thread }) => thread === name);
  const others = found.heldUp.filter((each) => !isTold(each.name) && each.seconds >= found.heldUp[0].seconds / 10);
  const names = others.map((each) => each.name);
  const sentences = [
    story.detail,
    names.length > 0 && `The same holds up ${formatList(names, MOST_OTHERS)}.`,
    !found.areAsking && 'These are waits for input or a signal, which matter only if that is wanted sooner.',
  ];
  return {
    severity: found.areAsking && story.share >= CRITICAL_SHARE ? 'critical' : 'warning',
    title: story.headline,
    evidence: sentences.filter(Boolean).join(' '),
    remedy: remedyFor(story),
    link: { tab: 'waiting', query: found.waiters },
  };
}

function remedyFor({ cause: { kind, thread, detail }, chain }: Story): string {
  const isBehindLock = chain.some(({ isLock }) => isLock);
  const outsideLock = (work: string): string =>
    isBehindLock
      ? ` Do the ${work} outside the lock, or split the lock, so that the others need not queue behind it.`
      : '';
  if (kind === 'disk')
    return `Batch or cache the requests to ${detail}, or move them to a faster disk.${outsideLock('I/O')}`;
  if (kind === 'network') {
    return `The time goes to the other host or the way there: trace that host, or make fewer round trips.${outsideLock('round trips')}`;
  }
  if (kind === 'timer')
    return `Shorten the sleep of ${thread}, or have it wait for the event itself.${outsideLock('waiting')}`;
  return `Cut the top functions of ${thread}. Where it waits for a CPU, move other load away or add CPUs.${outsideLock('work')}`;
}
