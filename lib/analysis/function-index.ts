import { baseName } from '@/lib/base/format';
import { SPACE_NAMES, type SpaceName } from '@/lib/profile/profile';
import { objectPathOf, UNKNOWN, type Names } from '@/lib/profile/report';
import { createCache } from './cache';
import { functionKey } from './keys';
import type { FunctionInfo } from './results';

/** A report's functions by key. Two objects with one path, such as each process's JIT code, share their keys. */
export interface FunctionIndex {
  /** For each of `names.functions`, the first that has its key: the only ones that trees and tables refer to. */
  first: Int32Array;
  infos: FunctionInfo[];
}

const indexes = createCache<FunctionIndex>();

export function functionIndexOf(names: Names): FunctionIndex {
  return indexes(names, '', () => {
    const first = new Int32Array(names.functions.length);
    const byKey = new Map<string, number>();
    const infos: FunctionInfo[] = [];
    for (const [index, func] of names.functions.entries()) {
      const object = objectPathOf(names, func);
      const reason = func.unknown?.reason ?? null;
      const key = functionKey(func.space, object, func.name, reason);
      first[index] = byKey.get(key) ?? index;
      byKey.set(key, first[index]);
      const info = (infos[index] = infos[first[index]] ?? {
        key,
        name: func.name,
        space: func.space,
        object,
        objectKind: names.objects[func.object]?.kind ?? null,
        reason,
        unknown: reason !== null,
        unverified: false,
      });
      if (func.unverified) info.unverified = true;
    }
    return { first, infos };
  });
}

/** All frames without a name in one space. */
function unknownBucket(space: SpaceName): FunctionInfo {
  const key = functionKey(space, null, UNKNOWN);
  return { key, name: UNKNOWN, space, object: null, objectKind: null, reason: null, unknown: true, unverified: false };
}

export const UNKNOWN_BUCKETS: FunctionInfo[] = SPACE_NAMES.map(unknownBucket);

/** A flag for each function. */
export function markFunctions(names: Names, test: (info: FunctionInfo) => boolean): Uint8Array {
  const { infos } = functionIndexOf(names);
  const marks = new Uint8Array(infos.length);
  for (let func = 0; func < infos.length; func++) if (test(infos[func])) marks[func] = 1;
  return marks;
}

export function hasKey(info: FunctionInfo, key: string): boolean {
  return info.key === key || (info.unknown && UNKNOWN_BUCKETS[SPACE_NAMES.indexOf(info.space)].key === key);
}

/** For people: "post_entry", or "UNKNOWN (billing)". */
export function displayName(info: FunctionInfo): string {
  return info.unknown && info.reason ? `${UNKNOWN} (${info.object ? baseName(info.object) : info.reason})` : info.name;
}
