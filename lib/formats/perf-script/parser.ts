import { BytesCache } from '@/lib/base/bytes-cache';
import { limit, limitExceeded } from '@/lib/base/limits';
import { UnreadLines } from '@/lib/base/lines';
import { NONE, Space } from '@/lib/profile/profile';
import { isShellPrompt } from '../common/head';
import { BareSamples } from './bare-samples';
import { parseSource, parseUntimed, parseWhat, parseWho, type FrameText, type SourceText, type What } from './fields';
import type { Firing } from './firings';
import { ScriptFrame, ScriptFrames } from './frames';
import { KnownChains } from './known-chains';
import { parseChainLine, shapeOf, type Layout } from './layout';
import { Runners } from './runners';
import { ScriptSamples, type EventRows, type Runner } from './samples';
import { TimedLine } from './scan';
import { SimilarLines } from './similar-lines';
import { ScriptTrace } from './trace';

/** Of each kind. */
const CACHED_LINES = 2 ** 18;
/** A longer chain seldom recurs whole, and hashing it costs as much as that would save. */
const LONGEST_WHOLE_CHAIN = 1024;
/** In place of a cache's answer, and below them all. */
const NOT_ASKED = NONE - 1;

const TAB = 9;
const NEWLINE = 10;
const RETURN = 13;
const SPACE = 32;
const HASH = 35;
/** The comments worth keeping are among the first. */
const MOST_COMMENTS = 5000;

/** The end of a sample's first line. `event` is null for perf's other records, such as those of `--show-mmap-events`. */
interface Subject {
  event: EventRows | null;
  leaf: ScriptFrame | null;
  /** What a tracepoint's fields say. */
  firing?: Firing;
  /** The text of one of perf's other records, if it concerns the tables of events. */
  record?: string;
  lost: number;
  /** The line stops short of what the layout promises. */
  isCut: boolean;
}

interface UntimedHeading {
  runner: Runner;
  subject: Subject;
  period: number;
}

function isBlankLine(block: Buffer, start: number): boolean {
  return block[start] === NEWLINE || (block[start] === RETURN && block[start + 1] === NEWLINE);
}

/** Reads blocks of lines. The usual line is recognised by its bytes; only one not seen before becomes a string. */
export class ScriptParser {
  readonly samples: ScriptSamples;
  readonly trace: ScriptTrace;
  readonly unread: UnreadLines;
  readonly comments: string[] = [];
  lostRecords = 0;
  private readonly frames = new ScriptFrames();
  private readonly timed = new TimedLine();
  private readonly chainLines = new BytesCache<ScriptFrame | SourceText>(CACHED_LINES);
  private readonly similarChainLines = new SimilarLines<ScriptFrame>(CACHED_LINES);
  /** By the text of a whole chain: twice its stack, plus one for a leaf in the kernel. */
  private readonly wholeChains = new KnownChains(CACHED_LINES);
  /** By the text of all frames but the leaf, which recurs more often: their stack. */
  private readonly callerChains = new KnownChains(CACHED_LINES);
  private readonly bare = new BareSamples(CACHED_LINES);
  private readonly runners: Runners;
  private readonly subjects = new BytesCache<Subject>(CACHED_LINES);
  private readonly similarSubjects = new SimilarLines<Subject>(CACHED_LINES);
  private readonly untimedHeadings = new BytesCache<UntimedHeading>(CACHED_LINES);
  private readonly deepest = limit('stackDepth');
  private readonly isTimed: boolean;
  private block: Buffer = Buffer.alloc(0);
  private view: DataView = new DataView(new ArrayBuffer(0));
  private lineNumber = 0;
  /** Where in the block the blank line is that was found last, and the number of the line above it. */
  private chainEnd = 0;
  private lastChainLine = 0;

