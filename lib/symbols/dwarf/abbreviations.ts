import { InputError } from '@/lib/base/errors';
import type { Cursor } from '@/lib/base/cursor';
import { Form } from './forms';
import type { DebugSections } from './sections';

/** The shape that a unit's entries refer to by a code. */
export interface Abbreviation {
  tag: number;
  hasChildren: boolean;
  attributes: { name: number; form: number; constant: number }[];
}

const MOST_ATTRIBUTES = 256;

/** A table of abbreviations, parsed only as far as the codes that are asked for. */
export class Abbreviations {
  private readonly byCode = new Map<number, Abbreviation>();

  constructor(
    private readonly sections: DebugSections,
    private next: number,
  ) {}

  get(code: number): Abbreviation {
    for (;;) {
      const known = this.byCode.get(code);
      if (known) return known;
      this.next += this.sections.parseAt('abbrev', this.next, (cursor) => this.readOne(cursor, code));
    }
  }

  private readOne(cursor: Cursor, wanted: number): number {
    const code = cursor.uleb();
    if (code === 0) throw new InputError(`abbreviation ${wanted} is not defined`);
    const abbreviation: Abbreviation = { tag: cursor.uleb(), hasChildren: cursor.u8() !== 0, attributes: [] };
    for (;;) {
      const [name, form] = [cursor.uleb(), cursor.uleb()];
      if (name === 0 && form === 0) break;
      const constant = form === Form.IMPLICIT_CONST ? cursor.sleb() : 0;
      if (abbreviation.attributes.push({ name, form, constant }) > MOST_ATTRIBUTES) {
        throw new InputError('an abbreviation has no end');
      }
    }
    this.byCode.set(code, abbreviation);
    return cursor.at;
  }
}
