'use client';

import {
  keepPreviousData,
  useQuery,
  useQueryClient,
  type QueryClient,
  type QueryKey,
  type UseQueryResult,
} from '@tanstack/react-query';
import { useCallback } from 'react';
import type { ViewName, ViewResult } from '@/lib/views/views';
import { api, urlOf, withQuery, type QueryValues } from './client';
import { useFilterQuery, useReportSource } from './source';

interface ViewOptions {
  enabled?: boolean;
  /** False leaves the address's filter out. */
  filtered?: boolean;
}

/** An answer holds until the report changes, which `useRefreshReport` announces. */
export const REPORT_CACHING = {
  placeholderData: keepPreviousData,
  staleTime: Infinity,
  gcTime: 60_000,
  structuralSharing: false,
};

/** The address of `path` under the report's API base, with the filter and then `values` as its query. */
export function useReportUrl(path: string, values: QueryValues = {}, filtered = true): string {
  const filter = useFilterQuery();
  const query = withQuery(filtered ? filter : '', values);
  query.sort();
  return urlOf(useReportSource().apiBase + path, query);
}

/** A query hook asks only after its render has been painted. Asking during the render lets the server work meanwhile. */
export function useEarlyFetch(key: QueryKey, enabled: boolean, prefetch: (client: QueryClient) => Promise<void>): void {
  const client = useQueryClient();
  if (enabled && typeof window !== 'undefined' && !client.getQueryState(key)) void prefetch(client);
}

/**
 * Fetches `path` under the report's API base. A request that the page has moved on from is aborted, and the last
 * answer stays on screen until the next arrives (`isPlaceholderData`).
 */
export function useReportQuery<Result>(
  path: string,
  values?: QueryValues,
  { enabled = true, filtered }: ViewOptions = {},
): UseQueryResult<Result> {
  const url = useReportUrl(path, values, filtered);
  const options = {
    ...REPORT_CACHING,
    queryKey: [useReportSource().apiBase, url],
    queryFn: ({ signal }: { signal: AbortSignal }) => api<Result>(url, { signal }),
  };
  useEarlyFetch(options.queryKey, enabled, (client) => client.prefetchQuery(options));
  return useQuery<Result>({ ...options, enabled });
}

/** One of the report's views, under the address's filter with `values` on top. */
export function useView<Name extends ViewName>(
  name: Name,
  values?: QueryValues,
  options?: ViewOptions,
): UseQueryResult<ViewResult<Name>> {
  return useReportQuery(`/views/${name}`, values, options);
}

/** Fetches everything about the report again, as after attaching symbols: all query keys that start with its API base. */
export function useRefreshReport(): () => Promise<void> {
  const client = useQueryClient();
  const { apiBase } = useReportSource();
  return useCallback(() => client.invalidateQueries({ queryKey: [apiBase] }), [client, apiBase]);
}
