import { posix } from 'node:path';
import { memorySource } from '@/lib/base/byte-source';
import { InputError } from '@/lib/base/errors';
import type { Cursor } from '@/lib/base/cursor';
import { lastAtOrBelow } from '@/lib/base/sorted';
import { LARGEST_SOURCE } from '@/lib/profile/symbol-file';
import { stringAt } from '../elf/strings';
import { Form, readForm, type Encoding, type Value } from './forms';
import { RangeMap, type Range } from './ranges';
import { readInitialLength, type DebugSections } from './sections';
import type { Unit } from './unit';

/** Rows for one run of code, in address order. */
interface Sequence {
  addresses: number[];
  files: number[];
  lines: number[];
}

/** A file or a directory. Its name is looked up only if it is needed. */
interface PathEntry {
  name(): string;
  directory: number;
  md5?: string;
  text?(): string;
}

/** What DWARF 5 can record of a source file besides its path. */
export interface CompiledFile {
  /** Lower-case hex. */
  md5: string | null;
  /** The file itself, as `-gembed-source` stores it. */
  text: string | null;
}

/** What a table's header says of how to run its program. */
interface Machine {
  instructionBytes: number;
  lineBase: number;
  lineRange: number;
  firstSpecial: number;
  operandCounts: Uint8Array;
}

const Content = { PATH: 1, DIRECTORY: 2, MD5: 5, LLVM_SOURCE: 0x2001 } as const;
const MD5_BYTES = 16;
const Opcode = { EXTENDED: 0, COPY: 1, ADVANCE: 2, ADVANCE_LINE: 3, SET_FILE: 4, ADVANCE_MOST: 8, ADVANCE_FIXED: 9 };
const Extended = { END_SEQUENCE: 1, SET_ADDRESS: 2, DEFINE_FILE: 3 } as const;

/** One line program, run to the end: which file and line each address is of. */
export class LineTable {
  private readonly sequences: RangeMap<Sequence>;
  private directories: PathEntry[] = [];
  private files: (PathEntry | undefined)[] = [];
  private readonly paths = new Map<number, string | null>();

  /** `unit` is absent in a file that has only line tables. */
  constructor(
    private readonly sections: DebugSections,
    private readonly unit?: Unit,
  ) {
    this.sequences = new RangeMap(sections);
  }

  get ranges(): Range[] {
    return this.sequences.ranges;
  }

  /** Returns where the next table starts. Throws InputError at damage, and keeps the sequences that came before it. */
  read(offset: number): number {
    const { elf } = this.sections;
    const source = this.sections.get('line');
    const start = elf.cursor(source.read(offset, 12));
    const { length, offsetSize } = readInitialLength(start);
    const cursor = elf.cursor(source.read(offset + start.at, length));
    const version = cursor.u16();
    if (version < 2 || version > 5) throw new InputError(`a line table has the unknown version ${version}`);
    if (version === 5) cursor.skip(2);
    const program = cursor.unsigned(offsetSize) + cursor.at;
    const instructionBytes = cursor.u8();
    cursor.skip(version >= 4 ? 2 : 1);
    const [lineBase, lineRange, firstSpecial] = [cursor.i8(), cursor.u8(), cursor.u8()];
    if (lineRange === 0 || firstSpecial === 0) throw new InputError('a line table’s header is damaged');
    const operandCounts = cursor.take(firstSpecial - 1);
    if (version === 5) {
      const encoding = { version, offsetSize, addressSize: elf.wordSize };
      this.directories = this.readEntries(cursor, encoding);
      this.files = this.readEntries(cursor, encoding);
    } else this.readOldEntries(cursor);
    cursor.at = program;
    this.run(cursor, { instructionBytes, lineBase, lineRange, firstSpecial, operandCounts });
    return offset + start.at + length;
  }

  find(address: number): { file: string | null; line: number } | null {
    const sequence = this.sequences.ownersOf(address).at(0);
    const row = sequence ? lastAtOrBelow(sequence.addresses, address) : -1;
    if (!sequence || row < 0) return null;
    return { file: this.path(sequence.files[row]), line: Math.max(0, sequence.lines[row] | 0) };
  }

  path(file: number): string | null {
    if (!this.paths.has(file)) {
      const entry = this.files[file];
      let path = entry?.name() ?? '';
      // Directory 0 is the one that the compiler ran in, and the others are relative to it.
      for (const directory of entry && path ? new Set([entry.directory, 0]) : []) {
        if (!/^(\/|[a-z]:[\\/])/i.test(path)) path = posix.join(this.directories[directory]?.name() ?? '', path);
      }
      this.paths.set(file, path ? posix.normalize(path) : null);
    }
    return this.paths.get(file)!;
  }

  /** Null where the table does not list the path. */
  compiledFile(path: string): CompiledFile | null {
    const name = posix.basename(path);
    const entries = this.files.filter((entry, file) => entry?.name().endsWith(name) && this.path(file) === path);
    if (entries.length === 0) return null;
    return {
      md5: entries.find((entry) => entry!.md5)?.md5 ?? null,
      text: entries.map((entry) => entry!.text?.()).find(Boolean) ?? null,
    };
  }

