import type { ElfFile } from '../elf/elf-file';
import { lastAtOrBelow } from '@/lib/base/sorted';
import type { SourcePlace } from '../resolved-frame';
import { Abbreviations } from './abbreviations';
import { Form, isLocalReference, isSupplementReference, type Value } from './forms';
import { LineTable } from './line-table';
import { RangeMap, rangesOf, readUnitRanges } from './ranges';
import { readScopes, type CallSites, type Scope } from './scopes';
import { DebugSections, type SectionLookup } from './sections';
import { Unit, type UnitContext } from './unit';

interface UnitCode {
  scopes: RangeMap<Scope>;
  lines: LineTable;
  calls: CallSites;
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
  private listed: RangeMap<Unit> | undefined;
  private unlisted: RangeMap<Unit | UnitCode> | undefined;
  private readonly unlistedUnits: Unit[] = [];
  private supplement: Dwarf | undefined;

  /** `sectionOf` supplies `.debug_*` sections in place of the file's own. */
  constructor(
    private readonly elf: ElfFile,
    sectionOf?: SectionLookup,
  ) {
    this.sections = new DebugSections(elf, sectionOf);
  }

  linkSupplement(byBuildId: (buildId: string) => ElfFile | undefined): void {
    const { supplementBuildId } = this.elf;
    const file = supplementBuildId === undefined ? undefined : byBuildId(supplementBuildId);
    if (file !== this.supplement?.elf) this.supplement = file && new Dwarf(file);
  }

  /** `.debug_aranges` spares reading each unit's first entry, but some compilers leave their units out of it. */
  locate(address: number): SourcePlace | null {
    this.listed ??= this.listedRanges();
    let owners: (Unit | UnitCode)[] = this.listed.ownersOf(address);
    if (owners.length === 0) {
      this.unlisted ??= this.units.units.length > 0 ? this.unlistedRanges() : this.rangesOfLineTables();
      owners = this.unlisted.ownersOf(address);
    }
    for (const owner of owners) {
      const place = this.tolerate(() => this.locateIn(owner instanceof Unit ? this.codeOf(owner) : owner, address));
      if (place) return place;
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
    return this.elf.tolerate('DWARF', read);
  }

  private locateIn({ scopes, lines, calls }: UnitCode, address: number): SourcePlace | null {
    const position = lines.find(address);
    let scope = scopes.ownersOf(address).at(-1);
    if (!position && !scope) return null;
    const place: SourcePlace = { file: position?.file ?? null, line: position?.line ?? 0, inlined: [] };
    const call = calls.get(address + 1);
    if (call !== undefined) place.callee = this.nameOf(call);
    for (; scope?.parent; scope = scope.parent) {
      const name = this.nameOf(scope.entry);
      if (name) place.inlined.unshift({ name, callFile: lines.path(scope.callFile), callLine: scope.callLine | 0 });
    }
    const functionName = scope && this.nameOf(scope.entry);
    return functionName ? { ...place, functionName } : place;
  }

  private get units(): { units: Unit[]; starts: number[] } {
    if (this.index) return this.index;
    const units: Unit[] = [];
    const { size } = this.sections.get('info');
    this.tolerate(() => {
      for (let at = 0; at + SHORTEST_HEADER <= size; at = units.at(-1)!.end) units.push(new Unit(this, at));
    });
    return (this.index = { units, starts: units.map(({ start }) => start) });
  }

  private listedRanges(): RangeMap<Unit> {
    const owners = new RangeMap<Unit>(this.sections);
    const byUnit = this.tolerate(() => readUnitRanges(this.sections));
    for (const unit of this.units.units) {
      const ranges = byUnit?.get(unit.start);
      if (!ranges) this.unlistedUnits.push(unit);
      for (const range of ranges ?? []) owners.add(range, unit);
    }
    return owners;
  }

  private unlistedRanges(): RangeMap<Unit> {
    const owners = new RangeMap<Unit>(this.sections);
    let rangesLeft = 65_536 + this.sections.get('info').size;
    for (const unit of this.unlistedUnits) {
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
    return { scopes: new RangeMap(this.sections), lines: new LineTable(this.sections, unit), calls: new Map() };
  }

  private codeOf(unit: Unit): UnitCode {
    const known = this.code.get(unit);
    if (known) return known;
    const code = this.emptyCode(unit);
    this.code.set(unit, code);
    this.tolerate(() => readScopes(unit, code.scopes, code.calls));
    this.tolerate(() => unit.root.lineTable && code.lines.read(unit.root.lineTable.number));
    return code;
  }

  private nameOf(offset: number): string {
    let name = this.names.get(offset);
    if (name === undefined) {
      name = this.findName(offset, '', 0);
      // A name that is missing may be in a supplement that comes later.
      if (name) this.names.set(offset, name);
    }
    return name;
  }

  /** The linkage name, wherever along the entry's origins and declarations it is; else the first plain name. */
  private findName(offset: number, plainName: string, depth: number): string {
    const { units, starts } = this.units;
    const unit = units[lastAtOrBelow(starts, offset)] as Unit | undefined;
    if (!unit || offset >= unit.end || depth > LONGEST_REFERENCE_CHAIN) return plainName;
    const entry = unit.entryAt(offset);
    const linkageName = unit.string(entry.linkageName);
    if (linkageName) return linkageName;
    const name = plainName || unit.string(entry.name);
    const target = this.follow(unit, entry.origin ?? entry.specification);
    return target ? target.dwarf.findName(target.offset, name, depth + 1) : name;
  }

  private follow(unit: Unit, reference: Value | undefined): { dwarf: Dwarf; offset: number } | undefined {
    if (!reference) return undefined;
    const { form, number } = reference;
    if (isLocalReference(form)) return { dwarf: this, offset: unit.start + number };
    if (form === Form.REF_ADDR) return { dwarf: this, offset: number };
    return isSupplementReference(form) && this.supplement ? { dwarf: this.supplement, offset: number } : undefined;
  }
}
