import type { ByteSource } from '@/lib/base/byte-source';
import { isKernelImage } from './elf-shelf';
import { ElfFile, ElfType } from './elf/elf-file';
import { symbolDataOf, type SymbolDataKind } from './elf/symbol-data';

export interface ElfDescription {
  /** Lower-case hex. */
  buildId: string | null;
  role: 'binary' | 'debug-file' | 'kernel' | 'module';
  /** What it can name addresses from. Empty for a stripped program, which still gives its layout. */
  symbolData: SymbolDataKind[];
  /** The build id of the file to which dwz moved part of its debug information. */
  supplementBuildId: string | null;
}

/** What an ELF file is and holds. Throws InputError, whose message is a clause such as "it is not an ELF file". */
export function describeElf(source: ByteSource): ElfDescription {
  const elf = new ElfFile(source);
  const data = symbolDataOf(elf);
  const isModule = elf.type === ElfType.REL && !!elf.section('.modinfo');
  return {
    buildId: elf.buildId ?? null,
    role: isKernelImage(elf) ? 'kernel' : isModule ? 'module' : elf.isDebugFile ? 'debug-file' : 'binary',
    symbolData: data.kinds.filter((kind) => kind !== '.dynsym' || data.namesFunctions(kind)),
    supplementBuildId: elf.supplementBuildId ?? null,
  };
}
