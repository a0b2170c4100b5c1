import { baseName } from '@/lib/base/format';
import type { Mapping, Profile } from '@/lib/profile/profile';
import type { Reason } from '@/lib/profile/reasons';
import type { CodeObject } from '@/lib/profile/report';
import { CodeSymbols } from '../code-symbols';
import { newObject, type ElfCatalog } from '../elf-catalog';
import { ElfType } from '../elf/elf-file';
import type { Evidence } from '../evidence';
import { FileProofs, type FileIdentity } from './file-proofs';
import { HostFiles } from './host-files';
import { addressAtOffset, loadBias, showsWholeFile, type Sighting } from './layout';
import { hasOffset, identityOf, isVdso } from './mapping-index';
import { matchFiles } from './match';
import { Shortlists } from './shortlists';

const PAGE_BYTES = 4096;

/** A 32-bit process has another vDSO under the same name. */
const isNarrowVdso = (path: string, sighting: Sighting | undefined): boolean =>
  isVdso(path) && sighting !== undefined && sighting.mapping.start < 2n ** 32n;

/** A binary or library that frames fall in, with the files that were accepted for it. */
export class UserObject {
  private readonly biases = new Map<Mapping, number | undefined>();
  private reason: Reason | undefined;

  constructor(
    readonly description: CodeObject,
    readonly symbols: CodeSymbols,
    private readonly mismatched: boolean,
  ) {}

  /** Why an address in it has no name. */
  get reasonForGap(): Reason {
    if (this.reason) return this.reason;
    const { coverage, elfFiles } = this.symbols;
    if (this.description.kind === 'vdso') return 'vdso';
    if (this.mismatched && coverage !== 'full') return (this.reason = 'symbols-mismatch');
    if (this.description.deleted && elfFiles.length === 0) return (this.reason = 'deleted-file');
    return (this.reason = coverage === 'none' ? 'no-symbols' : 'symbol-gap');
  }

  /** Whether it always runs at the addresses that it was linked for. */
  get isFixed(): boolean {
    return this.symbols.elfFiles.at(0)?.type === ElfType.EXEC;
  }

  addressAtOffset(fileOffset: number): number | undefined {
    const elf = this.symbols.binary ?? this.symbols.elfFiles.at(0);
    return elf && addressAtOffset(elf, fileOffset);
  }

  /** The address as linked of one that counts from the page where the file's first segment was loaded. */
  addressAfterLoad(distance: number): number | undefined {
    const first = (this.symbols.binary ?? this.symbols.elfFiles.at(0))?.loadSegments.at(0);
    return first && first.address - (first.address % PAGE_BYTES) + distance;
  }

  /** The address as linked of one in a process. */
  addressAsLinked(address: number, fileOffset: number, mapping: Mapping, mappings: Mapping[]): number | undefined {
    const { binary } = this.symbols;
    if (binary && hasOffset(mapping)) return addressAtOffset(binary, fileOffset);
    if (!this.biases.has(mapping)) {
      const elf = binary ?? this.symbols.elfFiles.at(0);
      this.biases.set(mapping, elf && loadBias(elf, { mapping, mappings }));
    }
    const bias = this.biases.get(mapping);
    if (bias !== undefined) return address - bias;
    return hasOffset(mapping) ? this.addressAtOffset(fileOffset) : undefined;
  }
}

/** One object for each distinct file, however many processes map it. */
export class UserObjects {
  private readonly byIdentity = new Map<string, UserObject>();
  private readonly byMapping = new Map<FileIdentity, UserObject>();
  private readonly hostFiles: HostFiles;
  private readonly proofs: FileProofs;
  private readonly shortlists: Shortlists;
  private wholeSightings: Map<string, Sighting> | undefined;

  constructor(
    private readonly profile: Profile,
    private readonly evidence: Evidence,
    private readonly catalog: ElfCatalog,
  ) {
    this.hostFiles = new HostFiles(profile, evidence);
    this.proofs = new FileProofs(profile, evidence, catalog);
    this.shortlists = new Shortlists(evidence);
  }

