import { TripleInterner } from '@/lib/base/triple-interner';
import { FrameFlag, NONE, Space, type Profile } from '@/lib/profile/profile';
import type { ResolvedFrame } from '../resolved-frame';
import type { UserResolver } from './user-resolver';

const HALF = 2 ** 32;

/** The numbers that stand for one mapping. Its `FILE` is shared by those of one file that rest on the same grounds. */
const Field = { START: 0, END: 1, OFFSET: 2, FILE: 3, COUNT: 4 } as const;
/** They are searched in turn. */
const MOST_MAPPINGS = 100;

/** Finds frames at a place in a file that has been named already. Thousands of processes may run the same few programs. */
export class Twins {
  /**
   * For each address space, the mappings whose names depend only on the offset, as plain numbers that lie together in
   * memory. One is listed once a frame in it was named, so that its object knows of the process.
   */
  private readonly mapped: number[][];
  private readonly fileNumbers = new Map<string, number>();
  private readonly objectNumbers = new Map<object | null, number>();
  /** (file, low half of the offset, high half). */
  private readonly places = new TripleInterner();
  private readonly frameOfPlace: number[] = [];

  constructor(
    private readonly profile: Profile,
    private readonly user: UserResolver,
  ) {
    this.mapped = profile.addressSpaces.map(() => []);
  }

  /** An earlier frame with the same name, source and grounds, or NONE. */
  of(frame: number): number {
    const place = this.placeOf(frame);
    return place === NONE ? NONE : this.frameOfPlace[place];
  }

  /** Call with each frame that had no twin. */
  note(frame: number, resolved: ResolvedFrame): void {
    const { mapping, object } = resolved;
    // Each frame of folded code is settled by its own caller.
    if (resolved.status !== 'named' || resolved.otherNames || resolved.inferred) return;
    if (!mapping || object?.kind !== 'file' || !this.isBareAddress(frame)) return;
    const addressSpace = this.profile.frames.addressSpace[frame];
    const [mapped, start] = [this.mapped[addressSpace], Number(mapping.start)];
    const isNew = mapped.length < MOST_MAPPINGS * Field.COUNT && mappingAt(mapped, start) === NONE;
    if (isNew && this.user.namesByOffset(mapping, addressSpace)) {
      const key = `${numberOf(object, this.objectNumbers)} ${resolved.grounds.mapping}`;
      mapped.push(start, Number(mapping.end), Number(mapping.offset), numberOf(key, this.fileNumbers));
    }
    const place = this.placeOf(frame);
    if (place !== NONE) this.frameOfPlace[place] = frame;
  }

  private isBareAddress(frame: number): boolean {
    const { space, label, addressSpace } = this.profile.frames;
    return space[frame] === Space.USER && label[frame] === NONE && addressSpace[frame] !== NONE;
  }

  private placeOf(frame: number): number {
    const { addressSpace, addressHigh, addressLow, flags } = this.profile.frames;
    if (!this.isBareAddress(frame)) return NONE;
    const mapped = this.mapped[addressSpace[frame]];
    const address = addressHigh[frame] * HALF + addressLow[frame] - (flags[frame] & FrameFlag.RETURN_ADDRESS ? 1 : 0);
    const at = mappingAt(mapped, address);
    if (at === NONE) return NONE;
    const offset = address - mapped[at + Field.START] + mapped[at + Field.OFFSET];
    const place = this.places.intern(mapped[at + Field.FILE], offset | 0, (offset / HALF) | 0);
    if (place === this.frameOfPlace.length) this.frameOfPlace.push(NONE);
    return place;
  }
}

function mappingAt(mapped: number[], address: number): number {
  for (let at = 0; at < mapped.length; at += Field.COUNT) {
    if (address >= mapped[at + Field.START] && address < mapped[at + Field.END]) return at;
  }
  return NONE;
}

function numberOf<Key>(key: Key, numbers: Map<Key, number>): number {
  if (!numbers.has(key)) numbers.set(key, numbers.size);
  return numbers.get(key)!;
}
