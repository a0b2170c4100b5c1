/** JSON with a line for each field and each row, which suits grep and diff. The pieces are to be joined as they are. */
export function* jsonLines(fields: Record<string, unknown>): Generator<string> {
  const present = Object.entries(fields).filter(([, value]) => value !== undefined);
  yield '{';
  for (const [at, [name, value]] of present.entries()) {
    yield `${at > 0 ? ',' : ''}\n  "${name}": `;
    if (!Array.isArray(value) || value.length === 0) yield terminalSafeJson(value);
    else {
      for (let row = 0; row < value.length; row++) yield `${row > 0 ? ',' : '['}\n    ${terminalSafeJson(value[row])}`;
      yield '\n  ]';
    }
  }
  yield '\n}\n';
}

export function toJson(fields: Record<string, unknown>): string {
  return [...jsonLines(fields)].join('');
}

/** `JSON.stringify` leaves the upper control characters bare, and a terminal obeys them. */
export function terminalSafeJson(value: unknown, indent?: number): string {
  const text = JSON.stringify(value, null, indent);
  return text.replace(/[\x7f-\x9f]/g, (control) => `\\u00${control.charCodeAt(0).toString(16)}`);
}
