'use client';

import type { ReactNode } from 'react';
import { Card, DataTable, type Column } from '@/components/ui';
import { formatCut, formatPercent } from '@/lib/base/format';
import type { Measure } from '@/lib/query/selection';
import type { FunctionDetail } from '@/lib/views/cpu/function-detail';
import { FilterLink } from './group-columns';

const TABLE_HEIGHT = 260;

function shareColumns(measure: Measure): Column<{ self: number; total: number }>[] {
  return (['self', 'total'] as const).map((id) => ({
    id,
    header: id === 'self' ? 'Self' : 'Total',
    width: 80,
    numeric: true,
    sortValue: (row) => row[id],
    cell: (row) => formatPercent(row[id], measure.total, 2),
  }));
}

export function FunctionThreads({ detail: { threads, threadCount, measure } }: { detail: FunctionDetail }): ReactNode {
  if (!threads) {
    return (
      <Card title="Threads">
        <p className="muted">This recording has no threads.</p>
      </Card>
    );
  }
  return (
    <Card flush title="Threads" description={formatCut(threads.length, threadCount)}>
      <DataTable<(typeof threads)[number]>
        label="Threads of the function"
        rows={threads}
        rowKey={(_, index) => index}
        maxHeight={TABLE_HEIGHT}
        columns={[
          {
            id: 'name',
            header: 'Thread',
            sortValue: (row) => row.name,
            cell: ({ name, tid }) => (
              <FilterLink row={{ name, filter: tid === null ? null : { tid: String(tid) } }}>
                <span className="muted">{tid}</span>
              </FilterLink>
            ),
          },
          ...shareColumns(measure),
        ]}
      />
    </Card>
  );
}