  private run(cursor: Cursor, { instructionBytes, lineBase, lineRange, firstSpecial, operandCounts }: Machine): void {
    const advanceOf = (opcode: number): number => Math.floor((opcode - firstSpecial) / lineRange) * instructionBytes;
    let sequence: Sequence = { addresses: [], files: [], lines: [] };
    let [address, file, line] = [0, 1, 1];
    while (!cursor.done) {
      const opcode = cursor.u8();
      if (opcode >= firstSpecial || opcode === Opcode.COPY) {
        if (opcode >= firstSpecial) {
          address += advanceOf(opcode);
          line += lineBase + ((opcode - firstSpecial) % lineRange);
        }
        // Of several rows for one address, the last is the one that holds.
        const row = sequence.addresses.length - Number(sequence.addresses.at(-1) === address);
        sequence.addresses[row] = address;
        sequence.files[row] = file;
        sequence.lines[row] = line;
      } else if (opcode === Opcode.EXTENDED) {
        const size = cursor.uleb();
        const end = cursor.at + size;
        const extended = size > 0 ? cursor.u8() : 0;
        if (extended === Extended.SET_ADDRESS) address = cursor.address(size - 1);
        else if (extended === Extended.DEFINE_FILE) this.files.push(readOldFile(cursor, cursor.string()));
        else if (extended === Extended.END_SEQUENCE) {
          this.sequences.add([sequence.addresses[0], address], sequence);
          sequence = { addresses: [], files: [], lines: [] };
          [address, file, line] = [0, 1, 1];
        }
        cursor.at = Math.max(end, cursor.at);
      } else if (opcode === Opcode.ADVANCE) address += cursor.uleb() * instructionBytes;
      else if (opcode === Opcode.ADVANCE_LINE) line += cursor.sleb();
      else if (opcode === Opcode.SET_FILE) file = cursor.uleb();
      else if (opcode === Opcode.ADVANCE_MOST) address += advanceOf(255);
      else if (opcode === Opcode.ADVANCE_FIXED) address += cursor.u16();
      else for (let operand = 0; operand < operandCounts[opcode - 1]; operand++) cursor.uleb();
    }
  }

  private embeddedText(cursor: Cursor, { form, number }: Value): string {
    if (form === Form.STRING) return stringAt(memorySource(cursor.bytes), number, LARGEST_SOURCE);
    if (form !== Form.STRP && form !== Form.LINE_STRP) return '';
    return stringAt(this.sections.get(form === Form.STRP ? 'str' : 'line_str'), number, LARGEST_SOURCE);
  }

  private string(value: Value): string {
    return (
      this.unit?.string(value) ?? this.sections.string(value.form === Form.STRP ? 'str' : 'line_str', value.number)
    );
  }

  private readEntries(cursor: Cursor, encoding: Encoding): PathEntry[] {
    const fields = Array.from({ length: cursor.u8() }, () => ({ content: cursor.uleb(), form: cursor.uleb() }));
    const count = cursor.uleb();
    if (count > cursor.bytes.length) throw new InputError('a line table lists more files than it holds');
    return Array.from({ length: count }, () => {
      const entry: PathEntry = { name: () => '', directory: 0 };
      for (const { content, form } of fields) {
        if (content === Content.PATH && form === Form.STRING) {
          const name = cursor.string();
          entry.name = () => name;
          continue;
        }
        const number = readForm(cursor, form, encoding);
        if (content === Content.PATH) entry.name = () => this.string({ form, number });
        if (content === Content.DIRECTORY) entry.directory = number;
        if (content === Content.LLVM_SOURCE) entry.text = () => this.embeddedText(cursor, { form, number });
        if (content === Content.MD5 && form === Form.DATA16) {
          const md5 = cursor.bytes.subarray(number, number + MD5_BYTES);
          // An assembler writes zeros for the files whose sum it was not told.
          if (md5.some(Boolean)) entry.md5 = md5.toString('hex');
        }
      }
      return entry;
    });
  }

  /** Before DWARF 5 both lists count from 1, and leave out the compiler's directory. */
  private readOldEntries(cursor: Cursor): void {
    this.directories = [{ name: () => this.unit?.string(this.unit.root.directory) ?? '', directory: 0 }];
    for (;;) {
      const name = cursor.string();
      if (name === '') break;
      this.directories.push({ name: () => name, directory: 0 });
    }
    this.files = [undefined];
    for (let name = cursor.string(); name !== ''; name = cursor.string()) this.files.push(readOldFile(cursor, name));
  }
}

function readOldFile(cursor: Cursor, name: string): PathEntry {
  const [directory] = [cursor.uleb(), cursor.uleb(), cursor.uleb()];
  return { name: () => name, directory };
}
