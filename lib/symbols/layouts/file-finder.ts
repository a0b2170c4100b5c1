// Where no survivor still has a mapping, its file is known only by the path in a call.
import type { Mapping, Profile } from '@/lib/profile/profile';
import type { Evidence } from '../evidence';
import type { Image, Load, OpenedFile, Piece, Range } from './lives';
import { likeness, stemOf } from './paths';
import type { HeldFile, Survivors } from './survivors';

/** A file's mappings, as the calls give them. */
export interface FoundFile {
  mappings: Mapping[];
  /** Something shows which file was at the path at that time. */
  isIdentified: boolean;
  calls: number[];
}

/** How far below its PT_GNU_RELRO a program's code is looked for, and how near to the first `mmap` a loader lies. */
const REACH = 2 ** 29;
/** Where programs that are not position-independent are linked. */
const FIXED_ADDRESSES: Range = { start: 0x10000, end: 2 ** 31 };

function mappingOf({ start, end, offset, executable }: Piece, path: string): Mapping {
  return { start: BigInt(start), end: BigInt(end), offset: BigInt(offset), executable, path };
}

const sizeOf = ({ start, end }: Range | Mapping): number => Number(end) - Number(start);

export class FileFinder {
  private readonly loads = new Map<Load, FoundFile>();
  private readonly images = new Map<Image, FoundFile[]>();
  private readonly filesOfHolders = new Map<HeldFile, Mapping[]>();

  constructor(
    private readonly profile: Profile,
    private readonly evidence: Evidence,
    private readonly survivors: Survivors,
  ) {}

  /** A file that the process mapped itself. Its path must be known. */
  loaded(load: Load): FoundFile {
    if (!this.loads.has(load)) {
      const file = load.file!;
      const fits = ({ code }: HeldFile): boolean =>
        load.pieces.some(
          (piece) => piece.executable && piece.offset === Number(code.offset) && sizeOf(piece) === sizeOf(code),
        );
      const holder = this.holderOf(file, fits);
      const mappings = load.pieces.map((piece) => mappingOf(piece, file.path!));
      this.loads.set(load, this.identified(file, mappings, holder, [file.call]));
    }
    return this.loads.get(load)!;
  }

  /** The loader and the program, as far as they can be placed. The kernel maps these two without a call. */
  mappedByKernel(image: Image): FoundFile[] {
    if (!this.images.has(image)) this.images.set(image, image.program ? this.placeImage(image, image.program) : []);
    return this.images.get(image)!;
  }

  private placeImage({ relros, earlyMaps }: Image, program: OpenedFile): FoundFile[] {
    const isDynamic = relros.length === 2 || earlyMaps.some(({ executable }) => executable);
    const distance = ({ start }: Range): number => Math.abs(start - (earlyMaps.at(0)?.start ?? 2 ** 53));
    const [nearest] = relros.toSorted((a, b) => distance(a) - distance(b));
    const ofLoader = relros.length === 2 || (isDynamic && nearest && distance(nearest) < REACH) ? nearest : undefined;
    const ofProgram = relros.find((relro) => relro !== ofLoader);
    const found: FoundFile[] = [];

    // No call names the loader, so it is taken to be one that other processes have, and stays unproved.
    const loaders = [this.survivors.ownerOf(program.namespace), 'host'].flatMap((owner) =>
      this.survivors.heldFiles(owner, 'ld'),
    );
    const loader = ofLoader && loaders.find((held) => this.movedTo(ofLoader, held));
    if (loader) {
      const isOwn = this.candidatesFor(program, 'ld').includes(loader);
      const file = { ...program, path: loader.code.path };
      const calls = [program.call, ofLoader.call];
      const { mappings } = this.identified(file, this.movedTo(ofLoader, loader)!, isOwn ? loader : undefined, calls);
      found.push({ mappings, isIdentified: false, calls });
    }

    if (program.path === null || (!ofProgram && isDynamic && !ofLoader)) return found;
    const holder = ofProgram && this.holderOf(program, (held) => !!this.movedTo(ofProgram, held));
    const below = earlyMaps.filter(({ end }) => ofProgram && end <= ofProgram.start).map(({ end }) => end);
    const range = ofProgram
      ? { start: Math.max(ofProgram.start - REACH, FIXED_ADDRESSES.start, ...below), end: ofProgram.start }
      : FIXED_ADDRESSES;
    const bounds: Mapping = {
      ...mappingOf({ ...range, offset: 0, executable: true }, program.path),
      bounds: ofProgram ? { relroBytes: sizeOf(ofProgram) } : 'as-linked',
    };
    const calls = ofProgram ? [program.call, ofProgram.call] : [program.call];
    return [...found, this.identified(program, holder ? this.movedTo(ofProgram, holder)! : [bounds], holder, calls)];
  }

