// With -gsplit-dwarf a binary keeps its line tables and, of each unit, a skeleton with an id. The functions and inlined
// calls are in a .dwo file for each unit, or in one .dwp package for all. DWARF 5 describes both in section 7.3.
import { sliceSource, type ByteSource } from '@/lib/base/byte-source';
import { InputError } from '@/lib/base/errors';
import { baseName, formatList } from '@/lib/base/format';
import type { ElfFile } from '../elf/elf-file';
import { Abbreviations } from './abbreviations';
import { DebugSections, type SectionLookup } from './sections';
import { unitsIn } from './unit';

/** One unit's share of a split file. */
export interface SplitUnit {
  elf: ElfFile;
  /** Takes the names that sections have in a binary, without `.dwo`. */
  sectionOf: SectionLookup;
}

interface NamedElf {
  name: string;
  elf: ElfFile;
}

const INFO = '.debug_info.dwo';
/** The columns of a package's index that naming needs. Before version 5, column 8 held macros. */
const COLUMNS: Record<number, string | undefined> = {
  1: '.debug_info',
  3: '.debug_abbrev',
  6: '.debug_str_offsets',
  8: '.debug_rnglists',
};

export function isSplitFile(elf: ElfFile): boolean {
  return elf.section(INFO) !== undefined;
}

/** The supplied .dwo and .dwp files. A unit is found by its id, which is a hash of its contents, and never by name. */
export class SplitFiles {
  private units: Map<number, SplitUnit> | undefined;
  private readonly used = new Set<ElfFile>();
  private readonly missing = new Set<string>();

  constructor(private readonly files: NamedElf[]) {}

  /** `name` is the .dwo file that the skeleton refers to. */
  find(id: number, name: string): SplitUnit | undefined {
    this.units ??= new Map(this.files.flatMap(({ elf }) => elf.tolerate('split DWARF', () => splitUnitsOf(elf)) ?? []));
    const unit = this.units.get(id);
    if (unit) this.used.add(unit.elf);
    else this.missing.add(baseName(name) || 'a .dwo file');
    return unit;
  }

  get warnings(): string[] {
    if (this.missing.size === 0) return [];
    const stale = this.files
      .filter(({ name, elf }) => !this.used.has(elf) && (this.missing.has(baseName(name)) || name.endsWith('.dwp')))
      .map(({ name }) => name);
    const refusal = `${formatList(stale)} ${stale.length === 1 ? 'is' : 'are'} from another build. `;
    return [
      `Split DWARF is missing: ${formatList([...this.missing])}. Without it, inlined calls are not known. ` +
        `${stale.length > 0 ? refusal : ''}Attach the .dwo files of the build that ran, or its .dwp.`,
    ];
  }
}

function splitUnitsOf(elf: ElfFile): [id: number, SplitUnit][] {
  const whole = (name: string): ByteSource => elf.sectionSource(elf.section(`${name}.dwo`));
  const unitWith = (parts: Map<string, ByteSource>): SplitUnit => {
    return { elf, sectionOf: (name) => parts.get(name) ?? whole(name) };
  };
  if (elf.section('.debug_cu_index')) return packagedParts(elf, whole).map(([id, parts]) => [id, unitWith(parts)]);

  // GCC gives each type unit a section of this name too.
  return elf.sections
    .filter(({ name }) => name === INFO)
    .flatMap((section) => {
      const split = unitWith(new Map([['.debug_info', elf.sectionSource(section)]]));
      const sections = new DebugSections(elf, split.sectionOf);
      const abbreviationsAt = (offset: number): Abbreviations => new Abbreviations(sections, offset);
      const units = [...unitsIn({ sections, abbreviationsAt, supplementString: () => '' })];
      return units.flatMap(({ splitId }): [number, SplitUnit][] => (splitId === undefined ? [] : [[splitId, split]]));
    });
}

/** The index is a hash table from ids to rows, a row of column kinds, and two tables: of offsets, and of sizes. */
function packagedParts(elf: ElfFile, whole: (name: string) => ByteSource): [id: number, Map<string, ByteSource>][] {
  const index = elf.cursor(elf.sectionBytes(elf.section('.debug_cu_index')), 4);
  const [columnCount, rowCount, slotCount] = [index.u32(), index.u32(), index.u32()];
  const idsAt = index.skip(8 * slotCount);
  const rowsAt = index.skip(4 * slotCount);
  const kindsAt = index.skip(4 * columnCount);
  const offsetsAt = index.skip(4 * columnCount * rowCount);
  const sizesAt = index.skip(4 * columnCount * rowCount);
  const word = (table: number, position: number): number => {
    index.at = table + 4 * position;
    return index.u32();
  };
  const columns = Array.from({ length: columnCount }, (_, column) => word(kindsAt, column));
  if (new Set(columns).size < columnCount) throw new InputError('its index lists a section twice');
  const wanted = columns.flatMap((kind, column) => (COLUMNS[kind] ? [{ name: COLUMNS[kind], column }] : []));

  const units: [number, Map<string, ByteSource>][] = [];
  for (let slot = 0; slot < slotCount; slot++) {
    const row = word(rowsAt, slot);
    if (row === 0 || row > rowCount) continue;
    const parts = wanted.map(({ name, column }): [string, ByteSource] => {
      const cell = (row - 1) * columnCount + column;
      return [name, sliceSource(whole(name), word(offsetsAt, cell), word(sizesAt, cell))];
    });
    units.push([index.u64At(idsAt + 8 * slot), new Map(parts)]);
  }
  return units;
}
