'use client';

import { keepPreviousData, useQuery, useQueryClient, type UseQueryResult } from '@tanstack/react-query';
import { useCallback } from 'react';
import type { ViewName, ViewResult } from '@/lib/pipeline/views';
import { api, urlOf, withQuery, type QueryValues } from './client';
import { useFilterQuery, useReportSource } from './source';

interface ViewOptions {
  enabled?: boolean;
  /** False leaves the address's filter out. */
  filtered?: boolean;
}

/**
 * Fetches `path` under the report's API base. A request that the page has moved on from is aborted, and the last
 * answer stays on screen until the next arrives (`isPlaceholderData`).
 */
export function useReportQuery<Result>(
  path: string,
  values: QueryValues = {},
  { enabled = true, filtered = true }: ViewOptions = {},
): UseQueryResult<Result> {
  const { apiBase } = useReportSource();
  const filter = useFilterQuery();
  const query = withQuery(filtered ? filter : '', values);
  query.sort();
  const url = urlOf(apiBase + path, query);
  return useQuery<Result>({
    queryKey: [apiBase, url],
    queryFn: ({ signal }) => api<Result>(url, { signal }),
    placeholderData: keepPreviousData,
    staleTime: Infinity,
    gcTime: 60_000,
    structuralSharing: false,
    enabled,
  });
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
