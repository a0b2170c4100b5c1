// A wait chain in words.
import { group } from 'd3-array';
import { formatCount, formatDuration, formatList, formatPercent } from '@/lib/base/format';
import { markedName } from '@/lib/profile/marks';
import { NO_FILTER, type Filter } from '@/lib/query/filter';
import { displayName } from '@/lib/query/function-index';
import type { IndexedReport } from '@/lib/query/indexed-report';
import { diskRows } from '../io/disks';
import { placeName, UNKNOWN_WAITS, type Step } from './describe';
import { Ending } from './endings';
import { sumBy } from '../sums';
import { timeSplitOf, type Cause, type TimeSplit, type Way } from './time-split';

export interface Story {
  /** "storefront spends 74% of its time waiting for disk vdb". */
  headline: string;
  /** The way there, in whole sentences. */
  detail: string;
  /** In percent. */
  share: number;
  cause: Cause;
  /** The heaviest way. */
  chain: Step[];
}

/** As in `TimeSplit.keys`. Ending.CPU stands for those threads' run queue too. */
interface Resource {
  ending: number;
  source: number;
}

/** With this share of the time unknown, a cause may be larger than the trace shows. */
const NOTABLE_UNKNOWN = 0.05;
const MOST_NAMED = 3;

/** Of the threads' waits for `resource`, or else of whatever most of their time ends in. Null if there is no such time. */
export function storyOf(report: IndexedReport, filter: Filter, resource?: Resource): Story | null {
  const split = timeSplitOf(report, filter);
  const byResource = group(split.ways, (way) => resourceKey(split, way));
  const [ways] = resource
    ? [byResource.get(`${resource.ending} ${resource.source}`)]
    : [...byResource.values()].sort((a, b) => secondsOf(b) - secondsOf(a));
  if (!ways) return null;

  const cause = split.causes[ways[0].cause];
  const chain = ways[0].steps.map((step) => split.sums.steps.describe(step));
  const percent = (seconds: number): string => formatPercent(seconds, split.seconds, 0);
  const unknownSeconds = secondsOf(split.causes.filter(({ kind }) => kind === 'unknown'));
  const isUnsure = cause.kind !== 'unknown' && unknownSeconds >= split.seconds * NOTABLE_UNKNOWN;
  const amount = `${isUnsure ? 'at least ' : split.isEstimate ? 'about ' : ''}${percent(secondsOf(ways))}`;
  const { name, count } = split.chosen;
  const spends = name
    ? `${name} spends ${amount} of its time`
    : `${formatCount(count)} threads spend ${amount} of their time`;
  const speed = cause.kind === 'disk' ? diskSpeed(report, filter, split.keys[ways[0].cause].source) : '';
  const addsNothing = chain.length === 1 && !chain[0].syscall && !speed;
  const ofEachKind = [...group(ways, ({ steps }) => split.sums.steps.threadsOf(steps[0]))]
    .map(([threads, own]) => ({ name: threads.name, seconds: secondsOf(own) }))
    .sort((a, b) => b.seconds - a.seconds);
  const largest = ofEachKind.slice(0, MOST_NAMED).map((each) => `${each.name} (${percent(each.seconds)})`);
  const sentences = [
    largest.length > 1 ? `The largest parts are those of ${formatList(largest)}.` : '',
    addsNothing ? '' : `${chainInWords(chain, count === 1 || name === chain[0].thread)}${speed}.`,
    ...cpuSentences(split, ways),
    cause.reason ? UNKNOWN_WAITS[cause.reason].meaning : '',
    isUnsure ? `The trace does not show what another ${percent(unknownSeconds)} ends in.` : '',
  ];
  return {
    headline: `${spends} ${activity(cause, chain)}`,
    detail: sentences.filter(Boolean).join(' '),
    share: (100 * secondsOf(ways)) / split.seconds,
    cause,
    chain,
  };
}

function secondsOf(parts: { seconds: number }[]): number {
  return sumBy(parts, ({ seconds }) => seconds);
}

/** What a thread does itself is not the same as waiting for its like to do it. */
function resourceKey({ keys }: TimeSplit, { cause, steps }: Way): string {
  const { ending, source } = keys[cause];
  const isOfThread = ending === Ending.CPU || ending === Ending.RUN_QUEUE || ending === Ending.TIMER;
  if (isOfThread && steps.length === 1) return `own ${ending}`;
  return `${ending === Ending.RUN_QUEUE ? Ending.CPU : ending} ${source}`;
}

function activity({ kind, detail }: Cause, chain: Step[]): string {
  if (kind === 'disk') return `waiting for disk ${detail}`;
  if (kind === 'network') return detail ? `waiting for network peer ${detail}` : 'waiting for the network';
  if (kind === 'unknown') return `on something unknown (${detail})`;
  if (chain.length === 1) return { cpu: 'running', 'run-queue': 'waiting for a CPU', timer: 'asleep on a timer' }[kind];
  const [wait, last] = chain.slice(-2);
  if (wait.isLock) {
    const holder = last.thread === wait.thread ? 'its holder' : last.thread;
    return `waiting for ${lockName(wait)} while ${holder} ${kind === 'timer' ? 'sleeps' : 'computes'}`;
  }
  return kind === 'timer' ? `waiting for ${last.thread} to end a sleep` : `waiting for the CPU work of ${last.thread}`;
}

