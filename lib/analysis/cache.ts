/**
 * A memory for results that belong to an object, and go when it goes. Each owner keeps its `keep` most recently used.
 */
export function createCache<Value>(keep = 1): (owner: object, key: string, make: () => Value) => Value {
  const owners = new WeakMap<object, Map<string, Value>>();
  return (owner, key, make) => {
    let entries = owners.get(owner);
    if (!entries) owners.set(owner, (entries = new Map()));
    const value = entries.has(key) ? entries.get(key)! : make();
    entries.delete(key);
    entries.set(key, value);
    if (entries.size > keep) entries.delete(entries.keys().next().value!);
    return value;
  };
}

/** The same for one result that belongs to two objects, and goes when either does. */
export function createPairCache<Value>(): (first: object, second: object, make: () => Value) => Value {
  const caches = createCache<ReturnType<typeof createCache<Value>>>();
  return (first, second, make) => caches(first, '', () => createCache<Value>())(second, '', make);
}
