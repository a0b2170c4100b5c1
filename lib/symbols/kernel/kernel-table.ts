import type { SymbolFile } from '@/lib/profile/symbol-file';
import { bestAlias, isBoundaryMarker } from '../aliases';
import type { Kallsyms } from '../text/kallsyms';
import type { ModuleMap } from './module-map';

export interface KernelSymbol {
  name: string;
  /** Empty for the kernel itself. */
  module: string;
  offset: number;
  /** Nothing says where the symbol ends, so this is a guess that a fuller table may correct. */
  openEnded: boolean;
}

const UNKNOWN_SIZE = 4096n;
/** Generated code is listed under these names wherever it lies, so its next symbol can be far off. */
const SCATTERED = /^(bpf|__builtin__\w+)$/;
const LARGEST_GENERATED = 65_536n;

/** A kallsyms or System.map that is accepted for the traced boot. */
export class KernelTable {
  /** By position. Null where no function starts there. */
  private readonly names = new Map<number, string | null>();

  constructor(
    readonly file: SymbolFile,
    readonly symbols: Kallsyms,
    readonly unverified: boolean,
    /** What KASLR added to the table's addresses. */
    readonly slide = 0n,
  ) {}

  addressOf(name: string): bigint | undefined {
    const address = this.symbols.addressOf(name);
    return address === undefined ? undefined : address + this.slide;
  }

  /** All names of the code that starts exactly at the address. */
  namesAt(address: bigint): string[] {
    const position = this.symbols.positionOf(address - this.slide);
    if (position < 0 || this.symbols.addressAt(position) !== address - this.slide) return [];
    return this.symbols.textNamesAt(position).map(({ name }) => name);
  }

  find(running: bigint, modules?: ModuleMap): KernelSymbol | null {
    const { symbols } = this;
    const address = running - this.slide;
    const position = symbols.positionOf(address);
    if (position < 0) return null;
    const name = this.nameAt(position);
    const start = symbols.addressAt(position);
    if (name === null || start === 0n) return null;

    const module = symbols.moduleAt(position);
    const listed = module ? modules?.named(module) : undefined;
    const size = listed?.size === undefined ? undefined : BigInt(listed.size);
    const next = position + 1 < symbols.length && symbols.moduleAt(position + 1) === module ? position + 1 : undefined;
    let end = next === undefined ? undefined : symbols.addressAt(next);
    if (end !== undefined && SCATTERED.test(module) && end - start > LARGEST_GENERATED) end = undefined;
    // Where a module's code and data lie apart, there is room for other modules between them.
    if (end !== undefined && size !== undefined && end - start > size) end = undefined;
    else if (end === undefined && size !== undefined) {
      const bases = [listed?.base, symbols.moduleStartAt(position)];
      const base = bases.find((held) => held !== undefined && held <= start && start < held + size);
      if (base !== undefined) end = base + size;
    }
    const isLastCode = module !== '' && (next === undefined || symbols.textNamesAt(next).length === 0);
    if (isLastCode && !modules?.areContiguous && end !== undefined && end > start + UNKNOWN_SIZE) end = undefined;
    if (address >= (end ?? start + UNKNOWN_SIZE)) return null;
    if (module && modules?.startsBetween(start, address, module)) return null;
    return { name, module, offset: Number(address - start), openEnded: end === undefined };
  }

  private nameAt(position: number): string | null {
    let best = this.names.get(position);
    if (best === undefined) {
      const aliases = this.symbols.textNamesAt(position).filter(({ name }) => !isBoundaryMarker(name));
      this.names.set(position, (best = aliases.length > 0 ? bestAlias(aliases).name : null));
    }
    return best;
  }
}
