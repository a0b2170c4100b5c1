// The walk along wait chains. A sleep that another thread ended is charged to that thread's own time over the same span.
import { NONE } from '@/lib/profile/profile';
import type { IndexedReport } from '@/lib/query/indexed-report';
import { Bookmarks } from './bookmarks';
import { Ending, endingsOf, UNKNOWN_REASONS, type Endings } from './endings';
import { Status, stretchAt, stretchesOf, wakeupOf, type Stretches } from './stretches';
import { sumBy } from '../sums';

/** The part of a stretch that the walk is at. One object serves the whole walk, so nothing may keep it. */
export interface Piece {
  thread: number;
  row: number;
  /** As in `Stretches.wait`. */
  wait: number;
  fromNs: number;
  toNs: number;
  /** How much of the chosen threads' time it stands for. */
  weightNs: number;
}

/** Sums what a walk finds. A `path` is any number by which it tells apart the ways that lead to a piece. */
export interface ChainVisitor {
  /** A wait on the way. Returns the path that goes on through it, or NONE to leave it out. */
  wait(path: number, piece: Piece): number;
  /** The wait that `path` has just gone through leads to no thread. `ending` and `source` are as in Endings. */
  endWait(path: number, piece: Piece, ending: number, source: number): void;
  /** A piece that is no wait: the thread runs, queues, or is not seen. */
  end(path: number, piece: Piece, ending: number, source: number): void;
}

/** The path of the chosen threads' own time. */
export const START = 0;

export interface Choice {
  threads: number[];
  fromNs: number;
  toNs: number;
  /** A flag for each CPU, for the chosen threads' own time. Null for all. */
  cpus: Uint8Array | null;
}

/**
 * A large trace has millions of steps, and threads that queue behind one another each wait for all those ahead.
 * Past this many, only slices of each thread's time are followed, evenly spread, and stand for the rest.
 */
const MOST_STEPS = 1_000_000;
/** After this share of the steps that it may take, a walk can tell whether it will need more. */
const TRIAL_SHARE = 0.05;
const SLICES = 32;
/** A walk follows one part in `thinning` of the time. */
const THINNING_FACTOR = 4;
const MOST_THINNING = THINNING_FACTOR ** 6;
/**
 * However short a slice is, its chain goes through every thread ahead in a queue. So of the chains that go through this
 * many threads, a walk follows one in `sparseness` further, which stands for the rest.
 */
const DEEP_CHAIN = 8;
/** With this many steps for each thread of the trace, hundreds of chains are followed through a queue of them all. */
const DEEP_STEPS_A_THREAD = 128;
const GOLDEN_RATIO = 0.618034;

interface Sampling {
  thinning: number;
  sparseness: number;
}

export interface Followed<Visitor> {
  visitor: Visitor;
  /** It saw only slices of the time. */
  isEstimate: boolean;
  /** It saw the ends of only some deep chains, and so of only some threads' waits. */
  isSparse: boolean;
}

/** Shows a visitor all the chosen time, or as much of it as takes about `mostSteps`. */
export function followChains<Visitor extends ChainVisitor>(
  report: IndexedReport,
  choice: Choice,
  newVisitor: () => Visitor,
  mostSteps = MOST_STEPS,
): Followed<Visitor> {
  for (let sampling: Sampling = { thinning: 1, sparseness: 1 }; ;) {
    const visitor = newVisitor();
    const walk = new Walk(report, visitor, choice, sampling, mostSteps);
    if (choice.threads.every((thread) => walk.followThread(thread))) {
      return { visitor, isEstimate: sampling.thinning > 1, isSparse: sampling.sparseness > 1 };
    }
    sampling = walk.coarserSampling()!;
  }
}

const MISSING_RECORDS = UNKNOWN_REASONS.indexOf('missing-records');
const BEFORE_FIRST_RECORD = UNKNOWN_REASONS.indexOf('before-first-record');

class Walk {
  private readonly stretches: Stretches;
  private readonly endings: Endings;
  private readonly bookmarks: Bookmarks;
  private readonly piece: Piece = { thread: 0, row: 0, wait: 0, fromNs: 0.5, toNs: 0.5, weightNs: 0.5 };
  /** The wakers' spans that are still to be split: thread, from, to, path, wakeup and depth in turn. Chains outgrow the call stack. */
  private readonly pending: number[] = [];
  /** How many threads the chain has gone through before the one that is being visited. */
  private depth = 0;
  private deepChains = 0;
  private sliceStartNs = -Infinity;
  /** The steps that thinner slices would save, and the deep ones at a slice's start, which they would not. */
  private steps = 0;
  private deepSteps = 0;
  private readonly mostDeepSteps: number;
  /** The chosen threads' own stretches, on any CPU: so far, and about how many there will be. */
  private ownSteps = 0;
  private readonly allOwnSteps: number;

  constructor(
    report: IndexedReport,
    private readonly visitor: ChainVisitor,
    private readonly choice: Choice,
    private readonly sampling: Sampling,
    private readonly mostSteps: number,
  ) {
    const { length } = report.profile.threads;
    this.stretches = stretchesOf(report);
    this.endings = endingsOf(report);
    this.bookmarks = new Bookmarks(this.stretches.startNs, length);
    this.mostDeepSteps = Math.max(mostSteps, DEEP_STEPS_A_THREAD * length);
    const rowAt = (thread: number, timeNs: number): number => stretchAt(this.stretches, thread, timeNs);
    const rows = sumBy(choice.threads, (thread) => rowAt(thread, choice.toNs) - rowAt(thread, choice.fromNs));
    this.allOwnSteps = rows / sampling.thinning + (sampling.thinning > 1 ? choice.threads.length * SLICES : 0);
  }

