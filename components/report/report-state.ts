'use client';

import { useMutation, useQuery, type UseMutationResult, type UseQueryResult } from '@tanstack/react-query';
import { useEffect, useRef } from 'react';
import { api, useRefreshReport, useReportSource } from '@/components/api';
import type { ReportState } from '@/lib/server/routes/reports';

/** Behind a share link, little more than the title and the status is told. */
export type ShownState = Pick<ReportState, 'title' | 'status'> & Partial<ReportState>;

const POLL_MS = 400;

export function isWorking(state: ShownState | undefined): boolean {
  return state?.status === 'queued' || state?.status === 'running';
}

/** A report that is being analysed again keeps its earlier data meanwhile. */
export function hasData(state: ShownState): boolean {
  return state.status === 'ready' || (state.revision ?? 0) > 0;
}

/** Follows the report's job, and fetches its views again whenever its data has changed. */
export function useReportState(): UseQueryResult<ShownState> {
  const { apiBase } = useReportSource();
  const query = useQuery({
    queryKey: [apiBase, 'state'],
    queryFn: ({ signal }) => api<ShownState>(apiBase, { signal }),
    refetchInterval: ({ state }) => isWorking(state.data) && POLL_MS,
  });
  const refresh = useRefreshReport();
  const revision = query.data?.revision;
  const seen = useRef(revision);
  useEffect(() => {
    if (seen.current && seen.current !== revision) void refresh();
    seen.current = revision;
  }, [revision, refresh]);
  return query;
}

export function useAnalyseAgain(): UseMutationResult<void, Error, void> {
  const { apiBase } = useReportSource();
  return useMutation({
    mutationFn: () => api(`${apiBase}/analyse`, { method: 'POST' }),
    onSuccess: useRefreshReport(),
  });
}