function lockName(step: Step): string {
  const name = placeName(step);
  if (step.syscall!.startsWith('sem')) return 'a semaphore';
  if (!step.syscall!.startsWith('futex')) return name ? `the lock on ${name}` : 'a file lock';
  return name?.startsWith('0x') ? `the lock at ${name}` : (name ?? 'a lock');
}

/** "fdatasync of /slow/orders.journal". Null outside a system call. */
function callInWords(step: Step): string | null {
  return step.syscall && [step.syscall, placeName(step)].filter(Boolean).join(' of ');
}

/** "It waits for checkoutd on 127.0.0.1:7000, whose checkout-io threads wait for journal_lock, held across fdatasync". */
function chainInWords(chain: Step[], isAlreadyNamed: boolean): string {
  const clauses = chain.map((step, at) => {
    const [earlier, next] = [chain[at - 1], chain[at + 1]];
    if (!earlier) return `${isAlreadyNamed ? 'It' : step.thread} ${predicate(step, next, false)}`;
    if (earlier.isLock) {
      const held = step.thread === earlier.thread ? 'held' : `held by ${step.thread}`;
      const call = next ? null : callInWords(step);
      if (call) return `${held} across ${call}`;
      return `${held} ${step.thread === earlier.thread ? 'by one that' : 'while it'} ${predicate(step, next, false)}`;
    }
    if (nameFrom(earlier, step) === step.thread) return `which ${predicate(step, next, false)}`;
    const isPool = step.threads > 1;
    return `whose ${step.thread} ${isPool ? 'threads' : 'thread'} ${predicate(step, next, isPool)}`;
  });
  return clauses.join(', ');
}

/** Another program is known by its own name, and a thread of the same one by the thread's. */
function nameFrom(waiter: Step, waker: Step): string {
  return waker.process === waiter.process ? waker.thread : waker.process;
}

function predicate(step: Step, next: Step | undefined, isPlural: boolean): string {
  const [is, waits] = isPlural ? ['are', 'wait'] : ['is', 'waits'];
  if (step.doing === 'running') return `${is} running`;
  if (step.doing === 'queued') return `${waits} for a CPU`;
  if (step.doing === 'unknown') return `${is} not seen`;
  if (step.doing === 'further') return `${waits} through further threads for ${nameFrom(step, next!)}`;
  if (step.isLock) return `${waits} for ${lockName(step)}`;
  if (!next) return step.syscall ? `${waits} in ${callInWords(step)}` : `${is} asleep`;
  const place = step.on?.name === 'pipe' ? 'a pipe' : placeName(step);
  const where = place ? ` on ${place}` : step.syscall ? ` in ${step.syscall}` : '';
  return `${waits} for ${nameFrom(step, next)}${where}`;
}

/** ", at 13 ms a write": of the operation that took the disk longest in all, whoever asked for it. */
function diskSpeed(report: IndexedReport, { from, to }: Filter, device: number): string {
  const row = diskRows(report, { ...NO_FILTER, from, to }).find(({ id }) => id === device);
  if (!row) return '';
  const each = (seconds: number): string => formatDuration((seconds * 1e9) / row.requests);
  const queued = row.queueSeconds > row.seconds / 2 ? ` after ${each(row.queueSeconds)} in the disk’s queue` : '';
  return `, at ${each(row.seconds)} a ${row.operation === 'other' ? 'request' : row.operation}${queued}`;
}

function cpuSentences(split: TimeSplit, ways: Way[]): string[] {
  const [running, queued] = (['cpu', 'run-queue'] as const).map((kind) => {
    const own = ways.filter((way) => split.causes[way.cause].kind === kind);
    const seconds = secondsOf(own);
    // Less than this rounds to nothing.
    return seconds < split.seconds / 200
      ? null
      : { ...split.causes[own[0].cause], percent: formatPercent(seconds, split.seconds, 0) };
  });
  const functions = (running?.functions ?? [])
    .slice(0, MOST_NAMED)
    .map(({ info, share }) => `${markedName(displayName(info), info)} (${share.toFixed(0)}%)`);
  const holders = (queued?.heldBy ?? [])
    .slice(0, MOST_NAMED)
    .map(({ thread, seconds }) => `${thread ?? 'the idle task'} (${formatPercent(seconds, queued!.seconds, 0)})`);
  return [
    running && queued
      ? `That is ${running.percent} while ${running.thread} runs, and ${queued.percent} while it waits for a CPU.`
      : '',
    functions.length > 0 ? `The samples of ${running!.thread} are above all in ${formatList(functions)}.` : '',
    holders.length > 0 ? `While ${queued!.thread} queued, its CPU went to ${formatList(holders)}.` : '',
  ];
}
