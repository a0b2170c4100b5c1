import type { Parser } from 'papaparse';
import type { Member } from '@/lib/archive/member';
import { InputError } from '@/lib/base/errors';
import { forEachLine, UnreadLines } from '@/lib/base/lines';
import type { GpuTool } from '@/lib/profile/gpu';
import { isCutName, type RowSink, type TableContext } from './cells';
import { DispatchReader, type DispatchFile } from './dispatches';
import { parseHeader, plainText, type Header, type TableKind } from './header';
import { AmbiguousNumber, NumberReader } from './numbers';
import { ALIGNED, AlignedRows } from './plain-table';
import { ceilingsReader, summaryReader, systemReader } from './side-tables';
import type { CeilingsFile, SummaryFile, SystemFile } from './side-tables';

export type Table = DispatchFile | SummaryFile | SystemFile | CeilingsFile;

/** One member's tables. Captured Nsight Systems output may hold several, or none. */
export interface TableFile {
  path: string;
  name: string;
  tables: Table[];
  warnings: string[];
  /** Where there is no table to tell it. */
  tool?: GpuTool;
}

type Reader = RowSink & { finish(): Table };

const READERS: Record<TableKind, (context: TableContext) => Reader> = {
  dispatches: (context) => new DispatchReader(context),
  summary: summaryReader,
  system: systemReader,
  ceilings: ceilingsReader,
};

/** How many rows are searched for evidence of the decimal mark before any is read. */
const SAMPLE_ROWS = 200;

/** What `nsys stats` prints between tables, and the header of a table that is not about kernels. */
const NSYS_BREAK =
  /^\W*(?:\*\* |Processing \[|Generating SQLite|Exporting |NOTICE:|SKIPPED:|Time ?\(%\)|Total \(\w+\)|Start \(\w+\))/;

const BLANK_OR_FENCE = /^(?:[\s,;|"]*|```\w*)$/;
/** The borders of `--format table`, and Markdown's. */
const BORDER = /^\s*[+|][-=+|: ]+$/;
/** Unlike a prompt or a remark under an empty table. */
const ROW_OF_NUMBERS = /(?:[\s,;|]{1,40}"?\d[\d.]{0,30}"?(?![^\s,;|])){2}/;

interface Row {
  cells: string[];
  line: string;
  lineNumber: number;
}

/** The rows under one header. */
class Section {
  private reader: Reader | null = null;
  private sample: Row[] = [];
  private readonly width: number;
  private readonly nameAt: number;
  private readonly aligned: AlignedRows | null;
  /** Nsight Systems ends a long name in an ellipsis, unless it writes CSV. */
  hasCutNames = false;
  hasReadRows = false;

  constructor(
    readonly header: Header,
    private readonly parser: Parser,
    private readonly file: string,
    private readonly unread: UnreadLines,
  ) {
    this.width = header.titles.findLastIndex((title) => title !== '') + 1;
    this.nameAt = header.kind === 'system' ? -1 : header.column('name');
    this.aligned = header.delimiter === ALIGNED ? new AlignedRows(this.width, header.kind === 'dispatches') : null;
  }

  add(line: string, lineNumber: number): void {
    if (this.aligned?.readRuler(line)) return;
    const cells = this.aligned ? this.aligned.split(line) : this.split(line);
    if (!cells) return this.unread.add(line, lineNumber);
    this.hasCutNames ||= isCutName(cells[this.nameAt] ?? '');
    const row = { cells, line, lineNumber };
    if (this.reader) this.read(this.reader, row);
    else if (this.sample.push(row) === SAMPLE_ROWS) this.start();
  }

  finish(): Table {
    return (this.reader ?? this.start()).finish();
  }

  /** Null for a row that is cut, or whose cells cannot be matched to the titles. */
  private split(line: string): string[] | null {
    const { delimiter, titles } = this.header;
    let parsed = this.parser.parse(line, 0, false) as { data: string[][]; errors: unknown[] };
    if (parsed.data[0].length !== titles.length && line.includes(' "')) {
      parsed = this.parser.parse(line.trimStart().replaceAll(`${delimiter} "`, `${delimiter}"`), 0, false);
    }
    const [cells] = parsed.data;
    if (parsed.errors.length > 0 || cells.length < this.width) return null;
    while (cells.length > titles.length && cells.at(-1)?.trim() === '') cells.pop();
    const extra = cells.length - titles.length;
    if (extra <= 0) return cells;
    // A name that has commas and lost its quotes.
    const name = cells.slice(this.nameAt, this.nameAt + extra + 1).join(delimiter);
    if (this.nameAt < 0 || !/[)>](?: ?\[clone \.kd\])?\s*$/.test(name)) return null;
    cells.splice(this.nameAt, extra + 1, name);
    return cells;
  }

  private start(): Reader {
    const { header, file, sample } = this;
    const numbers = new NumberReader(
      sample.map((row) => row.cells),
      header.delimiter,
    );
    const reader = (this.reader = READERS[header.kind!]({ file, header, numbers }));
    for (const row of sample) this.read(reader, row);
    this.sample = [];
    return reader;
  }

  private read(reader: Reader, { cells, line, lineNumber }: Row): void {
    try {
      if (reader.add(cells)) this.hasReadRows = true;
      else this.unread.add(line, lineNumber);
    } catch (error) {
      if (!(error instanceof AmbiguousNumber)) throw error;
      throw new InputError(
        `${this.file}, line ${lineNumber}: "${error.message}" could be a fraction or thousands, and no other number ` +
          'shows which. Upload the file as the profiler wrote it, or save it without thousands separators.',
      );
    }
  }
}

export async function readTables(member: Member): Promise<TableFile> {
  const { default: papa } = await import('papaparse');
  const unread = new UnreadLines(member.path);
  const sections = new Map<string, Section>();
  let section: Section | undefined;
  let isNsys = false;
  let hasRows = false;

  await forEachLine(member.chunks(), member.path, (written, lineNumber) => {
    const line = plainText(written);
    if (BLANK_OR_FENCE.test(line) || BORDER.test(line)) return;
    const header = /^\W*\d/.test(line) ? null : parseHeader(line);
    if (header) {
      // A header that is repeated, as when files are concatenated, goes on with the same table.
      const key = header.titles.join();
      const parser = new papa.Parser({ delimiter: header.delimiter, newline: '\n' });
      section = sections.get(key) ?? new Section(header, parser, member.path, unread);
      sections.set(key, section);
      isNsys = header.tool === 'nsys';
    } else if (isNsys && NSYS_BREAK.test(line)) section = undefined;
    else if (section) {
      section.add(line, lineNumber);
      hasRows ||= section.header.kind !== 'ceilings' && ROW_OF_NUMBERS.test(line);
    }
  });

  const tables = [...sections.values()].map((each) => each.finish());
  const warnings = unread.warnings();
  // Or the report would say that the run launched no kernels.
  if (hasRows && ![...sections.values()].some(({ hasReadRows }) => hasReadRows)) {
    throw new InputError(`${warnings[0]} No row fits the titles, with a name and its numbers.`);
  }
  if ([...sections.values()].some(({ hasCutNames }) => hasCutNames)) {
    warnings.push(
      `${member.path}: some kernels’ names are cut short. For whole ones, run nsys stats with --format csv.`,
    );
  }
  return { path: member.path, name: member.name, tables, warnings };
}
