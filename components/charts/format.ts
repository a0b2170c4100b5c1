import { formatBytes, formatCount, formatDuration, plural } from '@/lib/base/format';

/** A value of a Measure, for a column whose header names the unit. */
export function formatValue(value: number, unit: string): string {
  if (unit === 'nanoseconds') return formatDuration(value);
  if (unit === 'seconds') return formatSeconds(value);
  return unit === 'bytes' ? formatBytes(value) : formatCount(value);
}

/** A value of a Measure that stands alone: "1,204 samples", "3.20 s". */
export function formatMeasured(value: number, unit: string): string {
  if (unit === 'samples') return plural(value, 'sample');
  const text = formatValue(value, unit);
  return /\d$/.test(text) ? `${text} ${unit}` : text;
}

export function formatSeconds(seconds: number): string {
  return seconds === 0 ? '0 s' : seconds >= 1000 ? `${formatCount(seconds)} s` : formatDuration(seconds * 1e9);
}

/** A change in percentage points, always signed. */
export function formatPoints(points: number): string {
  const size = Math.abs(points).toFixed(2);
  return Number(size) === 0 ? size : `${points > 0 ? '+' : '−'}${size}`;
}

/** Rounds a time to what can be told apart at `step` seconds a pixel, so that addresses stay short. */
export function roundSeconds(seconds: number, step: number): number {
  return Number(seconds.toFixed(Math.min(9, Math.max(0, Math.ceil(-Math.log10(step))))));
}

export function formatMoment(milliseconds: number): string {
  return `${new Date(milliseconds).toISOString().slice(0, 19).replace('T', ' ')} UTC`;
}
