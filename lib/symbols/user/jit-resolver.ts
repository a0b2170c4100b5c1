import { NONE, type FrameLabel, type Profile } from '@/lib/profile/profile';
import type { CodeObject } from '@/lib/profile/report';
import { newObject } from '../elf-catalog';
import type { Evidence, Supplied } from '../evidence';
import { named, type ResolvedFrame } from '../resolved-frame';
import { pidOfJitMap } from '../text/jit-map';
import { splitDeleted } from '../text/maps';
import { isAnonymous } from './mapping-index';

export const isJitLabel = (label: FrameLabel): boolean => {
  const path = splitDeleted(label.object ?? '').path;
  return (
    !!label.jit ||
    /\/perf-\d+\.map$/.test(path) ||
    (path !== '' && isAnonymous(path) && !/^\[(?!anon|heap|stack|JIT)/.test(path))
  );
};

/** Names the code that a runtime generated. */
export class JitResolver {
  private readonly jitMaps = new Map<number | null | undefined, Supplied<'jit-map'>[]>();
  private readonly jitObjects = new Map<number, CodeObject>();

  constructor(
    private readonly profile: Profile,
    private readonly evidence: Evidence,
  ) {
    for (const supplied of evidence.all('jit-map')) {
      const pid = pidOfJitMap(supplied.file.name);
      // A map only grows, so the one attached last knows most.
      this.jitMaps.set(pid, [supplied, ...(this.jitMaps.get(pid) ?? [])]);
    }
  }

  resolve(address: number, addressSpace: number): ResolvedFrame | undefined {
    if (this.jitMaps.size === 0) return undefined;
    for (const { file, content } of this.jitMapsOf(addressSpace)) {
      const found = content.find(address);
      if (!found) continue;
      const symbol = { ...found, symbolSource: { file: file.name, table: 'JIT map' } };
      return named(this.objectOf(addressSpace), symbol, {
        file: 'same-build',
        mapping: 'not-needed',
        symbol: 'covers',
      });
    }
    return undefined;
  }

  private jitMapsOf(addressSpace: number): Supplied<'jit-map'>[] {
    if (addressSpace === NONE) return [];
    return this.jitMaps.get(this.profile.processes[this.profile.addressSpaces[addressSpace].process].pid) ?? [];
  }

  objectOf(addressSpace: number): CodeObject {
    const process = addressSpace === NONE ? NONE : this.profile.addressSpaces[addressSpace].process;
    let object = this.jitObjects.get(process);
    if (!object) {
      this.jitObjects.set(process, (object = newObject('jit', null)));
      for (const { file } of this.jitMapsOf(addressSpace)) {
        this.evidence.markTried(file);
        object.candidates.push({ file: file.name, status: 'used', match: 'process-id', detail: 'JIT map' });
      }
    }
    return object;
  }
}
