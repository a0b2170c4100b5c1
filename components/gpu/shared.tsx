'use client';

import { useState, type ReactNode } from 'react';
import { setParams, useParams, type QueryValues } from '@/components/api';
import { Empty, Loaded, type Sort } from '@/components/ui';
import { formatDuration } from '@/lib/base/format';
import { NOT_COLLECTED } from '@/lib/views/gpu/describe';
import type { Unavailable } from '@/lib/views/view';
import styles from './gpu.module.css';

const PAGE_ROWS = 200;

export function isAvailable<Result extends object>(result: Result | Unavailable | undefined): result is Result {
  return result !== undefined && !('unavailable' in result);
}

interface AvailableProps<Result> {
  query: Parameters<typeof Loaded<Result | Unavailable>>[0]['query'];
  height?: number;
  children: (result: Result) => ReactNode;
}

/** A view's loading, failed and unavailable states, and then its result. */
export function Available<Result extends object>({ query, height, children }: AvailableProps<Result>): ReactNode {
  return (
    <Loaded query={query} height={height}>
      {(result) => (isAvailable(result) ? children(result) : <p className={styles.note}>{result.unavailable}</p>)}
    </Loaded>
  );
}

/** The GPU and queue that the address selects. */
export function useQueueFilter(): QueryValues {
  const params = useParams();
  return { gpu: params.get('gpu'), queue: params.get('queue') };
}

interface ServerTable {
  query: QueryValues;
  table: { sort: Sort; onSortChange: (sort: Sort) => void };
  /** Asks for another page, unless all `rowCount` rows have been. */
  more: (rowCount: number) => void;
}

/** The order, search and length of a table that the server arranges. The first of `sorts` is the default. */
export function useServerTable(sorts: readonly string[]): ServerTable {
  const params = useParams();
  const [limit, setLimit] = useState(PAGE_ROWS);
  const id = sorts.find((sort) => sort === params.get('sort')) ?? sorts[0];
  const desc = (params.get('order') ?? (id === 'name' ? 'asc' : 'desc')) === 'desc';
  return {
    query: { sort: id, order: desc ? 'desc' : 'asc', limit, search: params.get('search'), regex: params.get('regex') },
    table: {
      sort: { id, desc },
      onSortChange: (sort) => setParams({ sort: sort.id, order: sort.desc ? 'desc' : 'asc' }),
    },
    more: (rowCount) => rowCount > limit && setLimit(limit * 2),
  };
}

export function Missing({ text = NOT_COLLECTED }: { text?: string }): ReactNode {
  return <span className={styles.missing}>{text}</span>;
}

export function Duration({ ns, lost }: { ns: number | null; lost?: boolean }): ReactNode {
  return ns === null ? <Missing text={lost ? 'lost' : undefined} /> : formatDuration(ns);
}

export function NoKernels({ causes }: { causes: string[] }): ReactNode {
  return (
    <Empty title="This run has no kernels">
      <ol className={styles.causes} aria-label="Likely causes">
        {causes.map((cause) => (
          <li key={cause}>{cause}</li>
        ))}
      </ol>
    </Empty>
  );
}
