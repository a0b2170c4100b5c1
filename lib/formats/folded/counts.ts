type Mark = '.' | ',';

const EITHER_WAY = /^[1-9]\d{0,2}([.,])\d{3}$/;
const PLAIN = /^\d+(\.\d+)?(e[+-]?\d{1,2})?$/i;
const LONGEST_GROUPED = 40;

/**
 * The numbers at the ends of folded lines, in any locale. `1,234` and `1.234` can be a thousand or a fraction:
 * such rows are held as thousands until the rest of the file has shown which.
 */
export class Counts {
  private readonly undecidedRows: Record<Mark, number[]> = { '.': [], ',': [] };
  /** The decimal marks that some count has shown the file to use. */
  private readonly decimalMarks = new Set<Mark>();
  private sawWholeNumber = false;
  private sawUngroupedThousands = false;

  /** Null where `text` is no count. `row` is where the caller will store it. */
  parse(text: string, row: number): number | null {
    if (/^\d{1,300}$/.test(text)) {
      this.sawWholeNumber = true;
      this.sawUngroupedThousands ||= text.length > 3;
      return Number(text);
    }
    const mark = EITHER_WAY.exec(text)?.[1] as Mark | undefined;
    if (mark) {
      this.undecidedRows[mark].push(row);
      return Number(text.replace(mark, ''));
    }
    if (PLAIN.test(text)) {
      if (text.includes('.')) this.decimalMarks.add('.');
      return Number.isFinite(Number(text)) ? Number(text) : null;
    }
    if (text.length > LONGEST_GROUPED) return null;
    if (/^[1-9]\d{0,2}(['’ ]\d{3})+([.,]\d+)?$/.test(text)) return Number(text.replace(/['’ ]/g, '').replace(',', '.'));
    if (/^[1-9]\d{0,2}(,\d{2,3})*,\d{3}(\.\d+)?$/.test(text)) {
      this.decimalMarks.add('.');
      return Number(text.replaceAll(',', ''));
    }
    if (!/^(\d+,\d+|\d{1,3}(\.\d{3})+(,\d+)?)$/.test(text)) return null;
    this.decimalMarks.add(',');
    return Number(text.replaceAll('.', '').replace(',', '.'));
  }

  /** Corrects the undecided rows of `column`. Warns where the file itself did not decide. */
  settle(column: Float64Array, file: string): string[] {
    return (['.', ','] as const).flatMap((mark) => {
      const rows = this.undecidedRows[mark];
      const isProved = this.decimalMarks.size > 0;
      // Small whole numbers beside them suggest grouping; three places on every line suggest a fixed format.
      const areFractions = isProved ? this.decimalMarks.has(mark) : !this.sawWholeNumber || this.sawUngroupedThousands;
      if (areFractions) for (const row of rows) column[row] /= 1000;
      if (isProved || rows.length === 0) return [];
      const reading = areFractions ? 'fractions' : 'thousands';
      return [
        `${file}: counts such as 1${mark}250 could be thousands or fractions, and were read as ${reading}. If that is wrong, save them as plain whole numbers.`,
      ];
    });
  }
}