  mappedBy(mapping: Mapping, mappings: Mapping[], process: number): UserObject {
    let object = this.byMapping.get(mapping);
    if (!object) this.byMapping.set(mapping, (object = this.identifiedBy(mapping, { mapping, mappings }, process)));
    return object;
  }

  identifiedBy(identity: FileIdentity, sighting?: Sighting, process?: number): UserObject {
    const { path, buildId, buildIdFrom, firstMappedNs } = identity;
    const narrow = isNarrowVdso(path, sighting);
    // Without an inode, only the namespace tells a container's file from the host's.
    const isApart = !!identity.isForeign && identity.inode === undefined;
    const key =
      buildId === undefined || buildIdFrom
        ? `${narrow} ${isApart} ${firstMappedNs} ${identityOf(identity)}`
        : `${buildId} ${path}`;
    let object = this.byIdentity.get(key);
    if (!object) this.byIdentity.set(key, (object = this.create(identity, sighting, process)));
    return object;
  }

  /** Only some processes' data mappings are kept, so another may show more of the file than this one. */
  private fullest(sighting: Sighting): Sighting {
    if (sighting.mapping.inode === undefined || showsWholeFile(sighting)) return sighting;
    if (!this.wholeSightings) {
      this.wholeSightings = new Map();
      for (const { mappings } of this.profile.addressSpaces) {
        if (!mappings?.some(({ executable }) => !executable)) continue;
        for (const mapping of mappings.filter(({ executable }) => executable)) {
          const key = identityOf(mapping);
          if (!this.wholeSightings.has(key)) this.wholeSightings.set(key, { mapping, mappings });
        }
      }
    }
    const whole = this.wholeSightings.get(identityOf(sighting.mapping));
    return whole && whole.mapping.buildId === sighting.mapping.buildId && showsWholeFile(whole) ? whole : sighting;
  }

  private isHostFile(object: CodeObject, process: number | undefined): 'yes' | 'no' | 'unknown' {
    if (object.isForeign && object.inode === undefined) return 'no';
    const answer = this.hostFiles.isHostFile(object, process);
    return object.isForeign && answer === 'yes' ? 'unknown' : answer;
  }

  private create(identity: FileIdentity, sighting: Sighting | undefined, process: number | undefined): UserObject {
    const { path, deleted, device, inode } = identity;
    const description = isVdso(path) ? newObject('vdso', '[vdso]') : newObject('file', path);
    if (deleted) description.deleted = true;
    if (identity.isForeign) description.isForeign = true;
    if (inode !== undefined) Object.assign(description, { device, inode });
    // A manifest lists the vDSO of 64-bit processes.
    const proof = this.proofs.of(isNarrowVdso(path, sighting) ? { ...identity, path: '[vdso32]' } : identity);
    if (proof.buildId) description.buildId = proof.buildId;
    // The fixed page of old system calls is not in the vDSO's image.
    if (isVdso(path) && !path.includes('vdso') && !path.includes('gate')) {
      return new UserObject(description, new CodeSymbols([], this.catalog), false);
    }

    const clues = {
      sighting: sighting && this.fullest(sighting),
      architecture: this.profile.host.architecture,
      ...proof,
      isHostFile: () => this.isHostFile(description, process),
    };
    const { accepted, refused, mismatched, ambiguous, shortened } = matchFiles(
      description,
      clues,
      this.catalog,
      this.shortlists,
    );
    const symbols = new CodeSymbols(accepted, this.catalog);
    description.candidates = [...symbols.candidates(), ...refused.map(({ candidate }) => candidate)];
    for (const { file } of [...accepted, ...refused.map(({ supplied }) => supplied)]) this.evidence.markTried(file);
    if (ambiguous) {
      this.evidence.warn(
        `Files of more than one build fit ${path}, and nothing says which ran. The last one supplied is used.`,
      );
    }
    if (shortened) {
      this.evidence.warn(
        `Too many files are called ${baseName(path)} to compare each with every sampled file of that name. Build ids still find them, and so do folders that end like those on the host.`,
      );
    }
    return new UserObject(description, symbols, mismatched);
  }
}
