// Uploads live outside React, so that they go on while the user reads a report.
import { useSyncExternalStore } from 'react';
import { api, ApiError } from '@/components/api';
import { messageOf } from '@/lib/base/errors';
import { mayPass, refusalOf, TUS_OPTIONS } from '@/lib/base/resumable-upload';
import type { ReportLink, ReportState, SampleName } from '@/lib/server/routes/reports';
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

const CONNECTION_LOST =
  'The connection was lost, or the file can no longer be read. Trying again continues where it stopped.';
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

export async function send({ name, body, fingerprint }: Parcel, { token, note, onStored }: SendOptions): Promise<void> {
  const key = add(name, body.size, 'uploading');
  const tus = await import('tus-js-client').catch(() => null);
  if (!tus) return update(key, { phase: 'failed', error: 'The server cannot be reached. Reload the page.' });
  const upload = new tus.Upload(body, {
    endpoint: '/api/v1/uploads',
    headers: token ? { Authorization: `Bearer ${token}` } : {},
    metadata: { filename: name, ...(note && { note }) },
    ...TUS_OPTIONS,
    fingerprint: async () => `tickscope-${fingerprint}`,
    removeFingerprintOnSuccess: true,
    onShouldRetry(error) {
      if (mayPass(error)) update(key, { phase: 'reconnecting' });
      return mayPass(error);
    },
    onProgress: (sent, total) => update(key, { phase: 'uploading', progress: total > 0 ? sent / total : 1 }),
    onError: (error) => update(key, { phase: 'failed', error: refusalOf(error) ?? CONNECTION_LOST }),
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

export async function addSample(name: SampleName): Promise<void> {
  const key = add('Sample trace', 0, 'queued');
  try {
    await follow(key, (await api<ReportLink>(`/api/v1/sample?name=${name}`, { method: 'POST' })).id);
  } catch (error) {
    update(key, { phase: 'failed', error: messageOf(error) });
  }
}
