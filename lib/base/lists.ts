/** Adds a value to the key's list, and starts that list if there is none. */
export function append<Key, Value>(lists: Map<Key, Value[]>, key: Key, value: Value): void {
  if (!lists.has(key)) lists.set(key, []);
  lists.get(key)!.push(value);
}
