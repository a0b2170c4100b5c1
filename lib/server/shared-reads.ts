import { setImmediate } from 'node:timers/promises';

/**
 * Makes one database read for all who ask for the same `key` in one turn of the event loop, as the requests of one page
 * do. Nothing is cached: nobody joins a read that has begun, so each sees every write from before it asked.
 * The result is shared, and must not be changed.
 */
export function sharedReads<Value>(): (key: unknown, read: () => Promise<Value>) => Promise<Value> {
  const waiting = new Map<string, Promise<Value>>();
  let turn: Promise<void>;
  return (key, read) => {
    const text = JSON.stringify(key);
    if (!waiting.has(text)) {
      const begin = (): Promise<Value> => {
        waiting.delete(text);
        return read();
      };
      // They begin in one tick, in which Prisma makes one query of look-ups that differ only in their key.
      if (waiting.size === 0) turn = setImmediate();
      waiting.set(text, turn.then(begin));
    }
    return waiting.get(text)!;
  };
}
