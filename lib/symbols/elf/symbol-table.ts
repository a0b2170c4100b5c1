import { memorySource, type ByteSource } from '@/lib/base/byte-source';
import type { Cursor } from '@/lib/base/cursor';
import { ElfType, SectionType, type ElfFile, type Section } from './elf-file';
import { stringAt } from './strings';

export const SymbolType = { NONE: 0, OBJECT: 1, FUNCTION: 2, SECTION: 3, FILE: 4, INDIRECT_FUNCTION: 10 } as const;
export const Binding = { LOCAL: 0, GLOBAL: 1, WEAK: 2 } as const;

export interface ElfSymbol {
  /** For `SymbolTable.name`. */
  nameOffset: number;
  /** In a relocatable file, its section's address is already added. */
  address: number;
  size: number;
  type: number;
  binding: number;
  /** Undefined for imported and absolute symbols. */
  section: Section | undefined;
}

const FIRST_RESERVED_SECTION = 0xff00;
const HIDDEN_VERSION = 0x8000;
/** Smaller string tables are read whole; larger ones a name at a time. */
const SMALL_STRINGS = 16 * 2 ** 20;

/** The entries of a `.symtab` or `.dynsym`, as they are. */
export class SymbolTable {
  readonly length: number;
  private readonly entries: Cursor;
  private readonly entrySize: number;
  private readonly strings: ByteSource;
  private readonly versions: Cursor;

  constructor(
    private readonly elf: ElfFile,
    section: Section | undefined,
  ) {
    this.entries = elf.cursor(elf.sectionBytes(section));
    this.entrySize = elf.wordSize === 8 ? 24 : 16;
    this.length = Math.floor(this.entries.bytes.length / this.entrySize);
    const strings = elf.sectionSource(section && elf.sections[section.link]);
    this.strings = strings.size <= SMALL_STRINGS ? memorySource(strings.read(0, strings.size)) : strings;
    const isDynamic = section?.type === SectionType.DYNSYM;
    this.versions = elf.cursor(elf.sectionBytes(isDynamic ? elf.section('.gnu.version') : undefined));
  }

  /** Throws InputError for an index past the end. */
  at(index: number): ElfSymbol {
    const { entries, elf } = this;
    const { view, littleEndian } = entries;
    const wide = elf.wordSize === 8;
    entries.at = index * this.entrySize;
    const start = entries.skip(wide ? 8 : 4);
    const value = entries.address(elf.wordSize);
    const size = wide ? entries.u64() : entries.u32();
    const infoAt = wide ? start + 4 : entries.skip(4);
    const nameOffset = view.getUint32(start, littleEndian);
    const info = view.getUint8(infoAt);
    const sectionIndex = view.getUint16(infoAt + 2, littleEndian);
    const section = sectionIndex > 0 && sectionIndex < FIRST_RESERVED_SECTION ? elf.sections[sectionIndex] : undefined;
    const address = value + (section && elf.type === ElfType.REL ? section.address : 0);
    return { nameOffset, address, size, type: info & 0xf, binding: info >> 4, section };
  }

  /** Without a `@VERSION` suffix. */
  name(symbol: ElfSymbol): string {
    const name = stringAt(this.strings, symbol.nameOffset);
    return name.includes('@') ? name.replace(/(?<=.)@@?[\w.]+$/, '') : name;
  }

  /** Whether it is kept only for programs that were linked against an older version of the library. */
  isOldVersion(index: number): boolean {
    const { versions } = this;
    versions.at = index * 2;
    if (versions.at + 2 <= versions.end) return (versions.u16() & HIDDEN_VERSION) !== 0;
    return /[^@]@[\w.]+$/.test(stringAt(this.strings, this.at(index).nameOffset));
  }

  /** The first defined symbol of that name. It reads every name up to it. */
  find(name: string): ElfSymbol | undefined {
    for (let index = 1; index < this.length; index++) {
      const symbol = this.at(index);
      if (symbol.section && this.name(symbol) === name) return symbol;
    }
    return undefined;
  }
}
