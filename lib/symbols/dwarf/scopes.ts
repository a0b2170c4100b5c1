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

const Tag = { INLINED_CALL: 0x1d, FUNCTION: 0x2e } as const;
const DEEPEST_NESTING = 2048;

/** Adds a unit's functions and inlined calls to `scopes`, each after the one that it is in. */
export function readScopes(unit: Unit, scopes: RangeMap<Scope>): void {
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
    } else unit.skipEntry(cursor, abbreviation);
    if (abbreviation.hasChildren) {
      if (enclosing.push(current) > DEEPEST_NESTING) throw new InputError('its entries nest without end');
      current = scope;
    }
  }
}
