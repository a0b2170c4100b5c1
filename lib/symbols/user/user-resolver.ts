import { HALF } from '@/lib/base/cursor';
import { NONE, type FrameLabel, type Mapping, type Profile } from '@/lib/profile/profile';
import type { Reason, Remedy } from '@/lib/profile/reasons';
import type { CodeObject } from '@/lib/profile/report';
import { isInjectedCode } from '@/lib/profile/symbol-file';
import { groundsOf } from '../code-symbols';
import type { ElfCatalog } from '../elf-catalog';
import type { ElfFile } from '../elf/elf-file';
import type { Evidence } from '../evidence';
import { doubtAbout, type Grounds } from '../proof';
import { named, unknown, type ResolvedFrame } from '../resolved-frame';
import { splitDeleted } from '../text/maps';
import { isJitLabel, JitResolver } from './jit-resolver';
import { isInCode } from './layout';
import { hasOffset, isAnonymous, isVdso, MappingIndex } from './mapping-index';
import { UserObjects, type UserObject } from './user-objects';

/** A user address to name. */
export interface UserAddress {
  high: number;
  low: number;
  /** 1 for a return address, else 0: what to take off before the look-up. */
  back: number;
  addressSpace: number;
  /** For generated code: see `FrameLabel`. */
  monotonicNs?: number;
}

const UNLOADED: Remedy = {
  summary:
    'The code at this address was gone before the maps were read, or the trace does not show it being mapped. ' +
    'Start the trace before the process, or record with perf, which logs every mapping.',
  commands: ['sudo perf record -a -g -- sleep 20'],
};

const UNPLACED: Remedy = {
  summary:
    'The input gives the address as it was in memory, and no process id. ' +
    'Attach the file with its symbols, and the maps of that one process, read while it still runs.',
  commands: ['cat /proc/PID/maps > maps'],
};

/** Names user addresses: through the process's mappings to a file's symbols, or through its JIT map. */
export class UserResolver {
  private readonly objects: UserObjects;
  private readonly indexes: (MappingIndex | undefined)[] = [];
  private readonly replaced = new Map<Mapping, Mapping | undefined>();
  private readonly namedObjects = new Map<string, UserObject>();
  readonly jit: JitResolver;
  private readonly signsPointers: boolean;
  private readonly reasonWithoutMaps: Reason;

  constructor(
    private readonly profile: Profile,
    evidence: Evidence,
    catalog: ElfCatalog,
  ) {
    this.objects = new UserObjects(profile, evidence, catalog);
    this.jit = new JitResolver(profile, evidence, catalog);
    this.signsPointers = /^(aarch64|arm64|$)/.test(profile.host.architecture ?? '');
    const hasMaps =
      profile.addressSpaces.some(({ mappings, basis }) => mappings && (!basis || basis.mapsOfPid)) ||
      evidence.all('maps').some(({ file, content }) => file.origin === 'capture' && content.pids.length > 0);
    this.reasonWithoutMaps = hasMaps && !profile.debugger ? 'process-exited' : 'no-maps';
  }

  resolve(at: UserAddress): ResolvedFrame {
    const index = this.indexOf(at.addressSpace);
    let address = at.high * HALF + at.low - at.back;
    if (!index) return this.generated(address, at) ?? this.withoutMappings(at.addressSpace);
    let mapping = index.find(address);
    if (!mapping && this.signsPointers && at.high !== index.withoutSignature(at.high) && !(at.high & 0x800000)) {
      address = index.withoutSignature(at.high) * HALF + at.low - at.back;
      mapping = index.find(address);
    }
    if (!mapping) return this.generated(address, at) ?? unknown(null, 'unmapped');
    if (isInjectedCode(mapping.path)) return this.jit.resolveInjected(address, mapping, at.addressSpace);
    const inFile =
      !isAnonymous(mapping.path) || isVdso(mapping.path) ? this.inFile(address, mapping, at.addressSpace) : null;
    if (inFile?.status === 'named') return inFile;

    // Some runtimes generate their code into a temporary file.
    const generated = this.generated(address, at);
    if (generated) return Object.assign(generated, { mapping });
    if (inFile) return inFile;
    if (!this.replaced.has(mapping)) this.replaced.set(mapping, index.replacedBy(mapping));
    const original = this.replaced.get(mapping);
    if (!original) return { ...unknown(this.jit.objectOf(at.addressSpace), 'jit'), mapping };
    const moved = this.inFile(address, original, at.addressSpace);
    return moved.status === 'named' ? { ...moved, inferred: true } : moved;
  }

