import { NONE, type AddressSpace, type Mapping, type Profile } from '@/lib/profile/profile';
import { HALF } from '@/lib/base/cursor';
import { append } from '@/lib/base/lists';
import type { Evidence, Supplied } from '../evidence';
import { identityOf, isAnonymous, isVdso, MappingIndex } from './mapping-index';

/** Enough of a process's addresses to tell whether some mappings are its own. */
const ADDRESSES_TO_TRY = 200;

/** Gives mappings from maps files to the address spaces that have frames and were recorded without any. */
export function fillMappings(profile: Profile, evidence: Evidence): AddressSpace[] {
  const files = evidence.all('maps');
  if (files.length === 0) return profile.addressSpaces;

  const filesOf = new Map<number | null, Supplied<'maps'>[]>();
  for (const supplied of files) for (const pid of supplied.content.pids) append(filesOf, pid, supplied);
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
    const mappings = content.codeOf(pid)!;
    if (pid === null && shareIn(mappings, space) < 0.5) return undefined;
    evidence.markTried(file);
    if (file.origin === 'capture' || shareIn(mappings, space) > 0)
      return needsData(mappings) ? content.mappingsOf(pid) : mappings;
    evidence.warn(`${file.name} was not used for process ${pid}: none of its addresses are in those mappings.`);
    return undefined;
  };

  return profile.addressSpaces.map((addressSpace, space): AddressSpace => {
    if (addressSpace.mappings || addressSpace.past || !addresses[space]) return addressSpace;
    const { pid } = profile.processes[addressSpace.process];
    for (const owner of pid === null ? [null] : [pid, null]) {
      for (const supplied of filesOf.get(owner) ?? []) {
        const mappings = take(supplied, owner, space);
        if (!mappings) continue;
        // A file that names no process is taken only because the addresses fall in it.
        return owner === null ? { ...addressSpace, mappings, doubt: 'guessed-maps' } : { ...addressSpace, mappings };
      }
    }
    return addressSpace;
  });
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
