import { memorySource, type ByteSource } from '@/lib/base/byte-source';
import { InputError } from '@/lib/base/errors';
import { demangle } from '../demangle';
import { Dwarf } from '../dwarf/dwarf';
import { alignUp, ElfFile, ElfType, isCode, SectionType, type Section } from '../elf/elf-file';
import { isRelocationSection, relocationsOf } from '../elf/relocations';
import { SymbolTable, SymbolType, type ElfSymbol } from '../elf/symbol-table';
import type { SourcePlace } from '../resolved-frame';
import { GpuMachine } from './containers';

export interface GpuFunction {
  /** May be mangled. */
  name: string;
  start: number;
  size: number;
  /** One of the compiler's helpers, which the line table of its kernel runs over without meaning to. */
  internal: boolean;
}

/** The width of what each kind of absolute relocation writes. Debug sections use no others. */
const RELOCATION_BYTES: Record<number, Record<number, number>> = {
  [GpuMachine.CUDA]: { 1: 4, 2: 8, 3: 4, 4: 8 },
  [GpuMachine.AMDGPU]: { 3: 8, 6: 4 },
};

/** DWARF readers take address 0 for discarded code. */
const FIRST_SECTION_AT = 0x10000;

/** nvcc copies a function that is not inlined into each kernel's section, as `$kernel$function`. */
const CLONE_PREFIX = /^\$[^$]+\$/;

function withoutSignature(name: string): string {
  return name.replace(/^void /, '').replace(/\((?:[^()]|\([^()]*\))*\)(?: const)?$/, '');
}

/** Whether a symbol is the function that a debugger called `printed`: mangled, with its signature, or bare. */
export function isNamed(symbol: string, printed: string): boolean {
  if (symbol === printed) return true;
  if (printed.startsWith('_Z')) return false;
  const squeeze = (name: string): string => name.replace(/^void |\s/g, '');
  const full = demangle(symbol);
  return [full, withoutSignature(full)].some((name) => squeeze(name) === squeeze(printed));
}

/** The functions and lines of one cubin or AMDGPU code object. */
export class GpuCode {
  readonly elf: ElfFile;
  readonly functions: GpuFunction[] = [];
  /** Every kernel of a cubin starts at 0 in a section of its own, so such sections get addresses of our choosing. */
  private readonly bases = new Map<Section, number>();
  private dwarf: Dwarf | undefined;

  /** Throws InputError. */
  constructor(source: ByteSource) {
    const elf = (this.elf = new ElfFile(source));
    if (!RELOCATION_BYTES[elf.machine]) throw new InputError('it is not GPU code');
    const code = elf.sections.filter(isCode);
    if (elf.type === ElfType.REL || code.every((section) => section.address === 0)) {
      code.reduce(
        (base, section) => (this.bases.set(section, base), alignUp(base + section.size + 1, 256)),
        FIRST_SECTION_AT,
      );
    }
    const tableOf = (type: number): Section | undefined => elf.sections.find((section) => section.type === type);
    const symbols = new SymbolTable(elf, tableOf(SectionType.SYMTAB) ?? tableOf(SectionType.DYNSYM));
    for (let index = 1; index < symbols.length; index++) {
      const symbol = symbols.at(index);
      if (symbol.type !== SymbolType.FUNCTION || !symbol.section || !isCode(symbol.section)) continue;
      const name = symbols.name(symbol);
      const internal = /^\$(?:__internal|[^$]+\$__cuda_)/.test(name);
      this.functions.push({
        name: name.replace(CLONE_PREFIX, ''),
        start: this.addressOf(symbol),
        size: symbol.size,
        internal,
      });
    }
  }

  /** Such as `sm_80`. A cubin's flags have it in their low byte, and from ABI version 8 in the next. */
  get architecture(): string | null {
    if (this.elf.machine !== GpuMachine.CUDA) return null;
    return `sm_${(this.elf.flags >> (this.elf.source.read(8, 1)[0] >= 8 ? 8 : 0)) & 0xff}`;
  }

  get hasLines(): boolean {
    return this.elf.sectionSource(this.elf.section('.debug_line')).size > 0;
  }

  /** Undefined also when the name fits several, as a bare name fits overloads. */
  functionNamed(printed: string): GpuFunction | undefined {
    const found = this.functions.filter(({ name }) => isNamed(name, printed));
    return found.every(({ start }) => start === found[0].start) ? found.at(0) : undefined;
  }

  /** The innermost: a kernel's symbol also covers the functions copied into its section. */
  functionAt(address: number): GpuFunction | undefined {
    const covering = this.functions.filter(({ start, size }) => start <= address && address < start + size);
    return covering.sort((a, b) => a.size - b.size).at(0);
  }

  placeAt(address: number): SourcePlace | undefined {
    if (!this.hasLines || this.functionAt(address)?.internal) return undefined;
    return this.elf.tolerate('DWARF', () => {
      this.dwarf ??= new Dwarf(this.elf, (name) => this.relocated(name));
      return this.dwarf.locate(address) ?? undefined;
    });
  }

  private addressOf({ address, section }: ElfSymbol): number {
    const base = section && this.bases.get(section);
    return base === undefined ? address : base + address - section!.address;
  }

  private relocated(name: string): ByteSource | null {
    const { elf } = this;
    const section = elf.section(name);
    if (!section) return null;
    const patches = elf.sections.filter((each) => isRelocationSection(each) && each.info === section.index);
    if (this.bases.size === 0 || patches.length === 0) return elf.sectionSource(section);

    const bytes = Buffer.from(elf.sectionBytes(section));
    for (const patch of patches) {
      const symbols = new SymbolTable(elf, elf.sections[patch.link]);
      for (const { at, type, symbol, addend } of relocationsOf(elf, patch)) {
        const width = RELOCATION_BYTES[elf.machine][type];
        if (!width || at + width > bytes.length) continue;
        // Six bytes hold every address here, and the two above them are already zero.
        const span = Math.min(width, 6);
        const value = this.addressOf(symbols.at(symbol)) + (addend ?? bytes.readUIntLE(at, span));
        if (value >= 0 && value < 256 ** span) bytes.writeUIntLE(value, at, span);
      }
    }
    return memorySource(bytes);
  }
}
