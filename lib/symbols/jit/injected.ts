// `perf inject --jit` writes each generated function to an ELF file of its own, and maps that where the code was.
import { baseName } from '@/lib/base/format';
import { InputError } from '@/lib/base/errors';
import type { Mapping } from '@/lib/profile/profile';
import { LineTable } from '../dwarf/line-table';
import { DebugSections } from '../dwarf/sections';
import { sameBuildId, type ElfCatalog, type SuppliedElf } from '../elf-catalog';
import type { ElfFile, Section } from '../elf/elf-file';
import { symbolDataOf } from '../elf/symbol-data';
import type { FoundSymbol, SourcePlace } from '../resolved-frame';
import { isV8Baseline, isV8Name, V8_LINE_SHIFT } from './v8';

/** The id is of the code alone, so functions that compile alike share it. Only with its name is a file proved. */
export function injectedFile(
  { path, buildId }: Mapping,
  catalog: ElfCatalog,
): { supplied: SuppliedElf; isProved: boolean } | undefined {
  const name = `${baseName(path).replace(/\.so$/, '')}.so`;
  const withId = catalog.withBuildId(buildId);
  // perf's cache, and so `perf archive`, keeps a file as PATH/ID/elf.
  const proved = withId.find(({ file }) => file.name.split('/').includes(name));
  const likely = catalog.named(name).findLast(({ content }) => !buildId || sameBuildId(content.buildId, buildId));
  const supplied = proved ?? likely ?? withId.at(0);
  return supplied && { supplied, isProved: supplied === proved };
}

/** `offset` is from the start of the code. Older files have no program headers, so only `.text` says where that is. */
export function injectedSymbol({ file, content }: SuppliedElf, offset: number): FoundSymbol | undefined {
  const text = content.section('.text');
  const found =
    text &&
    symbolDataOf(content)
      .functions('.symtab')
      ?.find(text.address + offset);
  if (!found) return undefined;
  const { name } = found;
  return {
    name,
    offset,
    place: placeAt(content, text, name, offset),
    symbolSource: { file: file.name, table: '.symtab' },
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
