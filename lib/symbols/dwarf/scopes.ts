import { InputError } from '@/lib/base/errors';
import { rangesOf, type RangeMap } from './ranges';
import type { Unit } from './unit';

/** A function with code, or a call inlined into one. */
export interface Scope {
  /** The offset of its entry in `.debug_info`. */
  entry: number;
  /** What it is inlined into; null for a function. */
  parent: Scope | null;
  callFile: number;
  callLine: number;
}

const Tag = { INLINED_CALL: 0x1d, FUNCTION: 0x2e, CALL_SITE: 0x48, GNU_CALL_SITE: 0x4109 } as const;
const DEEPEST_NESTING = 2048;

/** The offset of each call's entry in `.debug_info`, by the address that it returns to. */
export type CallSites = Map<number, number>;

/** Adds a unit's functions and inlined calls to `scopes`, each after the one that it is in, and its other calls to `calls`. */
export function readScopes(unit: Unit, scopes: RangeMap<Scope>, calls: CallSites): void {
  const { sections, firstEntry, end } = unit;
  const cursor = sections.elf.cursor(sections.get('info').read(firstEntry, end - firstEntry));
  // Entries can share one long list of ranges; a sound unit has far fewer ranges than bytes.
  let rangesLeft = 65_536 + 4 * cursor.bytes.length;
  const enclosing: (Scope | null)[] = [];
  let current: Scope | null = null;
  while (!cursor.done) {
    const offset = firstEntry + cursor.at;
    const abbreviation = unit.nextAbbreviation(cursor);
    if (!abbreviation) {
      current = enclosing.pop() ?? null;
      continue;
    }
    let scope: Scope | null = current;
    if (abbreviation.tag === Tag.FUNCTION || abbreviation.tag === Tag.INLINED_CALL) {
      const entry = unit.readEntry(cursor, abbreviation, firstEntry);
      const parent: Scope | null = abbreviation.tag === Tag.FUNCTION ? null : current;
      scope = { entry: offset, parent, callFile: entry.callFile?.number ?? -1, callLine: entry.callLine?.number ?? 0 };
      const ranges = rangesOf(unit, entry);
      rangesLeft -= ranges.length;
      if (rangesLeft < 0) throw new InputError('a unit has more address ranges than its size allows');
      for (const range of ranges) scopes.add(range, scope);
    } else if (abbreviation.tag === Tag.CALL_SITE || abbreviation.tag === Tag.GNU_CALL_SITE) {
      const { origin, returnAddress, lowAddress } = unit.readEntry(cursor, abbreviation, firstEntry);
      const returnsTo = returnAddress ?? lowAddress;
      if (origin && returnsTo) calls.set(unit.address(returnsTo) ?? NaN, offset);
    } else unit.skipEntry(cursor, abbreviation);
    if (abbreviation.hasChildren) {
      if (enclosing.push(current) > DEEPEST_NESTING) throw new InputError('its entries nest without end');
      current = scope;
    }
  }
}
