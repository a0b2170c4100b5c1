// Everything that a trace logs besides samples lies in tables of one shape. A kind of event only declares its fields
// (see ./event-kinds); building, storing, sorting, filtering and redacting work on any of them.
import { allRows, GrowingTable, mapColumns, pickInPlace, type Column } from '@/lib/base/columns';
import { sortRows } from '@/lib/base/sorted';

type ColumnType<Values extends Column> = new (length: number) => Values;

/** What a number may give away to the holder of a share link. */
export type NumberReveals = 'nothing' | 'address';
/** The same for a text: a file's path, a host or socket address, or a name such as a device's. */
export type TextReveals = 'path' | 'host' | 'name';

type Listed = 'thread' | 'stack' | 'resource' | 'device';

export type Field<Values extends Column = Column> = { type: ColumnType<Values> } & (
  | { holds: 'number'; reveals: NumberReveals }
  | { holds: 'text'; reveals: TextReveals }
  /** Where a run of raw register values starts in the table's `registers`, or NONE. They can be anything. */
  | { holds: 'registers'; reveals: 'arguments' }
  /** An index into the profile's list of that name, or NONE. Those are redacted where they stand. */
  | { holds: Listed; reveals: 'nothing' }
);

export function numberField<Values extends Column>(type: ColumnType<Values>, reveals: NumberReveals): Field<Values> {
  return { type, holds: 'number', reveals };
}

/** Its column holds indexes into the field's list in the table's `texts`, or NONE. */
export function textField(reveals: TextReveals): Field<Int32Array> {
  return { type: Int32Array, holds: 'text', reveals };
}

export function indexField(holds: Listed): Field<Int32Array> {
  return { type: Int32Array, holds, reveals: 'nothing' };
}

export const REGISTERS_FIELD: Field<Int32Array> = { type: Int32Array, holds: 'registers', reveals: 'arguments' };

/** What every kind of event has. One that lasts adds a field `durationNs`, and one with call chains a field `stack`. */
const COMMON_FIELDS = {
  timeNs: numberField<Float64Array>(Float64Array, 'nothing'),
  cpu: numberField<Uint16Array>(Uint16Array, 'nothing'),
  thread: indexField('thread'),
};

export interface EventKind<Fields extends Record<string, Field> = Record<string, Field>> {
  fields: typeof COMMON_FIELDS & Fields;
  /** What a view that needs these events says of a report without them. */
  whenMissing: string;
}

export function declareEvents<Fields extends Record<string, Field>>(
  fields: Fields,
  whenMissing: string,
): EventKind<Fields> {
  return { fields: { ...COMMON_FIELDS, ...fields }, whenMissing };
}

/** Rows are in order of time. In a stored report, all but `length` is read on first use. */
export interface EventTable<Kind extends EventKind = EventKind> {
  length: number;
  columns: { [Name in keyof Kind['fields']]: InstanceType<Kind['fields'][Name]['type']> };
  texts: Record<string, string[]>;
  /** Empty where a share link hides them. */
  registers?: Float64Array;
}

/** Collects events in any order. */
export class EventBuilder<Kind extends EventKind> extends GrowingTable<EventTable<Kind>['columns']> {
  private readonly texts = new Map<string, Map<string, number>>();

  constructor({ fields }: Kind) {
    const columns = Object.entries(fields).map(([name, { type }]) => [name, new type(0)]);
    super(Object.fromEntries(columns));
  }

  /** Returns the row, in which the reader then sets the kind's own `columns`. */
  add(timeNs: number, cpu: number, thread: number): number {
    const row = this.addRow();
    const columns: EventTable['columns'] = this.columns;
    columns.timeNs[row] = timeNs;
    columns.cpu[row] = cpu;
    columns.thread[row] = thread;
    return row;
  }

  /** The value that stands for `text` in the column of a text field. */
  text(field: keyof Kind['fields'] & string, text: string): number {
    const indexes = this.texts.get(field) ?? new Map<string, number>();
    this.texts.set(field, indexes);
    if (!indexes.has(text)) indexes.set(text, indexes.size);
    return indexes.get(text)!;
  }

  /**
   * `startNs` is taken off every time. Events of one instant keep their order. `select` is given the rows in order, and
   * returns those to keep. Undefined if there are none. The builder's columns become the table's.
   */
  inTimeOrder(startNs = 0, select = (rows: Int32Array): Int32Array => rows): EventTable<Kind> | undefined {
    const { length } = this;
    const { timeNs }: EventTable['columns'] = this.columns;
    for (let row = 0; row < length; row++) timeNs[row] -= startNs;
    const order = select(sortRows(allRows(length), timeNs));
    if (order.length === 0) return undefined;
    const texts = Object.fromEntries([...this.texts].map(([field, indexes]) => [field, [...indexes.keys()]]));
    pickInPlace(this.columns, order);
    this.length = order.length;
    return { length: this.length, columns: this.columns, texts };
  }
}

/** A column in which nothing changes is not copied. */
function replaced(stacks: Column, replace: (stack: number) => number): Column {
  let copy: Column | undefined;
  for (let row = 0; row < stacks.length; row++) {
    const stack = replace(stacks[row]);
    if (stack !== stacks[row]) (copy ??= stacks.slice())[row] = stack;
  }
  return copy ?? stacks;
}

/** The table with every stack that it mentions replaced. */
export function withStacks(table: EventTable, { fields }: EventKind, replace: (stack: number) => number): EventTable {
  // A stored table can have a column that its kind does not declare.
  const columns = mapColumns(table.columns, (column, name) =>
    fields[name]?.holds === 'stack' ? replaced(column, replace) : column,
  );
  return { ...table, columns };
}
