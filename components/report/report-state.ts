'use client';

import {
  useMutation,
  useQuery,
  useQueryClient,
  type Query,
  type UseMutationResult,
  type UseQueryResult,
} from '@tanstack/react-query';
import { usePathname } from 'next/navigation';
import { useEffect, useRef } from 'react';
import { api, useRefreshReport, useReportSource } from '@/components/api';
import type { ReportState } from '@/lib/server/routes/reports';

/** Behind a share link, little more than the title and the status is told. */
export type ShownState = Pick<ReportState, 'title' | 'status'> & Partial<ReportState>;

const POLL_MS = 400;
/** Its names can change at any time, as when a colleague adds a file to the symbol store. */
const READY_POLL_MS = 5000;

export function isWorking(state: ShownState | undefined): boolean {
  return state?.status === 'queued' || state?.status === 'running';
}

/** A report that is being analysed again keeps its earlier data meanwhile. */
export function hasData(state: ShownState): boolean {
  return state.status === 'ready' || (state.revision ?? 0) > 0;
}

export function useReportState(): UseQueryResult<ShownState> {
  return useFollowedState(useReportSource().apiBase);
}

/** Follows the job of a report or a share link, and fetches its views and comparisons again whenever its data has changed. */
export function useFollowedState(apiBase: string): UseQueryResult<ShownState> {
  const query = useQuery({
    queryKey: [apiBase, 'state'],
    queryFn: ({ signal }) => api<ShownState>(apiBase, { signal }),
    refetchInterval: ({ state }) => (isWorking(state.data) ? POLL_MS : READY_POLL_MS),
  });
  // Another tab is about to show a fresh answer, which the ones at hand must agree with.
  const path = usePathname();
  const { refetch } = query;
  useEffect(() => void refetch({ cancelRefetch: false }), [path, refetch]);

  const client = useQueryClient();
  const revision = query.data?.revision;
  const seen = useRef(revision);
  useEffect(() => {
    // The address of every query about it holds its id or token.
    const id = apiBase.split('/').at(-1)!;
    const predicate = ({ queryKey }: Query): boolean => String(queryKey[0]).split('/').includes(id);
    if (seen.current && seen.current !== revision) {
      // An answer that is only marked as stale would show its old names once more when its tab is opened.
      client.removeQueries({ predicate, type: 'inactive' });
      void client.invalidateQueries({ predicate });
    }
    seen.current = revision;
  }, [revision, client, apiBase]);
  return query;
}

export function useAnalyseAgain(): UseMutationResult<void, Error, void> {
  const { apiBase } = useReportSource();
  return useMutation({
    mutationFn: () => api(`${apiBase}/analyse`, { method: 'POST' }),
    onSuccess: useRefreshReport(),
  });
}
