import { NONE, type AddressSpace, type Mapping, type Profile } from '@/lib/profile/profile';
import { HALF } from '@/lib/base/cursor';
import type { Evidence, Supplied } from '../evidence';
import { identityOf, isAnonymous, isVdso, MappingIndex } from './mapping-index';

export interface FilledSpaces {
  addressSpaces: AddressSpace[];
  /** The address spaces given a maps file that names no process, because their addresses fall in it. */
  guessed: Set<number>;
}

/** Enough of a process's addresses to tell whether some mappings are its own. */
const ADDRESSES_TO_TRY = 200;

/** Gives mappings from maps files to the address spaces that have frames and were recorded without any. */
export function fillMappings(profile: Profile, evidence: Evidence): FilledSpaces {
  const files = evidence.all('maps');
  const guessed = new Set<number>();
  if (files.length === 0) return { addressSpaces: profile.addressSpaces, guessed };

  const addresses = addressesBySpace(profile);
  const shareIn = (mappings: Mapping[], space: number): number => {
    const index = new MappingIndex(mappings);
    return addresses[space]!.filter((address) => index.find(address)).length / addresses[space]!.length;
  };
  // Data mappings serve to check a file's layout, for which one process is enough, and to place text that was moved.
  const seen = new Set<string>();
  const needsData = (code: Mapping[]): boolean => {
    const known = seen.size;
    for (const mapping of code) seen.add(identityOf(mapping));
    return seen.size > known || code.some(({ path }) => isAnonymous(path) && !isVdso(path));
  };
  const take = ({ file, content }: Supplied<'maps'>, pid: number | null, space: number): Mapping[] | undefined => {
    const mappings = content.codeOf(pid);
    if (!mappings) return undefined;
    if (pid === null && shareIn(mappings, space) < 0.5) return undefined;
    evidence.markTried(file);
    if (file.origin === 'capture' || shareIn(mappings, space) > 0)
      return needsData(mappings) ? content.mappingsOf(pid) : mappings;
    evidence.warn(`${file.name} was not used for process ${pid}: none of its addresses are in those mappings.`);
    return undefined;
  };

  const addressSpaces = profile.addressSpaces.map((addressSpace, space) => {
    if (addressSpace.mappings || !addresses[space]) return addressSpace;
    const { pid } = profile.processes[addressSpace.process];
    for (const owner of pid === null ? [null] : [pid, null]) {
      for (const supplied of files) {
        const mappings = take(supplied, owner, space);
        if (!mappings) continue;
        if (owner === null) guessed.add(space);
        return { ...addressSpace, mappings };
      }
    }
    return addressSpace;
  });
  return { addressSpaces, guessed };
}

function addressesBySpace({ frames, addressSpaces }: Profile): (number[] | undefined)[] {
  const addresses = new Array<number[] | undefined>(addressSpaces.length).fill(undefined);
  for (let frame = 0; frame < frames.length; frame++) {
    if (frames.addressSpace[frame] === NONE) continue;
    const list = (addresses[frames.addressSpace[frame]] ??= []);
    if (list.length < ADDRESSES_TO_TRY) list.push(frames.addressHigh[frame] * HALF + frames.addressLow[frame]);
  }
  return addresses;
}
