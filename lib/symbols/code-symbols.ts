import type { Candidate, MatchKind, UnnamedCode } from '@/lib/profile/report';
import type { CompiledFile } from './dwarf/line-table';
import type { SplitFiles } from './dwarf/split-files';
import type { ElfFile, Section } from './elf/elf-file';
import { isPltSection } from './elf/plt';
import { NAME_TABLES, symbolDataOf, type SymbolData } from './elf/symbol-data';
import { findVariable } from './elf/variables';
import type { Supplied } from './evidence';
import type { CodeHolder, Extent, FunctionBody, TargetSymbol } from './machine-code/code-holder';
import { bodyInElf } from './machine-code/elf-body';
import type { Grounds } from './proof';
import type { FoundSymbol, SourcePlace } from './resolved-frame';

/** A file that is taken to be of the build that ran. */
export interface AcceptedFile extends Supplied<'elf'> {
  match: MatchKind;
  unverified: boolean;
}

/** Where the debug information that a file leaves to others is found. */
export interface RelatedFiles {
  /** The file that dwz moved shared debug information to. */
  supplement(buildId: string): ElfFile | undefined;
  splitFiles: SplitFiles;
}

/** `unverified` is of the files that gave it. */
export type CodeSymbol = FoundSymbol & { unverified: boolean; size?: number };
type TableSymbol = CodeSymbol & { offset: number; sized: boolean };

/** One object's names, from its binary, debug file and skeleton together. Addresses are as the object was linked. */
export class CodeSymbols implements CodeHolder {
  /** The file whose offsets are those of the mapped one, if there is one. */
  readonly binary: ElfFile | undefined;
  private readonly files: (AcceptedFile & { data: SymbolData; pltSections: Section[] })[];
  /** Only answers with a place are kept: the others are as quickly found again. */
  private readonly placed = new Map<number, CodeSymbol>();

  constructor(accepted: AcceptedFile[], { supplement, splitFiles }: RelatedFiles) {
    this.files = accepted
      .map((file) => ({
        ...file,
        data: symbolDataOf(file.content),
        pltSections: file.content.sections.filter(isPltSection),
      }))
      .sort((a, b) => Number(a.unverified) - Number(b.unverified));
    const binaries = this.files.filter(({ content }) => !content.isDebugFile);
    // A skeleton has the layout too, but no code, relocations or descriptors.
    this.binary = (binaries.find(({ data }) => data.kinds.join() !== '.symtab') ?? binaries.at(0))?.content;
    for (const { data } of this.files) {
      data.dwarf()?.linkSupplement(supplement);
      data.dwarf()?.linkSplitFiles(splitFiles);
    }
  }

  get elfFiles(): ElfFile[] {
    return this.files.map(({ content }) => content);
  }

  get origin(): bigint {
    return this.files.at(0)?.content.addressOrigin ?? 0n;
  }

  get buildId(): string | undefined {
    return this.files.find(({ content }) => content.buildId)?.content.buildId;
  }

  /** `exports`: only what a stripped file keeps for the dynamic linker. */
  get coverage(): 'none' | 'exports' | 'full' {
    const tables = NAME_TABLES.filter((table) =>
      this.files.some(({ data }) => data.namesFunctions(table, this.binary)),
    );
    if (tables.some((table) => table !== '.dynsym') || this.files.some(({ data }) => data.dwarf())) return 'full';
    return tables.length > 0 ? 'exports' : 'none';
  }

  /** What each file adds to those before it. */
  candidates(): Candidate[] {
    const supplied = new Set<string>();
    return this.files.map(({ file, content, data, match }) => {
      const added = [...data.usefulKinds, ...(content === this.binary ? ['layout'] : [])].filter(
        (kind) => !supplied.has(kind),
      );
      for (const kind of added) supplied.add(kind);
      return added.length > 0
        ? { file: file.name, status: 'used', match, detail: added.join(', ') }
        : { file: file.name, status: 'superseded', match, detail: 'It adds nothing to the other files.' };
    });
  }

  lookup(address: number): CodeSymbol | null {
    const found =
      this.placed.get(address) ?? this.findStub(address) ?? this.withPlace(this.findSymbol(address), address);
    if (found?.place) this.placed.set(address, found);
    return found;
  }

  variableAt(address: number): { name: string; offset: number; unverified: boolean } | undefined {
    for (const { content, unverified } of this.files) {
      const found = findVariable(content, address);
      if (found) return { ...found, unverified };
    }
    return undefined;
  }

  /** For an address without a name. Stripping leaves the unwinding tables, which list each function's bounds. */
  unnamedCodeAt(address: number): UnnamedCode | undefined {
    for (const { content, data, unverified } of this.files) {
      const entry = data.callFrames().entryAt(address);
      if (entry)
        return { start: entry.start, end: entry.end, build: content.buildId ?? `${data.checksum()}`, unverified };
    }
    return undefined;
  }

