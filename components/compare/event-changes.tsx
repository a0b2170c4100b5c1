'use client';

import type { ReactNode } from 'react';
import { formatSeconds } from '@/components/charts/format';
import { NOTHING } from '@/components/events/columns';
import { Card, DataTable, type Column } from '@/components/ui';
import { formatCount } from '@/lib/base/format';
import type { EventChange, EventChanges } from '@/lib/views/compare/events';
import { SIDES } from './sides';

const formatPerSecond = (rate: number): string => (rate < 100 ? rate.toFixed(rate < 1 ? 2 : 1) : formatCount(rate));

function sideColumns(
  field: 'perSecond' | 'meanSeconds',
  header: string,
  format: (value: number) => string,
): Column<EventChange>[] {
  return SIDES.map((side) => ({
    id: `${side} ${field}`,
    header: `${header} ${side}`,
    width: 130,
    numeric: true,
    sortValue: (row) => row[side]?.[field],
    cell: (row) => (row[side] ? format(row[side][field]) : NOTHING),
  }));
}

function Changes({ title, noun, rows }: { title: string; noun: string; rows: EventChange[] | null }): ReactNode {
  if (!rows?.length) return null;
  const columns: Column<EventChange>[] = [
    {
      id: 'name',
      header: noun,
      sortValue: ({ name }) => name,
      cell: ({ name }) => <span className="mono">{name}</span>,
    },
    ...sideColumns('perSecond', 'Per second', formatPerSecond),
    ...sideColumns('meanSeconds', 'Mean', formatSeconds),
    {
      id: 'delta',
      header: 'Change in time',
      hint: 'The time spent in them, for each second traced',
      width: 140,
      numeric: true,
      sortValue: ({ delta }) => Math.abs(delta),
      cell: ({ delta }) => (delta === 0 ? NOTHING : `${delta > 0 ? '+' : '−'}${formatSeconds(Math.abs(delta))}/s`),
    },
  ];
  return (
    <Card flush title={title} description="for each second traced, so that the sides’ lengths do not matter">
      <DataTable
        label={title}
        rows={rows}
        columns={columns}
        rowKey={({ name }) => name}
        sort={{ id: 'delta', desc: true }}
        maxHeight={280}
      />
    </Card>
  );
}

export function EventChangeTables({ events }: { events: EventChanges }): ReactNode {
  return (
    <>
      <Changes title="System calls" noun="System call" rows={events.syscalls} />
      <Changes title="Disks" noun="Device and operation" rows={events.disks} />
    </>
  );
}