  // The sample being read.
  private event: EventRows | null = null;
  private firing: Firing | undefined;
  private runner: Runner | null = null;
  private timeNs = 0;
  private period = -1;
  private readonly chain: ScriptFrame[] = [];
  private depth = 0;
  private takesFrames = false;
  /** The frame on its first line, unless that line means something else in each process or tells of a tracepoint. */
  private bareLeaf: ScriptFrame | null = null;
  private leafLineNumber = 0;
  /** Whether `chainEnd` was sought from its own lines, and those may be remembered. */
  private ownsChainEnd = false;
  /** What `wholeChains` and `callerChains` said of it. */
  private knownChain = NOT_ASKED;
  private knownCallers = NOT_ASKED;

  constructor(
    private readonly file: string,
    private readonly layout: Layout,
  ) {
    this.samples = new ScriptSamples(file);
    this.runners = new Runners(this.samples, CACHED_LINES);
    this.trace = new ScriptTrace(this.samples.tasks, this.comments);
    this.unread = new UnreadLines(file);
    this.isTimed = layout.heading === 'timed';
  }

  read(block: Buffer): void {
    this.view = new DataView(block.buffer, block.byteOffset, block.length);
    this.block = block;
    this.chainEnd = 0;
    this.ownsChainEnd = false;
    for (let start = 0; start < block.length;) {
      if (this.takesFrames && this.depth <= 1 && block[start] === TAB) start = this.skipKnownLines(start);
      const newline = block[start] === NEWLINE ? start : block.indexOf(NEWLINE, start);
      let end = newline;
      while (end > start && block[end - 1] <= SPACE) end--;
      this.lineNumber++;
      if (end === start) this.endSample(start === this.chainEnd);
      else if (block[start] === TAB || !(this.isTimed && this.readTimedHeading(start, end)))
        this.readOtherLine(start, end);
      start = newline + 1;
    }
  }

  /** `isAtChainEnd`: all the text up to `chainEnd` has been read. */
  endSample(isAtChainEnd = false): void {
    const { event, runner } = this;
    if (event && runner) this.addSample(event, runner, isAtChainEnd && this.ownsChainEnd);
    this.event = this.bareLeaf = null;
    this.knownChain = this.knownCallers = NOT_ASKED;
    this.depth = 0;
    this.takesFrames = this.ownsChainEnd = false;
  }

  private addSample(event: EventRows, runner: Runner, mayRemember: boolean): void {
    const { chain, depth, knownChain, samples } = this;
    let stack: number = NONE;
    let leafSpace: number | null = null;
    if (knownChain >= 0) {
      stack = knownChain >> 1;
      leafSpace = knownChain & 1 ? Space.KERNEL : Space.USER;
    } else if (depth > 0) {
      stack = samples.stacks.stackOf(chain, depth, runner.process, Math.max(NONE, this.knownCallers));
      leafSpace = chain[0].space;
      if (depth === 1 && chain[0] === this.bareLeaf) this.bare.remember(event, stack, leafSpace);
      if (mayRemember) this.rememberChain(stack, chain[0]);
    }
    samples.add(event, runner, this.timeNs, this.period, stack, leafSpace);
    const hasChain = this.takesFrames && stack !== NONE;
    if (hasChain) event.hasChains = true;
    if (event.isTracepoint) this.trace.add(this.firing, runner, this.timeNs, hasChain ? stack : NONE);
  }

  private rememberChain(stack: number, leaf: ScriptFrame): void {
    const { callers, callersNeedProcess } = this.samples.stacks;
    const { knownCallers, callerChains } = this;
    if (knownCallers === NONE && callers !== NONE) callerChains.remember(callers, callersNeedProcess);
    if (this.knownChain !== NONE) return;
    const needsProcess = leaf.needsProcess || (knownCallers >= 0 ? callerChains.needsProcess : callersNeedProcess);
    this.wholeChains.remember(stack * 2 + Number(leaf.space === Space.KERNEL), needsProcess);
  }

