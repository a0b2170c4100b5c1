import { grown } from '@/lib/base/columns';
import { PairMap } from '@/lib/base/pair-map';
import { FrameFlag, NONE, Space, type Mapping, type Profile } from '@/lib/profile/profile';
import type { ResolvedFrame } from '../resolved-frame';
import type { UserResolver } from './user-resolver';

const HALF = 2 ** 32;

/**
 * The numbers that stand for one mapping. Its `FILE` is shared by those of one file that rest on the same grounds.
 * `NEXT` is where the next of its address space starts, or NONE.
 */
const Field = { START: 0, END: 1, OFFSET: 2, FILE: 3, NEXT: 4, COUNT: 5 } as const;
/** They are searched in turn. */
const MOST_MAPPINGS = 100;

/** Finds frames at a place in a file that has been named already. Thousands of processes may run the same few programs. */
export class Twins {
  /**
   * The mappings whose names depend only on the offset, as plain numbers that lie together in memory. One is listed once a
   * frame in it was named, so that its object knows of the process.
   */
  private mapped = new Float64Array(64 * Field.COUNT);
  private mappedEnd = 0;
  /** By address space: where its first mapping starts in `mapped`, or NONE. */
  private readonly firstMapping: Int32Array;
  private readonly fileNumbers = new Map<string, number>();
  private readonly objectNumbers = new Map<object | null, number>();
  /** By file and offset. */
  private readonly frameOfPlace = new PairMap();

  constructor(
    private readonly profile: Profile,
    private readonly user: UserResolver,
  ) {
    this.firstMapping = new Int32Array(profile.addressSpaces.length).fill(NONE);
  }

  /** An earlier frame with the same name, source and grounds, or NONE. */
  of(frame: number): number {
    return this.isBareAddress(frame) ? this.findTwin(frame, false) : NONE;
  }

  /** Call with each frame that had no twin. */
  note(frame: number, resolved: ResolvedFrame): void {
    const { mapping, object } = resolved;
    // Each frame of folded code is settled by its own caller.
    if (resolved.status !== 'named' || resolved.otherNames || resolved.inferred) return;
    if (!mapping || object?.kind !== 'file' || !this.isBareAddress(frame)) return;
    const addressSpace = this.profile.frames.addressSpace[frame];
    if (
      this.mappingAt(addressSpace, Number(mapping.start)) === NONE &&
      this.user.namesByOffset(mapping, addressSpace)
    ) {
      const key = `${numberOf(object, this.objectNumbers)} ${resolved.grounds.mapping}`;
      this.list(addressSpace, mapping, numberOf(key, this.fileNumbers));
    }
    this.findTwin(frame, true);
  }

  private isBareAddress(frame: number): boolean {
    const { space, label, addressSpace } = this.profile.frames;
    return space[frame] === Space.USER && label[frame] === NONE && addressSpace[frame] !== NONE;
  }

  /** With `isNamed`, a frame that has no twin becomes that of the later ones at its place. */
  private findTwin(frame: number, isNamed: boolean): number {
    const { addressSpace, addressHigh, addressLow, flags } = this.profile.frames;
    const address = addressHigh[frame] * HALF + addressLow[frame] - (flags[frame] & FrameFlag.RETURN_ADDRESS ? 1 : 0);
    const at = this.mappingAt(addressSpace[frame], address);
    if (at === NONE) return NONE;
    const { mapped, frameOfPlace } = this;
    const offset = address - mapped[at + Field.START] + mapped[at + Field.OFFSET];
    // Code so far into a file is too rare to be worth a wider key.
    if (offset >= HALF) return NONE;
    const file = mapped[at + Field.FILE] | 0;
    const twin = frameOfPlace.get(file, offset | 0) ?? NONE;
    if (twin === NONE && isNamed) frameOfPlace.add(file, offset | 0, frame);
    return twin;
  }

  private mappingAt(addressSpace: number, address: number): number {
    const { mapped } = this;
    let at = this.firstMapping[addressSpace];
    while (at !== NONE && (address < mapped[at + Field.START] || address >= mapped[at + Field.END])) {
      at = mapped[at + Field.NEXT] | 0;
    }
    return at;
  }

  /** Last, since the mappings that are met first tend to hold most frames. */
  private list(addressSpace: number, { start, end, offset }: Mapping, file: number): void {
    let [last, count] = [NONE, 0];
    for (let at = this.firstMapping[addressSpace]; at !== NONE; at = this.mapped[at + Field.NEXT], count++) last = at;
    if (count === MOST_MAPPINGS) return;
    if (this.mappedEnd === this.mapped.length) this.mapped = grown(this.mapped, this.mappedEnd * 2);
    this.mapped.set([Number(start), Number(end), Number(offset), file, NONE], this.mappedEnd);
    if (last === NONE) this.firstMapping[addressSpace] = this.mappedEnd;
    else this.mapped[last + Field.NEXT] = this.mappedEnd;
    this.mappedEnd += Field.COUNT;
  }
}

function numberOf<Key>(key: Key, numbers: Map<Key, number>): number {
  if (!numbers.has(key)) numbers.set(key, numbers.size);
  return numbers.get(key)!;
}
