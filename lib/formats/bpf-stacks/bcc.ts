import { limit, limitExceeded } from '@/lib/base/limits';
import type { UnreadLines } from '@/lib/base/lines';
import { OFF_CPU } from '@/lib/profile/event-names';
import { isShellPrompt } from '../common/head';
import { isDivider } from '../common/placeholders';
import { areOffCpu, FrameLines, parseFigure, type PrintedStack, type Printout, type Summary } from './printed';

type Measure = Omit<Summary, 'stacks'>;

interface Line {
  text: string;
  number: number;
  indent: number;
}

const SAMPLES: Measure = { event: 'cpu-clock', weightUnit: null, scale: 1 };
const WAITING: Measure = { event: OFF_CPU, weightUnit: 'nanoseconds', scale: 1000 };
/** wakeuptime charges a thread's wait to the stack that ended it. */
const WAKING: Measure = { ...WAITING, event: 'waking' };
const MEMORY: Measure = { event: 'outstanding memory', weightUnit: 'bytes', scale: 1 };

const BANNERS: [RegExp, (match: RegExpExecArray) => Measure][] = [
  [/^Sampling at (?:\d+ Hertz|every \d+ events) of /, () => SAMPLES],
  [/^Tracing (?:off-CPU time \(us\) of |blocked time \(us\) by .* off-CPU and waker)/, () => WAITING],
  [/^Tracing blocked time \(us\) by kernel stack/, () => WAKING],
  [
    /^Tracing \d+ functions for "(.*)"\.\.\./,
    ([, name]) => ({ event: `calls of ${name}`, weightUnit: null, scale: 1 }),
  ],
  [/^\[[\d:]+\] Top \d+ stacks with outstanding allocations:/, () => MEMORY],
];

