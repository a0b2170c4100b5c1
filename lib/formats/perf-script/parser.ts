import { BytesCache } from '@/lib/base/bytes-cache';
import { limit, limitExceeded } from '@/lib/base/limits';
import { UnreadLines } from '@/lib/base/lines';
import { NONE } from '@/lib/profile/profile';
import { isShellPrompt } from '../common/head';
import { BareSamples } from './bare-samples';
import { parseSource, parseUntimed, parseWhat, parseWho, type FrameText, type SourceText, type What } from './fields';
import type { Firing } from './firings';
import { ScriptFrame, ScriptFrames } from './frames';
import { parseChainLine, shapeOf, type Layout } from './layout';
import { ScriptSamples, type EventRows, type Runner } from './samples';
import { findNewline, TimedLine } from './scan';
import { ScriptTrace } from './trace';

/** Of each kind. */
const CACHED_LINES = 2 ** 18;

const TAB = 9;
const RETURN = 13;
const SPACE = 32;
const HASH = 35;
const BLANK_LINE = Buffer.from('\n\n');
const WINDOWS_BLANK_LINE = Buffer.from('\n\r\n');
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

/** The stack that some lines stand for. Nameless addresses make it another in each process. */
interface Callers {
  stack: number;
  byProcess: Map<number, number> | null;
  lines: number;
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
  /** By the text of all frames but the leaf, which is the part that recurs. */
  private readonly callerStacks = new BytesCache<Callers>(CACHED_LINES);
  private readonly bare = new BareSamples(CACHED_LINES);
  private readonly runners = new BytesCache<Runner>(CACHED_LINES);
  private readonly subjects = new BytesCache<Subject>(CACHED_LINES);
  private readonly untimedHeadings = new BytesCache<UntimedHeading>(CACHED_LINES);
  private readonly deepest = limit('stackDepth');
  private readonly isTimed: boolean;
  private block: Buffer = Buffer.alloc(0);
  private view: DataView = new DataView(new ArrayBuffer(0));
  private lineNumber = 0;
  /** Where in the block the blank line is that was found last. */
  private chainEnd = 0;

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
  /** The stack of its callers where their text was known; else those to remember it in, if any. */
  private knownCallers = NONE;
  private newCallers: Callers | null = null;

  constructor(
    private readonly file: string,
    private readonly layout: Layout,
  ) {
    this.samples = new ScriptSamples(file);
    this.trace = new ScriptTrace(this.samples.tasks, this.comments);
    this.unread = new UnreadLines(file);
    this.isTimed = layout.heading === 'timed';
  }

  read(block: Buffer): void {
    const view = (this.view = new DataView(block.buffer, block.byteOffset, block.length));
    this.block = block;
    this.chainEnd = 0;
    for (let start = 0; start < block.length;) {
      if (this.depth === 1 && this.takesFrames && block[start] === TAB) start = this.skipKnownCallers(start);
      const newline = findNewline(view, start, block.length);
      let end = newline;
      while (end > start && block[end - 1] <= SPACE) end--;
      this.lineNumber++;
      if (end === start) this.endSample(start === this.chainEnd);
      else if (block[start] === TAB || !(this.isTimed && this.readTimedHeading(start, end)))
        this.readOtherLine(start, end);
      start = newline + 1;
    }
  }

  /** `isAtChainEnd`: all the text that `newCallers` stands for has gone into this sample. */
  endSample(isAtChainEnd = false): void {
    const { event, runner, chain, depth, newCallers, samples } = this;
    if (event && runner) {
      const { stacks } = samples;
      const stack = stacks.stackOf(chain, depth, runner.process, this.knownCallers);
      samples.add(event, runner, this.timeNs, this.period, stack, depth > 0 ? chain[0].space : null);
      if (depth === 1 && chain[0] === this.bareLeaf) this.bare.remember(event, stack, chain[0].space);
      const hasChain = this.takesFrames && depth > 0;
      if (hasChain) event.hasChains = true;
      if (event.isTracepoint) this.trace.add(this.firing, runner, this.timeNs, hasChain ? stack : NONE);
      if (newCallers && isAtChainEnd) {
        newCallers.lines = this.lineNumber - this.leafLineNumber - 1;
        if (stacks.callersNeedProcess) (newCallers.byProcess ??= new Map()).set(runner.process, stacks.callers);
        else newCallers.stack = stacks.callers;
      }
    }
    this.event = this.newCallers = this.bareLeaf = null;
    this.knownCallers = NONE;
    this.depth = 0;
    this.takesFrames = false;
  }

  /** At the line after a leaf. Returns where to read on: at the blank line below the chain, if its callers are known. */
  private skipKnownCallers(start: number): number {
    const { block, view, callerStacks } = this;
    const leaf = this.chain[0];
    if (!this.event || leaf.isInlined || this.lineNumber !== this.leafLineNumber) return start;
    if (start < this.chainEnd) return start;
    const blankAt = block.indexOf(block[start - 2] === RETURN ? WINDOWS_BLANK_LINE : BLANK_LINE, start);
    const end = (this.chainEnd = blankAt < 0 ? Infinity : blankAt + 1);
    if (blankAt < 0) return start;
    const callers =
      callerStacks.get(view, start, end, leaf.space) ?? callerStacks.set({ stack: NONE, byProcess: null, lines: 0 });
    this.knownCallers = callers.byProcess?.get(this.runner!.process) ?? callers.stack;
    if (this.knownCallers === NONE) {
      this.newCallers = callers;
      return start;
    }
    this.lineNumber += callers.lines;
    return end;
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
    const { timed, view, bare, subjects, samples } = this;
    if (!timed.scan(this.block, start, end) || this.block[start] === HASH) return false;
    this.endSample();
    const { whoEnd, whatStart } = timed;
    if (bare.find(view, whatStart, end)) {
      const timeNs = samples.timeOf(timed.seconds, timed.nanoseconds);
      samples.add(bare.event, this.runnerAt(start, whoEnd), timeNs, timed.period, bare.stack, bare.space);
      return true;
    }
    const subject = subjects.get(view, whatStart, end) ?? subjects.set(this.timedSubject(this.text(whatStart, end)));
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
    const { runners, samples } = this;
    return runners.get(this.view, start, end) ?? runners.set(samples.runner(parseWho(this.text(start, end))));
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
        known = this.parseChainText(this.text(start, end));
        if (known) chainLines.set(known);
      }
      if (known && this.addToChain(known)) return;
    }
    if (!this.isTimed && this.block[start] !== TAB && this.readUntimedHeading(start, end)) return;

    // A chain with a line to report must be read again each time.
    this.newCallers = null;
    const line = this.text(start, end);
    if (line.startsWith('#')) {
      if (this.comments.length < MOST_COMMENTS) this.comments.push(line);
    } else if (!/^\s*(PERF_RECORD_|ABI:\d|insn: |ilen: )/.test(line)) this.unread.add(line, this.lineNumber);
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
    this.beginSample(heading.runner, heading.subject, heading.period);
    return true;
  }
}
