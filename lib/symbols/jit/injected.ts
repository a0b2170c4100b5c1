// `perf inject --jit` writes each generated function to an ELF file of its own, and maps that where the code was.
import { baseName } from '@/lib/base/format';
import { InputError } from '@/lib/base/errors';
import type { Mapping } from '@/lib/profile/profile';
import { LineTable } from '../dwarf/line-table';
import { DebugSections } from '../dwarf/sections';
import type { ElfCatalog, SuppliedElf } from '../elf-catalog';
import { alignUp, type ElfFile, type Section } from '../elf/elf-file';
import { symbolDataOf } from '../elf/symbol-data';
import type { CodeHolder } from '../machine-code/code-holder';
import { bodyInElf } from '../machine-code/elf-body';
import type { FoundSymbol, SourcePlace } from '../resolved-frame';
import { isV8Baseline, isV8Name, V8_LINE_SHIFT } from './v8';

interface InjectedFile {
  supplied: SuppliedElf;
  isProved: boolean;
}

const holders = new WeakMap<SuppliedElf, CodeHolder>();

/**
 * A file is proved by its name, which holds the process's id, with its build id or else its size. The build id alone
 * is of the code, which functions that compile alike share.
 */
export function injectedFile(mapping: Mapping, catalog: ElfCatalog): InjectedFile | undefined {
  const name = `${baseName(mapping.path).replace(/\.so$/, '')}.so`;
  const candidates = mapping.buildId ? catalog.withBuildId(mapping.buildId) : catalog.named(name);
  // perf's cache, and so `perf archive`, keeps a file as PATH/ID/elf.
  const proved = candidates.find(({ file, content }) => {
    return file.name.split('/').includes(name) && (mapping.buildId || fills(content, mapping));
  });
  const supplied = proved ?? candidates.at(-1);
  return supplied && { supplied, isProved: supplied === proved };
}

/** The mapping holds the code, and after it the unwinding tables where the runtime kept them there. */
function fills(elf: ElfFile, { start, end }: Mapping): boolean {
  const [code, frames, index] = ['.text', '.eh_frame', '.eh_frame_hdr'].map((name) => elf.section(name)?.size ?? 0);
  return [code, alignUp(code, 8) + frames + index].includes(Number(end - start));
}

/** `offset` is from the start of the code. Older files have no program headers, so only `.text` says where that is. */
export function injectedSymbol({ supplied, isProved }: InjectedFile, offset: number): FoundSymbol | undefined {
  const { file, content } = supplied;
  const text = content.section('.text');
  const found =
    text &&
    symbolDataOf(content)
      .functions('.symtab')
      ?.find(text.address + offset);
  if (!found) return undefined;
  const { name } = found;
  if (!holders.has(supplied)) holders.set(supplied, holderOf({ supplied, isProved }, text, name));
  const inCode = { holder: holders.get(supplied)!, address: text.address + offset };
  const symbolSource = { file: file.name, table: '.symtab' };
  return { name, offset, place: inCode.holder.placeAt(inCode.address), symbolSource, inCode };
}

function holderOf({ supplied: { file, content }, isProved }: InjectedFile, text: Section, name: string): CodeHolder {
  const extent = { start: text.address, end: text.address + text.size };
  return {
    origin: 0n,
    extentAt: (address) => (address >= extent.start && address < extent.end ? extent : undefined),
    bodyOf: () => {
      const body = bodyInElf(content, extent);
      return body && { ...body, file: file.name, unverified: !isProved };
    },
    placeAt: (address) => placeAt(content, text, name, address - text.address),
    // The code is not at the address that it was generated for, so its calls lead nowhere.
    symbolAt: () => null,
  };
}

function placeAt(elf: ElfFile, text: Section, name: string, offset: number): SourcePlace | undefined {
  if (!elf.section('.debug_line') || isV8Baseline(name)) return undefined;
  // The file's one unit gives no addresses, so its line table is read directly.
  const lines = new LineTable(new DebugSections(elf));
  try {
    lines.read(0);
  } catch (error) {
    if (error instanceof InputError) return undefined;
    throw error;
  }
  const [first, end] = lines.ranges.at(0) ?? [0, Infinity];
  // Later versions of perf no longer need V8's shift, and pass it on.
  const shift = isV8Name(name) ? first - text.address : 0;
  if ((shift !== 0 && shift !== V8_LINE_SHIFT) || end > text.address + text.size + shift) return undefined;
  const position = lines.find(text.address + offset + shift);
  return position ? { ...position, inlined: [] } : undefined;
}
