import { bestAlias, isAssemblerLabel, isBoundaryMarker, Visibility } from '../aliases';
import { lastAtOrBelow } from '@/lib/base/sorted';
import { foldedWith, type SharingSymbol } from '../folding';
import { Intervals } from '../intervals';
import { isCode, Machine, SectionType, type ElfFile, type Section } from './elf-file';
import { Binding, SymbolTable, SymbolType, type ElfSymbol } from './symbol-table';

export interface FunctionHit {
  name: string;
  start: number;
  /** False where the symbol has no size, and is taken to reach to the next. */
  sized: boolean;
  /** Of different functions that were folded into this code. */
  otherNames?: string[];
}

const DESCRIPTOR_BYTES = 24;
/** `.dynsym` leaves out local functions, so the next symbol says little about where one without a size ends. */
const LONGEST_UNSIZED_EXPORT = 4096;

function visibilityOf({ binding }: ElfSymbol): number {
  return binding === Binding.LOCAL ? Visibility.LOCAL : binding === Binding.WEAK ? Visibility.WEAK : Visibility.GLOBAL;
}

/** The functions of one symbol table, by address. */
export class FunctionIndex {
  private readonly table: SymbolTable;
  private readonly entries: number[] = [];
  private readonly starts: number[] = [];
  private readonly sized: boolean[] = [];
  private readonly ranges: Intervals;
  private readonly shared = new Map<string, FunctionHit | null>();

  /** `binary` holds the ppc64 function descriptors that a separate debug file only lists. */
  constructor(elf: ElfFile, type: number = SectionType.SYMTAB, binary: ElfFile = elf) {
    this.table = new SymbolTable(
      elf,
      elf.sections.find((section) => section.type === type),
    );
    const descriptors = binary.section('.opd');
    const code = elf.sections.filter(isCode);
    const ends: number[] = [];
    const boundaries: number[] = [];
    for (let index = 1; index < this.table.length; index++) {
      const symbol = this.table.at(index);
      let { address, size, section } = symbol;
      const isFunction = symbol.type === SymbolType.FUNCTION || symbol.type === SymbolType.INDIRECT_FUNCTION;
      if (isFunction && elf.machine === Machine.PPC64 && section?.name === '.opd') {
        address = entryOfDescriptor(binary, descriptors, address);
        section = code.find((held) => address >= held.address && address < held.address + held.size);
        if (size === DESCRIPTOR_BYTES) size = 0;
      }
      if (!section || !isCode(section) || symbol.type === SymbolType.SECTION) continue;
      // The lowest bit of an Arm function's address says that it is Thumb code.
      if (isFunction && elf.machine === Machine.ARM) address -= address % 2;
      const name = isFunction && size > 0 ? undefined : this.table.name(symbol);
      if (name !== undefined && isAssemblerLabel(name)) continue;
      boundaries.push(address);
      if (!isFunction && symbol.type !== SymbolType.NONE) continue;
      if (name !== undefined && (isBoundaryMarker(name) || (!isFunction && /^__(start|stop)_/.test(name)))) continue;
      this.entries.push(index);
      this.starts.push(address);
      this.sized.push(size > 0);
      ends.push(size > 0 ? address + size : section.address + section.size);
    }
    this.endUnsized(ends, Float64Array.from(boundaries).sort(), type === SectionType.DYNSYM);
    this.ranges = new Intervals(this.starts, ends);
  }

  get length(): number {
    return this.entries.length;
  }

  find(address: number): FunctionHit | null {
    const covering = this.ranges.covering(address);
    if (covering.length === 0) return null;
    const innermost = covering.find((at) => this.sized[at]) ?? covering[0];
    const start = this.starts[innermost];
    const sized = this.sized[innermost];
    // A label in a function, or another name of it, ends where that function does.
    if (!sized && this.ranges.covering(start).some((at) => this.sized[at])) return null;
    const sharing = covering.filter((at) => this.starts[at] === start && this.sized[at] === sized);
    if (sharing.length === 1) return this.describe(sharing);
    // Thousands of small functions can share their code.
    const key = sharing.join();
    if (!this.shared.has(key)) this.shared.set(key, this.describe(sharing));
    return this.shared.get(key)!;
  }

  private describe(sharing: number[]): FunctionHit | null {
    const [start, sized] = [this.starts[sharing[0]], this.sized[sharing[0]]];
    const symbols = sharing.map((at) => this.sharingSymbol(this.entries[at])).filter(({ name }) => name !== '');
    if (symbols.length === 0) return null;
    const { name } = bestAlias(symbols);
    // Labels without a size come from assembler source, which nothing folds.
    const otherNames = sized ? foldedWith(name, symbols) : [];
    return { name, start, sized, ...(otherNames.length > 0 && { otherNames }) };
  }

  private sharingSymbol(index: number): SharingSymbol {
    const symbol = this.table.at(index);
    const name = this.table.name(symbol);
    // Every C++ template and inline function is weak, so there it says nothing.
    const isWeakAlias = symbol.binding === Binding.WEAK && !name.startsWith('_Z');
    return { name, visibility: visibilityOf(symbol), isDeclaredAlias: isWeakAlias || this.table.isOldVersion(index) };
  }

  /** Up to `most` functions, spread over the table: enough to tell whether two tables are of one build. */
  sample(most: number): { name: string; start: number }[] {
    const step = Math.max(1, Math.ceil(this.length / most));
    const samples = [];
    for (let at = 0; at < this.length; at += step) {
      if (this.sized[at])
        samples.push({ name: this.table.name(this.table.at(this.entries[at])), start: this.starts[at] });
    }
    return samples;
  }

  private endUnsized(ends: number[], boundaries: Float64Array, exportsOnly: boolean): void {
    this.starts.forEach((start, at) => {
      if (this.sized[at]) return;
      const next = boundaries[lastAtOrBelow(boundaries, start) + 1] ?? Infinity;
      ends[at] = Math.min(ends[at], next, exportsOnly ? start + LONGEST_UNSIZED_EXPORT : Infinity);
    });
  }
}

function entryOfDescriptor(binary: ElfFile, descriptors: Section | undefined, address: number): number {
  const bytes = binary.sectionSource(descriptors).read(address - (descriptors?.address ?? 0), 8);
  return bytes.length === 8 ? binary.cursor(bytes).address(8) : NaN;
}
