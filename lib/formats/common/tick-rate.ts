import type { SampleTable } from '@/lib/profile/profile';

const LEAST_GAPS = 20;
const ENOUGH_GAPS = 100_000;
const MILLISECOND = 1e6;
/** Of a kernel with 300 jiffies a second. At the other usual rates, a jiffy is whole milliseconds. */
const ODD_JIFFY_NS = 1e9 / 300;

/**
 * The rate at which LinuxKI's timer ticked on a CPU. It runs on jiffies, so that is seldom the rate that was asked for.
 * Undefined where the gaps between a CPU's samples are too few.
 */
export function measuredRateHz({ length, timeNs, cpu }: SampleTable): number | undefined {
  if (!timeNs || !cpu) return undefined;
  const lastOnCpu = new Map<number, number>();
  const gaps: number[] = [];
  for (let row = 0; row < length && gaps.length < ENOUGH_GAPS; row++) {
    const gap = timeNs[row] - (lastOnCpu.get(cpu[row]) ?? NaN);
    if (gap > 0) gaps.push(gap);
    lastOnCpu.set(cpu[row], timeNs[row]);
  }
  gaps.sort((a, b) => a - b);
  // A CPU that idles skips ticks, so only the short gaps are periods. A late tick lengthens one and shortens the next.
  const short = gaps[gaps.length >> 2];
  const periods = gaps.filter((gap) => gap < short * 1.9);
  if (periods.length < LEAST_GAPS) return undefined;
  const usual = periods[periods.length >> 1];
  const nearest = (stepNs: number): number => Math.max(1, Math.round(usual / stepNs)) * stepNs;
  const isOdd = Math.abs(nearest(ODD_JIFFY_NS) - usual) < usual / 1000;
  return 1e9 / nearest(isOdd ? ODD_JIFFY_NS : MILLISECOND);
}
