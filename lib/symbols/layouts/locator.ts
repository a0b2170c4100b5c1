import type { Doubt } from '@/lib/profile/doubts';
import type { AddressSpace, Mapping, Profile } from '@/lib/profile/profile';
import type { Evidence } from '../evidence';
import { isAnonymous, isVdso } from '../user/mapping-index';
import { FileFinder, type FoundFile } from './file-finder';
import type { Image, Life, Region } from './lives';
import { likeness, stemOf, type Likeness } from './paths';
import { Survivors } from './survivors';

/** What an address lay in. With null mappings and no `past`, that is for the process's own maps to say. */
export type Location = Omit<AddressSpace, 'process'>;

const NOTHING: Mapping[] = [];
/** The kernel maps nothing below this. */
const LOWEST_ADDRESS = 4096;

const holds = ({ start, end }: Mapping, address: number): boolean => start <= address && address < end;

/** Says what was at an address at a moment, from the calls before it and from the maps taken after the trace. */
export class Locator {
  readonly survivors: Survivors;
  private readonly files: FileFinder;
  private readonly gapEnds = new Map<number | undefined, number>();
  /** One list for each, so that frames can share an address space. */
  private readonly madeCode = new Map<Region, Mapping[]>();
  private readonly foreignCopies = new Map<Mapping[], Mapping[]>();

  constructor(
    private readonly profile: Profile,
    evidence: Evidence,
    lives: Life[][],
  ) {
    this.survivors = new Survivors(profile, evidence, lives);
    this.files = new FileFinder(profile, evidence, this.survivors);
    for (const { pid, toNs } of profile.recording.callGaps ?? []) {
      this.gapEnds.set(pid, Math.max(toNs, this.gapEnds.get(pid) ?? toNs));
    }
  }

  /** After this time, all of the process's calls are in the trace. */
  lastGapNs({ process }: Life): number {
    const { pid } = this.profile.processes[process];
    return Math.max(this.gapEnds.get(undefined) ?? -Infinity, this.gapEnds.get(pid!) ?? -Infinity);
  }

  locate(life: Life, address: number, timeNs: number): Location {
    const region = life.memory.regions.find(address, timeNs);
    const location = this.witnessed(life, address, timeNs, region) ?? this.replayed(life, address, timeNs, region);
    return life.ending ? { ...location, past: life.ending } : location;
  }

  /** From the maps of a survivor in which the address has not changed since that moment, or since they parted. */
  private witnessed(life: Life, address: number, timeNs: number, region: Region | undefined): Location | undefined {
    const { survivors } = this;
    const { memory } = life;
    for (const witness of survivors.witnessesOf(life)) {
      const index = survivors.mapsOf(witness)!;
      const mapping = index.find(address);
      if (!mapping || witness.memory.regions.find(address, Infinity) !== region) continue;

      const sinceNs =
        witness.memory === memory ? timeNs : Math.min(timeNs, memory.branchedAtNs, witness.memory.branchedAtNs);
      const lastGapNs = Math.max(this.lastGapNs(life), this.lastGapNs(witness));
      let doubt: Doubt | undefined = sinceNs <= lastGapNs ? 'trace-gap' : undefined;
      // Calls from before a gap say nothing against maps that hold since it.
      const isOutdated = !doubt && (region?.timeNs ?? memory.image.sinceNs) <= lastGapNs && lastGapNs > -Infinity;
      const agreement = isOutdated ? 'same' : this.agreement(life, address, region, mapping, !!doubt);
      if (agreement === 'other') continue;
      if (agreement === 'namesake') doubt ??= 'path-only';

      const file = typeof region?.holds === 'object' ? region.holds.file : region ? null : memory.image.program;
      // A mapping that no call accounts for may have been made as late as in the process's last namespace.
      const isUnaccounted = isOutdated || (region && !file);
      const namespace = isUnaccounted ? witness.namespace : (file?.namespace ?? memory.image.namespace);
      const calls = this.callsOf(life, [namespace.enteredBy, ...(isOutdated ? [] : [file?.call, region?.call])]);
      if (witness === life && calls.length === 0) return { mappings: null, doubt };
      const { pid, container } = this.profile.processes[witness.process];
      const isForeign = survivors.isForeign(namespace) || (!!container && survivors.ownerOf(namespace) !== 'host');
      const own = survivors.around(mapping, index);
      return { mappings: isForeign ? this.asForeign(own, mapping) : own, doubt, basis: { calls, mapsOfPid: pid! } };
    }
    return undefined;
  }

