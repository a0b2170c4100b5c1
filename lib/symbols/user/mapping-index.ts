import type { Mapping } from '@/lib/profile/profile';
import { lastAtOrBelow } from '@/lib/base/sorted';

const ADDRESS_WIDTHS = [39, 42, 47, 48, 52];

/** Memory that no file on disk is behind: anonymous, named by the program, shared or in huge pages. */
export function isAnonymous(path: string): boolean {
  return (
    path === '' || /^(\[|\/\/anon|\/memfd:|\/anon_hugepage|\/dev\/zero|\/SYSV|\/dev\/ashmem|anon_inode:)/.test(path)
  );
}

export function isVdso(path: string): boolean {
  return /^\[(vdso(32|x32)?|vsyscall|vectors|sigpage)\]$|^linux-(vdso|gate)(32|64)?\.so\.1$/.test(path);
}

/** What tells one mapped file from another, short of its build id. */
export function identityOf({
  device,
  inode,
  deleted = false,
  path,
}: Pick<Mapping, 'path' | 'deleted' | 'device' | 'inode'>): string {
  return `${device} ${inode} ${deleted} ${path}`;
}

/** Whether the mapping says where in its file it starts. */
export function hasOffset({ startsAtText, bounds }: Mapping): boolean {
  return !startsAtText && !bounds;
}

/** The executable mappings of one address space, by address. */
export class MappingIndex {
  private readonly code: Mapping[];
  private readonly starts: number[];
  private readonly ends: number[];

  constructor(readonly mappings: Mapping[]) {
    this.code = mappings.filter(({ executable }) => executable);
    this.starts = this.code.map(({ start }) => Number(start));
    this.ends = this.code.map(({ end }) => Number(end));
  }

  find(address: number): Mapping | undefined {
    const at = lastAtOrBelow(this.starts, address);
    return address < this.ends[at] ? this.code[at] : undefined;
  }

  /** The last mapping of a file's code that starts at or below this address. */
  fileBelow(address: number): Mapping | undefined {
    let at = lastAtOrBelow(this.starts, address);
    while (at >= 0 && isAnonymous(this.code[at].path)) at--;
    return this.code[at];
  }

  /** arm64 signs return addresses in the bits above those that the process's addresses use. */
  withoutSignature(high: number): number {
    const top = this.ends.findLast((end) => end <= 2 ** 52) ?? 0;
    return high % 2 ** (ADDRESS_WIDTHS.find((width) => top <= 2 ** width)! - 32);
  }

  /**
   * Programs move their text to huge pages by putting anonymous memory in place of the middle of their mapping.
   * Returns the mapping that this one replaced, if the same file goes on at both its ends as though unbroken.
   */
  replacedBy(anonymous: Mapping): Mapping | undefined {
    const { mappings } = this;
    const edge = (step: number): Mapping | undefined => {
      for (let at = mappings.indexOf(anonymous); ; at += step) {
        const [here, next] = [mappings[at], mappings[at + step] as Mapping | undefined];
        if (!next || (step > 0 ? next.start !== here.end : next.end !== here.start)) return undefined;
        if (!isAnonymous(next.path)) return next;
      }
    };
    const [before, after] = [edge(-1), edge(1)];
    if (!before || !after || before.path !== after.path || before.inode !== after.inode) return undefined;
    if (after.start - before.start !== after.offset - before.offset) return undefined;
    const offset = before.offset + anonymous.start - before.start;
    return { ...before, start: anonymous.start, end: anonymous.end, offset, executable: true };
  }
}
