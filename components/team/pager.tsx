'use client';

import { ChevronLeft, ChevronRight } from 'lucide-react';
import { useEffect, type ReactNode } from 'react';
import { setParams, useParams } from '@/components/api';
import { Button } from '@/components/ui';
import { formatCount } from '@/lib/base/format';
import styles from './team.module.css';

const PAGE_SIZE = 50;

/** The address's page, as the API takes it. */
export function usePaging(): { offset: number; limit: number } {
  const page = Math.min(1e6, Math.max(1, Math.floor(Number(useParams().get('page'))) || 1));
  return { offset: (page - 1) * PAGE_SIZE, limit: PAGE_SIZE };
}

/** `isStale`: the total is of the previous filter, and says nothing of how many pages this one has. */
export function Pager({ total, isStale }: { total: number; isStale: boolean }): ReactNode {
  const { offset } = usePaging();
  const page = offset / PAGE_SIZE + 1;
  const last = Math.max(1, Math.ceil(total / PAGE_SIZE));
  // Deleting the last page's rows leaves nothing on it.
  useEffect(() => {
    if (page > last && !isStale) setParams({ page: last > 1 && last }, { replace: true });
  }, [page, last, isStale]);
  if (last === 1) return null;
  return (
    <nav aria-label="Pages" className={styles.pager}>
      {formatCount(offset + 1)}–{formatCount(Math.min(total, offset + PAGE_SIZE))} of {formatCount(total)}
      <Button
        size="small"
        icon={<ChevronLeft />}
        label="Previous page"
        disabled={page <= 1}
        onClick={() => setParams({ page: page > 2 && page - 1 })}
      />
      <Button
        size="small"
        icon={<ChevronRight />}
        label="Next page"
        disabled={page >= last}
        onClick={() => setParams({ page: page + 1 })}
      />
    </nav>
  );
}
