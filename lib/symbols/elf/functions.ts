import { bestAlias, isAssemblerLabel, isBoundaryMarker, Visibility } from '../aliases';
import { lastAtOrBelow } from '@/lib/base/sorted';
import { foldedWith, type SharingSymbol } from '../folding';
import { Intervals } from '../intervals';
import { isCode, Machine, SectionType, type ElfFile, type Section } from './elf-file';
import { Binding, SymbolTable, SymbolType, type ElfSymbol } from './symbol-table';

export interface FunctionHit {
  name: string;
  start: number;
  end: number;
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
  /** Columns with a row for each function: a large program has a million. */
  private readonly entries: Int32Array;
  private readonly starts: Float64Array;
  private readonly ends: Float64Array;
  private readonly sized: Uint8Array;
  private ranges: Intervals | undefined;
  private readonly hits = new Map<string | number, FunctionHit | null>();

  /** `binary` holds the ppc64 function descriptors that a separate debug file only lists. */
  constructor(elf: ElfFile, type: number = SectionType.SYMTAB, binary: ElfFile = elf) {
    this.table = new SymbolTable(
      elf,
      elf.sections.find((section) => section.type === type),
    );
    const descriptors = binary.section('.opd');
    const code = elf.sections.filter(isCode);
    const most = this.table.length;
    const [entries, sized] = [new Int32Array(most), new Uint8Array(most)];
    const [starts, ends, boundaries] = [0, 1, 2].map(() => new Float64Array(most));
    let count = 0;
    let boundaryCount = 0;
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
      boundaries[boundaryCount++] = address;
      if (!isFunction && symbol.type !== SymbolType.NONE) continue;
      if (name !== undefined && (isBoundaryMarker(name) || (!isFunction && /^__(start|stop)_/.test(name)))) continue;
      entries[count] = index;
      starts[count] = address;
      sized[count] = Number(size > 0);
      ends[count++] = size > 0 ? address + size : section.address + section.size;
    }
    [this.entries, this.sized] = [entries.subarray(0, count), sized.subarray(0, count)];
    [this.starts, this.ends] = [starts.subarray(0, count), ends.subarray(0, count)];
    this.endUnsized(boundaries.subarray(0, boundaryCount), type === SectionType.DYNSYM);
  }

  get length(): number {
    return this.entries.length;
  }

  find(address: number): FunctionHit | null {
    // Many tables are only asked whether they have any function.
    const ranges = (this.ranges ??= new Intervals(this.starts, this.ends));
    const covering = ranges.covering(address);
    if (covering.length === 0) return null;
    if (covering.length === 1 && this.sized[covering[0]]) return this.hitOf(covering);
    const innermost = covering.find((at) => this.sized[at]) ?? covering[0];
    const start = this.starts[innermost];
    const sized = this.sized[innermost];
    // A label in a function, or another name of it, ends where that function does.
    if (!sized && ranges.covering(start).some((at) => this.sized[at])) return null;
    return this.hitOf(covering.filter((at) => this.starts[at] === start && this.sized[at] === sized));
  }

  /** Describing it reads its names from the file, and thousands of small functions can share their code. */
  private hitOf(sharing: number[]): FunctionHit | null {
    const key = sharing.length === 1 ? sharing[0] : sharing.join();
    let hit = this.hits.get(key);
    if (hit === undefined) this.hits.set(key, (hit = this.describe(sharing)));
    return hit;
  }

  private describe(sharing: number[]): FunctionHit | null {
    const [start, sized] = [this.starts[sharing[0]], this.sized[sharing[0]] === 1];
    if (sharing.length === 1) {
      const name = this.table.name(this.table.at(this.entries[sharing[0]]));
      return name === '' ? null : { name, start, end: Math.max(start, this.ends[sharing[0]]), sized };
    }
    const end = sharing.reduce((last, at) => Math.max(last, this.ends[at]), start);
    const symbols = sharing.map((at) => this.sharingSymbol(this.entries[at])).filter(({ name }) => name !== '');
    if (symbols.length === 0) return null;
    const { name } = bestAlias(symbols);
    // Labels without a size come from assembler source, which nothing folds.
    const otherNames = sized ? foldedWith(name, symbols) : [];
    return { name, start, end, sized, ...(otherNames.length > 0 && { otherNames }) };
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

  /** Ends each function without a size at the next boundary. Those are few, so they are sorted and the boundaries not. */
  private endUnsized(boundaries: Float64Array, exportsOnly: boolean): void {
    const { starts, ends, sized } = this;
    const unsized: number[] = [];
    for (let at = sized.indexOf(0); at >= 0; at = sized.indexOf(0, at + 1)) unsized.push(at);
    const sorted = Float64Array.from(unsized, (at) => starts[at]).sort();
    const next = new Float64Array(sorted.length).fill(Infinity);
    for (let at = 0; at < boundaries.length; at++) {
      const boundary = boundaries[at];
      const before = lastAtOrBelow(sorted, boundary - 1);
      if (before >= 0 && boundary < next[before]) next[before] = boundary;
    }
    for (const at of unsized) {
      const start = starts[at];
      ends[at] = Math.min(
        ends[at],
        next[lastAtOrBelow(sorted, start)],
        exportsOnly ? start + LONGEST_UNSIZED_EXPORT : Infinity,
      );
    }
  }
}

function entryOfDescriptor(binary: ElfFile, descriptors: Section | undefined, address: number): number {
  const bytes = binary.sectionSource(descriptors).read(address - (descriptors?.address ?? 0), 8);
  return bytes.length === 8 ? binary.cursor(bytes).address(8) : NaN;
}
