export const MINUTE_MS = 60_000;
export const DAY_MS = 24 * 60 * MINUTE_MS;

/** Negative for the past. */
export function daysFromNow(days: number): Date {
  return new Date(Date.now() + days * DAY_MS);
}

/** "Last used" times are written at most once a minute, so that reading does not turn into writing. */
export function isStale(lastWritten: Date | null): boolean {
  return !lastWritten || Date.now() - lastWritten.getTime() > MINUTE_MS;
}

/** Waits for such a write, and lets it fail: on a full disk, reports must still open. */
export async function noteUse(write: Promise<unknown>): Promise<void> {
  await write.catch(() => {});
}
