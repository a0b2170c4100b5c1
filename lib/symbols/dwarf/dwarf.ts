import { sliceSource } from '@/lib/base/byte-source';
import type { ElfFile } from '../elf/elf-file';
import { lastAtOrBelow } from '@/lib/base/sorted';
import type { SourcePlace } from '../resolved-frame';
import { Abbreviations } from './abbreviations';
import { Form, isLocalReference, isSupplementReference, type Value } from './forms';
import { LineTable, type CompiledFile } from './line-table';
import { RangeMap, rangesOf, readUnitRanges, type Range } from './ranges';
import { readScopes, type CallSites, type Scope } from './scopes';
import { DebugSections, type SectionLookup } from './sections';
import type { SplitFiles } from './split-files';
import { Unit, unitsIn, type UnitContext } from './unit';

interface UnitCode {
  scopes: RangeMap<Scope>;
  lines: LineTable;
  calls: CallSites;
  /** Where the entries of the scopes and calls are: this file, or a split one. */
  entries: Dwarf;
  unit?: Unit;
}

const SHORTEST_HEADER = 11;
const LONGEST_REFERENCE_CHAIN = 16;

/**
 * Lines and inlined calls from DWARF 2 to 5. A unit is parsed when an address first falls in it.
 * Damage never throws: what can be read is used, and the rest is noted in the file's `problems`.
 */
export class Dwarf implements UnitContext {
  readonly sections: DebugSections;
  private readonly abbreviations = new Map<number, Abbreviations>();
  private readonly code = new Map<Unit, UnitCode>();
  private readonly names = new Map<number, string>();
  private index: { units: Unit[]; starts: number[] } | undefined;
  private readonly unitsByStart = new Map<number, Unit>();
  private rangesByUnit: Map<number, Range[]> | undefined;
  /** Of units' starts. A large program has thousands of units, and few of them are ever read. */
  private listed: RangeMap<number> | undefined;
  private unlisted: RangeMap<Unit | UnitCode> | undefined;
  private supplement: Dwarf | undefined;
  private splitFiles: SplitFiles | undefined;

  /**
   * `sectionOf` supplies `.debug_*` sections in place of the file's own. A split unit is read that way, because its
   * addresses are those of its `skeleton`'s file; its damage is that of `sectionsFile`.
   */
  constructor(
    private readonly elf: ElfFile,
    sectionOf?: SectionLookup,
    readonly skeleton?: Unit,
    private readonly sectionsFile: ElfFile = elf,
  ) {
    this.sections = new DebugSections(elf, sectionOf);
  }

  linkSupplement(byBuildId: (buildId: string) => ElfFile | undefined): void {
    const { supplementBuildId } = this.elf;
    const file = supplementBuildId === undefined ? undefined : byBuildId(supplementBuildId);
    if (file !== this.supplement?.elf) this.supplement = file && new Dwarf(file);
  }

  linkSplitFiles(files: SplitFiles): void {
    if (files === this.splitFiles) return;
    this.splitFiles = files;
    for (const unit of this.code.keys()) if (this.tolerate(() => unit.root.splitName)) this.code.delete(unit);
  }

  locate(address: number): SourcePlace | null {
    return this.firstAnswer(address, (code) => this.locateIn(code, address));
  }

  /** What the compiler recorded of a source file, in the unit that holds `address`. */
  compiledFile(address: number, path: string): CompiledFile | null {
    return this.firstAnswer(address, ({ lines }) => lines.compiledFile(path));
  }

  /** `.debug_aranges` spares reading each unit's first entry, but some compilers leave their units out of it. */
  private firstAnswer<T>(address: number, ask: (code: UnitCode) => T | null): T | null {
    this.listed ??= this.listedRanges();
    let owners: (Unit | UnitCode)[] = [];
    for (const start of this.listed.ownersOf(address)) {
      const unit = this.unitAt(start);
      if (unit) owners.push(unit);
    }
    if (owners.length === 0) {
      this.unlisted ??= this.units.units.length > 0 ? this.unlistedRanges() : this.rangesOfLineTables();
      owners = this.unlisted.ownersOf(address);
    }
    for (const owner of owners) {
      const answer = this.tolerate(() => ask(owner instanceof Unit ? this.codeOf(owner) : owner));
      if (answer) return answer;
    }
    return null;
  }

  abbreviationsAt(offset: number): Abbreviations {
    if (!this.abbreviations.has(offset)) this.abbreviations.set(offset, new Abbreviations(this.sections, offset));
    return this.abbreviations.get(offset)!;
  }

  supplementString(offset: number): string {
    return this.supplement?.sections.string('str', offset) ?? '';
  }

  private tolerate<T>(read: () => T): T | undefined {
    return this.sectionsFile.tolerate('DWARF', read);
  }

  private locateIn({ scopes, lines, calls, entries, unit }: UnitCode, address: number): SourcePlace | null {
    const position = lines.find(address);
    let scope = scopes.ownersOf(address).at(-1);
    if (!position && !scope) return null;
    const place: SourcePlace = { file: position?.file ?? null, line: position?.line ?? 0, inlined: [] };
    const call = calls.get(address + 1);
    if (call !== undefined) place.callee = entries.nameOf(call, unit);
    for (; scope?.parent; scope = scope.parent) {
      const name = entries.nameOf(scope.entry, unit);
      if (name) place.inlined.unshift({ name, callFile: lines.path(scope.callFile), callLine: scope.callLine | 0 });
    }
    const functionName = scope && entries.nameOf(scope.entry, unit);
    return functionName ? { ...place, functionName } : place;
  }

