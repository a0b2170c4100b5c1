import { baseName } from '@/lib/base/format';
import { asBuffer, sliceSource } from '@/lib/base/byte-source';
import { InputError } from '@/lib/base/errors';
import type { Mapping } from '@/lib/profile/profile';
import type { Candidate } from '@/lib/profile/report';
import type { SymbolFile } from '@/lib/profile/symbol-file';
import { refusal } from '../elf-catalog';
import { isElf } from '../elf/elf-file';
import { codeIn, GpuMachine, type PackedCode } from './containers';
import { GpuCode, type GpuFunction } from './gpu-code';

export interface FoundCode {
  file: SymbolFile;
  code: GpuCode;
  architecture: string | null;
}

/** `bias` is what loading added to the code object's addresses. */
export interface LoadedCode extends FoundCode {
  bias: bigint;
}

export interface FoundKernel extends FoundCode {
  kernel: GpuFunction;
}

export interface CodeObjectUri {
  /** Null for code that the runtime loaded from memory. */
  path: string | null;
  offset: number;
  size: number | null;
}

const PAGE = 4096;

/** Parses `file://PATH#offset=N&size=N` or `memory://PID#…`. Numbers are C literals, and `?` may stand for `#`. */
export function parseUri(uri: string): CodeObjectUri | null {
  const [, scheme, place, options = ''] = /^(file|memory):\/\/([^#?]*)(?:[#?](.*))?$/.exec(uri) ?? [];
  if (!scheme) return null;
  const number = (name: string): number | null => {
    const text = new RegExp(String.raw`(?:^|&)${name}=(0x[\da-f]+|\d+)`, 'i').exec(options)?.[1];
    return text === undefined ? null : /^0\d/.test(text) ? parseInt(text, 8) : Number(text);
  };
  const path = place.replace(/(?:%[\da-f]{2})+/gi, (escapes) =>
    Buffer.from(escapes.replaceAll('%', ''), 'hex').toString(),
  );
  return { path: scheme === 'file' ? path : null, offset: number('offset') ?? 0, size: number('size') };
}

/** rocgdb lists a code object by its `.text`, or in newer versions by all that it occupies. Null if neither fits. */
function biasOf({ elf }: GpuCode, { start, end }: Mapping, sizeIsKnown: boolean): bigint | null {
  const text = elf.section('.text');
  if (!text || elf.machine !== GpuMachine.AMDGPU) return null;
  const [length, inPage] = [Number(end - start), Number(start % BigInt(PAGE))];
  const extent = Math.max(0, ...elf.loadSegments.map((segment) => segment.address + segment.memorySize));
  if (length === text.size) return start - BigInt(text.address);
  if (inPage === 0 && Math.abs(length - extent) < PAGE) return start;
  if (!sizeIsKnown) return null;
  return inPage === text.address % PAGE ? start - BigInt(text.address) : inPage === 0 ? start : null;
}

function sameBytes({ code: a }: FoundCode, { code: b }: FoundCode): boolean {
  const [first, second] = [a.elf.source, b.elf.source];
  return first.size === second.size && asBuffer(first.read(0, first.size)).equals(second.read(0, second.size));
}

export function usedCandidate({ file, code, architecture }: FoundCode): Candidate {
  const detail = [architecture, '.symtab', code.hasLines && 'DWARF'].filter(Boolean).join(', ');
  return { file: file.name, status: 'used', match: 'path', detail };
}

/** The GPU code among the supplied files. GPU code has no build ids, so no match can be proved. */
export class GpuCatalog {
  readonly warnings = new Set<string>();
  private readonly files: SymbolFile[];
  private readonly contents = new Map<SymbolFile, PackedCode[]>();

  constructor(files: SymbolFile[]) {
    this.files = files.filter(({ kind, origin }) => kind === 'elf' && (origin === 'attached' || origin === 'capture'));
  }

  /** The code objects that hold a kernel of this name, each build once, and only for `architecture` if that is known. */
  withKernel(name: string, architecture: string | null): FoundKernel[] {
    const fits = (built: string | null): boolean =>
      !architecture || !built || built.replace(/[af]$/, '') === architecture.replace(/[af]$/, '');
    const found: FoundKernel[] = [];
    for (const file of this.files) {
      for (const packed of this.codeOf(file).filter((each) => fits(each.architecture))) {
        const opened = this.open(file, packed);
        const kernel = opened && fits(opened.architecture) && opened.code.functionNamed(name);
        if (kernel && !found.some((other) => sameBytes(other, opened))) found.push({ ...opened, kernel });
      }
    }
    return found;
  }

  /** The code object that rocgdb listed in a mapping, and the files that were tried for it. */
  loadedAt(mapping: Mapping, uri: CodeObjectUri): { loaded: LoadedCode | null; candidates: Candidate[] } {
    const hasItsName = (file: SymbolFile): boolean => uri.path !== null && baseName(file.name) === baseName(uri.path);
    const fitting = this.files.flatMap((file) =>
      this.sized(file, uri, hasItsName(file)).flatMap((packed) => {
        const opened = this.open(file, packed);
        const bias = opened ? biasOf(opened.code, mapping, uri.size !== null) : null;
        return opened && bias !== null ? { ...opened, bias } : [];
      }),
    );
    const likeliest = fitting.some(({ file }) => hasItsName(file))
      ? fitting.filter(({ file }) => hasItsName(file))
      : fitting;
    const refused = this.files
      .filter((file) => hasItsName(file) && !fitting.some((found) => found.file === file))
      .map((file) =>
        refusal('it is from another build: its GPU code does not have the place and size that the log gives', file),
      );
    if (likeliest.every((found) => sameBytes(found, likeliest[0]))) {
      return { loaded: likeliest.at(0) ?? null, candidates: [...likeliest.slice(0, 1).map(usedCandidate), ...refused] };
    }
    const why = 'several different code objects have the size that the log gives, so none can be chosen';
    return {
      loaded: null,
      candidates: [...new Set(likeliest.map(({ file }) => file))].map((file) => refusal(why, file)),
    };
  }

  /** What in a file has the URI's place or size. A memory URI's offset is an address, which no host binary can answer. */
  private sized(file: SymbolFile, { path, offset, size }: CodeObjectUri, hasItsName: boolean): PackedCode[] {
    const all = this.codeOf(file);
    if (size === null) return hasItsName ? all.filter(({ alone }) => alone) : [];
    const there = sliceSource(file.source, offset, size);
    const head = asBuffer(there.read(0, 20));
    const isThere =
      there.size === size && head.length === 20 && isElf(head) && head.readUInt16LE(18) === GpuMachine.AMDGPU;
    // A bundle that lists another size there is another build's.
    if (path !== null && offset > 0 && isThere && (all.length === 0 || all.some((packed) => packed.size === size))) {
      return [{ architecture: null, size, alone: false, open: () => there }];
    }
    const isHostBinary = isElf(file.source.read(0, 4)) && !all.at(0)?.alone;
    return isHostBinary ? [] : all.filter((packed) => packed.size === size);
  }

  private codeOf(file: SymbolFile): PackedCode[] {
    if (!this.contents.has(file)) {
      const found: PackedCode[] = [];
      this.tolerate(file, () => {
        for (const packed of codeIn(file.source)) found.push(packed);
      });
      this.contents.set(file, found);
    }
    return this.contents.get(file)!;
  }

  private open(file: SymbolFile, packed: PackedCode): FoundCode | undefined {
    const code = this.tolerate(file, () => new GpuCode(packed.open()));
    const [problem] = code?.elf.problems ?? [];
    if (problem) this.warnings.add(`The GPU code of ${file.name} was read in part: ${problem}.`);
    return code && { file, code, architecture: packed.architecture ?? code.architecture };
  }

  private tolerate<Result>(file: SymbolFile, read: () => Result): Result | undefined {
    try {
      return read();
    } catch (error) {
      if (!(error instanceof InputError)) throw error;
      this.warnings.add(`The GPU code of ${file.name} was read in part: ${error.message}.`);
      return undefined;
    }
  }
}