  /** Whether a survivor's mapping is what the calls put there. It can have changed in a gap, or after the trace. */
  private agreement(
    { memory: { image } }: Life,
    address: number,
    region: Region | undefined,
    mapping: Mapping,
    spansGap: boolean,
  ): Likeness {
    if (!region) {
      // An exec's path can be any link to the program, so another name counts only where a later exec may be missing.
      const path = image.program?.path;
      if (!spansGap || !path || isVdso(mapping.path) || stemOf(mapping.path) === 'ld') return 'same';
      return this.kernelsFile(image, address) ? likeness(path, mapping.path) : 'same';
    }
    if (region.holds === 'nothing') return 'other';
    if (region.holds === 'anonymous') return isAnonymous(mapping.path) ? 'same' : 'other';
    const { file, pieces } = region.holds;
    if (pieces.length > 0 && region.start - region.offset !== Number(mapping.start - mapping.offset)) return 'other';
    return file?.path && !isAnonymous(mapping.path) ? likeness(file.path, mapping.path) : 'same';
  }

  /** From the calls alone. */
  private replayed(life: Life, address: number, timeNs: number, region: Region | undefined): Location {
    const { image, protections, regions } = life.memory;
    const unknown: Location = { mappings: null, past: 'unloaded' };
    const unmapped: Location = { mappings: NOTHING, basis: { calls: this.callsOf(life, [region?.call]) } };
    if (!region) {
      const found = this.kernelsFile(image, address);
      if (found) return this.inFile(life, found, []);
      // The maps may be missing, or be those of a file that names no process.
      if (!life.ending && !regions.find(address, Infinity) && (!image.program || this.survivors.mapsOf(life))) {
        return { mappings: null, doubt: timeNs <= this.lastGapNs(life) ? 'trace-gap' : undefined };
      }
      const isWitnessed = this.survivors
        .witnessesOf(life)
        .some(({ memory }) => !memory.regions.find(address, Infinity));
      return isWitnessed || address < LOWEST_ADDRESS ? unmapped : unknown;
    }

    const protection = protections.find(address, timeNs);
    const change = protection && protection.timeNs > region.timeNs ? protection : region;
    if (region.holds === 'nothing' || !change.executable) return unmapped;
    if (region.holds === 'anonymous') {
      const basis = { calls: this.callsOf(life, [region.call, change.call]) };
      return { mappings: this.asCode(region, { path: '' }), basis };
    }
    if (!region.holds.file?.path) return unknown;
    const found = this.files.loaded(region.holds);
    const piece = found.mappings.find((mapping) => holds(mapping, address));
    const isAsLoaded = piece?.executable && Number(piece.start - piece.offset) === region.start - region.offset;
    const mappings = isAsLoaded ? found.mappings : this.asCode(region, found.mappings[0] ?? { path: '' });
    return this.inFile(life, { ...found, mappings }, [region.call, change.call]);
  }

  private kernelsFile(image: Image, address: number): FoundFile | undefined {
    return this.files
      .mappedByKernel(image)
      .find(({ mappings }) => mappings.some((mapping) => mapping.executable && holds(mapping, address)));
  }

  /** A gap at any time can hide a change of namespace, or of the process that shows which file is at the path. */
  private inFile(life: Life, { mappings, isIdentified, calls }: FoundFile, moreCalls: number[]): Location {
    const doubt = this.lastGapNs(life) > -Infinity ? 'trace-gap' : isIdentified ? undefined : 'path-only';
    return { mappings, doubt, basis: { calls: this.callsOf(life, [...calls, ...moreCalls]) } };
  }

  private asCode(region: Region, file: Pick<Mapping, 'path'>): Mapping[] {
    if (!this.madeCode.has(region)) {
      const [start, end, offset] = [region.start, region.end, region.offset].map(BigInt);
      this.madeCode.set(region, [{ ...file, start, end, offset, executable: true }]);
    }
    return this.madeCode.get(region)!;
  }

  /** Unless a process on the host has the very same file. */
  private asForeign(mappings: Mapping[], { path, device, inode }: Mapping): Mapping[] {
    if (isAnonymous(path)) return mappings;
    const ofHost = this.survivors.heldFiles('host', stemOf(path));
    if (ofHost.some(({ code }) => code.device === device && code.inode === inode)) return mappings;
    if (!this.foreignCopies.has(mappings)) {
      this.foreignCopies.set(
        mappings,
        mappings.map((mapping) => ({ ...mapping, isForeign: true })),
      );
    }
    return this.foreignCopies.get(mappings)!;
  }

  /** In order of time, with the fork that made the process. */
  private callsOf({ fork }: Life, calls: (number | null | undefined)[]): number[] {
    return [...new Set([fork, ...calls])].filter((call) => typeof call === 'number').sort((a, b) => a - b);
  }
}