  /** At a chain's first or second line. Returns where to read on: at the blank line below it, if the rest is known. */
  private skipKnownLines(start: number): number {
    if (!this.event) return start;
    if (start >= this.chainEnd) this.findChainEnd(start);
    if (!this.ownsChainEnd) return start;
    const { view, chainEnd } = this;
    const { process } = this.runner!;
    let known: number = NONE;
    if (this.depth === 0) {
      if (this.knownChain === NOT_ASKED && chainEnd - start <= LONGEST_WHOLE_CHAIN)
        known = this.knownChain = this.wholeChains.find(view, start, chainEnd, 0, process);
    } else if (this.lineNumber === this.leafLineNumber && !this.chain[0].isInlined) {
      known = this.knownCallers = this.callerChains.find(view, start, chainEnd, this.chain[0].space, process);
    }
    if (known === NONE) return start;
    this.lineNumber = this.lastChainLine;
    return chainEnd;
  }

  private findChainEnd(start: number): void {
    const { block } = this;
    let end = start;
    let lines = 0;
    for (; end < block.length && !isBlankLine(block, end); lines++) end = block.indexOf(NEWLINE, end) + 1;
    this.chainEnd = end;
    this.lastChainLine = this.lineNumber + lines;
    this.ownsChainEnd = end < block.length;
  }

  private text(start: number, end: number): string {
    return this.block.toString('utf8', start, end);
  }

  private beginSample(runner: Runner, { event, leaf, firing }: Subject, period: number): void {
    this.firing = firing;
    this.event = event;
    this.runner = runner;
    this.period = period;
    this.takesFrames = leaf === null;
    if (leaf) this.chain[this.depth++] = leaf;
  }

  private readTimedHeading(start: number, end: number): boolean {
    const { timed, view, bare, samples } = this;
    if (!timed.scan(this.block, start, end) || this.block[start] === HASH) return false;
    this.endSample();
    const { whoEnd, whatStart } = timed;
    if (bare.find(view, whatStart, end)) {
      const timeNs = samples.timeOf(timed.seconds, timed.nanoseconds);
      samples.add(bare.event, this.runnerAt(start, whoEnd), timeNs, timed.period, bare.stack, bare.space);
      return true;
    }
    const subject = this.subjectAt(whatStart, end);
    this.lostRecords += subject.lost;
    if (subject.isCut) this.unread.add(this.text(start, end), this.lineNumber);
    if (!subject.event && !subject.record) return true;
    const runner = this.runnerAt(start, whoEnd);
    this.timeNs = samples.timeOf(timed.seconds, timed.nanoseconds);
    if (subject.record) this.trace.addRecord(subject.record, runner, this.timeNs);
    else this.beginSample(runner, subject, timed.period);
    if (!subject.event?.isTracepoint && !subject.leaf?.needsProcess) this.bareLeaf = subject.leaf;
    return true;
  }

  private runnerAt(start: number, end: number): Runner {
    return this.runners.at(this.block, this.view, start, end);
  }

  private subjectAt(start: number, end: number): Subject {
    const { subjects, similarSubjects } = this;
    const known = subjects.get(this.view, start, end);
    if (known) return known;
    // `bare` is about to remember this line, so `subjects` need not.
    const similar = similarSubjects.find(this.block, start, end);
    if (similar) return { event: similar.event, leaf: similarSubjects.moved(similar.leaf!), lost: 0, isCut: false };
    const subject = subjects.set(this.timedSubject(this.text(start, end)));
    if (subject.leaf && !subject.event?.isTracepoint) similarSubjects.remember(subject, subject.leaf);
    return subject;
  }

  private timedSubject(text: string): Subject {
    if (/^\s*PERF_RECORD_/.test(text)) {
      const lost = Number(/_LOST lost (\d{1,15})/.exec(text)?.[1] ?? 0);
      const isUsed = lost > 0 || text.includes('_SWITCH') || (!this.trace.isEmpty && text.includes('_EXIT('));
      return { event: null, leaf: null, record: isUsed ? text : undefined, lost, isCut: false };
    }
    const what = parseWhat(text);
    const subject = this.subject(what);
    if (!subject.event?.isTracepoint) return subject;
    const firing = this.trace.parse(what.event!, text.slice(text.indexOf(what.event!) + what.event!.length + 1).trim());
    // A line whose fields cannot be read is still a sample.
    return firing === null ? { ...subject, isCut: true } : { ...subject, firing };
  }

