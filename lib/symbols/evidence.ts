import type { ByteSource } from '@/lib/base/byte-source';
import { InputError } from '@/lib/base/errors';
import { formatBytes } from '@/lib/base/format';
import type { SymbolFile } from '@/lib/profile/symbol-file';
import { isGpuBundle } from './classify';
import { ElfFile } from './elf/elf-file';
import { Jitdump } from './jit/jitdump';
import { parseManifest, type Manifest } from './text/manifest';
import { JitMap } from './text/jit-map';
import { Kallsyms } from './text/kallsyms';
import { MapsFile } from './text/maps';
import { parseModules, type ModuleList } from './text/modules';

interface Contents {
  elf: ElfFile;
  kallsyms: Kallsyms;
  modules: ModuleList;
  maps: MapsFile;
  'jit-map': JitMap;
  jitdump: Jitdump;
  manifest: Manifest;
}

type EvidenceKind = keyof Contents;

/** A symbol file, and what it holds. */
export interface Supplied<Kind extends EvidenceKind> {
  file: SymbolFile;
  content: Contents[Kind];
}

const READERS: { [Kind in EvidenceKind]: (file: SymbolFile) => Contents[Kind] } = {
  elf: (file) => new ElfFile(file.source),
  kallsyms: (file) => new Kallsyms(file),
  modules: parseModules,
  maps: (file) => new MapsFile(file),
  'jit-map': (file) => new JitMap(file),
  jitdump: (file) => new Jitdump(file),
  manifest: ({ source, name }) => parseManifest(source, name),
};

const LARGEST_TEXT = 2 ** 30;
const GPU_MACHINES = [190, 224];

const parsed = new WeakMap<ByteSource, Contents[EvidenceKind] | InputError>();

function read(file: SymbolFile, kind: EvidenceKind): Contents[EvidenceKind] | InputError {
  let content = parsed.get(file.source);
  if (content) return content;
  try {
    if (file.kind !== 'elf' && file.kind !== 'jitdump' && file.source.size > LARGEST_TEXT) {
      throw new InputError(`it is larger than ${formatBytes(LARGEST_TEXT)}`);
    }
    content = READERS[kind](file);
  } catch (error) {
    if (!(error instanceof InputError)) throw error;
    content = error;
  }
  parsed.set(file.source, content);
  return content;
}

/** The symbol files of one naming, and what there is to tell the user about them. */
export class Evidence {
  private readonly notes = new Set<string>();
  private readonly opened = new Map<EvidenceKind, Supplied<EvidenceKind>[]>();
  private readonly tried = new Set<SymbolFile>();
  private readonly supplements = new Set<SymbolFile>();
  private readonly crowded = new Set<SymbolFile>();

  constructor(private readonly files: SymbolFile[]) {}

  /** The readable files of one kind: those that came with the trace, then the rest in the order given. */
  all<Kind extends EvidenceKind>(kind: Kind): Supplied<Kind>[] {
    if (!this.opened.has(kind)) this.opened.set(kind, this.open(kind));
    return this.opened.get(kind) as Supplied<Kind>[];
  }

  warn(warning: string): void {
    this.notes.add(warning);
  }

  /** Records that a file was a candidate for something, so that it is not said to fit nothing. */
  markTried(file: SymbolFile): void {
    this.tried.add(file);
  }

  /** For a file that only completes another's DWARF, and so is no object's candidate. */
  markSupplement(file: SymbolFile): void {
    this.tried.add(file);
    this.supplements.add(file);
  }

  isSupplement(file: SymbolFile): boolean {
    return this.supplements.has(file);
  }

  /** For a file with so many others of its name or build that only some of them were tried. */
  markCrowded(file: SymbolFile): void {
    this.tried.add(file);
    this.crowded.add(file);
  }

  isCrowded(file: SymbolFile): boolean {
    return this.crowded.has(file);
  }

  wasTried(file: SymbolFile): boolean {
    return this.tried.has(file);
  }

  /** The attached files that are GPU code, or hold some. */
  get gpuFiles(): SymbolFile[] {
    return this.files.filter((file) => {
      if (file.kind !== 'elf' || file.origin !== 'attached') return false;
      const content = read(file, 'elf');
      if (!(content instanceof ElfFile)) return isGpuBundle(file.source.read(0, 64));
      return (
        GPU_MACHINES.includes(content.machine) || !!(content.section('.nv_fatbin') ?? content.section('.hip_fatbin'))
      );
    });
  }

  /** The files of one kind that the user attached, and that were no candidate for anything. */
  untried<Kind extends EvidenceKind>(kind: Kind): Supplied<Kind>[] {
    return this.all(kind).filter(({ file }) => file.origin === 'attached' && !this.tried.has(file));
  }

  get warnings(): string[] {
    const damage = [...this.opened.values()].flat().flatMap(({ file, content }) => {
      if (!(content instanceof ElfFile)) return content.warnings;
      if (content.problems.size === 0 || (file.origin !== 'attached' && !this.tried.has(file))) return [];
      return [`${file.name} is damaged, and was read in part (${[...content.problems].slice(0, 3).join('; ')}).`];
    });
    return [...new Set([...this.notes, ...damage])];
  }

  private open(kind: EvidenceKind): Supplied<EvidenceKind>[] {
    const supplied: Supplied<EvidenceKind>[] = [];
    for (const file of this.files) {
      if (file.kind !== kind) continue;
      const content = read(file, kind);
      if (content instanceof InputError) {
        if (isGpuBundle(file.source.read(0, 64))) continue;
        this.warn(`${file.name} was left out: ${content.message.replace(`${file.name}: `, '').replace(/\.$/, '')}.`);
      } else if (!(content instanceof ElfFile && GPU_MACHINES.includes(content.machine))) {
        supplied.push({ file, content });
      }
    }
    const rank = ({ file }: Supplied<EvidenceKind>): number => Number(file.origin !== 'capture');
    supplied.sort((a, b) => rank(a) - rank(b));
    return kind === 'maps' ? this.ofThisBoot(supplied as Supplied<'maps'>[]) : supplied;
  }

  /** After a boot other programs have the same process ids, and those without PIE the same addresses too. */
  private ofThisBoot(maps: Supplied<'maps'>[]): Supplied<'maps'>[] {
    const own = maps.filter(({ file }) => file.origin === 'capture');
    return maps.filter(({ file, content }) => {
      if (file.origin === 'capture' || !own.some((each) => content.contradicts(each.content))) return true;
      this.warn(`${file.name} was refused: it is from another boot or host, where its processes had other addresses.`);
      return false;
    });
  }
}
