// The resource in which most of other threads' waiting ends, leaving out idle waits.
import { group } from 'd3-array';
import { NONE } from '@/lib/profile/profile';
import { NO_FILTER } from '@/lib/query/filter';
import type { IndexedReport } from '@/lib/query/indexed-report';
import { Ending, endingsOf, UNKNOWN_REASONS, type Endings } from './endings';
import { followChains, START, type ChainVisitor, type Followed, type Piece } from './follow';
import { filterOfThreads, isCollectorThread, likeThreadsOf } from './like-threads';
import { Need } from './needs';
import { Sources } from './steps';
import { endOfTrace } from './stretches';
import { sumBy, Sums } from '../sums';
import { sumTimes, threadClocks, totalSeconds } from './thread-times';
import { choiceOf } from './time-split';

export interface Bottleneck {
  /** As in `TimeSplit.keys`. Ending.CPU stands for those threads' run queue too. */
  ending: number;
  source: number;
  /** The filter that selects the threads which feel it. */
  waiters: Record<string, string>;
  /** They asked for what they waited for. Otherwise they only stood ready for it, which may be all that they are for. */
  areAsking: boolean;
  /** The like threads that it holds up, `waiters` among them. The longest first. */
  heldUp: { name: string; seconds: number }[];
}

/** A burst that fills a shorter recording says little. */
const LEAST_SECONDS = 1;
/** The waiting that makes a bottleneck, in lengths of the trace. */
const LEAST_SCORE = 0.2;
/** Of the waiters' time. In a long queue of unlike threads, each holds up all the others, but for next to none of it. */
const LEAST_SHARE = 0.01;
/** What a wait counts for if it goes straight to a device, and so holds up only its own thread, or may be idleness. */
const WEAK_WEIGHT = 0.5;
/** Fewer waits than this for input or for a peer are a thread that stands by. */
const LEAST_WAITS = 10;
/** Threads that wait on a condition for unlike ones, and run for less of their time than this, only stand by. */
const LEAST_WORK = 0.1;
/** This only has to rank the causes, and runs for every report. */
const MOST_STEPS = 500_000;

/** How surely a wait was held up by what it ended in. */
const Proof = { BEHIND_THREAD: 0, DIRECT: 1, EXCHANGE: 2, INPUT: 3, CONDITION: 4 } as const;
const PROOF_COUNT = 5;
const ENDING_COUNT = 8;
/** Longer chains are not told apart. */
const MOST_HOPS = 7;
const STILL_ASLEEP = UNKNOWN_REASONS.indexOf('still-asleep');

/** Follows only the waits that are not idle. Its paths hold the last like threads, and how often those have changed. */
class HeldUpTime implements ChainVisitor {
  /** Nanoseconds by waiting thread, source, and ending with proof and hops. */
  readonly sums = new Sums();
  /** By thread. */
  readonly unknownNs: Float64Array;
  readonly waits: Int32Array;
  private readonly endings: Endings;
  private readonly groupOfThread: Int32Array;
  private readonly sources: Sources;
  private waiter = NONE;
  private latestWait = NONE;
  private need: number = Need.IDLE;

  constructor(report: IndexedReport) {
    this.unknownNs = new Float64Array(report.profile.threads.length);
    this.waits = new Int32Array(report.profile.threads.length);
    this.endings = endingsOf(report);
    this.groupOfThread = likeThreadsOf(report).ofThread;
    this.sources = new Sources(report);
  }

  wait(path: number, { thread, wait }: Piece): number {
    if (path === START) {
      this.waiter = thread;
      this.need = this.endings.need[wait];
      if (this.need === Need.IDLE) return NONE;
      // Several slices of the time can fall in one wait.
      if (wait !== this.latestWait) this.waits[thread]++;
      this.latestWait = wait;
    }
    return 1 + this.groupOfThread[thread] * (MOST_HOPS + 1) + this.hopsTo(path, thread);
  }

  endWait(path: number, piece: Piece, ending: number, source: number): void {
    this.end(path, piece, ending, source);
  }

  end(path: number, { thread, weightNs }: Piece, ending: number, source: number): void {
    if (ending === Ending.UNKNOWN) {
      if (source !== STILL_ASLEEP) this.unknownNs[path === START ? thread : this.waiter] += weightNs;
      return;
    }
    if (path === START) return;
    const isDirect = thread === this.waiter;
    const isBlocked = this.need === Need.BLOCKED;
    // Whoever feeds it was itself waiting for something to do.
    if (!isBlocked && (ending === Ending.TIMER || ending === Ending.NETWORK)) return;
    if (isDirect && ending === Ending.TIMER) return;
    let proof: number = this.need === Need.EXCHANGE ? Proof.EXCHANGE : Proof.INPUT;
    const isBehindLike = this.groupOfThread[thread] === this.groupOfThread[this.waiter];
    if (this.need === Need.CONDITION && !isBehindLike) proof = Proof.CONDITION;
    if (isDirect || isBlocked) proof = isDirect ? Proof.DIRECT : Proof.BEHIND_THREAD;
    const isDevice = ending === Ending.DISK || ending === Ending.NETWORK;
    const resource = isDevice ? this.sources.merged(ending, source) : this.groupOfThread[thread];
    const kind = ending === Ending.RUN_QUEUE ? Ending.CPU : ending;
    this.sums.add(
      this.waiter,
      resource,
      (this.hopsTo(path, thread) * PROOF_COUNT + proof) * ENDING_COUNT + kind,
      weightNs,
    );
  }

