/**
 * Adds up the steal time of switch records. Each holds what its CPU lost since that CPU's previous switch. Before Linux
 * 4.11 some kernels count it in ticks, which read as nanoseconds come to nothing.
 */
export class StealTimes {
  /** By CPU. */
  private readonly stolenNs: number[] = [];

  add(cpu: number, stolenNs: number): void {
    this.stolenNs[cpu] = (this.stolenNs[cpu] ?? 0) + stolenNs;
  }

  /** A CPU that seems to have lost far more time than there was has a damaged record or counter, and is left out. */
  byCpu(durationNs: number): Map<number, number> {
    const plausible = new Map<number, number>();
    this.stolenNs.forEach((stolenNs, cpu) => {
      if (stolenNs >= 0 && stolenNs <= 2 * durationNs) plausible.set(cpu, Math.min(stolenNs, durationNs));
    });
    return plausible;
  }
}
