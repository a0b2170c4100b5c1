import { firstNotBefore } from '@/lib/base/sorted';
import type { Mapping } from '@/lib/profile/profile';
import { isCodeObjectUri } from './frames';

const HEX = String.raw`0x[\da-f]{1,16}`;
const MAPPING = new RegExp(
  String.raw`^(${HEX})\s+(${HEX})\s+${HEX}\s+(${HEX}|0)(?:\s+([-r][-w][-x][-ps]))?(?:\s+(\S.*)?)?$`,
  'i',
);
const LIBRARY = new RegExp(String.raw`^(${HEX})\s+(${HEX})\s+(?:Yes(?: \(\*\))?|No)\s+(\S.*)$`, 'i');
const TEXT_SECTION = new RegExp(String.raw`^(${HEX}) - (${HEX}) is \.text(?: in (\/.+))?$`, 'i');

function firstEndingAfter(sorted: Mapping[], address: bigint): number {
  return firstNotBefore(sorted.length, (at) => sorted[at].end <= address);
}

/** Whether one of the mappings that `AddressTables` gave holds the address. */
export function isListed(mappings: Mapping[] | null, address: bigint): boolean {
  return mappings !== null && mappings[firstEndingAfter(mappings, address)]?.start <= address;
}

/** Sorted and not overlapping: of two that overlap, the one that comes first in `mappings` stays. */
function withoutOverlaps(mappings: Mapping[]): Mapping[] {
  const kept: Mapping[] = [];
  for (const mapping of mappings) {
    const next = firstEndingAfter(kept, mapping.start);
    if (mapping.start < mapping.end && !(kept[next]?.start < mapping.end)) kept.splice(next, 0, mapping);
  }
  return kept;
}

/** What `info proc mappings`, `info sharedlibrary` and `info files` say of one run of a program. */
export class AddressTables {
  private readonly mapped: Mapping[] = [];
  private readonly texts: Mapping[] = [];

  /** False unless the line is a row of one of the tables. `program` is the main executable's path. */
  add(text: string, program: string | undefined): boolean {
    const mapping = MAPPING.exec(text);
    if (mapping) {
      const [, start, end, offset, permissions, name = ''] = mapping;
      const path = name.replace(/ \(deleted\)$/, '');
      this.mapped.push({
        start: BigInt(start),
        end: BigInt(end),
        offset: BigInt(offset),
        // Old versions and core files show no permissions.
        executable: permissions ? permissions[2] === 'x' : /^(?:\/|\[vdso\]|\[vsyscall\])/.test(path),
        path,
        ...(path !== name && { deleted: true }),
      });
      return true;
    }
    const [row, start, end, path = program] = LIBRARY.exec(text) ?? TEXT_SECTION.exec(text) ?? [];
    if (row && path) {
      const range = { start: BigInt(start!), end: BigInt(end!), offset: 0n };
      this.texts.push({ ...range, executable: true, path: path.replace(/^target:/, ''), startsAtText: true });
    }
    return row !== undefined;
  }

  /** Whether the whole address space was listed, and not only its libraries. */
  get isComplete(): boolean {
    return this.mapped.length > 0;
  }

  get isEmpty(): boolean {
    return this.mapped.length + this.texts.length === 0;
  }

  host(): Mapping[] | null {
    const libraries = this.texts.filter((mapping) => !isCodeObjectUri(mapping.path));
    const mappings = withoutOverlaps([...this.mapped.toReversed(), ...libraries.toReversed()]);
    return mappings.length > 0 ? mappings : null;
  }

  /** rocgdb lists GPU code objects among the libraries. */
  gpu(): Mapping[] {
    return withoutOverlaps(this.texts.filter((mapping) => isCodeObjectUri(mapping.path)).toReversed());
  }
}
