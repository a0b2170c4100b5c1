import type { ByteSource } from '@/lib/base/byte-source';
import { isGpuBundle } from './classify';
import { ElfFile } from './elf/elf-file';
import { symbolDataOf } from './elf/symbol-data';

export interface ElfDescription {
  /** Lower-case hex. */
  buildId: string | null;
  /** What it can name addresses from, such as ".symtab, DWARF". */
  contents: string;
}

/** Throws InputError, whose message is a clause such as "it is not an ELF file". */
export function describeElf(source: ByteSource): ElfDescription {
  if (isGpuBundle(source.read(0, 64))) return { buildId: null, contents: 'GPU code' };
  const elf = new ElfFile(source);
  return { buildId: elf.buildId ?? null, contents: symbolDataOf(elf).usefulKinds.join(', ') || 'layout only' };
}
