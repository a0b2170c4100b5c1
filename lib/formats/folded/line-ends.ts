/** `1 250`: a count with a space between its thousands, or a name that ends in 1 and a count of 250. */
const SPACED_COUNT = /(?<=[ \t])[1-9]\d{0,2}(?: \d{3}){1,5}(?:[.,]\d+)?$/;
/** No count of its own starts with a zero. */
const SURELY_SPACED = / 0\d\d\b/;
const TWO_COUNTS = /\S[ \t]+\d+[ \t]+\d+$/;
/** As long as any count and the spaces before it. Looking no further back keeps a long line quick. */
const TAIL = 80;

function splitLastWord(line: string): [rest: string, word: string] {
  const at = Math.max(line.lastIndexOf(' '), line.lastIndexOf('\t'));
  return [line.slice(0, Math.max(0, at)).trimEnd(), line.slice(at + 1)];
}

/** Parts each line's stack from its count, as the file's first lines show that it is written. */
export class LineEnds {
  /** FlameGraph's difffolded.pl writes two counts on every line. */
  private readonly isComparison: boolean;
  private readonly spacesGroupDigits: boolean;
  private readonly isProved: boolean;
  private doubtful: string | null = null;

  /** `lines` are the first that end in a number. */
  constructor(lines: string[]) {
    const tails = lines.map((line) => line.slice(-TAIL));
    const spaced = tails.flatMap((tail) => SPACED_COUNT.exec(tail) ?? []);
    const isSure = spaced.some((count) => SURELY_SPACED.test(count));
    this.isComparison = !isSure && tails.length > 1 && tails.every((tail) => TWO_COUNTS.test(tail));
    // A count of four digits in a row, or a name that plainly ends in a number, speaks against grouping.
    const isRefuted = tails.some(
      (tail) => /\s\d{4,}$/.test(tail) || (TWO_COUNTS.test(tail) && !SPACED_COUNT.test(tail)),
    );
    this.spacesGroupDigits = isSure || (spaced.length > 0 && !isRefuted && !this.isComparison);
    this.isProved = isSure || isRefuted || this.isComparison;
  }

  split(line: string): [stack: string, count: string] {
    const [rest, word] = splitLastWord(line);
    if (this.isComparison) return [splitLastWord(rest)[0], word];
    const spaced = /\d$/.test(rest.slice(-1)) ? SPACED_COUNT.exec(line.slice(-TAIL))?.[0] : undefined;
    if (spaced === undefined) return [rest, word];
    const isSure = SURELY_SPACED.test(spaced);
    if (!isSure && !this.isProved) this.doubtful ??= spaced;
    return isSure || this.spacesGroupDigits ? [line.slice(0, -spaced.length).trimEnd(), spaced] : [rest, word];
  }

  warnings(file: string): string[] {
    if (this.isComparison) return [`${file} has two counts on each line. The report is of the second.`];
    if (this.doubtful === null) return [];
    const reading = this.spacesGroupDigits ? 'one count' : 'the end of a name and a count';
    return [
      `${file}: line endings such as "${this.doubtful}" were read as ${reading}. If that is wrong, save counts as plain whole numbers, after a tab.`,
    ];
  }
}
