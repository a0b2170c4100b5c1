'use client';

import type { ReactNode } from 'react';
import { useTabHref, ViewLink } from '@/components/api';
import type { Column } from '@/components/ui';
import type { GroupRow } from '@/lib/views/cpu/groups';

function WhyLink({ row: { name, filter } }: { row: Pick<GroupRow, 'filter' | 'name'> }): ReactNode {
  const tabHref = useTabHref();
  return (
    filter && (
      <ViewLink href={tabHref('waiting', filter)} aria-label={`What ${name} waited for`} title="What it waited for">
        Waits
      </ViewLink>
    )
  );
}

/** Leads from a row of threads or processes to their wait chains. */
export const WHY_COLUMN: Column<Pick<GroupRow, 'filter' | 'name'>> = {
  id: 'why',
  header: <span className="visually-hidden">Wait chains</span>,
  width: 60,
  cell: (row) => <WhyLink row={row} />,
};
