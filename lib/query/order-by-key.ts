import { NONE } from '@/lib/profile/profile';

/** The indexes of `keys`, sorted by counting. Keys run from NONE to below `keyCount`, and equal ones keep their order. */
export function orderByKey(keys: Int32Array, keyCount: number): Int32Array {
  const nextFree = new Int32Array(keyCount - NONE + 1);
  for (let at = 0; at < keys.length; at++) nextFree[keys[at] - NONE + 1]++;
  for (let key = 1; key < nextFree.length; key++) nextFree[key] += nextFree[key - 1];
  const order = new Int32Array(keys.length);
  for (let at = 0; at < keys.length; at++) order[nextFree[keys[at] - NONE]++] = at;
  return order;
}
