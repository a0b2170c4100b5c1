import { NONE } from '@/lib/profile/profile';
import type { IndexedReport } from '@/lib/query/indexed-report';
import { CpuHolders } from './cpu-holders';
import { cpuTurnsOf } from './cpu-turns';
import { Ending, endingsOf } from './endings';
import { START, type ChainVisitor, type Piece } from './follow';
import { likeThreadsOf } from './like-threads';
import { Paths } from './paths';
import { Sources, Steps } from './steps';
import { stretchesOf, type Stretches } from './stretches';
import { Sums } from '../sums';
import { threadSamplesOf, type ThreadSamples } from './thread-samples';

const MOST_MOMENTS = 3;

/** One thread's time in a step. */
export interface Span {
  thread: number;
  row: number;
  fromNs: number;
  toNs: number;
}

/** The time that goes each way, and what shows each step. One walk serves the diagram and the flame graph. */
export class ChainSums implements ChainVisitor {
  readonly steps: Steps;
  /** Nanoseconds by a step and the stack that it slept in, or NONE. */
  readonly stackedSteps = new Sums();
  /** Through the numbers of `stackedSteps`. */
  readonly paths = new Paths({
    coarser: (stacked) => this.stepOf(stacked),
    furtherFrom: (stacked) => this.stackedSteps.add(this.steps.furtherFrom(this.stepOf(stacked)), NONE, 0, 0),
  });
  /** Nanoseconds by path, ending and source. */
  readonly ends = new Sums();
  /** Samples by a path that ends in running, and their stack. */
  readonly samples = new Sums();
  readonly holders: CpuHolders;
  /** By step: its longest spans, the longest first. */
  readonly longest: Span[][] = [];
  /** The chosen threads that had any time. */
  readonly chosen = new Set<number>();
  /** By step: how long a span must be to be among those. */
  private readonly lengthsToBeatNs: number[] = [];
  private latestChosen = NONE;
  private readonly sources: Sources;
  private readonly stretches: Stretches;
  private readonly threadSamples: ThreadSamples;
  private readonly stackOfWait: Int32Array;

  constructor(report: IndexedReport) {
    this.steps = new Steps(report);
    this.sources = new Sources(report);
    this.stretches = stretchesOf(report);
    this.holders = new CpuHolders(cpuTurnsOf(report), likeThreadsOf(report).ofThread);
    this.threadSamples = threadSamplesOf(report);
    this.stackOfWait = endingsOf(report).stack;
  }

  wait(path: number, piece: Piece): number {
    const step = this.steps.ofWait(piece);
    this.noteSpan(path, step, piece);
    return this.paths.through(path, this.stackedSteps.add(step, this.stackOfWait[piece.wait], 0, piece.weightNs));
  }

  endWait(path: number, piece: Piece, ending: number, source: number): void {
    this.ends.add(path, ending, this.sources.merged(ending, source), piece.weightNs);
  }

  end(path: number, piece: Piece, ending: number, source: number): void {
    const step = this.steps.ofEnding(piece, ending);
    this.noteSpan(path, step, piece);
    const whole = this.paths.through(path, this.stackedSteps.add(step, NONE, 0, piece.weightNs));
    this.ends.add(whole, ending, source, piece.weightNs);
    if (ending === Ending.CPU) this.threadSamples.count(piece, whole, this.samples);
    else if (ending === Ending.RUN_QUEUE) this.holders.noteWait(step, this.stretches.cpu[piece.row], piece);
  }

  /** `ends` and `samples` where stacks do not tell paths apart. The samples are by step. */
  withoutStacks(): { paths: Paths; ends: Sums; samples: Sums } {
    const { paths, pathOfOld } = this.paths.merged();
    const [ends, samples] = [new Sums(), new Sums()];
    for (const { first: path, second: ending, third: source, value } of this.ends.list()) {
      ends.add(pathOfOld[path], ending, source, value);
    }
    for (const { first: path, second: stack, value } of this.samples.list()) {
      samples.add(paths.lastStepOf(pathOfOld[path]), stack, 0, value);
    }
    return { paths, ends, samples };
  }

  private stepOf(stacked: number): number {
    return this.stackedSteps.at(stacked).first;
  }

  private noteSpan(path: number, step: number, piece: Piece): void {
    if (path === START && piece.thread !== this.latestChosen) this.chosen.add((this.latestChosen = piece.thread));
    while (step >= this.longest.length) {
      this.longest.push([]);
      this.lengthsToBeatNs.push(0);
    }
    if (piece.toNs - piece.fromNs > this.lengthsToBeatNs[step]) this.keepSpan(step, piece);
  }

  private keepSpan(step: number, { thread, row, fromNs, toNs }: Piece): void {
    const spans = this.longest[step];
    // Several threads can wait behind one stretch.
    const same = spans.findIndex((span) => span.row === row);
    if (same >= 0 && lengthOf(spans[same]) >= toNs - fromNs) return;
    spans[same >= 0 ? same : Math.min(spans.length, MOST_MOMENTS - 1)] = { thread, row, fromNs, toNs };
    spans.sort((a, b) => lengthOf(b) - lengthOf(a));
    if (spans.length === MOST_MOMENTS) this.lengthsToBeatNs[step] = lengthOf(spans[MOST_MOMENTS - 1]);
  }
}

function lengthOf({ fromNs, toNs }: Span): number {
  return toNs - fromNs;
}
