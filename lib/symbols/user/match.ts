import { baseName } from '@/lib/base/format';
import type { Candidate, CodeObject, MatchKind } from '@/lib/profile/report';
import type { AcceptedFile } from '../code-symbols';
import {
  isKernelImage,
  linksTo,
  otherBuildId,
  refusal,
  sameBuildId,
  type ElfCatalog,
  type SuppliedElf,
} from '../elf-catalog';
import { ElfType, isCode, Machine, type ElfFile } from '../elf/elf-file';
import { symbolDataOf } from '../elf/symbol-data';
import type { FileProof } from './file-proofs';
import { loadBias, showsWholeFile, type Sighting } from './layout';
import type { Shortlists } from './shortlists';

/** What is known of the file that ran, besides its path. */
export interface Clues extends FileProof {
  /** Absent where the input names an object, but has no mappings. */
  sighting?: Sighting;
  architecture?: string;
  /** Whether the file at this path on the host, from which skeletons are read, is this one. */
  isHostFile(): 'yes' | 'no' | 'unknown';
}

export interface Matches {
  accepted: AcceptedFile[];
  refused: { supplied: SuppliedElf; candidate: Candidate }[];
  /** A file meant for this object was of another build. */
  mismatched: boolean;
  /** Files of several builds fitted equally well, and nothing could decide between them. */
  ambiguous: boolean;
  /** Some of the files of its name were not compared with it, and none of the others is proved. */
  shortened: boolean;
}

const MACHINES: [RegExp, number[]][] = [
  [/^(x86_64|amd64|i\d86)$/, [Machine.X86_64, Machine.I386]],
  [/^(aarch64|arm)/, [Machine.AARCH64, Machine.ARM]],
];
const VDSO_NAMES = ['[vdso]', 'vdso', 'vdso.so', 'vdso64.so', 'vdso32.so', 'linux-vdso.so.1', 'linux-gate.so.1'];
const FUNCTIONS_TO_COMPARE = 2000;

/** Decides which supplied files are of the build that ran: by build id, else by debuglink, else by name and layout. */
export function matchFiles(object: CodeObject, clues: Clues, catalog: ElfCatalog, shortlists: Shortlists): Matches {
  return new Matcher(object, clues, catalog, shortlists).run();
}

class Matcher {
  private readonly matches: Matches = {
    accepted: [],
    refused: [],
    mismatched: false,
    ambiguous: false,
    shortened: false,
  };
  private readonly decided = new Set<SuppliedElf>();
  private readonly path: string;

  constructor(
    private readonly object: CodeObject,
    private readonly clues: Clues,
    private readonly catalog: ElfCatalog,
    private readonly shortlists: Shortlists,
  ) {
    this.path = object.path ?? '';
  }

  run(): Matches {
    const { object, clues, matches } = this;
    for (const supplied of this.ofBuild(clues.provedBuildId)) this.accept(supplied, 'build-id', false);
    const named = this.namedFiles();
    for (const supplied of named) {
      if (clues.gatheredAs && `/${supplied.file.name}`.endsWith(`/${clues.gatheredAs}`)) {
        if (!object.buildId || !supplied.content.buildId) this.accept(supplied, 'capture', false);
      }
    }
    const skeleton = this.judgeSkeletons();

    const fitting = named.filter((supplied) => this.couldBe(supplied, skeleton));
    if (!matches.accepted.some((accepted) => accepted !== skeleton)) this.acceptLikeliest(fitting, skeleton);
    const known = matches.accepted.filter((accepted) => accepted !== skeleton);
    const reference = known.find(({ content }) => !content.isDebugFile) ?? known.at(0);
    if (reference) this.judgeAgainst(reference, fitting);
    matches.shortened &&= known.every(({ unverified }) => unverified);
    return matches;
  }

  private accept(supplied: SuppliedElf, match: MatchKind, unverified: boolean): AcceptedFile {
    const accepted = { ...supplied, match, unverified };
    if (!this.decided.has(supplied)) this.matches.accepted.push(accepted);
    this.decided.add(supplied);
    return accepted;
  }

