import { firstNotBefore } from '@/lib/base/sorted';
import type { Mapping, Profile } from '@/lib/profile/profile';
import type { Evidence } from '../evidence';
import type { MapsFile } from '../text/maps';
import { identityOf, isAnonymous, MappingIndex } from '../user/mapping-index';
import type { Image, Life, Namespace } from './lives';
import { stemOf } from './paths';

/** Each further one is unlikely to know what these do not. */
const MOST_WITNESSES = 16;
/** How many mappings away the other parts of a file are looked for. The narrow one is for a file that is mapped over and over. */
const REACH = { wide: 128, narrow: 8 };

/** A file that some process still had mapped after the trace. */
export interface HeldFile {
  pid: number;
  code: Mapping;
  /** Since then it has been the file at its path, or the maps would call it deleted. */
  sinceNs: number;
}

/** `host`, a container's id, or the namespace itself where nothing says whose it is. */
type Owner = string | Namespace;

function partsOf({ start, path, inode }: Mapping, mappings: Mapping[]): Mapping[] {
  const place = firstNotBefore(mappings.length, (at) => mappings[at].start < start);
  const isOwn = (other: Mapping): boolean => other.path === path && other.inode === inode;
  const within = (reach: number): Mapping[] => {
    const near = mappings.slice(Math.max(0, place - reach), place + reach + 1);
    return near.slice(near.findIndex(isOwn), near.findLastIndex(isOwn) + 1);
  };
  const parts = within(REACH.wide);
  return parts.length > REACH.wide ? within(REACH.narrow) : parts;
}

/** The lives that the maps taken after the trace describe, and what those maps say of files and namespaces. */
export class Survivors {
  private readonly mapsFiles = new Map<number, MapsFile | undefined>();
  private readonly indexes = new Map<Life, MappingIndex | undefined>();
  private readonly witnesses = new Map<Image, Life[]>();
  private readonly surroundings = new Map<Mapping, Mapping[]>();
  private owners: Map<Namespace, string> | undefined;
  private held: Map<Owner, Map<string, HeldFile[]>> | undefined;

  constructor(
    private readonly profile: Profile,
    private readonly evidence: Evidence,
    private readonly lives: Life[][],
  ) {}

  /** Its mappings after the trace. Undefined if it did not last until then. */
  mapsOf(life: Life): MappingIndex | undefined {
    if (!this.indexes.has(life)) {
      const mappings = life.ending ? undefined : this.mappingsOf(this.pidOf(life));
      const starts = new Set(mappings?.map(({ start, end }) => [Number(start), Number(end)]).flat());
      // Where the loader's pages have moved, the process ran another exec after the trace.
      const { relros } = life.memory.image;
      const isSame = relros.length === 0 || relros.some(({ start, end }) => starts.has(start) || starts.has(end));
      this.indexes.set(life, mappings && isSame ? new MappingIndex(mappings) : undefined);
    }
    return this.indexes.get(life);
  }

  /** The survivors that started from the same image: the life itself first. */
  witnessesOf(life: Life): Life[] {
    const { image } = life.memory;
    if (!this.witnesses.has(image)) {
      const relatives: Life[] = [];
      for (const other of image.lives)
        if (relatives.length < MOST_WITNESSES && this.mapsOf(other)) relatives.push(other);
      this.witnesses.set(image, relatives);
    }
    return this.mapsOf(life) ? [life, ...this.witnesses.get(image)!] : this.witnesses.get(image)!;
  }

  /** The nearby mappings of the file that `mapping` is of, or whose text it replaced, and those between them. */
  around(mapping: Mapping, index: MappingIndex): Mapping[] {
    if (!this.surroundings.has(mapping)) {
      const file = (isAnonymous(mapping.path) && index.replacedBy(mapping)) || mapping;
      this.surroundings.set(mapping, isAnonymous(file.path) ? [mapping] : partsOf(file, index.mappings));
    }
    return this.surroundings.get(mapping)!;
  }

  mappingsOf(pid: number): Mapping[] | undefined {
    if (!this.mapsFiles.has(pid)) {
      const supplied = this.evidence.all('maps').find(({ content }) => content.codeOf(pid));
      if (supplied) this.evidence.markTried(supplied.file);
      this.mapsFiles.set(pid, supplied?.content);
    }
    return this.mapsFiles.get(pid)?.mappingsOf(pid);
  }

  ownerOf(namespace: Namespace): Owner {
    if (!this.owners) {
      this.owners = new Map();
      for (const life of this.lives.map((lives) => lives.at(-1)!)) {
        if (life.ending) continue;
        const { container } = this.profile.processes[life.process];
        if (container) this.owners.set(life.namespace, container.id);
        else if (life.namespace.enteredBy === null && !this.owners.has(life.namespace)) {
          if (this.runsFromHost(this.pidOf(life))) this.owners.set(life.namespace, 'host');
        }
      }
    }
    return this.owners.get(namespace) ?? namespace;
  }

  /** Whether its paths are known not to be the host's. */
  isForeign(namespace: Namespace): boolean {
    const owner = this.ownerOf(namespace);
    return typeof owner === 'string' ? owner !== 'host' : namespace.enteredBy !== null;
  }

  /** Those of one owner whose names have this stem: see ./paths. */
  heldFiles(owner: Owner, stem: string): HeldFile[] {
    this.held ??= this.findHeldFiles();
    return this.held.get(owner)?.get(stem) ?? [];
  }

  private findHeldFiles(): Map<Owner, Map<string, HeldFile[]>> {
    const held = new Map<Owner, Map<string, HeldFile[]>>();
    const lastLives = new Map(this.lives.map((lives) => [this.pidOf(lives[0]), lives.at(-1)!]));
    for (const { content } of this.evidence.all('maps')) {
      for (const pid of content.pids) {
        const life = lastLives.get(pid!);
        if (pid === null || life?.ending || (!life && !this.runsFromHost(pid))) continue;
        const owner = life ? this.ownerOf(life.namespace) : 'host';
        const byStem = held.get(owner) ?? new Map<string, HeldFile[]>();
        held.set(owner, byStem);
        for (const code of content.codeOf(pid)!) {
          if (code.inode === undefined || isAnonymous(code.path)) continue;
          const region = life?.memory.regions.find(Number(code.start), Infinity);
          // A process that the trace never saw may have started after it.
          const sinceNs = life ? (region?.timeNs ?? life.memory.image.sinceNs) : Infinity;
          const files = byStem.get(stemOf(code.path)) ?? [];
          byStem.set(stemOf(code.path), files);
          const known = files.find((other) => identityOf(other.code) === identityOf(code));
          if (!known) files.push({ pid, code, sinceNs });
          else if (sinceNs < known.sinceNs) Object.assign(known, { pid, code, sinceNs });
        }
      }
    }
    return held;
  }

  /** A container that nothing lists still takes none of its code from the devices that process 1 does. */
  private runsFromHost(pid: number): boolean {
    const devicesOf = (each: number): string[] =>
      this.evidence
        .all('maps')
        .flatMap(({ content }) => content.codeOf(each)?.flatMap(({ device }) => device ?? []) ?? []);
    const [own, host] = [devicesOf(pid), devicesOf(1)];
    return own.some((device) => host.length === 0 || host.includes(device));
  }

  private pidOf({ process }: Life): number {
    return this.profile.processes[process].pid!;
  }
}
