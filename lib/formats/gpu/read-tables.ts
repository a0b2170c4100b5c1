import type { Parser } from 'papaparse';
import type { Member } from '@/lib/archive/member';
import { InputError } from '@/lib/base/errors';
import { forEachLine, UnreadLines } from '@/lib/base/lines';
import type { RowSink, TableContext } from './cells';
import { DispatchReader, type DispatchFile } from './dispatches';
import { parseHeader, plainText, type Header, type TableKind } from './header';
import { AmbiguousNumber, NumberReader } from './numbers';
import { ceilingsReader, summaryReader, systemReader } from './side-tables';
import type { CeilingsFile, SummaryFile, SystemFile } from './side-tables';

export type Table = DispatchFile | SummaryFile | SystemFile | CeilingsFile;

/** One member's tables. Captured Nsight Systems output may hold several, or none. */
export interface TableFile {
  path: string;
  name: string;
  tables: Table[];
  warnings: string[];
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

  constructor(
    readonly header: Header,
    private readonly parser: Parser,
    private readonly file: string,
    private readonly unread: UnreadLines,
  ) {
    this.width = header.titles.findLastIndex((title) => title !== '') + 1;
    this.nameAt = header.kind === 'system' ? -1 : header.column('name');
  }

  add(line: string, lineNumber: number): void {
    const cells = this.split(line);
    if (!cells) return this.unread.add(line, lineNumber);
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
      if (!reader.add(cells)) this.unread.add(line, lineNumber);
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

  await forEachLine(member.chunks(), member.path, (written, lineNumber) => {
    const line = plainText(written);
    if (BLANK_OR_FENCE.test(line)) return;
    const header = /^\W*\d/.test(line) ? null : parseHeader(line);
    if (header) {
      // A header that is repeated, as when files are concatenated, goes on with the same table.
      const key = header.titles.join();
      const parser = new papa.Parser({ delimiter: header.delimiter, newline: '\n' });
      section = sections.get(key) ?? new Section(header, parser, member.path, unread);
      sections.set(key, section);
      isNsys = header.tool === 'nsys';
    } else if (isNsys && NSYS_BREAK.test(line)) section = undefined;
    else section?.add(line, lineNumber);
  });

  const tables = [...sections.values()].map((each) => each.finish());
  return { path: member.path, name: member.name, tables, warnings: unread.warnings() };
}
