import type { ReactNode } from 'react';

const MINUTE = 60_000;
const UNITS: [Intl.RelativeTimeFormatUnit, number][] = [
  ['day', 24 * 60 * MINUTE],
  ['hour', 60 * MINUTE],
  ['minute', MINUTE],
];
const MOST_RELATIVE_DAYS = 30;

function describe(date: Date): string {
  const distance = date.getTime() - Date.now();
  const [unit, length] = UNITS.find(([, length]) => Math.abs(distance) >= length) ?? [];
  if (!unit || !length) return 'just now';
  const count = Math.round(distance / length);
  if (unit === 'day' && Math.abs(count) > MOST_RELATIVE_DAYS)
    return date.toLocaleDateString('en', { dateStyle: 'medium' });
  return new Intl.RelativeTimeFormat('en', { style: 'short' }).format(count, unit).replace('.', '');
}

/** "5 min ago" or "in 7 days", with the exact time on hover. */
export function Time({ at, never = 'never' }: { at: string | null; never?: string }): ReactNode {
  if (!at) return <span className="muted">{never}</span>;
  const date = new Date(at);
  return (
    <time dateTime={at} title={date.toLocaleString()}>
      {describe(date)}
    </time>
  );
}
