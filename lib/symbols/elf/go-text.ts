import { InputError } from '@/lib/base/errors';
import { SectionType, type ElfFile, type Section } from './elf-file';
import { relocationsOf } from './relocations';

/** Counted in words, from the start of the table's header and of the runtime's `moduledata`. */
const HEADER_TEXT = 2;
const ModuleWord = { TABLE: 0, LOWEST_ADDRESS: 20, TEXT: 22 } as const;

/**
 * The address of `runtime.text`, from which the table of Go 1.18 and later counts. With cgo, C code comes before it in
 * `.text`. `firstOffset` is that of the table's first function. Throws InputError where the file does not say.
 */
export function goTextStart(elf: ElfFile, table: Section, firstOffset: number): number {
  const inHeader = pointerAt(elf, table, 8 + HEADER_TEXT * elf.wordSize);
  if (inHeader !== 0) return inHeader;
  // Since Go 1.26 only the runtime's own description of the module has it.
  const module = elf.section('.go.module');
  const word = (index: number): number => (module ? pointerAt(elf, module, index * elf.wordSize) : NaN);
  const text = word(ModuleWord.TEXT);
  if (word(ModuleWord.TABLE) === table.address && word(ModuleWord.LOWEST_ADDRESS) === text + firstOffset) return text;
  throw new InputError('nothing says where its code starts');
}

/** In a position-independent file, a pointer can be left to a relocation. */
function pointerAt(elf: ElfFile, section: Section, offset: number): number {
  const stored = elf.cursor(elf.sectionSource(section).read(offset, elf.wordSize)).unsigned(elf.wordSize);
  if (stored !== 0) return stored;
  for (const relocations of elf.sections.filter(({ type }) => type === SectionType.RELA)) {
    for (const { at, symbol, addend } of relocationsOf(elf, relocations)) {
      if (at === section.address + offset && symbol === 0) return addend!;
    }
  }
  return 0;
}