  private refuse(supplied: SuppliedElf, why: string, mismatched = true): false {
    this.matches.refused.push({ supplied, candidate: refusal(why, supplied.file) });
    this.matches.mismatched ||= mismatched;
    this.decided.add(supplied);
    return false;
  }

  /** Files of one build and one size are copies of each other. */
  private ofBuild(buildId: string | undefined): SuppliedElf[] {
    return this.shortlists.of(this.catalog.withBuildId(buildId), this.path, ({ file }) => file.source.size);
  }

  private toCompare(namesakes: SuppliedElf[]): SuppliedElf[] {
    const path = this.clues.gatheredAs ?? this.path;
    const chosen = this.shortlists.of(namesakes, path, ({ content }) => content.isDebugFile);
    this.matches.shortened ||= chosen.length < namesakes.length;
    return chosen;
  }

  private namedFiles(): SuppliedElf[] {
    const name = baseName(this.path);
    const names = this.object.kind === 'vdso' ? [...VDSO_NAMES] : [name];
    // A library is often copied by the name of its link: libz.so.1 for libz.so.1.2.13.
    const files = [...names, ...linksTo(name)].flatMap((each) => this.toCompare(this.catalog.named(each)));
    // A path without an inode can be the link itself, as a process opened it.
    if (this.object.inode === undefined) files.push(...this.toCompare(this.catalog.linkedAs(name)));
    const foreignSkeletons = this.catalog.skeletonsOf(this.path).filter(({ file }) => file.origin === 'attached');
    return [...new Set([...this.ofBuild(this.object.buildId), ...files, ...foreignSkeletons])].filter(({ content }) => {
      return content.type !== ElfType.REL && !isKernelImage(content);
    });
  }

  private judgeSkeletons(): AcceptedFile | undefined {
    const { sighting } = this.clues;
    let accepted: AcceptedFile | undefined;
    for (const supplied of this.catalog.skeletonsOf(this.path)) {
      if (supplied.file.origin !== 'capture' || this.decided.has(supplied) || accepted) continue;
      const isHostFile = this.clues.isHostFile();
      const checkable = sighting && (isHostFile === 'unknown' || showsWholeFile(sighting));
      if (this.object.deleted) {
        this.refuse(supplied, 'it was read from the file that has replaced the one that ran', false);
      } else if (isHostFile === 'no') {
        this.refuse(supplied, 'it was read from the host’s file at this path, and this process ran another', false);
      } else if (checkable && loadBias(supplied.content, sighting) === undefined) {
        this.refuse(supplied, 'its segments do not fit the process’s mappings', isHostFile === 'yes');
      } else {
        accepted = this.accept(supplied, isHostFile === 'yes' ? 'capture' : 'path', isHostFile !== 'yes');
      }
    }
    return accepted;
  }

  /** Refuses a file that has the right name, but cannot be the one. */
  private couldBe(supplied: SuppliedElf, skeleton: AcceptedFile | undefined): boolean {
    if (this.decided.has(supplied)) return false;
    const { content } = supplied;
    const { sighting, provedBuildId, architecture = '' } = this.clues;
    if (provedBuildId && content.buildId) return this.refuse(supplied, otherBuildId(content, provedBuildId));
    if (this.clues.isOtherFile(supplied)) {
      return this.refuse(supplied, 'it is a copy of another file than the one that ran: its inode differs', false);
    }
    if (content.loadSegments.length === 0) return this.refuse(supplied, 'it has no segments to load', false);
    if (MACHINES.find(([name]) => name.test(architecture))?.[1].includes(content.machine) === false) {
      return this.refuse(supplied, `it is for another processor than the host’s ${architecture}`);
    }
    if (skeleton && !skeleton.unverified) {
      if (sameCode(skeleton.content, content) && sameFunctions(skeleton.content, content) !== false) return true;
      return this.refuse(supplied, 'it is from another build: its symbols differ from those that came with the trace');
    }
    if (!sighting) return true;
    const fits = this.object.kind === 'vdso' ? fitsVdso(content, sighting) : loadBias(content, sighting) !== undefined;
    return fits || this.refuse(supplied, 'it is from another build: its segments do not fit the process’s mappings');
  }

