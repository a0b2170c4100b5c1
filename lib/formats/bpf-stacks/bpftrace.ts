import { limit, limitExceeded } from '@/lib/base/limits';
import type { UnreadLines } from '@/lib/base/lines';
import { append } from '@/lib/base/lists';
import { OFF_CPU } from '@/lib/profile/event-names';
import type { ForeignFrame } from '../common/foreign-frames';
import { areOffCpu, FrameLines, parseFigure, type PrintedStack, type Printout, type Summary } from './printed';

/** `@name[`, and any parts of the key that come before its first stack. */
export const ENTRY_START = /^(?:\^C)?(@\w*)\[(.*)$/;
/** The rest of the key, and the value. */
const ENTRY_END = /^(.*)\]:(.*)$/s;
const STATISTICS =
  /^(?:count (\d+), average \d+, total (\d+)|\{ \.count = (\d+), \.average = \d+, \.total = (\d+) \})$/;
const REMARK = /^(?:\^C|Attach(?:ing|ed) \d+ probes?(?:\.\.\.)?|```\w*)$/;
/** Each is a table of samples. */
const MOST_MAPS = 256;

/** One key of a map. */
interface Entry {
  /** One for each part of the key, each leaf first: empty for a part that is no stack, or an empty one. */
  stacks: ForeignFrame[][];
  /** The other parts, such as a command and its process id. */
  words: string[];
  figures: Pick<PrintedStack, 'value' | 'count'>;
}

interface OpenEntry extends Omit<Entry, 'figures'> {
  map: string;
  lines: { text: string; number: number }[];
}

function figuresOf(text: string): Entry['figures'] | null {
  const [count, total] = STATISTICS.exec(text)?.slice(1).filter(Boolean).map(Number) ?? [];
  const value = total ?? parseFigure(text);
  return value === null ? null : { value, count };
}

/** The maps that bpftrace prints, where their keys hold `kstack` or `ustack`. */
export class BpftraceReader {
  private readonly frameLines = new FrameLines();
  private readonly maps = new Map<string, Entry[]>();
  private readonly keys = new Set<string>();
  private readonly warnings = new Set<string>();
  private readonly deepest = limit('stackDepth');
  private open: OpenEntry | null = null;

  constructor(
    private readonly file: string,
    private readonly unread: UnreadLines,
  ) {}

  read(line: string, number: number): void {
    const text = line.trim();
    if (text === '' || REMARK.test(text)) return;
    const start = ENTRY_START.exec(text);
    if (start) {
      this.breakOff();
      this.open = { map: start[1], stacks: [[]], words: [], lines: [] };
    }
    const { open } = this;
    if (!open) return this.unread.add(text, number);
    if (open.lines.push({ text, number }) > this.deepest) throw limitExceeded('stackDepth', this.file);
    // A stack starts and ends with a new line, so the rest of the key is on the lines between.
    if (!start && !/^[,)\]]/.test(text)) return void open.stacks.at(-1)!.push(this.frameLines.frameOf(text));
    const rest = start?.[2] ?? text;
    const end = ENTRY_END.exec(rest);
    (end?.[1] ?? rest).split(',').forEach((part, at) => {
      if (at > 0) open.stacks.push([]);
      const word = part.replace(/^[\s(]+/, '').replace(/(?<![\s)])[\s)]+$/, '');
      if (word !== '') open.words.push(word);
    });
    if (end) this.close(open, figuresOf(end[2].trim()));
  }

  finish(): Printout {
    this.breakOff();
    const summaries: Summary[] = [];
    for (const [map, entries] of this.maps) {
      if (entries.some(({ stacks }) => stacks.some((stack) => stack.length > 0)))
        summaries.push(summaryOf(map, entries));
      else this.warnings.add(`the map ${map} has no stacks in its keys, and is left out.`);
    }
    for (const { event } of summaries.filter(({ weightUnit }) => weightUnit === 'value')) {
      this.warnings.add(
        `every stack of ${event} ends in the scheduler, so its values are of waiting, not of CPU samples. Their unit is the script’s.`,
      );
    }
    return { summaries, coversKernel: false, warnings: [...this.warnings] };
  }

  private close(open: OpenEntry, figures: Entry['figures'] | null): void {
    const { map, stacks, words, lines } = open;
    // A histogram has no one figure.
    if (!figures || (!this.maps.has(map) && this.maps.size === MOST_MAPS)) return this.breakOff();
    const key = lines.map(({ text }) => text.replace(/\]:[^\]]*$/, '')).join('\n');
    if (this.keys.has(key)) {
      this.warnings.add(
        `${map} was printed more than once, and is added up. That is right only if it was cleared in between.`,
      );
    }
    this.keys.add(key);
    append(this.maps, map, { stacks, words, figures });
    this.open = null;
  }

  private breakOff(): void {
    for (const { text, number } of this.open?.lines ?? []) this.unread.add(text, number);
    this.open = null;
  }
}

/** Which part of the keys is the kernel's stack: the one with kernel code, or else by custom the first of two. */
function kernelPart(entries: Entry[]): number {
  const partsWith = (test: (frame: ForeignFrame) => boolean): number[] => [
    ...new Set(entries.flatMap(({ stacks }) => stacks.flatMap((stack, part) => (stack.some(test) ? [part] : [])))),
  ];
  const known = partsWith((frame) => frame.suggestsKernel);
  const all = partsWith(() => true);
  return known.at(0) ?? (all.length > 1 ? Math.min(...all) : -1);
}

function summaryOf(map: string, entries: Entry[]): Summary {
  const kernelAt = kernelPart(entries);
  const stacks = entries.map(({ stacks, words, figures }): PrintedStack => {
    const user = stacks.filter((_, part) => part !== kernelAt).flat();
    // A number could be a process, a thread or a CPU, so it stays a part of the name.
    return { kernel: stacks[kernelAt] ?? [], user, comm: words.join(' '), pid: null, ...figures };
  });
  if (areOffCpu(stacks))
    return { event: map === '@' ? OFF_CPU : `${OFF_CPU} ${map}`, weightUnit: 'value', scale: 1, stacks };
  const isSum = stacks.some(({ count }) => count !== undefined);
  return { event: map === '@' ? 'samples' : map, weightUnit: isSum ? 'total' : null, scale: 1, stacks };
}
