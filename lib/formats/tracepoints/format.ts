// The text in which the kernel describes a tracepoint's record: tracing/events/SYSTEM/NAME/format.

export interface FormatField {
  offset: number;
  size: number;
  /** For text of any length, the field only says where that is: counted from the record's start, or the field's end. */
  locates?: 'from-record' | 'from-field';
}

export interface TracepointFormat {
  name: string;
  /** What a record's `common_type` holds, and a perf event's `config`. */
  id: number;
  /** In the order of the record. */
  fields: Map<string, FormatField>;
  /** The C expression that prints a record. Only this says what the bits of a state mean. */
  printFormat: string;
}

const FIELD = /^\s*field:([^;]*?)\b(\w+)(?:\[[^;]*\])?;\s*offset:(\d{1,5});\s*size:(\d{1,5});/;

/** Null if the lines describe no tracepoint. */
export function parseFormat(lines: string[]): TracepointFormat | null {
  const valueOf = (key: string): string | undefined =>
    lines
      .find((line) => line.startsWith(`${key}:`))
      ?.slice(key.length + 1)
      .trim();
  const fields = new Map<string, FormatField>();
  for (const line of lines) {
    const [, type, name, offset, size] = FIELD.exec(line.slice(0, 300)) ?? [];
    if (name === undefined) continue;
    const field: FormatField = { offset: Number(offset), size: Number(size) };
    if (type.includes('__data_loc')) field.locates = 'from-record';
    if (type.includes('__rel_loc')) field.locates = 'from-field';
    fields.set(name, field);
  }
  const [name, id] = [valueOf('name'), parseInt(valueOf('ID') ?? '')];
  return name && id >= 0 && fields.size > 0 ? { name, id, fields, printFormat: valueOf('print fmt') ?? '' } : null;
}

/** The letter for each bit of a switch's `prev_state`. Those of S and D have never changed. */
export function stateLetters({ printFormat }: TracepointFormat): [bit: number, letter: string][] {
  const spelled = [...printFormat.matchAll(/\{ *(0x[0-9a-f]+|\d+) *, *"(\w)" *\}/gi)];
  if (spelled.length > 0) return spelled.map(([, bit, letter]) => [Number(bit), letter]);
  return [
    [1, 'S'],
    [2, 'D'],
  ];
}
