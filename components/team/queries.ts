'use client';

import {
  keepPreviousData,
  useMutation,
  useQuery,
  useQueryClient,
  type UseMutationResult,
  type UseQueryResult,
} from '@tanstack/react-query';
import { useRef } from 'react';
import { api } from '@/components/api';
import type { SessionInfo } from '@/lib/server/routes/team/sign-in';
import { hasRole, type Role } from '@/lib/team/access';
import type { InboxChoices, InboxRow } from '@/lib/team/inbox';
import type { Person } from '@/lib/team/users';

/** A type as it arrives in JSON. */
export type Json<T> = T extends Date ? string : T extends object ? { [Key in keyof T]: Json<T[Key]> } : T;

export type ReportRow = Json<InboxRow>;

const TEAM = 'team';
/** How soon a colleague's change shows. */
export const REFRESH_MS = 15_000;

interface TeamQueryOptions<Result> {
  /** The first part of the key, so that whatever refreshes that report's views refreshes this too. */
  scope?: string;
  refreshMs?: (data: Result | undefined) => number;
  enabled?: boolean;
  staleTime?: number;
}

export function useTeamQuery<Result>(
  url: string,
  { scope = url, refreshMs = () => REFRESH_MS, ...rest }: TeamQueryOptions<Json<Result>> = {},
): UseQueryResult<Json<Result>> {
  return useQuery<Json<Result>>({
    queryKey: [scope, TEAM, url],
    queryFn: ({ signal }) => api(url, { signal }),
    placeholderData: keepPreviousData,
    // Several components ask for the same thing as a page opens.
    staleTime: 1000,
    refetchInterval: ({ state }) => refreshMs(state.data),
    ...rest,
  });
}

/** Something under `/api/v1/reports/ID`. */
export function useAboutReport<Result>(id: string, path: string): UseQueryResult<Json<Result>> {
  const scope = `/api/v1/reports/${id}`;
  return useTeamQuery<Result>(scope + path, { scope });
}

/** A change. Whether it succeeds or meets a conflict, the team's data on the page is then fetched again. */
export function useAction<Input = void, Result = unknown>(
  act: (input: Input) => Promise<Result>,
): UseMutationResult<Result, Error, Input> {
  const client = useQueryClient();
  return useMutation({
    mutationFn: act,
    onSettled: () => client.invalidateQueries({ predicate: ({ queryKey }) => queryKey[1] === TEAM }),
  });
}

/** For what a form sends. A second try while one is under way is ignored: `isPending` comes too late to stop it. */
export function useSubmit<Input = void, Result = unknown>(
  act: (input: Input) => Promise<Result>,
): UseMutationResult<Result, Error, Input> {
  const isSending = useRef(false);
  const action = useAction((input: Input) => act(input).finally(() => (isSending.current = false)));
  const mutate: typeof action.mutate = (...args) => {
    if (isSending.current) return;
    isSending.current = true;
    action.mutate(...args);
  };
  return { ...action, mutate };
}

/** For what many components ask, so that each one's mounting is not a request. */
const WIDELY_USED = { staleTime: 2000 };

export function useSession(): Json<SessionInfo> | undefined {
  return useTeamQuery<SessionInfo>('/api/v1/session', WIDELY_USED).data;
}

/** Only to hide what cannot be used: the server decides. */
export function useHasRole(role: Role): boolean {
  const user = useSession()?.user;
  return !!user && hasRole(user, role);
}

export function usePeople(): Person[] {
  return useTeamQuery<{ people: Person[] }>('/api/v1/people', WIDELY_USED).data?.people ?? [];
}

export function useChoices(): InboxChoices {
  return useTeamQuery<InboxChoices>('/api/v1/inbox/choices').data ?? { labels: [], hosts: [], assignees: [] };
}
