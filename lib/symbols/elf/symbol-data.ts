import { crc32 } from 'node:zlib';
import { chunksOf, memorySource, type ByteSource } from '@/lib/base/byte-source';
import { Dwarf } from '../dwarf/dwarf';
import { CallFrames } from '../unwind/call-frames';
import { decompress } from './decompress';
import { alignUp, ElfFile, SectionType, type Section } from './elf-file';
import { FunctionIndex, type FunctionHit } from './functions';
import { GoTable, goTableSection } from './go-table';
import { PltStubs } from './plt';

/** The tables that name functions, the fullest first. */
export const NAME_TABLES = ['.symtab', '.gnu_debugdata', '.gopclntab', '.dynsym'] as const;
type NameTable = (typeof NAME_TABLES)[number];
type SymbolDataKind = NameTable | 'DWARF';

function once<T>(make: () => T): () => T {
  let made: [T] | undefined;
  return () => (made ??= [make()])[0];
}

const byFile = new WeakMap<ElfFile, SymbolData>();

export function symbolDataOf(elf: ElfFile): SymbolData {
  if (!byFile.has(elf)) byFile.set(elf, new SymbolData(elf));
  return byFile.get(elf)!;
}

/** All that one ELF file can say about addresses. Each table is parsed on first use; damage goes to `elf.problems`. */
export class SymbolData {
  readonly kinds: SymbolDataKind[];
  private readonly indexes = new Map<string, FunctionIndex | undefined>();

  constructor(readonly elf: ElfFile) {
    const sections: Record<SymbolDataKind, Section | undefined> = {
      '.symtab': elf.sections.find(({ type }) => type === SectionType.SYMTAB),
      '.gnu_debugdata': elf.section('.gnu_debugdata'),
      '.gopclntab': goTableSection(elf),
      '.dynsym': elf.sections.find(({ type }) => type === SectionType.DYNSYM),
      DWARF: elf.section('.debug_info') ?? elf.section('.zdebug_info'),
    };
    this.kinds = [...NAME_TABLES, 'DWARF' as const].filter((kind) => this.hasContent(sections[kind]));
  }

  /** Without a `.dynsym` that lists only imports. */
  get usefulKinds(): SymbolDataKind[] {
    return this.kinds.filter((kind) => kind !== '.dynsym' || this.namesFunctions(kind));
  }

  readonly dwarf = once(() => (this.kinds.includes('DWARF') ? new Dwarf(this.elf) : undefined));
  readonly stubs = once(() => this.elf.tolerate('PLT', () => new PltStubs(this.elf)));
  readonly callFrames = once(() => new CallFrames(this.elf));
  readonly checksum = once(() => checksumOf(this.elf.source));
  readonly goTable = once(() => {
    return this.kinds.includes('.gopclntab') ? this.elf.tolerate('.gopclntab', () => new GoTable(this.elf)) : undefined;
  });

  /** The name and checksum of its separate debug file. */
  readonly debugLink = once(() => {
    const section = this.elf.section('.gnu_debuglink');
    if (!this.hasContent(section)) return undefined;
    return this.elf.tolerate('.gnu_debuglink', () => {
      const link = this.elf.cursor(this.elf.sectionBytes(section));
      const name = link.string();
      link.at = alignUp(link.at, 4);
      return { name, checksum: link.u32() };
    });
  });

  /** `binary` is the file that ran, where this is its debug file. */
  functions(table: Exclude<NameTable, '.gopclntab'>, binary: ElfFile = this.elf): FunctionIndex | undefined {
    const key = binary !== this.elf && binary.section('.opd') ? `${table} with descriptors` : table;
    if (!this.indexes.has(key) && this.kinds.includes(table)) {
      const index = this.elf.tolerate(table, () => {
        if (table !== '.gnu_debugdata') {
          return new FunctionIndex(this.elf, table === '.symtab' ? SectionType.SYMTAB : SectionType.DYNSYM, binary);
        }
        const packed = this.elf.sectionBytes(this.elf.section(table));
        return new FunctionIndex(new ElfFile(memorySource(decompress('xz', packed))), SectionType.SYMTAB, binary);
      });
      this.indexes.set(key, index);
    }
    return this.indexes.get(key);
  }

  /** Whether the table has any function: that of a stripped program often lists only what it imports. */
  namesFunctions(table: NameTable, binary?: ElfFile): boolean {
    return table === '.gopclntab' ? !!this.goTable() : (this.functions(table, binary)?.length ?? 0) > 0;
  }

  find(table: NameTable, address: number, binary?: ElfFile): FunctionHit | null {
    if (table !== '.gopclntab') return this.functions(table, binary)?.find(address) ?? null;
    const found = this.elf.tolerate(table, () => this.goTable()?.find(address));
    return found?.name ? { name: found.name, start: found.start, end: found.end, sized: true } : null;
  }

  /** A skeleton lists every section of its original, with zeros for nearly all. */
  private hasContent(section: Section | undefined): boolean {
    if (!section || section.type === SectionType.NOBITS) return false;
    const head = this.elf.source.read(section.offset, Math.min(section.size, 256));
    if (head.length === 0 && section.size > 0)
      this.elf.problems.add(`section ${section.name}: it lies past the end of the file`);
    return head.some(Boolean);
  }
}

function checksumOf(source: ByteSource): number {
  let checksum = 0;
  for (const chunk of chunksOf(source)) checksum = crc32(chunk, checksum);
  return checksum;
}
