import { baseName } from '@/lib/base/format';
import { SPACE_NAMES, type SpaceName } from '@/lib/profile/profile';
import type { Reason } from '@/lib/profile/reasons';
import { joinMarks, markedName, type NameMarks } from '@/lib/profile/marks';
import {
  objectPathOf,
  placeOfCode,
  UNKNOWN,
  type Names,
  type ObjectKind,
  type UnnamedCode,
} from '@/lib/profile/report';
import { functionKey, unnamedCodeKey } from './keys';

/** A function, or the frames without a name that share an object and a reason. */
export interface FunctionInfo extends NameMarks {
  /** See `functionKey`. */
  key: string;
  name: string;
  space: SpaceName;
  object: string | null;
  objectKind: ObjectKind | null;
  /** Set for the frames of one reason; null for named functions and for a whole UNKNOWN bucket. */
  reason: Reason | null;
  unknown: boolean;
  unverified: boolean;
  /** Set for one function of a stripped file. It is a part of the frames of its object and reason. */
  code?: UnnamedCode;
}

/** A report's functions by key. Two objects with one path, such as each process's JIT code, share their keys. */
export class FunctionIndex {
  /** For each of `names.functions`, the first that has its key: the only ones that trees and tables refer to. */
  readonly first: Int32Array;
  /** The same, but a function of a stripped file stands for all the frames of its object and reason. */
  readonly whole: Int32Array;
  readonly infos: FunctionInfo[] = [];

  constructor(names: Names) {
    this.first = new Int32Array(names.functions.length);
    this.whole = new Int32Array(names.functions.length);
    const firstOfKey = new Map<string, number>();
    for (const [index, func] of names.functions.entries()) {
      const { name, space, code } = func;
      const object = objectPathOf(names, func);
      const objectKind = names.objects[func.object]?.kind ?? null;
      const reason = func.unknown?.reason ?? null;
      const wholeKey = functionKey(space, object, name, reason);
      const key = code ? unnamedCodeKey(wholeKey, code.start) : wholeKey;
      const first = firstOfKey.get(key) ?? index;
      firstOfKey.set(key, first);
      this.first[index] = first;
      this.whole[index] = firstOfKey.get(wholeKey)!;
      this.infos[index] = this.infos[first] ?? {
        key,
        name,
        space,
        object,
        objectKind,
        reason,
        unknown: reason !== null,
        unverified: code?.unverified ?? false,
        ...(code && { code }),
      };
      if (func.unverified || func.otherNames) Object.assign(this.infos[index], joinMarks(this.infos[index], func));
    }
  }

  /** A flag for each function. */
  mark(test: (info: FunctionInfo) => boolean): Uint8Array {
    const { infos } = this;
    const marks = new Uint8Array(infos.length);
    for (let func = 0; func < infos.length; func++) if (test(infos[func])) marks[func] = 1;
    return marks;
  }
}

/** All frames without a name in one space. */
function unknownBucket(space: SpaceName): FunctionInfo {
  const key = functionKey(space, null, UNKNOWN);
  return { key, name: UNKNOWN, space, object: null, objectKind: null, reason: null, unknown: true, unverified: false };
}

export const UNKNOWN_BUCKETS: FunctionInfo[] = SPACE_NAMES.map(unknownBucket);

export function hasKey(info: FunctionInfo, key: string): boolean {
  if (info.key === key || (info.code && info.key === unnamedCodeKey(key, info.code.start))) return true;
  return info.unknown && UNKNOWN_BUCKETS[SPACE_NAMES.indexOf(info.space)].key === key;
}

/** For people: "post_entry", "UNKNOWN (billing)", or "UNKNOWN billing+0x1170". */
export function displayName(info: FunctionInfo): string {
  if (info.code) return `${UNKNOWN} ${placeOfCode(info.object, info.code)}`;
  return info.unknown && info.reason ? `${UNKNOWN} (${info.object ? baseName(info.object) : info.reason})` : info.name;
}

/** "post_entry [inlined] [unverified]". */
export function markedCallName(call: FunctionInfo & { inlined: boolean }): string {
  return markedName(displayName(call) + (call.inlined ? ' [inlined]' : ''), call);
}
