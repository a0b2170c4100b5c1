// Uploads live outside React, so that they go on while the user reads a report.
import { useSyncExternalStore } from 'react';
import type { DetailedError } from 'tus-js-client';
import { api, ApiError } from '@/components/api';
import { messageOf } from '@/lib/base/errors';
import type { ReportLink, ReportState } from '@/lib/server/routes/reports';
import type { Parcel } from './parcel';

/** `received` is the end for an upload link, which may not see the report. */
export type Phase = 'uploading' | 'reconnecting' | 'queued' | 'reading' | 'resolving' | 'ready' | 'received' | 'failed';

export interface Transfer {
  key: number;
  name: string;
  bytes: number;
  phase: Phase;
  /** Of the upload while that lasts, then of the analysis. */
  progress: number;
  reportId?: string;
  captures?: number;
  error?: string;
  retry?: () => void;
  cancel?: () => void;
}

export interface SendOptions {
  /** An upload link's token. */
  token?: string;
  note?: string;
  /** Called once the server has all of it. */
  onStored?: () => void;
}

/** Small enough for a proxy's limit on a request, and large enough that the pauses between them do not show. */
const REQUEST_BYTES = 64 * 2 ** 20;
const RETRY_DELAYS_MS = [0, 1000, 2000, 4000, 8000, 15_000, 30_000];
const POLL_MS = 200;
const NO_TRANSFERS: Transfer[] = [];

let transfers = NO_TRANSFERS;
let nextKey = 0;
const listeners = new Set<() => void>();

export const isSending = ({ phase }: Transfer): boolean => phase === 'uploading' || phase === 'reconnecting';

function warnBeforeLeaving(event: BeforeUnloadEvent): void {
  event.preventDefault();
}

function publish(next: Transfer[]): void {
  transfers = next;
  if (next.some(isSending)) addEventListener('beforeunload', warnBeforeLeaving);
  else removeEventListener('beforeunload', warnBeforeLeaving);
  for (const listener of listeners) listener();
}

function subscribe(listener: () => void): () => void {
  listeners.add(listener);
  return () => listeners.delete(listener);
}

export function useTransfers(): Transfer[] {
  return useSyncExternalStore(
    subscribe,
    () => transfers,
    () => NO_TRANSFERS,
  );
}

function add(name: string, bytes: number, phase: Phase, error?: string): number {
  const key = nextKey++;
  publish([...transfers, { key, name, bytes, phase, progress: 0, error }]);
  return key;
}

function update(key: number, change: Partial<Transfer>): void {
  publish(transfers.map((transfer) => (transfer.key === key ? { ...transfer, ...change } : transfer)));
}

export function dismiss(key: number): void {
  publish(transfers.filter((transfer) => transfer.key !== key));
}

export function showFailure(name: string, error: string): void {
  add(name, 0, 'failed', error);
}

async function follow(key: number, reportId: string): Promise<void> {
  const url = `/api/v1/reports/${reportId}`;
  const fail = (error: unknown): void => update(key, { phase: 'failed', error: messageOf(error) });
  const retry = (): void => void api(`${url}/analyse`, { method: 'POST' }).then(() => follow(key, reportId), fail);
  update(key, { reportId, phase: 'queued', progress: 0, cancel: undefined, retry });
  while (transfers.some((transfer) => transfer.key === key)) {
    try {
      const { status, stage, progress, error, canRetry, captures, upload } = await api<ReportState>(url);
      const phase = status === 'running' ? (stage ?? 'reading') : status;
      update(key, { phase, progress, error: error ?? undefined, captures: captures.length, bytes: upload.bytes });
      if (!canRetry) update(key, { retry: undefined });
      if (status === 'ready' || status === 'failed') return;
    } catch (error) {
      // The job outlives a restart of the server, so keep asking.
      if (!(error instanceof ApiError && (error.status === 0 || error.status >= 500))) return fail(error);
    }
    await new Promise((resolve) => setTimeout(resolve, POLL_MS));
  }
}

const statusOf = (error: Error): number => (error as DetailedError).originalResponse?.getStatus() ?? 0;

function causeOf(error: Error): string {
  const status = statusOf(error);
  if (status === 0) {
    return 'The connection was lost, or the file can no longer be read. Trying again continues where it stopped.';
  }
  try {
    return JSON.parse((error as DetailedError).originalResponse?.getBody() ?? '').detail.toString();
  } catch {
    return status === 413
      ? 'A proxy in front of Tickscope refused the upload as too large. It must allow requests of 64 MiB.'
      : `The server answered ${status}.`;
  }
}

export async function send({ name, body, fingerprint }: Parcel, { token, note, onStored }: SendOptions): Promise<void> {
  const key = add(name, body.size, 'uploading');
  const tus = await import('tus-js-client').catch(() => null);
  if (!tus) return update(key, { phase: 'failed', error: 'The server cannot be reached. Reload the page.' });
  const upload = new tus.Upload(body, {
    endpoint: '/api/v1/uploads',
    headers: token ? { Authorization: `Bearer ${token}` } : {},
    metadata: { filename: name, ...(note && { note }) },
    chunkSize: REQUEST_BYTES,
    retryDelays: RETRY_DELAYS_MS,
    fingerprint: async () => `tickscope-${fingerprint}`,
    removeFingerprintOnSuccess: true,
    onShouldRetry(error) {
      const isPassing = [0, 409, 423, 502, 503, 504].includes(statusOf(error));
      if (isPassing) update(key, { phase: 'reconnecting' });
      return isPassing;
    },
    onProgress: (sent, total) => update(key, { phase: 'uploading', progress: total > 0 ? sent / total : 1 }),
    onError: (error) => update(key, { phase: 'failed', error: causeOf(error) }),
    onSuccess() {
      onStored?.();
      if (token) update(key, { phase: 'received', cancel: undefined });
      else void follow(key, upload.url!.split('/').at(-1)!);
    },
  });
  update(key, {
    cancel: () => void upload.abort(true).catch(() => {}),
    retry() {
      update(key, { phase: 'uploading' });
      upload.start();
    },
  });
  const [earlier] = await upload.findPreviousUploads().catch(() => []);
  if (earlier) upload.resumeFromPreviousUpload(earlier);
  if (transfers.some((transfer) => transfer.key === key)) upload.start();
}

export async function addSample(): Promise<void> {
  const key = add('Sample trace', 0, 'queued');
  try {
    await follow(key, (await api<ReportLink>('/api/v1/sample', { method: 'POST' })).id);
  } catch (error) {
    update(key, { phase: 'failed', error: messageOf(error) });
  }
}
