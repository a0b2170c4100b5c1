import { ElfType, isCode, SectionType, type ElfFile, type Section } from '../elf/elf-file';
import { isRelocationSection, relocationsOf } from '../elf/relocations';
import { SymbolTable } from '../elf/symbol-table';
import type { CodeRelocation, Extent, FunctionBody } from './code-holder';

/** Null where the file lists the code without holding it. A skeleton has zeros in its place. */
export function bodyInElf(elf: ElfFile, extent: Extent): Omit<FunctionBody, 'file' | 'unverified'> | null {
  const { start, end } = extent;
  const holds = (address: number, size: number): boolean => start >= address && end <= address + size;
  const section = elf.sections.find((each) => isCode(each) && holds(each.address, each.size));
  if (section?.type === SectionType.NOBITS) return null;
  // Some tools strip the section headers too.
  const place = section ?? elf.loadSegments.find(({ address, fileSize }) => holds(address, fileSize));
  const bytes = place && elf.source.read(place.offset + start - place.address, end - start);
  if (bytes?.length !== end - start || !bytes.some(Boolean)) return null;
  const relocations =
    section && elf.type === ElfType.REL ? elf.tolerate('relocations', () => relocationsIn(elf, section, extent)) : [];
  return { bytes, machine: elf.machine, relocations: relocations ?? [] };
}

function relocationsIn(elf: ElfFile, code: Section, { start, end }: Extent): CodeRelocation[] {
  const table = elf.sections.find((section) => isRelocationSection(section) && section.info === code.index);
  if (!table) return [];
  const symbols = new SymbolTable(elf, elf.sections[table.link]);
  const found: CodeRelocation[] = [];
  for (const { at, symbol: index, addend = 0 } of relocationsOf(elf, table)) {
    const address = code.address + at;
    if (address < start || address >= end) continue;
    const symbol = symbols.at(index);
    const name = symbols.name(symbol) || (symbol.section?.name ?? '');
    found.push({
      address,
      name,
      addend,
      ...(symbol.section && isCode(symbol.section) && { symbolAddress: symbol.address }),
    });
  }
  return found.sort((a, b) => a.address - b.address);
}