  private subject({ event, frame }: What): Subject {
    const isCut = (frame !== null && !this.isWhole(frame)) || (event === null && this.layout.hasEvents);
    if (isCut) return { event: null, leaf: null, lost: 0, isCut };
    return { event: this.samples.event(event), leaf: frame && this.frames.frameOf(frame, true), lost: 0, isCut };
  }

  private isWhole(frame: FrameText): boolean {
    return frame.object !== null || !this.layout.hasObjects;
  }

  private readOtherLine(start: number, end: number): void {
    const { view, chainLines, layout } = this;
    if (this.takesFrames || this.depth > 0 || layout.heading === 'none') {
      let known = chainLines.get(view, start, end);
      if (known === undefined) {
        known = this.readChainLine(start, end);
        if (known) chainLines.set(known);
      }
      if (known && this.addToChain(known)) return;
    }
    if (!this.isTimed && this.block[start] !== TAB && this.readUntimedHeading(start, end)) return;

    // A chain with a line to report must be read again each time.
    this.ownsChainEnd = false;
    const line = this.text(start, end);
    if (line.startsWith('#')) {
      if (this.comments.length < MOST_COMMENTS) this.comments.push(line);
    } else if (!/^\s*(PERF_RECORD_|ABI:\d|insn: |ilen: )/.test(line)) this.unread.add(line, this.lineNumber);
  }

  private readChainLine(start: number, end: number): ScriptFrame | SourceText | undefined {
    const { block, similarChainLines } = this;
    if (!this.takesFrames || block[start] !== TAB) return this.parseChainText(this.text(start, end));
    const similar = similarChainLines.find(block, start, end);
    if (similar) return similarChainLines.moved(similar);
    const parsed = this.parseChainText(this.text(start, end));
    if (parsed instanceof ScriptFrame) similarChainLines.remember(parsed, parsed);
    return parsed;
  }

  private parseChainText(line: string): ScriptFrame | SourceText | undefined {
    const source = parseSource(line);
    if (source) return source;
    const frame = this.takesFrames || this.layout.heading === 'none' ? parseChainLine(line) : null;
    return frame && this.isWhole(frame) ? this.frames.frameOf(frame, this.layout.hasVirtualAddresses) : undefined;
  }

  private addToChain(known: ScriptFrame | SourceText): boolean {
    const { chain } = this;
    if (!(known instanceof ScriptFrame)) {
      if (this.depth > 0) chain[this.depth - 1] = chain[this.depth - 1].withSource(known);
      return this.depth > 0;
    }
    if (!this.takesFrames) {
      if (this.layout.heading !== 'none') return false;
      this.beginSample(this.samples.runner(parseWho('')), this.subject({ event: null, frame: null }), -1);
    }
    if (this.depth === this.deepest) throw limitExceeded('stackDepth', this.file);
    if (this.depth === 0) this.leafLineNumber = this.lineNumber;
    chain[this.depth++] = known;
    return true;
  }

  private readUntimedHeading(start: number, end: number): boolean {
    let heading = this.untimedHeadings.get(this.view, start, end);
    if (!heading) {
      const line = this.text(start, end);
      if (line.startsWith('#') || line.includes('PERF_RECORD_') || isShellPrompt(line)) return false;
      const fields = parseUntimed(line);
      if (shapeOf(fields) !== this.layout.heading) return false;
      heading = { runner: this.samples.runner(fields), subject: this.subject(fields), period: fields.period };
      this.untimedHeadings.set(heading);
    }
    if (heading.subject.isCut) return false;
    this.endSample();
    this.beginSample(this.samples.current(heading.runner), heading.subject, heading.period);
    return true;
  }
}