  /** The object of a frame that another tool has named. `at` is null where the frame has no address. */
  objectOf(label: FrameLabel, at: UserAddress | null): CodeObject | null {
    const addressSpace = at?.addressSpace ?? NONE;
    if (isJitLabel(label)) return this.jit.objectOf(addressSpace);
    const index = at && !label.addressKind ? this.indexOf(addressSpace) : undefined;
    const mapping = at && index?.find(at.high * HALF + at.low - at.back);
    if (mapping && !isAnonymous(mapping.path)) return this.mappedBy(mapping, addressSpace).description;
    return label.object ? this.objectNamedBy(label).description : null;
  }

  /** For a frame that another tool left without a name. */
  resolveUnnamed(label: FrameLabel, at: UserAddress | null): ResolvedFrame {
    const mapped = at && !label.addressKind ? this.resolve(at) : undefined;
    if (mapped && (mapped.status === 'named' || mapped.mapping)) return mapped;
    if (isJitLabel(label)) return unknown(this.jit.objectOf(at?.addressSpace ?? NONE), 'jit');
    const hasMappings = !!at && !!this.indexOf(at.addressSpace);
    if (!label.object) {
      const explained = hasMappings || this.profile.debugger || this.profile.collector === 'linuxki';
      return mapped && explained ? mapped : unknown(null, 'unresolved-upstream');
    }

    const object = this.objectNamedBy(label);
    const { description } = object;
    if (!at) return unknown(description, description.kind === 'vdso' ? 'vdso' : 'unresolved-upstream');
    const address = at.high * HALF + at.low - at.back;
    if (label.addressKind === 'file-offset') {
      return { ...this.lookUp(object, object.addressAtOffset(address), 'not-needed'), fileOffset: address };
    }
    if (label.addressKind === 'load-offset') return this.lookUp(object, object.addressAfterLoad(address), 'not-needed');
    if (label.addressKind === 'elf-address' || object.isFixed) return this.lookUp(object, address, 'not-needed');
    // A file alone cannot help: nothing says where it was loaded.
    const process = this.profile.processes[this.profile.addressSpaces[at.addressSpace]?.process];
    if (description.kind === 'file' && process?.pid === null && !this.profile.debugger) {
      return unknown(description, 'no-maps', UNPLACED);
    }
    const placeless = description.kind === 'file' && (this.profile.debugger || object.symbols.elfFiles.length > 0);
    return unknown(description, placeless ? 'no-maps' : object.reasonForGap);
  }

  /** The variable that holds an address. A file's data follows its code, and its zeroed part is mapped anonymously. */
  variableAt(address: number, addressSpace: number): { name: string; offset: number; grounds: Grounds } | undefined {
    const { mappings, doubt } = this.profile.addressSpaces[addressSpace];
    const code = this.indexOf(addressSpace)?.fileBelow(address);
    if (!code || isInjectedCode(code.path)) return undefined;
    const object = this.mappedBy(code, addressSpace);
    const last = Number(code.end) - 1;
    // A segment need not begin or end with its mapping, but it covers one end or the middle.
    for (const probe of [Number(code.start), last, Math.floor((Number(code.start) + last) / 2)]) {
      const linked = object.addressAsLinked(probe, probe - Number(code.start - code.offset), code, mappings!);
      if (linked === undefined) continue;
      const found = object.symbols.variableAt(address - probe + linked);
      return found && { ...found, grounds: groundsOf(found, doubt ?? 'recorded') };
    }
    return undefined;
  }