  /** What to try next if this walk is bound to take too many steps, and otherwise null. */
  coarserSampling(): Sampling | null {
    const { steps, deepSteps, mostSteps } = this;
    if (steps + deepSteps <= mostSteps * TRIAL_SHARE) return null;
    const { thinning, sparseness } = this.sampling;
    const toWhole = Math.max(1, this.allOwnSteps / this.ownSteps);
    if (deepSteps * toWhole > this.mostDeepSteps) return { thinning, sparseness: sparseness * THINNING_FACTOR };
    const mustThin = steps * toWhole > mostSteps && thinning < MOST_THINNING;
    return mustThin ? { thinning: thinning * THINNING_FACTOR, sparseness } : null;
  }

  /** False once it is bound to take too many steps. */
  followThread(thread: number): boolean {
    const { choice } = this;
    const { thinning } = this.sampling;
    const { first, end, startNs, status } = this.stretches;
    const isAbsent = (row: number): number => Number(status[row] === Status.ABSENT);
    const fromNs = Math.max(choice.fromNs, startNs[first[thread] + isAbsent(first[thread])]);
    const toNs = Math.min(choice.toNs, startNs[end[thread] - isAbsent(end[thread] - 1)]);
    if (fromNs >= toNs) return true;
    if (thinning === 1) return this.followSpan(thread, fromNs, toNs);
    const periodNs = (toNs - fromNs) / SLICES;
    const sliceNs = periodNs / thinning;
    for (let slice = 0; slice < SLICES; slice++) {
      // Each slice lies elsewhere in its period, so that none keeps time with the workload.
      const offsetNs = (periodNs - sliceNs) * (((thread + slice) * GOLDEN_RATIO) % 1);
      const sliceStartNs = (this.sliceStartNs = fromNs + slice * periodNs + offsetNs);
      if (!this.followSpan(thread, sliceStartNs, sliceStartNs + sliceNs)) return false;
    }
    return true;
  }

  private followSpan(thread: number, fromNs: number, toNs: number): boolean {
    const { end, startNs, status, cpu } = this.stretches;
    const { pending } = this;
    const { cpus } = this.choice;
    for (let row = stretchAt(this.stretches, thread, fromNs); row < end[thread] && startNs[row] < toNs; row++) {
      this.ownSteps++;
      if (status[row] === Status.ABSENT || (cpus && !cpus[cpu[row]])) continue;
      this.depth = 0;
      this.visit(thread, row, fromNs, toNs, START, Infinity);
      // One long wait in a queue can take more steps than all the rest.
      while (pending.length > 0 && (this.steps <= this.mostSteps || !this.coarserSampling())) this.splitPending();
      if (this.coarserSampling()) return false;
    }
    return true;
  }

  private splitPending(): void {
    const { pending, stretches } = this;
    this.depth = pending.pop()! | 0;
    const wakeup = pending.pop()!;
    const path = pending.pop()! | 0;
    const toNs = pending.pop()!;
    const fromNs = pending.pop()!;
    const thread = pending.pop()! | 0;
    const end = stretches.end[thread];
    const first = this.bookmarks.find(thread, stretches.first[thread], end, fromNs);
    for (let row = first; row < end && stretches.startNs[row] < toNs; row++) {
      this.visit(thread, row, fromNs, toNs, path, wakeup);
    }
  }

  /** `gaveWakeup` is the scheduler's row in which this thread woke the one before it in the chain. */
  private visit(thread: number, row: number, fromNs: number, toNs: number, path: number, gaveWakeup: number): void {
    const { piece, visitor, stretches, endings } = this;
    piece.thread = thread;
    piece.row = row;
    piece.fromNs = Math.max(fromNs, stretches.startNs[row]);
    piece.toNs = Math.min(toNs, stretches.startNs[row + 1]);
    if (piece.toNs <= piece.fromNs) return;
    const { thinning, sparseness } = this.sampling;
    const isDeep = this.depth >= DEEP_CHAIN;
    piece.weightNs = (piece.toNs - piece.fromNs) * thinning * (isDeep ? sparseness : 1);
    if (piece.fromNs > this.sliceStartNs) this.steps++;
    else if (isDeep) this.deepSteps++;

    const status = stretches.status[row];
    const wait = (piece.wait = stretches.wait[row]);
    const wakeup = wakeupOf(stretches, row);
    if (status === Status.RUNNING) visitor.end(path, piece, Ending.CPU, NONE);
    else if (status === Status.QUEUED) visitor.end(path, piece, Ending.RUN_QUEUE, NONE);
    // A thread that wakes another while it seems asleep was woken unseen. Stopping here also ends every cycle.
    else if (status === Status.UNKNOWN || wakeup >= gaveWakeup)
      visitor.end(path, piece, Ending.UNKNOWN, MISSING_RECORDS);
    else if (wait === NONE) visitor.end(path, piece, Ending.UNKNOWN, BEFORE_FIRST_RECORD);
    else {
      const next = visitor.wait(path, piece);
      if (next === NONE) return;
      if (endings.ending[wait] !== Ending.THREAD)
        visitor.endWait(next, piece, endings.ending[wait], endings.source[wait]);
      else if (this.depth + 1 !== DEEP_CHAIN || this.takesDeepChain())
        this.pending.push(endings.source[wait], piece.fromNs, piece.toNs, next, wakeup, this.depth + 1);
    }
  }

  /** Evenly spread, and in step with no slices. Not always the first, which alone can be too long for a trial. */
  private takesDeepChain(): boolean {
    return ((++this.deepChains * GOLDEN_RATIO) % 1) * this.sampling.sparseness < 1;
  }
}
