export type QueryValues = Record<string, string | number | boolean | readonly (string | number)[] | null | undefined>;

/** An answer other than 2xx, or none at all (status 0). The message is fit to show. */
export class ApiError extends Error {
  constructor(
    readonly status: number,
    message: string,
    /** The whole problem+json body. */
    readonly problem: Record<string, unknown> = {},
  ) {
    super(message);
  }
}

interface ApiOptions extends RequestInit {
  /** Sent as the JSON body; the method then defaults to POST. */
  json?: unknown;
  /** Treat a 401 as any other error, as a sign-in form must. */
  stayOn401?: boolean;
}

/** Sets each value on a copy of `base`. Null, undefined, false and '' remove the key; an array repeats it. */
export function withQuery(base: URLSearchParams | string, values: QueryValues): URLSearchParams {
  const query = new URLSearchParams(base);
  for (const [key, value] of Object.entries(values)) {
    query.delete(key);
    if (value === null || value === undefined || value === false || value === '') continue;
    for (const item of Array.isArray(value) ? value : [value]) query.append(key, item === true ? '1' : String(item));
  }
  return query;
}

export function urlOf(path: string, query: URLSearchParams | QueryValues): string {
  const text = (query instanceof URLSearchParams ? query : withQuery('', query)).toString();
  return text ? `${path}?${text}` : path;
}

export async function apiResponse(url: string, { json, stayOn401, ...init }: ApiOptions = {}): Promise<Response> {
  const headers = new Headers(init.headers);
  if (json !== undefined) headers.set('content-type', 'application/json');
  const body = json === undefined ? {} : { method: 'POST', body: JSON.stringify(json) };
  const response = await fetch(url, { ...body, ...init, headers }).catch((error: unknown) => {
    throw init.signal?.aborted ? error : new ApiError(0, 'The server cannot be reached. Check that it is running.');
  });
  if (response.ok) return response;
  if (response.status === 401 && !stayOn401 && location.pathname !== '/sign-in') {
    location.assign(urlOf('/sign-in', { next: location.pathname + location.search }));
  }
  const problem = await response.json().catch(() => ({}));
  const message = problem?.detail ?? problem?.message ?? problem?.title ?? `The server answered ${response.status}.`;
  throw new ApiError(response.status, String(message), problem ?? {});
}

/** Fetches JSON. An empty answer gives undefined. */
export async function api<Result = void>(url: string, options?: ApiOptions): Promise<Result> {
  const text = await (await apiResponse(url, options)).text();
  return (text ? JSON.parse(text) : undefined) as Result;
}
