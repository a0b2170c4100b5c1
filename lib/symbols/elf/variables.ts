import { firstNotBefore } from '@/lib/base/sorted';
import { SectionType, type ElfFile } from './elf-file';
import { SymbolTable, SymbolType, type ElfSymbol } from './symbol-table';

interface Variables {
  table: SymbolTable;
  /** By address. */
  symbols: ElfSymbol[];
}

const byFile = new WeakMap<ElfFile, Variables | undefined>();

function readVariables(elf: ElfFile): Variables {
  const sectionOf = (wanted: number): ElfFile['sections'][number] | undefined =>
    elf.sections.find(({ type }) => type === wanted);
  const table = new SymbolTable(elf, sectionOf(SectionType.SYMTAB) ?? sectionOf(SectionType.DYNSYM));
  const symbols: ElfSymbol[] = [];
  for (let index = 1; index < table.length; index++) {
    const symbol = table.at(index);
    if (symbol.type === SymbolType.OBJECT && symbol.section && symbol.size > 0) symbols.push(symbol);
  }
  return { table, symbols: symbols.sort((a, b) => a.address - b.address) };
}

/** The data symbol whose extent holds an address as linked. Its name may be mangled. */
export function findVariable(elf: ElfFile, address: number): { name: string; offset: number } | undefined {
  if (!byFile.has(elf))
    byFile.set(
      elf,
      elf.tolerate('data symbols', () => readVariables(elf)),
    );
  const { table, symbols = [] } = byFile.get(elf) ?? {};
  const symbol = symbols[firstNotBefore(symbols.length, (at) => symbols[at].address <= address) - 1];
  if (!symbol || address >= symbol.address + symbol.size) return undefined;
  return { name: table!.name(symbol), offset: address - symbol.address };
}
