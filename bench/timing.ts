/** The lesser of the time that passed and the CPU time of all threads, so that a busy machine adds little. */
export function millisecondsOf(work: () => unknown): number {
  const [started, usage] = [performance.now(), process.cpuUsage()];
  work();
  const { user, system } = process.cpuUsage(usage);
  return Math.min(performance.now() - started, (user + system) / 1000);
}

export const median = (values: number[]): number => values.toSorted((a, b) => a - b)[values.length >> 1];
