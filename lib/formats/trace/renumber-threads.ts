/** The thread that a reader's own number stood for at that time. */
export type ThreadAt = (given: number, timeNs: number) => number;

export function renumberThreads(
  { length, columns: { thread, timeNs } }: { length: number; columns: { thread: Int32Array; timeNs: Float64Array } },
  threadAt: ThreadAt,
): void {
  for (let row = 0; row < length; row++) thread[row] = threadAt(thread[row], timeNs[row]);
}
