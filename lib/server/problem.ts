import { STATUS_CODES } from 'node:http';
import { InputError, LimitError, UsageError } from '@/lib/base/errors';
import { StorageError } from '@/lib/store/blobs';
import { DISK_FULL, isDiskFull } from '@/lib/store/files';
import { Refusal } from '@/lib/team/refusal';
import { OffsetConflictError } from '@/lib/uploads/receive';
import { WorkerError } from '@/lib/workers/worker-process';

/** The client closed the request before its answer. Only logs and metrics see this status. */
export const CLIENT_GONE = 499;

/** An answer other than success. `detail` is shown to the user; `extra` adds members to the problem's JSON. */
export class HttpError extends Error {
  override name = 'HttpError';

  constructor(
    readonly status: number,
    detail: string,
    readonly extra: Record<string, unknown> = {},
  ) {
    super(detail);
  }
}

const STATUS_BY_KIND: [kind: new (...values: never[]) => Error, status: number][] = [
  [UsageError, 400],
  [OffsetConflictError, 409],
  [LimitError, 413],
  [InputError, 422],
  [StorageError, 500],
  [WorkerError, 503],
];

/** The text of an error that nobody foresaw stays in the log: it may hold paths, SQL or other people's data. */
export function asHttpError(error: unknown): HttpError {
  if (error instanceof HttpError) return error;
  if (error instanceof Refusal) return new HttpError(error.status, error.message);
  if (isDiskFull(error)) return new HttpError(507, DISK_FULL);
  const known = STATUS_BY_KIND.find(([kind]) => error instanceof kind);
  if (known) return new HttpError(known[1], (error as Error).message);
  return new HttpError(500, 'The server failed to answer. Its log has the cause.');
}

/** RFC 9457. */
export function problemResponse({ status, message, extra }: HttpError): Response {
  const body = { type: 'about:blank', title: STATUS_CODES[status] ?? 'Error', status, detail: message, ...extra };
  const headers = new Headers({ 'Content-Type': 'application/problem+json' });
  if (status === 401) headers.set('WWW-Authenticate', 'Bearer');
  return new Response(JSON.stringify(body), { status, headers });
}
