import { baseName } from '@/lib/base/format';
import type { Candidate, CodeObject } from '@/lib/profile/report';
import type { SymbolFile } from '@/lib/profile/symbol-file';
import { isSplitFile, SplitFiles } from './dwarf/split-files';
import { ElfType, isCode, type ElfFile } from './elf/elf-file';
import type { Evidence, Supplied } from './evidence';

export type SuppliedElf = Supplied<'elf'>;

/** perf cuts build ids to 20 bytes, and has padded shorter ones with zeros. It never records Go's, which are over 40. */
const buildIdKey = (buildId: string): string =>
  buildId.length > 80 ? buildId : buildId.slice(0, 40).replace(/(?<!0)0+$/, '');

export function sameBuildId(a: string | undefined, b: string | undefined): boolean {
  return a !== undefined && b !== undefined && buildIdKey(a) === buildIdKey(b);
}

export function isKernelImage(elf: ElfFile): boolean {
  if (elf.type === ElfType.REL) return false;
  return elf.addressOrigin > 0n || ['__ksymtab', '.init.text', '.head.text'].some((name) => elf.section(name));
}

/** runki writes `/` as `?`. Tools that cannot store a `?` put something else in its place. */
const skeletonKey = (name: string): string => name.replace(/%3f|[^a-z0-9.+]/gi, '?');

function isSkeleton({ file }: SuppliedElf): boolean {
  return /(^|\/)(objdump(\.[^/]*)?\/[^a-z0-9.]|\?)[^/]*$/i.test(file.name);
}

/** The names of objects that a file could be for: `a.debug`, `a-1.2-3.x86_64.debug` and `a (1)` are all for `a`. */
function namesServedBy(fileName: string): Set<string> {
  const name = baseName(fileName);
  const plain = name.replace(/ ?\((\d+|deleted)\)(?=(\.\w+)?$)/, '');
  const withoutSuffix = plain.replace(/\.(debug|dbg|debuginfo|sym|unstripped|full)$/, '');
  const withoutPackage = withoutSuffix === plain ? plain : withoutSuffix.replace(/-\d[^-]*-\d[^-]*\.\w+$/, '');
  return new Set([name, withoutSuffix, withoutPackage]);
}

/** The usual links to a library: libz.so.1.2, libz.so.1 and libz.so for libz.so.1.2.13. */
export function linksTo(name: string): string[] {
  const links: string[] = [];
  for (let link = name; /\.so(\.\d+)+$/.test(link);) links.push((link = link.replace(/\.\d+$/, '')));
  return links;
}

function add(index: Map<string, SuppliedElf[]>, key: string, supplied: SuppliedElf): void {
  if (!index.get(key)?.push(supplied)) index.set(key, [supplied]);
}

/** The supplied ELF files, by each thing that can tie one to an object. */
export class ElfCatalog {
  readonly all: SuppliedElf[];
  readonly splitFiles: SplitFiles;
  private readonly byBuildId = new Map<string, SuppliedElf[]>();
  private readonly byName = new Map<string, SuppliedElf[]>();
  private readonly byLink = new Map<string, SuppliedElf[]>();
  private readonly skeletons = new Map<string, SuppliedElf[]>();

  constructor(private readonly evidence: Evidence) {
    const split = evidence.all('elf').filter(({ content }) => isSplitFile(content));
    this.splitFiles = new SplitFiles(split.map(({ file, content }) => ({ name: file.name, elf: content })));
    // A build has one for each source file, sampled or not, so one that goes unused is no news.
    for (const { file } of split) evidence.markSupplement(file);
    this.all = evidence.all('elf').filter(({ content }) => !isSplitFile(content) || content.sections.some(isCode));
    for (const supplied of this.all) {
      const { file, content } = supplied;
      for (const id of new Set([content.buildId, content.goBuildId]))
        if (id) add(this.byBuildId, buildIdKey(id), supplied);
      if (isSkeleton(supplied)) add(this.skeletons, skeletonKey(baseName(file.name)), supplied);
      // Nobody chose a stored or fetched file for this report, so only its build id may bring it in.
      else if (file.origin === 'capture' || file.origin === 'attached') {
        for (const name of namesServedBy(file.name)) add(this.byName, name, supplied);
        for (const link of [...namesServedBy(file.name)].flatMap(linksTo)) add(this.byLink, link, supplied);
      }
    }
  }

  withBuildId(buildId: string | undefined): SuppliedElf[] {
    return (buildId && this.byBuildId.get(buildIdKey(buildId))) || [];
  }

  named(name: string): SuppliedElf[] {
    return this.byName.get(name) ?? [];
  }

  /** The libraries that a link of this name may lead to. */
  linkedAs(name: string): SuppliedElf[] {
    return this.byLink.get(name) ?? [];
  }

  skeletonsOf(path: string): SuppliedElf[] {
    return (this.skeletons.get(skeletonKey(path)) ?? []).filter(({ file }) => {
      const name = baseName(file.name);
      return !name.includes('?') || name === path.replaceAll('/', '?');
    });
  }

  readonly supplement = (buildId: string): ElfFile | undefined => {
    const found = this.withBuildId(buildId).at(0);
    if (found) this.evidence.markSupplement(found.file);
    return found?.content;
  };
}

/** Lists a file as refused for an object. `why` is a clause, such as "its build id differs". */
export function refusal(why: string, file: SymbolFile): Candidate {
  return { file: file.name, status: 'refused', match: null, detail: `${why[0].toUpperCase()}${why.slice(1)}.` };
}

export function otherBuildId(file: ElfFile, wanted: string, whose = 'the one that ran'): string {
  return `it is from another build: its build id is ${file.buildId}, and ${whose} has ${wanted}`;
}

export function newObject(kind: CodeObject['kind'], path: string | null): CodeObject {
  return { kind, path, processes: [], candidates: [] };
}
