'use client';

import { infiniteQueryOptions, useInfiniteQuery } from '@tanstack/react-query';
import { useMemo } from 'react';
import {
  api,
  REPORT_CACHING,
  setParams,
  useEarlyFetch,
  useParams,
  useReportSource,
  useReportUrl,
  type QueryValues,
} from '@/components/api';
import { useExportOffer } from '@/components/report/on-screen';
import type { Sort } from '@/components/ui';
import type { EventTableName, GroupTableName } from '@/lib/export/formats';
import type { Page } from '@/lib/query/paging';
import type { Unavailable } from '@/lib/views/view';

interface TableQuery<Result> {
  /** Its data is the first page, with the rows of all pages so far. */
  query: { data: Result | undefined; error: Error | null; isPlaceholderData: boolean; refetch: () => unknown };
  /** For DataTable. */
  paging: { sort: Sort; onSortChange: (sort: Sort) => void; onEndReached: () => void };
  /** The address of the same rows as CSV. */
  csvUrl: string;
}

interface TableOptions {
  values?: QueryValues;
  prefix?: string;
  /** Offers it to the Export menu. Without `table`, the CSV is of the functions. */
  csv?: { title: string; table?: EventTableName | GroupTableName };
}

const PAGE_ROWS = 200;

/** A table that the server sorts, searches and pages. The order and the search live in the address, under `prefix`. */
export function useTableQuery<Result extends Page<unknown> | Unavailable>(
  path: string,
  defaultSort: string,
  { values, prefix = '', csv }: TableOptions = {},
): TableQuery<Result> {
  const params = useParams();
  const sort = { id: params.get('sort') ?? defaultSort, desc: params.get('order') !== 'asc' };
  const arranged = {
    ...values,
    sort: sort.id,
    order: sort.desc ? 'desc' : 'asc',
    search: params.get(`${prefix}search`),
    regex: params.get(`${prefix}regex`),
  };
  const url = useReportUrl(path, { ...arranged, limit: PAGE_ROWS });
  const options = infiniteQueryOptions({
    ...REPORT_CACHING,
    queryKey: [useReportSource().apiBase, url, 'pages'],
    queryFn: ({ pageParam, signal }) => api<Page<unknown> | Unavailable>(`${url}&offset=${pageParam}`, { signal }),
    initialPageParam: 0,
    getNextPageParam: (last) =>
      'rows' in last && last.offset + PAGE_ROWS < last.rowCount ? last.offset + PAGE_ROWS : null,
  });
  useEarlyFetch(options.queryKey, true, (client) => client.prefetchInfiniteQuery(options));
  const pages = useInfiniteQuery(options);
  const loaded = pages.data?.pages;
  const data = useMemo(
    () => loaded && ({ ...loaded[0], rows: loaded.flatMap((page) => ('rows' in page ? page.rows : [])) } as Result),
    [loaded],
  );
  const exportUrl = useReportUrl('/export', { format: 'csv' });
  const isOffered = csv && !(data && 'unavailable' in data);
  const csvQuery = useExportOffer(
    'table',
    isOffered ? csv.title : null,
    { ...arranged, table: csv?.table },
    pages.isError,
  );
  return {
    csvUrl: `${exportUrl}&${csvQuery}`,
    query: { data, error: pages.error, isPlaceholderData: pages.isPlaceholderData, refetch: pages.refetch },
    paging: {
      sort,
      onSortChange: ({ id, desc }) => setParams({ sort: id === defaultSort ? null : id, order: !desc && 'asc' }),
      onEndReached: () => void (pages.hasNextPage && !pages.isFetching && pages.fetchNextPage()),
    },
  };
}
