import { InputError } from '@/lib/base/errors';
import type { Cursor } from '@/lib/base/cursor';
import { Intervals } from '../intervals';
import { Form } from './forms';
import { readInitialLength, type DebugSections } from './sections';
import type { Entry, Unit } from './unit';

export type Range = [start: number, end: number];

/** Address ranges that each belong to something. */
export class RangeMap<Owner> {
  private readonly starts: number[] = [];
  private readonly ends: number[] = [];
  private readonly owners: Owner[] = [];
  private intervals: Intervals | undefined;

  constructor(private readonly sections: DebugSections) {}

  get ranges(): Range[] {
    return this.starts.map((start, index) => [start, this.ends[index]]);
  }

  /** Ranges of discarded code are left out. */
  add([start, end]: Range, owner: Owner): void {
    if (!(end > start) || !this.sections.isLive(start)) return;
    this.starts.push(start);
    this.ends.push(end);
    this.owners.push(owner);
  }

  /** In the order in which they were added. */
  ownersOf(address: number): Owner[] {
    this.intervals ??= new Intervals(this.starts, this.ends);
    const covering = this.intervals.covering(address);
    if (covering.length > 1) covering.sort((a, b) => a - b);
    return covering.map((index) => this.owners[index]);
  }
}

export function rangesOf(unit: Unit, { lowAddress, highAddress, ranges }: Entry): Range[] {
  if (ranges) {
    const { sections, root } = unit;
    const base = (root.lowAddress && unit.address(root.lowAddress)) ?? sections.zero;
    if (unit.version < 5) return sections.parseAt('ranges', ranges.number, (list) => readPairs(unit, list, base));
    const offset =
      ranges.form === Form.RNGLISTX
        ? (root.rangesBase?.number ?? 0) + unit.offsetFromTable('rnglists', root.rangesBase, ranges.number)
        : ranges.number;
    return sections.parseAt('rnglists', offset, (list) => readRangeList(unit, list, base));
  }
  const start = lowAddress && unit.address(lowAddress);
  if (start === undefined || !highAddress) return [];
  return [[start, unit.address(highAddress) ?? start + highAddress.number]];
}

/** Before DWARF 5. */
function readPairs({ addressSize, sections }: Unit, list: Cursor, base: number): Range[] {
  const ranges: Range[] = [];
  for (;;) {
    const at = list.at;
    const [first, second] = [list.unsigned(addressSize), list.unsigned(addressSize)];
    if (first === 0 && second === 0) return ranges;
    list.at = at;
    // Read again as addresses: a kernel's do not survive being added to a base of zero.
    const addresses: Range = [list.address(addressSize), list.address(addressSize)];
    if (first >= 2 ** (8 * addressSize) - 1) base = addresses[1];
    else ranges.push(base === sections.zero ? addresses : [base + first, base + second]);
  }
}

const ListEntry = {
  END: 0,
  BASE_INDEX: 1,
  INDEXES: 2,
  INDEX_LENGTH: 3,
  OFFSETS: 4,
  BASE: 5,
  ADDRESSES: 6,
  ADDRESS_LENGTH: 7,
};

function readRangeList(unit: Unit, list: Cursor, base: number): Range[] {
  const ranges: Range[] = [];
  const indexed = (): number => unit.indexedAddress(list.uleb());
  const direct = (): number => list.address(unit.addressSize);
  const withLength = (start: number): Range => [start, start + list.uleb()];
  for (let kind = list.u8(); kind !== ListEntry.END; kind = list.u8()) {
    if (kind === ListEntry.OFFSETS) ranges.push([base + list.uleb(), base + list.uleb()]);
    else if (kind === ListEntry.BASE_INDEX) base = indexed();
    else if (kind === ListEntry.BASE) base = direct();
    else if (kind === ListEntry.INDEXES) ranges.push([indexed(), indexed()]);
    else if (kind === ListEntry.ADDRESSES) ranges.push([direct(), direct()]);
    else if (kind === ListEntry.INDEX_LENGTH) ranges.push(withLength(indexed()));
    else if (kind === ListEntry.ADDRESS_LENGTH) ranges.push(withLength(direct()));
    else throw new InputError(`a range list has an entry of the unknown kind ${kind}`);
  }
  return ranges;
}

/** The ranges of `.debug_aranges`, by the offset of their unit. */
export function readUnitRanges(sections: DebugSections): Map<number, Range[]> {
  const source = sections.get('aranges');
  const cursor = sections.elf.cursor(source.read(0, source.size));
  const byUnit = new Map<number, Range[]>();
  while (!cursor.done) {
    const start = cursor.at;
    const { length, offsetSize } = readInitialLength(cursor);
    if (length === 0) continue;
    const end = cursor.at + length;
    cursor.skip(2);
    const unit = cursor.unsigned(offsetSize);
    const addressSize = cursor.u8();
    if (addressSize !== 4 && addressSize !== 8) throw new InputError(`an address is said to have ${addressSize} bytes`);
    cursor.skip(1);
    cursor.skip((start - cursor.at) & (2 * addressSize - 1));
    const ranges = byUnit.get(unit) ?? [];
    while (cursor.at + 2 * addressSize <= end) {
      const address = cursor.address(addressSize);
      ranges.push([address, address + cursor.unsigned(addressSize)]);
    }
    byUnit.set(unit, ranges);
    cursor.at = end;
  }
  return byUnit;
}
