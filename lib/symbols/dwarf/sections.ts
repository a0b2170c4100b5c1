import { memorySource, type ByteSource } from '@/lib/base/byte-source';
import { InputError } from '@/lib/base/errors';
import { TOO_SHORT, type Cursor } from '@/lib/base/cursor';
import { ElfType, isCode, Machine, type ElfFile, type Section } from '../elf/elf-file';
import { isRelocationSection, relocationsOf } from '../elf/relocations';
import { stringAt } from '../elf/strings';
import { SymbolTable } from '../elf/symbol-table';

export type SectionLookup = (name: string) => ByteSource | null;

const PAGE_BYTES = 2 ** 16;
const MOST_PAGES = 128;
const FIRST_READ = 512;

/** The relocations that store an address or an offset, and their sizes in bytes. */
const ABSOLUTE_RELOCATIONS: Record<number, Record<number, number | undefined> | undefined> = {
  [Machine.X86_64]: { 1: 8, 10: 4, 11: 4 },
  [Machine.AARCH64]: { 257: 8, 258: 4 },
  [Machine.PPC64]: { 38: 8, 1: 4 },
  [Machine.S390]: { 22: 8, 4: 4 },
  [Machine.I386]: { 1: 4 },
  [Machine.ARM]: { 2: 4 },
};

/** Serves the many small reads of neighbouring records from a bounded number of pages. */
function paged(source: ByteSource): ByteSource {
  const pages = new Map<number, Uint8Array>();
  return {
    size: source.size,
    read(offset, length) {
      const within = offset % PAGE_BYTES;
      if (!(offset >= 0) || within + length > PAGE_BYTES + FIRST_READ) return source.read(offset, length);
      let page = pages.get(offset - within);
      if (!page) {
        if (pages.size === MOST_PAGES) pages.delete(pages.keys().next().value!);
        pages.set(offset - within, (page = source.read(offset - within, PAGE_BYTES + FIRST_READ)));
      }
      return page.subarray(within, within + length);
    },
  };
}

/** In a kernel module, addresses and offsets are still zeros that relocations would fill. */
function relocated(elf: ElfFile, section: Section): ByteSource {
  const table = elf.sections.find((held) => isRelocationSection(held) && held.info === section.index);
  if (!table) return elf.sectionSource(section);
  const sizes = ABSOLUTE_RELOCATIONS[elf.machine];
  if (!sizes) throw new InputError('its processor’s relocations are not supported');
  const bytes = new Uint8Array(elf.sectionBytes(section));
  const [view, reader] = [new DataView(bytes.buffer), elf.cursor(bytes)];
  const symbols = new SymbolTable(elf, elf.sections[table.link]);
  for (const { at, type, symbol, addend } of relocationsOf(elf, table)) {
    const size = sizes[type];
    if (!size) continue;
    reader.at = at;
    const stored = reader.unsigned(size);
    const value = symbols.at(symbol).address + (addend ?? stored);
    if (size === 4) view.setUint32(at, value, elf.littleEndian);
    else view.setBigUint64(at, BigInt(value), elf.littleEndian);
  }
  return memorySource(bytes);
}

/** A file's debug sections, read by offset. Only compressed and relocated ones are held whole. */
export class DebugSections {
  /** What the address 0 reads as. */
  readonly zero: number;
  private readonly sources = new Map<string, { direct: ByteSource; paged: ByteSource }>();
  private readonly code: Section[];

  constructor(
    readonly elf: ElfFile,
    private readonly lookup?: SectionLookup,
  ) {
    this.zero = 0 - Number(elf.addressOrigin);
    this.code = elf.sections.filter(isCode);
  }

  /** `name` is without `.debug_`. Empty where the file has no such section. */
  get(name: string): ByteSource {
    return this.sourcesOf(name).paged;
  }

  /** For a small read that has no neighbours, and so is not worth a page. */
  peek(name: string, offset: number, length: number): Uint8Array {
    return this.sourcesOf(name).direct.read(offset, length);
  }

  string(name: string, offset: number): string {
    return stringAt(this.get(name), offset);
  }

  /** Parses a record whose length is not known, reading more of the section for as long as the parser runs out. */
  parseAt<T>(name: string, offset: number, parse: (cursor: Cursor) => T): T {
    const source = this.get(name);
    for (let length = FIRST_READ; ; length *= 16) {
      const cursor = this.elf.cursor(source.read(offset, length));
      try {
        return parse(cursor);
      } catch (error) {
        if (error !== TOO_SHORT || cursor.bytes.length < length) throw error;
      }
    }
  }

  /** Linkers leave the debug information of discarded code in place, with an address such as 0, 1 or -1. */
  isLive(address: number): boolean {
    // Whoever supplies the sections has chosen their addresses too.
    if (this.lookup) return address > 1;
    return this.code.some((section) => address >= section.address && address < section.address + section.size);
  }

  private sourcesOf(name: string): { direct: ByteSource; paged: ByteSource } {
    if (!this.sources.has(name)) {
      const direct = this.open(name) ?? memorySource(new Uint8Array(0));
      this.sources.set(name, { direct, paged: paged(direct) });
    }
    return this.sources.get(name)!;
  }

  private open(name: string): ByteSource | null | undefined {
    const { elf } = this;
    if (this.lookup) return this.lookup(`.debug_${name}`);
    const section = elf.section(`.debug_${name}`) ?? elf.section(`.zdebug_${name}`);
    if (!section || elf.type !== ElfType.REL) return elf.sectionSource(section);
    return elf.tolerate(`section ${section.name}`, () => relocated(elf, section));
  }
}

/** The length with which units begin. It also tells 32-bit DWARF from 64-bit. */
export function readInitialLength(cursor: Cursor): { length: number; offsetSize: number } {
  const length = cursor.u32();
  return length === 0xffffffff ? { length: cursor.u64(), offsetSize: 8 } : { length, offsetSize: 4 };
}
