// What the browser and `tickscope upload` have in common as tus clients.
import type { DetailedError } from 'tus-js-client';

export const TUS_OPTIONS = {
  /** Small enough for a proxy's limit on a request, and large enough that the pauses between them do not show. */
  chunkSize: 64 * 2 ** 20,
  retryDelays: [0, 1000, 2000, 4000, 8000, 15_000, 30_000],
};

/** 0 if there was no answer. */
const statusOf = (error: Error): number => (error as DetailedError).originalResponse?.getStatus() ?? 0;

export function mayPass(error: Error): boolean {
  return [0, 409, 423, 502, 503, 504].includes(statusOf(error));
}

/** Why the server, or a proxy, refused. Null if neither answered. */
export function refusalOf(error: Error): string | null {
  const status = statusOf(error);
  if (status === 0) return null;
  try {
    return JSON.parse((error as DetailedError).originalResponse?.getBody() ?? '').detail.toString();
  } catch {
    return status === 413
      ? 'A proxy in front of Tickscope refused the upload as too large. It must allow requests of 64 MiB.'
      : `The server answered ${status}.`;
  }
}
