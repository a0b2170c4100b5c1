// How a field says what it may give away, and how a redacted copy is made from such declarations.
import type { Column } from '@/lib/base/columns';
import { defineLazy } from '@/lib/base/container';
import type { EventKind, EventTable, TextReveals } from '@/lib/profile/event-table';
import type { Masker } from './masker';

/** Whether a type can hold only numbers, and words of Tickscope's own. Free text cannot be declared harmless. */
type IsHarmless<Value> = Value extends number | bigint | boolean | Column
  ? true
  : Value extends string
    ? string extends Value
      ? false
      : true
    : Value extends (infer Item)[]
      ? IsHarmless<Item>
      : false;

/** Makes the value that the link shows. `owner` is the object that holds it. It is not called for a missing value. */
export type Rule<Value, Owner = unknown> = (value: NonNullable<Value>, mask: Masker, owner: Owner) => Value;

type Declaration<Value, Owner> =
  | Rule<Value, Owner>
  | (false extends IsHarmless<NonNullable<Value>> ? never : 'harmless')
  | (NonNullable<Value> extends (infer Item extends object)[] ? Fields<Item> : never)
  | (NonNullable<Value> extends string | number | unknown[] ? never : Fields<NonNullable<Value>>);

/** A declaration for every field, so that a new field does not compile without one. It also serves a list of `Owner`s. */
export type Fields<Owner> = { [Name in keyof Required<Owner>]: Declaration<Owner[Name], Owner> };

/** Only what is declared is copied. */
export function redacted<Value>(value: Value, fields: Fields<Value>, mask: Masker): Value {
  return copyOf(value, fields, mask, null) as Value;
}

function copyOf(value: unknown, declaration: unknown, mask: Masker, owner: unknown): unknown {
  if (value === null || value === undefined || declaration === 'harmless') return value;
  if (typeof declaration === 'function') return declaration(value, mask, owner);
  if (Array.isArray(value)) return value.map((item) => copyOf(item, declaration, mask, owner));
  const [source, fields] = [value, declaration] as Record<string, unknown>[];
  const copy: Record<string, unknown> = {};
  for (const name in source) if (name in fields) copy[name] = copyOf(source[name], fields[name], mask, value);
  return copy;
}

const TEXT_RULES: Record<TextReveals, Rule<string>> = {
  path: (text, mask) => mask.path(text),
  host: (text, mask) => mask.peer(text),
  name: (text, mask) => mask.fact(text),
};

/** By the declarations of its kind. It stays unread until a view asks. */
export function redactedTable(table: EventTable, { fields }: EventKind, mask: Masker): EventTable {
  const copy = { length: table.length } as EventTable;
  const isHidden = (name: string): boolean => fields[name].reveals === 'address' && mask.hides('addresses');
  defineLazy(copy, 'columns', () => {
    const shown = (name: string, column: Column): Column => (isHidden(name) ? column.map(() => 0) : column);
    const columns: Record<string, Column> = table.columns;
    return Object.fromEntries(Object.keys(fields).map((name) => [name, shown(name, columns[name])]));
  });
  defineLazy(copy, 'texts', () => {
    const lists = Object.entries(fields).flatMap(([name, field]) => {
      if (field.holds !== 'text' || !table.texts[name]) return [];
      return [[name, table.texts[name].map((text) => TEXT_RULES[field.reveals](text, mask, table))]];
    });
    return Object.fromEntries(lists);
  });
  defineLazy(copy, 'registers', () => (mask.hides('paths', 'addresses') ? new Float64Array() : table.registers));
  return copy;
}
