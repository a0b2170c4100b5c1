import { InputError } from '@/lib/base/errors';
import type { Cursor } from '@/lib/base/cursor';
import type { Abbreviation, Abbreviations } from './abbreviations';
import { Form, isAddressIndex, isStringIndex, readForm, type Encoding, type Value } from './forms';
import { readInitialLength, type DebugSections } from './sections';

/** The attributes that naming needs. */
const ATTRIBUTES = {
  0x03: 'name',
  0x10: 'lineTable',
  0x11: 'lowAddress',
  0x12: 'highAddress',
  0x1b: 'directory',
  0x31: 'origin',
  0x47: 'specification',
  0x55: 'ranges',
  0x58: 'callFile',
  0x59: 'callLine',
  0x6e: 'linkageName',
  0x72: 'stringsBase',
  0x73: 'addressesBase',
  0x74: 'rangesBase',
  0x76: 'splitName',
  0x7d: 'returnAddress',
  0x7f: 'origin',
  0x2007: 'linkageName',
  0x2130: 'splitName',
  0x2131: 'splitId',
  0x2132: 'splitRangesBase',
  0x2133: 'addressesBase',
} as const;

export type Entry = Partial<Record<(typeof ATTRIBUTES)[keyof typeof ATTRIBUTES], Value>>;

/** What a unit needs from the rest of its file. */
export interface UnitContext {
  sections: DebugSections;
  /** For the units of a split file: the unit in the binary that holds their addresses. */
  skeleton?: Unit;
  abbreviationsAt(offset: number): Abbreviations;
  supplementString(offset: number): string;
}

const UnitType = { TYPE: 2, SKELETON: 4, SPLIT: 5, SPLIT_TYPE: 6 } as const;

const SHORTEST_HEADER = 11;

/** Throws InputError at damage, after the units that came before it. */
export function* unitsIn(context: UnitContext): Generator<Unit> {
  const { size } = context.sections.get('info');
  for (let at = 0; at + SHORTEST_HEADER <= size;) {
    const unit = new Unit(context, at);
    yield unit;
    at = unit.end;
  }
}

/** One compilation unit of `.debug_info`. It keeps no bytes: entries are read where they are asked for. */
export class Unit implements Encoding {
  readonly version: number;
  readonly addressSize: number;
  readonly offsetSize: number;
  readonly firstEntry: number;
  readonly end: number;
  readonly sections: DebugSections;
  private readonly abbreviations: Abbreviations;
  private readonly idInHeader: number | undefined;
  private rootEntry: Entry | undefined;

  constructor(
    private readonly context: UnitContext,
    readonly start: number,
  ) {
    this.sections = context.sections;
    const header = this.sections.elf.cursor(this.sections.peek('info', start, 64));
    const { length, offsetSize } = readInitialLength(header);
    this.offsetSize = offsetSize;
    this.end = start + header.at + length;
    this.version = header.u16();
    if (this.version < 2 || this.version > 5) throw new InputError(`version ${this.version} is unknown`);
    if (this.end > this.sections.get('info').size) throw new InputError('a unit runs past the end of its section');
    if (this.version === 5) {
      const type = header.u8();
      this.addressSize = header.u8();
      this.abbreviations = context.abbreviationsAt(header.unsigned(offsetSize));
      if (type === UnitType.SKELETON || type === UnitType.SPLIT) this.idInHeader = header.u64();
      if (type === UnitType.TYPE || type === UnitType.SPLIT_TYPE) header.skip(8 + offsetSize);
    } else {
      this.abbreviations = context.abbreviationsAt(header.unsigned(offsetSize));
      this.addressSize = header.u8();
    }
    this.firstEntry = start + header.at;
  }

  get root(): Entry {
    return (this.rootEntry ??= { ...this.entryAt(this.firstEntry), ...this.impliedBySkeleton() });
  }

  /** What ties a skeleton to its split unit. The 53 bits that a double keeps of it are enough to tell units apart. */
  get splitId(): number | undefined {
    return this.version === 5 ? this.idInHeader : this.root.splitId?.number;
  }

  /** A split unit states no bases: its addresses are its skeleton's, and its own tables start after their headers. */
  private impliedBySkeleton(): Entry {
    const { skeleton } = this.context;
    if (!skeleton) return {};
    const { lowAddress, addressesBase } = skeleton.root;
    if (this.version < 5) return { lowAddress, addressesBase };
    const lengthBytes = this.offsetSize === 8 ? 12 : 4;
    const after = (headerBytes: number): Value => ({ form: Form.SEC_OFFSET, number: lengthBytes + headerBytes });
    return { lowAddress, addressesBase, stringsBase: after(4), rangesBase: after(8) };
  }

  entryAt(offset: number): Entry {
    return this.sections.parseAt('info', offset, (cursor) => {
      const abbreviation = this.nextAbbreviation(cursor);
      return abbreviation ? this.readEntry(cursor, abbreviation, offset) : {};
    });
  }

  /** Null for the entry that ends a list of children. */
  nextAbbreviation(cursor: Cursor): Abbreviation | null {
    const code = cursor.uleb();
    return code === 0 ? null : this.abbreviations.get(code);
  }

  /** `cursorStart` is the offset in `.debug_info` of the cursor's first byte. */
  readEntry(cursor: Cursor, { attributes }: Abbreviation, cursorStart: number): Entry {
    const entry: Entry = {};
    for (const attribute of attributes) {
      const form = attribute.form === Form.INDIRECT ? cursor.uleb() : attribute.form;
      const number = form === Form.IMPLICIT_CONST ? attribute.constant : readForm(cursor, form, this);
      const key = ATTRIBUTES[attribute.name as keyof typeof ATTRIBUTES] as keyof Entry | undefined;
      if (key) entry[key] = { form, number: form === Form.STRING ? cursorStart + number : number };
    }
    return entry;
  }

  skipEntry(cursor: Cursor, { attributes }: Abbreviation): void {
    for (const { form } of attributes) readForm(cursor, form === Form.INDIRECT ? cursor.uleb() : form, this);
  }

  /** Empty where there is none. */
  string(value: Value | undefined): string {
    if (!value) return '';
    const { form, number } = value;
    if (form === Form.STRING) return this.sections.string('info', number);
    if (form === Form.STRP) return this.sections.string('str', number);
    if (form === Form.LINE_STRP) return this.sections.string('line_str', number);
    if (form === Form.GNU_STRP_ALT || form === Form.STRP_SUP) return this.context.supplementString(number);
    if (!isStringIndex(form)) return '';
    return this.sections.string('str', this.offsetFromTable('str_offsets', this.root.stringsBase, number));
  }

  /** Undefined where the value is a plain number. */
  address({ form, number }: Value): number | undefined {
    return form === Form.ADDR ? number : isAddressIndex(form) ? this.indexedAddress(number) : undefined;
  }

  indexedAddress(index: number): number {
    const at = (this.root.addressesBase?.number ?? 0) + index * this.addressSize;
    return this.sections.parseAt('addr', at, (cursor) => cursor.address(this.addressSize));
  }

  offsetFromTable(section: string, base: Value | undefined, index: number): number {
    const at = (base?.number ?? 0) + index * this.offsetSize;
    return this.sections.parseAt(section, at, (cursor) => cursor.unsigned(this.offsetSize));
  }
}
