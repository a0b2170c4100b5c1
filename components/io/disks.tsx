'use client';

import { CornerDownRight } from 'lucide-react';
import type { ReactNode } from 'react';
import { setParams, useParams, useView } from '@/components/api';
import { formatSeconds } from '@/components/charts/format';
import { bytesColumn, ChoiceButton, countColumn, NOTHING, secondsColumn, TaskLink } from '@/components/events/columns';
import { EventTable } from '@/components/events/event-table';
import { LatencyCharts } from '@/components/events/latency-charts';
import { isUnavailable } from '@/components/report/about';
import { Card, DataTable, Loaded, type Column } from '@/components/ui';
import { formatBytes, formatCount, formatCut, formatList } from '@/lib/base/format';
import type { DiskDetail, DiskRow } from '@/lib/views/io/disks';
import { InFlightChart } from './in-flight-chart';

function meanColumn(
  id: string,
  header: string,
  hint: string,
  total: (row: DiskRow) => number,
  format = formatSeconds,
): Column<DiskRow> {
  const cell = (row: DiskRow): ReactNode => (total(row) > 0 ? format(total(row) / row.requests) : NOTHING);
  return { id, header, hint, cell, width: 88, numeric: true, sortable: true };
}

const FIGURES: Column<DiskRow>[] = [
  { id: 'operation', header: 'Operation', width: 96, sortable: true, cell: ({ operation }) => operation },
  countColumn('requests', 'Requests', { width: 92 }),
  {
    ...{ id: 'perSecond', header: 'Per second', width: 96, numeric: true },
    cell: ({ perSecond }) => (perSecond < 100 ? perSecond.toFixed(1) : formatCount(perSecond)),
  },
  meanColumn('size', 'Size', 'The mean size of a request', ({ bytes }) => bytes, formatBytes),
  bytesColumn('bytes', 'Moved', { minor: 2, width: 96 }),
  meanColumn('queue', 'Queue', 'The mean time in the kernel’s queue', ({ queueSeconds }) => queueSeconds),
  meanColumn('service', 'Service', 'The mean time from issue to completion', ({ seconds }) => seconds),
  secondsColumn('p99Seconds', 'p99', { hint: 'One request in a hundred took longer to serve' }),
  secondsColumn('maxSeconds', 'Worst', { minor: 3 }),
  countColumn('requeues', 'Requeues', { width: 96, minor: 1, hint: 'How often the driver handed a request back' }),
];

const ISSUER_COLUMNS: Column<DiskDetail['issuers'][number]>[] = [
  { id: 'task', header: 'Process', cell: (task) => <TaskLink task={task} /> },
  countColumn('requests', 'Requests', { sortable: false }),
  bytesColumn('bytes', 'Moved', { sortable: false }),
  secondsColumn('seconds', 'Service', { sortable: false }),
];

function Detail({ disk: { id, label, operation } }: { disk: DiskRow }): ReactNode {
  const query = useView('disk', { disk: id, operation });
  return (
    <Loaded query={query} height={300}>
      {(detail) =>
        !isUnavailable(detail) && (
          <div className="stack">
            <Card
              title={`Service time of ${label}, ${operation}`}
              description="by when each request was issued; drag to filter by time"
            >
              <div className="stack">
                <LatencyCharts spread={detail.service} noun="request" />
                <InFlightChart {...detail} />
              </div>
            </Card>
            <Card
              flush
              title="Who issued them"
              description={
                formatCut(detail.issuers.length, detail.issuerCount) ??
                'a kernel worker often issues what other threads wrote or flushed'
              }
            >
              <DataTable
                label="Who issued them"
                rows={detail.issuers}
                rowKey={(_, index) => index}
                columns={ISSUER_COLUMNS}
                maxHeight={218}
              />
            </Card>
          </div>
        )
      }
    </Loaded>
  );
}

function stackingOf({ members, holders }: DiskRow): string {
  return [members.length > 0 && `over ${formatList(members)}`, holders.length > 0 && `under ${formatList(holders)}`]
    .filter(Boolean)
    .join('; ');
}

export function Disks(): ReactNode {
  const params = useParams();
  const isChosen = ({ id, operation }: DiskRow): boolean =>
    params.get('disk') === String(id) && params.get('operation') === operation;
  const choose = ({ id, operation }: DiskRow): void => setParams({ disk: String(id), operation });
  const nameColumn: Column<DiskRow> = {
    id: 'label',
    header: 'Device',
    hint: 'A stacked device repeats the requests of its members, so do not add them up',
    sortable: true,
    cell: (row) => (
      <ChoiceButton chosen={isChosen(row)} onChoose={() => choose(row)}>
        {row.depth > 0 && <CornerDownRight size={13} style={{ flex: 'none', marginLeft: 12 * (row.depth - 1) }} />}
        <span className="mono">{row.label}</span>
        <span className="muted truncate" title={stackingOf(row)}>
          {row.label !== row.device && row.device} {stackingOf(row)}
        </span>
      </ChoiceButton>
    ),
  };
  return (
    <EventTable<DiskRow>
      title="Disks"
      description="block requests, by device and operation"
      view="disks"
      table="disks"
      defaultSort="label"
      maxHeight={280}
      onRowClick={choose}
      isSelected={isChosen}
      columns={[nameColumn, ...FIGURES]}
    >
      {({ rows }) => rows.length > 0 && <Detail disk={rows.find(isChosen) ?? rows[0]} />}
    </EventTable>
  );
}