  /** Whether an address in a file's mapping is named by its offset alone, whatever else the process has mapped. */
  namesByOffset(mapping: Mapping, addressSpace: number): boolean {
    return hasOffset(mapping) && this.mappedBy(mapping, addressSpace).symbols.binary !== undefined;
  }

  /** The files that are accepted for a mapping. */
  filesOf(mapping: Mapping, addressSpace: number): ElfFile[] {
    if ((isAnonymous(mapping.path) && !isVdso(mapping.path)) || isInjectedCode(mapping.path)) return [];
    return this.mappedBy(mapping, addressSpace).symbols.elfFiles;
  }

  private objectNamedBy({ object, buildId }: FrameLabel): UserObject {
    const key = buildId ? `${buildId} ${object}` : object!;
    let found = this.namedObjects.get(key);
    if (!found) this.namedObjects.set(key, (found = this.objects.identifiedBy({ ...splitDeleted(object!), buildId })));
    return found;
  }

  private generated(address: number, { addressSpace, monotonicNs }: UserAddress): ResolvedFrame | undefined {
    const resolved = this.jit.resolve(address, addressSpace, monotonicNs);
    if (resolved?.status !== 'named' || this.profile.addressSpaces[addressSpace]?.past !== 'replaced') return resolved;
    return { ...resolved, grounds: { ...resolved.grounds, mapping: 'earlier-program' } };
  }

  private withoutMappings(addressSpace: number): ResolvedFrame {
    const past = this.profile.addressSpaces[addressSpace]?.past;
    return past === 'unloaded'
      ? unknown(null, this.reasonWithoutMaps, UNLOADED)
      : unknown(null, this.reasonWithoutMaps);
  }

  private indexOf(addressSpace: number): MappingIndex | undefined {
    if (addressSpace === NONE) return undefined;
    const { mappings } = this.profile.addressSpaces[addressSpace];
    return mappings ? (this.indexes[addressSpace] ??= new MappingIndex(mappings)) : undefined;
  }

  private mappedBy(mapping: Mapping, addressSpace: number): UserObject {
    const { mappings, process } = this.profile.addressSpaces[addressSpace];
    return this.objects.mappedBy(mapping, mappings ?? [mapping], process);
  }

  private inFile(address: number, mapping: Mapping, addressSpace: number): ResolvedFrame {
    const object = this.mappedBy(mapping, addressSpace);
    // Old perf gives the vDSO its address for an offset.
    const offset = object.description.kind === 'vdso' ? 0 : Number(mapping.offset);
    const fileOffset = address - Number(mapping.start) + offset;
    const linked = object.addressAsLinked(address, fileOffset, mapping, this.indexOf(addressSpace)!.mappings);
    const elf = object.symbols.elfFiles.at(0);
    if (mapping.bounds && elf && linked !== undefined && !isInCode(elf, linked)) return unknown(null, 'unmapped');
    const resolved = this.lookUp(object, linked, this.profile.addressSpaces[addressSpace].doubt ?? 'recorded');
    resolved.mapping = mapping;
    if (hasOffset(mapping)) resolved.fileOffset = fileOffset;
    return resolved;
  }

  private lookUp(object: UserObject, elfAddress: number | undefined, mapping: Grounds['mapping']): ResolvedFrame {
    const found = elfAddress === undefined ? null : object.symbols.lookup(elfAddress);
    const resolved = found
      ? named(object.description, found, groundsOf(found, mapping))
      : unknown(object.description, object.reasonForGap);
    resolved.elfAddress = elfAddress;
    if (elfAddress !== undefined) resolved.inCode = { holder: object.symbols, address: elfAddress };
    if (resolved.status === 'unknown' && elfAddress !== undefined) {
      const code = object.symbols.unnamedCodeAt(elfAddress);
      resolved.code = code && { ...code, unverified: doubtAbout(groundsOf(code, mapping)) !== null };
    }
    return resolved;
  }
}