  private get units(): { units: Unit[]; starts: number[] } {
    if (this.index) return this.index;
    const units: Unit[] = [];
    this.tolerate(() => {
      for (const unit of unitsIn(this)) units.push(this.unitsByStart.get(unit.start) ?? unit);
    });
    return (this.index = { units, starts: units.map(({ start }) => start) });
  }

  private unitAt(start: number): Unit | undefined {
    const unit = this.unitsByStart.get(start) ?? this.tolerate(() => new Unit(this, start));
    if (unit) this.unitsByStart.set(start, unit);
    return unit;
  }

  private listedRanges(): RangeMap<number> {
    const owners = new RangeMap<number>(this.sections);
    this.rangesByUnit = this.tolerate(() => readUnitRanges(this.sections));
    for (const [start, ranges] of [...(this.rangesByUnit ?? [])].sort(([a], [b]) => a - b)) {
      for (const range of ranges) owners.add(range, start);
    }
    return owners;
  }

  private unlistedRanges(): RangeMap<Unit> {
    const owners = new RangeMap<Unit>(this.sections);
    let rangesLeft = 65_536 + this.sections.get('info').size;
    for (const unit of this.units.units.filter(({ start }) => !this.rangesByUnit?.has(start))) {
      const ranges = this.tolerate(() => rangesOf(unit, unit.root)) ?? [];
      if ((rangesLeft -= ranges.length) < 0) break;
      for (const range of ranges) owners.add(range, unit);
    }
    return owners;
  }

  /** Some compilers write line tables and no units, as nvcc does for `-lineinfo`. */
  private rangesOfLineTables(): RangeMap<UnitCode> {
    const owners = new RangeMap<UnitCode>(this.sections);
    for (let at = 0; at + SHORTEST_HEADER <= this.sections.get('line').size;) {
      const code = this.emptyCode();
      at = this.tolerate(() => code.lines.read(at)) ?? Infinity;
      for (const range of code.lines.ranges) owners.add(range, code);
    }
    return owners;
  }

  private emptyCode(unit?: Unit): UnitCode {
    const { sections } = this;
    return { scopes: new RangeMap(sections), lines: new LineTable(sections, unit), calls: new Map(), entries: this };
  }

  private codeOf(unit: Unit): UnitCode {
    const known = this.code.get(unit);
    if (known) return known;
    const code = this.emptyCode(unit);
    this.code.set(unit, code);
    // Without its split unit, a skeleton may still list inlined calls, as with clang's -fsplit-dwarf-inlining.
    const [entries, described] = this.tolerate(() => this.splitUnitOf(unit)) ?? [this, unit];
    Object.assign(code, { entries, unit: described });
    entries.tolerate(() => readScopes(described, code.scopes, code.calls));
    this.tolerate(() => unit.root.lineTable && code.lines.read(unit.root.lineTable.number));
    return code;
  }

  private splitUnitOf(skeleton: Unit): [Dwarf, Unit] | undefined {
    const { splitId, root } = skeleton;
    const split = splitId === undefined ? undefined : this.splitFiles?.find(splitId, skeleton.string(root.splitName));
    if (!split) return undefined;
    const sectionOf: SectionLookup = (name) => {
      if (name === '.debug_addr') return this.sections.get('addr');
      if (name !== '.debug_ranges') return split.sectionOf(name);
      return sliceSource(this.sections.get('ranges'), root.splitRangesBase?.number ?? 0, Infinity);
    };
    const dwarf = new Dwarf(this.elf, sectionOf, skeleton, split.elf);
    const unit = dwarf.units.units.find((each) => each.splitId === splitId);
    return unit && [dwarf, unit];
  }

  private nameOf(offset: number, near: Unit | undefined): string {
    let name = this.names.get(offset);
    if (name === undefined) {
      name = this.tolerate(() => this.findName(offset, near, '', 0)) ?? '';
      // A name that is missing may be in a supplement that comes later.
      if (name) this.names.set(offset, name);
    }
    return name;
  }

  /** The linkage name, wherever along the entry's origins and declarations it is; else the first plain name. */
  private findName(offset: number, near: Unit | undefined, plainName: string, depth: number): string {
    const isNear = near?.sections === this.sections && offset >= near.start && offset < near.end;
    const unit = isNear ? near : (this.units.units[lastAtOrBelow(this.units.starts, offset)] as Unit | undefined);
    if (!unit || offset >= unit.end || depth > LONGEST_REFERENCE_CHAIN) return plainName;
    const entry = unit.entryAt(offset);
    const linkageName = unit.string(entry.linkageName);
    if (linkageName) return linkageName;
    const name = plainName || unit.string(entry.name);
    const target = this.follow(unit, entry.origin ?? entry.specification);
    return target ? target.dwarf.findName(target.offset, unit, name, depth + 1) : name;
  }

  private follow(unit: Unit, reference: Value | undefined): { dwarf: Dwarf; offset: number } | undefined {
    if (!reference) return undefined;
    const { form, number } = reference;
    if (isLocalReference(form)) return { dwarf: this, offset: unit.start + number };
    if (form === Form.REF_ADDR) return { dwarf: this, offset: number };
    return isSupplementReference(form) && this.supplement ? { dwarf: this.supplement, offset: number } : undefined;
  }
}
