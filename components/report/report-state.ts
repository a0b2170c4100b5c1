'use client';

import {
  useMutation,
  useQuery,
  useQueryClient,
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

/** Follows the report's job, and fetches its views again whenever its data has changed. */
export function useReportState(): UseQueryResult<ShownState> {
  const { apiBase, reportId } = useReportSource();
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
    // The comparisons that it is a side of have its id in their addresses too.
    const isAboutIt = (base: string): boolean => base === apiBase || (reportId !== null && base.includes(reportId));
    if (seen.current && seen.current !== revision)
      void client.invalidateQueries({ predicate: ({ queryKey }) => isAboutIt(String(queryKey[0])) });
    seen.current = revision;
  }, [revision, client, apiBase, reportId]);
  return query;
}

export function useAnalyseAgain(): UseMutationResult<void, Error, void> {
  const { apiBase } = useReportSource();
  return useMutation({
    mutationFn: () => api(`${apiBase}/analyse`, { method: 'POST' }),
    onSuccess: useRefreshReport(),
  });
}
