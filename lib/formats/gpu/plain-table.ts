// The table that `nsys stats` prints unless it is asked for CSV: titles, a ruler of dashes, and aligned rows.

/** Stands for the delimiter of such a table. */
export const ALIGNED = ' ';

const TITLE = /(?:Total Time|[\w/]+)(?: ?\([^()]*\))?/g;
const RULER = /^\s*-+(?:\s+-+)+\s*$/;

/** Null unless it is a table of kernels. Pasting can shrink the gaps, so titles are told by their shape. */
export function alignedTitles(line: string): string[] | null {
  return /^\s*(Time ?\(%\)|Start ?\(\w+\)) [^,;|]{0,1000} (Instances|GrdX) [^,;|]*$/.test(line)
    ? line.match(TITLE)
    : null;
}

export class AlignedRows {
  /** Where each column after the first starts. */
  private starts: number[] | null = null;
  private fitsTitles = true;

  /** `hasBlankCells`: a row's words cannot be counted off against the titles. */
  constructor(
    private readonly width: number,
    private readonly hasBlankCells: boolean,
  ) {}

  /** Whether the line is the ruler. */
  readRuler(line: string): boolean {
    if (!RULER.test(line)) return false;
    const starts = [...line.matchAll(/-+/g)].map(({ index }) => index);
    this.fitsTitles = starts.length === this.width;
    // With single spaces between, it has been squeezed, as have the rows.
    this.starts = line.includes('-  -') ? starts.slice(1) : null;
    return true;
  }

  /** The last column is the name, which has spaces of its own. */
  split(line: string): string[] | null {
    const { starts, width } = this;
    if (!this.fitsTitles) return null;
    if (starts?.every((start) => line.slice(start - 2, start) === '  ')) {
      return [0, ...starts].map((start, column) => line.slice(start, starts[column]).trim());
    }
    const wide = line.trim().split(/ {2,}|\t/);
    if (wide.length === width) return wide;
    const words = line.trim().split(/\s+/);
    // A number in the name's place shows that thousands were parted by spaces.
    if (this.hasBlankCells || words.length < width || /^\d/.test(words[width - 1])) return null;
    return [...words.slice(0, width - 1), words.slice(width - 1).join(' ')];
  }
}
