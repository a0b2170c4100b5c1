/**
 * The numbers at the ends of folded lines, in any locale. `1,234` can be a thousand or a fraction:
 * such rows are held as thousands until the rest of the file has shown which.
 */
export class Counts {
  private readonly ambiguousRows: number[] = [];
  private sawDecimalComma = false;
  private sawGrouping = false;
  private sawPlain = false;

  /** Null where `text` is no count. `row` is where the caller will store it. */
  parse(text: string, row: number): number | null {
    if (/^\d+(\.\d+)?(e[+-]?\d{1,2})?$/i.test(text)) {
      this.sawPlain = true;
      return Number.isFinite(Number(text)) ? Number(text) : null;
    }
    if (text.length > 40) return null;
    if (/^[1-9]\d{0,2},\d{3}$/.test(text)) {
      this.ambiguousRows.push(row);
      return Number(text.replace(',', ''));
    }
    if (/^\d{1,3}(,\d{3})+(\.\d+)?$/.test(text) && !text.startsWith('0')) {
      this.sawGrouping = true;
      return Number(text.replaceAll(',', ''));
    }
    if (!/^(\d+,\d+|\d{1,3}(\.\d{3})+(,\d+)?)$/.test(text)) return null;
    this.sawDecimalComma = true;
    return Number(text.replaceAll('.', '').replace(',', '.'));
  }

  /** Corrects the ambiguous rows of `column`. Warns where the file itself did not decide. */
  settle(column: Float64Array, file: string): string[] {
    if (this.ambiguousRows.length === 0 || (this.sawGrouping && !this.sawDecimalComma)) return [];
    // Whole numbers beside them suggest grouping; three places on every line suggest a fixed format.
    const areFractions = this.sawDecimalComma || !this.sawPlain;
    if (areFractions) for (const row of this.ambiguousRows) column[row] /= 1000;
    if (this.sawDecimalComma) return [];
    return [
      `${file}: counts such as 1,234 were read as ${areFractions ? '1.234' : '1234'}. If that is wrong, save them without commas.`,
    ];
  }
}