  /** A binary says more than a debug file, and a whole path more than a name. Of equals, the last attached wins. */
  private acceptLikeliest(fitting: SuppliedElf[], skeleton: AcceptedFile | undefined): void {
    const isProved = ({ content }: SuppliedElf): boolean => {
      return !!skeleton && !skeleton.unverified && sameFunctions(skeleton.content, content) === true;
    };
    const score = (supplied: SuppliedElf): number =>
      (isProved(supplied) ? 4096 : 0) +
      (this.clues.isSuspect && sameBuildId(supplied.content.buildId, this.clues.buildId) ? 0 : 2048) +
      (supplied.content.isDebugFile ? 0 : 1024) +
      sharedTail(supplied.file.name, this.path);
    const ranked = fitting.map((supplied) => ({ supplied, score: score(supplied) })).sort((a, b) => a.score - b.score);
    const best = ranked.at(-1);
    if (!best) return;
    const proved = isProved(best.supplied);
    this.accept(best.supplied, proved ? 'capture' : 'path', !proved);
    const { buildId } = best.supplied.content;
    this.matches.ambiguous =
      !proved && ranked.some((other) => other.score === best.score && other.supplied.content.buildId !== buildId);
  }

  /** The other files stand or fall with one that is already accepted, and are no surer than it. */
  private judgeAgainst(reference: AcceptedFile, fitting: SuppliedElf[]): void {
    const { content: elf, unverified, file } = reference;
    for (const supplied of this.ofBuild(elf.buildId)) this.accept(supplied, 'build-id', unverified);
    const link = symbolDataOf(elf).debugLink();
    const fits = new Set(fitting);
    for (const supplied of [...(link ? this.toCompare(this.catalog.named(link.name)) : []), ...fitting]) {
      if (this.decided.has(supplied)) continue;
      const { content } = supplied;
      if (elf.buildId && content.buildId && !sameBuildId(elf.buildId, content.buildId)) {
        this.refuse(supplied, otherBuildId(content, elf.buildId, file.name));
      } else if (link && symbolDataOf(content).checksum() === link.checksum) {
        this.accept(supplied, 'debuglink', unverified);
      } else if (link && (content.isDebugFile || !fits.has(supplied))) {
        this.refuse(supplied, `it is from another build: its checksum is not the one in the debuglink of ${file.name}`);
      } else if (sameCode(elf, content) && sameFunctions(elf, content) !== false) {
        this.accept(supplied, 'path', true);
      } else {
        this.refuse(supplied, `it is from another build than ${file.name}`);
      }
    }
  }
}

/** How many parts of two paths agree, from the end. */
function sharedTail(a: string, b: string): number {
  const [first, second] = [a, b].map((path) =>
    path
      .replace(/\.debug$/, '')
      .split('/')
      .reverse(),
  );
  const differs = first.findIndex((part, index) => part !== second[index]);
  return differs < 0 ? first.length : differs;
}

function sameCode(a: ElfFile, b: ElfFile): boolean {
  const [first, second] = [a, b].map(({ sections }) => {
    return sections.filter(isCode).map(({ address, size }) => `${address}+${size}`);
  });
  return first.length === 0 || second.length === 0 || first.join() === second.join();
}

/** Undefined where one of the two has no symbols to compare. */
function sameFunctions(a: ElfFile, b: ElfFile): boolean | undefined {
  const [first, second] = [a, b].map((elf) => symbolDataOf(elf).functions('.symtab'));
  if (!first?.length || !second?.length) return undefined;
  const [fewer, more] = first.length <= second.length ? [first, second] : [second, first];
  return fewer.sample(FUNCTIONS_TO_COMPARE).every(({ start }) => {
    const [one, other] = [fewer.find(start), more.find(start)];
    return one?.name === other?.name && one?.start === other?.start;
  });
}

/** The kernel maps its image whole, and a 32-bit process gets another one. */
function fitsVdso(elf: ElfFile, { mapping }: Sighting): boolean {
  const wordSize = mapping.start < 2n ** 32n ? 4 : 8;
  return elf.wordSize === wordSize && elf.loadSegments[0].memorySize <= Number(mapping.end - mapping.start);
}
