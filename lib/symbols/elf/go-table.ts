import { InputError } from '@/lib/base/errors';
import { lastAtOrBelow } from '@/lib/base/sorted';
import type { Cursor } from '@/lib/base/cursor';
import type { ElfFile, Section } from './elf-file';
import { goTextStart } from './go-text';

/** The first Go release of each layout, by its magic number. */
const VERSIONS: Record<number, number | undefined> = { 0xfffffffb: 2, 0xfffffffa: 16, 0xfffffff0: 18, 0xfffffff1: 20 };

export interface GoFunction {
  name: string;
  start: number;
  end: number;
  file: string | null;
  line: number;
}

export function goTableSection(elf: ElfFile): Section | undefined {
  return elf.sections.find((section) => section.name.endsWith('.gopclntab'));
}

/** Go's own table of functions and lines, which stripping leaves in place. Throws InputError where it is damaged. */
export class GoTable {
  private readonly data: Cursor;
  private readonly version: number;
  private readonly instructionBytes: number;
  /** Of the fields that hold addresses: since Go 1.18 they are 32-bit offsets into the text. */
  private readonly fieldBytes: number;
  /** Where each of its tables begins. Before Go 1.16, offsets count from the start of the section. */
  private readonly at = { names: 0, units: 0, files: 0, values: 0, functions: 0 };
  private readonly starts: number[] = [];
  private readonly records: number[] = [];

  constructor(elf: ElfFile) {
    const data = (this.data = elf.cursor(elf.sectionBytes(goTableSection(elf))));
    const version = VERSIONS[data.u32()];
    if (!version) throw new InputError('its version is unknown');
    this.version = version;
    data.skip(2);
    this.instructionBytes = data.u8();
    const wordSize = data.u8();
    this.fieldBytes = version >= 18 ? 4 : wordSize;
    const count = data.unsigned(wordSize);
    let text = 0;
    if (version >= 16) {
      data.skip(version >= 18 ? 2 * wordSize : wordSize);
      for (const table of ['names', 'units', 'files', 'values', 'functions'] as const) {
        this.at[table] = data.unsigned(wordSize);
      }
      data.at = this.at.functions;
      if (version >= 18) text = goTextStart(elf, goTableSection(elf)!, data.u32());
      data.at = this.at.functions;
    }
    for (let index = 0; index < count; index++) {
      this.starts.push(text + data.unsigned(this.fieldBytes));
      this.records.push(this.at.functions + data.unsigned(this.fieldBytes));
    }
    this.starts.push(text + data.unsigned(this.fieldBytes));
    if (version < 16) this.at.files = data.u32();
  }

  find(address: number): GoFunction | null {
    const index = lastAtOrBelow(this.starts, address);
    if (index < 0 || index >= this.records.length) return null;
    const { data, at } = this;
    const start = this.starts[index];
    data.at = this.records[index] + this.fieldBytes;
    const [nameAt, , , , filesAt, linesAt, , unit] = Array.from({ length: 8 }, () => data.u32());
    // Past the end of the line table is padding, or C code that the linker put between Go functions.
    const line = this.valueAt(linesAt, address - start);
    if (line === null) return null;
    const fileNumber = this.valueAt(filesAt, address - start);
    const file = fileNumber === null ? null : this.fileName(unit, fileNumber);
    data.at = at.names + nameAt;
    return { name: data.string(), start, end: this.starts[index + 1], file, line: Math.max(0, line) };
  }

  private fileName(unit: number, fileNumber: number): string | null {
    const { data, at } = this;
    if (fileNumber < 0) return null;
    data.at = this.version >= 16 ? at.units + 4 * (unit + fileNumber) : at.files + 4 * fileNumber;
    const offset = data.i32();
    if (offset < 0) return null;
    data.at = this.version >= 16 ? at.files + offset : offset;
    return data.string();
  }

  /** A table is pairs of a change in value (zigzag-coded) and the number of instructions for which it holds. */
  private valueAt(table: number, offset: number): number | null {
    if (table === 0) return null;
    const { data } = this;
    data.at = this.at.values + table;
    for (let value = -1, reached = 0, first = true; ; first = false) {
      const change = data.uleb();
      if (change === 0 && !first) return null;
      value += change % 2 ? -(change + 1) / 2 : change / 2;
      reached += data.uleb() * this.instructionBytes;
      if (offset < reached) return value;
    }
  }
}
