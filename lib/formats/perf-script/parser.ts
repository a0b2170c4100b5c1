import { limit, limitExceeded } from '@/lib/base/limits';
import { UnreadLines } from '@/lib/base/lines';
import { isShellPrompt } from '../common/head';
import { parseSource, parseUntimed, parseWhat, parseWho, type FrameText, type SourceText, type What } from './fields';
import { scriptFrame, ScriptFrame } from './frames';
import { parseChainLine, shapeOf, type Layout } from './layout';
import { ScriptSamples, type EventRows, type Runner } from './samples';
import { findNewline, TimedLine } from './scan';
import { TextCache } from './text-cache';

const TAB = 9;
const SPACE = 32;
const HASH = 35;
/** The comments worth keeping are among the first. */
const MOST_COMMENTS = 5000;

/** The end of a sample's first line. `event` is null for perf's other records, such as those of `--show-mmap-events`. */
interface Subject {
  event: EventRows | null;
  leaf: ScriptFrame | null;
  lost: number;
  /** The line stops short of what the layout promises. */
  isCut: boolean;
}

interface UntimedHeading {
  runner: Runner;
  subject: Subject;
  period: number;
}

/** Reads blocks of lines. The usual line is recognised by its bytes; only one not seen before becomes a string. */
export class ScriptParser {
  readonly samples: ScriptSamples;
  readonly unread: UnreadLines;
  readonly comments: string[] = [];
  lostRecords = 0;
  private readonly timed = new TimedLine();
  private readonly chainLines = new TextCache<ScriptFrame | SourceText>();
  private readonly runners = new TextCache<Runner>();
  private readonly subjects = new TextCache<Subject>();
  private readonly untimedHeadings = new TextCache<UntimedHeading>();
  private readonly deepest = limit('stackDepth');
  private readonly isTimed: boolean;
  private block: Buffer = Buffer.alloc(0);
  private view: DataView = new DataView(new ArrayBuffer(0));
  private lineNumber = 0;

  // The sample being read.
  private event: EventRows | null = null;
  private runner: Runner | null = null;
  private timeNs = 0;
  private period = -1;
  private readonly chain: ScriptFrame[] = [];
  private depth = 0;
  private takesFrames = false;

  constructor(
    private readonly file: string,
    private readonly layout: Layout,
  ) {
    this.samples = new ScriptSamples(file);
    this.unread = new UnreadLines(file);
    this.isTimed = layout.heading === 'timed';
  }

  read(block: Buffer): void {
    const view = (this.view = new DataView(block.buffer, block.byteOffset, block.length));
    this.block = block;
    for (let start = 0; start < block.length;) {
      const newline = findNewline(view, start, block.length);
      let end = newline;
      while (end > start && block[end - 1] <= SPACE) end--;
      this.lineNumber++;
      if (end === start) this.endSample();
      else if (block[start] === TAB || !(this.isTimed && this.readTimedHeading(start, end)))
        this.readOtherLine(start, end);
      start = newline + 1;
    }
  }

  endSample(): void {
    if (this.event) this.samples.add(this.event, this.runner!, this.timeNs, this.period, this.chain, this.depth);
    this.event = null;
    this.depth = 0;
    this.takesFrames = false;
  }

  private text(start: number, end: number): string {
    return this.block.toString('utf8', start, end);
  }

  private beginSample(runner: Runner, { event, leaf }: Subject, period: number): void {
    this.event = event;
    this.runner = runner;
    this.period = period;
    this.takesFrames = leaf === null;
    if (leaf) this.chain[this.depth++] = leaf;
  }

  private readTimedHeading(start: number, end: number): boolean {
    const { timed, view, runners, subjects, samples } = this;
    if (!timed.scan(this.block, start, end) || this.block[start] === HASH) return false;
    this.endSample();
    const { whoEnd, whatStart } = timed;
    const subject =
      subjects.get(view, whatStart, end) ??
      subjects.set(view, whatStart, end, this.timedSubject(this.text(whatStart, end)));
    this.lostRecords += subject.lost;
    if (subject.isCut) this.unread.add(this.text(start, end), this.lineNumber);
    if (!subject.event) return true;
    const runner =
      runners.get(view, start, whoEnd) ??
      runners.set(view, start, whoEnd, samples.runner(parseWho(this.text(start, whoEnd))));
    this.timeNs = samples.timeOf(timed.seconds, timed.nanoseconds);
    this.beginSample(runner, subject, timed.period);
    return true;
  }

  private timedSubject(text: string): Subject {
    if (!/^\s*PERF_RECORD_/.test(text)) return this.subject(parseWhat(text));
    return { event: null, leaf: null, lost: Number(/_LOST lost (\d{1,15})/.exec(text)?.[1] ?? 0), isCut: false };
  }

  private subject({ event, frame }: What): Subject {
    const isCut = (frame !== null && !this.isWhole(frame)) || (event === null && this.layout.hasEvents);
    if (isCut) return { event: null, leaf: null, lost: 0, isCut };
    return { event: this.samples.event(event), leaf: frame && scriptFrame(frame, true), lost: 0, isCut };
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
        if (known) chainLines.set(view, start, end, known);
      }
      if (known && this.addToChain(known)) return;
    }
    if (!this.isTimed && this.block[start] !== TAB && this.readUntimedHeading(start, end)) return;

    const line = this.text(start, end);
    if (line.startsWith('#')) {
      if (this.comments.length < MOST_COMMENTS) this.comments.push(line);
    } else if (!/^\s*(PERF_RECORD_|ABI:\d|insn: |ilen: )/.test(line)) this.unread.add(line, this.lineNumber);
  }

  private parseChainText(line: string): ScriptFrame | SourceText | undefined {
    const source = parseSource(line);
    if (source) return source;
    const frame = this.takesFrames || this.layout.heading === 'none' ? parseChainLine(line) : null;
    return frame && this.isWhole(frame) ? scriptFrame(frame, this.layout.hasVirtualAddresses) : undefined;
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
      this.untimedHeadings.set(this.view, start, end, heading);
    }
    if (heading.subject.isCut) return false;
    this.endSample();
    this.beginSample(heading.runner, heading.subject, heading.period);
    return true;
  }
}