/** The line between a stack and its figure: `- comm (pid)`, or stackcount's `comm [pid]`. */
export const TASK_LINE = /^-\s(.*) \((\d+)\)$/;
const COUNTED_TASK_LINE = /^(.*) \[(\d+)\]$/;
const WAKE_LINE = /^(waker|target):\s+(\S.*?)(?: (\d+))?$/;
const ALLOCATIONS = /^(\d+) bytes in (\d+) allocations from stack$/;
const REMARK = /^(?:\^C|Detaching\.\.\.|Attaching to .*|\d\d:\d\d:\d\d|```\w*)$/;
const SENTENCE = /^(?!stack information lost)[A-Za-z']+,? [A-Za-z']+,? [A-Za-z'][^()<>[\]]*$|[a-z]:$/;
const COMPLAINT = /^WARNING: (.*(?:stack traces|hash table full).*)/;

export function isBccBanner(line: string): boolean {
  return BANNERS.some(([pattern]) => pattern.test(line));
}

/** The summaries of profile, offcputime, offwaketime, wakeuptime, stackcount and memleak, in Python or with libbpf. */
export class BccReader {
  private readonly frameLines = new FrameLines();
  private readonly summaries = new Map<string, Summary>();
  /** Those above any banner. */
  private readonly unexplained: PrintedStack[] = [];
  private readonly warnings = new Set<string>();
  private readonly deepest = limit('stackDepth');
  private summary: Summary | null = null;
  private sides: 'user' | 'kernel' | 'both' | null = null;
  private frequencyHz: number | undefined;

  // The stack being read.
  private lines: Line[] = [];
  private isPastFirstTask = false;
  private task: (Pick<PrintedStack, 'comm' | 'pid'> & { line: Line }) | null = null;
  private allocations: Pick<PrintedStack, 'value' | 'count'> | null = null;

  constructor(
    private readonly file: string,
    private readonly unread: UnreadLines,
  ) {}

  read(line: string, number: number): void {
    const text = line.trim().replace(/^\^C(?=.)/, '');
    if (text === '' || REMARK.test(text) || this.readBanner(text)) return;
    const value = this.allocations ? null : parseFigure(text);
    const allocations = ALLOCATIONS.exec(text);
    const complaint = COMPLAINT.exec(text);
    if (value !== null && (this.lines.length > 0 || this.task)) this.endStack({ value });
    else if (allocations) {
      this.breakOff();
      if (this.summary?.event !== MEMORY.event) this.begin(MEMORY);
      this.allocations = { value: Number(allocations[1]), count: Number(allocations[2]) };
    } else if (complaint) this.warnings.add(`bcc warned: ${complaint[1].slice(0, 200)}`);
    else if (value !== null || isShellPrompt(line)) this.unread.add(text, number);
    else if (!this.readTask({ text, number, indent: 0 })) {
      // The figure follows the task at once, so this stack has lost it.
      if (this.task) this.breakOff();
      if (this.lines.length > this.deepest) throw limitExceeded('stackDepth', this.file);
      this.lines.push({ text, number, indent: line.search(/\S/) });
    }
  }

  finish(): Printout {
    this.breakOff();
    const { unexplained, frequencyHz } = this;
    if (unexplained.length > 0) {
      const isWaiting = areOffCpu(unexplained);
      const summary = this.begin(isWaiting ? WAITING : { ...SAMPLES, event: 'samples' });
      summary.stacks = summary.stacks.concat(unexplained);
      const reading = isWaiting ? 'microseconds off the CPU, since every stack ends in the scheduler' : 'samples';
      this.warnings.add(`the tool’s first line is missing, so its figures were read as ${reading}.`);
    }
    const summaries = [...this.summaries.values()].filter(({ stacks }) => stacks.length > 0);
    const coversKernel = this.sides === 'both' || this.sides === 'kernel';
    return { summaries, coversKernel, frequencyHz, warnings: [...this.warnings] };
  }

  private begin(measure: Measure): Summary {
    this.summary = this.summaries.get(measure.event) ?? { ...measure, stacks: [] };
    this.summaries.set(measure.event, this.summary);
    return this.summary;
  }

  private readBanner(text: string): boolean {
    for (const [pattern, measureOf] of BANNERS) {
      const match = pattern.exec(text);
      if (!match) continue;
      this.breakOff();
      const summary = this.begin(measureOf(match));
      // memleak prints all that is outstanding each time.
      if (summary.event === MEMORY.event) summary.stacks = [];
      const sides = / by (user \+ kernel|user|kernel) /.exec(text)?.[1] ?? null;
      this.sides = sides === 'user + kernel' ? 'both' : (sides as 'user' | 'kernel' | null);
      this.frequencyHz ??= Number(/at (\d+) Hertz/.exec(text)?.[1]) || undefined;
      return true;
    }
    return false;
  }

  private readTask(line: Line): boolean {
    const [, role, wakeComm, wakePid] = WAKE_LINE.exec(line.text) ?? [];
    const isMiddle = /^--\s+--$/.test(line.text);
    // offwaketime has the waker and its stack above the middle. wakeuptime has the target above the waker's stack.
    if (isMiddle || (role && this.lines.length === 0 && !this.isPastFirstTask)) {
      if (isMiddle) this.warnings.add('the wakers’ frames are left out. The stacks are of the threads that waited.');
      this.lines = [];
      this.isPastFirstTask = true;
      return true;
    }
    const [, comm = wakeComm, pid = wakePid] = TASK_LINE.exec(line.text) ?? COUNTED_TASK_LINE.exec(line.text) ?? [];
    if (comm === undefined) return false;
    if (this.task) this.breakOff();
    this.task = { comm: comm.trim().replace(/^b'(.*)'$/, '$1'), pid: pid === undefined ? null : Number(pid), line };
    return true;
  }

  /** Ends a stack that no figure follows. memleak's has its figures above it. */
  private breakOff(): void {
    if (this.allocations) return this.endStack(this.allocations);
    for (const { text, number } of [...this.lines, ...(this.task ? [this.task.line] : [])])
      this.unread.add(text, number);
    this.reset();
  }

  private reset(): void {
    this.lines = [];
    this.task = this.allocations = null;
    this.isPastFirstTask = false;
  }

  private endStack(figures: Pick<PrintedStack, 'value' | 'count'>): void {
    // Frames share one indentation. Prose has less, or where pasting took that, it reads as a sentence.
    const indent = this.allocations ? this.lines.at(0)?.indent : this.lines.at(-1)?.indent;
    const isFrame = (line: Line): boolean => line.indent >= (indent ?? 0) && !SENTENCE.test(line.text);
    for (const line of this.lines) if (!isFrame(line)) this.unread.add(line.text, line.number);
    const texts = this.lines.filter(isFrame).map(({ text }) => text);
    const { comm = '', pid = null } = this.task ?? {};
    (this.summary?.stacks ?? this.unexplained).push({ ...this.bySide(texts, pid), comm, pid, ...figures });
    this.reset();
  }

  /** The kernel's frames come first. Without a divider or addresses, they reach to the last that is known for one. */
  private bySide(texts: string[], pid: number | null): Pick<PrintedStack, 'kernel' | 'user'> {
    const frames = texts.filter((text) => !isDivider(text)).map((text) => this.frameLines.frameOf(text));
    const dividerAt = texts.findIndex(isDivider);
    const isAllKernel = pid === 0 || this.sides === 'kernel';
    // The first releases printed user frames first, with addresses.
    if (dividerAt < 0 && !isAllKernel && texts.every((text) => /^[0-9a-f]{16} /.test(text))) {
      return { kernel: frames.filter((frame) => frame.inKernel), user: frames.filter((frame) => !frame.inKernel) };
    }
    const lastKnown = frames.findLastIndex((frame) => frame.suggestsKernel);
    const kernelDepth = this.sides === 'user' ? 0 : dividerAt >= 0 ? dividerAt : isAllKernel ? Infinity : lastKnown + 1;
    return { kernel: frames.slice(0, kernelDepth), user: frames.slice(kernelDepth) };
  }
}