  /** A held file's mappings, moved so that its PT_GNU_RELRO, which is its last but one, lies at `relro`. */
  private movedTo(relro: Range, held: HeldFile): Mapping[] | undefined {
    if (!this.filesOfHolders.has(held)) {
      const all = this.survivors.mappingsOf(held.pid) ?? [];
      this.filesOfHolders.set(
        held,
        all.filter(({ path, inode }) => path === held.code.path && inode === held.code.inode),
      );
    }
    const own = this.filesOfHolders.get(held)!;
    const heldRelro = own.at(-2);
    if (!heldRelro || heldRelro.executable || sizeOf(heldRelro) !== sizeOf(relro)) return undefined;
    const shift = BigInt(relro.start) - heldRelro.start;
    return own.map(({ start, end, offset, executable, path }) => {
      return { start: start + shift, end: end + shift, offset, executable, path };
    });
  }

  /** Where nothing says whose namespace it is, the host's is the likeliest. */
  private candidatesFor({ namespace }: OpenedFile, stem: string): HeldFile[] {
    const { survivors } = this;
    const own = survivors.heldFiles(survivors.ownerOf(namespace), stem);
    return own.length > 0 || survivors.isForeign(namespace) ? own : survivors.heldFiles('host', stem);
  }

  private holderOf(file: OpenedFile, fits: (held: HeldFile) => boolean): HeldFile | undefined {
    const likely = this.candidatesFor(file, stemOf(file.path!)).filter(
      (held) => ['same', 'link'].includes(likeness(file.path!, held.code.path)) && fits(held),
    );
    // Several: the file was replaced at some time, and the trace does not say when.
    return likely.length === 1 && !likely[0].code.deleted ? likely[0] : undefined;
  }

  private identified(file: OpenedFile, mappings: Mapping[], holder: HeldFile | undefined, calls: number[]): FoundFile {
    const { survivors } = this;
    const { namespace } = file;
    const owner = survivors.ownerOf(namespace);
    const isForeign = survivors.isForeign(namespace);
    const gathered = isForeign ? undefined : this.gatheredAt(file.path!);
    const known = holder?.code ?? gathered;
    const identity: Partial<Mapping> = known ? { path: known.path, device: known.device, inode: known.inode } : {};
    if (isForeign) identity.isForeign = true;
    const isIdentified = holder
      ? (holder.sinceNs <= file.timeNs || gathered?.inode === holder.code.inode) &&
        likeness(file.path!, holder.code.path) === 'same' &&
        survivors.heldFiles(owner, stemOf(file.path!)).includes(holder)
      : !!gathered && owner === 'host';
    return {
      mappings: mappings.map((mapping) => ({ ...mapping, ...identity })),
      isIdentified,
      calls: namespace.enteredBy === null ? calls : [namespace.enteredBy, ...calls],
    };
  }

  /** The file that the gathering script found at the path, if it has not changed since before the trace. */
  private gatheredAt(path: string): Pick<Mapping, 'path' | 'device' | 'inode'> | undefined {
    const { startedAtMs = -Infinity } = this.profile.recording;
    return this.evidence
      .all('manifest')
      .flatMap(({ content }) => content.entries)
      .find((entry) => entry.path === path && entry.changedAt !== null && (entry.changedAt + 1) * 1000 <= startedAtMs);
  }
}
