/**
 * V8's flags for a process that reads a trace. Inflating it starts a collection for every 64 MB, and marking the heap in
 * steps takes several times the work of marking it at once. Nothing in such a process minds the pauses.
 */
export const BATCH_V8_FLAGS = ['--no-incremental-marking'];
