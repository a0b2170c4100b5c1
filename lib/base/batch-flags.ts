import { setFlagsFromString } from 'node:v8';
import { runInNewContext } from 'node:vm';

/** V8's flags for a process that reads a trace. */
export const BATCH_V8_FLAGS = [
  // Inflating starts a collection for every 64 MB, and marking the heap in steps takes several times the work of marking
  // it at once. Nothing in such a process minds the pauses.
  '--no-incremental-marking',
  // For the places that drop much memory just before they need more, such as `pickInPlace`.
  '--expose-gc',
];

/** For a process that was started without them. */
export function adoptBatchFlags(): void {
  for (const flag of BATCH_V8_FLAGS) setFlagsFromString(flag);
  globalThis.gc ??= runInNewContext('gc');
}
