import { UnreadLines } from '@/lib/base/lines';
import { STATE_NAMES, type StateName } from '@/lib/profile/profile';
import { Banner } from './banner';

/** A count of samples, and the percentage of them in each state. */
export interface Split {
  count: number;
  percents: number[];
}

export interface FunctionRow {
  count: number;
  percent: number;
  state: number;
  name: string;
}

export const SPLIT_HEADING = /^\s*(CPU\s+)?Count\s+USER%\s+SYS%\s+INTR%\s+IDLE%/;
export const TABLE_HEADING = /^\s*Count\s+Pct\s+State\s+Function/;

const PERCENT = String.raw`(\d{1,3}(?:[.,]\d+)?) ?%`;
const SPLIT_ROW = new RegExp(
  String.raw`^\s*(\d+\s+)?(\d{1,15})\s+${PERCENT}\s+${PERCENT}\s+${PERCENT}\s+${PERCENT}\s*$`,
);
const FUNCTION_ROW = new RegExp(String.raw`^\s*(\d{1,15})\s+${PERCENT}\s+(USER|SYS|INTR|IDLE)\s+(\S.*)$`);
const DECORATION = /^\s*(\^{5}|={5}|-{5}|\*{5}|Kernel Functions|\.{3}\s*$)/;
/** What follows the table for the whole host repeats its samples in other groupings. */
const LATER_SECTION =
  /HARDCLOCK STACK TRACES|PERCPU HARDCLOCK|PER-PROCESS HARDCLOCK|Kernel Functions for CPU|^\s*Pid: /;

function percentOf(text: string): number {
  return Number(text.replace(',', '.'));
}

/** The parts of `kiinfo -kiprof` that are about the whole host. */
export class KiprofTables {
  readonly banner = new Banner();
  readonly unread: UnreadLines;
  readonly rows: FunctionRow[] = [];
  readonly cpuSplits: Split[] = [];
  split: Split | null = null;
  private isPastTable = false;

  constructor(file: string) {
    this.unread = new UnreadLines(file);
  }

  read(line: string, lineNumber: number): void {
    this.isPastTable ||= this.rows.length > 0 && (LATER_SECTION.test(line) || TABLE_HEADING.test(line));
    const split = SPLIT_ROW.exec(line);
    const row = FUNCTION_ROW.exec(line);
    if (split) {
      const read = { count: Number(split[2]), percents: split.slice(3).map(percentOf) };
      if (split[1]) this.cpuSplits.push(read);
      else this.split ??= read;
    } else if (this.banner.read(line) || this.isPastTable) {
      return;
    } else if (row) {
      const state = STATE_NAMES.indexOf(row[3] as StateName);
      this.rows.push({ count: Number(row[1]), percent: percentOf(row[2]), state, name: row[4].trim() });
    } else if (![DECORATION, SPLIT_HEADING, TABLE_HEADING].some((pattern) => pattern.test(line))) {
      this.unread.add(line, lineNumber);
    }
  }
}
