import type { Selection } from '@/lib/query/selection';

/** One side of a comparison. */
export interface Side {
  selection: Selection;
  /** How many samples its shares rest on. */
  samples: number;
}

/** Three standard errors, not two: a table tests hundreds of functions at once. */
const STANDARD_ERRORS = 3;

export function percentOf(part: number, whole: number): number {
  return whole > 0 ? (100 * part) / whole : 0;
}

/** Whether two shares, in percent of so many samples each, could be draws from one true share (a two-proportion z-test). */
export function isWithinNoise(before: number, beforeSamples: number, after: number, afterSamples: number): boolean {
  if (beforeSamples === 0 || afterSamples === 0) return true;
  const pooled = (before * beforeSamples + after * afterSamples) / (beforeSamples + afterSamples);
  const variance = pooled * Math.max(0, 100 - pooled) * (1 / beforeSamples + 1 / afterSamples);
  return Math.abs(after - before) <= STANDARD_ERRORS * Math.sqrt(variance) + 1e-9;
}
