// runki ends every member's name in the run's tag: MMDD_HHMM, unless the user chose another.

const USUAL_TAG = /\.(\d{4}_\d{4})(?: \(\d+\))?(?:\.(?:txt|gz|xz|zst|bz2))*$/;
const TRACE_NAME = /^ki\.bin(?:\.\d{1,5}(?=\.|$))?(?:\.(.+))?$/;

export function isTraceName(name: string): boolean {
  return TRACE_NAME.test(name);
}

/** The tag in a file's name, or null. `chosenTags` are those that traces in the same upload have. */
export function tagOf(name: string, chosenTags: Iterable<string> = []): string | null {
  const plain = name.replace(/\.(gz|xz|zst|bz2)$/, '');
  const tag = USUAL_TAG.exec(name)?.[1] ?? TRACE_NAME.exec(plain)?.[1];
  return tag ?? [...chosenTags].find((chosen) => plain.endsWith(`.${chosen}`)) ?? null;
}

export function withoutTag(name: string, tag: string | null): string {
  const at = tag === null ? -1 : name.lastIndexOf(`.${tag}`);
  return at > 0 ? name.slice(0, at) : name;
}

export function folderOf(path: string): string {
  return path.slice(0, path.lastIndexOf('/') + 1);
}
