import { lastAtOrBelow } from '@/lib/base/sorted';
import type { Loss } from '@/lib/profile/profile';
import { MOST_CPUS } from './layout';

/** Half-open ranges of sequence numbers, as start and end in turn. */
type Ranges = number[];

function merged(ranges: Ranges): Ranges {
  const starts = Array.from({ length: ranges.length / 2 }, (_, index) => index * 2);
  const result: Ranges = [];
  for (const at of starts.sort((a, b) => ranges[a] - ranges[b])) {
    const last = result.length - 1;
    if (last > 0 && ranges[at] <= result[last]) result[last] = Math.max(result[last], ranges[at + 1]);
    else result.push(ranges[at], ranges[at + 1]);
  }
  return result;
}

function includes(ranges: Ranges, value: number): boolean {
  return lastAtOrBelow(ranges, value) % 2 === 0;
}

/**
 * Which records of each CPU have been seen. A merged trace repeats the per-CPU ones, and a gap in the numbers counts
 * records that the collector lost.
 */
export class Sequences {
  /** For each CPU: the number that would continue its current run, or 0 where it has none. */
  private readonly expected = new Float64Array(MOST_CPUS);
  private readonly hasEarlier = new Uint8Array(MOST_CPUS);
  /** The runs since `settle`; the end of each CPU's last is in `expected`. */
  private readonly current = new Map<number, Ranges>();
  private readonly earlier = new Map<number, Ranges>();
  private readonly latestNs = new Float64Array(MOST_CPUS);
  /** By "CPU NUMBER": the time of the record that starts a run at that number, and of the last before its end. */
  private readonly startTimes = new Map<string, number>();
  private readonly endTimes = new Map<string, number>();

  /** Notes the record, and says whether it was seen before the last `settle`. */
  isRepeat(cpu: number, sequence: number, timeNs: number): boolean {
    const expected = this.expected[cpu];
    if (expected === 0 || (sequence !== expected && sequence !== expected - 1)) this.startRun(cpu, sequence, timeNs);
    this.latestNs[cpu] = timeNs;
    this.expected[cpu] = sequence + 1;
    return this.hasEarlier[cpu] === 1 && includes(this.earlier.get(cpu)!, sequence);
  }

  /** Call where records may start to repeat: after a file, and where time runs backwards. */
  settle(): void {
    for (const [cpu, runs] of this.current) {
      this.earlier.set(cpu, merged([...(this.earlier.get(cpu) ?? []), ...runs, this.expected[cpu]]));
      this.endTimes.set(`${cpu} ${this.expected[cpu]}`, this.latestNs[cpu]);
      this.hasEarlier[cpu] = 1;
      this.expected[cpu] = 0;
    }
    this.current.clear();
  }

  /** Of what has been settled: each CPU that was seen, and how many of its records are missing. */
  lostByCpu(): Map<number, number> {
    const lost = new Map<number, number>();
    for (const [cpu, ranges] of this.earlier) {
      let missing = 0;
      for (let at = 2; at < ranges.length; at += 2) missing += ranges[at] - ranges[at - 1];
      lost.set(cpu, missing);
    }
    return lost;
  }

  /** Of what has been settled: how many CPUs there surely were. A lone record may have a damaged number. */
  sureCpuCount(): number {
    return [...this.earlier.values()].filter((ranges) => ranges.at(-1)! - ranges[0] > 1).length;
  }

  /** Of what has been settled: the times between which records are missing. */
  gaps(): Loss[] {
    const gaps: Loss[] = [];
    for (const [cpu, ranges] of this.earlier) {
      for (let at = 2; at < ranges.length; at += 2) {
        const times = [this.endTimes.get(`${cpu} ${ranges[at - 1]}`)!, this.startTimes.get(`${cpu} ${ranges[at]}`)!];
        gaps.push({ cpu, fromNs: Math.min(...times), toNs: Math.max(...times) });
      }
    }
    return gaps;
  }

  private startRun(cpu: number, sequence: number, timeNs: number): void {
    const runs = this.current.get(cpu);
    this.startTimes.set(`${cpu} ${sequence}`, timeNs);
    if (runs) this.endTimes.set(`${cpu} ${this.expected[cpu]}`, this.latestNs[cpu]);
    if (runs) runs.push(this.expected[cpu], sequence);
    else this.current.set(cpu, [sequence]);
  }
}
