import type { SpaceName } from '@/lib/profile/profile';
import type { Reason } from '@/lib/profile/reasons';
import { UNKNOWN } from '@/lib/profile/report';

/**
 * Identifies a function in URLs and stored data by what it is, so that the key holds in another report and after
 * symbols are attached. Frames without a name have a key for each reason; without `reason`, the key of UNKNOWN
 * stands for all of them in that space.
 */
export function functionKey(space: SpaceName, object: string | null, name: string, reason?: Reason | null): string {
  const escapedObject = (object ?? '').replace(/[%|]/g, encodeURIComponent);
  return `${space}|${escapedObject}|${reason ? `${UNKNOWN}:${reason}` : name}`;
}

/** The key of one function among the frames without a name that `key` stands for. */
export function unnamedCodeKey(key: string, start: number): string {
  return `${key}+0x${start.toString(16)}`;
}

/** The name and object in a function's key, for showing a key that a report may no longer hold. */
export function describeKey(key: string): { name: string; object: string | null } {
  const [, object = '', name = key] = /^[^|]*\|([^|]*)\|(.*)$/s.exec(key) ?? [];
  return {
    name: name.startsWith(`${UNKNOWN}:`) ? UNKNOWN : name,
    object: object.replace(/%25|%7C/g, decodeURIComponent) || null,
  };
}

/** False for the key of all the frames without a name that share a space, or an object and a reason. */
export function isOneFunction(key: string): boolean {
  return describeKey(key).name !== UNKNOWN || /\+0x[0-9a-f]+$/.test(key);
}

const STEP_SEPARATOR = '.';

/** A short hash of a key: a path of whole C++ names would not fit in a URL. */
export function pathStep(key: string): string {
  let high = 0x811c9dc5;
  let low = 0x9e3779b1;
  for (let at = 0; at < key.length; at++) {
    high = Math.imul(high ^ key.charCodeAt(at), 0x01000193);
    low = Math.imul(low ^ key.charCodeAt(at), 0x85ebca6b);
  }
  return ((high >>> 0) * 512 + (low >>> 23)).toString(36);
}

/** The value of `zoom` or `subtree` for the keys from below the root down to a node. */
export function encodePath(keys: readonly string[]): string {
  return keys.map(pathStep).join(STEP_SEPARATOR);
}

export function pathSteps(path: string | null): string[] {
  return path ? path.split(STEP_SEPARATOR) : [];
}
