import { SectionType, type ElfFile, type Section } from './elf-file';

export interface Relocation {
  /** An address, or in a relocatable file an offset in the section that is patched. */
  at: number;
  type: number;
  /** An index into the symbol table that the relocation section links to. */
  symbol: number;
  /** Undefined for REL entries, whose addend is in the place that is patched. */
  addend: number | undefined;
}

export function isRelocationSection(section: Section): boolean {
  return section.type === SectionType.RELA || section.type === SectionType.REL;
}

export function* relocationsOf(elf: ElfFile, section: Section): Generator<Relocation> {
  const { wordSize } = elf;
  const hasAddend = section.type === SectionType.RELA;
  const entries = elf.cursor(elf.sectionBytes(section));
  while (entries.at + wordSize * (hasAddend ? 3 : 2) <= entries.bytes.length) {
    const at = entries.unsigned(wordSize);
    const first = entries.u32();
    const second = wordSize === 8 ? entries.u32() : 0;
    const addend = !hasAddend ? undefined : wordSize === 8 ? entries.i64() : entries.i32();
    if (wordSize === 4) yield { at, type: first & 0xff, symbol: first >>> 8, addend };
    else if (elf.littleEndian) yield { at, type: first, symbol: second, addend };
    else yield { at, type: second, symbol: first, addend };
  }
}