  placeAt(address: number): SourcePlace | undefined {
    for (const { content, data } of this.files) {
      const place = data.dwarf()?.locate(address) ?? goPlace(content, data, address);
      if (place) return place;
    }
    return undefined;
  }

  /** Without the place, which would take reading the unit of each function that is called. */
  symbolAt(address: number): CodeSymbol | null {
    return this.findStub(address) ?? this.findSymbol(address);
  }

  importAt(slot: number): TargetSymbol | null {
    for (const { content, data, unverified } of this.files) {
      const target = content.tolerate('PLT', () => data.stubs()?.targetAt(slot));
      if (target) return 'name' in target ? { name: target.name, unverified } : this.findSymbol(target.resolver);
    }
    return null;
  }

  extentAt(address: number): Extent | undefined {
    const { offset, size } = this.lookup(address) ?? {};
    if (offset !== undefined && size) return { start: address - offset, end: address - offset + size };
    const code = this.unnamedCodeAt(address);
    return code && { start: code.start, end: code.end };
  }

  bodyOf(extent: Extent): FunctionBody | null {
    for (const { file, content, unverified } of this.files) {
      const body = bodyInElf(content, extent);
      if (body) return { ...body, file: file.name, unverified };
    }
    return null;
  }

  compiledFile(address: number, path: string): CompiledFile | null {
    return this.files.map(({ data }) => data.dwarf()?.compiledFile(address, path)).find(Boolean) ?? null;
  }

  /** A symbol without a size may reach over functions that only another table lists, so it is the last resort. */
  private findSymbol(address: number): TableSymbol | null {
    let unsized: TableSymbol | null = null;
    for (const table of NAME_TABLES) {
      for (const { file, data, unverified } of this.files) {
        const hit = data.find(table, address, this.binary);
        if (!hit) continue;
        const { name, otherNames, start, end, sized } = hit;
        const found = {
          name,
          otherNames,
          offset: address - start,
          size: end - start,
          sized,
          symbolSource: { file: file.name, table },
          unverified,
        };
        if (sized) return found;
        // .symtab has all that .dynsym has, and knows better where it ends.
        if (table === '.dynsym' && this.files.some((other) => other.data.namesFunctions('.symtab', this.binary))) break;
        if (!unsized || found.offset < unsized.offset) unsized = found;
      }
    }
    return unsized;
  }

  private findStub(address: number): CodeSymbol | null {
    for (const { file, content, data, pltSections, unverified } of this.files) {
      const inPlt = pltSections.some((held) => address >= held.address && address < held.address + held.size);
      const stub = inPlt && content.tolerate('PLT', () => data.stubs()?.find(address));
      if (!stub) continue;
      const { target, start, size } = stub;
      const resolver = 'resolver' in target ? this.findSymbol(target.resolver) : null;
      // The address of Thumb code is one past its start.
      const name = 'name' in target ? target.name : resolver && resolver.offset <= 1 ? resolver.name : undefined;
      if (!name) continue;
      return {
        name: `${name}@plt`,
        offset: address - start,
        size,
        symbolSource: { file: file.name, table: 'PLT relocations' },
        unverified: unverified || !!resolver?.unverified,
      };
    }
    return null;
  }

  private withPlace(symbol: TableSymbol | null, address: number): CodeSymbol | null {
    for (const { file, content, data, unverified } of this.files) {
      const place = data.dwarf()?.locate(address) ?? goPlace(content, data, address);
      if (!place) continue;
      const startsElsewhere = (offset: number): boolean =>
        data.dwarf()?.locate(address - offset)?.functionName !== place.functionName;
      const isStretched = symbol && !symbol.sized && place.functionName && startsElsewhere(symbol.offset);
      if (symbol && !isStretched) return { ...symbol, place, unverified: symbol.unverified || unverified };
      if (!place.functionName) continue;
      return { name: place.functionName, place, symbolSource: { file: file.name, table: 'DWARF' }, unverified };
    }
    return symbol;
  }
}

function goPlace(elf: ElfFile, data: SymbolData, address: number): SourcePlace | null {
  const table = data.goTable();
  const found = table && elf.tolerate('.gopclntab', () => table.find(address));
  return found ? { file: found.file, line: found.line, inlined: [] } : null;
}

export function groundsOf({ unverified }: Pick<CodeSymbol, 'unverified'>, mapping: Grounds['mapping']): Grounds {
  return { file: unverified ? 'likely-file' : 'same-build', mapping, symbol: 'covers' };
}