  private hopsTo(path: number, thread: number): number {
    if (path === START) return 0;
    const hops = (path - 1) % (MOST_HOPS + 1);
    const isSameGroup = (path - 1 - hops) / (MOST_HOPS + 1) === this.groupOfThread[thread];
    return isSameGroup ? hops : Math.min(MOST_HOPS, hops + 1);
  }
}

interface HeldUpPart {
  thread: number;
  ending: number;
  source: number;
  proof: number;
  hops: number;
  ns: number;
}

/** Like threads that one resource holds up. */
interface Waiters {
  name: string;
  /** The longest held up first. */
  threads: number[];
  ns: number;
  /** What part of their time `ns` is. */
  share: number;
  scoreNs: number;
  /** They asked for what they waited for, and did not only stand ready for it. */
  areAsking: boolean;
  /** How many other kinds of thread lie between them and the resource, on average. */
  hops: number;
}

/** Null where nothing holds threads up for long, or where the trace shows too little to say what does. */
export function bottleneckOf(report: IndexedReport): Bottleneck | null {
  return report.remember(findBottleneck);
}

function findBottleneck(report: IndexedReport): Bottleneck | null {
  const { profile } = report;
  const traceNs = endOfTrace(profile);
  if (!profile.tables.scheduler || traceNs < LEAST_SECONDS * 1e9) return null;
  const choice = choiceOf(report, NO_FILTER);
  choice.threads = choice.threads.filter((thread) => !isCollectorThread(profile, thread));
  const followed = followChains(report, choice, () => new HeldUpTime(report), MOST_STEPS);
  const parts = followed.visitor.sums.list().map(({ first: thread, second: source, third, value: ns }): HeldUpPart => {
    const rest = Math.floor(third / ENDING_COUNT);
    const hops = Math.floor(rest / PROOF_COUNT);
    return { thread, source, ending: third % ENDING_COUNT, proof: rest % PROOF_COUNT, hops, ns };
  });

  const { ofThread } = likeThreadsOf(report);
  const [worst] = [...group(parts, ({ ending, source }) => `${ending} ${source}`).values()]
    .map((own) => {
      const groups = [...group(own, ({ thread }) => ofThread[thread]).values()];
      const waiters = groups.map((alike) => weighWaiters(report, followed, alike)).filter(({ scoreNs }) => scoreNs > 0);
      return { ...own[0], waiters, scoreNs: sumBy(waiters, ({ scoreNs }) => scoreNs) };
    })
    .sort((a, b) => b.scoreNs - a.scoreNs);
  if (!worst || worst.scoreNs < traceNs * LEAST_SCORE) return null;
  const { threads, areAsking, share } = outermost(worst.waiters);
  if (share < LEAST_SHARE) return null;
  return {
    ending: worst.ending,
    source: worst.source,
    waiters: filterOfThreads(profile, threads),
    areAsking,
    heldUp: worst.waiters.sort((a, b) => b.ns - a.ns).map(({ name, ns }) => ({ name, seconds: ns / 1e9 })),
  };
}

function weighWaiters(
  report: IndexedReport,
  { visitor, isSparse }: Followed<HeldUpTime>,
  parts: HeldUpPart[],
): Waiters {
  const { waits, unknownNs } = visitor;
  const { ofThread, groups } = likeThreadsOf(report);
  const seen = parts.map(({ thread }) => thread);
  // The threads whose chains were followed to the end stand for their like.
  const unseen = isSparse ? groups[ofThread[seen[0]]].threads.filter((thread) => waits[thread] > 0) : [];
  const threads = [...new Set([...seen, ...unseen])];
  const nsOf = (proof: number): number => sumBy(parts, (part) => (part.proof === proof ? part.ns : 0));
  const ns = sumBy(parts, (part) => part.ns);
  const isRepeated = sumBy(threads, (thread) => waits[thread]) >= LEAST_WAITS;
  const directNs = isRepeated || parts[0].ending === Ending.DISK ? nsOf(Proof.DIRECT) : 0;
  const times = sumTimes(threads.map((thread) => threadClocks(report, NO_FILTER).timesOf(thread)));
  const conditionNs = times.runSeconds >= totalSeconds(times) * LEAST_WORK ? nsOf(Proof.CONDITION) : 0;
  // A pool that waits for work counts as one thread, however many it has.
  const fedNs = isRepeated ? (nsOf(Proof.EXCHANGE) + nsOf(Proof.INPUT) + conditionNs) / threads.length : 0;
  // What the trace does not show of their waits could be a larger cause.
  const isOutweighed = sumBy(threads, (thread) => unknownNs[thread]) >= ns;
  return {
    name: groups[ofThread[threads[0]]].name,
    threads,
    ns,
    share: ns / 1e9 / totalSeconds(times),
    scoreNs: isOutweighed ? 0 : nsOf(Proof.BEHIND_THREAD) + (directNs + fedNs) * WEAK_WEIGHT,
    areAsking: nsOf(Proof.INPUT) + nsOf(Proof.CONDITION) < ns / 2,
    hops: sumBy(parts, (part) => part.hops * part.ns) / ns,
  };
}

/** Of those that it holds up for long, the furthest from it: a server's clients sooner than the server. */
function outermost(all: Waiters[]): Waiters {
  const eachNs = ({ ns, threads }: Waiters): number => ns / threads.length;
  const [top] = all.toSorted((a, b) => b.scoreNs - a.scoreNs);
  const rank = ({ areAsking, hops }: Waiters): number => (areAsking ? MOST_HOPS + 1 : 0) + Math.round(hops);
  return all
    .filter((each) => each.ns >= top.ns / 2 || eachNs(each) >= eachNs(top) / 2)
    .filter((each) => each.ns >= top.ns / 20)
    .sort((a, b) => rank(b) - rank(a) || b.scoreNs - a.scoreNs)[0];
}
