import type { CompiledFile } from '../dwarf/line-table';
import type { FoundSymbol, SourcePlace } from '../resolved-frame';

export interface Extent {
  start: number;
  end: number;
}

/** What a linker or the module loader was to write into the code. */
export interface CodeRelocation {
  address: number;
  /** Of the symbol, or of its section. */
  name: string;
  addend: number;
  /** Where the symbol is, if that is in the same file's code. */
  symbolAddress?: number;
}

/** One function's machine code. */
export interface FunctionBody {
  bytes: Uint8Array;
  /** As ELF numbers it. */
  machine: number;
  /** The symbol file that holds it, and whether that could not be proved to be the one that ran. */
  file: string;
  unverified: boolean;
  /** In the order of their addresses. */
  relocations: CodeRelocation[];
}

export type TargetSymbol = Pick<FoundSymbol, 'name' | 'otherNames' | 'offset'> & { unverified: boolean };

/** What holds functions' code: an object's files, or one function that a runtime generated. */
export interface CodeHolder {
  /** What to add to its addresses to get those that it was linked for. */
  readonly origin: bigint;
  readonly buildId?: string;
  /** The function around an address. */
  extentAt(address: number): Extent | undefined;
  /** Null where the files only describe the code, as a skeleton or a debug file does. */
  bodyOf(extent: Extent): FunctionBody | null;
  placeAt(address: number): SourcePlace | undefined;
  symbolAt(address: number): TargetSymbol | null;
  /** The function whose address the loader puts at `slot`. */
  importAt?(slot: number): TargetSymbol | null;
  compiledFile?(address: number, path: string): CompiledFile | null;
}

/** Where a frame's instruction is. */
export interface CodeAddress {
  holder: CodeHolder;
  address: number;
}
