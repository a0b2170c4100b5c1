export type DecimalMark = '.' | ',';

/** Thrown for a cell such as `1,234` when nothing in its file shows which mark is the decimal one. */
export class AmbiguousNumber extends Error {}

const NUMERIC = /^[+-]?(?:\d[\d.,]*|[.,]\d+)(?:e[+-]?\d+)?$/i;
const AMBIGUOUS = /^[+-]?[1-9]\d{0,2}[.,]\d{3}$/;
const GROUPED = { '.': /^[+-]?\d{1,3}(?:,\d{2,3})+(?:\.\d*)?$/, ',': /^[+-]?\d{1,3}(?:\.\d{3})+(?:,\d*)?$/ };
const UNGROUPED = /^[+-]?\d*(?:[.,]\d*)?(?:e[+-]?\d+)?$/i;
const MISSING = /^(?:|none|nan|null|n\/?a|#n\/a|-+|–|—)$/i;

/** Without the spaces and apostrophes that group digits, a percent sign, and a spreadsheet's ways to force text. */
function bare(cell: string): string {
  return cell.replace(/^="(.*)"$/, '$1').replace(/[\s'’%]/g, '');
}

/** The decimal mark that a number proves its file to use, if it does. */
function markShownBy(text: string): DecimalMark | null {
  if (!NUMERIC.test(text) || AMBIGUOUS.test(text)) return null;
  if (UNGROUPED.test(text)) return text.includes(',') ? ',' : text.includes('.') ? '.' : null;
  return GROUPED['.'].test(text) ? '.' : GROUPED[','].test(text) ? ',' : null;
}

export function isMissing(cell: string): boolean {
  return MISSING.test(cell.trim());
}

/** Reads numbers as profilers write them and as spreadsheets of any locale save them. */
export class NumberReader {
  private readonly mark: DecimalMark | null;

  /** `rows` is a sample of the table, for evidence of its decimal mark. */
  constructor(
    rows: string[][],
    private readonly delimiter: string,
  ) {
    const marks = new Set<DecimalMark | null>();
    for (const row of rows) for (const cell of row) if (/[.,]\d/.test(cell)) marks.add(markShownBy(bare(cell)));
    this.mark = marks.has('.') === marks.has(',') ? null : marks.has('.') ? '.' : ',';
  }

  /** NaN for anything but a number. `whole` says that the column counts something, so `1,234` is no fraction. */
  read(cell: string, whole: boolean): number {
    const text = this.plain(cell, whole);
    const value = text === null ? NaN : Number(text);
    return Number.isFinite(value) ? value : NaN;
  }

  /** The number in JavaScript's notation with every digit kept, or null. */
  plain(cell: string, whole: boolean): string | null {
    if (/^\d+$/.test(cell)) return cell;
    const text = bare(cell);
    if (!NUMERIC.test(text)) return null;
    if (!/[.,]/.test(text)) return text;
    const mark = AMBIGUOUS.test(text) ? this.markFor(text, whole) : markShownBy(text);
    if (mark === null) return null;
    return mark === '.' ? text.replaceAll(',', '') : text.replaceAll('.', '').replace(',', '.');
  }

  private markFor(text: string, whole: boolean): DecimalMark {
    const written = text.includes('.') ? '.' : ',';
    const other = written === '.' ? ',' : '.';
    if (this.mark) return this.mark;
    const asProfilersWrite = written === '.' && this.delimiter === ',';
    if (asProfilersWrite && (!whole || text.endsWith('000'))) return '.';
    if (whole) return other;
    throw new AmbiguousNumber(text);
  }
}

const LOW_DIGITS = 9;

/** Timestamps near 2^53 as offsets from a table's first, so that no digit is lost before they are subtracted. */
export class Clock {
  /** The step that timestamps were written in, in nanoseconds: 1e10 for `8.1097E+14`. */
  resolutionNs = 1;
  private origin: [high: number, low: number] | null = null;
  private count = 0;
  private cutTo15Digits = 0;

  /** `text` is from `NumberReader.plain`. */
  offsetOf(text: string): number {
    const match = /^\+?(\d*)(?:\.(\d*))?(?:e([+-]?\d{1,2}))?$/i.exec(text);
    if (!match) return NaN;
    const [, whole, fraction = '', exponent = '0'] = match;
    const point = whole.length + Number(exponent);
    if (point < 0) return NaN;
    const digits = (whole + fraction).padEnd(point, '0');
    const split = Math.max(0, point - LOW_DIGITS);
    const high = Number(digits.slice(0, split));
    const low = Number(`0${digits.slice(split, point)}.${digits.slice(point)}`);

    const step = 10 ** (Number(exponent) - fraction.length);
    // A spreadsheet drops trailing zeros, so only the finest step shows how many digits it kept.
    this.resolutionNs = this.count++ === 0 ? step : Math.min(this.resolutionNs, step);
    if (point > 15 && /^0+$/.test(digits.slice(15))) this.cutTo15Digits++;
    this.origin ??= [high, low];
    return (high - this.origin[0]) * 10 ** LOW_DIGITS + (low - this.origin[1]);
  }

  /** Every timestamp has zeros past its fifteenth digit, which is all that a spreadsheet keeps. */
  get wasRounded(): boolean {
    return this.resolutionNs > 1 || (this.count >= 4 && this.cutTo15Digits === this.count);
  }
}

const UNIT_SCALES = new Map<string, number>([
  ...['ns', 'nsec', 'b'].map((unit) => [unit, 1] as const),
  ...['us', 'µs', 'μs', 'usec', 'kb'].map((unit) => [unit, 1e3] as const),
  ...['ms', 'msec', 'mb'].map((unit) => [unit, 1e6] as const),
  ...['s', 'sec', 'gb'].map((unit) => [unit, 1e9] as const),
  ['kib', 2 ** 10],
  ['mib', 2 ** 20],
  ['gib', 2 ** 30],
]);

/** Nanoseconds or bytes in one of a column's units. Undefined for a unit that is not known. */
export function scaleOf(unit: string | null): number | undefined {
  return unit === null ? 1 : UNIT_SCALES.get(unit.trim().toLowerCase());
}
